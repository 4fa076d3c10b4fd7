"""`logs`: whose log it shows, how much of it, and what it says when there is none."""

import json
import re
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock, patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.demo.recorded import RecordedApp, RecordedInstance
from bot.render.diagnosis.action_row import evidence_buttons
from diagnostics.analysis.hidden_apps import named_apps, without_apps
from diagnostics.engine import diagnose
from diagnostics.errors import InputError
from diagnostics.model.snapshot import LOGS_ARE_OFF, Outcome, Topic
from diagnostics.reports.logs import MOST_CHOICES, MOST_LINES, LogQuery, report_logs
from diagnostics.views.facts import Facts
from handlers.access import AccessPolicy, Asker
from handlers.answering.answerer import Answerer
from handlers.commands.arguments import AppMissingError
from handlers.commands.logs import COMMAND, logs_question
from handlers.commands.parser import parse
from handlers.commands.question import Request
from handlers.commands.replies import Notifier
from handlers.storage.best_effort import BestEffortStore
from handlers.teams import Team
from tests.lab.manifests import deployment
from tests.support.recordings import Edit, recorded
from tests.support.talking_cluster import TalkingCluster, choices, messages, said

ERROR = "FATAL: cannot connect to db:5432: connection refused"


def containers(*names):
    return {"containers": [{"name": name, "image": "registry.example/a:1"} for name in names]}


def shop():
    web = deployment("web", pod=containers("istio-proxy", "app"))
    return TalkingCluster(web, deployment("shop-worker", pod=containers("main", "previous")))


def crashing(*lines):
    return TalkingCluster(deployment()).crashing("web", *lines)


def logs(cluster, *names, query=None, **fields):
    return cluster.report(partial(report_logs, query=query or LogQuery(names=names, **fields)))


def logs_read(cluster):
    return [(read.target.name, read.container, read.previous) for read in cluster.reads if read.topic is Topic.LOG]


def parsed(text):
    return COMMAND.parse(COMMAND.verb, text.split())


@pytest.mark.parametrize(
    ("scenario", "whose", "line"),
    [
        ("init_container_crashes", "init container `check`", "schema is newer"),
        ("migration_fails", "container `migrate`", "already exists"),
        ("crash_and_a_failed_job_and_no_load_balancer", "container `worker`", ""),
        ("ten_megabytes_of_log", "container `web`", "out of file descriptors"),
    ],
)
def test_it_shows_the_log_that_the_diagnosis_quotes(scenario, whose, line):
    report = report_logs(Facts(recorded(scenario)))
    _, _, pod, container = evidence_buttons(diagnose(recorded(scenario)))[0]["value"].split()
    assert report.summary == f"Log of {whose} in pod `{pod.removeprefix('pod/')}`."
    assert report.rows == report_logs(Facts(recorded(scenario)), LogQuery(names=(pod, container))).rows
    assert report.rows and line in "\n".join(report.rows)


@pytest.mark.parametrize(
    ("scenario", "container"),
    [
        ("memory_limit_too_low", "web"),
        ("caller_is_the_victim_of_its_database", "db"),
        ("child_app_is_the_one_that_fails", "web"),
        ("post_start_hook_fails", "web"),
        ("stateful_set_keeps_its_pod_with_the_wrong_probe", "db"),
    ],
)
def test_a_failing_container_has_the_button_though_its_log_is_not_quoted(scenario, container):
    diagnosis = diagnose(recorded(scenario))
    lead = diagnosis.causes[0]
    app = (lead.app or diagnosis.app).address
    assert evidence_buttons(diagnosis)[0]["value"] == f"logs {app} pod/{lead.path[-1].name} container/{container}"


def test_there_is_no_button_where_there_is_no_log():
    def labels(snapshot):
        return [button["text"]["text"] for button in evidence_buttons(diagnose(snapshot))]

    assert labels(recorded("migration_fails")) == ["Logs", "Events"]
    for scenario in ("image_tag_typo", "command_is_not_in_the_image", "evicted_from_a_full_disk"):
        assert labels(recorded(scenario)) == ["Events"]
    assert labels(Edit("migration_fails").lose("log", "not-asked").snapshot()) == ["Events"]


