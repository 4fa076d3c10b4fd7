"""Which deploys repeat an earlier one. Argo CD's history records a rollback as it does any sync."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum

from diagnostics.model.base import Model
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read, Topic
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import is_same_deploy
from diagnostics.views.rollback import INSTEAD_OF

_ROLLBACK_EVENT = re.compile(r"initiated rollback to \d+")
_SAME_MOMENT = timedelta(seconds=5)


class RepeatKind(StrEnum):
    """How a deploy comes to repeat an earlier one."""

    ROLLBACK = "rollback"
    RETURN = "return"
    """Auto-sync went back, since Git or the Application did."""
    AGAIN = "again"
    """A sync of what ran already, or of what was rolled back."""


class Repeat(Model):
    """The earlier deploy whose revisions and settings a deploy has."""

    kind: RepeatKind
    id: int
    """In Argo CD's history."""
    at: datetime | None


def repeat_of(facts: Facts, sync: Doc, earlier: Sequence[Doc], *, automated: bool, is_last: bool) -> Repeat | None:
    """`earlier` are the deploys before it, oldest first. Only of the last sync does Argo CD keep the request."""
    same = [index for index, each in enumerate(earlier) if is_same_deploy(each, sync)]
    if not same:
        return None
    # To sync again what was rolled back is to go forward.
    goes_back = same[0] < next(index for index, each in enumerate(earlier) if is_same_deploy(each, earlier[-1]))
    if goes_back and automated:
        kind = RepeatKind.RETURN
    else:
        kind = RepeatKind.ROLLBACK if goes_back or (is_last and _was_asked_as_one(facts)) else RepeatKind.AGAIN
    original = earlier[same[-1]]
    return Repeat(kind=kind, id=original.number("id"), at=original.time("deployedAt"))


def _was_asked_as_one(facts: Facts) -> bool:
    """After a sync that failed, and so is in no history, a rollback repeats the very last deploy."""
    operation = facts.app.operation
    if operation.info(INSTEAD_OF):
        return True
    # A rollback's request is that of an apply-only sync. Only its event tells them apart.
    if operation.doc.get("operation.sync.syncStrategy.apply") is None or not operation.started:
        return False
    with facts.optionally():
        events = facts.doc(Read(topic=Topic.OWN_EVENTS)).each()
    asked = (each.time("lastTimestamp") for each in events if _ROLLBACK_EVENT.search(each.text("message")))
    return any(at and abs(at - operation.started) <= _SAME_MOMENT for at in asked)
