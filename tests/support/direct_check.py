"""Checks a revision as `argo-why check` does, without its process."""

from functools import partial

from diagnostics.deadline import Deadline
from diagnostics.model.check import CheckQuery, CheckReport
from diagnostics.model.snapshot import Snapshot
from diagnostics.reports.check import report_check
from diagnostics.sources.live import LiveInstance
from diagnostics.views.facts import Facts
from handlers.apps.finder import Finder
from handlers.checking.requests import CHECK_SECONDS


def collect_check(instance: LiveInstance, app: str, query: CheckQuery, seconds: float = CHECK_SECONDS) -> Snapshot:
    plan, deadline = partial(report_check, query=query), Deadline(seconds)
    return Finder(instance).find(f"argocd/{app}", deadline).collect(plan, deadline)


def check(instance: LiveInstance, app: str, revision: str, seconds: float = CHECK_SECONDS) -> CheckReport:
    query = CheckQuery(revision=revision)
    return report_check(Facts(collect_check(instance, app, query, seconds)), query)