def test_a_failing_sidecar_comes_before_the_container_beside_it():
    cluster = shop().crashing("web", ERROR)
    logs(cluster)
    assert logs_read(cluster) == [("web-0", "istio-proxy", True)]


def test_a_sidecar_that_was_stopped_after_the_work_failed_is_not_blamed():
    edit = Edit("migration_fails")
    edit.pod["spec"]["initContainers"] = [{"name": "mesh", "restartPolicy": "Always"}]
    edit.pod["status"]["initContainerStatuses"] = [{"name": "mesh", "state": {"terminated": {"exitCode": 143}}}]
    assert "container `migrate`" in report_logs(Facts(edit.snapshot())).summary


def test_without_a_fault_it_is_the_main_container_and_the_others_are_offered():
    cluster = shop().logging("web", "listening")
    report = logs(cluster)
    assert logs_read(cluster) == [("web-0", "app", False)]
    assert choices(report)[-2:] == ["Container istio-proxy", "Deployment shop-worker (Running)"]


@pytest.mark.parametrize(
    ("names", "pod", "container"),
    [
        ("shop-worker", "shop-worker-0", "main"),
        ("worker", "shop-worker-0", "main"),
        ("deploy/shop-worker", "shop-worker-0", "main"),
        ("deployments.apps/web", "web-0", "app"),
        ("shop-worker-0", "shop-worker-0", "main"),
        ("istio-proxy", "web-0", "istio-proxy"),
        ("main", "shop-worker-0", "main"),
        ("worker container/previous", "shop-worker-0", "previous"),
    ],
)
def test_a_workload_a_pod_or_a_container_can_be_named(names, pod, container):
    logs(cluster := shop(), *names.split())
    assert logs_read(cluster) == [(pod, container, False)]


def test_a_workload_that_stood_for_the_app_is_the_one_shown():
    assert logs(shop(), called="shop-worker").query.names == ("shop-worker",)
    assert logs(shop(), called="a-typo").query.names == ()


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        ("etcd", "It has no workload, pod or container `etcd`."),
        ("pod/coredns-0", "It has no pod `coredns-0`."),
        ("web main", "`Deployment/web` has no container `main`, only `istio-proxy` and `app`."),
    ],
)
def test_an_unknown_name_gets_the_choices_and_reads_nothing_outside_the_tree(names, reason):
    report = logs(cluster := shop(), *names.split())
    assert reason in said(report)
    assert "Deployment web (Running)" in choices(report)
    assert logs_read(cluster) == []
    assert {read.target.name for read in cluster.reads if read.target} <= {"web-0", "shop-worker-0"}


def test_the_button_of_a_pod_that_is_gone_shows_its_successor_and_says_so():
    words = said(logs(crashing(ERROR), "pod/web-5d8c7-x2x9z", "container/web"))
    assert "There is no pod `web-5d8c7-x2x9z` now" in words
    assert ERROR in words


def test_the_run_that_crashed_comes_first_and_the_current_one_on_request():
    cluster = crashing(ERROR)
    cluster.pod("web")["status"]["containerStatuses"][0]["state"] = {"running": {"startedAt": cluster.edit.ago(5)}}
    cluster.logs["web-0", "web", False] = ["starting again"]
    crashed = logs(cluster)
    assert crashed.rows == (ERROR,)
    assert "the previous run, which ended" in said(crashed) and "Current run" in choices(crashed)
    current = logs(cluster, query=crashed.other_run)
    assert current.rows == ("starting again",) and "Previous run" in choices(current)
    assert logs(cluster, query=current.other_run).rows == (ERROR,)


def test_a_container_that_never_restarted_has_no_previous_run():
    cluster = shop().logging("web", "listening")
    assert "no previous run" in said(logs(cluster, previous=True))
    assert logs_read(cluster) == [("web-0", "app", False)]


