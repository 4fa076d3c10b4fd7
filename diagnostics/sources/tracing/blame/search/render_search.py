"""The search for a guilty commit over all of an app's sources, with Argo CD's renders as its tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from diagnostics.errors import AbsentError, RefusedError
from diagnostics.origins.blame.clues import Clues, Suspicion
from diagnostics.origins.blame.places import DiffPlaces
from diagnostics.origins.blame.search import FaultState, OutOfTestsError
from diagnostics.origins.model import AppSources, Input
from diagnostics.rules.source.errors import (
    REDIS_DOWN,
    RENDER_FAILED,
    REPO_SERVER_DOWN,
    SourceFault,
    classify,
    innermost,
)
from diagnostics.sources.argocd.stable_changes import Manifests, abbreviated
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.tracing.blame.search.commit_diffs import diff_between
from diagnostics.sources.tracing.blame.search.commit_search import MOST_TESTS, CommitSearch, Guilt
from diagnostics.sources.tracing.common.inputs import inputs_with_links
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import is_commit

Rendered = Manifests | SourceFault
Judge = Callable[[Rendered], FaultState]


@dataclass(frozen=True)
class Move:
    """A listed repository's way from one commit to another. Several sources can make it together."""

    clone: Clone
    before: str
    after: str
    positions: tuple[int, ...]

    def at(self, commit: str, revisions: Sequence[str]) -> tuple[str, ...]:
        return tuple(commit if position in self.positions else each for position, each in enumerate(revisions))


@dataclass(frozen=True)
class Blame:
    """A guilty commit, and the repository that it is in."""

    move: Move
    guilt: Guilt

    @property
    def places(self) -> DiffPlaces:
        clone, entry = self.move.clone, self.guilt.entry
        return DiffPlaces(self.guilt.diff, *map(clone.at, (entry.parents[0], entry.revision, self.move.after)))


@dataclass
class RenderSearch:
    """Between two deploys of an app. While it tries the commits of one repository, the others stay as they are now."""

    app: TracedApp
    before: Sequence[str]
    after: Sequence[str]
    _rendered: dict[tuple[str, ...], Rendered] = field(default_factory=dict)
    _spent: int = 0

    @cached_property
    def deployed(self) -> AppSources:
        return self.app.sources(self.after)

    @cached_property
    def good(self) -> Manifests:
        """Empty where the last good revision is gone."""
        found = self.render(self.before)
        return {} if isinstance(found, SourceFault) else found

    def render(self, revisions: Sequence[str]) -> Rendered:
        """An outage raises, since it says nothing of a commit."""
        if (key := tuple(revisions)) not in self._rendered:
            if not self.app.has_rendered(key) and key not in (tuple(self.before), tuple(self.after)):
                if self._spent >= MOST_TESTS:
                    raise OutOfTestsError
                self._spent += 1
            try:
                self._rendered[key] = self.app.render(key)
            except RefusedError as error:
                self._rendered[key] = _source_fault(error)
        return self._rendered[key]

    def find(self, clues: Clues, judge: Judge) -> Blame | None:
        searches = [(move, self._search(move, clues, judge)) for move in self._moves()]
        if len(searches) > 1:
            searches.sort(key=lambda each: self._suspicion(*each), reverse=True)
        for move, search in searches:
            if (guilt := search.find(move.before, move.after)) and self._holds(move, guilt, judge):
                return Blame(move, guilt)
        return None

    def around(self, blame: Blame) -> tuple[Rendered, Rendered]:
        """The renders before a confirmed commit and at it."""
        entry = blame.guilt.entry
        parent, own = (self.render(blame.move.at(commit, self.after)) for commit in (entry.parents[0], entry.revision))
        return parent, own

    def _search(self, move: Move, clues: Clues, judge: Judge) -> CommitSearch:
        def is_free(commit: str) -> bool:
            return (key := move.at(commit, self.after)) in self._rendered or self.app.has_rendered(key)

        return CommitSearch(
            move.clone, self._inputs, clues, lambda commit: judge(self.render(move.at(commit, self.after))), is_free
        )

    def _suspicion(self, move: Move, search: CommitSearch) -> Suspicion:
        try:
            move.clone.fetch(move.before)
        except AbsentError:
            return Suspicion.EDITS
        return search.suspicion(diff_between(move.clone, move.before, move.after, self._inputs))

    def _holds(self, move: Move, guilt: Guilt, judge: Judge) -> bool:
        """Where the diff shows no reason, the parent's render may only be older than a change outside Git.

        Argo CD caches a render for a day, and a remote base, a chart's dependency or the date moves on meanwhile.
        """
        if guilt.suspicion >= Suspicion.LIKELY:
            return True
        is_last = guilt.entry.revision == move.after
        if is_last and guilt.suspicion is Suspicion.NONE:
            return False  # Such a value may well change with every commit.
        if self.app.app.source_types == ["Directory"] and guilt.suspicion > Suspicion.NONE:
            return True

        def afresh(commit: str) -> FaultState:
            return judge(self.render(abbreviated([*move.at(commit, self.after)])))

        self._spent -= 2  # The bound is for the search.
        return afresh(guilt.entry.parents[0]) is FaultState.ABSENT and (
            not is_last or afresh(move.after) is FaultState.PRESENT
        )

    @cached_property
    def _inputs(self) -> list[Input]:
        try:
            earlier = inputs_with_links(self.app.sources(self.before))
        except AbsentError:
            earlier = []
        return [*dict.fromkeys([*inputs_with_links(self.deployed), *earlier])]

    def _moves(self) -> list[Move]:
        moves: dict[tuple[str, str, str], Move] = {}
        for position, (source, old, new) in enumerate(zip(self.app.app.sources, self.before, self.after, strict=False)):
            if old != new and is_commit(old) and is_commit(new) and (clone := self.app.clone(source)):
                move = moves.setdefault(key := (repository_key(clone.address), old, new), Move(clone, old, new, ()))
                moves[key] = replace(move, positions=(*move.positions, position))
        return [*moves.values()]


def _source_fault(error: RefusedError) -> SourceFault:
    fault = classify(error.message)
    if fault.kind.outage if fault else REPO_SERVER_DOWN.search(error.message) or REDIS_DOWN.search(error.message):
        raise error
    return fault or SourceFault(RENDER_FAILED.id, innermost(error.message))
