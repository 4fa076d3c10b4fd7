"""What the YAML file may hold."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from handlers.access import Team
from handlers.fixes.settings import FixSettings

_UNIT_SECONDS = {
    name: seconds
    for seconds, names in {
        0.001: "ms",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
    }.items()
    for name in names.split()
}
_AMOUNT = re.compile(r"(\d{1,6}(?:\.\d+)?) *([a-z]+) *", re.ASCII)


def parse_duration(value: object) -> timedelta:
    text = str(value).strip().lower()
    amounts = _AMOUNT.findall(text)
    if not amounts or _AMOUNT.sub("", text) or any(unit not in _UNIT_SECONDS for _, unit in amounts):
        raise ValueError("it takes a duration with a unit, such as 30s, 10m or 1h30m")
    return timedelta(seconds=sum(float(number) * _UNIT_SECONDS[unit] for number, unit in amounts))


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


class AnswersSection(Section):
    deadline: Period = timedelta(seconds=5)
    cache: Duration = timedelta(seconds=15)
    log_excerpts: bool = True


class FixesSection(FixSettings, Section):
    expire_after: Period = FixSettings().expire_after
    watch_for: Period = FixSettings().watch_for
    takeover_after: Annotated[Period, AfterValidator(_outlasts_a_poll)] = FixSettings().takeover_after
    remind_after: Period = FixSettings().remind_after


class WatchSection(Section):
    stuck_after: Period = timedelta(minutes=10)
    interval: Period = timedelta(seconds=30)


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
