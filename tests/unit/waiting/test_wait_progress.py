"""How far a revision has come, on recordings that are edited into each moment of a deploy."""

import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.patches import argo_object
from diagnostics.errors import InputError
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Outcome
from diagnostics.rules.source.errors import classify
from diagnostics.sources.argocd.render_match import render_match
from diagnostics.sources.collector import give_up
from diagnostics.views.facts import Facts
from diagnostics.waiting import faults
from diagnostics.waiting.application_sets import GENERATOR_LAG
from diagnostics.waiting.model import Goal, checked_revision
from diagnostics.waiting.progress import Depth, progress_of
from diagnostics.waiting.sources import authored_revisions, synced_revisions
from tests.support.recordings import NAMES, Edit, diagnosed, recorded

MINE, OTHER, BASE = "a" * 40, "b" * 40, "c" * 40
IMAGE, REPLICAS = {"apps/Deployment/shop/web": ["image"]}, {"apps/Deployment/shop/web": ["replicas"]}
BOTH = {"apps/Deployment/shop/web": ["image", "replicas"]}
A_PERSONS_CHOICE = {"manual-sync-needed", "prune-confirmation", "rollout-paused", "prune-needed"}


class Moment(Edit):
    @property
    def at(self):
        return self.status["sync"]["revision"]

    def read(self, data, **read):
        self.body["readings"].append({"read": read, "outcome": "found", "data": data})
        return self

    def renders(self, before, after, fields, **marks):
        return self.read({"fields": fields} | marks, topic="render-match", before=[before], after=[after])

    def dated(self, **ages):
        for revision, age in ((self.at, ages["at"]), (MINE, ages["mine"])):
            self.read({"date": self.ago(age)}, topic="commit", revision=revision)
        return self

    def deployed(self, *revisions):
        last = self.status["history"][-1]
        self.status["history"] = [last | {"id": index, "revision": each} for index, each in enumerate(revisions)]
        return self

    def moved_to(self, revision, sync="OutOfSync"):
        """Argo CD has seen a push, and has not synced it yet."""
        self.status["sync"].update(revision=revision, status=sync)
        self.body["application"]["spec"]["syncPolicy"] = {"automated": {}}
        return self

    def progress(self, revision, **goal):
        return progress(self.snapshot(), Goal(revision=revision, **goal))


def progress(snapshot, goal):
    """What the recording lacks counts as out of reach."""

    def plan(facts):
        return progress_of(facts, goal, Depth.CAUSES)

    found = plan(facts := Facts(snapshot))
    return plan(Facts(give_up(facts, plan, Outcome.NOT_ASKED, "Not recorded."))) if facts.wanted else found


def ending(found):
    return found.verdict, found.arrival.match


def test_of_the_revision_that_runs_it_never_says_healthy_where_why_does_not():
    differing = {}
    for name in NAMES:
        app, diagnosis = Facts(recorded(name)).app, diagnosed(name)
        revisions = authored_revisions(app, synced_revisions(app)) if app.sync != "Unknown" else []
        found = progress(recorded(name), Goal(revision=next(iter(revisions), ""), looked=True))
        causes = [cause for cause in diagnosis.causes if not cause.harmless]
        if found.verdict == "healthy" and all(has_trait(cause, Trait.LEAVES_DEPLOY_LIVE) for cause in causes):
            assert not causes or app.health == "Healthy", name
        elif found.verdict == "wait" and "is waiting to go live" in found.summary:
            assert {cause.id for cause in found.causes} <= A_PERSONS_CHOICE, name
        elif found.verdict != diagnosis.verdict:
            differing[name] = found.verdict
        elif found.causes:
            assert found.causes[0].id in [cause.id for cause in causes], name
    # Its image is the previous revision's fault, and the window will open.
    assert differing == {"no_image_and_a_closed_window": "wait"}


def test_a_revision_that_argo_cd_has_not_seen_is_neither_live_nor_to_blame():
    for name in ("healthy", "image_tag_typo", "migration_fails"):
        moment = Moment(name)
        found = moment.renders(moment.at, MINE, IMAGE).progress(MINE)
        assert (*ending(found), found.patience, found.needs_diagnosis) == ("wait", "pending", None, False)


@pytest.mark.parametrize("name", ["healthy", "image_tag_typo", "migration_fails", "memory_limit_too_low"])
def test_between_the_push_and_its_sync_the_previous_revision_decides_nothing(name):
    assert Moment(name).moved_to(MINE).progress(MINE).verdict == "wait"


