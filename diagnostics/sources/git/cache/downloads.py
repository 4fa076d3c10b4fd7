"""Brings commits and blobs from the host into one clone."""

import hashlib
import logging
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, SourceError, TooSlowError
from diagnostics.sources.git.cache.eviction import CloneCache, OutgrownError, SizeGuard
from diagnostics.sources.git.cache.folder import CloneFolder
from diagnostics.sources.git.cache.upkeep import KEPT, tidy
from diagnostics.sources.git.commands.failures import DamagedCloneError, clone_failure
from diagnostics.sources.git.commands.jobs import HostJobs
from diagnostics.sources.git.commands.program import GitFailedError, Guard, run_git
from diagnostics.sources.git.commands.remote import GitRemote, UnservedError
from diagnostics.text.words import code, short

T = TypeVar("T")
FETCH_SECONDS = 600
REFUSED_SECONDS = 3600
"""For how long a repository that was too large is not tried again."""
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow")
_ALL_NAMES = ("+refs/heads/*:refs/named/heads/*", "+refs/tags/*:refs/named/tags/*")
_TOO_LARGE, _TOO_LARGE_FILES, _WITH_BLOBS = "too-large", "too-large-files", "with-blobs"
_AT_ONCE = 500
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Downloads:
    """Each is a job with its own limit, for which the caller waits until its deadline."""

    remote: GitRemote
    folder: CloneFolder
    cache: CloneCache
    jobs: HostJobs
    turns: threading.Semaphore
    """Shared by all repositories of the host."""

    def refs(self, options: Sequence[str], patterns: Sequence[str], deadline: Deadline) -> bytes:
        arguments = ["ls-remote", *options, "origin", *patterns]
        listing = self.jobs.start(object(), lambda: self.remote.run(None, arguments, deadline, self.jobs.check_open))
        return listing.result()

    def commits(self, commits: Sequence[str], deadline: Deadline) -> None:
        """With their history and trees. Raises AbsentError for one that the host no longer has."""
        with suppress(DamagedCloneError):
            if not (commits := self._lacking(commits, deadline)):
                return
        if gone := self._awaited(tuple(commits), lambda: self._history(commits), deadline):
            raise AbsentError(f"The Git host no longer has commit {code(short(gone[0]))}, as after a force-push.")

    def blobs(self, ids: Sequence[str], deadline: Deadline) -> None:
        self._awaited(tuple(ids), lambda: self._blobs(ids), deadline)

    def _awaited(self, key: Hashable, work: Callable[[], T], deadline: Deadline) -> T:
        job = self.jobs.start((self.folder, key), work)
        try:
            # A little early, or the collector would give up first, and say less.
            return job.result(deadline.remaining * 0.99)
        except TimeoutError:
            job.add_done_callback(self._log_failure)
            raise TooSlowError(
                f"{code(self.remote.address)} was still being fetched after {deadline}.", "Ask again in a few minutes."
            ) from None

    def _log_failure(self, job: Future[T]) -> None:
        if error := job.exception():
            log.warning("I could not fetch %s. %s", self.remote.address, error)

    def _history(self, commits: Sequence[str]) -> list[str]:
        """Gives those that are gone."""
        limit = Deadline(FETCH_SECONDS)
        with self.folder.locked("history", limit, self.jobs.check_open):
            for is_last_try in (False, True):
                if self.folder.note(_TOO_LARGE, REFUSED_SECONDS) == str(self.cache.most_for_one):
                    break
                is_new, edition = not self.folder.git_dir.exists(), self.folder.edition
                try:
                    with self._writing(limit, new_commits=True) as guard:
                        return self._fetch_commits(commits, limit, guard)
                except (DamagedCloneError, OutgrownError) as error:
                    if isinstance(error, OutgrownError) and (is_new or is_last_try):
                        self.folder.write_note(_TOO_LARGE, str(self.cache.most_for_one))
                    # A new clone has none of the blobs and dropped commits that this one has gathered.
                    self.folder.discard(self.folder.edition if is_new else edition, limit)
                    if is_last_try:
                        raise
        raise self.cache.outgrown()

    def _fetch_commits(self, commits: Sequence[str], limit: Deadline, guard: Guard) -> list[str]:
        if not (wanted := self._lacking(commits, limit)):
            return []
        try:
            self._fetch([f"+{commit}:{KEPT}/{commit}" for commit in wanted], limit, guard)
        except UnservedError as error:
            if error.only_by_name:
                self._fetch(_ALL_NAMES, limit, guard, "--prune")
            elif not error.is_gone:
                raise
            elif len(wanted) > 1:
                # One that is gone fails the whole request.
                return [gone for commit in wanted for gone in self._fetch_commits([commit], limit, guard)]
        return self._lacking(wanted, limit)

    def _blobs(self, ids: Sequence[str]) -> None:
        if self.folder.note(_WITH_BLOBS):
            raise DamagedCloneError  # It has every blob of its commits, so it has lost the commit.
        limit, size_before = Deadline(FETCH_SECONDS), self.folder.size
        request = hashlib.sha256(repr((self.cache.most_for_one, sorted(ids))).encode()).hexdigest()
        if request in self.folder.note(_TOO_LARGE_FILES, REFUSED_SECONDS):
            raise self.cache.outgrown()
        try:
            with self._writing(limit, new_commits=False) as guard:
                # A host that is told of a commit takes its blobs for present.
                self._fetch(ids, limit, guard, negotiate=False)
        except OutgrownError as error:
            was_full = size_before > self.cache.most_for_one * 0.8
            if was_full or self.folder.size > self.cache.most_for_one:
                self.folder.discard(self.folder.edition, limit)
            if was_full:
                raise DamagedCloneError(error.cause, error.remedy) from None
            self.folder.write_note(_TOO_LARGE_FILES, self.folder.note(_TOO_LARGE_FILES)[-640:] + request)
            raise
        except UnservedError as error:
            if error.is_gone:
                raise AbsentError("The Git host no longer has a file of that commit, as after a force-push.") from None
            if not error.only_by_name:
                raise
            self.folder.write_note(_WITH_BLOBS, "The host serves no single blobs.")
            self.folder.discard(self.folder.edition, limit)
            raise DamagedCloneError from None

    def _fetch(
        self, wanted: Sequence[str], limit: Deadline, guard: Guard, *options: str, negotiate: bool = True
    ) -> None:
        with_blobs = bool(self.folder.note(_WITH_BLOBS))
        arguments = [*_FETCH, *options, *([] if with_blobs else ["--filter=blob:none"]), "--stdin", "origin"]
        self.remote.run(
            self.folder.git_dir,
            arguments if negotiate else ["-c", "fetch.negotiationAlgorithm=noop", *arguments],
            limit,
            guard,
            stdin="".join(f"{each}\n" for each in wanted).encode(),
            with_blobs=with_blobs,
        )
        guard()

    def _lacking(self, commits: Sequence[str], deadline: Deadline) -> list[str]:
        """A pack arrives whole, so with a commit the clone has its history."""
        if not self.folder.git_dir.exists():
            return list(commits)
        lacking = []
        for start in range(0, len(commits), _AT_ONCE):
            part = commits[start : start + _AT_ONCE]
            names = "".join(f"{commit}^{{commit}}\n" for commit in part).encode()
            try:
                answers = run_git(self.folder.git_dir, ["cat-file", "--batch-check=found"], deadline, stdin=names)
            except GitFailedError as error:
                raise clone_failure(error.stderr) or DamagedCloneError() from None
            lacking += [commit for commit, answer in zip(part, answers.splitlines(), strict=True) if answer != b"found"]
        return lacking

    @contextmanager
    def _writing(self, limit: Deadline, *, new_commits: bool) -> Iterator[Guard]:
        self.folder.sweep()
        check_size = SizeGuard(self.cache, self.folder)

        def guard() -> None:
            self.jobs.check_open()
            check_size()

        if not self.turns.acquire(timeout=limit.remaining):
            raise TooSlowError(f"My other fetches from the Git host took all of {limit}.")
        try:
            with self.folder.locked("writing", limit, self.jobs.check_open, shared=True):
                self.folder.create(limit)
                yield guard
        except SourceError:
            self.folder.sweep()
            raise
        finally:
            self.turns.release()
        with suppress(SourceError):
            self.jobs.start((self.folder, "upkeep", new_commits), lambda: self._keep_up(new_commits=new_commits))

    def _keep_up(self, *, new_commits: bool) -> None:
        limit, guard = Deadline(FETCH_SECONDS), self.jobs.check_open
        try:
            self.cache.make_room(self.folder)
            with self.folder.locked("upkeep", limit, guard), self.folder.locked("writing", limit, guard, shared=True):
                if self.folder.git_dir.exists():
                    tidy(self.folder, limit, guard, new_commits=new_commits)
        except SourceError as error:
            log.info("The upkeep of my clone of %s ended early. %s", self.remote.address, error)
