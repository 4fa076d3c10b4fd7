import threading

from diagnostics import collector
from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError
from diagnostics.snapshot import Read, Topic
from tests.recordings import recorded

START = recorded("healthy").model_copy(update={"readings": ()})


def commit(revision):
    return Read(topic=Topic.COMMIT, revision=str(revision))


def collect(plan, perform, seconds=30):
    snapshot = collector.collect(START, plan, lambda read, _: lambda: perform(read.revision), Deadline(seconds))
    return {reading.read.revision: reading for reading in snapshot.readings}


def test_independent_reads_run_side_by_side():
    all_three = threading.Barrier(3, timeout=10)
    readings = collect(lambda facts: [facts.look(commit(name)) for name in "abc"], lambda _: all_three.wait())
    assert {reading.data for reading in readings.values()} == {0, 1, 2}


def test_a_plan_that_never_has_enough_is_stopped():
    def follow(facts):
        step = 0
        while step := facts.look(commit(step)).data:
            pass

    readings = collect(follow, lambda revision: int(revision) + 1)
    assert len(readings) == collector.MOST_READS + 1
    assert "limit of 80 reads" in readings["80"].detail


def test_each_way_to_fail_is_told_apart_and_costs_no_other_read():
    never = threading.Event()

    def perform(name):
        if error := {"absent": AbsentError("."), "denied": DeniedError("."), "failed": KeyError("secret")}.get(name):
            raise error
        return never.wait(10) if name == "timed-out" else name

    names = ["timed-out", "absent", "denied", "failed", "found"]
    readings = collect(lambda facts: [facts.look(commit(name)) for name in names], perform, seconds=1)
    never.set()
    assert {name: reading.outcome for name, reading in readings.items()} == {name: name for name in names}
    assert "secret" not in readings["failed"].detail