def test_a_synced_and_healthy_app_whose_hook_still_runs_is_not_done():
    moment = Moment("healthy")
    moment.status["operationState"].update(phase="Running", finishedAt=None, startedAt=moment.ago(5))
    assert moment.progress(moment.at).verdict == "wait"


def test_a_commit_about_something_else_does_not_hide_a_failed_hook():
    moment = Moment("healthy")
    failed = moment.at
    moment.status["operationState"].update(phase="Failed", message="one or more synchronization tasks failed")
    moment.moved_to(MINE, "Synced")
    assert moment.progress(MINE).verdict == "unknown"
    found = moment.renders(MINE, failed, {}).progress(MINE)
    assert (found.verdict, "sync did not succeed" in found.summary) == ("intervene", True)
    assert moment.renders(MINE, failed, IMAGE).progress(MINE).verdict == "healthy"


def test_a_status_from_before_an_edit_of_the_application_does_not_count():
    moment = Moment("healthy")
    moment.body["application"]["spec"]["source"]["targetRevision"] = "next"
    assert ending(moment.progress("next", looked=True)) == ("wait", "pending")
    moment = Moment("healthy")
    moment.body["application"]["spec"]["source"]["kustomize"] = {"images": ["web:2"]}
    assert ending(moment.progress("", looked=True)) == ending(moment.progress(moment.at)) == ("wait", "pending")


def test_a_rollback_of_the_awaited_revision_ends_the_wait_and_a_pending_sync_does_not():
    moment = Moment("nobody_pressed_sync")
    found = moment.progress(moment.at)
    assert (found.verdict, found.patience) == ("wait", None)
    before = moment.status["history"][-1]["revision"]
    found = moment.deployed(before, moment.at, before).progress(moment.at)
    assert (found.verdict, found.patience) == ("intervene", faults.BRIEF)


def test_a_deployed_revision_is_live_while_a_later_one_awaits_its_sync():
    moment = Moment("nobody_pressed_sync")
    live = moment.status["history"][-1]["revision"]
    found = moment.renders(moment.at, live, IMAGE).progress(live, looked=True)
    assert (found.verdict, "has not been synced yet" in found.summary) == ("healthy", True)


@pytest.mark.parametrize(
    ("name", "patience"),
    [
        ("image_tag_typo", faults.BRIEF),
        ("deploy_adds_a_flag_that_the_program_lacks", faults.PASSING),
        ("no_node_is_big_enough", faults.PASSING),
        ("fix_is_in_git_but_the_old_sync_still_waits", faults.PASSING),
        ("harmless_commit_follows_the_harmful_one", faults.BACK_OFF),
        ("rolling_sync_is_blocked_by_a_broken_canary", faults.BACK_OFF),
    ],
)
def test_how_long_a_fault_may_last(name, patience):
    moment = Moment(name)
    found = moment.progress(moment.at)
    assert (found.verdict, found.patience) == ("intervene", patience)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("canary_waits_for_a_person", "paused"),
        ("prune_waits_for_a_yes", "confirm"),
        ("fix_is_in_git_but_nobody_synced_it", "nobody has synced it"),
    ],
)
def test_it_says_what_a_person_has_yet_to_do_and_waits_for_that(name, words):
    moment = Moment(name)
    found = moment.progress(moment.at)
    assert (found.verdict, found.patience, words in found.summary) == ("wait", None, True)


def test_no_fault_of_the_pods_or_of_a_finished_sync_counts_against_a_revision_that_was_not_synced():
    judged, blamed = 0, set()
    for name in NAMES:
        app = Facts(recorded(name)).app
        is_plain = app.sync != "Unknown" and len(app.sources) == 1 and not (app.busy or app.deleted or app.is_hydrated)
        if is_plain and (app.health == "Degraded" or app.operation.failed):
            found = Moment(name).moved_to(MINE).progress(MINE)
            assert found.verdict != "healthy", name
            judged += 1
            blamed |= {found.fault} if found.verdict == "intervene" else set()
    assert judged > 50 and blamed <= {"source-misconfigured", "shared-resource", "duplicate-resource", "prune-needed"}


def test_a_pod_from_before_the_sync_gets_no_more_than_one_back_off():
    moment = Moment("harmless_commit_follows_the_harmful_one").later(seconds=faults.BACK_OFF.total_seconds() + 1)
    assert moment.progress(moment.at).patience == faults.PASSING


