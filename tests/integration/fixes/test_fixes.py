"""Each fix, pressed in Slack, on real Argo CD, with exactly the shipped role of its level."""

import json
import re
import time

import pytest
import yaml

from bot.demo.standin.slack import choices_of, words_of
from diagnostics import snapshot_file
from diagnostics.engine import diagnose
from diagnostics.fixes.catalogue import FIX_KINDS
from tests.lab import boot, clients
from tests.lab.layout import KUBE_URL, PROJECT
from tests.lab.manifests import argo, chart, config_map, config_map_yaml, deployment, job, obj, stateful_set
from tests.lab.scenarios import SCENARIOS
from tests.support.fix_channel import (
    APPROVER,
    DEVELOPER,
    GROUP_APPROVER,
    application,
    audit_entries,
    bad_release,
    grown_database,
    head,
    refresh_to_head,
    running_database,
    settings,
    uids,
    unsynced_commit,
)

HEALTHY = "is healthy after"


def staged(app, scenario):
    SCENARIOS[scenario].build(app)


def operation(app):
    return app.status()["operationState"]["operation"]


def test_every_fix_is_pressed_here():
    pressed = set(re.findall(r'(?:\.run|\.button)\(f"[^"]+", "([a-z-]+)"\)', (PROJECT / __file__).read_text()))
    on_gitea = (PROJECT / __file__).with_name("test_pull_requests_heal.py").read_text()
    assert pressed | set(re.findall(r'Case\(\s*"([a-z-]+)"', on_gitea)) == FIX_KINDS.keys()


def test_refresh_needs_no_approver_and_only_the_reading_role(app, start_fix_bot, proxy):
    app.deploy_healthy(config_map(), syncPolicy={"automated": {}})
    app.push(config_map(mode="new"))
    channel = start_fix_bot("bot", {"answers": {"cache": "0s"}})
    channel.click(channel.button(f"fix {app.name}", "refresh"), DEVELOPER)
    assert HEALTHY in channel.result()
    assert app.kubectl("get", "configmap/settings", "-ojsonpath={.data.mode}") == "new"
    assert proxy.writes == []


def test_hard_refresh_renders_anew(app, start_fix_bot):
    app.push(files=chart(settings=config_map_yaml("{{ randAlphaNum 12 | quote }}")))
    app.create()
    before = app.argo.get(f"{app.path}/manifests").json()["manifests"]
    channel = start_fix_bot("bot")
    channel.click(channel.button(f"fix {app.name}", "hard-refresh"), DEVELOPER)
    assert "still not in order" in channel.result()
    assert app.argo.get(f"{app.path}/manifests").json()["manifests"] != before
    channel.until("never been synced")


def test_sync_is_pinned_names_its_approver_and_leaves_a_record(app, start_fix_bot, redis, caplog):
    caplog.set_level("INFO", "argo_why.audit")
    unsynced_commit(app)
    channel = start_fix_bot()
    button = channel.button(f"why {app.name}", "sync")
    for shown in ("needs an approver", "`Deployment/web` `spec.replicas`: `2` → `3`", f"--revision {head(app)}"):
        assert shown in channel.words
    assert re.fullmatch("[0-9a-f]{32}", button.spec["value"])
    checked = channel.previewed(button)
    assert "The check found no fault." in words_of(checked.post)
    assert app.name in checked.spec["confirm"]["title"]["text"]
    assert "Deployment/web spec.replicas: 2 → 3" in checked.spec["confirm"]["text"]["text"]

    channel.click(checked)
    assert HEALTHY in channel.result()
    assert app.state() == ("Synced", "Healthy", "Succeeded")
    assert {"name": "Approved in Slack by", "value": f"approver ({APPROVER})"} in operation(app)["info"]
    assert HEALTHY in words_of(button.post)
    assert channel.buttons() == []
    assert {"Check again", "Open in Argo CD"} <= {spec["text"]["text"] for spec in choices_of(button.post)}

    entries = audit_entries(redis)
    assert [(e["event"], e["result"]) for e in entries] == [
        ("approved", ""), ("sending", "sending"), ("sent", "done"), ("ended", "healthy"),
    ]  # fmt: skip
    assert [json.loads(r.getMessage()) for r in caplog.records if r.name == "argo_why.audit"] == entries
    story = channel.ask(f"audit {app.name}")
    for told in (f"asked for and approved by <@{APPROVER}>", "sync the app at", HEALTHY):
        assert told in story


