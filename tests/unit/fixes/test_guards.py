"""Every guard, in a state in which it refuses; and which fixes an answer offers."""

import ast
import json
import re
from functools import cache

import pytest

from diagnostics.engine import diagnose, explain
from diagnostics.fixes.catalogue import FIX_KINDS
from diagnostics.fixes.selection import fix_context
from diagnostics.fixes.steps.step import GuardError
from diagnostics.reports.fixes import report_fixes
from diagnostics.views.facts import Facts
from diagnostics.views.pause import PAUSE
from tests.lab.layout import PROJECT
from tests.support.pull_request_offers import git_answers
from tests.support.recordings import NAMES, Edit, recorded

TYPO, UNSYNCED, HEALTHY = "image_tag_typo", "nobody_pressed_sync", "healthy"
GROWN, RELABELLED = "stateful_set_storage_grown", "deployment_selector_changed"
HELD, LEFT_OVER = "finalizer_blocks_the_prune", "removed_from_git_but_not_pruned"
STUCK, SUPERSEDED = "stateful_set_keeps_its_broken_pod", "fix_is_in_git_but_the_old_sync_still_waits"
THROUGH_GIT = {"revert-pr", "patch-pr"}
"""No answer speaks of them unless a repository is listed."""
AUTO = {"automated": {}}
TRACKED = "argocd.argoproj.io/instance"


def spec(**fields):
    return lambda edit: edit.body["application"]["spec"].update(fields)


def metadata(**fields):
    return lambda edit: edit.body["application"]["metadata"].update(fields)


def live(kind, part, **fields):
    return lambda edit: [each["data"][part].update(fields) for each in edit.readings("object", kind)]


def lose(topic):
    return lambda edit: edit.lose(topic)


def option(kind, text, topic="diff"):
    def annotate(edit):
        entry = next(each for each in edit.status["resources"] if each["kind"] == kind)
        edit.readings(topic)[0]["data"]["options"].append(entry | {"options": text})

    return annotate


def holding(kind, status="Synced", group=""):
    def add(edit):
        entry = {"group": group, "version": "v1", "kind": kind, "namespace": edit.body["app"]["name"], "name": "data"}
        edit.status["resources"].append(entry | {"status": status})
        edit.readings("tree")[0]["data"]["nodes"].append(entry | {"uid": "1"})

    return add


def changing(*paths, total=0):
    def change(edit):
        found = edit.readings("diff")[0]["data"]["objects"][0]
        found["changes"] += [{"path": path, "live": "a", "desired": "b"} for path in paths]
        found["total"] = total or len(found["changes"])

    return change


def paused(*, revisions=None, seal=None):
    def pause(edit):
        note = {
            "automated": {"prune": True},
            "at": edit.ago(60),
            "seal": seal or edit.body["application"]["sourcesSeal"],
        }
        note["revisions"] = revisions or [edit.status["sync"]["revision"]]
        metadata(annotations={PAUSE: json.dumps(note)})(edit)

    return pause


def owned_by(kind):
    return metadata(ownerReferences=[{"kind": kind, "name": "fleet"}])


def redeployed(edit):
    edit.status["history"][-2]["revision"] = edit.status["sync"]["revision"]


def moved_folder(edit):
    edit.status["history"][-2]["source"]["path"] = "old"


def deleting(kind):
    return live(kind, "metadata", deletionTimestamp="2020-01-01T00:00:00Z")


def left_over_is_a(kind):
    def rename(edit):
        for entry in (*edit.status["resources"], *edit.nodes("ConfigMap")):
            entry["kind"] = kind if entry["name"] == "legacy" else entry["kind"]

    return rename


def finalizer_error(edit):
    target = edit.readings("object", "ConfigMap")[0]["read"]["target"]
    event = {"type": "Warning", "reason": "Failed", "message": "no bucket", "lastTimestamp": edit.ago(0)}
    edit.answer("events", target, [event | {"involvedObject": {"uid": target["uid"]}}])


def just_deleted(edit):
    found = edit.object("ConfigMap")
    found["finalizersAddedBy"] = [{"name": found["metadata"]["finalizers"][0], "manager": "velero"}]
    found["metadata"]["deletionTimestamp"] = edit.ago(1)


