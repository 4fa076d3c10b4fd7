"""The schema of the YAML config file."""

import re
from collections.abc import Collection, Mapping
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from bot.config.git_section import GitSection, each_prefix_once
from diagnostics.errors import InputError
from diagnostics.sources.argocd.connection import PARALLEL_CALLS
from diagnostics.text.words import code, code_list
from handlers.alerting.settings import WatchSettings
from handlers.durations import parse_duration
from handlers.fixes.settings import FixSettings
from handlers.teams import Team, split_scope

_LABEL_WORD = "[A-Za-z0-9](?:[A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"


def _positive(duration: timedelta) -> timedelta:
    if not duration:
        raise ValueError("it must be longer than zero")
    return duration


def _outlasts_a_poll(duration: timedelta) -> timedelta:
    if duration < timedelta(seconds=3):
        raise ValueError("it must be at least 3s, or replicas would take fixes from each other")
    return duration


def _channel(value: str) -> str:
    if re.fullmatch(r"#[^\s#,]+", value):
        return value.lower()
    if not re.fullmatch("[CGD][A-Z0-9]+", value):
        raise ValueError('it takes a channel\'s id, such as C0123ABCD, or its name in quotes, such as "#deploys"')
    return value


def _person(value: str) -> str:
    if re.fullmatch(r"@[^\s@,<>`]{1,255}|[^\s@,<>:`]{1,64}@[^\s@,<>`.]{1,63}\.[^\s@,<>`]{1,189}", value):
        return value.lower()
    if not re.fullmatch("[UWS][A-Z0-9]+", value):
        raise ValueError(
            "it takes the id of a user (U0123ABCD) or a user group (S0123ABCD), one e-mail address, "
            "or a user group's handle in quotes (\"@sre\"). A person's name will not do, since anyone can take it"
        )
    return value


def _label_key(value: str) -> str:
    if not re.fullmatch(rf"(?:[a-z0-9.-]{{1,253}}/)?{_LABEL_WORD}", value):
        raise ValueError("it takes a label's key, such as `team` or `example.com/team`")
    return value


def _label_value(value: str) -> str:
    if not re.fullmatch(_LABEL_WORD, value):
        raise ValueError("it takes one exact value of the label, of up to 63 letters, digits, `-`, `_` and `.`")
    return value


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
Period = Annotated[Duration, AfterValidator(_positive)]
ChannelId = Annotated[str, AfterValidator(_channel)]
"""Or `#name`, until `resolve_channels` has looked it up."""
PersonId = Annotated[str, AfterValidator(_person)]
"""Or an e-mail address or a group's `@handle`, until `with_people_ids` has replaced it."""
Selector = Annotated[
    dict[Annotated[str, AfterValidator(_label_key)], Annotated[str, AfterValidator(_label_value)]], Field(min_length=1)
]
"""An empty one would select everything."""


