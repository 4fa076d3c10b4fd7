"""Mutes: which apps get no automatic post for now, and who said so."""

import hashlib
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Protocol, Self

from pydantic import AwareDatetime
from redis import Redis

from diagnostics.model.identity import AppId
from handlers.alerting.routing import Located, fits, labels_of
from handlers.storage.best_effort import PREFIX
from handlers.storage.records import StoredRecord, parsed, storage
from handlers.teams import LabelSelection, Projects

LONGEST = timedelta(days=30)
_KEY = f"{PREFIX}mutes"


class MuteTarget(Located, Protocol):
    """An app, with what a mute can match it by."""

    @property
    def app(self) -> AppId: ...


class MuteScope(StrEnum):
    """What a mute's name refers to."""

    APP = "app"
    GLOB = "glob"
    PROJECT = "project"
    CLUSTER = "cluster"


class Mute(StoredRecord):
    """A silence of the automatic posts about some apps, until a set time."""

    reach: MuteScope
    name: str
    """For an app, its address."""
    projects: tuple[str, ...]
    """Patterns for those of whoever set it: a team's mute of a cluster silences no other team."""
    selections: tuple[LabelSelection, ...] = ()
    """The same for their teams that go by labels."""
    by: str
    until: AwareDatetime

    @property
    def limit(self) -> Projects:
        """It covers no app beyond these."""
        return Projects(self.projects, self.selections)

    def limited_to(self, apps: Projects) -> Self:
        return self.but(projects=apps.patterns, selections=apps.selections)

    def covers(self, found: MuteTarget) -> bool:
        app = found.app
        if self.reach is MuteScope.GLOB:
            is_meant = fits(found, app.qualified if "/" in self.name else app.name, self.name)
        elif self.reach is MuteScope.APP:
            is_meant = app.address == self.name
        else:
            name = (found.project if self.reach is MuteScope.PROJECT else found.cluster).lower()
            is_meant = self.name in (name, app.scoped(name))
        return is_meant and self.limit.has_app(app.scoped(found.project), labels_of(found))

    def may_overlap(self, other: "Mute") -> bool:
        """False where their names alone show that no app is under both."""
        return self.name == other.name or {self.reach, other.reach} != {MuteScope.APP}

    def belongs_to(self, projects: Projects) -> bool:
        return projects.includes(self.limit)


class MuteRepository:
    """The mutes in Redis."""

    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis

    def active(self, now: datetime) -> list[Mute]:
        """The last to end comes first."""
        with storage(", so I cannot read or change mutes"):
            stored = [mute for text in self._redis.hvals(_KEY) if (mute := parsed(Mute, text))]
        return sorted((mute for mute in stored if mute.until > now), key=lambda mute: mute.until, reverse=True)

    def covering(self, found: MuteTarget, now: datetime) -> Mute | None:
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
    identity = (mute.reach.value, mute.name, mute.projects, *map(str, mute.selections))
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
