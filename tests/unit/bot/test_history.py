"""`history` claims health only with evidence, shows versions, and tells a rollback from a re-sync."""

import copy
from types import SimpleNamespace

import pytest

from bot.demo.standin.slack import words_of
from bot.render.reports.history import render_history
from diagnostics.analysis.versions import changed_versions
from diagnostics.model.doc import Doc
from diagnostics.reports.history import report_history
from diagnostics.views.facts import Facts
from handlers.apps.deploy_history import DeployHistory
from handlers.commands.question import Question
from handlers.storage.best_effort import BestEffortStore
from tests.support.conversation import ask
from tests.support.recordings import Edit, recorded
from tests.support.shop import CLAIM, SHOP


def words(edit):
    report = report_history(Facts(edit.snapshot()))
    return words_of(render_history(report, Question(verb="history", subject="a"), edit.now)[0])


def rows(edit):
    return [line for line in words(edit).splitlines() if line[0] in "✅❌⚠⏳⚪"]


def deployed(*revisions, automated=False, **request):
    """A healthy app with a deploy of each of these, an hour apart, of which no event is left."""
    edit = Edit("healthy").later(days=1).answer("app-events", None, [])
    [first], entries = edit.status["history"], []
    for number, letter in enumerate(revisions):
        at = edit.ago(3600 * (len(revisions) - number))
        entries.append(copy.deepcopy(first) | {"id": number, "revision": letter * 40})
        entries[-1] |= {"deployStartedAt": at, "deployedAt": at}
    entries[-1]["initiatedBy"] = {"automated": True} if automated else {"username": "sam"}
    operation = edit.status["operationState"]
    operation |= {"startedAt": at, "finishedAt": at}
    operation["operation"] |= request
    operation["syncResult"]["revision"] = edit.status["sync"]["revision"] = entries[-1]["revision"]
    edit.status |= {"history": entries, "reconciledAt": edit.ago(0)}
    edit.status["health"]["lastTransitionTime"] = at
    return edit


def test_a_deploy_that_broke_the_app_has_its_version_and_no_tick():
    edit = Edit("image_tag_typo")
    assert rows(edit) == ["❌ `web 1.4.l` (`2e6c119`) · failing now", "✅ `web 1.4.0` (`3cbfa00`) · was healthy"]
    assert "does not exist" in words(edit)
    assert rows(edit.lose("app-events").lose("change")) == [
        "❌ `2e6c119` · failing now",
        "⚪ `3cbfa00` · health not known",
    ]
    assert "could not render 1 deploy" in words(edit)


@pytest.mark.parametrize(
    ("name", "sign", "state"),
    [
        ("healthy", "✅", "healthy now"),
        ("nobody_pressed_sync", "✅", "healthy now"),
        ("generator_breaks_under_a_healthy_app", "✅", "healthy now"),
        ("cloud_refuses_the_provider_while_argo_says_healthy", "❌", "failing now"),
        ("policy_refuses_the_pods", "❌", "failing now"),
        ("still_within_its_startup_allowance", "⏳", "not ready yet"),
        ("canary_waits_for_a_person", "⏳", "Suspended now"),
        ("hook_still_runs", "⏳", "syncing now"),
        ("fix_is_in_git_but_the_old_sync_is_retried_for_ever", "⏳", "failed, being retried"),
        ("migration_fails", "❌", "failed, no object applied"),
        ("smoke_test_fails_after_the_deploy", "❌", "failed, 1 object applied"),
        ("sync_was_terminated_during_its_hook", "❌", "terminated, no object applied"),
    ],
)
def test_the_newest_row(name, sign, state):
    row = rows(Edit(name))[0]
    assert (row[0], row.partition(" · ")[2]) == (sign, state)


def test_health_is_not_confirmed_where_the_app_could_not_be_read():
    assert rows(Edit("healthy").lose("tree"))[0].endswith("health not confirmed")


def test_the_bot_s_own_record_outlasts_the_events():
    record = DeployHistory(BestEffortStore.embedded())
    for revisions, health in (("a", "Healthy"), ("ab", "Healthy"), ("ab", "Degraded")):
        earlier = deployed(*revisions)
        earlier.status["health"]["status"] = health
        app = SimpleNamespace(id=recorded("healthy").app, application=earlier.body["application"])
        record.note(app, healthy=health == "Healthy", failing=health != "Healthy")
    edit = deployed(*"abcd")
    edit.body["history"] = record.history(app)
    assert rows(edit)[1:] == [
        "⚪ `ccccccc` · health not known",
        "❌ `bbbbbbb` · was failing",
        "✅ `aaaaaaa` · was healthy",
    ]


