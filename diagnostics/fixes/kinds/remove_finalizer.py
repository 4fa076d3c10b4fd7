"""Letting an object go without the clean-up that one finalizer stands for."""

from collections.abc import Sequence

from diagnostics.fixes.common import guards
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Target
from diagnostics.fixes.steps.objects import RemoveFinalizer
from diagnostics.fixes.steps.step import GuardError
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read, Topic
from diagnostics.rules.common.commands import kubectl, kubectl_name
from diagnostics.rules.delete import finalizers
from diagnostics.rules.delete.finalizers import FINALIZER_STUCK
from diagnostics.text.words import code
from diagnostics.views.tree import Node


class DropFinalizer(FixKind):
    """The fix that removes one finalizer from one object."""

    id = "remove-finalizer"

    def targets(self, case: FixContext) -> Sequence[Target]:
        named = [cause.resource for cause in case.with_id(FINALIZER_STUCK.id)]
        if not (refs := named or [node.ref for node in case.facts.tree.nodes if node.deleting and not node.is_pod]):
            raise GuardError("No object waits to be deleted.")
        return refs

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        ref = cause.resource
        return (
            [ref] if cause.id == FINALIZER_STUCK.id and ref and not ref.may_hold_data and not cause.wait_until else []
        )

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        if target and target.is_app:
            raise GuardError("I remove no finalizer of an Application: it may be all that cleans up after the app.")
        node, found = guards.live_object(case, target)
        ref, name = node.ref, _abandoned(case, node, found)
        step = RemoveFinalizer(ref=ref, finalizer=name, position=found.texts("metadata.finalizers").index(name))
        return self.planned(
            case,
            "destructive",
            step,
            target=ref,
            label=f"Remove the finalizer of {ref}",
            summary=f"Remove the finalizer {code(name)} from {code(ref)}, so that its deletion goes ahead.",
            objects=(ref,),
            warnings=[
                f"The controller of {code(name.partition('/')[0])} then never cleans up: a backup may not be taken, "
                "or something may be left behind outside the cluster.",
                f"The data behind {code(ref)} can be lost for good." if ref.may_hold_data else "",
                "First check that this controller is gone for good.",
            ],
            command=kubectl(ref, "patch", kubectl_name(ref), "--type=json", "-p", step.patch),
        )


def _abandoned(case: FixContext, node: Node, found: Doc) -> str:
    """The first finalizer that holds the object, if no repair would release it."""
    facts, what = case.facts, code(node.ref)
    cause = finalizers.held_object(facts, node)
    if cause is None:
        raise GuardError(f"No finalizer holds {what}.")
    name = finalizers.holding(found)[0]
    if controller := finalizers.known_controller(name):
        raise GuardError(f"Once the cause is fixed, {controller} releases {what}.")
    guards.seen(case, Read(topic=Topic.EVENTS, target=node.ref), f"the events of {what}")
    if finalizers.complaints_about(facts, node):
        raise GuardError(
            f"The controller of {what} is at work and reports an error. Fix that error, and it releases the object."
        )
    adder = found.find("finalizersAddedBy", "name", name).text("manager")
    if gone := finalizers.deleted_operator(facts, name, adder):
        raise GuardError(f"Bring {code(gone)} back, and it releases {what} after a proper clean-up.")
    workloads = [each.ref for each in facts.tree.of_kind("Deployment", "StatefulSet")]
    if operator := finalizers.operator_among(workloads, name, adder):
        raise GuardError(f"Its controller is probably {code(operator)}. Repair that, and it releases {what}.")
    if cause.wait_until:
        raise GuardError(f"The controller of {what} may still be cleaning up.")
    return name
