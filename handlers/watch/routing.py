"""Which channel gets an automatic post."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Protocol

from handlers.access import EVERYTHING, Projects, Team
from handlers.watch.settings import WatchSettings


class Located(Protocol):
    @property
    def project(self) -> str: ...

    @property
    def cluster(self) -> str: ...


class Routes:
    def __init__(self, teams: Sequence[Team] | None, settings: WatchSettings) -> None:
        self._open_to_all = teams is None
        # A team of all projects comes last, so that it takes no app from a team of its own.
        self._teams = sorted((team for team in teams or () if team.channels), key=_has_everything)
        self._trial = settings.trial_channel
        self.fallback = "" if self._trial else settings.fallback_channel

    def channel(self, app: Located, wish: str = "") -> str:
        """Empty when there is none. `wish` is the app's annotation."""
        if self._trial:
            return self._trial
        if wish in self.channels_of(app.project):
            return wish
        for team in self._teams_of(app.project):
            by_cluster = (each for pattern, each in team.cluster_channels.items() if fnmatchcase(app.cluster, pattern))
            return next(by_cluster, team.channels[0])
        return self.fallback

    def channels_of(self, project: str) -> list[str]:
        """Those in which the thread of one of its apps may be."""
        own = [channel for team in self._teams_of(project) for channel in team.channels]
        return [self._trial] if self._trial else own or list(filter(None, [self.fallback]))

    @property
    def for_no_team(self) -> str:
        """For an alert that matches no app."""
        keepers = [team for team in self._teams if _has_everything(team) or len(self._teams) == 1]
        return self._trial or self.fallback or next((team.channels[0] for team in keepers), "")

    @property
    def for_the_bot(self) -> list[str]:
        """For news of the bot itself. Empty when it has nowhere at all to post."""
        return [self.for_no_team] if self.for_no_team else list(dict.fromkeys(team.channels[0] for team in self._teams))

    def visible_in(self, channel: str, project: str) -> Projects:
        if self._open_to_all or channel == self._trial:
            return EVERYTHING
        return Projects(
            (project, *(each for team in self._teams if channel in team.channels for each in team.projects))
        )

    def _teams_of(self, project: str) -> list[Team]:
        return [team for team in self._teams if project in Projects(team.projects)]


def _has_everything(team: Team) -> bool:
    return Projects(team.projects).is_everything
