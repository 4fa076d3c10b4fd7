"""Routing: which channel gets an automatic post."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Protocol

from diagnostics.model.identity import AppId
from handlers.alerting.settings import WatchSettings
from handlers.ownership import AppTeams
from handlers.teams import EVERYTHING, Labels, Projects, Team


class Located(Protocol):
    """Anything that has a project and a cluster."""

    @property
    def project(self) -> str: ...

    @property
    def cluster(self) -> str: ...


def scoped(found: Located, name: str) -> str:
    """Its project or cluster, with its Argo CD in front where it tells which app it is."""
    app: AppId | None = getattr(found, "app", None)
    return app.scoped(name) if app else name


def labels_of(found: Located) -> Labels:
    """What does not tell its labels has none, and so belongs to no team that goes by them."""
    return getattr(found, "labels", {})


def fits(found: Located, name: str, pattern: str) -> bool:
    """A cluster's name may hold a colon itself."""
    return fnmatchcase(name, pattern) or (":" in pattern and fnmatchcase(scoped(found, name), pattern))


class Routes:
    """Chooses the channel for an app, an unmatched alert or news of the bot itself."""

    def __init__(self, teams: Sequence[Team] | None, settings: WatchSettings) -> None:
        self._open_to_all = teams is None
        # A team of all projects comes last, so that it takes no app from a team of its own.
        self._all_teams = sorted(teams or (), key=_breadth)
        self._teams = [team for team in self._all_teams if team.channels]
        self._trial = settings.trial_channel
        self.fallback = "" if self._trial else settings.fallback_channel

    def channel(self, app: Located, wish: str = "") -> str:
        """Empty when there is none. `wish` is the app's annotation."""
        if self._trial:
            return self._trial
        project, labels = scoped(app, app.project), labels_of(app)
        if wish and wish in self.channels_of(project, labels):
            return wish
        for team in self._teams_of(project, labels):
            by_cluster = (each for pattern, each in team.cluster_channels.items() if fits(app, app.cluster, pattern))
            return next(by_cluster, team.channels[0])
        return self.fallback

    def channels_of(self, project: str, labels: Labels | None = None) -> list[str]:
        """Those in which the thread of one of its apps may be."""
        own = [channel for team in self._teams_of(project, labels or {}) for channel in team.channels]
        return [self._trial] if self._trial else own or list(filter(None, [self.fallback]))

    def channels_that_keep(self, project: str, labels: Labels) -> list[str]:
        """Those in which an open incident stays. That the project's labels could not be read moves none."""
        found = AppTeams(self._all_teams, project, labels)
        maybe = (channel for team in found.candidates if found.is_undecided for channel in team.channels)
        return [*self.channels_of(project, labels), *maybe]

    @property
    def for_no_team(self) -> str:
        """For an alert that matches no app."""
        keepers = [team for team in self._teams if _has_everything(team) or len(self._teams) == 1]
        return self._trial or self.fallback or next((team.channels[0] for team in keepers), "")

    @property
    def for_the_bot(self) -> list[str]:
        """For news of the bot itself. Empty when it has nowhere at all to post."""
        return self._for_news_of(self._teams)

    def for_instance(self, name: str) -> list[str]:
        """For news of one Argo CD."""
        return self._for_news_of([team for team in self._teams if Projects(team.projects).has_any_of(name)])

    def visible_in(self, channel: str, project: str) -> Projects:
        if self._open_to_all or channel == self._trial:
            return EVERYTHING
        granted = Projects.of(team for team in self._teams if channel in team.channels)
        # In a project that labels divide, the post's app is no reason to name its neighbours.
        if AppTeams(self._all_teams, project, {}).is_divided:
            return granted
        return Projects((project, *granted.patterns), granted.selections)

    def visible_in_both(self, one: str, other: str, project: str) -> Projects:
        """No more than either channel may see."""
        first, second = self.visible_in(one, project), self.visible_in(other, project)
        if first.includes(second):
            return second
        if second.includes(first):
            return first
        return Projects((project,) if project in first and project in second else ())

    def _for_news_of(self, teams: Sequence[Team]) -> list[str]:
        return [self.for_no_team] if self.for_no_team else list(dict.fromkeys(team.channels[0] for team in teams))

    def _teams_of(self, project: str, labels: Labels) -> list[Team]:
        """A label takes no post from a team that names the project, unless that team allows it."""
        found = AppTeams(self._all_teams, project, labels)
        is_kept = any(
            owner.channels and not owner.delegate_to_labels and not any(_breadth(owner))
            for owner in found.possible_owners
        )
        return [team for team in (*(() if is_kept else found.by_label), *found.owners) if team.channels]


def _breadth(team: Team) -> tuple[bool, bool]:
    return _has_everything(team), any(project.endswith(":*") for project in team.apps.patterns)


def _has_everything(team: Team) -> bool:
    return team.apps.is_everything
