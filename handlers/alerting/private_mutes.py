"""A mute that was set in private is told to the channels that it silences."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from diagnostics.model.identity import AppId
from handlers.alerting.mutes import Mute, MuteTarget
from handlers.alerting.routing import Routes

_PARALLEL_POSTS = 8


class MuteAnnouncer(Protocol):
    """The port that tells a channel of a mute."""

    def announce(self, channel: str, mute: Mute, apps: Sequence[AppId]) -> bool:
        """False if the channel did not get it, or may not."""


@dataclass(frozen=True)
class PrivateMutes:
    """Tells each channel which of its own apps are muted."""

    routes: Routes
    announcer: MuteAnnouncer

    def tell(self, mute: Mute, apps: Sequence[MuteTarget]) -> dict[str, bool]:
        """Gives the channels, and whether each was told."""
        silenced: dict[str, list[AppId]] = defaultdict(list)
        for each in apps:
            if channel := self.routes.channel(each):
                silenced[channel].append(each.app)
        with ThreadPoolExecutor(_PARALLEL_POSTS, thread_name_prefix="mute") as pool:
            told = pool.map(lambda channel: self.announcer.announce(channel, mute, silenced[channel]), silenced)
            return dict(zip(silenced, told, strict=True))
