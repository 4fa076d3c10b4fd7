"""`/argo history`: an app's recent deploys."""

from diagnostics.reports.history import report_history
from handlers.commands.app_command import app_command

COMMAND = app_command(
    word="history",
    help="its last deploys",
    manual="The [last ten deploys](#history), with their versions and health. With Git, the commits to its files",
    plan=report_history,
)