def operator_runs(edit):
    node = {
        "group": "apps",
        "kind": "Deployment",
        "name": "backup-operator",
        "uid": "1",
        "health": {"status": "Healthy"},
    }
    edit.readings("tree")[0]["data"]["nodes"].append(node)


def app_is_held(edit):
    metadata(finalizers=["dns.example.com/record"], deletionTimestamp=edit.ago(900))(edit)


def gone(kind):
    return lambda edit: [each.update(outcome="absent", data=None) for each in edit.readings("object", kind)]


def format_2_as_first_released(edit):
    del edit.readings("diff")[0]["data"]["options"]


def operation_is(phase):
    return lambda edit: edit.status["operationState"].update(phase=phase)


# Fix, scenario, words of the refusal, edits.
REFUSALS = [
    ("refresh", "argo_cd_was_told_not_to_look", "skip-reconcile"),
    ("hard-refresh", "chart_makes_a_random_password", "renders differently each time", spec(syncPolicy=AUTO)),
    ("sync", "deny_window", "never go around"),
    ("dry-run", "deny_window", "never go around"),
    ("sync", UNSYNCED, "could not read the sync windows", lose("windows")),
    ("sync", UNSYNCED, "could not read the manifests", lose("diff")),
    ("sync", UNSYNCED, "does not hold the objects' sync options", format_2_as_first_released),
    ("sync", SUPERSEDED, "A sync is running"),
    ("sync", "deletion_waits_for_a_yes", "being deleted"),
    ("sync", "repository_wants_credentials", "cannot compare"),
    ("sync", "everything_vanished_from_git", "source is empty"),
    ("sync", "rolling_sync_waits_for_a_slow_canary", "not this app's turn"),
    ("sync", "chart_makes_a_random_password", "`Secret/db` that may be generated"),
    ("sync", UNSYNCED, "`Secret/data` that may be generated", holding("Secret", "OutOfSync")),
    ("sync", GROWN, "applies to `StatefulSet/db`", option("StatefulSet", "Validate=false, Force=true")),
    ("sync", "claim_is_shrunk", "could lose data", spec(syncPolicy={"syncOptions": ["Replace=true"]})),
    ("dry-run", "claim_is_shrunk", "could lose data", option("PersistentVolumeClaim", "Replace=true")),
    ("sync-selected", HEALTHY, "No object differs"),
    ("sync-selected", "autoscaler_owns_replicas", "useless or harmful"),
    ("sync-selected", "chart_makes_a_random_password", "useless or harmful"),
    ("terminate", HEALTHY, "No sync is running"),
    ("terminate", SUPERSEDED, "terminated already", operation_is("Terminating")),
    ("rollback", HEALTHY, "no earlier deploy"),
    ("rollback", STUCK, "seen none of its earlier deploys healthy"),
    ("rollback", TYPO, "could not read the app's events", lose("app-events")),
    ("rollback", TYPO, "very one that runs", redeployed),
    ("rollback", TYPO, "source hydrator", spec(sourceHydrator={"drySource": {"path": "k8s"}})),
    ("rollback", TYPO, "another repository", moved_folder),
    ("rollback", TYPO, "`fleet`. Instead, set `containers", owned_by("ApplicationSet"), spec(syncPolicy=AUTO)),
    ("rollback", TYPO, "could not read the ApplicationSet", owned_by("ApplicationSet")),
    ("rollback", TYPO, "parent app `root`", metadata(labels={TRACKED: "root"}), spec(syncPolicy=AUTO)),
    ("rollback", TYPO, "could not read the manifests", lose("change")),
    ("rollback", TYPO, "never go around", lambda edit: edit.readings("windows")[0]["data"].update(canSync=False)),
    ("rollback", TYPO, "could lose data", holding("Namespace"), option("Namespace", "Replace=true", "change")),
    ("resume-auto-sync", HEALTHY, "No rollback of mine"),
    ("resume-auto-sync", UNSYNCED, "Git still holds", paused()),
    ("resume-auto-sync", UNSYNCED, "Git still holds", paused(seal="anotherkey.1")),
    ("resume-auto-sync", UNSYNCED, "what has changed in Git", paused(revisions=["a" * 40])),
    ("resume-auto-sync", "git_host_is_down", "cannot compare", paused()),
    ("restart-workload", LEFT_OVER, "runs no Deployment"),
    ("restart-workload", "deployment_is_paused", "is paused"),
    ("restart-workload", "stateful_set_updates_only_on_delete", "OnDelete"),
    ("restart-workload", GROWN, "scaled to zero"),
    ("restart-workload", HEALTHY, "not in the cluster", gone("Deployment")),
    ("restart-workload", HEALTHY, "is being deleted", deleting("Deployment")),
    ("delete-pod", LEFT_OVER, "has no pod"),
    ("delete-pod", "job_fails", "No controller would create"),
    ("delete-pod", STUCK, "deleted already", deleting("Pod")),
    ("restart-repo-server", HEALTHY, "find no workload"),
    ("restart-controller", HEALTHY, "could not read Argo CD's own workloads", lose("cluster")),
    ("prune", HEALTHY, "nothing that has left Git"),
    ("prune", "everything_vanished_from_git", "would delete them all"),
    ("prune", "object_left_git_but_forbids_its_own_pruning", "Its owners guard"),
    ("prune", LEFT_OVER, "Its owners guard", spec(syncPolicy={"syncOptions": ["Prune=confirm"]})),
    ("prune", LEFT_OVER, "every object in it", left_over_is_a("Namespace")),
    ("prune", LEFT_OVER, "every object in it", left_over_is_a("CustomResourceDefinition")),
    ("replace", "port_out_of_range", "nothing needs replacing"),
    ("replace", GROWN, "can delete their claims"),
    ("replace", "claim_is_shrunk", "never replace `PersistentVolumeClaim"),
    ("replace", RELABELLED, "would be deleted and not come back", lambda edit: edit.refuse(
        'Deployment.apps "web" is invalid: [spec.template.metadata.labels: Invalid value: {}: `selector` does not '
        "match template `labels`, spec.selector: Invalid value: {}: field is immutable]"
    )),
    ("replace", RELABELLED, "could not read how", lose("diff")),
    ("recreate-orphan", RELABELLED, "No sync of a StatefulSet"),
    ("recreate-orphan", GROWN, "would not take its pods back", changing("spec.selector.matchLabels.app")),
    ("recreate-orphan", GROWN, "empty disks", changing("spec.volumeClaimTemplates[0].metadata.name")),
    ("recreate-orphan", GROWN, "too much", changing(total=40)),
    ("remove-finalizer", HEALTHY, "No object waits"),
    ("remove-finalizer", HEALTHY, "of an Application", app_is_held),
    ("remove-finalizer", HELD, "No finalizer holds", live("ConfigMap", "metadata", finalizers=["foregroundDeletion"])),
    ("remove-finalizer", "pruned_claim_is_still_in_use", "Kubernetes itself releases"),
    ("remove-finalizer", HELD, "Crossplane", live("ConfigMap", "metadata", finalizers=["crossplane.io/in-use"])),
    ("remove-finalizer", HELD, "reports an error", finalizer_error),
    ("remove-finalizer", HELD, "could not read the events", lose("events")),
    ("remove-finalizer", "operator_was_deleted_before_the_objects_it_must_release", "Bring `Deployment/"),
    ("remove-finalizer", HELD, "probably `Deployment/backup-operator`", operator_runs),
    ("remove-finalizer", HELD, "may still be cleaning up", just_deleted),
    ("recreate-app", "generator_breaks_under_a_healthy_app", "managed by the ApplicationSet"),
    ("recreate-app", HEALTHY, "managed by `Platform/fleet`", owned_by("Platform")),
    ("recreate-app", HEALTHY, "delete hooks", metadata(finalizers=["post-delete-finalizer.argocd.argoproj.io"])),
    ("recreate-app", HEALTHY, "would set off a clean-up", metadata(finalizers=["dns.example.com/record"])),
    ("recreate-app", "secrets_in_helm_values", "may be secret"),
    ("recreate-app", "project_forbids_the_repository", "may not accept it again"),
    ("recreate-app", "chart_makes_a_random_password", "may be generated", spec(syncPolicy=AUTO)),
    ("recreate-app", SUPERSEDED, "A sync is running"),
    ("revert-pr", TYPO, "No entry under `git`", git_answers(pull_requests=False)),
    ("revert-pr", TYPO, "lacks `pull_requests`", git_answers(repository="https://other.example/deploy")),
    ("revert-pr", TYPO, "A later commit changed", git_answers(refused="A later commit changed that line.")),
    ("revert-pr", HEALTHY, "no fault", git_answers()),
    ("patch-pr", TYPO, "has no patch", git_answers()),
]  # fmt: skip


