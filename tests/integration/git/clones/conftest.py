"""The bot's clones of the test's Git host."""

import subprocess

import pytest

from diagnostics.deadline import Deadline
from diagnostics.model.git import GitPrefix
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.repositories import CACHE_BYTES, Repositories


@pytest.fixture
def repository(server):
    return server.repository()


@pytest.fixture
def listing(server, tmp_path):
    """Each call is a new bot, with nothing in memory, on the same cache."""
    made = []

    def make(*, url=f"{server.url}/shop/", most_bytes=CACHE_BYTES, cache=tmp_path / "cache", **host):
        made.append(Repositories([ListedHost(GitPrefix(url=url), **host)], cache, most_bytes))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def new_clone(listing, repository):
    return lambda **settings: listing(**settings).open(repository.url, Deadline(120))


@pytest.fixture
def started(monkeypatch):
    """Each Git process that the bot starts."""
    processes = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            if options.get("start_new_session"):
                processes.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return processes
