"""Stages histories, and asks about each as an install by the manual would."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bot.config.source_settings import live_instance
from bot.render import as_json
from diagnostics.model.base import Json
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.model.git import GitPrefix
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.live import LiveInstance
from tests.lab import shipped
from tests.lab.histories.history import HISTORIES, Truth
from tests.lab.layout import GIT_URL, FaultMissedError
from tests.lab.monorepo import Monorepo
from tests.lab.resource_tree import until_the_tree_catches_up

_MOST_TRIES = 3


def stage(names: Iterable[str], prefix: str) -> dict[str, Truth]:
    """Every app's name begins with the prefix."""

    def one(name: str, tries: int = 1) -> tuple[str, Truth]:
        number = list(HISTORIES).index(name) + (tries - 1) * len(HISTORIES)
        try:
            truth = HISTORIES[name](Monorepo(f"{prefix}-{number:03}"))
        except Exception as error:
            if isinstance(error, FaultMissedError) and tries < _MOST_TRIES:
                return one(name, tries + 1)
            error.add_note(f"While staging {name}")
            raise
        until_the_tree_catches_up(truth.app)
        return name, truth

    with ThreadPoolExecutor(8) as pool:
        return dict(pool.map(one, names))


def reader(cache: Path) -> LiveInstance:
    instance = live_instance(shipped.environment())
    instance.repositories = Repositories([ListedHost(GitPrefix(url=f"{GIT_URL}/"))], cache)
    instance.warm_up()
    return instance


def as_answer(diagnosis: Diagnosis) -> Json:
    return json.loads(as_json.diagnosis(diagnosis))