def case_after(scenario, *edits):
    edit = Edit(scenario)
    for change in edits:
        change(edit)
    facts = Facts(edit.snapshot())
    return fix_context(facts, explain(facts))


def plans(fix, scenario, *edits):
    case = case_after(scenario, *edits)
    return [FIX_KINDS[fix].plan(case, target) for target in FIX_KINDS[fix].targets(case)]


@cache
def refusal(index):
    fix, scenario, _, *edits = REFUSALS[index]
    with pytest.raises(GuardError) as caught:
        plans(fix, scenario, *edits)
    return caught


@pytest.mark.parametrize("index", range(len(REFUSALS)), ids=[f"{fix}: {words}" for fix, _, words, *_ in REFUSALS])
def test_a_guard_refuses(index):
    assert REFUSALS[index][2] in str(refusal(index).value)


@cache
def refusals_of_a_plan_that_no_longer_applies():
    """At a click, a plan is made anew for the object that was shown."""
    found = []
    for fix, scenario in (("prune", LEFT_OVER), ("replace", RELABELLED)):
        with pytest.raises(GuardError) as caught:
            FIX_KINDS[fix].plan(case_after(HEALTHY), plans(fix, scenario)[0].target)
        found.append(caught)
    return found


def test_every_guard_has_refused():
    caught = [*map(refusal, range(len(REFUSALS))), *refusals_of_a_plan_that_no_longer_applies()]
    reached = {(each.traceback[-1].path.name, each.traceback[-1].lineno + 1) for each in caught}
    guards = {
        (file.name, node.lineno)
        for file in PROJECT.glob("diagnostics/fixes/**/*.py")
        if file.parent.name != "steps"
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Raise)
    }
    assert guards == reached
    assert {fix for fix, *_ in REFUSALS} == FIX_KINDS.keys()


