"""The read behind `history`: of the commits that each deploy brought, those that changed this app's files."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from diagnostics.errors import AbsentError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.git import MOST_DEPLOYS, AppCommits, RangeGap
from diagnostics.model.snapshot import Read
from diagnostics.origins.model import AppSource, AppSources, Input
from diagnostics.origins.tools import gaps_of, inputs_of
from diagnostics.sources.git.clone import Clone, CommitFiles, LogEntry
from diagnostics.sources.git.commit_graph import CommitGraph
from diagnostics.sources.tracing.dry_source import as_authored, authored_revisions
from diagnostics.sources.tracing.render_search import RenderSearch
from diagnostics.sources.tracing.shown import shown_commit
from diagnostics.sources.tracing.traced_app import TracedApp
from diagnostics.text.words import is_commit
from diagnostics.views.revisions import revisions_of, sources_of

MOST_SHOWN = 10
_BEFORE_THE_FIRST = 1000
"""How far back the last change before the oldest deploy is looked for, in first parents."""


@dataclass(frozen=True)
class _SourceFiles(CommitFiles):
    """Named after their source, since two sources may follow different branches of one repository."""

    index: int

    @property
    def repository(self) -> str:
        return str(self.index)


@dataclass(frozen=True)
class _State:
    """What a deploy was rendered from, or the next one would be."""

    app: TracedApp
    sources: Sequence[Doc]
    revisions: Sequence[str]

    @cached_property
    def clones(self) -> list[Clone | None]:
        """None for a repository that the app no longer uses, and may no longer be allowed to."""
        app, same = self.app, self.app.tracer.repositories.same
        in_use = [each.text("repoURL") for each in app.app.sources]
        return [
            app.clone(each) if any(same(each.text("repoURL"), own) for own in in_use) else None for each in self.sources
        ]

    @cached_property
    def files(self) -> list[_SourceFiles | None]:
        """None where the revision is gone, too."""
        pairs = enumerate(zip(self.clones, self.revisions, strict=True))
        return [_SourceFiles(clone, at, index) if clone and _has(clone, at) else None for index, (clone, at) in pairs]

    @cached_property
    def as_sources(self) -> AppSources:
        app, pairs = self.app.app, enumerate(zip(self.sources, self.files, strict=True))
        return AppSources(app.doc, [AppSource(each, app.source_steps(index), files) for index, (each, files) in pairs])

    @cached_property
    def inputs(self) -> list[list[Input]]:
        """For each source."""
        found = inputs_of(self.as_sources)
        for files in filter(None, self.files):
            own = [each.path for each in found if each.repository == files.repository]
            found += [Input(files.repository, path) for path in files.linked(own)]
        return [[each for each in found if each.repository == str(index)] for index in range(len(self.sources))]

    def revision_of(self, source: Doc, index: int) -> str:
        """Sources can be reordered, added and moved to another folder."""
        same, address = self.app.tracer.repositories.same, source.text("repoURL")
        alike = [
            (each.text("path") == source.text("path"), at == index, self.revisions[at])
            for at, each in enumerate(self.sources)
            if each.text("chart") == source.text("chart")
            and (each.text("repoURL") == address or same(each.text("repoURL"), address))
        ]
        return max(alike)[2] if alike else ""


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
    states = {str(each.number("id")): _state(app, sources_of(each), revisions_of(each)) for each in recorded}
    if read.after:
        is_same = live.operation.revisions == [*read.after]
        sources = sources_of(live.operation.doc["syncResult"]) if is_same else []
        states["sync"] = _state(app, sources or live.sources, read.after)
    pairs = [*zip(states, [None, *states.values()], states.values(), strict=False)][len(recorded) > MOST_DEPLOYS :]
    newest = next(reversed(states.values()), None)
    if current := _state(app, live.sources, read.before) if read.before else newest:
        pins = (current.revision_of(source, index) for index, source in enumerate(authored.app.sources))
        newest = _State(authored, authored.app.sources, [tip or pin for tip, pin in zip(tips, pins, strict=True)])
        pairs.append(("branch", current, newest))
    _prefetch([state for *_, state in reversed(pairs)])
    steps = {key: _step(earlier, later) for key, earlier, later in pairs}
    graphs = _graphs(each for step in steps.values() for each in step.ranges)
    return {
        "steps": {key: _commits(app, step, graphs).model_dump(mode="json") for key, step in steps.items()},
        "gaps": gaps_of(newest.as_sources) if newest and _is_whole(newest) else [],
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


def _has(clone: Clone, revision: str) -> bool:
    with suppress(AbsentError):
        if is_commit(revision):
            clone.fetch(revision)
            return True
    return False


def _state(app: TracedApp, sources: Sequence[Doc], revisions: Sequence[str]) -> _State:
    if app.app.is_hydrated:
        try:
            revisions = authored_revisions(app, revisions) if revisions else []
        except AbsentError:
            revisions = []
        app = as_authored(app)
        sources = app.app.sources
    sources = sources or app.app.sources
    return _State(app, sources, revisions if len(revisions) == len(sources) else [""] * len(sources))


def _is_whole(state: _State) -> bool:
    return all(files or not clone for clone, files in zip(state.clones, state.files, strict=True))


def _prefetch(states: Sequence[_State]) -> None:
    """The files of all states in one request for each source, since they are mostly those of the newest."""
    if newest := next(filter(_is_whole, states), None):
        for clone, inputs in zip(newest.clones, newest.inputs, strict=True):
            if clone and inputs:
                pairs = (pair for state in states for pair in zip(state.clones, state.files, strict=True))
                commits = {files.revision for its, files in pairs if its and files and its.address == clone.address}
                clone.prefetch(sorted(commits), [each.path for each in inputs if each.path])


def _step(earlier: _State | None, later: _State) -> _Step:
    ranges, unlisted = [], []
    for index, (source, clone, after) in enumerate(zip(later.sources, later.clones, later.revisions, strict=True)):
        before = earlier.revision_of(source, index) if earlier else ""
        if after and before == after:
            continue
        if clone is None:
            unlisted += [] if source["chart"] else [index]
        elif not _is_whole(later) or (before and not _has(clone, before)):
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
