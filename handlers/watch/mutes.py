"""Which apps get no automatic post for now, and who said so."""

import hashlib
from datetime import datetime, timedelta
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any, Protocol

from pydantic import AwareDatetime
from redis import Redis

from diagnostics.identity import AppId
from handlers.access import Projects
from handlers.durable import Stored, parsed, storage
from handlers.store import PREFIX
from handlers.watch.routing import Located

LONGEST = timedelta(days=30)
_KEY = f"{PREFIX}mutes"


class Mutable(Located, Protocol):
    @property
    def app(self) -> AppId: ...


class Reach(StrEnum):
    APP = "app"
    GLOB = "glob"
    PROJECT = "project"
    CLUSTER = "cluster"


class Mute(Stored):
    reach: Reach
    name: str
    """For an app, `namespace/name`."""
    projects: tuple[str, ...]
    """Patterns for those of whoever set it: a team's mute of a cluster silences no other team."""
    by: str
    until: AwareDatetime

    def covers(self, found: Mutable) -> bool:
        if self.reach is Reach.GLOB:
            fits = fnmatchcase(found.app.qualified if "/" in self.name else found.app.name, self.name)
        else:
            names = {Reach.APP: found.app.qualified, Reach.PROJECT: found.project, Reach.CLUSTER: found.cluster}
            fits = names[self.reach].lower() == self.name
        return fits and found.project in Projects(self.projects)

    def belongs_to(self, projects: Projects) -> bool:
        return all(each in projects.patterns or each in projects for each in self.projects)


class Mutes:
    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis

    def active(self, now: datetime) -> list[Mute]:
        """The last to end comes first."""
        with storage(", so I cannot read or change mutes"):
            stored = [mute for text in self._redis.hvals(_KEY) if (mute := parsed(Mute, text))]
        return sorted((mute for mute in stored if mute.until > now), key=lambda mute: mute.until, reverse=True)

    def covering(self, found: Mutable, now: datetime) -> Mute | None:
        return next((mute for mute in self.active(now) if mute.covers(found)), None)

    def add(self, mute: Mute, now: datetime) -> None:
        def replace(pipe: Any) -> None:
            stored = {field: parsed(Mute, text) for field, text in pipe.hgetall(_KEY).items()}
            pipe.multi()
            for field, old in stored.items():
                if old is None or old.until <= now:
                    pipe.hdel(_KEY, field)
            pipe.hset(_KEY, _field(mute), mute.model_dump_json()).expire(_KEY, LONGEST)

        with storage(", so nothing was muted"):
            self._redis.transaction(replace, _KEY)

    def remove(self, mute: Mute) -> None:
        with storage(", so nothing was unmuted"):
            self._redis.hdel(_KEY, _field(mute))


def _field(mute: Mute) -> str:
    return hashlib.sha256(repr((mute.reach.value, mute.name, mute.projects)).encode()).hexdigest()[:16]
