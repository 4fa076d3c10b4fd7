"""The commits and files of one repository. Nothing here is redacted."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import TypeVar

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.cache.downloads import Downloads
from diagnostics.sources.git.cache.eviction import OutgrownError
from diagnostics.sources.git.commands.failures import DamagedCloneError, clone_failure, other_failure
from diagnostics.sources.git.commands.program import GitFailedError, run_git
from diagnostics.sources.git.log_entries import LOG, LogEntry, parse_entry
from diagnostics.sources.git.objects.cat_file import ObjectReader
from diagnostics.sources.git.objects.commit_files import MOST_FILES, CommitFiles
from diagnostics.sources.git.objects.store import ObjectMemory, Objects
from diagnostics.sources.git.objects.trees import below, clean_path, find
from diagnostics.text.words import code, is_commit

T = TypeVar("T")
HEALING_SECONDS = 60
"""A clone that is damaged again within this time is not fetched again yet: the fault may be the host's."""
_REVISION = re.compile(r"([0-9a-f]{40,64})(?:[~^]\d{0,6}){0,9}")


@dataclass(frozen=True)
class Clone:
    """A bare clone, as one read uses it.

    Commits are named by their whole ids. A method fetches those that it lacks, and replaces a damaged clone. Git's
    failures are never a RefusedError, which callers take for a source that does not render.
    """

    downloads: Downloads
    memory: ObjectMemory
    deadline: Deadline
    _named: set[str] = field(default_factory=set, compare=False, repr=False)
    """The commits that it was asked for, which a new clone must have again."""

    @property
    def host(self) -> ListedHost:
        return self.downloads.remote.host

    @property
    def address(self) -> str:
        return self.downloads.remote.address

    @property
    def is_shallow(self) -> bool:
        """Whether the host has only the newer part of the history, whose oldest commit seems to add every file."""
        return (self.downloads.folder.git_dir / "shallow").exists()

    def fetch(self, *commits: str) -> None:
        """Makes no request for those that it has. Raises AbsentError for one that the host no longer has."""
        if not all(map(is_commit, commits)):
            raise ValueError("only whole commit ids can be fetched")
        folder = self.downloads.folder
        if unknown := [commit for commit in dict.fromkeys(commits) if not self.memory.get((folder, "has", commit))]:
            self.downloads.commits(unknown, self.deadline)
            self._remember(unknown)
        self._named.update(commits)

    def branch(self, target_revision: str) -> tuple[str, str] | None:
        """The name and newest commit, fetched, of the branch that a source tracks. None for a tag or a commit."""
        name = target_revision.removeprefix("refs/heads/")
        if is_commit(target_revision) or name.startswith("refs/") or re.search(r"[\0-\x20~^:?*\[\\]", name):
            return None
        ref, tag = f"refs/heads/{name}", f"refs/tags/{target_revision}"
        if target_revision in ("", "HEAD"):
            ref, listed = "HEAD", self.downloads.refs(["--symref"], ["HEAD"], self.deadline)
        else:
            listed = self.downloads.refs(["--heads", "--tags"], [ref, tag], self.deadline)
        rows = [line.partition("\t") for line in listed.decode(errors="replace").split("\n")]
        found = [value for value, _, its_name in rows if its_name == ref]
        # Of a branch and a tag with one name, Argo CD may take either.
        if not found or not is_commit(found[-1]) or any(its_name == tag for *_, its_name in rows):
            return None
        if not (ref := found[0].removeprefix("ref: ") if ref == "HEAD" else ref).startswith("refs/heads/"):
            return None
        self.fetch(found[-1])
        return ref.removeprefix("refs/heads/"), found[-1]

    def tag(self, name: str) -> str:
        """The commit that a tag names. Empty if there is no such tag."""
        ref = f"refs/tags/{name.removeprefix('refs/tags/')}"
        listed = self.downloads.refs(["--tags"], [ref, ref + "^{}"], self.deadline).decode(errors="replace")
        ids = {its_name: value for value, _, its_name in (line.partition("\t") for line in listed.split("\n"))}
        return ids.get(ref + "^{}") or ids.get(ref, "")

    def log(
        self, tip: str, *, since: str = "", paths: Iterable[str] = (), first_parent: bool = False, most: int = -1
    ) -> list[LogEntry]:
        """Newest first: what `tip` has and `since` lacks, and that changes one of these files or folders."""
        names = {clean_path(path) for path in paths}
        if names == {None}:
            return []
        options = [f"--max-count={most}", *["--first-parent"] * first_parent, "--end-of-options"]
        revisions = [tip, *filter(None, [since])]
        limits = sorted(name or "." for name in names if name is not None)
        found = self._ask(revisions, *LOG, *options, "..".join(revisions[::-1]), "--", *limits)
        entries = [parse_entry(record) for record in found.decode(errors="replace").split("\0") if record]
        self._remember(commit for entry in entries[:1000] for commit in (entry.revision, *entry.parents))
        return entries

    def entry(self, commit: str) -> LogEntry:
        return self.log(commit, most=1)[0]

    def merge_base(self, one: str, other: str) -> str:
        """Empty where they have no commit in common."""
        return self._ask([one, other], "merge-base", "--end-of-options", one, other).decode().strip()

    def changed_paths(self, before: str, after: str) -> list[str]:
        options = ("-r", "-z", "--name-only", "--no-renames", "--end-of-options")
        found = self._ask([before, after], "diff-tree", *options, before, after, "--")
        return list(filter(None, found.decode(errors="surrogateescape").split("\0")))

    def at(self, commit: str) -> CommitFiles:
        return CommitFiles(self, commit)

    def prefetch(self, commits: Iterable[str], paths: Iterable[str]) -> None:
        """Gets these files and folders, at all these commits, in one request. Any left out come when read."""
        revisions, names = list(commits), [name for path in paths if (name := clean_path(path)) is not None]

        def download(objects: Objects) -> None:
            found = {
                entry.id: entry for commit in revisions for name in names if (entry := find(objects, commit, name))
            }
            files = (
                each for entry in found.values() for each in (below(objects, entry) if entry.is_folder else [entry])
            )
            ids = list(islice(dict.fromkeys(file.id for file in islice(files, 20 * MOST_FILES)), MOST_FILES))
            with suppress(AbsentError, OutgrownError):
                objects.download(ids)

        self.with_objects(revisions, download)

    def blobs(self, ids: Sequence[str]) -> dict[str, bytes]:
        """In one request. Any that is beyond the limit for a file is left out."""
        if not all(map(is_commit, ids)):
            raise ValueError("only whole blob ids can be read")
        found = self.with_objects([*self._named], lambda objects: objects.blobs(ids))
        return {each: blob for each, blob in found.items() if blob is not None}

    def git(self, *arguments: str) -> bytes:
        """Any other question about commits and trees, such as `log --raw`. It must need no blob."""
        revisions = takewhile("--".__ne__, arguments)
        return self._ask([found[0] for each in revisions for found in _REVISION.finditer(each)], *arguments)

    def with_objects(self, commits: Sequence[str], use: Callable[[Objects], T]) -> T:
        def read() -> T:
            with ObjectReader(self.downloads.folder, self.deadline) as reader:
                return use(Objects(self.downloads, self.memory, reader, self.deadline))

        return self._healing(commits, read)

    def _ask(self, revisions: Sequence[str], *arguments: str) -> bytes:
        """A question about commits has one answer for ever."""
        folder, commits = self.downloads.folder, []
        for revision in revisions:
            if not (found := _REVISION.fullmatch(revision)) or not is_commit(found[1]):
                raise AbsentError(f"{code(revision)} is no commit.")
            commits.append(found[1])

        def run() -> bytes:
            try:
                return run_git(folder.git_dir, arguments, self.deadline)
            except GitFailedError as error:
                if error.status == 1 and not error.stderr:
                    return b""  # How Git says "none".
                raise

        answer: bytes | None = self.memory.get((folder, arguments))
        if answer is None:
            answer = self._healing(commits, run)
            self.memory.put((folder, arguments), answer, len(answer) + sum(map(len, arguments)))
        return answer

    def _healing(self, commits: Sequence[str], read: Callable[[], T]) -> T:
        """First fetches what the clone may have lost since it was last seen, and only then replaces it."""
        self.fetch(*commits)
        folder = self.downloads.folder
        with suppress(GitFailedError, DamagedCloneError):
            return read()
        self.downloads.commits(commits, self.deadline)
        edition = folder.edition
        try:
            return _explained(read)
        except DamagedCloneError:
            if folder.edition == edition:
                if folder.note("healed", HEALING_SECONDS):
                    raise
                folder.discard(edition, self.deadline)
                folder.write_note("healed", "The clone before this one was damaged.")
        self.downloads.commits(commits, self.deadline)
        return _explained(read)

    def _remember(self, commits: Iterable[str]) -> None:
        for commit in commits:
            self.memory.put((self.downloads.folder, "has", commit), True)


def _explained(read: Callable[[], T]) -> T:
    try:
        return read()
    except GitFailedError as error:
        raise clone_failure(error.stderr) or other_failure(error.stderr, Redactor()) from None