@pytest.mark.parametrize(
    ("scenario", "reason", "choice"),
    [
        ("image_tag_typo", "has never started (`ImagePullBackOff`)", "Old pod"),
        ("command_is_not_in_the_image", "is empty", "Events"),
        ("crd_absent", "It has no pod", "Events"),
        ("failed_hook_deletes_itself", "`Job/migrate`, has no current pod", "Events"),
        ("old_pods_fill_the_quota_that_their_replacements_need", "`Deployment/web`, has no current pod", "Old pod"),
        ("cluster_is_down", "could not read which pods it has", "Check again"),
        ("child_app_is_the_one_that_fails", "Its child apps have the pods", "-child"),
    ],
)
def test_it_says_why_there_is_no_log(scenario, reason, choice):
    report = report_logs(Facts(recorded(scenario)))
    assert reason in said(report)
    assert choice in " ".join(choices(report))


def test_a_sound_log_is_not_passed_off_as_that_of_the_fault():
    cluster = shop().logging("web", "listening")
    cluster.own.remove(cluster.pod("shop-worker"))
    cluster.health["shop-worker"] = "Degraded"
    words = said(logs(cluster))
    assert "listening" in words and "What is in trouble, `Deployment/shop-worker`, has no current pod" in words
    assert "in trouble" not in said(logs(cluster, "web"))


def test_a_hidden_child_is_no_choice():
    snapshot = recorded("child_app_is_the_one_that_fails")
    report = report_logs(Facts(without_apps(snapshot, named_apps(snapshot))))
    assert "-child" not in report.model_dump_json()
    assert "child apps that you may not see" in said(report)


@pytest.mark.parametrize(
    ("topic", "outcome", "detail", "reason", "offers_others"),
    [
        (Topic.LOG, Outcome.DENIED, "Denied.", "`p, role:argo-why-read, logs, get, default/*, allow`", False),
        (Topic.LOG, Outcome.NOT_ASKED, LOGS_ARE_OFF, "turned off (`answers.log_excerpts`", False),
        (Topic.LOG, Outcome.TIMED_OUT, "No answer came.", "No answer came. By hand: `kubectl -n shop logs web-0", True),
        (Topic.OBJECT, Outcome.ABSENT, "", "has just been deleted", True),
        (Topic.OBJECT, Outcome.FAILED, "It broke.", "could not read pod `web-0`. It broke.", True),
    ],
)
def test_a_read_that_fails_is_explained(topic, outcome, detail, reason, offers_others):
    cluster = shop().crashing("web", ERROR)
    cluster.failures[topic] = {"outcome": outcome, "detail": detail, "data": None}
    report = logs(cluster)
    assert reason in said(report)
    assert bool(report.others) == offers_others
    # Without its pod, the log's redactor would not know the pod's secrets.
    assert bool(logs_read(cluster)) == (topic is Topic.LOG)


def test_a_long_log_goes_in_the_thread_with_its_error_in_view():
    report = logs(crashing("starting", ERROR, *(f"\x1b[32mclosing connection {n}\x1b[0m" for n in range(100))))
    headline, lines = messages(report)
    assert "connection refused" in json.dumps(headline.blocks) and "closing" not in json.dumps(headline.blocks)
    assert report.rows[:3] == (ERROR, "… 80 lines …", "closing connection 80")
    assert "closing connection 99\\n```" in json.dumps(lines.blocks)
    (alone,) = messages(report, in_thread=True)
    assert "closing connection 99" in json.dumps(alone.blocks)


def test_a_short_log_is_one_message_and_repeats_are_counted():
    report = logs(crashing(*["retrying"] * 150, ERROR))
    assert len(messages(report)) == 1
    assert (report.rows, report.older) == (("retrying  (×150)", ERROR), None)