def test_an_old_sync_that_is_running_out_of_retries_is_waited_out():
    moment = Moment("fix_is_in_git_but_the_old_sync_is_retried_for_ever")
    assert moment.progress(moment.at).patience == faults.PASSING
    moment.status["operationState"]["operation"]["retry"]["limit"] = 5
    found = moment.progress(moment.at)
    assert (found.verdict, found.patience, "use up its retries" in found.summary) == ("wait", None, True)


def test_an_outage_of_the_git_host_gets_time_to_pass():
    found = Moment("git_host_is_down").progress(MINE, looked=True)
    assert (found.fault, found.patience) == ("repo-unreachable", faults.BACK_OFF)


def test_an_earlier_render_error_counts_only_once_argo_cd_has_looked_again():
    assert Moment("yaml_is_malformed").progress(MINE).verdict == "wait"
    assert Moment("yaml_is_malformed").progress(MINE, looked=True).fault == "render-failed"


def test_a_yaml_error_is_known_without_the_controllers_prefix():
    assert classify('Failed to unmarshal "a.yaml": failed to unmarshal manifest: yaml: line 6').id == "render-failed"


@pytest.mark.parametrize(
    ("marks", "goal", "ages", "expected"),
    [
        ({}, {}, (60, 0), ("healthy", "unchanged")),
        ({}, {}, (0, 60), ("healthy", "later")),
        ({"hidden": True}, {}, (0, 60), ("wait", "pending")),
        ({"hidden": True}, {"looked": True}, (0, 60), ("healthy", "later")),
        ({"hidden": True}, {"looked": True}, (60, 0), ("wait", "pending")),
        ({"ofCommit": True}, {"looked": True}, (0, 60), ("unknown", "unproven")),
    ],
)
def test_equal_renders_prove_only_what_they_show(marks, goal, ages, expected):
    moment = Moment("healthy")
    moment.renders(moment.at, MINE, {}, **marks).dated(at=ages[0], mine=ages[1])
    assert ending(moment.progress(MINE, **goal)) == expected


@pytest.mark.parametrize(
    ("since", "overall", "expected", "words"),
    [
        (REPLICAS, {"apps/Deployment/shop/web": ["image", "replicas"]}, ("healthy", "later"), "has followed it."),
        (IMAGE, IMAGE, ("healthy", "later"), "set some of the same fields again"),
        (BOTH, REPLICAS, ("intervene", "undone"), "has been reverted"),
    ],
)
def test_a_revision_in_the_history_counts_unless_it_was_reverted(since, overall, expected, words):
    moment = Moment("healthy")
    moment.deployed(BASE, MINE, moment.at).renders(BASE, MINE, IMAGE)
    found = moment.renders(moment.at, MINE, since).renders(BASE, moment.at, overall).progress(MINE)
    assert (ending(found), words in found.summary) == (expected, True)


def test_the_history_proves_nothing_while_a_push_is_unseen_or_after_going_back():
    moment = Moment("healthy")
    moment.deployed(moment.at, MINE, moment.at).renders(moment.at, MINE, IMAGE)
    assert ending(moment.progress(MINE)) == ("intervene", "undone")
    moment.deployed(BASE, MINE, moment.at).read(["Deployment/web"], topic="pending-render")
    assert ending(moment.progress(MINE)) == ("wait", "pending")


def test_a_commit_of_another_branch_is_never_taken_for_live():
    moment = Moment("healthy")
    moment.deployed(BASE, moment.at).renders(BASE, MINE, IMAGE).renders(moment.at, MINE, BOTH)
    moment.read({"date": moment.ago(600)}, topic="commit", revision=BASE)
    assert ending(moment.dated(at=60, mine=0).progress(MINE, looked=True)) == ("wait", "pending")
    assert ending(moment.dated(at=0, mine=60).progress(MINE, looked=True)) == ("unknown", "unproven")


@pytest.mark.parametrize(("age", "expected"), [(90, ("healthy", "later")), (30, ("unknown", "unproven"))])
def test_only_a_deploy_from_before_the_commit_shows_what_it_changes(age, expected):
    """One from after it has carried it, and the newest may be its revert."""
    moment = Moment("healthy")
    moment.deployed(BASE, moment.at).renders(BASE, MINE, {}).renders(moment.at, MINE, IMAGE).dated(at=0, mine=60)
    moment.read({"date": moment.ago(age)}, topic="commit", revision=BASE)
    assert ending(moment.progress(MINE, looked=True)) == expected


