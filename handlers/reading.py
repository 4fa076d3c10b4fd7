"""Reads an app as one reader may see it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from diagnostics.collector import Plan, give_up
from diagnostics.deadline import Deadline
from diagnostics.diagnosis import Diagnosis, Verdict
from diagnostics.instance import Instance, OpenApp
from diagnostics.snapshot import Outcome, Snapshot
from diagnostics.views.facts import Facts
from handlers.access import Projects
from handlers.background import Background
from handlers.fixes.offers import plans_in, with_only
from handlers.learning import Learning
from handlers.reader_view import ReaderView
from handlers.second_steps import Step
from handlers.snapshots import SnapshotCache
from handlers.store import Store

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
        reader = ReaderView(self._instance, app, visible, deadline.seconds)

        def all_reads(facts: Facts) -> None:
            nonlocal last_view
            last_view = facts
            plan(facts)
            reader.ask_for_its_reads(facts, plan)

        # Snapshots are shared by their plan's name.
        all_reads.__name__ = " for ".join(filter(None, (plan.__name__, reader.audience)))
        reads = self._snapshots.start(app, all_reads, deadline, fresh=fresh, history=self._learning.history(app))

        def at(step: Step) -> tuple[Facts, R]:
            if step is Step.WHOLE or reads.so_far is None:
                whole = reads.result.result()
            else:
                self._snapshots.let_others_collect(app, all_reads)
                whole = _as_far_as_read(reads.so_far, all_reads, step)
            shown = reader.of(whole)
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


def _as_far_as_read(snapshot: Snapshot, plan: Plan, step: Step) -> Snapshot:
    facts = Facts(snapshot)
    plan(facts)
    if step is Step.FIRST:
        return give_up(facts, plan, Outcome.PENDING, "")
    return give_up(facts, plan, Outcome.TIMED_OUT, _SHUTTING_DOWN)