class Section(BaseModel):
    """The base of each part of the file: frozen, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class TeamSection(Team, Section):
    """One entry of `teams`."""

    projects: Annotated[tuple[str, ...], Field(min_length=1)]
    channels: tuple[ChannelId, ...] = ()
    members: tuple[PersonId, ...] = ()
    approvers: tuple[PersonId, ...] = ()
    cluster_channels: dict[str, ChannelId] = Field(default_factory=dict)
    app_labels: Selector = Field(default_factory=dict)
    project_labels: Selector = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _among_all_projects(cls, data: object) -> object:
        """Only for a project's labels, which are the administrators'. An app's need projects to select within."""
        return {"projects": ("*",), **data} if isinstance(data, dict) and "project_labels" in data else data

    @field_validator("delegate_to_labels")
    @classmethod
    def _only_for_an_owner(cls, delegates: bool, info: ValidationInfo) -> bool:
        if delegates and info.data.get("app_labels"):
            raise ValueError("it is for the team that has the whole project, and this one has `app_labels`")
        return delegates

    @field_validator("cluster_channels")
    @classmethod
    def _among_its_channels(cls, routes: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        channels = info.data.get("channels", routes.values())
        for route in sorted(set(routes.values()) - set(channels)):
            # Only Slack can tell whether a name and an id are the same channel.
            if all(channel.startswith("#") == route.startswith("#") for channel in channels):
                raise ValueError(f"{route} must be one of this team's `channels` too")
        return routes

    def without_channels(self, unknown: Collection[str], ids: Mapping[str, str]) -> Self:
        """A team with no other channel keeps the names, which match nobody's channel.

        With none at all, its apps' posts would go to another team that shares their project.
        """
        if not any(channel in unknown for channel in (*self.channels, *self.cluster_channels.values())):
            return self
        channels = tuple(channel for channel in self.channels if channel not in unknown)
        left = {ids.get(channel, channel) for channel in channels}
        routes = {cluster: route for cluster, route in self.cluster_channels.items() if ids.get(route, route) in left}
        return self.but(channels=channels or self.channels, cluster_channels=routes)

    def with_channel_ids(self, ids: Mapping[str, str]) -> Self:
        channels = tuple(dict.fromkeys(ids.get(channel, channel) for channel in self.channels))
        for route in self.cluster_channels.values():
            if ids.get(route, route) not in channels:
                raise InputError(f"{code(route)} is in a team's `cluster_channels`.", "Add it to its `channels` too.")
        routes = {cluster: ids.get(route, route) for cluster, route in self.cluster_channels.items()}
        return self.but(channels=channels, cluster_channels=routes)

    def with_people_ids(self, ids: Mapping[str, str]) -> Self:
        """A name without an id is left out."""

        def known(people: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(ids.get(each, each) for each in people if each in ids or "@" not in each))

        return self.but(members=known(self.members), approvers=known(self.approvers))


class AnswersSection(Section):
    """The `answers` section: how apps are read for a question."""

    deadline: Period = timedelta(seconds=5)
    cache: Duration = timedelta(seconds=15)
    log_excerpts: bool = True
    parallel_calls: Annotated[int, Field(ge=1)] = PARALLEL_CALLS
    mention_authors: bool = False


class FixesSection(FixSettings, Section):
    """The `fixes` section: whether fixes may run, and their time limits."""

    expire_after: Period = FixSettings().expire_after
    watch_for: Period = FixSettings().watch_for
    takeover_after: Annotated[Period, AfterValidator(_outlasts_a_poll)] = FixSettings().takeover_after
    remind_after: Period = FixSettings().remind_after


class WatchSection(WatchSettings, Section):
    """The `watch` section: when and where the bot posts automatically."""

    stuck_after: Period = WatchSettings().stuck_after
    interval: Period = WatchSettings().interval
    broken_after: Period = WatchSettings().broken_after
    calm_after: Period = WatchSettings().calm_after
    remind_after: Period = WatchSettings().remind_after
    list_every: Period = WatchSettings().list_every
    sweep_apps: Annotated[int, Field(ge=0)] = WatchSettings().sweep_apps
    fallback_channel: ChannelId = ""
    trial_channel: ChannelId = ""


class Config(Section):
    """The whole config file."""

    teams: tuple[TeamSection, ...] = ()
    answers: AnswersSection = AnswersSection()
    fixes: FixesSection = FixesSection()
    watch: WatchSection = WatchSection()
    git: Annotated[tuple[GitSection, ...], AfterValidator(each_prefix_once)] = ()

    @property
    def access(self) -> tuple[Team, ...] | None:
        """None when the file has no `teams`. An empty list is different: it grants nothing."""
        return self.teams if "teams" in self.model_fields_set else None

    @property
    def channels(self) -> tuple[str, ...]:
        """Each that the file names, once."""
        of_teams = (channel for team in self.teams for channel in (*team.channels, *team.cluster_channels.values()))
        return tuple(filter(None, dict.fromkeys([*of_teams, self.watch.fallback_channel, self.watch.trial_channel])))

    @property
    def people(self) -> tuple[str, ...]:
        """Each user and user group that the file names, once."""
        return tuple(dict.fromkeys(each for team in self.teams for each in (*team.members, *team.approvers)))

    @property
    def people_by_name(self) -> frozenset[str]:
        """The e-mail addresses and handles among them."""
        return frozenset(each for each in self.people if "@" in each)

    def with_channel_ids(self, ids: Mapping[str, str]) -> Self:
        named = {key: getattr(self.watch, key) for key in ("fallback_channel", "trial_channel")}
        watch = self.watch.but(**{key: ids[name] for key, name in named.items() if name in ids})
        teams = {"teams": tuple(team.with_channel_ids(ids) for team in self.teams)} if self.teams else {}
        return self.model_copy(update={"watch": watch, **teams})

    def check_instances(self, names: Collection[str]) -> None:
        """Refuses a project of an unknown Argo CD: a typo in `eu:shop` would silently leave a team without apps."""
        for pattern in (pattern for team in self.teams for pattern in team.projects):
            instance, project = split_scope(pattern)
            if not any(fnmatchcase(name, instance) for name in names):
                raise InputError(
                    f"The project {code(pattern)} in `teams` names no Argo CD of mine: {code_list(names, 12)}.",
                    "Correct it, or add the name to ARGO_WHY_INSTANCES.",
                )
            if not project.strip() and ":" in pattern:
                raise InputError(f"{code(pattern)} in `teams` names no project.", f"For all, write `{instance}:*`.")


SECTIONS: dict[str, type[BaseModel]] = {
    "": Config,
    "teams": TeamSection,
    "answers": AnswersSection,
    "fixes": FixesSection,
    "watch": WatchSection,
    "git": GitSection,
}
