"""Reading ahead saves round trips, and changes no answer."""

import json
import threading
from collections import Counter
from typing import NamedTuple
from unittest.mock import Mock

import pytest

from bot.render.first_step import first_diagnosis
from diagnostics.analysis.catalogue import Family
from diagnostics.deadline import Deadline
from diagnostics.engine import explain
from diagnostics.errors import AbsentError, SourceError
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId, ObjectRef
from diagnostics.model.snapshot import Outcome, Read, Reading, Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.rules import CAUSES
from diagnostics.rules.likely_reads import likely_reads, likely_slow_log
from diagnostics.sources.argocd.connection import ArgoConnection
from diagnostics.sources.collector import give_up
from diagnostics.sources.common.read_ahead import MOST_READS_AHEAD, ReadAhead
from diagnostics.sources.kubernetes.cluster_reads import ClusterReads
from diagnostics.sources.kubernetes.destinations import Destinations
from diagnostics.sources.live import LiveInstance
from diagnostics.views.facts import TREE, Facts
from handlers.apps.finder import Finder, WhichAppError
from handlers.apps.reader import AppReader, names_a_cause
from handlers.commands.question import Question
from handlers.teams import EVERYTHING, Projects
from tests.lab.scenarios import SCENARIOS
from tests.support.recordings import NAMES, Edit, recorded
from tests.unit.rules.test_large_apps import with_more_workloads

CRASH = "crash_with_a_password_in_the_log"
PASSWORD = "Zq7Lm2Xv9Rt4Kp"
POD_FAULTS = [name for name in NAMES if (kind := CAUSES.get(SCENARIOS[name].cause)) and kind.family is Family.PODS]


class Replay(NamedTuple):
    round_trips: int
    """Until only details were lacking. The first brings the names and the Application."""
    early: Diagnosis
    whole: Diagnosis
    wasted: set[Read]


def replay(snapshot):
    """Collects it again, as if every request took the same time."""
    known, arrived, ahead, trips, early = {each.read: each for each in snapshot.readings}, {}, set(), 1, None

    def guessed(read):
        return {read, read.but(container="")} & ahead

    while True:
        facts = Facts(snapshot.but(readings=tuple(arrived.values())))
        diagnosis = explain(facts)
        early = early or (facts.lacks_only_details and (trips, diagnosis))
        if not facts.wanted:
            return Replay(*early, diagnosis, ahead.difference(*map(guessed, arrived)))
        if not (due := list(filter(guessed, facts.wanted))):
            due, trips = facts.wanted, trips + 1
            ahead.update(likely_reads(facts))
        arrived |= {read: known.get(read) or Reading(read=read, outcome=Outcome.NOT_ASKED) for read in due}


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("image_tag_typo", 3),
        ("pull_secret_absent", 3),
        (CRASH, 3),
        ("init_container_crashes", 4),
        ("memory_limit_too_low", 3),
        ("secret_key_absent", 3),
        ("no_node_is_big_enough", 3),
        ("readiness_on_the_wrong_port", 3),
        ("liveness_on_the_wrong_port", 3),
        ("healthy", 3),
        ("child_app_is_the_one_that_fails", 4),
    ],
)
def test_the_cause_is_known_after_few_round_trips(name, most):
    replayed = replay(recorded(name))
    assert replayed.round_trips <= most
    assert len(replayed.wasted) <= 3


def test_details_change_no_cause_and_no_verdict():
    def gist(diagnosis):
        return diagnosis.verdict, [(each.id, each.summary, each.detail, each.confidence) for each in diagnosis.causes]

    replays = {name: replay(recorded(name)) for name in POD_FAULTS}
    assert [name for name, each in replays.items() if gist(each.early) != gist(each.whole)] == []
    assert any(each.whole.causes[0].change and not each.early.causes[0].change for each in replays.values())