@pytest.mark.parametrize(
    ("fix", "scenario", "edit", "risk"),
    [
        ("hard-refresh", HEALTHY, spec(), "safe"),
        ("hard-refresh", HEALTHY, spec(syncPolicy=AUTO), "confirm"),
        ("sync", TYPO, spec(), "confirm"),
        ("sync", TYPO, spec(syncPolicy={"syncOptions": ["Replace=true"]}), "destructive"),
        ("sync", TYPO, option("Deployment", "Force=true"), "destructive"),
        ("rollback", TYPO, spec(), "confirm"),
        ("rollback", TYPO, option("Deployment", "Replace=true", "change"), "destructive"),
    ],
)
def test_the_risk_follows_the_app(fix, scenario, edit, risk):
    assert [plan.risk for plan in plans(fix, scenario, edit)] == [risk]


def test_a_partial_sync_leaves_out_what_a_whole_one_is_refused_for():
    (plan,) = plans("sync-selected", UNSYNCED, holding("Secret", "OutOfSync"))
    assert plan.steps[0].only
    assert "Secret" not in {ref.kind for ref in plan.steps[0].only}


def test_a_rollback_under_a_chart_s_owner_names_the_version():
    def versions(edit):
        for deploy, version in zip(edit.status["history"], ("1.0.0", "1.1.0"), strict=True):
            deploy["revision"] = edit.status["sync"]["revision"] = version
            deploy["source"]["chart"] = edit.body["application"]["spec"]["source"]["chart"] = "web"

    with pytest.raises(GuardError, match=r"set the chart's version \(`targetRevision`\) back to `1\.0\.0`"):
        plans("rollback", TYPO, versions, owned_by("ApplicationSet"), spec(syncPolicy=AUTO))


