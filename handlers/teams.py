"""Teams, and the sets of apps that they have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Protocol

from pydantic import Field

from diagnostics.model.base import Model
from diagnostics.model.identity import AppId
from diagnostics.model.labels import LabelsField

Labels = Mapping[str, str]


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
