"""What keeps an answer about a very large app, and a watch on a very large fleet, cheap."""

import copy
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from diagnostics.deadline import Deadline
from diagnostics.engine import diagnose, explain
from diagnostics.fleet.app_state import APP_STATE_FIELDS, CHANNEL, STUCK_AFTER, app_state_of
from diagnostics.model.snapshot import Read, Topic
from diagnostics.redaction import fields
from diagnostics.redaction.names import _SECRET_WORD, HIDDEN, SECRET_WORD_CLUES
from diagnostics.redaction.redactor import Redactor
from diagnostics.redaction.shapes import _SHAPES
from diagnostics.redaction.text import redact
from diagnostics.reports.sweep import explain_for_a_sweep
from diagnostics.sources import collector
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from tests.support.recordings import NAMES, Edit, recorded

CRASH = "crash_with_a_password_in_the_log"


def with_more_workloads(number, *, pods, images=lambda _: None):
    """Copies of the recorded Deployment, each with this many failing pods."""
    edit = Edit(CRASH)
    nodes = edit.readings("tree")[0]["data"]["nodes"]
    workload, replicas, pod = (edit.nodes(kind)[0] for kind in ("Deployment", "ReplicaSet", "Pod"))

    def add(original, name, parent=None, **changes):
        parents = [{"uid": parent}] if parent else []
        nodes.append(copy.deepcopy(original) | {"name": name, "uid": name, "parentRefs": parents} | changes)
        return name

    for each in range(number):
        owner = add(replicas, f"worker-{each}-1", add(workload, f"worker-{each}"))
        for index in range(pods):
            add(pod, f"{owner}-{index}", owner, images=images(each) or pod["images"])
    return edit.snapshot()


def reads_for(snapshot, plan=explain):
    """All that the collector asks for, on partial sight too."""
    known, asked = {reading.read: reading.data for reading in snapshot.readings}, []

    def prepare(read, _):
        asked.append(read)
        return lambda: known.get(read)

    collector.collect(snapshot.but(readings=()), plan, prepare, Deadline(60))
    return asked


def pods_read(snapshot):
    return [read for read in reads_for(snapshot) if read.topic is Topic.OBJECT and read.target.kind == "Pod"]


def test_hundreds_of_pods_that_fail_alike_cost_no_more_reads_than_two():
    large = with_more_workloads(49, pods=10)
    assert set(reads_for(large)) == set(reads_for(recorded(CRASH)))
    diagnosis = diagnose(large)
    assert [cause.id for cause in diagnosis.causes] == ["crash-loop"]
    assert diagnosis.unseen == (
        "49 more groups of pods are in the same state with the same images, and went unexamined.",
    )


def test_in_a_large_app_pods_with_other_images_are_read_up_to_a_bound():
    large = with_more_workloads(49, pods=10, images=lambda each: [f"registry.example/worker-{each}:1"])
    assert len(pods_read(large)) == 3
    assert "47 more groups of failing pods went unexamined." in diagnose(large).unseen


def test_in_a_small_app_each_workload_has_a_pod_read():
    assert len(pods_read(with_more_workloads(5, pods=2))) == 6


def test_workloads_are_not_passed_over_for_a_pod_that_could_not_be_read():
    large = with_more_workloads(49, pods=10)
    lost = [
        each.but(outcome="denied", data=None) if each.read.topic is Topic.OBJECT else each for each in large.readings
    ]
    causes = diagnose(large.but(readings=tuple(lost))).causes
    assert "worker-0" in [cause.resource.name for cause in causes]


def test_the_collector_builds_the_app_and_its_tree_once_and_still_notes_the_look_up():
    snapshot, seen = recorded(CRASH), []
    tree = next(reading.data for reading in snapshot.readings if reading.read.topic is Topic.TREE)

    def plan(facts):
        if facts.tree.nodes:
            seen.append((facts.app, facts.tree, Read(topic=Topic.TREE) in facts.asked))
            facts.look(Read(topic=Topic.WINDOWS))

    collector.collect(snapshot.but(readings=()), plan, lambda *_: lambda: tree, Deadline(60))
    (app, first, _), (same_app, second, noted) = seen
    assert app is same_app
    assert first is second
    assert noted


CLUES = {shape.pattern: shape.clues for shape in _SHAPES if "" not in shape.clues} | {_SECRET_WORD: SECRET_WORD_CLUES}


