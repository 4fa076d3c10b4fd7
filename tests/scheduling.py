"""A pytest plugin that gives each test its phase, its worker group and its place in the order."""

import os
from collections import defaultdict

import pytest

PHASES = ("no_lab", "serial", "own_apps", "staged")
"""Staged scenarios keep the lab busy, so the tests that need them go last."""
_NICENESS = 4


# Before `-m` selects by these marks, and before pytest-xdist reads the groups.
@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    groups = defaultdict(list)
    for item in items:
        if name := _group(item):
            item.add_marker(pytest.mark.xdist_group(name))
        groups[name or item.nodeid].append(item)
    places = {}
    for members in groups.values():
        phase = max(map(_phase, members), key=PHASES.index)
        is_slow = phase == "serial" or any(item.get_closest_marker("slow") for item in members)
        for item in members:
            item.add_marker(phase)
            # What takes long goes first, or it would end the phase alone. The serial tests run beside `no_lab`.
            places[item] = (max(PHASES.index(phase), 1), not is_slow, len(members) == 1)
    result = yield
    items.sort(key=places.get)
    return result


def pytest_runtest_setup(item):
    """The serial tests are the longest lane of their phase, so the workers beside them give way."""
    if hasattr(item.config, "workerinput") and item.get_closest_marker("no_lab"):
        os.nice(max(0, _NICENESS - os.nice(0)))


def _group(item):
    """Tests of one group run on one worker, one after another."""
    if item.get_closest_marker("serial"):
        return "serial"
    fixtures = (each[-1] for each in item._fixtureinfo.name2fixturedefs.values())
    if any(fixture.scope == "module" for fixture in fixtures):
        return f"{item.path.parent.name}.{item.path.stem}"
    return next((mark.args[0] for mark in item.iter_markers("xdist_group")), "")


def _phase(item):
    if item.get_closest_marker("serial"):
        return "serial"
    if "lab" in item.fixturenames:
        return "staged"
    return "own_apps" if "bare_lab" in item.fixturenames else "no_lab"
