"""Finds where a fault last began in a line of commits, with as few tests as their diffs allow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

from diagnostics.origins.blame.clues import Suspicion


class FaultState(Enum):
    """What a test shows of one commit."""

    PRESENT = auto()
    ABSENT = auto()
    UNKNOWN = auto()
    """It does not render, or fails in another way."""


class OutOfTestsError(Exception):
    """The bound on tests has been reached."""


@dataclass(frozen=True)
class Onset:
    """The position of the commit with which the fault last began."""

    position: int
    confirmed: bool
    """It has the fault and its parent has not, and no later commit seems to have brought it again."""


class OnsetSearch:
    """Position 0 is the commit before the line, and the last one has the fault."""

    def __init__(
        self,
        suspicions: Sequence[Suspicion],
        test: Callable[[int], FaultState],
        alike: Callable[[int, int], bool],
        known: dict[int, FaultState],
    ) -> None:
        """`alike` says whether two commits make the same edit. `known` has the states that cost no test."""
        self._suspicions, self._test, self._alike = suspicions, test, alike
        self.known = known | {len(suspicions) - 1: FaultState.PRESENT}
        # Commits with the same number have the same files, as far as the app goes.
        self._versions = list(accumulate(suspicion > Suspicion.NONE for suspicion in suspicions))

    def run(self) -> Onset | None:
        is_complete = False
        with suppress(OutOfTestsError):
            while (position := next(filter(self._is_untested, self._worth_testing()), None)) is not None:
                self.known[position] = self._test(position)
            is_complete = True
        good, bad = self._gap
        if bad == good + 1 and self.known.get(good) is FaultState.ABSENT:
            return Onset(bad, is_complete and not any(self._doubts(bad)))
        # The renders cannot tell, so only the diff can.
        direct = self._between(good, bad, Suspicion.DIRECT)
        return Onset(direct[-1], confirmed=False) if direct else None

    @property
    def _gap(self) -> tuple[int, int]:
        """The last position that is known or taken to lack the fault, and the first from there on that has it."""
        good = max((at for at, state in self.known.items() if state is FaultState.ABSENT), default=0)
        return good, min(at for at, state in self.known.items() if state is FaultState.PRESENT and at >= good)

    def _worth_testing(self) -> Iterator[int]:
        good, bad = self._gap
        if good == bad:
            return
        if direct := self._between(good, bad, Suspicion.DIRECT):
            # If one of the two does not render, no other commit can say more of this one.
            yield from (direct[-1] - 1, direct[-1])
        else:
            yield good  # Where even that has the fault, the search can be spared.
            for least in sorted(Suspicion, reverse=True):
                yield from self._halving(self._between(good, bad, least))
        if bad == good + 1:
            yield from (doubt - 1 for doubt in self._doubts(bad))

    def _halving(self, suspects: list[int]) -> Iterator[int]:
        """The middle one first, and the others in case that does not render."""
        middle = len(suspects) // 2
        for index in sorted(range(len(suspects)), key=lambda index: abs(index - middle)):
            yield from (suspects[index] - 1, suspects[index])

    def _doubts(self, onset: int) -> Iterator[int]:
        """Later commits that may have brought the fault again, after a revert. Newest first."""
        for later in reversed(self._between(onset, len(self._suspicions) - 1, Suspicion.EDITS)):
            is_alike = self._suspicions[later] >= Suspicion.LIKELY or self._alike(onset, later)
            if is_alike and self.known.get(later - 1) is not FaultState.PRESENT:
                yield later

    def _between(self, good: int, bad: int, least: Suspicion) -> list[int]:
        return [at for at in range(good + 1, bad + 1) if self._suspicions[at] >= least]

    def _is_untested(self, position: int) -> bool:
        unknown = (at for at, state in self.known.items() if state is FaultState.UNKNOWN)
        return position not in self.known and all(self._versions[at] != self._versions[position] for at in unknown)
