"""The model of a proposal, as Redis holds it."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Self

from pydantic import AwareDatetime, Field

from diagnostics.fixes.plan import FixPlan
from diagnostics.model.base import Model
from diagnostics.model.git import PullRequest
from diagnostics.reports.sync_check import SyncCheck
from handlers.proposals.following import Following

FORMAT_VERSION = 1


def now() -> datetime:
    return datetime.now(UTC)


class ProposalStage(StrEnum):
    """How far a proposal has come."""

    OFFERED = "offered"
    PENDING = "pending"
    """Asked for, or approved by one of two."""
    RUNNING = "running"
    WATCHING = "watching"
    """Written, and being verified."""
    ENDED = "ended"


class FixOutcome(StrEnum):
    """How a proposal ended."""

    HEALTHY = "healthy"
    DONE = "done"
    """It did its job, and health is not the measure of that."""
    NOT_FIXED = "not-fixed"
    REFUSED = "refused"
    STALE = "stale"
    UNCERTAIN = "uncertain"
    SUPERSEDED = "superseded"
    REJECTED = "rejected"
    EXPIRED = "expired"


class Person(Model):
    """A Slack user."""

    id: str
    name: str = ""


class Place(Model):
    """Where a fix is reported."""

    channel: str
    thread_ts: str = ""
    only_for: str = ""


class WriteState(StrEnum):
    """What is known of one write."""

    SENDING = "sending"
    """Recorded, and perhaps sent."""
    ACCEPTED = "accepted"
    """Answered, and not yet seen to hold."""
    DONE = "done"
    REFUSED = "refused"
    UNKNOWN = "unknown"


class Write(Model):
    """The record of one step's write, or of its undo."""

    step: int
    undo: bool = False
    action: str
    at: AwareDatetime
    state: WriteState = WriteState.SENDING
    tries: int = 1
    detail: str = ""


class Proposal(Model):
    """One offered fix, and all that has become of it."""

    format: int = FORMAT_VERSION
    id: str
    plan: FixPlan
    channel: str
    workspace: str
    asked_by: str
    """Read `requester`: without `asked_at`, this may be whoever typed the question."""
    asked_at: AwareDatetime | None = None
    """Of the first press of its button."""
    expires: AwareDatetime
    stage: ProposalStage = ProposalStage.OFFERED
    approvals: tuple[Person, ...] = ()
    approvers: tuple[str, ...] = ()
    """The users and groups to mention. Who may approve is decided again at each click."""
    approved_at: AwareDatetime | None = None
    check: SyncCheck | None = Field(default=None, exclude=True)
    """Of a sync, for the preview or the card that a press brings up. It is never stored."""

    place: Place | None = None
    source_ts: str = ""
    """The message that holds its button, unless that is a private one."""
    source_thread_ts: str = ""
    """The thread that this message is a reply in."""
    cards: tuple[str, ...] = ()
    """The messages that show its state."""

    holder: str = ""
    """Changes when another worker takes over. The earlier one can then record, and so send, nothing more."""
    cause: str = ""
    """The id of the app's first cause before the fix."""
    writes: tuple[Write, ...] = ()
    outcome: FixOutcome | None = None
    report: str = ""
    restore: tuple[str, ...] = ()
    ended_at: AwareDatetime | None = None
    ended_by: str = ""
    told: bool = False
    """Its result has been posted."""
    remind_at: AwareDatetime | None = None
    pull_request: PullRequest | None = None
    """The one that it opened, or found open."""
    following: Following | None = None

    @property
    def needs(self) -> int:
        """How many approvals it takes."""
        return 2 if self.plan.risk == "destructive" else 1

    @property
    def requester(self) -> str:
        """Whoever first pressed its button. Empty before that, and where an old record does not tell."""
        # An old record has the right person only if it waited for approval before any approver had pressed.
        waited_unapproved = self.approvers and (self.needs == 1 or not self.approvals)
        return self.asked_by if self.asked_at or waited_unapproved else ""

    @property
    def latest_report(self) -> str:
        """Its result, or what has since become of its pull request."""
        return self.following.news[-1].text if self.following and self.following.news else self.report

    @property
    def is_open(self) -> bool:
        return self.stage in (ProposalStage.OFFERED, ProposalStage.PENDING)

    @property
    def reference(self) -> str:
        """For records that anyone can read. The whole id is on the button alone."""
        return self.id[:8]

    @property
    def tag(self) -> str:
        """Names its button, so that a value cannot be moved to another."""
        return f"{self.plan.id}:{self.reference}"

    @property
    def preview_tag(self) -> str:
        """Names the button that only brings up its preview."""
        return f"{self.tag}:preview"

    def write(self, step: int, *, undo: bool = False) -> Write | None:
        return next((each for each in self.writes if (each.step, each.undo) == (step, undo)), None)

    def with_write(self, write: Write) -> Self:
        others = (each for each in self.writes if (each.step, each.undo) != (write.step, write.undo))
        return self.but(writes=(*others, write))

    def ended(self, outcome: FixOutcome, report: str) -> Self:
        return self.but(stage=ProposalStage.ENDED, outcome=outcome, report=report, ended_at=now())
