"""A repository's history with one guilty commit in it, and what a right answer says of it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from diagnostics.model.base import Json
from tests.lab.monorepo import BYSTANDERS, OWNER, Monorepo, MonorepoApp

Swap = tuple[str, str, str]
"""A file, a text in it, and what takes its place."""


@dataclass(frozen=True)
class Truth:
    app: str
    commit: str
    """Empty where none is to blame."""
    file: str
    line: int | None
    other: tuple[str, str, int] | tuple[()] = ()
    """The commit, file and line of a second fault. Either may be given first."""

    def misses(self, answer: Json) -> list[str]:
        """What is wrong in this output of `why --json`."""
        faults = [(self.commit, self.file, self.line), *([tuple(self.other)] if self.other else [])]
        changes = [cause["change"] or {} for cause in answer["causes"]] + [{}] * len(faults)
        found = [
            (change.get("revision") if change.get("author") else "", change.get("file"), change.get("line"))
            for change in changes[: len(faults)]
        ]
        if found[0] == faults[-1] or found[-1] == faults[0]:
            found.reverse()
        return [
            f"{part} is {given!r}, not {right!r}"
            for pair in zip(found, faults, strict=True)
            for part, given, right in zip(("commit", "file", "line"), *pair, strict=True)
            if given != right
        ]

    def bystanders(self, answer: Json) -> list[str]:
        changes = [cause["change"] or {} for cause in answer["causes"]]
        guilty_ones = self.commit, *self.other[:1]
        commits = [each["revision"] for each in changes if each.get("author") and each["revision"] not in guilty_ones]
        return [*commits, *(team for team in BYSTANDERS if team in json.dumps(answer))]


HISTORIES: dict[str, Callable[[Monorepo], Truth]] = {}


def history(stage: Callable[[Monorepo], Truth]) -> Callable[[Monorepo], Truth]:
    if HISTORIES.setdefault(stage.__name__, stage) is not stage:
        raise ValueError(f"Two histories are named {stage.__name__}.")
    return stage


def truth(app: MonorepoApp, commit: str, file: str, text: str, repo: Monorepo | None = None) -> Truth:
    """The line is the one that holds this text now."""
    lines = ((repo or app.monorepo).folder / file).read_text().splitlines()
    [line] = [number for number, each in enumerate(lines, 1) if text in each]
    return Truth(app.name, commit, file, line)


def edit(repo: Monorepo, *swaps: Swap, by: str = OWNER, message: str = "Release 1.4.1") -> str:
    for file, old, new in swaps:
        content = (repo.folder / file).read_bytes().decode()
        assert old in content, (file, old)
        (repo.folder / file).write_bytes(content.replace(old, new, 1).encode())
    return repo.commit({}, message, by)


def bystander(repo: Monorepo, *swaps: Swap) -> str:
    """A harmless commit by another team, to the app's own files."""
    return edit(repo, *swaps, by=BYSTANDERS[len(swaps[0][2]) % len(BYSTANDERS)], message="Tidy up")


def guilty(repo: Monorepo, *swaps: Swap) -> str:
    """Among unrelated commits."""
    # Argo CD times its events to the second.
    time.sleep(1)
    repo.unrelated_commits()
    commit = edit(repo, *swaps)
    repo.unrelated_commits()
    return commit
