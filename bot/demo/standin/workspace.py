"""The stand-in's channels, people and messages."""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
TEAM = "T0DEMO"
"""The workspace in which the bot is installed."""
ORGANIZATION = "E0DEMO"
SIBLING_TEAM = "T0SIBLING"
"""Another workspace of the same Enterprise Grid organization."""
BOT_USER = "U0ARGOWHY"
PERSON = "U0ONCALL"
CHANNEL = "C0DEPLOYS"


class RefusalError(Exception):
    """A refused call, with Slack's own error code."""

    def __init__(
        self, error: str, *, detail: str = "", retry_after: int = 0, status: int = 200, too_late: bool = False
    ) -> None:
        """`too_late`: the call has had its effect all the same."""
        super().__init__(error)
        self.error = error
        self.detail = detail
        self.retry_after = retry_after
        self.status = status
        self.too_late = too_late


@dataclass(kw_only=True)
class Channel:
    """A channel, with the flags that conversations.info gives."""

    name: str = ""
    """Without the #. If empty, the channel's id in lower case."""
    is_member: bool = True
    is_private: bool = False
    is_ext_shared: bool = False
    """With another organization, through Slack Connect."""
    is_pending_ext_shared: bool = False
    is_org_shared: bool = False
    """With `SIBLING_TEAM`."""
    is_archived: bool = False
    is_im: bool = False
    """The direct messages between one person and the bot."""

    @property
    def kind(self) -> str:
        """As conversations.list takes it."""
        return "im" if self.is_im else "private_channel" if self.is_private else "public_channel"

    @property
    def is_visible(self) -> bool:
        return self.is_member or not self.is_private


@dataclass(kw_only=True)
class SlackUser:
    """A user, with the flags that users.lookupByEmail gives."""

    id: str
    team_id: str = TEAM
    deleted: bool = False
    is_bot: bool = False
    is_restricted: bool = False
    """A guest."""
    is_stranger: bool = False
    is_email_confirmed: bool = True


@dataclass(kw_only=True)
class Post:
    """One message in a channel."""

    channel: str
    user: str
    text: str
    blocks: list[dict[str, Any]] = field(default_factory=list)
    thread_ts: str = ""
    only_for: str = ""
    """The one person who sees an ephemeral message."""
    ts: str = ""
    edited: bool = False
    broadcast: bool = False
    """A reply that shows in the channel too."""
    metadata: dict[str, Any] = field(default_factory=dict)


class Workspace:
    """The stand-in's state: channels, user groups and messages."""

    def __init__(self) -> None:
        self.clock: Callable[[], float] = time.time
        self.organization = ORGANIZATION
        """Empty for a workspace that is not on Enterprise Grid."""
        self.channels = {CHANNEL: Channel(name="deploys")}
        self.users: dict[str, SlackUser] = {}
        """By e-mail address, in lower case."""
        self.groups: dict[str, list[str]] = {}
        self.handles: dict[str, str] = {}
        """By group, without the @. The default is the group's id in lower case."""
        self.unlisted_groups: set[str] = set()
        """Those of `groups` that usergroups.list leaves out."""
        self._posts: list[Post] = []
        self._changed = threading.Condition()
        self._counter = itertools.count(1)

    def direct_channel(self, user: str) -> str:
        """The id of this person's direct messages with the bot."""
        channel = f"D{user[1:]}"
        self.channels.setdefault(channel, Channel(is_im=True))
        return channel

    def posts(self, channel: str) -> list[Post]:
        with self._changed:
            return [post for post in self._posts if post.channel == channel]

    def find(self, channel: str, ts: str) -> Post | None:
        return next((post for post in self.posts(channel) if post.ts == ts), None)

    def add(self, post: Post) -> Post:
        with self._changed:
            post.ts = f"{int(self.clock())}.{next(self._counter):06}"
            self._posts.append(post)
            self._changed.notify_all()
        return post

    def edit(self, post: Post, text: str, blocks: list[dict[str, Any]]) -> None:
        with self._changed:
            post.text, post.blocks, post.edited = text, blocks, True
            self._changed.notify_all()

    def remove(self, post: Post) -> None:
        with self._changed:
            self._posts = [other for other in self._posts if other is not post]
            self._changed.notify_all()

    def wait_for(self, probe: Callable[[], T], seconds: float = 30) -> T:
        with self._changed:
            if result := self._changed.wait_for(probe, seconds):
                return result
        raise TimeoutError(f"nothing was posted within {seconds:g} s")

    def is_ext_shared(self, channel: str) -> bool:
        return channel in self.channels and self.channels[channel].is_ext_shared

    def is_of_the_organization(self, team: str) -> bool:
        return bool(self.organization) and team in (TEAM, SIBLING_TEAM, self.organization)

    def visible_channel(self, channel: str) -> Channel:
        found = self.channels.get(channel)
        if not found or not found.is_visible:
            raise RefusalError("channel_not_found")
        return found

    def joined_channel(self, channel: str) -> None:
        if not self.visible_channel(channel).is_member:
            raise RefusalError("not_in_channel")
