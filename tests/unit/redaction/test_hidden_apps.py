"""Apps that the asker may not see are left out of a snapshot."""

import random
import string

import pytest

from diagnostics.analysis.hidden_apps import HIDDEN_APP, named_apps, without_apps
from diagnostics.engine import diagnose
from diagnostics.fleet.app_state import app_state_of
from diagnostics.model.snapshot import Outcome, Read, Reading, Topic
from diagnostics.reports.finding import finding_of
from diagnostics.views.facts import Facts
from handlers.commands.registry import PLANS
from handlers.incidents.observation import Observation
from tests.support.recordings import Edit, recorded


def alone(snapshot):
    return without_apps(snapshot, named_apps(snapshot))


def every_answer(snapshot):
    return "".join(plan(Facts(snapshot)).model_dump_json() for plan in PLANS.values())


@pytest.mark.parametrize(
    ("scenario", "suffix"),
    [
        ("two_apps_own_one_resource", "-other"),
        ("sync_refuses_a_shared_resource", "-other"),
        ("two_apps_are_each_other_s_child", "-other"),
        ("child_lacks_its_namespace", "-parent"),
        ("app_deploys_a_set_that_repeats_a_name", "-twin"),
        ("rolling_sync_is_blocked_by_a_broken_canary", "-canary"),
    ],
)
def test_no_answer_names_a_hidden_app(scenario, suffix):
    snapshot = recorded(scenario)
    other = snapshot.app.name + suffix
    assert other in every_answer(snapshot)
    assert other not in every_answer(alone(snapshot))


def test_a_shared_resource_is_still_diagnosed_without_the_other_app_s_name():
    cause = diagnose(alone(recorded("two_apps_own_one_resource"))).causes[0]
    assert cause.summary == "This app and another app, which you may not see, both claim `ConfigMap/settings`."


@pytest.mark.parametrize("label", ["app.kubernetes.io/instance", "argocd.argoproj.io/instance"])
def test_a_parent_that_tracks_by_label_is_not_named(label):
    edit = Edit("child_lacks_its_namespace")
    edit.body["application"]["metadata"] |= {"annotations": {}, "labels": {label: "platform_secret-root"}}
    assert "secret-root" in every_answer(edit.snapshot())
    assert ("platform", "secret-root") in named_apps(edit.snapshot())
    assert "secret-root" not in every_answer(alone(edit.snapshot()))


def test_an_object_that_has_a_hidden_app_s_name_keeps_it():
    edit = Edit("image_tag_typo").condition(
        "SharedResourceWarning", "Deployment/web is part of a different application: web"
    )
    whole, shown = edit.diagnosis(), diagnose(alone(edit.snapshot()))
    assert [cause.resource for cause in shown.causes] == [cause.resource for cause in whole.causes]
    assert f"Deployment/web is part of a different application: {HIDDEN_APP}" in shown.model_dump_json()


def test_any_valid_name_is_found_and_hidden_whole():
    chance = random.Random(12)
    for _ in range(100):
        middle = "".join(chance.choices(string.ascii_lowercase + string.digits + ".-", k=chance.randrange(40)))
        namespace, name = chance.choice(["", "team-b"]), f"zq{middle}qz"
        qualified = f"{namespace}{chance.choice('/_')}{name}" if namespace else name
        message = chance.choice(
            [
                f"Service/web is part of applications argocd/own and {qualified}",
                f"Service/web is part of applications {qualified} and own",
                f'annotation "{qualified}:apps/Deployment:shop/web" differs',
            ]
        )
        snapshot = Edit("healthy").condition("SharedResourceWarning", message).snapshot()
        assert (namespace or "argocd", name) in named_apps(snapshot)
        (condition,) = without_apps(snapshot, {(namespace or "argocd", name)}).application["status"]["conditions"]
        assert condition["message"] == message.replace(qualified, HIDDEN_APP)


def test_a_parent_of_hidden_children_is_not_healthy_and_says_only_that_they_exist():
    diagnosis = diagnose(alone(recorded("child_app_is_the_one_that_fails")))
    assert (diagnosis.verdict, diagnosis.causes) == ("unknown", ())
    assert diagnosis.unseen == (
        "It has child apps that you may not see. This answer says nothing about them, good or bad.",
    )


def test_a_hidden_parent_or_sibling_is_no_hidden_child():
    for scenario in ("child_lacks_its_namespace", "rolling_sync_is_blocked_by_a_broken_canary"):
        assert not alone(recorded(scenario)).hides_children


def test_the_watcher_takes_a_parent_of_hidden_children_for_well_and_not_for_unreadable():
    facts = Facts(alone(recorded("child_app_is_the_one_that_fails")))
    sighting = Observation(
        pulse=app_state_of(facts.snapshot.app, facts.app),
        finding=finding_of(facts, diagnose(facts.snapshot)),
        complete=True,
        at=facts.now,
        since=facts.now,
        channel="C1",
    )
    assert (sighting.well, sighting.sick, sighting.unreadable) == (True, False, False)


@pytest.mark.parametrize("deed", ["created", "updated", "Deleted"])
def test_an_application_set_s_events_name_no_hidden_app_even_if_it_is_in_no_list(deed):
    snapshot = recorded("app_deploys_a_set_that_repeats_a_name")
    (node,) = Facts(snapshot).tree.nodes
    event = {"involvedObject": {"uid": node.ref.uid}, "reason": deed, "message": f'{deed} Application "payroll"'}
    events = Reading(read=Read(topic=Topic.EVENTS, target=node.ref), outcome=Outcome.FOUND, data=[event])
    snapshot = snapshot.but(readings=(*snapshot.readings, events))
    assert "payroll" in every_answer(snapshot)
    assert "payroll" not in every_answer(alone(snapshot))
