"""The read behind `history`: of the commits that each deploy brought, those that changed this app's files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.git import MOST_DEPLOYS, AppCommits, RangeGap
from diagnostics.model.snapshot import Read
from diagnostics.origins.model import Input
from diagnostics.origins.tools import gaps_of
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.commit_graph import CommitGraph
from diagnostics.sources.git.log_entries import LogEntry
from diagnostics.sources.tracing.blame.search.render_search import RenderSearch
from diagnostics.sources.tracing.common.dry_source import as_authored
from diagnostics.sources.tracing.common.redacted import shown_commit
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.history.deploy_states import (
    DeployState,
    deploy_state,
    has_commit,
    is_whole,
    prefetch_files,
)
from diagnostics.views.revisions import revisions_of, sources_of

MOST_SHOWN = 10
_BEFORE_THE_FIRST = 1000
"""How far back the last change before the oldest deploy is looked for, in first parents."""


@dataclass(frozen=True)
class _Range:
    """How far one source moved."""

    clone: Clone
    before: str
    """Empty for the start of the history."""
    after: str
    inputs: Sequence[Input]

    def covers(self, path: str) -> bool:
        return any(each.covers(path) for each in self.inputs)


@dataclass(frozen=True)
class _Step:
    """From one state to the next."""

    ranges: Sequence[_Range] = ()
    gap: RangeGap | None = None
    unlisted: tuple[int, ...] = ()
    is_first: bool = False


def read_app_commits(app: TracedApp, read: Read) -> Json:
    """For the deploys up to `history_id`, the unfinished sync of `after`, and the branches' commits since `before`."""
    live, authored = app.app, as_authored(app)
    # First, since that fetch brings nearly all that the others need.
    tips = [_tip(authored, source) for source in authored.app.sources]
    _require_access(authored)
    last = -1 if read.history_id is None else read.history_id
    recorded = [each for each in live.deploys if each.number("id") <= last][-MOST_DEPLOYS - 1 :]
    states = {str(each.number("id")): deploy_state(app, sources_of(each), revisions_of(each)) for each in recorded}
    if read.after:
        is_same = live.operation.revisions == [*read.after]
        sources = sources_of(live.operation.doc["syncResult"]) if is_same else []
        states["sync"] = deploy_state(app, sources or live.sources, read.after)
    pairs = [*zip(states, [None, *states.values()], states.values(), strict=False)][len(recorded) > MOST_DEPLOYS :]
    newest = next(reversed(states.values()), None)
    if current := deploy_state(app, live.sources, read.before) if read.before else newest:
        pins = (current.revision_of(source, index) for index, source in enumerate(authored.app.sources))
        newest = DeployState(authored, authored.app.sources, [tip or pin for tip, pin in zip(tips, pins, strict=True)])
        pairs.append(("branch", current, newest))
    prefetch_files([state for *_, state in reversed(pairs)])
    steps = {key: _step(earlier, later) for key, earlier, later in pairs}
    graphs = _graphs(each for step in steps.values() for each in step.ranges)
    return {
        "steps": {key: _commits(app, step, graphs).model_dump(mode="json") for key, step in steps.items()},
        "gaps": gaps_of(newest.as_sources) if newest and is_whole(newest) else [],
    }


def _require_access(app: TracedApp) -> None:
    """The bot's token may read more than Argo CD does for this app. Argo CD mostly has this render in its cache."""
    revisions = app.app.revisions
    if len(revisions) != len(app.app.sources):
        revisions = [each.text("targetRevision") or "HEAD" for each in app.app.sources]
    RenderSearch(app, (), revisions).render(revisions)


def _tip(app: TracedApp, source: Doc) -> str:
    clone = app.clone(source)
    found = clone.branch(source.text("targetRevision")) if clone else None
    return found[1] if found else ""


def _step(earlier: DeployState | None, later: DeployState) -> _Step:
    ranges, unlisted = [], []
    for index, (source, clone, after) in enumerate(zip(later.sources, later.clones, later.revisions, strict=True)):
        before = earlier.revision_of(source, index) if earlier else ""
        if after and before == after:
            continue
        if clone is None:
            unlisted += [] if source["chart"] else [index]
        elif not is_whole(later) or (before and not has_commit(clone, before)):
            return _Step(gap=RangeGap.SHALLOW if clone.is_shallow else RangeGap.GONE)
        elif earlier and not before:
            return _Step(gap=RangeGap.UNRELATED if all(earlier.revisions) else RangeGap.GONE)
        else:
            ranges.append(_Range(clone, before or _well_before(clone, after), after, later.inputs[index]))
    return _Step(ranges, unlisted=tuple(unlisted), is_first=earlier is None)


def _well_before(clone: Clone, commit: str) -> str:
    options = ("--first-parent", f"--skip={_BEFORE_THE_FIRST}", "--max-count=1", "--end-of-options")
    return clone.git("rev-list", *options, commit, "--").decode().strip()


def _graphs(ranges: Iterable[_Range]) -> dict[str, CommitGraph]:
    """One for each repository."""
    by_address: dict[str, list[_Range]] = {}
    for each in ranges:
        by_address.setdefault(each.clone.address, []).append(each)
    return {
        address: CommitGraph(
            own[0].clone,
            tuple(sorted({commit for each in own for commit in (each.before, each.after) if commit})),
            {found.path for each in own for found in each.inputs},
            to_the_root=not all(each.before for each in own),
        )
        for address, own in by_address.items()
    }


def _commits(app: TracedApp, step: _Step, graphs: dict[str, CommitGraph]) -> AppCommits:
    if gap := step.gap or next(_gaps(step, graphs), None):
        return AppCommits(gap=gap)
    found: dict[LogEntry, Clone] = {
        entry: each.clone
        for each in step.ranges
        for entry in graphs[each.clone.address].changes(each.before, each.after, each.covers)
    }
    entries = sorted(found, key=lambda entry: entry.date, reverse=True) if len(step.ranges) > 1 else [*found]
    entries = entries[:1] if step.is_first else entries
    commits = tuple(shown_commit(app, found[entry], entry).but(email="") for entry in entries[:MOST_SHOWN])
    return AppCommits(commits=commits, total=len(entries), unlisted=step.unlisted, is_first=step.is_first)


def _gaps(step: _Step, graphs: dict[str, CommitGraph]) -> Iterator[RangeGap]:
    for each in () if step.is_first else step.ranges:
        graph = graphs[each.clone.address]
        if each.before in graph.ancestors(each.after):
            continue
        if each.after in graph.ancestors(each.before):
            yield RangeGap.BACKWARDS
        elif graph.is_cut:
            yield RangeGap.TOO_OLD
        else:
            yield RangeGap.SHALLOW if each.clone.is_shallow else RangeGap.UNRELATED
