"""A repository on a real Git host, and the edits that the bot plans for its apps."""

import pytest

from diagnostics.model.git import GitPrefix
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.repositories import Repositories
from tests.support.git.planned_edits import EditedRepository
from tests.support.git.rendering_argocd import RenderingArgoCd


@pytest.fixture
def shop(server, tmp_path):
    repositories = Repositories([ListedHost(GitPrefix(url=f"{server.url}/shop/"))], tmp_path / "cache")
    served = server.repository()
    yield EditedRepository(served, RenderingArgoCd(repositories, served))
    repositories.close()
