"""Access control: who may ask about which projects, and who gets to see the answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from diagnostics.errors import ArgoWhyError
from diagnostics.model.base import Model
from handlers.teams import EVERYTHING, Projects, Team

NOT_A_MEMBER = "I am not in this channel. Invite me, and I will answer for everyone."


class NotAllowedError(ArgoWhyError):
    """The person may not do this, or not from here."""


class Asker(Model):
    """Who sent a request, and from where."""

    user: str
    workspace: str
    channel: str
    organization: str = ""
    """The Enterprise Grid organization that the request names. Alone it proves nothing: a guest's may be the host's."""
    is_out_of_guests_reach: bool = False
    """Asked in a way that Slack Connect does not share: by a slash command, or a button of a private answer."""

    @property
    def is_direct(self) -> bool:
        """Asked in a direct message. The bot can read and post only in those that are with itself."""
        return self.channel.startswith("D")


class Organization(Protocol):
    """The Enterprise Grid organization of the bot's workspace."""

    def includes(self, asker: Asker) -> bool:
        """Raises ArgoWhyError when it cannot be told."""


class Directory(Protocol):
    """What Slack knows of people and channels."""

    @property
    def workspace(self) -> str:
        """The one in which the bot is installed."""

    def is_in_group(self, user: str, group: str) -> bool:
        """Raises ArgoWhyError when it cannot be told."""

    def reason_for_privacy(self, channel: str) -> str:
        """Why no answer may be posted in this channel unasked, or nothing."""


@dataclass(frozen=True)
class Grant:
    """The apps that one request may read, and those whose answers its channel may see."""

    to_asker: Projects
    to_channel: Projects
    """Answers about these are for everyone in the channel."""
    privacy_reason: str = ""


class AccessPolicy:
    """Decides from the teams what an asker may read."""

    def __init__(
        self, teams: Sequence[Team] | None, directory: Directory, organization: Organization | None = None
    ) -> None:
        """Without teams, the whole workspace may read. With them, whatever is not granted is denied."""
        self._teams = teams
        self._directory = directory
        self._organization = organization

    @property
    def workspace(self) -> str:
        return self._directory.workspace

    def check_workspace(self, asker: Asker) -> None:
        if asker.workspace != self.workspace and not (self._organization and self._organization.includes(asker)):
            raise NotAllowedError("I answer only people of the workspace in which I am installed.")

    def grant(self, asker: Asker) -> Grant:
        self.check_workspace(asker)
        to_asker, to_channel = (EVERYTHING, EVERYTHING) if self._teams is None else self._by_team(self._teams, asker)
        if reason := self._directory.reason_for_privacy(asker.channel):
            return Grant(to_asker, Projects(()), reason)
        return Grant(to_asker, to_asker if asker.is_direct else to_channel, "This channel is not one of its team's.")

    def may_post_in(self, channel: str) -> bool:
        """Whether the bot is in this channel, and knows that no Slack Connect guest is."""
        return not self._directory.reason_for_privacy(channel)

    def _by_team(self, teams: Sequence[Team], asker: Asker) -> tuple[Projects, Projects]:
        here = [team for team in teams if asker.channel in team.channels]
        own = list(here)
        failure = None
        for team in teams:
            try:
                own += [team] if asker.channel not in team.channels and self._is_member(asker.user, team) else []
            except ArgoWhyError as error:
                failure = error
        if (granted := Projects.of(own)).is_empty:
            raise failure or _refusal(own)
        return granted, Projects.of(here)

    def _is_member(self, user: str, team: Team) -> bool:
        people = (*team.members, *team.approvers)
        return user in people or any(self._directory.is_in_group(user, group) for group in filter(is_group, people))


def is_group(listed: str) -> bool:
    return listed.startswith("S") and "@" not in listed


def _refusal(own: Sequence[Team]) -> NotAllowedError:
    if own:
        return NotAllowedError(
            "I see no project with your team's labels: either none has them, or Argo CD does not answer.",
            "Try again in a minute. If it goes on, whoever runs me should run `argo-why doctor`.",
        )
    return NotAllowedError(
        "Neither you nor this channel belong to a team that I know.",
        "Ask in your team's channel, or have whoever runs me add you under `teams`.",
    )