def test_sync_of_several_sources(app, start_fix_bot):
    app.push(config_map(), files={"../more/a.json": json.dumps(config_map("more"))})
    app.create(sources=[app.origin, app.origin | {"path": "more"}])
    assert HEALTHY in start_fix_bot().run(f"why {app.name}", "sync")
    assert operation(app)["sync"]["revisions"] == [head(app)] * 2


def test_sync_inherits_nothing_from_the_last_one(app, start_fix_bot):
    app.deploy_healthy(config_map(), config_map("legacy"), syncPolicy={"retry": {"limit": 1, "refresh": True}})
    app.sync(prune=True, strategy={"apply": {"force": True}}, resources=[{"kind": "ConfigMap", "name": "settings"}])
    app.settle("Synced", "Healthy", "Succeeded")
    app.push(config_map(mode="new"))
    refresh_to_head(app)
    channel = start_fix_bot()
    assert "still not in order" in channel.run(f"fix {app.name}", "sync")
    assert operation(app)["sync"].keys().isdisjoint({"prune", "resources", "syncStrategy"})
    assert operation(app)["retry"] == {"limit": 1}
    assert "legacy" in uids(app, "configmaps")
    channel.until("no longer in Git")


def test_a_failed_hook_is_saved_before_the_sync_erases_it(app, start_fix_bot, redis, tmp_path):
    staged(app, "migration_fails")
    channel = start_fix_bot()
    assert "The sync failed." in channel.run(f"fix {app.name}", "sync")
    assert "erases Argo CD's record" in channel.words
    (key,) = redis.client.keys("argo-why:evidence:*")
    (tmp_path / "saved.json").write_bytes(redis.client.get(key))
    cause = diagnose(snapshot_file.load(tmp_path / "saved.json")).causes[0]
    assert cause.id == "hook-failed"
    assert cause.evidence[0].text in channel.words


def test_sync_selected_undoes_one_hand_edit_and_runs_no_hook(app, start_fix_bot):
    app.deploy_healthy(
        config_map(), config_map("other"), job("migrate", argo(hook="PreSync"), image=app.image(exit_code=0))
    )
    hook = uids(app, "jobs")
    app.kubectl("patch", "configmap/settings", "-p", '{"data":{"mode":"edited"}}')
    app.settle("OutOfSync")
    assert HEALTHY in start_fix_bot().run(f"why {app.name}", "sync-selected")
    assert [each["name"] for each in operation(app)["sync"]["resources"]] == ["settings"]
    assert (app.state()[0], uids(app, "jobs")) == ("Synced", hook)


def test_dry_run_applies_nothing(app, start_fix_bot):
    unsynced_commit(app)
    assert "The dry run passed" in start_fix_bot().run(f"fix {app.name}", "dry-run")
    assert operation(app)["sync"]["dryRun"]
    assert app.kubectl("get", "deployment/web", "-ojsonpath={.spec.replicas}") == "2"


def test_terminate_lets_the_newer_commit_through(app, start_fix_bot):
    staged(app, "fix_is_in_git_but_the_old_sync_still_waits")
    refresh_to_head(app)
    assert HEALTHY in start_fix_bot().run(f"why {app.name}", "terminate")
    assert app.status()["history"][-1]["revision"] == head(app)


def test_rollback_pauses_auto_sync_reminds_and_resumes_only_after_a_revert(app, start_fix_bot):
    policy = {"automated": {"prune": True, "selfHeal": True}}
    good = bad_release(app, policy)
    channel = start_fix_bot(config=settings(remind_after="2s"))
    result = channel.run(f"why {app.name}", "rollback")
    assert HEALTHY in result
    assert "It is back on `1.4.0`" in result
    assert "Auto-sync is off" in result
    assert app.status()["history"][-1]["revision"] == good
    assert "automated" not in application(app)["spec"].get("syncPolicy", {})
    assert APPROVER in json.dumps(operation(app)["info"])
    channel.until("is still off")

    for push in (lambda: None, lambda: app.git("commit", "-qm", "About something else", "--allow-empty")):
        push()
        refresh_to_head(app)
        assert "Git still holds what the app was rolled back from" in channel.ask(f"why {app.name}")
        assert "back to `registry.example/shop/web:1.4.0`" in channel.words.partition("Do this:")[2].splitlines()[0]
        assert "It was rolled back to `1.4.0`" in channel.words
        assert channel.offered() == []

    app.push(deployment(image=app.image(port=8081)), message="Correct the tag")
    refresh_to_head(app)
    assert HEALTHY in channel.run(f"why {app.name}", "resume-auto-sync")
    assert application(app)["spec"]["syncPolicy"] == policy
    assert app.status()["history"][-1]["revision"] == head(app)
    assert "argo-why" not in json.dumps(application(app)["metadata"].get("annotations"))


