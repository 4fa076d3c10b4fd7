"""The labels of what `logs` offers next."""

from diagnostics.reports.logs import LogQuery, LogReport

ANOTHER_LOG = "Another log"
OF_A_CHILD = "A child app's log"


def other_pages(report: LogReport) -> list[tuple[str, LogQuery]]:
    """Of the same container, each with its label."""
    pages = [("Older lines", report.older)] if report.older else []
    if run := report.other_run:
        pages.append(("Previous run" if run.previous else "Current run", run))
    return pages
