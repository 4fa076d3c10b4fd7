"""Access control: who may ask about which projects, and who gets to see the answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Protocol

from pydantic import Field

from diagnostics.errors import ArgoWhyError
from diagnostics.model.base import Model
from diagnostics.model.identity import AppId
from diagnostics.model.labels import LabelsField

Labels = Mapping[str, str]
NOT_A_MEMBER = "I am not in this channel. Invite me, and I will answer for everyone."


class NotAllowedError(ArgoWhyError):
    """The person may not do this, or not from here."""


class Team(Model):
    """A set of apps, with the channels, members and approvers that belong to it."""

    projects: tuple[str, ...]
    channels: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    approvers: tuple[str, ...] = ()
    destructive_fixes: bool = False
    cluster_channels: dict[str, str] = Field(default_factory=dict)
    """Where the automatic posts go, by a pattern for the cluster's name."""
    app_labels: dict[str, str] = Field(default_factory=dict)
    """Of its projects, it has only the apps with all these labels."""
    project_labels: dict[str, str] = Field(default_factory=dict)
    """It has only the projects with all these labels. Until those are looked up and replace this, it has no app."""
    delegate_to_labels: bool = False
    """In its projects, a team with `app_labels` may approve, and gets the automatic posts."""

    @property
    def apps(self) -> "Projects":
        if self.project_labels:
            return Projects(())
        if self.app_labels:
            return Projects((), (LabelSelection(projects=self.projects, labels=self.app_labels),))
        return Projects(self.projects)

    def may_have(self, project: str) -> bool:
        """Whether it has the project or a part of it, or would if the project's labels turned out to be right."""
        return project in Projects(self.projects)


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


def split_scope(project: str) -> tuple[str, str]:
    """`eu:shop` is the project `shop` in the Argo CD `eu`. A bare `shop` is that of every Argo CD."""
    instance, colon, name = project.partition(":")
    return (instance, name) if colon else ("*", project)


def has_labels(labels: Labels, wanted: Labels) -> bool:
    return wanted.items() <= labels.items()


class Labelled(Protocol):
    """An app, with all that decides which teams it belongs to."""

    @property
    def app(self) -> AppId: ...

    @property
    def project(self) -> str: ...

    @property
    def labels(self) -> Labels: ...


class LabelSelection(Model):
    """The apps of some projects that have certain labels."""

    projects: tuple[str, ...]
    labels: LabelsField

    def __str__(self) -> str:
        return f"{' '.join(self.projects)} with {' '.join(map('='.join, sorted(self.labels.items())))}"


@dataclass(frozen=True)
class Projects:
    """A set of apps: whole projects, given by glob patterns, and parts of others."""

    patterns: tuple[str, ...]
    selections: tuple[LabelSelection, ...] = ()

    @classmethod
    def of(cls, teams: Iterable[Team]) -> "Projects":
        parts = [team.apps for team in teams]
        return cls(
            tuple(pattern for part in parts for pattern in part.patterns),
            tuple(selection for part in parts for selection in part.selections),
        )

    def shows(self, found: Labelled) -> bool:
        return self.has_app(found.app.scoped(found.project), found.labels)

    def has_app(self, project: str, labels: Labels) -> bool:
        return project in self or any(
            has_labels(labels, each.labels) and project in Projects(each.projects) for each in self.selections
        )

    def includes(self, other: "Projects") -> bool:
        """False too where the patterns alone cannot tell."""
        return all(map(self._has_pattern, other.patterns)) and all(
            self._for_apps_with(each.labels).includes(Projects(each.projects)) for each in other.selections
        )

    def within(self, projects: Sequence[str]) -> "Projects":
        """What it has of these projects, which are names and no patterns."""
        whole = tuple(project for project in projects if project in self)
        parts = (
            each.but(projects=tuple(p for p in projects if p not in whole and p in Projects(each.projects)))
            for each in self.selections
        )
        return Projects(whole, tuple(part for part in parts if part.projects))

    @property
    def is_empty(self) -> bool:
        return not self.patterns and not self.selections

    @property
    def key(self) -> str:
        """The same for two sets that are written alike, in whatever order."""
        return ",".join(sorted({*self.patterns, *map(str, self.selections)}))

    def __contains__(self, project: str) -> bool:
        """Whether it has the whole project. For one app, ask `shows`."""
        instance, name = split_scope(project)
        return any(fnmatchcase(name, pattern) for pattern in self._within(instance))

    @property
    def is_everything(self) -> bool:
        return self.has_all_of("*")

    def has_all_of(self, instance: str) -> bool:
        return "*" in self._within(instance)

    def has_any_of(self, instance: str) -> bool:
        return bool(self._within(instance)) or any(
            Projects(each.projects).has_any_of(instance) for each in self.selections
        )

    def _for_apps_with(self, labels: Labels) -> "Projects":
        selected = (project for each in self.selections if has_labels(labels, each.labels) for project in each.projects)
        return Projects((*self.patterns, *selected))

    def _has_pattern(self, pattern: str) -> bool:
        """A `?` or a `[…]` would match another pattern's `*` as if that were a letter."""
        is_name = not any(mark in pattern for mark in "*?[")
        wider = tuple(own for own in self.patterns if is_name or not ("?" in own or "[" in own))
        return pattern in self.patterns or pattern in Projects(wider)

    def _within(self, instance: str) -> list[str]:
        """Only `*` covers `*`: the pattern `?` must not pass for every Argo CD."""
        scopes = map(split_scope, self.patterns)
        return [name for home, name in scopes if home == "*" or (instance != "*" and fnmatchcase(instance, home))]


EVERYTHING = Projects(("*",))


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
