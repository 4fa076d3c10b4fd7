"""The port through which incidents reach Slack."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from diagnostics.errors import ArgoWhyError
from diagnostics.reports.finding import Finding
from handlers.incidents.incident import Incident, Note
from handlers.proposals.offers import Offer


class RateLimitedError(ArgoWhyError):
    """Slack did nothing, and asks for a wait."""

    def __init__(self, wait: timedelta) -> None:
        super().__init__("Slack is limiting how fast I may post.")
        self.wait = wait


class ChannelError(ArgoWhyError):
    """Nothing was posted, and nothing can or may be in this channel."""


@dataclass(frozen=True, kw_only=True)
class IncidentView:
    """All that is needed to render an incident's message."""

    incident: Incident
    channel: str
    now: datetime
    finding: Finding | None
    """Of the app that the message is about."""
    offers: Callable[[], tuple[Offer, ...]]
    """Makes the buttons for its fixes."""
    previews: Callable[[], tuple[Offer, ...]] = tuple
    """The same fixes without buttons, for the thread."""


class Poster(Protocol):
    """The port that posts and edits an incident's messages.

    Each call may raise RateLimitedError or ChannelError. After a NotDeliveredError, a post may or may not be there.
    """

    def check(self, channel: str) -> None: ...

    def post(self, view: IncidentView) -> str:
        """The first message. Returns its ts."""

    def edit(self, view: IncidentView) -> None: ...

    def reply(self, view: IncidentView, note: Note) -> None: ...

    def find(self, channel: str, mark: str, since: datetime, thread_ts: str = "") -> str:
        """The ts of the post that carries the id of this incident or note. Empty too without the right to read."""
