"""What the YAML file may hold."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from handlers.access import Team
from handlers.durations import parse_duration as parse_duration
from handlers.fixes.settings import FixSettings
from handlers.watch.settings import WatchSettings


def _positive(duration: timedelta) -> timedelta:
    if not duration:
        raise ValueError("it must be longer than zero")
    return duration


def _outlasts_a_poll(duration: timedelta) -> timedelta:
    if duration < timedelta(seconds=3):
        raise ValueError("it must be at least 3s, or replicas would take fixes from each other")
    return duration


def _slack_id(initials: str, what: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(f"[{initials}][A-Z0-9]+", value):
            raise ValueError(f"it takes {what}, not a name")
        return value

    return AfterValidator(check)


Duration = Annotated[timedelta, BeforeValidator(parse_duration)]
Period = Annotated[Duration, AfterValidator(_positive)]
ChannelId = Annotated[str, _slack_id("CGD", "a channel's id, such as C0123ABCD")]
PersonId = Annotated[str, _slack_id("UWS", "the id of a user (U0123ABCD) or a user group (S0123ABCD)")]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class TeamSection(Team, Section):
    projects: Annotated[tuple[str, ...], Field(min_length=1)]
    channels: tuple[ChannelId, ...] = ()
    members: tuple[PersonId, ...] = ()
    approvers: tuple[PersonId, ...] = ()
    cluster_channels: dict[str, ChannelId] = Field(default_factory=dict)

    @field_validator("cluster_channels")
    @classmethod
    def _among_its_channels(cls, routes: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        if strangers := sorted(set(routes.values()) - set(info.data.get("channels", routes.values()))):
            raise ValueError(f"{strangers[0]} must be one of this team's `channels` too")
        return routes


class AnswersSection(Section):
    deadline: Period = timedelta(seconds=5)
    cache: Duration = timedelta(seconds=15)
    log_excerpts: bool = True


class FixesSection(FixSettings, Section):
    expire_after: Period = FixSettings().expire_after
    watch_for: Period = FixSettings().watch_for
    takeover_after: Annotated[Period, AfterValidator(_outlasts_a_poll)] = FixSettings().takeover_after
    remind_after: Period = FixSettings().remind_after


class WatchSection(WatchSettings, Section):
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
    teams: tuple[TeamSection, ...] = ()
    answers: AnswersSection = AnswersSection()
    fixes: FixesSection = FixesSection()
    watch: WatchSection = WatchSection()

    @property
    def access(self) -> tuple[Team, ...] | None:
        """None when the file has no `teams`. An empty list is different: it grants nothing."""
        return self.teams if "teams" in self.model_fields_set else None


SECTIONS: dict[str, type[Section]] = {
    "": Config,
    "teams": TeamSection,
    "answers": AnswersSection,
    "fixes": FixesSection,
    "watch": WatchSection,
}
