"""`/argo events`: what Kubernetes and Argo CD have reported of an app."""

from diagnostics.reports.events import report_events
from handlers.commands.app_command import app_command
from handlers.language.cues import Cues

_CUES = Cues(
    sure="""
        k8s|kubernetes|kube|pod|cluster|warning|recent|kubectl event|events|warnings, kubectl describe
        event log|logs|history
        what ... kubernetes|k8s|kubelet|scheduler|kube ... say~|said|report~|complain~|think|seeing|doing|telling
        describe the? APP? pod|pods
    """,
    likely="event|warnings|scheduler|kubelet",
    faint="kubernetes|k8s|kube & say~|said|complain~|report~|tell~|think~|show~|see|anything|messages",
)

COMMAND = app_command(
    word="events",
    help="its Kubernetes events",
    manual="The [events](#events) of the app and its objects, warnings first",
    plan=report_events,
    cues=_CUES,
)
