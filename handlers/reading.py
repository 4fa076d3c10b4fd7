"""Reads an app as one reader may see it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Generic, TypeVar

from diagnostics.child_apps import child_apps, without_children
from diagnostics.collector import Plan, give_up
from diagnostics.deadline import Deadline
from diagnostics.diagnosis import Diagnosis, Verdict
from diagnostics.instance import Instance, OpenApp
from diagnostics.instances import home_of
from diagnostics.snapshot import Outcome, Snapshot
from diagnostics.views.facts import Facts
from handlers.access import Projects
from handlers.background import Background
from handlers.fixes.offers import plans_in, with_only
from handlers.learning import Learning
from handlers.second_steps import Step
from handlers.snapshots import SnapshotCache
from handlers.store import Store
from handlers.visible_apps import only_visible

R = TypeVar("R")
_SHUTTING_DOWN = "I was restarting, and could not wait for it."


@dataclass(frozen=True)
class Underway(Generic[R]):
    """Reads that have begun, and how to make something of them at each step."""

    reads: Background[Any]
    at: Callable[[Step], R]


class AppReader:
    def __init__(self, instance: Instance, store: Store, cache_seconds: float) -> None:
        self._instance = instance
        self._learning = Learning(store)
        self._snapshots = SnapshotCache(store, instance.cache_scope, cache_seconds)

    def read(
        self, app: OpenApp, plan: Callable[[Facts], R], visible: Projects, deadline: Deadline, *, fresh: bool = False
    ) -> tuple[Facts, R]:
        """Waits for the slow reads too."""
        return self.start(app, plan, visible, deadline, fresh=fresh).at(Step.WHOLE)

    def start(
        self, app: OpenApp, plan: Callable[[Facts], R], visible: Projects, deadline: Deadline, *, fresh: bool = False
    ) -> Underway[tuple[Facts, R]]:
        last_view: Facts | None = None

        @wraps(plan)
        def keeping_its_view(facts: Facts) -> R:
            nonlocal last_view
            last_view = facts
            return plan(facts)

        reads = self._snapshots.start(app, keeping_its_view, deadline, fresh=fresh, history=self._learning.history(app))

        def at(step: Step) -> tuple[Facts, R]:
            if step is Step.WHOLE or reads.so_far is None:
                whole = reads.result.result()
            else:
                self._snapshots.let_others_collect(app, plan)
                whole = _as_far_as_read(reads.so_far, plan, step)
            shown = self._as_seen_by(visible, whole, Deadline(deadline.seconds))
            # A large app's views take long to build again.
            facts = Facts(shown, last_view if shown is whole else None)
            report = plan(facts)
            if shown is not whole and plans_in(report):
                report = with_only(report, plans_in(plan(Facts(whole))))
            decided = isinstance(report, Diagnosis) and report.verdict in (Verdict.HEALTHY, Verdict.INTERVENE)
            if isinstance(report, Diagnosis) and decided and step is Step.WHOLE:
                self._learning.note(app, healthy=report.verdict is Verdict.HEALTHY)
            return facts, report

        return Underway(reads, at)

    def _as_seen_by(self, visible: Projects, snapshot: Snapshot, deadline: Deadline) -> Snapshot:
        children = set() if visible.has_all_of(snapshot.app.instance) else child_apps(snapshot)
        if children:
            summaries = home_of(self._instance, snapshot.app).summaries(deadline)
            children -= {(each.app.namespace, each.app.name) for each in only_visible(summaries, visible)}
        return without_children(snapshot, children)


def _as_far_as_read(snapshot: Snapshot, plan: Plan, step: Step) -> Snapshot:
    facts = Facts(snapshot)
    plan(facts)
    if step is Step.FIRST:
        return give_up(facts, plan, Outcome.PENDING, "")
    return give_up(facts, plan, Outcome.TIMED_OUT, _SHUTTING_DOWN)
