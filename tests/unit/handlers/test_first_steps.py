"""When a cause is posted ahead of its details."""

import threading
from unittest.mock import Mock

import pytest

from bot.demo.recorded import RecordedInstance
from diagnostics.deadline import Deadline
from diagnostics.engine import explain
from diagnostics.sources import collector
from handlers.answering.answerer import _first_step
from handlers.apps.reader import AppReader, InProgress
from handlers.apps.snapshot_cache import DISTANT_SECONDS
from handlers.commands.command import Reply
from handlers.commands.question import Question, Verb
from handlers.commands.replies import Answer
from handlers.teams import EVERYTHING
from tests.support.recordings import recorded


class HeldApp:
    """A recorded app whose renders wait for an event."""

    def __init__(self, name, round_trip_seconds):
        self._snapshot, self.round_trip_seconds, self.renders = recorded(name), round_trip_seconds, threading.Event()
        self.id, self.application = self._snapshot.app, self._snapshot.application

    def collect(self, plan, deadline):
        known = {each.read: each.data for each in self._snapshot.readings}

        def prepare(read, _):
            return lambda: (not read.topic.traits.render or self.renders.wait(60)) and known.get(read)

        return collector.collect(self._snapshot.but(readings=()), plan, prepare, deadline)


def first_step(app, *, hurry=True, privacy_reason="", renders_come=True):
    reader = AppReader(RecordedInstance([]), Mock(get=lambda _: None), 15)
    reading = reader.start(app, explain, EVERYTHING, Deadline(60))
    assert not reading.reads.settles_within(Deadline(0))

    def at(step):
        report = reading.at(step)[1]
        return Reply(Answer(report=report, question=Question(verb=Verb.WHY), privacy_reason=privacy_reason))

    if renders_come:
        threading.Timer(0.1, app.renders.set).start()
    return _first_step(InProgress(reading.reads, at), Deadline(120), hurry=hurry)


def test_a_distant_app_s_cause_is_posted_at_once():
    app = HeldApp("image_tag_typo", DISTANT_SECONDS)
    (cause,) = first_step(app, renders_come=False).report.causes
    app.renders.set()
    assert (cause.id, cause.change) == ("image-not-found", None)


@pytest.mark.parametrize(
    ("name", "round_trip_seconds", "options"),
    [
        ("image_tag_typo", 0.005, {}),
        ("image_tag_typo", DISTANT_SECONDS, {"privacy_reason": "Not this team's channel."}),
        ("image_tag_typo", DISTANT_SECONDS, {"hurry": False}),
        ("healthy", DISTANT_SECONDS, {}),
    ],
    ids=["nearby", "private", "check again", "no fault"],
)
def test_any_other_answer_waits_to_be_one_post(name, round_trip_seconds, options):
    assert first_step(HeldApp(name, round_trip_seconds), **options) is None