def test_rollback_of_a_hidden_helm_parameter_to_a_deploy_that_the_bot_saw_healthy(app, start_fix_bot):
    def values(tag):
        return {"helm": {"parameters": [{"name": "release", "value": tag}]}}

    app.push(files=chart(web=yaml.safe_dump(deployment(image="registry.example/shop/web:{{ .Values.release }}"))))
    app.create(values("1.4.0"))
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")
    channel = start_fix_bot()
    channel.ask(f"why {app.name}")
    app.create(values("1.4.l"))
    app.settle("OutOfSync")
    assert "nobody has synced" in channel.ask(f"why {app.name}")
    app.sync()
    app.until_pods("Degraded", 1)
    app.settle("Synced", "Progressing", "Succeeded")
    # As an hour later.
    clients.kubectl("delete", "events", "--field-selector", f"involvedObject.name={app.name}")
    assert HEALTHY in channel.run(f"why {app.name}", "rollback")
    assert app.kubectl("get", "deployment/web", "-ojsonpath={..image}").endswith(":1.4.0")
    assert "rolled back to its earlier settings" in channel.ask(f"why {app.name}")
    assert channel.offered() == []


def test_restart_workload_replaces_every_pod(app, start_fix_bot):
    app.deploy_healthy(deployment())
    old = uids(app, "pods")
    assert HEALTHY in start_fix_bot().run(f"restart {app.name}", "restart-workload")
    assert len(new := uids(app, "pods")) == 2
    assert new.keys().isdisjoint(old)


def test_delete_pod_frees_a_stateful_set(app, start_fix_bot):
    staged(app, "stateful_set_keeps_its_broken_pod")
    old = uids(app, "pods")
    assert HEALTHY in start_fix_bot().run(f"why {app.name}", "delete-pod")
    assert uids(app, "pods")["db-0"] != old["db-0"]


@pytest.fixture
def argo_cd_workloads(bare_lab, tmp_path):
    """The lab's Argo CD runs as processes, so these stand in for it. Gives a kubeconfig with the shipped Role alone."""
    parts = [deployment("argocd-repo-server", spec={"replicas": 1}), stateful_set("argocd-application-controller")]
    for part in parts:
        part["metadata"]["labels"] = {"app.kubernetes.io/part-of": "argocd"}
    role = yaml.safe_load((PROJECT / "deploy/restart-argocd-role.yaml").read_text())
    binding = {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": role["metadata"]["name"]},
        "subjects": [{"kind": "ServiceAccount", "name": "argo-why", "namespace": "argocd"}],
    }
    items = [
        *parts,
        role,
        obj("v1", "ServiceAccount", "argo-why"),
        obj(role["apiVersion"], "RoleBinding", "argo-why", **binding),
    ]
    clients.apply(*items)
    for part in parts:
        clients.kubectl("rollout", "status", f"{part['kind']}/{part['metadata']['name']}")
    (tmp_path / "kubeconfig").write_text(
        boot.kubeconfig(KUBE_URL, clients.kubectl("create", "token", "argo-why").strip())
    )
    yield str(tmp_path / "kubeconfig")
    clients.kubectl("delete", "--cascade=foreground", *(f"{item['kind']}/{item['metadata']['name']}" for item in items))


@pytest.mark.xdist_group("argo_cd_workloads")
def test_restarts_of_argo_cd_itself(app, start_fix_bot, argo_cd_workloads):
    def pods(name):
        return set(clients.kubectl("get", "pods", "-l", f"app={name}", "-ojsonpath={..metadata.uid}").split())

    app.deploy_healthy(config_map())
    channel = start_fix_bot("bot", settings(projects=["*"]), KUBECONFIG=argo_cd_workloads)
    old = pods("argocd-repo-server"), pods("argocd-application-controller")
    assert HEALTHY in channel.run(f"fix {app.name}", "restart-repo-server")
    assert pods("argocd-repo-server").isdisjoint(old[0])
    assert pods("argocd-application-controller") == old[1]
    assert HEALTHY in channel.run(f"fix {app.name}", "restart-controller")
    assert pods("argocd-application-controller").isdisjoint(old[1])


@pytest.mark.xdist_group("argo_cd_workloads")
def test_a_team_s_approvers_cannot_restart_argo_cd(app, start_fix_bot, argo_cd_workloads):
    app.deploy_healthy(config_map())
    channel = start_fix_bot("bot", KUBECONFIG=argo_cd_workloads)
    assert "`restart-repo-server`, `restart-controller`: No approvers are set for all projects." in channel.ask(
        f"fix {app.name}"
    )
    assert "restart-repo-server" not in channel.offered()


