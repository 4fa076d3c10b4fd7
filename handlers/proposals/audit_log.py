"""The audit log: who asked, who approved, what ran and what came of it. It goes to Redis, and as JSON to the log."""

import logging
from collections.abc import Callable, Iterator
from datetime import timedelta
from enum import StrEnum
from typing import Any

from pydantic import AwareDatetime, Field, ValidationError
from redis import Redis, RedisError
from redis.client import Pipeline

from diagnostics.model.base import Model
from diagnostics.model.identity import AppId
from diagnostics.model.labels import NO_LABELS, LabelsField
from handlers.proposals.proposal import FORMAT_VERSION, Proposal, now
from handlers.storage.best_effort import PREFIX
from handlers.storage.records import storage

KEPT_FOR = timedelta(days=90)
_PAGE, _MOST_PAGES = 500, 20
log = logging.getLogger("argo_why.audit")


class AuditEvent(StrEnum):
    """What an audit entry records."""

    ASKED = "asked"
    APPROVED = "approved"
    LAPSED = "lapsed"
    """An approval whose giver lost the right to approve before the fix ran."""
    REFUSED = "refused"
    """A click that came to nothing."""
    SENDING = "sending"
    SENT = "sent"
    ENDED = "ended"


class AuditEntry(Model):
    """One event in the life of a fix."""

    format: int = FORMAT_VERSION
    at: AwareDatetime = Field(default_factory=now)
    event: AuditEvent
    user: str = ""
    channel: str = ""
    result: str = ""
    """Of a write, its state. Of an ended fix, its outcome."""
    detail: str = ""
    app: AppId | None = None
    project: str = ""
    labels: LabelsField = NO_LABELS
    """The app's at the time."""
    fix: str = ""
    proposal: str = ""
    risk: str = ""
    asked_by: str = ""
    """Whoever first pressed the button. In an entry without `risk`, it may be whoever typed the question."""
    news: str = ""
    """What has become of its pull request. Such an entry is `ended` too, since every release can read that event."""
    pull_request: str = ""
    """Its link."""

    def about(self, proposal: Proposal) -> "AuditEntry":
        plan = proposal.plan
        return self.but(
            app=plan.app,
            project=plan.project,
            labels=plan.labels,
            fix=plan.id,
            proposal=proposal.reference,
            risk=plan.risk,
            asked_by=proposal.requester,
            channel=self.channel or proposal.channel,
            pull_request=proposal.pull_request.link if proposal.pull_request else "",
        )


class AuditLog:
    """The audit entries in Redis streams: one for all apps, and one for each app name."""

    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis

    def stage(self, pipe: Pipeline, entry: AuditEntry) -> None:
        """Adds it to the transaction that it is about. `announce` it once that has gone through."""
        oldest = round(1000 * (entry.at - KEPT_FOR).timestamp())
        for stream in {_stream(""), _stream(entry.app.name if entry.app else "")}:
            pipe.xadd(stream, {"entry": entry.model_dump_json()}, minid=oldest)
            pipe.expire(stream, KEPT_FOR)

    def announce(self, entry: AuditEntry) -> None:
        log.info("%s", entry.model_dump_json())

    def add(self, entry: AuditEntry) -> None:
        """For a refusal, which stands whether or not Redis can store it."""
        self.announce(entry)
        try:
            pipe = self._redis.pipeline()
            self.stage(pipe, entry)
            pipe.execute()
        except RedisError as error:
            log.warning("Redis did not store that entry: %s", error)

    def newest_first(self, app_name: str, wanted: Callable[[AuditEntry], bool]) -> Iterator[AuditEntry]:
        """Of all apps with this name or, without one, of all."""
        before = "+"
        for _ in range(_MOST_PAGES):
            with storage(", so I cannot read the audit log"):
                page = self._redis.xrevrange(_stream(app_name), before, count=_PAGE)
            yield from (entry for _, fields in page if (entry := _parsed(fields)) and wanted(entry))
            if len(page) < _PAGE:
                return
            before = f"({page[-1][0]}"


def _parsed(fields: dict[str, str]) -> AuditEntry | None:
    try:
        return AuditEntry.model_validate_json(fields.get("entry", ""))
    except ValidationError:
        log.warning("An entry of the audit log cannot be read by this release.")
        return None


def _stream(app_name: str) -> str:
    return f"{PREFIX}audit" + (f":{app_name}" if app_name else "")