def test_older_pages_join_up_while_the_log_grows_and_end_at_the_bound():
    cluster = shop().logging("web", *(f"request {n}" for n in range(1500)))
    lines, report = cluster.logs["web-0"], logs(cluster)
    seen = list(report.rows)
    while report.older:
        lines += [f"request {len(lines) + n}" for n in range(7)]
        assert parse(str(question := logs_question(report.app, report.older))) == question
        report = logs(cluster, query=report.older)
        seen[:0] = report.rows
    assert seen == lines[-MOST_LINES:1500]
    assert "I go back no further; `kubectl -n shop logs web-0 -c app` shows the rest." in said(report)


def test_older_lines_of_another_run_are_not_passed_off_as_the_same():
    cluster = crashing(*(f"first run {n}" for n in range(50)))
    older = logs(cluster).older
    assert "do not join on" in said(logs(cluster.logging("web", *(f"second run {n}" for n in range(50))), query=older))


def test_more_of_a_short_log_says_that_there_is_none():
    assert "I have no older line" in said(logs(crashing(ERROR), older=True))


@pytest.mark.parametrize("line", ["<!channel> & ``` *x* " * 80, "<a>&</a>" * 9, '"\\' * 200, "🔥" * 480])
def test_any_log_stays_text_and_keeps_its_end(line):
    cluster = TalkingCluster(*(deployment(f"{'long-' * 10}{n}") for n in range(40)))
    cluster.crashing("long-" * 10 + "0", *(f"{n} {line}" for n in range(150)), "the end")
    report = logs(cluster)
    assert (len(report.others), report.unlisted) == (MOST_CHOICES, 39 - MOST_CHOICES)
    assert "the end\n```" in said(report, in_thread=True)
    for each in (report, logs(cluster, query=report.older)):
        assert "<" not in said(each, in_thread=True)


@pytest.mark.parametrize(
    ("typed", "subject", "arguments"),
    [
        ("for the app `checkout`?", "checkout", ""),
        ("checkout app", "checkout", "app"),
        ("checkout Worker -c envoy --previous", "checkout", "worker envoy previous"),
        ("from the previous run of checkout", "checkout", "previous"),
        ("checkout --tail 100", "checkout", ""),
        ("older lines of checkout", "checkout", "more"),
        ("argocd/more container/previous", "argocd/more", "container/previous"),
    ],
)
def test_parsing(typed, subject, arguments):
    assert (parsed(typed).subject, parsed(typed).arguments) == (subject, tuple(arguments.split()))


def test_without_an_app_the_rest_is_kept_for_the_thread():
    with pytest.raises(AppMissingError) as raised:
        parsed("previous more please")
    assert raised.value.question.arguments == ("previous", "more")


@pytest.mark.parametrize(("typed", "cause"), [("a b c d", "got 3 names"), ("a ../../b", "is not the name of")])
def test_bad_input_is_named(typed, cause):
    with pytest.raises(InputError, match=cause):
        parsed(typed)


_WORDS = ["app", "web", "pod/web-0", "-p", "current", "more", "more:20:0a1b2c", "more:x", "of", "7", "`X`", "é", "a/b"]


@given(st.lists(st.sampled_from(_WORDS) | st.text(max_size=5), max_size=5))
def test_a_question_s_text_parses_to_itself(words):
    try:
        question = parsed(" ".join(words))
    except InputError:
        return
    assert parsed(re.sub("^logs", "", str(question))) == question


def test_each_query_has_its_own_place_in_the_cache():
    teams = [Team(projects=("*",), channels=("C1",))]
    policy = AccessPolicy(teams, SimpleNamespace(workspace="T1", reason_for_privacy=lambda _: ""))
    answerer = Answerer(RecordedInstance.shipped(), policy, BestEffortStore.embedded(), cache_seconds=600)
    with (
        closing(answerer),
        patch.object(RecordedApp, "collect", autospec=True, side_effect=RecordedApp.collect) as collect,
    ):
        for text in ("payments", "payments web", "payments previous", "payments more", "payments web"):
            request = Request(asker=Asker(user="U1", workspace="T1", channel="C1"), text=f"logs {text}")
            answerer.handle(request, notifier := Mock(Notifier))
            assert "password authentication failed" in said(notifier.answer.call_args.args[0].report)
        assert collect.call_count == 4
