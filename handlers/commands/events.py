"""`/argo events`: what Kubernetes and Argo CD have reported of an app."""

from diagnostics.reports.brief import explain_briefly
from diagnostics.views.facts import Facts
from handlers.commands.app_command import app_command
from handlers.commands.reports import TextReport


def report_events(facts: Facts) -> TextReport:
    quoted = [each for cause in explain_briefly(facts).causes for each in cause.evidence if " event" in each.source]
    return TextReport.about(facts, "Its events follow." if quoted else "No event bears on its state.", evidence=quoted)


COMMAND = app_command(word="events", help="its Kubernetes events", manual="Its Kubernetes events", plan=report_events)
