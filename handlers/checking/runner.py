"""Checks several apps at once, follows a parent's change to its children, and sets the reports side by side."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.outcomes import NotChecked
from diagnostics.checks.common.revisions import target_revisions
from diagnostics.checks.objects.source import child_apps
from diagnostics.checks.runs.across_apps import AppsOfAChange, CheckedApp
from diagnostics.checks.runs.children import Moves, ParentsChange, moved_children, parents_change
from diagnostics.checks.runs.in_git import RevisionInGit
from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError, InputError
from diagnostics.model.check import CheckQuery, CheckRun, Outlook, UncheckedApp
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Snapshot
from diagnostics.reports.check import report_check
from diagnostics.sources.affected_apps.selection import Selection, Taker
from diagnostics.sources.instance import Instance, OpenApp
from diagnostics.text.words import code, code_list, count, short
from diagnostics.views.application import Application
from diagnostics.views.facts import TREE, Facts

PARALLEL_CHECKS = 4


@dataclass(frozen=True)
class _Task:
    """One app to check."""

    app: AppId
    taker: Taker | None = None
    moves: Moves = field(default_factory=dict)
    """Those that its parent makes."""


@dataclass(frozen=True)
class _Result:
    checked: CheckedApp
    children: dict[AppId, Moves]
    change: ParentsChange | None = None
    """Set where it moves a child."""


class CheckRunner:
    """One run of `check`."""

    def __init__(self, instance: Instance, deadline: Callable[[], Deadline], progress: Callable[[str], None]) -> None:
        """`deadline` gives a new one for each app."""
        self._instance, self._deadline, self._progress = instance, deadline, progress
        self._tasks: dict[AppId, _Task] = {}
        self._results: dict[AppId, _Result | UncheckedApp] = {}
        self._notes: list[str] = []
        self._change: ParentsChange | None = None

    def check_app(self, app: OpenApp, query: CheckQuery) -> CheckRun:
        self._tasks[app.id] = _Task(app.id)
        result = self._check(app, query, reads_ahead=True)
        self._change = result.change
        self._record(app.id, result)
        return self._finish(Selection(CheckRun(revision=query.revision, repository=query.repository)))

    def check_selection(self, selection: Selection) -> CheckRun:
        self._tasks = {each.app: _Task(each.app, each) for each in selection.takers}
        return self._finish(selection)

    def _finish(self, selection: Selection) -> CheckRun:
        revision = selection.run.commit or selection.run.revision
        pool = ThreadPoolExecutor(PARALLEL_CHECKS, thread_name_prefix="check")
        try:
            while waiting := [task for app, task in self._tasks.items() if app not in self._results]:
                # Parents go first, since a child may have to be rendered at the revision that they give it.
                batch = [task for task in waiting if task.taker and task.taker.is_parent] or waiting
                for task, result in zip(batch, pool.map(lambda each: self._run(each, revision), batch), strict=True):
                    if self._tasks[task.app] is task:
                        self._record(task.app, result)
                    self._progress(f"Checked {len(self._results):,} of {count(len(self._tasks), 'app')}")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return self._combined(selection)

    def _record(self, app: AppId, result: _Result | UncheckedApp) -> None:
        self._results[app] = result
        for child, moves in result.children.items() if isinstance(result, _Result) else ():
            task = self._tasks.get(child, _Task(child))
            if not moves or task.moves or child == app:
                continue
            self._results.pop(child, None)
            self._tasks[child] = replace(task, moves=moves)
            self._notes.append(
                f"{code(app.label)} moves {code(child.label)} to {code_list(map(short, moves.values()))}, "
                "so that is what was checked of it."
            )

    def _run(self, task: _Task, revision: str) -> _Result | UncheckedApp:
        try:
            if (app := self._instance.open(task.app, self._deadline())) is None:
                return UncheckedApp(app=task.app, reason="It is gone, or the token may not read it.")
            application = Application(app.application)
            if change := self._change:
                taker = Taker(task.app, change.positions_in(application), change.start)
                task, revision = replace(task, taker=taker), change.revision
            return self._check(app, _query(task, application, revision))
        except ArgoWhyError as error:
            return UncheckedApp(app=task.app, reason=str(error))

    def _check(self, app: OpenApp, query: CheckQuery, *, reads_ahead: bool = False) -> _Result:
        def plan(facts: Facts) -> _Result:
            report, children, change = report_check(facts, query), {}, None
            # Not before the tree, for which the guesses are those of `why`.
            facts.reads_ahead = reads_ahead and TREE not in facts.wanted
            if any(each.ref.is_app for each in report.changes):
                candidate = Candidate(facts, report.revisions)
                children = moved_children(candidate, git := RevisionInGit(candidate, query, report.base))
                change = parents_change(candidate, git) if any(children.values()) else None
                report = report.but(not_checked=_still_unchecked(candidate, report.not_checked, len(children)))
            return _Result(CheckedApp(report, facts.app.project, facts.app.application_set), children, change)

        latest: deque[tuple[Snapshot, _Result]] = deque(maxlen=1)
        snapshot = app.collect(lambda facts: latest.append((facts.snapshot, plan(facts))), self._deadline())
        # The collector's last run of the plan saw all that there is, and one more would take long in a large app.
        return latest[0][1] if latest and latest[0][0] is snapshot else plan(Facts(snapshot))

    def _combined(self, selection: Selection) -> CheckRun:
        run, results = selection.run, [each for each in self._results.values() if isinstance(each, _Result)]
        followed = {child for each in results for child in each.children}
        apps = AppsOfAChange([each.checked for each in results], followed, selection.regenerated)
        changes = ((each.checked.report.app, change.ref) for each in results for change in each.checked.report.changes)
        affected = {ref.as_app(parent.instance) for parent, ref in changes if ref.is_app} - followed | {*self._results}
        passed_over = (each.but(apps=tuple(a for a in each.apps if a not in affected)) for each in run.passed_over)
        return run.but(
            reports=tuple(
                sorted(apps.reports(), key=lambda each: (list(Outlook).index(each.outlook), not each.changes))
            ),
            unchecked=(*run.unchecked, *(each for each in self._results.values() if isinstance(each, UncheckedApp))),
            passed_over=tuple(each for each in passed_over if each.apps),
            notes=(*self._notes, *apps.moves(), *run.notes),
        )


def _query(task: _Task, app: Application, revision: str) -> CheckQuery:
    target, taker = target_revisions(app), task.taker or Taker(task.app, ())
    if max((*taker.positions, *task.moves)) >= len(target):
        raise InputError(f"The sources of {code(app.name)} changed during the check.", "Run it again.")

    def at(commit: str, moves: Moves) -> tuple[str, ...]:
        return tuple(
            moves.get(index, commit if index in taker.positions else each) for index, each in enumerate(target)
        )

    return CheckQuery(
        revision=next(iter(task.moves.values()), revision),
        revisions=at(revision, task.moves),
        bases=(at(taker.start, {}),) if taker.start else (),
        is_behind=taker.is_behind,
    )


def _still_unchecked(candidate: Candidate, lines: tuple[str, ...], followed: int) -> tuple[str, ...]:
    """Without the line on its children, once all of them are checked."""
    children = sum(each.ref.is_app or each.ref.kind == "ApplicationSet" for each in candidate.applied)
    said = [each.text for each in child_apps(candidate) if isinstance(each, NotChecked) and children == followed]
    return tuple(line for line in lines if line not in said)