def test_advice_in_the_place_of_a_rollback_deletes_nothing_that_was_not_blamed():
    def unblamed_with_a_new_claim(edit):
        objects = edit.readings("change")[0]["data"]["objects"]
        objects[0]["changes"] = [{"path": "spec.replicas", "live": "2", "desired": "3"}]
        objects.append({"kind": "PersistentVolumeClaim", "name": "data", "action": "create"})

    with pytest.raises(GuardError, match=r"Instead, set `spec.replicas` in `Deployment/web` back to `2`\. That"):
        plans("rollback", TYPO, unblamed_with_a_new_claim, owned_by("ApplicationSet"), spec(syncPolicy=AUTO))


def test_a_remembered_healthy_deploy_counts_unless_the_events_say_otherwise():
    def remember(edit):
        edit.body["history"] = {"healthy_deploys": [0]}

    assert plans("rollback", TYPO, lose("app-events"), remember)[0].steps[0].history_id == 0
    with pytest.raises(GuardError, match="seen none"):
        plans("rollback", STUCK, remember)


def test_other_source_settings_let_auto_sync_resume_only_where_the_settings_were_the_fault():
    def of_the_settings(edit):
        good = edit.status["history"][-1]
        good["revision"] = edit.status["sync"]["revision"]
        bad = good | {"source": good["source"] | {"helm": {"releaseName": "bad"}}}
        edit.status["history"] = [good, bad, good]

    resettled = paused(seal=recorded(UNSYNCED).application["sourcesSeal"].partition(".")[0] + ".other")
    assert plans("resume-auto-sync", UNSYNCED, resettled, of_the_settings)[0].steps[0].automated == {"prune": True}
    with pytest.raises(GuardError, match="Git still holds"):
        plans("resume-auto-sync", UNSYNCED, resettled)


OFFERED = {
    "bad-command": {"rollback"},
    "crash-loop": {"rollback"},
    "drift-manual": {"sync", "sync-selected"},
    "finalizer-stuck": {"remove-finalizer"},
    "hook-stuck": {"terminate"},
    "image-not-found": {"rollback"},
    "immutable-field": {"replace", "recreate-orphan"},
    "manual-sync-needed": {"sync"},
    "oom-killed": {"rollback"},
    "prune-needed": {"prune"},
    "repo-unreachable": {"refresh"},
    "service-selector": {"rollback"},
    "sidecar-holds-job": {"terminate"},
    "statefulset-stuck": {"delete-pod"},
    "sync-superseded": {"terminate"},
}


def test_an_answer_offers_only_what_helps_its_cause():
    offered = {}
    for diagnosis in (diagnose(recorded(name)) for name in NAMES):
        for fix in diagnosis.fixes:
            offered.setdefault(diagnosis.causes[0].id, set()).add(fix.id)
            assert fix.risk != "destructive" or not any(ref.may_hold_data for ref in fix.objects)
    assert offered == OFFERED


@pytest.mark.parametrize("name", NAMES)
def test_fix_accounts_for_every_kind_and_no_guard_breaks(name):
    report = report_fixes(Facts(recorded(name)))
    assert {each.id for each in (*report.helpful, *report.others, *report.withheld)} == FIX_KINDS.keys() - THROUGH_GIT
    assert [each for each in report.withheld if "Its guard failed" in each.reason] == []
    assert all(plan.command and plan.label and plan.steps for plan in (*report.helpful, *report.others))


def test_what_a_guard_cannot_read_withholds_its_fix_and_leaves_the_diagnosis_whole():
    diagnosis = Edit(TYPO).lose("windows").diagnosis()
    assert (diagnosis.verdict, diagnosis.fixes, diagnosis.unseen) == ("intervene", (), ())
    assert [each.id for each in diagnosis.withheld] == ["rollback"]


def test_the_manual_lists_exactly_the_fixes():
    rows = re.findall(r"^\| (`[a-z`, -]+`) \|", (PROJECT / "docs/fixes.md").read_text().split("## Approval")[0], re.M)
    assert set(re.findall("[a-z-]+", " ".join(rows))) == FIX_KINDS.keys()
