"""Tells whether a changed config file may have lost its end, where that would grant more than was meant."""

import re
from collections.abc import Sequence

import yaml

from bot.config.schema import Config
from handlers.teams import Team

_END_MARK = re.compile(r"^\.\.\.(?:\s|$)", re.MULTILINE)
"""YAML's own, for the end of a document."""


def marks_its_end(text: str) -> bool:
    return bool(_END_MARK.search(text))


def may_have_lost_a_limit(text: str, new: Config, old: Config) -> bool:
    """Whether the text stops inside a team that is new in this form, and lacks a limit that one like it has."""
    if not new.teams or not _stops_inside_a_team(text):
        return False
    last = new.teams[-1]
    return not _was_there(new.teams, old.teams) and any(_is_limited(team, last) for team in (*old.teams, *new.teams))


def _stops_inside_a_team(text: str) -> bool:
    """One in braces that has lost its end is no valid YAML."""
    root = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        return False
    key, value = root.value[-1]
    return key.value == "teams" and not value.value[-1].flow_style


def _was_there(new: Sequence[Team], old: Sequence[Team]) -> bool:
    """The last team is unchanged, or has only other people and channels."""
    if new[-1] in old or len(new) != len(old):
        return new[-1] in old
    now, before = new[-1], old[-1]
    keeps_its_channels = set(now.channels) >= set(before.channels)
    return keeps_its_channels and _selection(now) == _selection(before)


def _selection(team: Team) -> tuple[object, ...]:
    return team.projects, team.app_labels, team.project_labels


def _is_limited(team: Team, last: Team) -> bool:
    """Whether `team` has a label, or a list of projects, that `last` would have lost."""
    if last.project_labels and last.projects == ("*",) and team.project_labels and team.projects != ("*",):
        return True
    return _label_keys(team) > _label_keys(last) and not set(team.projects).isdisjoint(last.projects)


def _label_keys(team: Team) -> set[tuple[str, str]]:
    return {*(("app", key) for key in team.app_labels), *(("project", key) for key in team.project_labels)}
