"""The watch stream and the full list race, and the newer word on each app must win."""

import queue
from datetime import UTC, datetime, timedelta

import pytest

from diagnostics.identity import AppId
from diagnostics.reports.pulse import pulse_of
from diagnostics.views.application import Application
from handlers.watch.fleet import Fleet

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def pulse(name, version):
    app = AppId(instance="default", namespace="argocd", name=name)
    return pulse_of(app, Application({"metadata": {"resourceVersion": str(version)}}))


class RacingArgo:
    def __init__(self, listed, streamed_meanwhile):
        self._listed, self._meanwhile, self.stream = listed, streamed_meanwhile, queue.Queue()

    def changes(self):
        while True:
            yield self.stream.get()
            self.stream.task_done()

    def pulses(self, deadline):
        for change in self._meanwhile:
            self.stream.put(change)
        self.stream.join()
        return self._listed


@pytest.mark.parametrize(
    ("listed", "streamed", "gone", "expected"),
    [([5], 6, False, [6]), ([7], 6, False, [7]), ([], 6, False, [6]), ([5], 6, True, [])],
    ids=["changed", "stream-lags", "created", "deleted"],
)
def test_an_app_that_changes_during_a_list(listed, streamed, gone, expected, request):
    argo = RacingArgo([pulse("shop", version) for version in listed], [(pulse("shop", streamed), gone)])
    fleet = Fleet(argo, timedelta(minutes=10))
    request.addfinalizer(lambda: (fleet.close(), argo.stream.put(None)))
    assert [each.version for each in fleet.pulses(NOW).values()] == expected
