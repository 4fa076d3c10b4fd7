"""The use case of `status`: which apps it is about, whether the channel may see them all, and what ails each."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from diagnostics.deadline import Deadline
from diagnostics.diagnosis import Diagnosis, Verdict
from diagnostics.errors import InputError
from diagnostics.identity import AppId
from diagnostics.instance import Instance
from diagnostics.reports.status import AppSummary, StatusReport, report_status
from diagnostics.words import code, code_list, nearest
from handlers.access import Grant

MOST_DIAGNOSED = 30
PARALLEL_DIAGNOSES = 4
log = logging.getLogger(__name__)


def fleet_status(instance: Instance, subject: str, grant: Grant, deadline: Deadline) -> tuple[StatusReport, bool]:
    visible = [app for app in instance.summaries(deadline) if app.project in grant.to_asker]
    if not subject:
        # In a team's channel, a bare `status` means that team's apps.
        for_channel = bool(grant.to_channel.patterns)
        apps = [app for app in visible if app.project in grant.to_channel] if for_channel else visible
        return report_status("", apps), for_channel
    wanted = subject.lower()
    apps = [app for app in visible if wanted in _groups(app)]
    if not apps:
        visible = [app for app in instance.summaries(deadline, with_owners=True) if app.project in grant.to_asker]
        apps = [app for app in visible if wanted in _groups(app)] or [app for app in visible if app.app.name == wanted]
    if not apps:
        near = nearest(wanted[:253], (group for app in visible for group in _groups(app)), 3)
        raise InputError(
            f"I find no project, cluster or ApplicationSet named {code(subject, 80)}.",
            f"The nearest I know: {code_list(near)}." if near else "`status` alone covers all that you may see.",
        )
    return report_status(subject, apps), all(app.project in grant.to_channel for app in apps)


def _groups(app: AppSummary) -> tuple[str, ...]:
    return app.project.lower(), app.cluster.lower(), app.application_set


def with_causes(
    report: StatusReport, diagnose: Callable[[AppId], Diagnosis | None], deadline: Deadline
) -> StatusReport:
    """The worst apps are diagnosed, as many as the time allows. The rest are listed without a cause."""
    pool = ThreadPoolExecutor(PARALLEL_DIAGNOSES, thread_name_prefix="status")
    started = {each.app: pool.submit(diagnose, each.app) for each in report.troubled[:MOST_DIAGNOSED]}
    done, _ = wait(started.values(), deadline.remaining)
    pool.shutdown(wait=False, cancel_futures=True)

    def named(summary: AppSummary) -> AppSummary:
        future = started.get(summary.app)
        if future is None or future not in done:
            return summary
        if error := future.exception():
            log.warning("Could not diagnose %s for a status: %s", summary.app.qualified, error)
            return summary
        diagnosis = future.result()
        if not diagnosis or not diagnosis.causes or diagnosis.verdict in (Verdict.UNKNOWN, Verdict.HEALTHY):
            return summary
        return summary.but(cause=diagnosis.causes[0].id, cause_summary=diagnosis.causes[0].summary)

    return report.but(troubled=tuple(map(named, report.troubled)))
