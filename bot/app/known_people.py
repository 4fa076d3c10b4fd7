"""The ids behind the config's e-mail addresses and handles, looked up in the background and never for an answer."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Collection
from typing import NamedTuple

from bot.slack.people import PeopleFinder, Resolved, Unresolved, names_by_fault
from diagnostics.text.words import code, code_list, sentences
from handlers import metrics
from handlers.storage.best_effort import BestEffortStore

RENEW_SECONDS, RETRY_SECONDS = 15 * 60, 60
TRUSTED_SECONDS = 2 * 3600
"""How long an id outlasts an outage of Slack's look-ups, or a restart."""
_PINNED_SECONDS = 30 * 24 * 3600
_NO_REDIS = Unresolved("Without Redis I cannot tell if the handle is still the same group's.", "", is_an_outage=True)
log = logging.getLogger(__name__)


class _Sighting(NamedTuple):
    id: str
    at: float


class KnownPeople:
    """Keeps each name's id up to date. A name that is not known stands for nobody."""

    def __init__(self, finder: PeopleFinder, store: BestEffortStore, clock: Callable[[], float] = time.time) -> None:
        self._finder = finder
        self._store = store
        self._clock = clock
        self._changed = threading.Condition()
        self._due: dict[str, float] = {}
        """When to look up each name next. 0 for one that has not been tried since the config was loaded."""
        self._found: dict[str, _Sighting] = {}
        self._pins: dict[str, str] = {}
        self._logged: dict[str, str] = {}

    @property
    def ids(self) -> dict[str, str]:
        with self._changed:
            return {name: found.id for name, found in self._found.items()}

    def add(self, names: Collection[str]) -> None:
        """Those that are not known are due at once. What an earlier run has found serves until Slack has answered."""
        recalled = {name: found for name in names if name not in self._due and (found := self._recall(name))}
        with self._changed:
            self._due |= {name: 0 for name in names if name not in self._found}
            self._found |= recalled

    def keep_only(self, names: Collection[str]) -> None:
        with self._changed:
            self._due = {name: moment for name, moment in self._due.items() if name in names}
            self._found = {name: found for name, found in self._found.items() if name in self._due}
            self._logged = {name: reason for name, reason in self._logged.items() if name in self._due}
            self._count()

    def wait(self, seconds: float) -> None:
        """Until each name has been tried."""
        with self._changed:
            self._changed.wait_for(lambda: all(self._due.values()), seconds)

    def renew(self, on_progress: Callable[[], None]) -> None:
        """Looks up the names that are due, which can take minutes."""
        with self._changed:
            due = [name for name, moment in self._due.items() if moment <= self._clock()]
        faults: dict[str, Unresolved] = {}
        # From the start, so that the names of one round are due together again.
        began = self._clock()
        for answers in self._finder.find(due):
            results = {name: self._unless_taken_over(name, answer) for name, answer in answers.items()}
            self._record(results, began)
            faults |= {name: result for name, result in results.items() if isinstance(result, Unresolved)}
            on_progress()
        self._log(faults)
        with self._changed:
            self._changed.notify_all()

    def _unless_taken_over(self, name: str, answer: str | Unresolved) -> str | Unresolved:
        """A handle stays with its first group: once that is renamed or disabled, another can take the handle."""
        if not name.startswith("@"):
            return answer
        key = f"group-handle:{name}"
        pin = self._pins.get(name) or (self._store.get(key) or b"").decode()
        if not pin and isinstance(answer, str):
            if self._store.down:
                return _NO_REDIS
            pin = answer
        if pin:
            self._pins[name] = pin
            self._store.put(key, pin.encode(), _PINNED_SECONDS)
        if isinstance(answer, str) and answer != pin:
            return Unresolved(
                f"The handle has passed from the group {code(pin)} to {code(answer)}.", "Write the right group's id."
            )
        return answer

    def _record(self, results: Resolved, at: float) -> None:
        for name, result in results.items():
            if isinstance(result, str):
                self._store.put(_key(name), f"{result} {at}".encode(), TRUSTED_SECONDS)
            elif not result.is_an_outage:
                self._store.release(_key(name))
        with self._changed:
            for name in results.keys() & self._due.keys():
                self._note(name, results[name], at)
            self._count()

    def _note(self, name: str, result: str | Unresolved, at: float) -> None:
        self._due[name] = at + RENEW_SECONDS
        if isinstance(result, str):
            self._found[name] = _Sighting(result, at)
            self._logged.pop(name, None)
            return
        earlier = self._found.pop(name, None)
        if result.is_an_outage:
            self._due[name] = self._clock() + RETRY_SECONDS
            if earlier and at - earlier.at < TRUSTED_SECONDS:
                self._found[name] = earlier
        elif result.is_a_free_handle and name not in self._pins:
            # Whoever creates a group could take a misspelt handle, so it waits for the next load of the config.
            self._due[name] = float("inf")

    def _recall(self, name: str) -> _Sighting | None:
        user, _, at = (self._store.get(_key(name)) or b"").decode().partition(" ")
        return _Sighting(user, float(at)) if user else None

    def _log(self, faults: dict[str, Unresolved]) -> None:
        with self._changed:
            lost = {name: fault for name, fault in faults.items() if name not in self._found}
            news = {name: fault for name, fault in lost.items() if self._logged.get(name) != fault.reason}
            self._logged |= {name: fault.reason for name, fault in news.items()}
        for fault, names in names_by_fault(news).items():
            why = sentences(fault.reason, fault.remedy or "I will try again.")
            log.error("In `teams`, nothing is granted to %s. %s", code_list(names, 20), why)

    def _count(self) -> None:
        metrics.UNKNOWN_PEOPLE.set(len(self._due) - len(self._found))


def _key(name: str) -> str:
    """Redis holds no list of addresses."""
    return f"person:{hashlib.sha256(name.encode()).hexdigest()[:32]}"
