"""The commits and files of one repository. Nothing here is redacted."""

import json
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, RefusedError
from diagnostics.sources.git.program import GitProgram
from diagnostics.text.words import code, is_commit, short

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none", "origin")
_LOG = ("log", "-z", "--format=%H%n%P%n%an%n%ae%n%cI%n%s")


@dataclass(frozen=True)
class LogEntry:
    """A commit as Git has it."""

    revision: str
    parents: tuple[str, ...]
    author: str
    email: str
    date: datetime
    subject: str


@dataclass(frozen=True)
class Clone:
    """A bare clone, as one read uses it. Each method that names a commit needs it to have been fetched."""

    program: GitProgram
    deadline: Deadline
    fetching: threading.Lock

    @property
    def address(self) -> str:
        return self.program.address

    def fetch(self, *commits: str) -> None:
        """Makes no request for those that it has. Raises AbsentError for one that the host no longer has."""
        if not all(map(is_commit, commits)):
            raise ValueError("only whole commit ids can be fetched")
        with self.fetching:
            for commit in commits:
                try:
                    self.git("rev-parse", "--verify", f"refs/kept/{commit}")
                except RefusedError:
                    self.git(*_FETCH, f"{commit}:refs/kept/{commit}")

    def branch(self, target_revision: str) -> tuple[str, str] | None:
        """The name and newest commit, fetched, of the branch that a source tracks. None for a tag or a commit."""
        ref = "HEAD" if target_revision in ("", "HEAD") else f"refs/heads/{target_revision.removeprefix('refs/heads/')}"
        rows = [line.split("\t") for line in self.git("ls-remote", "--symref", "origin", ref).decode().splitlines()]
        if not (found := [value for value, name in rows if name == ref]):
            return None
        self.fetch(found[-1])
        return (found[0].removeprefix("ref: ") if len(found) > 1 else ref).removeprefix("refs/heads/"), found[-1]

    def log(
        self, tip: str, *, since: str = "", paths: Iterable[str] = (), first_parent: bool = False, most: int = -1
    ) -> list[LogEntry]:
        """Newest first: what `tip` has and `since` lacks, and that changes one of these files or folders."""
        options = [f"--max-count={most}", *["--first-parent"] * first_parent]
        span = f"{since}..{tip}" if since else tip
        found = self.git(*_LOG, *options, "--end-of-options", span, "--", *(path or "." for path in paths))
        return [_entry(record) for record in found.decode(errors="replace").split("\0") if record]

    def entry(self, commit: str) -> LogEntry:
        return self.log(commit, most=1)[0]

    def merge_base(self, one: str, other: str) -> str:
        """Empty where they have no commit in common."""
        try:
            return self.git("merge-base", "--end-of-options", one, other).decode().strip()
        except RefusedError:
            return ""

    def changed_paths(self, before: str, after: str) -> list[str]:
        found = self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", before, after)
        return list(filter(None, found.decode(errors="surrogateescape").split("\0")))

    def at(self, commit: str) -> "CommitFiles":
        return CommitFiles(self, commit)

    def blobs(self, ids: Sequence[str]) -> dict[str, bytes]:
        return {each: self.git("cat-file", "blob", each) for each in ids}

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return self.program.run(self.deadline, *arguments, stdin=stdin)


@dataclass(frozen=True)
class CommitFiles:
    """The `Files` of one commit."""

    clone: Clone
    revision: str

    @property
    def repository(self) -> str:
        return self.clone.address

    def paths(self, folder: str = "") -> Sequence[str]:
        return [path for path in self._blob_ids if not folder or path.startswith(f"{folder}/")]

    def blob_id(self, path: str) -> str:
        """Empty for a file that is not there."""
        return self._blob_ids.get(path, "")

    def read(self, *paths: str) -> Mapping[str, str]:
        return {path: blob.decode(json.detect_encoding(blob), "surrogateescape") for path, blob in self._raw(paths)}

    def encoded(self, path: str, text: str) -> bytes:
        """A new text for this file, in the encoding that it has."""
        return text.encode(json.detect_encoding(dict(self._raw([path])).get(path, b"")), "surrogateescape")

    def _raw(self, paths: Iterable[str]) -> list[tuple[str, bytes]]:
        ids = {path: self._blob_ids[path] for path in paths if path in self._blob_ids}
        blobs = self.clone.blobs(list(ids.values()))
        return [(path, blobs[each]) for path, each in ids.items()]

    @cached_property
    def _blob_ids(self) -> dict[str, str]:
        if not is_commit(self.revision):
            raise AbsentError(f"{code(short(self.revision))} is no commit.")
        listed = self.clone.git("ls-tree", "-r", "-z", self.revision).decode(errors="surrogateescape").split("\0")
        rows = (row.partition("\t") for row in listed if row)
        return {path: about.split()[2] for about, _, path in rows if " blob " in about}


def _entry(record: str) -> LogEntry:
    revision, parents, author, email, date, subject = record.split("\n", 5)
    return LogEntry(revision, tuple(parents.split()), author, email, datetime.fromisoformat(date), subject)
