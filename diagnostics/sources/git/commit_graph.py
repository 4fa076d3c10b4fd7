"""The ancestry of some commits, and which changed certain files: three `git` processes for any number of ranges."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.log_entries import LOG, LogEntry, parse_entry
from diagnostics.sources.git.objects.trees import clean_path

MOST_COMMITS = 20_000


@dataclass(frozen=True)
class CommitGraph:
    """From these tips back to their common ancestor, or for the newest `MOST_COMMITS`. Nothing here is redacted."""

    clone: Clone
    tips: tuple[str, ...]
    paths: Collection[str]
    to_the_root: bool = False
    """It goes past the common ancestor."""

    @property
    def is_cut(self) -> bool:
        return len(self._parents) >= MOST_COMMITS

    def ancestors(self, commit: str) -> set[str]:
        """With the commit itself, and the nearest ones outside the graph."""
        found, waiting = {commit}, [commit]
        while waiting:
            new = [parent for parent in self._parents.get(waiting.pop(), ()) if parent not in found]
            found.update(new)
            waiting += new
        return found

    def changes(self, before: str, after: str, covers: Callable[[str], bool]) -> list[LogEntry]:
        """Newest first: the commits of a range that changed a covered file. Whoever merged one has not written it."""
        added = self.ancestors(after) - self.ancestors(before)
        found = [entry for entry, files in self._log if entry.revision in added and any(map(covers, files))]
        # The oldest commit of a shallow history only seems to add every file.
        found = [entry for entry in found if entry.parents or not (before or self.clone.is_shallow)]
        written = [entry for entry in found if len(entry.parents) < 2]
        trunk = set(self._first_parents(after))
        if before and before not in trunk:
            return written
        on_trunk = [entry for entry in found if entry.revision in trunk]
        # A merge can drop all that its branch changed, or make a change of its own.
        return on_trunk and (written or on_trunk)

    def _first_parents(self, commit: str) -> Iterator[str]:
        while commit:
            yield commit
            commit = next(iter(self._parents.get(commit, ())), "")

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        base = b"" if self.to_the_root else self.clone.git("merge-base", "--octopus", "--end-of-options", *self.tips)
        options = ("--parents", "--date-order", f"--max-count={MOST_COMMITS}", "--end-of-options")
        rows = self.clone.git("rev-list", *options, *self.tips, *_without(base.decode().split()), "--")
        return {commit: parents for commit, *parents in map(str.split, rows.decode().splitlines())}

    @cached_property
    def _log(self) -> list[tuple[LogEntry, list[str]]]:
        """Each commit with those of its files that lie in `paths`. A merge is compared with its first parent."""
        paths = sorted({name or "." for path in self.paths if (name := clean_path(path)) is not None})
        if not (paths and self._parents):
            return []
        outside = {parent for parents in self._parents.values() for parent in parents} - self._parents.keys()
        options = ("--full-history", "--date-order", "--diff-merges=first-parent", "--root", "--raw", "--no-renames")
        output = self.clone.git(*LOG, *options, "--end-of-options", *self.tips, *_without(outside), "--", *paths)
        found: list[tuple[LogEntry, list[str]]] = []
        records = iter(output.split(b"\0"))
        for record in records:
            if record.lstrip().startswith(b":"):
                found[-1][1].append(next(records).decode(errors="surrogateescape"))
            elif record.strip():
                found.append((parse_entry(record.lstrip().decode(errors="replace")), []))
        return found


def _without(commits: Iterable[str]) -> list[str]:
    return [f"^{commit}" for commit in sorted(commits)]