@pytest.mark.parametrize(
    "name", ["harmless_commit_follows_the_harmful_one", "config_deleted_and_the_last_commit_is_innocent"]
)
def test_a_first_step_says_nothing_that_the_whole_answer_takes_back_whichever_detail_is_late(name):
    snapshot, question = recorded(name), Question(verb="why", subject="a")

    def lines(diagnosis):
        return set(first_diagnosis(diagnosis, question, snapshot.taken_at)[0].blocks[0]["text"]["text"].split("\n"))

    steps = []
    for late in snapshot.readings:
        explain(facts := Facts(snapshot.but(readings=tuple(each for each in snapshot.readings if each is not late))))
        if facts.wanted and facts.lacks_only_details:
            steps.append(explain(Facts(give_up(facts, explain, Outcome.PENDING, ""))))
    assert steps and all(lines(step) <= lines(explain(Facts(snapshot))) for step in steps)


def test_a_deploy_in_progress_is_no_cause_to_hurry():
    assert not names_a_cause(explain(Facts(recorded("fine_min_ready_seconds_not_over"))))
    assert names_a_cause(explain(Facts(recorded(CRASH))))


def test_a_large_app_s_log_is_guessed_from_its_tree_alone():
    large = with_more_workloads(49, pods=10)
    facts = Facts(large.but(readings=()))
    (guess,) = likely_slow_log(facts, Facts(large).doc(TREE).each("nodes"))
    assert guess in {each.read for each in large.readings}
    assert not facts.tree.nodes


class ArgoCd:
    """Serves a recorded app, whose pod holds a password that its log then gives bare."""

    def __init__(self, name=CRASH, *, namespaces=("argocd",)):
        self.edit, self.namespaces, self.routes = Edit(name), namespaces, []
        self.name = self.edit.body["app"]["name"]
        self.edit.pod["spec"]["containers"][0]["env"] = [{"name": "DB_PASSWORD", "value": PASSWORD}]
        self.log_was_read = threading.Event()
        self.pod_waits_for_the_log = False
        self.instance = LiveInstance(ArgoConnection(url="https://argo.example", token="t" * 20, public_url="https://a"))
        self.instance.client.close()
        self.instance.client = Mock(
            connection=self.instance.client.connection,
            round_trip_seconds=0,
            get=self.get,
            stream=self.stream,
            items=self.items,
        )

    def items(self, *_):
        return [Doc({"metadata": {"name": self.name, "namespace": each}}) for each in self.namespaces]

    def get(self, path, query, *_, **__):
        route = path.rpartition("/")[2]
        self.routes.append(query.get("kind", "") + route)
        if route == self.name:
            if (namespace := query.get("appNamespace", "argocd")) not in self.namespaces:
                raise AbsentError("not found")
            application = self.edit.body["application"]
            return Doc(application | {"metadata": application["metadata"] | {"namespace": namespace}})
        if route == "resource" and query["kind"] == "Pod":
            assert not self.pod_waits_for_the_log or self.log_was_read.wait(30)
            return Doc({"manifest": json.dumps(self.edit.pod)})
        return Doc(self.edit.readings("tree")[0]["data"] if route == "resource-tree" else {})

    def stream(self, _, query, *__, **___):
        self.routes.append(f"logs of {query['container']}")
        yield Doc({"content": f"FATAL: could not sign in as shop with {PASSWORD}", "timeStamp": self.edit.ago(5)})
        self.log_was_read.set()

    def read(self, *, read_ahead):
        self.instance.clock = lambda: self.edit.now
        store = Mock(get=lambda _: None)
        app = Finder(self.instance).find(self.name, Deadline(60))
        reader = AppReader(self.instance, store, 15, read_ahead=read_ahead)
        return reader.read(app, explain, EVERYTHING, Deadline(60))[0].snapshot


