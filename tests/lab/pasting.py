"""Pastes an answer's patch where the answer says that it belongs, as a person would."""

import json
from typing import Any

import yaml

from diagnostics.model.diagnosis import Patch
from tests.lab import clients
from tests.lab.app import App

HEALED = (
    *("autoscaler_owns_replicas", "controller_fills_in_a_certificate", "webhook_rewrites_the_image"),
    *("schema_fills_in_a_list_item", "cluster_chooses_what_git_left_empty"),
    "aggregation_fills_the_empty_rules_of_a_cluster_role",
    *("config_in_a_later_wave", "hook_needs_what_the_sync_creates"),
    "helm_upgrade_hook_runs_before_its_service_account_exists",
    *("health_check_reads_the_wrong_field", "health_check_crashes"),
    *("readiness_on_the_wrong_port", "liveness_on_the_wrong_port", "liveness_allows_too_little_time"),
    "kustomize_base_probes_the_wrong_port",
    *("namespace_absent", "child_lacks_its_namespace", "generated_app_lacks_its_namespace"),
    *("config_map_too_big_for_its_annotation", "kind_comes_from_an_earlier_child_app"),
    *("project_forbids_the_namespace", "project_forbids_the_repository", "project_forbids_the_kind"),
)
"""The scenarios whose patches are tried. A test checks that they cover every kind of patch."""


def merged(old: Any, new: Any) -> Any:
    """Maps are merged, containers are matched by name, and other lists grow."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: merged(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        if all(isinstance(item, dict) and "image" in item for item in old) and old:
            return [merged(item, next((each for each in new if each["name"] == item["name"]), {})) for item in old]
        return old + new
    return new


def paste(app: App, patch: Patch) -> None:
    if "parent app" in patch.where:
        parent = App(patch.where.split("`")[3], new=False)
        _into_git(parent, patch)
        parent.sync()
        parent.settle("Synced", "Healthy", "Succeeded")
    elif patch.target.namespace == "argocd":
        clients.wait("the edit", lambda: _into_the_cluster(patch))
    else:
        _into_git(app, patch)


def _into_the_cluster(patch: Patch) -> str:
    found = json.loads(clients.kubectl("get", patch.target.kind, patch.target.name, "-o", "json"))
    return clients.kubectl("replace", "-f", "-", stdin=json.dumps(merged(found, yaml.safe_load(patch.text))))


def _into_git(app: App, patch: Patch) -> None:
    folder = app.repo / "k8s"
    if "kustomization.yaml" in patch.where:
        (folder / "patch.yaml").write_text(patch.text)
        with (folder / "kustomization.yaml").open("a") as kustomization:
            kustomization.write("patches: [{path: patch.yaml}]\n")
    else:
        for file in [*folder.glob("*.json"), *folder.glob("templates/*")]:
            declared = json.loads(file.read_text())
            if (declared["kind"], declared["metadata"]["name"]) == (patch.target.kind, patch.target.name):
                file.write_text(json.dumps(merged(declared, yaml.safe_load(patch.text))))
    app.git("add", "-A")
    app.git("commit", "-qm", "Paste the patch")