def test_prune_deletes_the_listed_objects_alone(app, start_fix_bot):
    secret = obj("v1", "Secret", "key", stringData={"key": "only-here"})
    app.deploy_healthy(config_map(), config_map("legacy"), config_map("kept", argo(sync_options="Prune=false")), secret)
    app.push(config_map(mode="new"))
    refresh_to_head(app)
    channel = start_fix_bot("destroyer")
    assert "still not in order" in channel.run(f"fix {app.name}", "prune")
    assert {"settings", "kept", "key", "legacy"} - uids(app, "configmaps,secrets").keys() == {"legacy"}
    assert app.kubectl("get", "configmap/settings", "-ojsonpath={.data.mode}") == "live"
    assert all(user in json.dumps(operation(app)["info"]) for user in (APPROVER, GROUP_APPROVER))


def test_prune_heals_an_app_under_auto_sync(app, start_fix_bot):
    staged(app, "removed_from_git_but_not_pruned")
    assert HEALTHY in start_fix_bot("destroyer").run(f"why {app.name}", "prune")
    assert app.state()[0] == "Synced"


def relabelled(name):
    web = deployment(name)
    web["spec"]["selector"]["matchLabels"] = web["spec"]["template"]["metadata"]["labels"] = {"part": name}
    return web


def test_replace_makes_one_object_anew(app, start_fix_bot):
    app.deploy_healthy(deployment(), deployment("worker"))
    app.push(relabelled("web"), deployment("worker"))
    app.sync()
    app.until_the_sync_fails()
    old = uids(app, "deployments")
    assert HEALTHY in start_fix_bot("destroyer").run(f"why {app.name}", "replace")
    assert {name: uid == old[name] for name, uid in uids(app, "deployments").items()} == {"web": False, "worker": True}


def test_recreate_orphan_keeps_pods_and_claims(app, start_fix_bot):
    grown_database(app)
    kept = uids(app, "pods,pvc")
    channel = start_fix_bot("destroyer")
    assert HEALTHY in channel.run(f"why {app.name}", "recreate-orphan")
    assert len(kept) == 2
    assert uids(app, "pods,pvc") == kept
    assert app.kubectl("get", "statefulset/db", "-ojsonpath={..requests.storage}") == "5Gi"
    assert app.kubectl("get", "pod/db-0", "-ojsonpath={..ownerReferences[0].uid}") == uids(app, "statefulsets")["db"]


def test_remove_finalizer_removes_one(app, start_fix_bot):
    legacy = obj(
        "v1", "ConfigMap", "legacy", metadata={"finalizers": ["backup.example.com/snapshot", "dns.example.com/record"]}
    )
    app.deploy_healthy(config_map(), legacy)
    app.push(config_map())
    app.sync(prune=True)
    app.until("Pending deletion")
    app.settle("OutOfSync", "Progressing", "Succeeded")
    channel = start_fix_bot("destroyer", settings(watch_for="4s"))
    assert HEALTHY not in channel.run(f"why {app.name}", "remove-finalizer")
    assert app.kubectl("get", "configmap/legacy", "-ojsonpath={..finalizers}") == '["dns.example.com/record"]'
    channel.until("dns.example.com/record` holds it")
    time.sleep(1)
    assert HEALTHY in channel.run(f"why {app.name}", "remove-finalizer")
    assert "legacy" not in uids(app, "configmaps")


def test_remove_finalizer_lets_a_deleted_app_go(app, start_fix_bot):
    staged(app, "finalizer_blocks_the_deletion_of_the_app")
    assert "The app is now deleted." in start_fix_bot("destroyer").run(f"why {app.name}", "remove-finalizer")


def test_recreate_app_keeps_pods_and_claims_though_the_app_would_cascade(app, start_fix_bot):
    running_database(app)
    finalizers = ["resources-finalizer.argocd.argoproj.io"]
    metadata = {"finalizers": finalizers, "labels": {"team": "shop"}}
    clients.kubectl("patch", "application", app.name, "--type=merge", "-p", json.dumps({"metadata": metadata}))
    kept, old = uids(app, "pods,pvc"), application(app)
    assert HEALTHY in start_fix_bot("destroyer").run(f"fix {app.name}", "recreate-app")
    new = application(app)
    assert uids(app, "pods,pvc") == kept
    assert new["metadata"]["uid"] != old["metadata"]["uid"]
    assert (new["spec"], {key: new["metadata"][key] for key in metadata}) == (old["spec"], metadata)
