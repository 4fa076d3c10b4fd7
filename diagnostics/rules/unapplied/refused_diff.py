"""A comparison that Kubernetes refused. Argo CD then syncs nothing, and soon says Synced again."""

import re
from collections.abc import Iterator, Sequence

from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.rules.apply.fields import IMMUTABLE_FIELD
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.unapplied.skipped import CHANGE_SKIPPED
from diagnostics.rules.unapplied.wording import both_values, differences, fields_of
from diagnostics.text.asides import aside
from diagnostics.text.words import code_list, sentences
from diagnostics.views.applied import has_unsynced_revision, may_look_closer, unapplied_objects
from diagnostics.views.differences import ObjectDiff
from diagnostics.views.facts import Facts

_IMMUTABLE = {
    kind: re.compile(fields)
    for kind, fields in {
        "StatefulSet": r"spec\.(?:selector|serviceName|volumeClaimTemplates|podManagementPolicy)",
        "Deployment": r"spec\.selector",
        "DaemonSet": r"spec\.selector",
        "Job": r"spec\.(?:selector|template|completionMode)",
        "Service": r"spec\.(?:clusterIP|loadBalancerClass)",
        "PersistentVolumeClaim": r"spec\.(?:accessModes|storageClassName|volumeMode|volumeName|selector|dataSource)",
        "StorageClass": r"parameters|provisioner|reclaimPolicy|volumeBindingMode",
        "RoleBinding": r"roleRef",
        "ClusterRoleBinding": r"roleRef",
        "PriorityClass": r"value",
    }.items()
}


def refused_diff(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """The failed comparison is cached as "no difference", and the next one that nobody asks for reuses that."""
    app = facts.app
    refusal = next((each for each in found if each.id == IMMUTABLE_FIELD.id and each.condition), None)
    # While the error shows, it needs help only where Kubernetes names no field, as for a StatefulSet.
    if refusal and refusal.culprits:
        return
    undeployed = has_unsynced_revision(app) or any(not app.has_settings_of(each) for each in app.deploys[-1:])
    if not may_look_closer(facts) or not (refusal or (undeployed and app.sync != "Unknown" and not app.busy)):
        return
    items = unapplied_objects(facts, "uncompared")
    named = [item for item in items if not (refusal and refusal.resource) or refusal.resource.key == item.ref.key]
    refused = next((item for item in map(_immutable_part, named) if item.changes), None)
    if refused is None:
        if items and not refusal:
            yield _uncompared(facts, items)
        return
    others = [item.ref for item in items if item.ref != refused.ref]
    yield _uncompared(facts, items).but(
        id=IMMUTABLE_FIELD.id,
        summary=f"Git changes {fields_of(refused)}, which Kubernetes does not allow once the object exists.",
        detail=sentences(
            both_values(refused),
            "That fails Argo CD's comparison, so it syncs nothing"
            + (f", not even {code_list(others, 2)}" if others else "")
            + (", though it says Synced." if app.sync == "Synced" else "."),
        ),
        advice=_way_out(refused),
        resource=refused.ref,
        evidence=(*(refusal.evidence if refusal else ()), differences(items)),
        symptom=refusal,
        condition=refusal.condition if refusal else "",
    )


def _immutable_part(item: ObjectDiff) -> ObjectDiff:
    fields = _IMMUTABLE.get(item.ref.kind)
    return item.but(changes=tuple(change for change in item.changes if fields and fields.match(change.path)))


def _way_out(item: ObjectDiff) -> str:
    if item.ref.may_hold_data:
        return "Undo that change in Git. Do not delete the object: its data could be lost with it."
    if item.ref.kind == "StatefulSet":
        return "Undo that change in Git. " + aside(
            "Or delete the StatefulSet alone with `--cascade=orphan`, which keeps its pods "
            "and disks, and sync. Existing claims keep their size and class until you change each."
        )
    if item.ref.kind == "Job":
        return "Undo that change in Git, or give the Job a new name there, which runs it again."
    return "Undo that change in Git. Or delete this one object and sync, if what it provides may be gone for a moment."


def _uncompared(facts: Facts, items: list[ObjectDiff]) -> Cause:
    others = code_list((item.ref for item in items[1:]), 2)
    return Cause(
        id=CHANGE_SKIPPED.id,
        stage=Stage.APPLY,
        summary=f"Git's change to {fields_of(items[0])} is not live, though Argo CD shows it as Synced.",
        detail=sentences(
            both_values(items[0]),
            f"Neither is that to {others}." if others else "",
            "Argo CD's comparison failed, as when Kubernetes refuses a server-side diff, and it has dropped the error.",
        ),
        advice="Press Refresh in Argo CD, which brings the error back, and fix what it names in Git. "
        "Until then nothing in this app is synced.",
        resource=items[0].ref,
        evidence=(differences(items),),
        commands=(argocd_app(facts, "get", "--refresh"),),
    )
