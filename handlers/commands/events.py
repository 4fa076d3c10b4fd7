"""`/argo events`: what Kubernetes and Argo CD have reported of an app."""

from diagnostics.reports.events import report_events
from handlers.commands.app_command import app_command

COMMAND = app_command(
    word="events",
    help="its Kubernetes events, warnings first",
    manual="The [events](#events) of the app and its objects, warnings first",
    plan=report_events,
)
