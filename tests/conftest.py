"""Settings, fixtures and phases for all tests."""

import gc
from contextlib import ExitStack

from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.lab.boot import lab_on_demand

pytest_plugins = [
    "tests.fixtures.bots",
    "tests.fixtures.closed_sockets",
    "tests.fixtures.lab",
    "tests.fixtures.servers",
    "tests.fixtures.simulation",
    "tests.scheduling",
]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whatever is imported, so its examples would vary from run to run.
providers._get_local_constants = lambda: providers._local_constants


def pytest_configure(config):
    session = ExitStack()
    session.enter_context(lab_on_demand())
    config.add_cleanup(session.close)
    # The recordings are many objects that stay, and the collector would walk them again and again.
    gc.set_threshold(50_000)
