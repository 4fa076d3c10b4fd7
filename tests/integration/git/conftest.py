"""A Git host of the test's own."""

import pytest

from tests.support.git.server import GitServer


@pytest.fixture
def server(tmp_path):
    server = GitServer(tmp_path / "host")
    yield server
    server.close()
