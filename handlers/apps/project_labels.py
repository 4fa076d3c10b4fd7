"""Turns a team's `project_labels` into the projects that have them."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.sources.instance import Instance, InstanceWithProjects
from diagnostics.sources.multi_instance import members_of, survey
from handlers.teams import Labels, Projects, Team, has_labels

TRUSTED_SECONDS = 300
"""How long the last list of an Argo CD that has stopped answering still counts."""
_RENEW_SECONDS, _READ_SECONDS = 30, 5
log = logging.getLogger(__name__)


class ResolvedTeam(Team):
    """A team whose `projects` are those that were seen to have its labels."""

    undecided: Callable[[str], bool]
    """Whether a project that was not seen could be its too."""

    def may_have(self, project: str) -> bool:
        return super().may_have(project) or self.undecided(project)


def with_labelled_projects(team: Team, labels: Mapping[str, Labels]) -> Team:
    """`labels` are by `instance:project`."""
    if not team.project_labels:
        return team
    scope = Projects(team.projects)
    own = tuple(name for name, found in labels.items() if has_labels(found, team.project_labels) and name in scope)
    fields = {**dict(team), "projects": own, "project_labels": {}}
    return ResolvedTeam(**fields, undecided=lambda project: project not in labels and project in scope)


class _Listing(NamedTuple):
    at: float
    labels: Mapping[str, Labels]


class ProjectLabels:
    """The labels of every Argo CD's projects, as they were last read."""

    def __init__(self, instance: Instance, clock: Callable[[], float] = time.monotonic) -> None:
        self._members = members_of(instance)
        self._clock = clock
        self._lock = threading.Lock()
        self._listings: dict[str, _Listing] = {}
        self._labels: dict[str, Labels] = {}
        self._failing = False

    @property
    def is_due(self) -> bool:
        """At once after a failure, so that the teams are back as soon as Argo CD is."""
        with self._lock:
            return self._failing or any(self._clock() - each.at >= _RENEW_SECONDS for each in self._listings.values())

    def resolve(self, team: Team) -> Team:
        return with_labelled_projects(team, self._labels)

    def read(self) -> None:
        """One call to each Argo CD. A failure is logged when it begins."""
        began, deadline = self._clock(), Deadline(_READ_SECONDS)

        def ask(member: Instance) -> list[tuple[str, Mapping[str, Labels]]]:
            return [(member.name, member.project_labels(deadline))] if isinstance(member, InstanceWithProjects) else []

        try:
            answers = survey(self._members, ask, deadline)
            found, faults = answers.found, [f"`{name}`: {error}" for name, error in answers.missed.items()]
        except SourceError as error:
            found, faults = [], [str(error)]
        if faults and not self._failing:
            log.warning("I cannot read the labels of Argo CD's projects, for `project_labels`. %s", " ".join(faults))
        self._failing = bool(faults)
        with self._lock:
            for name, labels in found:
                # Of two reads that overlap, the earlier must not undo the later.
                if name not in self._listings or self._listings[name].at <= began:
                    self._listings[name] = _Listing(began, labels)
            self._labels = {
                f"{name}:{project}": labels
                for name, listing in self._listings.items()
                if began - listing.at <= TRUSTED_SECONDS
                for project, labels in listing.labels.items()
            }
