"""Changes that are ready to paste, each with the place where it belongs. That is never a generated object."""

from typing import Any

import yaml

from diagnostics.model.base import Json
from diagnostics.model.diagnosis import Patch
from diagnostics.model.identity import ARGO_GROUP, ObjectRef
from diagnostics.text.words import code, code_list
from diagnostics.views.application import IN_CLUSTER
from diagnostics.views.facts import Facts
from diagnostics.views.tracking import tracking_app

_KEEP = "Keep what is there."


def argo_object(facts: Facts, kind: str, name: str) -> ObjectRef:
    """One of Argo CD's own objects, which live in its cluster whatever the app's destination."""
    home = facts.app.doc.text("status.controllerNamespace") if kind not in ("Application", "ApplicationSet") else ""
    group, version = ("", "v1") if kind in ("ConfigMap", "Pod") else (ARGO_GROUP, "v1alpha1")
    namespace = home or facts.snapshot.app.namespace
    return ObjectRef(cluster=IN_CLUSTER, group=group, version=version, kind=kind, namespace=namespace, name=name)


def for_application(facts: Facts, spec: Json) -> Patch:
    if owner := facts.app.application_set:
        where = f"Add this to the ApplicationSet {code(owner)}, which would undo an edit of the Application. {_KEEP}"
        return _patch(argo_object(facts, "ApplicationSet", owner), where, {"spec": {"template": {"spec": spec}}})
    where = f"Add this to the Application {code(facts.app.name)}. {_KEEP}"
    if parent := parent_app(facts):
        where = (
            f"Add this to the Application {code(facts.app.name)} in the Git source of its parent app {code(parent)}, "
            f"which would undo a live edit. {_KEEP}"
        )
    return _patch(argo_object(facts, "Application", facts.app.name), where, {"spec": spec})


def sync_option(facts: Facts, option: str) -> tuple[Patch, ...]:
    """Nothing where the app has that option already."""
    return () if facts.app.has_option(option) else (for_application(facts, {"syncPolicy": {"syncOptions": [option]}}),)


def parent_app(facts: Facts) -> str:
    return tracking_app(facts.app.doc)


def for_project(facts: Facts, spec: Json) -> Patch:
    where = (
        f"Whoever owns the AppProject {code(facts.app.project)} can add this to it, if it should be allowed. {_KEEP}"
    )
    return _patch(argo_object(facts, "AppProject", facts.app.project), where, {"spec": spec})


def for_settings(facts: Facts, key: str, value: str, why: str = "") -> Patch:
    where = f"Set this in the ConfigMap `argocd-cm` (`configs.cm` in Argo CD's Helm chart){why}."
    return _patch(argo_object(facts, "ConfigMap", "argocd-cm"), where, {"data": {key: value}})


def for_object(facts: Facts, ref: ObjectRef, body: Json) -> Patch:
    """For an object that the app's source declares."""
    kinds = facts.app.source_types
    folders = code_list(filter(None, (source.text("path") for source in facts.app.authored_sources)), 2)
    if "Helm" in kinds:
        where = f"Set this for {code(ref)} through the Helm values, or in the chart's template if no value covers it."
    elif "Kustomize" in kinds:
        where = f"Add this to {code(ref)} in Git, or as a patch to the `kustomization.yaml` in {folders}."
    else:
        where = f"Add this to the manifest of {code(ref)} in Git{f', under {folders}' if folders else ''}."
    return _patch(ref, where, body)


def for_container(facts: Facts, workload: ObjectRef, name: str, fields: Json) -> tuple[Patch, ...]:
    """Nothing for a container that an operator or a webhook makes, since no manifest in Git holds it."""
    if workload.kind not in ("Deployment", "StatefulSet", "DaemonSet") or not facts.app.resource(workload):
        return ()
    pod = facts.live(workload)["spec.template.spec"]
    return tuple(
        for_object(facts, workload, {"spec": {"template": {"spec": {group: [{"name": name, **fields}]}}}})
        for group in ("initContainers", "containers")
        if pod.find(group, "name", name)
    )


def annotation(facts: Facts, ref: ObjectRef, **values: str) -> Patch:
    """`sync_wave="1"` sets `argocd.argoproj.io/sync-wave`."""
    annotations = {f"argocd.argoproj.io/{key.replace('_', '-')}": value for key, value in values.items()}
    return for_object(facts, ref, {"metadata": {"annotations": annotations}})


def _patch(target: ObjectRef, where: str, body: Json) -> Patch:
    head = {"apiVersion": target.api_version, "kind": target.kind}
    metadata = {"metadata": {"name": target.name} | body.get("metadata", {})}
    return Patch(target=target, where=where, text=as_yaml(head | metadata | body | metadata))


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style="|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=1000)
