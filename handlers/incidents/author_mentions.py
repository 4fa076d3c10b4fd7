"""Tells the author of a guilty commit: once for each commit and channel."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from diagnostics.reports.blamed_commits import BlamedCommit
from diagnostics.text.words import is_commit
from handlers.alerting.mutes import MuteRepository
from handlers.incidents.incident import Incident, Thread
from handlers.incidents.repository import IncidentRepository
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.records import StorageError

MOST_AT_ONCE = 3
"""A digest may hold the faults of dozens of commits."""
_MOST_FINDINGS = 20
_REMEMBERED_FOR = timedelta(days=365)
_ADDRESS = re.compile(r"[^\s@]{1,64}@[^\s@]{1,253}")
_NOBODY = re.compile(r"(?i)no[-_.]?reply|not[-_.]?reply|\[bot\]")


class AuthorMessenger(Protocol):
    """The port that finds an author and mentions them. It raises nothing."""

    def user_of(self, email: str) -> str:
        """Empty for anyone but an active person of the bot's organization."""

    def mention(self, user: str, blamed: BlamedCommit, thread: Thread) -> bool:
        """False only when it is certain that nothing was posted."""


@dataclass(frozen=True, kw_only=True)
class AuthorMentions:
    """Decides who is mentioned. Whatever fails costs only the mention."""

    messenger: AuthorMessenger
    store: BestEffortStore
    mutes: MuteRepository
    clock: Callable[[], datetime]
    trial_channel: str = ""

    def tell(self, commits: Iterable[BlamedCommit], thread: Thread) -> None:
        """In a thread that the whole channel sees."""
        is_direct_message = thread.channel.startswith("D")
        if is_direct_message or thread.channel == self.trial_channel:
            return
        # Without Redis, neither a mute nor an earlier mention is known.
        with suppress(StorageError):
            due = {each.commit.revision: each for each in reversed([*commits]) if self._is_wanted(each)}
            for blamed in [*due.values()][-MOST_AT_ONCE:]:
                self._tell_once(blamed, thread)

    def tell_in(self, incident: Incident, repository: IncidentRepository) -> None:
        """Once the incident's messages are up to date."""
        if incident.thread and not incident.notes and incident.delivery.shown_version == incident.version:
            apps = [member.app for member in incident.sick if is_commit(member.traced)][:_MOST_FINDINGS]
            findings = filter(None, map(repository.finding, apps))
            self.tell((blamed for finding in findings for blamed in finding.blamed), incident.thread)

    def _is_wanted(self, blamed: BlamedCommit) -> bool:
        email = blamed.commit.email
        if not _ADDRESS.fullmatch(email) or _NOBODY.search(email):
            return False
        return not any(self.mutes.covering(app, self.clock()) for app in blamed.apps)

    def _tell_once(self, blamed: BlamedCommit, thread: Thread) -> None:
        store, key = self.store, f"mentioned:{thread.channel}:{blamed.commit.revision}"
        if store.get(key) or store.down or not (user := self.messenger.user_of(blamed.commit.email)):
            return
        # A claim succeeds while Redis is down.
        is_ours = store.claim(key, _REMEMBERED_FOR.total_seconds()) and not store.down
        if is_ours and not self.messenger.mention(user, blamed, thread):
            store.release(key)
