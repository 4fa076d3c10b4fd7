"""Reads an app as one reader may see it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from diagnostics.analysis.linking import NAME_NO_FAULT
from diagnostics.deadline import Deadline
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.model.snapshot import Outcome, Snapshot
from diagnostics.reports.history_health import fault_of_what_runs
from diagnostics.sources.collector import Plan, give_up
from diagnostics.sources.instance import Instance, OpenApp
from diagnostics.views.facts import Facts
from handlers.apps.deploy_history import DeployHistory
from handlers.apps.reader_view import ReaderView
from handlers.apps.snapshot_cache import SnapshotCache
from handlers.concurrency.background import Background
from handlers.concurrency.second_steps import AnswerStep
from handlers.proposals.offers import plans_in, with_only
from handlers.storage.best_effort import BestEffortStore
from handlers.teams import Projects

R = TypeVar("R")
_SHUTTING_DOWN = "I was restarting, and could not wait for it."


@dataclass(frozen=True)
class InProgress(Generic[R]):
    """Reads that have begun, and how to make something of them at each step."""

    reads: Background[Any]
    at: Callable[[AnswerStep], R]


class AppReader:
    """Collects an app's snapshot through the cache, hides what the reader may not see, and runs a plan on it."""

    def __init__(
        self, instance: Instance, store: BestEffortStore, cache_seconds: float, *, read_ahead: bool = False
    ) -> None:
        """`read_ahead` saves a diagnosis round trips, for a few requests more. It is for when someone waits."""
        self._read_ahead = read_ahead
        self._instance = instance
        self._deploy_history = DeployHistory(store)
        self._snapshots = SnapshotCache(store, instance.cache_scope, cache_seconds)

    def read(
        self, app: OpenApp, plan: Callable[[Facts], R], visible: Projects, deadline: Deadline, *, fresh: bool = False
    ) -> tuple[Facts, R]:
        """Waits for the slow reads too."""
        return self.start(app, plan, visible, deadline, fresh=fresh).at(AnswerStep.WHOLE)

    def start(
        self, app: OpenApp, plan: Callable[[Facts], R], visible: Projects, deadline: Deadline, *, fresh: bool = False
    ) -> InProgress[tuple[Facts, R]]:
        last_run: tuple[Facts, R] | None = None
        reader = ReaderView(self._instance, app, visible, deadline.seconds)

        def all_reads(facts: Facts) -> R:
            nonlocal last_run
            report = plan(facts)
            last_run = facts, report
            facts.reads_ahead = self._read_ahead and isinstance(report, Diagnosis)
            reader.ask_for_its_reads(facts, plan)
            return report

        # Snapshots are shared by their plan's name.
        all_reads.__name__ = " for ".join(filter(None, (plan.__name__, reader.audience)))
        history = self._deploy_history.history(app)
        reads = self._snapshots.start(app, all_reads, deadline, fresh=fresh, history=history, has_cause=names_a_cause)

        def at(step: AnswerStep) -> tuple[Facts, R]:
            if step is AnswerStep.WHOLE or reads.so_far is None:
                reads.may_add.set()
                whole = reads.result.result()
            else:
                self._snapshots.let_others_collect(app, all_reads)
                so_far = reads.settled if step is AnswerStep.SETTLED and reads.settled else reads.so_far
                # Until it has settled, the collector is still using its own run.
                run, _ = _run(all_reads, so_far, last_run if step is AnswerStep.SETTLED else None)
                whole = _as_far_as_read(run, all_reads, step)
            shown = reader.of(whole)
            facts, report = _run(plan, shown, last_run if shown is whole else None)
            if shown is not whole and plans_in(report):
                report = with_only(report, plans_in(plan(Facts(whole))))
            decided = isinstance(report, Diagnosis) and report.verdict in (Verdict.HEALTHY, Verdict.INTERVENE)
            if isinstance(report, Diagnosis) and decided and step in (AnswerStep.SETTLED, AnswerStep.WHOLE):
                failing = fault_of_what_runs(facts, report) is not None
                self._deploy_history.note(app, healthy=report.verdict is Verdict.HEALTHY, failing=failing)
            return facts, report

        return InProgress(reads, at)


def names_a_cause(report: object) -> bool:
    """Whether it is a diagnosis in which a rule has found a fault."""
    if not isinstance(report, Diagnosis) or report.verdict is Verdict.UNKNOWN:
        return False
    return next((cause.id not in NAME_NO_FAULT for cause in report.causes if not cause.harmless), False)


def _run(plan: Callable[[Facts], R], snapshot: Snapshot, earlier: tuple[Facts, R] | None) -> tuple[Facts, R]:
    """A large app's views take long to build again, and its rules to run."""
    if earlier and earlier[0].snapshot is snapshot:
        return earlier
    facts = Facts(snapshot, earlier[0] if earlier else None)
    return facts, plan(facts)


def _as_far_as_read(facts: Facts, plan: Plan, step: AnswerStep) -> Snapshot:
    if step is not AnswerStep.CUT_SHORT:
        return give_up(facts, plan, Outcome.PENDING, "")
    return give_up(facts, plan, Outcome.TIMED_OUT, _SHUTTING_DOWN)
