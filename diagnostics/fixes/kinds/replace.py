"""Deleting one object and creating it again, for a change that Kubernetes allows in no other way."""

from collections.abc import Sequence

from diagnostics.fixes.common import guards, preview
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Target
from diagnostics.fixes.steps.step import GuardError
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.apply.fields import IMMUTABLE_FIELD, has_other_faults
from diagnostics.text.words import code
from diagnostics.views.revisions import revision_label, revisions_of

_LOSSES = {
    "Deployment": "All its pods go at once, and none serves until the new ones are ready.",
    "DaemonSet": "All its pods go at once, and none serves until the new ones are ready.",
    "Service": "It gets a new address, and so does its load balancer.",
    "Job": "The Job runs again.",
}


class Replace(FixKind):
    """The fix that deletes and recreates one object."""

    id = "replace"

    def targets(self, case: FixContext) -> Sequence[Target]:
        if not (refs := [cause.resource for cause in case.with_id(IMMUTABLE_FIELD.id)]):
            raise GuardError("No sync was refused for a field that cannot be changed, so nothing needs replacing.")
        return refs

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        ref = cause.resource
        return [ref] if cause.id == IMMUTABLE_FIELD.id and ref and not guards.irreplaceable(ref) else []

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        if target and target.kind == "StatefulSet":
            raise GuardError(f"Replacing {code(target)} deletes its pods, and can delete their claims.")
        if target and target.may_hold_data:
            raise GuardError(f"I never replace {code(target)}: data could be lost with it.")
        ref = refused_as_immutable(case, target)
        guards.require_secrets_kept(case, [ref])
        earlier = revisions_of(case.app.deploys[-1]) if case.app.deploys else []
        restore = f"If {code(ref)} is gone, correct its manifest in Git and sync it."
        if earlier and not case.app.auto_sync:
            restore += (
                f" The old one comes back with {code(preview.sync_command(case, only=[ref], revisions=earlier), 600)}."
            )
        return self.planned(
            case,
            "destructive",
            StartSync(revisions=tuple(case.app.revisions), only=(ref,), replace=True, restore=restore),
            target=ref,
            label=f"Replace {ref}",
            summary=f"Delete {code(ref)} alone, and recreate it from {revision_label(case.app.revisions)}.",
            objects=(ref,),
            warnings=[_LOSSES.get(ref.kind, "Whatever depends on it lacks it for a moment."), "No hook runs."],
            command=preview.sync_command(case, "--force", "--replace", only=[ref]),
            **preview.shown(preview.diffs_of(case, [ref])),
        )


def refused_as_immutable(case: FixContext, target: Target) -> ObjectRef:
    """The live object, if a new one from Git would be accepted in its place."""
    causes = [c for c in case.with_id(IMMUTABLE_FIELD.id) if target and c.resource and c.resource.key == target.key]
    if not causes:
        raise GuardError(f"No sync of {code(target)} was refused for a field that cannot be changed.")
    if any(has_other_faults(item.text) for item in causes[0].evidence[:1]):
        raise GuardError(f"Git's {code(target)} has other faults too, so it would be deleted and not come back.")
    ref = guards.live_object(case, target)[0].ref
    guards.require_syncable(case)
    if not preview.diffs_of(case, [ref]):
        raise GuardError(f"I could not read how Git's {code(ref)} differs, so I cannot tell that it is safe.")
    return ref
