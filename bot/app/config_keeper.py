"""Keeps the config in force up to date with its file, with Slack's people and with the labels of Argo CD's projects."""

import logging
import threading
import time
from contextlib import ExitStack
from datetime import timedelta

from slack_sdk import WebClient

from bot.app.config_in_force import ConfigInForce
from bot.app.known_people import KnownPeople
from bot.app.scheduler import repeat_without_waiting
from bot.config.config_file import ConfigFile, without_restart
from bot.config.schema import Config
from bot.slack.channel_names import LookedUp, resolve_known_channels
from diagnostics.errors import InputError
from diagnostics.sources.instance import Instance
from diagnostics.sources.multi_instance import members_of
from diagnostics.text.words import code, code_list, count
from handlers import metrics
from handlers.apps.project_labels import ProjectLabels

CHECK_FILE_EVERY = timedelta(seconds=2)
_CHECK_PEOPLE_EVERY, _CHECK_PROJECTS_EVERY = timedelta(seconds=0.5), timedelta(seconds=3)
_WAIT_FOR_PEOPLE_SECONDS = 5
_RETRY_SECONDS = 60
log = logging.getLogger(__name__)


class ConfigKeeper:
    """The only writer of `in_force`. What it cannot resolve grants nothing, and a bad file changes nothing."""

    def __init__(
        self, config: Config, file: ConfigFile | None, *, instance: Instance, slack: WebClient, people: KnownPeople
    ) -> None:
        self.in_force = ConfigInForce(config)
        self._file = file
        self._instance = instance
        self._slack = slack
        self._people = people
        self._projects = ProjectLabels(instance)
        self._channels: LookedUp = {}
        self._lock = threading.Lock()
        self._loaded = config
        """With ids for its channels, but still with its people's names and its projects' labels."""
        self._refused: tuple[str, float] | None = None
        """The text that was refused last, and when."""
        self._complaint = ""

    def start(self, running: ExitStack) -> None:
        """Raises InputError for a config that cannot be used."""
        repeat_without_waiting(running, lambda: self._people.renew(self._publish), _CHECK_PEOPLE_EVERY)
        self._load(self._loaded)
        metrics.CONFIG_IS_CURRENT.set(1)
        metrics.SETTINGS_AWAITING_RESTART.set(0)
        repeat_without_waiting(running, self._renew_projects, _CHECK_PROJECTS_EVERY)
        if self._file:
            repeat_without_waiting(running, self.check_file, CHECK_FILE_EVERY)

    def read_projects(self) -> None:
        if any(team.project_labels for team in self._loaded.teams):
            self._projects.read()
            self._publish()

    def _renew_projects(self) -> None:
        if self._projects.is_due:
            self.read_projects()

    def check_file(self) -> None:
        if self._file is None:
            return
        try:
            text = self._file.settled_text()
            if text is None or self._was_just_refused(text):
                return
            if not self._file.is_in_force(text):
                self._reload(self._file, text)
            elif self._complaint:
                log.info("%s holds the config in force again.", code(self._file.name))
        except InputError as error:
            self._complain(str(error))
        else:
            self._refused, self._complaint = None, ""
            metrics.CONFIG_IS_CURRENT.set(1)

    def _was_just_refused(self, text: str) -> bool:
        """The cause may have been Slack's, so it gets another try later."""
        refused = self._refused
        return refused is not None and refused[0] == text and time.monotonic() - refused[1] < _RETRY_SECONDS

    def _reload(self, file: ConfigFile, text: str) -> None:
        self._refused = text, time.monotonic()
        config, waiting = without_restart(file.parse(text, self._loaded), self._loaded)
        self._load(config)
        file.accept(text)
        metrics.CONFIG_RELOADS.labels("ok").inc()
        metrics.SETTINGS_AWAITING_RESTART.set(len(waiting))
        log.info("Reloaded %s, with %s.", code(file.name), count(len(config.teams), "team"))
        if waiting:
            log.warning("These keep their old values until I am restarted: %s.", code_list(waiting, len(waiting)))

    def _complain(self, complaint: str) -> None:
        metrics.CONFIG_IS_CURRENT.set(0)
        if complaint != self._complaint:
            self._complaint = complaint
            metrics.CONFIG_RELOADS.labels("refused").inc()
            log.error("The config was not reloaded, and the last good one stays in force. %s", complaint)

    def _load(self, config: Config) -> None:
        config.check_instances([member.name for member in members_of(self._instance)])
        channels = {name: found for name, found in self._channels.items() if name in config.channels}
        config, unknown = resolve_known_channels(config, self._slack, channels)
        metrics.UNKNOWN_CHANNELS.set(len(unknown))
        for name in sorted(unknown.keys() - self._channels.keys()):
            log.error("A team's channel is disabled until I am restarted with it. %s", unknown[name])
        self._channels = channels
        if any(team.project_labels for team in config.teams):
            self._projects.read()
        self._people.add(config.people_by_name)
        self._people.wait(_WAIT_FOR_PEOPLE_SECONDS)
        self._loaded = config
        self._publish()
        self._people.keep_only(config.people_by_name)

    def _publish(self) -> None:
        with self._lock:
            config, ids = self._loaded, self._people.ids
            if config.teams:
                teams = tuple(self._projects.resolve(team.with_people_ids(ids)) for team in config.teams)
                config = config.model_copy(update={"teams": teams})
            self.in_force.config = config
