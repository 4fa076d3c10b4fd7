"""`/argo history`: an app's recent deploys."""

from diagnostics.reports.history import report_history
from handlers.commands.app_command import app_command

COMMAND = app_command(
    word="history",
    help="its last deploys",
    manual="The last ten deploys, and a sync that is running or has failed since. With Git, the commits to its files",
    plan=report_history,
)