@pytest.mark.parametrize("pattern", CLUES, ids=lambda pattern: CLUES[pattern][0])
@seed(6)
@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_no_secret_is_skipped_for_lack_of_a_clue(pattern, data):
    text = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=st.characters(codec="ascii")))
    assert any(clue in text.lower() for clue in CLUES[pattern])


@pytest.mark.parametrize(
    "secret",
    [
        "xoxb-0123456789",
        "a/sk-0123456789abcdefghijk",
        "hooks.slack.com/services/t0/b0",
        "run --token abc",
        "password hunter22",
        "identified by hunter22",
        "to\N{KELVIN SIGN}en=hunter22",
        "pa\N{LATIN SMALL LETTER LONG S}sword=hunter22",
    ],
)
def test_a_secret_in_a_plain_text_is_hidden(secret):
    assert HIDDEN in redact(secret)


def test_a_text_that_passed_once_is_hidden_after_it_turns_out_to_be_a_secret():
    redactor, text = Redactor(), "correct horse battery"
    assert redactor.field({"message": text}, "", ()) == {"message": text}
    redactor.learn({"password": text}, "ConfigMap")
    assert redactor.field({"message": text}, "", ()) == {"message": HIDDEN}


KEYS = st.sampled_from(
    [
        "name",
        "message",
        "value",
        "string",
        "password",
        "[token]",
        "env",
        "values",
        "labels",
        "data",
        "kind",
        "status",
        "key",
        "mess\x1b[0mage",
        "managedFields",
    ]
)
TEXTS = st.sampled_from(["web", "Secret", "token", "Zq7aaaaaaaaaaaa", "xoxb-0123456789", "--password", "pwd=abc"])
DOCUMENTS = st.recursive(TEXTS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4))


@seed(6)
@settings(max_examples=300)
@given(DOCUMENTS)
def test_the_short_cut_for_ordinary_keys_changes_no_result(document):
    quick = Redactor().document(document)
    with mock.patch.object(fields, "ordinary_keys", lambda *_: frozenset()):
        assert quick == Redactor().document(document)


@pytest.mark.parametrize("kind", ["Application", "Pod", "Widget"])
@pytest.mark.parametrize("key", ["value", "string", "status", "spec", "data"])
def test_the_short_cut_changes_no_result_for_a_key_whose_place_matters(kind, key):
    held = {key: "hunter22Zq"}
    named = [{"name": "password"} | held, {"key": "token"} | held, {"name": "web"} | held]
    document = {"kind": kind, "metadata": {"items": named}, "status": {"items": named}} | held
    quick = Redactor().document(document)
    with mock.patch.object(fields, "ordinary_keys", lambda *_: frozenset()):
        assert quick == Redactor().document(document)


def only(value, paths):
    """As Argo CD's `fields` leaves it."""
    if isinstance(value, list):
        return [only(item, paths) for item in value]
    inner = {key: [field.partition(".")[2] for field in paths if field.partition(".")[0] == key] for key in value}
    return {key: value[key] if "" in rest else only(value[key], rest) for key, rest in inner.items() if rest}


def test_the_fields_of_the_stream_give_the_same_pulse_as_the_whole_app():
    for snapshot in map(recorded, NAMES):
        whole = copy.deepcopy(snapshot.application)
        whole["metadata"]["annotations"] = {STUCK_AFTER: "20m", CHANNEL: "C0SHOP", "note": "none"}
        del whole["metadata"]["resourceVersion"]
        trimmed = only(whole, APP_STATE_FIELDS)
        assert app_state_of(snapshot.app, Application(trimmed)) == app_state_of(snapshot.app, Application(whole)), (
            snapshot.app
        )


def test_a_sweep_has_nothing_rendered_for_a_healthy_app():
    healthy = recorded("resource_is_ready_and_has_harmless_false_conditions")
    assert Topic.PENDING_RENDER in {read.topic for read in reads_for(healthy)}
    assert {read.topic for read in reads_for(healthy, explain_for_a_sweep)} == {Topic.TREE, Topic.OBJECT}


def test_a_sweep_finds_what_a_question_would():
    failing = recorded("resource_fails_and_argo_cd_has_no_check")
    assert explain_for_a_sweep(Facts(failing)) == diagnose(failing)
    assert diagnose(failing).causes[0].id == "custom-resource-not-ready"