def test_a_fault_behind_healthy_is_remembered_after_the_next_deploy(simulation, fleet, slack):
    def deploy_again(body):
        history = body["application"]["status"]["history"]
        history.append(history[-1] | {"id": 1, "revision": "b" * 40})

    fleet.set("checkout", CLAIM)
    ask(slack, "why checkout", 2, channel=SHOP)
    fleet.set("checkout", "healthy", edit=deploy_again)
    replay = fleet.apps["checkout"].collect

    def collect(plan, deadline):
        """A plan brings the bot's record into the snapshot."""
        plan(facts := Facts(replay(plan, deadline)))
        return facts.snapshot

    fleet.apps["checkout"].collect = collect
    assert "was failing" in ask(slack, "history checkout", channel=SHOP).words


@pytest.mark.parametrize(("restarts", "sign"), [(1, "✅"), (3, "⚪")])
def test_a_healthy_moment_between_crashes_earns_no_tick(restarts, sign):
    edit = deployed(*"ab")
    changes = ["Progressing -> Healthy", "Healthy -> Progressing"] * restarts
    events = [
        {"lastTimestamp": edit.ago(5000 - index), "message": f"Updated health status: {change}"}
        for index, change in enumerate(changes[:-1])
    ]
    assert rows(edit.answer("app-events", None, events))[1][0] == sign


@pytest.mark.parametrize(
    ("revisions", "automated", "newest", "rolled_back"),
    [
        ("aba", False, "↩️ *Rollback* to `aaaaaaa`", "b"),
        ("aba", True, "↩️ Back to `aaaaaaa`", "b"),
        ("abba", False, "↩️ *Rollback* to `aaaaaaa`", "bb"),
        ("abca", False, "↩️ *Rollback* to `aaaaaaa`", "c"),
        ("abb", False, "Re-sync of `bbbbbbb`", ""),
        ("abab", False, "Re-sync of `bbbbbbb`", "b"),
        ("abaa", False, "Re-sync of `aaaaaaa`", "b"),
    ],
)
def test_a_rollback_is_marked_and_a_re_sync_is_not(revisions, automated, newest, rolled_back):
    edit = deployed(*revisions, automated=automated)
    edit.body["history"] = {"healthy_deploys": list(range(len(revisions)))}
    found = rows(edit)
    assert newest in found[0]
    undone = [row for row in found if row.endswith("rolled back")]
    assert "".join(row.split("`")[1][0] for row in undone) == rolled_back
    assert not any("✅" in row for row in undone)


def test_the_bot_s_rollback_after_a_failed_sync_names_its_approver():
    info = [{"name": "Rolled back from", "value": "b" * 40}, {"name": "Approved in Slack by", "value": "Sam"}]
    edit = deployed(*"aa", info=info)
    assert "*Rollback* to `aaaaaaa`" in rows(edit)[0]
    assert "by me, approved by `Sam` · as deployed at " in words(edit)
    assert "rolled back" not in rows(edit)[1]


@pytest.mark.parametrize(("event", "label"), [("rollback to 0", "*Rollback*"), ("sync to main", "Re-sync")])
def test_only_its_event_tells_such_a_rollback_by_hand_from_an_apply_only_sync(event, label):
    edit = deployed(*"aa", sync={"syncStrategy": {"apply": {}}})
    edit.answer("own-events", None, [{"lastTimestamp": edit.ago(3600), "message": f"sam initiated {event}"}])
    assert label in rows(edit)[0]


def test_a_sync_of_some_objects_is_in_no_history_and_is_shown():
    edit = deployed("a", sync={"resources": [{"kind": "Deployment", "name": "web"}]})
    edit.status["operationState"]["syncResult"]["revision"] = "b" * 40
    assert rows(edit)[0].startswith("⚪ `bbbbbbb` · partial sync, ")


def parameter(name, value):
    return {"helm": {"parameters": [{"name": name, "value": value}]}}


@pytest.mark.parametrize(
    ("source", "changes"),
    [
        (lambda v: {"chart": "redis", "targetRevision": v}, [("redis", "1.0.0", "1.1.0")]),
        (lambda v: {"targetRevision": f"v{v}"}, [("", "v1.0.0", "v1.1.0")]),
        (lambda v: parameter("api.image.tag", v), [("api", "1.0.0", "1.1.0")]),
        (lambda v: {"helm": {"valuesObject": {"image": {"tag": v}}}}, [("", "1.0.0", "1.1.0")]),
        (
            lambda v: {"kustomize": {"images": ["db:9", f"web=r.example:5000/shop/web:{v}"]}},
            [("web", "1.0.0", "1.1.0")],
        ),
        (lambda v: parameter("password.image.tag", v), []),
        (lambda v: parameter("replicas", v[2]), []),
    ],
)
def test_versions_in_the_application_s_own_settings(source, changes):
    earlier, later = (Doc({"revision": each, "source": source(each)}) for each in ("1.0.0", "1.1.0"))
    assert changed_versions(Facts(recorded("healthy")), earlier, later) == changes