@pytest.mark.parametrize("name", [CRASH, "readiness_on_the_wrong_port"])
def test_a_log_that_comes_before_its_pod_loses_that_pod_s_secrets_and_no_guess_is_kept(name):
    plain, hurried = ArgoCd(name), ArgoCd(name)
    hurried.pod_waits_for_the_log = True
    snapshot = hurried.read(read_ahead=True)
    assert "could not sign in" in snapshot.model_dump_json()
    assert PASSWORD not in snapshot.model_dump_json()
    by_read = [{each.read: each for each in made.readings} for made in (snapshot, plain.read(read_ahead=False))]
    assert by_read[0] == by_read[1]
    assert sum(route.startswith("logs") for route in hurried.routes) == 1
    assert max(Counter(hurried.routes).values()) == 1


def test_the_watcher_s_reader_sends_only_what_the_rules_ask_for():
    argo = ArgoCd()
    assert len(argo.read(read_ahead=False).readings) == len(argo.routes) - 1


def test_the_log_of_an_unnamed_container_stands_for_no_other():
    argo = ArgoCd("readiness_on_the_wrong_port")
    argo.edit.pod["spec"]["containers"].append({"name": "injected"})
    argo.read(read_ahead=True)
    assert "logs of web" in argo.routes


def test_of_a_hidden_app_only_the_application_is_read():
    argo = ArgoCd()
    with pytest.raises(WhichAppError):
        Finder(argo.instance).find(argo.name, Deadline(60), Projects(("default:other",)))
    assert argo.routes == [argo.name]


def test_a_wrong_guess_of_the_namespace_is_corrected_and_not_repeated():
    argo = ArgoCd(namespaces=("team",))
    expected = AppId(instance="default", namespace="team", name=argo.name)
    for requests in (2, 3):
        assert Finder(argo.instance).find(argo.name, Deadline(60)).id == expected
        assert len(argo.routes) == requests


def test_a_right_guess_hides_no_namesake():
    argo = ArgoCd(namespaces=("team", "argocd"))
    with pytest.raises(WhichAppError) as raised:
        Finder(argo.instance).find(argo.name, Deadline(60))
    assert [app.namespace for app in raised.value.choices] == ["team", "argocd"]


def test_what_came_early_from_the_wrong_cluster_is_dropped():
    pod = ObjectRef(cluster="prod", kind="Pod", namespace="shop", name="web", uid="1")
    nodes, uids = Read(topic=Topic.CLUSTER, target=ObjectRef(cluster="prod", kind="Node")), {"old": "1", "new": "2"}

    def cluster(name):
        found = {"items": [{"metadata": {"name": name}}]}
        return Mock(get=lambda ref, _: Doc({"metadata": {"uid": uids[name]}} if ref.name else found))

    destinations = Destinations([cluster("old"), cluster("new")])
    for expected in ("old", "old", "new"):
        uids |= {name: "1" if name == expected else "2" for name in uids}
        reads = ClusterReads(destinations, Redactor())
        reads.read_ahead(nodes, [pod], Deadline(60))
        assert reads.answer(nodes, [pod], Deadline(60))["items"][0]["metadata"]["name"] == expected


def test_a_failed_guess_is_tried_again_but_an_absence_stands():
    ahead, failing, absent = ReadAhead(), Read(topic=Topic.DIFF), Read(topic=Topic.WINDOWS)
    ahead.start(failing, Mock(side_effect=SourceError("reset")))
    ahead.start(absent, Mock(side_effect=AbsentError("gone")))
    assert ahead.response(failing, lambda: "again") == "again"
    with pytest.raises(AbsentError):
        ahead.response(absent, lambda: "again")


def test_guesses_are_bounded():
    ahead, reads = ReadAhead(), [Read(topic=Topic.COMMIT, revision=str(each)) for each in range(MOST_READS_AHEAD + 1)]
    for read in reads:
        ahead.start(read, lambda: "early")
    assert [ahead.response(read, lambda: "late") for read in reads[-2:]] == ["early", "late"]