def test_a_chart_version_must_be_the_very_one():
    moment = Moment("healthy")
    chart = {"repoURL": "https://charts.example", "chart": "web", "targetRevision": "1.3.0"}
    moment.body["application"]["spec"]["source"] = chart
    moment.status["sync"].update(revision="1.3.0", comparedTo={"source": chart})
    moment.status["operationState"]["syncResult"]["revision"] = "1.3.0"
    moment.deployed("1.2.0", "1.3.0")
    assert ending(moment.progress("v1.3.0")) == ("healthy", "exact")
    assert ending(moment.progress("1.2.0", looked=True)) == ending(moment.progress("1.4.0")) == ("wait", "pending")
    assert ending(moment.progress(MINE)) == ("unknown", "not-found")


def test_a_tag_of_the_compared_commit_is_exact():
    moment = Moment("healthy")
    moment.read({"tags": ["v2"]}, topic="commit", revision=moment.at)
    assert ending(moment.progress("v2")) == ("healthy", "exact")
    assert moment.progress("v3").verdict == "wait"
    # Without Git it may be an earlier release, which did change the app.
    assert moment.renders(moment.at, "v1", {}).progress("v1").summary.startswith("`v1` is live and healthy. It renders")


def test_without_a_revision_an_unseen_push_is_waited_for_even_in_a_failing_app():
    moment = Moment("image_tag_typo").read(["Deployment/web"], topic="pending-render")
    assert ending(moment.progress("")) == ending(moment.progress("main")) == ("wait", "pending")
    assert Moment("healthy").lose("pending-render").progress("").verdict == "wait"
    assert ending(Moment("healthy").progress("")) == ("healthy", "newest")


def test_a_later_unseen_push_does_not_hold_up_a_live_revision():
    moment = Moment("healthy").read(["Deployment/web"], topic="pending-render")
    assert moment.diagnosis().causes[0].id == "stale-revision"
    assert moment.progress(moment.at).verdict == "healthy"


def test_without_git_a_generator_that_reads_the_repository_gets_time_to_poll():
    def generated(**application_set):
        moment = Moment("healthy")
        moment.body["application"]["metadata"]["ownerReferences"] = [{"kind": "ApplicationSet", "name": "fleet"}]
        target = argo_object(Facts(moment.snapshot()), "ApplicationSet", "fleet").model_dump()
        moment.read({"members": []} | application_set, topic="application-set", target=target)
        return moment.renders(moment.at, MINE, {})

    found = generated().progress(MINE)
    assert (found.verdict, "ApplicationSet" in str(found.unseen)) == ("healthy", False)
    moment = generated(generatorRepositories=[Facts(recorded("healthy")).app.sources[0].text("repoURL")])
    assert ending(moment.progress(MINE, looked=False)) == ("wait", "pending")
    for goal in ({"edited": True}, {"waited": GENERATOR_LAG}):
        found = moment.progress(MINE, **goal)
        assert (found.verdict, "Without Git I cannot tell" in found.unseen[0]) == ("healthy", True)


def test_a_failed_hydration_of_the_awaited_commit_ends_the_wait():
    moment = Moment("hydrator_may_not_push")
    moment.status["sourceHydrator"]["currentOperation"]["drySHA"] = MINE
    assert (moment.progress(MINE).fault, moment.progress(OTHER).verdict) == ("hydration-failed", "wait")
    assert moment.progress(MINE).patience < timedelta(minutes=2)


def test_renders_that_hold_a_secret_or_their_own_commit_are_marked():
    def side(revision, **body):
        return [revision], {("", body["kind"], "shop", "web"): Doc(body)}

    secret = {"kind": "Secret", "data": {"password": "++++++++"}}
    assert render_match(side(BASE, **secret), side(MINE, **secret), [])["hidden"]
    stamped = render_match(side(BASE, kind="Pod", image=BASE[:7]), side(MINE, kind="Pod", image=MINE[:7]), [])
    assert (stamped["ofCommit"], stamped["hidden"], list(stamped["fields"])) == (True, False, ["/Pod/shop/web"])
    assert not render_match(side(BASE, kind="Pod", image="1"), side(MINE, kind="Pod", image=BASE), [])["ofCommit"]


@given(st.text(max_size=300) | st.from_regex(r"[-\w./*~^ ]{1,12}", fullmatch=True))
def test_a_revision_is_refused_or_can_be_neither_an_option_nor_a_pattern(text):
    try:
        revision = checked_revision(text)
    except InputError as error:
        assert "revision" in error.cause
    else:
        assert revision.lower() == text.lower()
        assert not re.search(r"^-|^$|\.\.|[\s*?\[~^`]", revision)
