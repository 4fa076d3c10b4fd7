"""`/argo logs`: the end of a container's log."""

from diagnostics.reports.brief import explain_briefly
from diagnostics.views.facts import Facts
from handlers.commands.app_command import app_command
from handlers.commands.reports import TextReport


def report_logs(facts: Facts) -> TextReport:
    quoted = [
        each for cause in explain_briefly(facts).causes for each in cause.evidence if each.source.startswith("Log")
    ]
    return TextReport.about(facts, "Its log follows." if quoted else "No log bears on its state.", evidence=quoted)


COMMAND = app_command(
    word="logs", help="the failing container's log", manual="The failing container's log", plan=report_logs
)
