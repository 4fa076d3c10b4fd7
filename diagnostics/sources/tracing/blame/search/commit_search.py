"""The commit with which a fault last began, through merges and rewritten history. Nothing here is redacted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from diagnostics.errors import AbsentError, RefusedError
from diagnostics.origins.blame.clues import Clues, FieldClues, Suspicion
from diagnostics.origins.blame.diffs import CommitDiff, as_text
from diagnostics.origins.blame.search import FaultState, OnsetSearch, OutOfTestsError
from diagnostics.origins.model import Input, Setting
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.log_entries import LogEntry
from diagnostics.sources.tracing.blame.search.commit_diffs import diff_between, first_parent_diffs

MOST_TESTS = 10
MOST_COMMITS = 5000
MOST_WITHOUT_A_START = 200
"""Of the newest commits, where the last good one is gone."""
_DEEPEST_MERGES = 4


@dataclass(frozen=True)
class Guilt:
    """A commit that brought a fault."""

    entry: LogEntry
    confirmed: bool
    """Tests have shown it. If not, its diff sets the very line at fault."""
    diff: CommitDiff
    suspicion: Suspicion
    merge: str = ""
    """The merge that brought it to the line of first parents."""


@dataclass(frozen=True)
class CommitSearch:
    """For one fault, in one repository."""

    clone: Clone
    inputs: Sequence[Input]
    clues: Clues
    test: Callable[[str], FaultState]
    """Of a commit. Raises OutOfTestsError."""
    is_free: Callable[[str], bool] = lambda _: False
    """Whether a commit has been tested already."""

    def find(self, before: str, after: str) -> Guilt | None:
        """`after` has the fault. `before` need not be its ancestor, and may be gone or empty."""
        self.clone.fetch(after)
        try:
            self.clone.fetch(*filter(None, [before]))
        except AbsentError:
            before = ""
        return self._in_line(self._line(before, after), _DEEPEST_MERGES)

    def suspicion(self, diff: CommitDiff) -> Suspicion:
        if not diff.files:
            return Suspicion.NONE
        found = self.clues.suspicion(diff)
        return found if diff.added or diff.removed or found >= Suspicion.LIKELY else Suspicion.COSMETIC

    def _line(self, before: str, after: str) -> list[LogEntry]:
        """Oldest first, by first parents. What a root or a shallow history's first commit changed is not known."""
        found = self.clone.log(
            after, since=before, first_parent=True, most=MOST_COMMITS if before else MOST_WITHOUT_A_START
        )
        return [entry for entry in reversed(found) if entry.parents]

    def _in_line(self, line: list[LogEntry], depth: int) -> Guilt | None:
        if not line:
            return None
        commits = [line[0].parents[0], *(entry.revision for entry in line)]
        by_commit = first_parent_diffs(self.clone, f"{commits[0]}..{commits[-1]}", self.inputs, len(line))
        diffs = [CommitDiff(), *(by_commit.get(commit, CommitDiff()) for commit in commits[1:])]
        suspicions = [*map(self.suspicion, diffs)]
        onset = OnsetSearch(
            suspicions,
            lambda position: self.test(commits[position]),
            lambda one, other: diffs[one].shares_a_line_with(diffs[other]),
            {position: self.test(commit) for position, commit in enumerate(commits) if self.is_free(commit)},
        ).run()
        if onset is None:
            return None
        at = onset.position
        guilt = Guilt(line[at - 1], onset.confirmed, diffs[at], suspicions[at])
        if len(guilt.entry.parents) == 1:
            return guilt
        found = self._behind(guilt, depth - 1)
        return found if found is None or found is guilt else replace(found, merge=guilt.entry.revision)

    def _behind(self, merge: Guilt, depth: int) -> Guilt | None:
        """Whoever merges a branch has not written it."""
        trunk, *branches = merge.entry.parents
        if not depth:
            return None
        for tip in branches:
            if self._state(tip) is not FaultState.PRESENT:
                continue
            line = self._line(trunk, tip)
            if found := self._in_line(line, depth):
                return replace(found, confirmed=found.confirmed and merge.confirmed)
            # The trunk had put it right since the branch began, and the merge undid that.
            is_plain = line and all(len(entry.parents) == 1 for entry in line)
            return merge if is_plain and self._state(line[0].parents[0]) is FaultState.PRESENT else None
        others = [diff_between(self.clone, tip, merge.entry.revision, self.inputs) for tip in branches]
        least = min(merge.suspicion, Suspicion.LIKELY)
        if all(merge.diff.shares_a_line_with(diff) and self.suspicion(diff) >= least for diff in others):
            return merge
        # No branch has the fault on its own, as when it is older than the template that uses its value.
        return next(filter(None, (self._by_its_diff(self._line(trunk, tip)) for tip in branches)), None)

    def _by_its_diff(self, line: list[LogEntry]) -> Guilt | None:
        span = f"{line[0].parents[0]}..{line[-1].revision}" if line else ""
        diffs = first_parent_diffs(self.clone, span, self.inputs, len(line)) if line else {}
        for entry in reversed(line):
            if self.suspicion(diff := diffs.get(entry.revision, CommitDiff())) is Suspicion.DIRECT:
                return Guilt(entry, False, diff, Suspicion.DIRECT) if len(entry.parents) == 1 else None
        return None

    def _state(self, commit: str) -> FaultState:
        try:
            return self.test(commit)
        except OutOfTestsError:
            return FaultState.UNKNOWN


def commit_that_set(
    clone: Clone,
    before: str,
    after: str,
    inputs: Sequence[Input],
    value_at: Callable[[str], Any],
    settings: Sequence[Setting] = (),
) -> Guilt | None:
    """For any value that a commit determines. `value_at` raises RefusedError where it cannot tell."""
    wanted, tested = value_at(after), {after}

    @cache
    def test(commit: str) -> FaultState:
        if commit not in tested and len(tested) > MOST_TESTS:
            raise OutOfTestsError
        tested.add(commit)
        try:
            return FaultState.PRESENT if commit == after or value_at(commit) == wanted else FaultState.ABSENT
        except RefusedError:
            return FaultState.UNKNOWN

    return CommitSearch(clone, inputs, FieldClues(settings, after=as_text(wanted)), test).find(before, after)
