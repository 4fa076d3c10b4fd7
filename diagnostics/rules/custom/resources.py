"""Custom resources that are not well, whatever Argo CD makes of them."""

from collections.abc import Iterator, Sequence
from functools import partial

from diagnostics.analysis.catalogue import stage_of
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.analysis.linking import covered, explaining
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.custom.findings import CUSTOM_RESOURCE_NOT_READY, finding, unattended
from diagnostics.rules.custom.inventory import custom_resources, secrets_made_by
from diagnostics.rules.custom.lua import check_that_would_notice
from diagnostics.rules.custom.outcomes import effect_on
from diagnostics.rules.custom.remedies import is_specific
from diagnostics.rules.custom.reports import current_warnings, own_complaints
from diagnostics.rules.custom.rivals import rivalries
from diagnostics.rules.custom.stale_status import stale_status
from diagnostics.rules.custom.trail import MOST_VISITS, Follower
from diagnostics.rules.custom.unattended import is_untouched, operator_down, should_report
from diagnostics.text.asides import aside
from diagnostics.text.words import code, sentences
from diagnostics.views.conditions import Complaint, is_behind, is_paused, may_report, says_ready
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

MOST_SILENT = 3
MOST_FOLLOWED = 4
"""Of any further troubled objects, only the status is quoted."""


def _troubled(facts: Facts) -> list[tuple[Node, Doc]]:
    """It costs no read beyond the objects themselves."""
    rivals = {ref for claims in facts.derived(rivalries).values() for ref in claims}
    return [
        (node, own)
        for node, own in facts.derived(custom_resources)
        if not node.deleting
        and node.ref not in rivals
        and (
            own_complaints(own, node)
            or _is_ignored(facts, node, own)
            or _owns_a_failure(facts, node, own)
            or _scaler_failure(facts, node)
        )
    ]


def _is_ignored(facts: Facts, node: Node, own: Doc) -> bool:
    if node.health in ("Healthy", "Suspended") or is_paused(own):
        return False
    if not is_untouched(own):
        return is_behind(own)
    alike = (doc for other, doc in facts.derived(custom_resources) if other.ref.key[:3] == node.ref.key[:3])
    return should_report(node.ref, node) or (not node.health and any(map(says_ready, alike)))


def _owns_a_failure(facts: Facts, node: Node, own: Doc) -> bool:
    ill = (child for child in facts.tree.descendants(node) if child.health == "Degraded" and may_report(child.ref))
    return node.health in ("", "Progressing") and any(ill) and not says_ready(own)


@Detector
def unready_resources(facts: Facts) -> Iterator[Detection]:
    for place, (node, own) in enumerate(facts.derived(_troubled)):
        visits = MOST_VISITS if place < MOST_FOLLOWED else 0
        yield Symptom(node.ref, Stage.CUSTOM_RESOURCE, partial(_unready, facts, node.ref, own, node, visits))


@Detector
def silent_resources(facts: Facts) -> Iterator[Detection]:
    """An operator that writes no status can only report in events, and one that is down not at all."""
    troubled = {node for node, _ in facts.derived(_troubled)}
    silent = [
        (node, own)
        for node, own in facts.derived(custom_resources)
        if not (node.health or node.deleting or node in troubled or is_paused(own)) and is_untouched(own)
    ]
    for node, own in silent[:MOST_SILENT]:
        if any(each.failing for each in current_warnings(facts, node.ref, own, None)):
            yield Symptom(node.ref, Stage.CUSTOM_RESOURCE, partial(_unready, facts, node.ref, own, node))
        elif node is silent[0][0] and not any(facts.tree.descendants(node)) and operator_down(facts, node.ref):
            yield Symptom(node.ref, Stage.CUSTOM_RESOURCE, partial(_untouched, facts, node.ref, own))


def failures_behind_waits(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Pods that are still starting account for an owner that is not ready, but not for an error of its own."""
    for node, own in facts.derived(_troubled)[:MOST_FOLLOWED]:
        about = [cause for cause in found if covered(node.ref, [cause])]
        waiting = about and all(cause.wait_until and stage_of(cause).rank < Stage.CROSSPLANE.rank for cause in about)
        if waiting and any(each.failing and is_specific(each) for each in own_complaints(own, node)):
            yield from filter(None, [_unready(facts, node.ref, own, node)])


def unmade_secrets(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Puts a missing Secret beneath its maker, where no operator has handled that, or it lies outside the app."""
    lacking = {ref.key: ref for cause in found for ref in cause.needs if ref.kind == "Secret"}
    earlier = [
        cause
        for cause in found
        if stage_of(cause).rank <= Stage.CUSTOM_RESOURCE.rank and not _awaits_a_controller(cause)
    ]
    made: set[tuple[str, ...]] = set()
    for node, own in facts.derived(custom_resources) if lacking else ():
        secrets = secrets_made_by(node.ref, own)
        made.update(secret.key for secret in secrets)
        wanted = any(secret.key in lacking for secret in secrets)
        if wanted and not (own["status"] or node.deleting or covered(node.ref, earlier)):
            yield from explaining(_untouched(facts, node.ref, own), secrets, found)
    for secret in list(lacking.values())[:2]:
        if secret.key not in made and not facts.app.resource(secret):
            yield from _maker_outside_the_app(facts, secret, found)


def external_secrets_beside(ref: ObjectRef) -> ObjectRef:
    return ref.neighbour("ExternalSecret", group="external-secrets.io").but(version="")


def _maker_outside_the_app(facts: Facts, secret: ObjectRef, found: Sequence[Cause]) -> Iterator[Cause]:
    every = external_secrets_beside(secret)
    for item in facts.listed(every):
        ref = every.but(name=item.text("metadata.name"))
        if secret not in secrets_made_by(ref, item):
            continue
        if cause := _outside(facts, ref, item):
            yield from explaining(cause, [secret], found)


def _outside(facts: Facts, ref: ObjectRef, found: Doc) -> Cause | None:
    if not found["status"]:
        return _untouched(facts, ref, found)
    return _unready(facts, ref, found, None) if own_complaints(found, None) else None


def _untouched(facts: Facts, ref: ObjectRef, found: Doc) -> Cause:
    return unattended(facts, ref, found, patient=False).but(workloads=(ref,), path=(ref,))


def _awaits_a_controller(cause: Cause) -> bool:
    return cause.id == CUSTOM_RESOURCE_NOT_READY.id and cause.wait_until is not None


def _unready(facts: Facts, ref: ObjectRef, own: Doc, node: Node | None, visits: int = MOST_VISITS) -> Cause | None:
    relayed = _scaler_failure(facts, node) if node else []
    said = own_complaints(own, node) or relayed
    if node and said and visits and not relayed and (stale := stale_status(facts, node, own, said[0])):
        return stale
    follower = Follower(facts, visits)
    trail = follower.follow((ref,), own, said)
    if not (trail.said or trail.absent or is_behind(trail.doc) or is_untouched(trail.doc)):
        return None
    cause = finding(facts, trail)
    # An autoscaler that gets no metrics has a rule of its own, unless its owner says why.
    if relayed and (trail.said in relayed or not (trail.failing or cause.wait_until)) and not trail.absent:
        return None
    unchecked = node is not None and not node.health and not cause.wait_until
    vague = not (trail.absent or (trail.said and is_specific(trail.said)))
    above = facts.tree.chain(node)[:-1] if node else ()
    return cause.but(
        detail=sentences(
            cause.detail,
            effect_on(ref, said, trail),
            f"The reason may lie in {code(follower.denied[0])}, which I may not read."
            if vague and follower.denied
            else "",
            aside("Argo CD has no health check for this kind, so it does not notice.") if unchecked else "",
        ),
        evidence=tuple(dict.fromkeys([*cause.evidence, *(each.evidence(ref) for each in said[:1])])),
        doubtful=bool(follower.unread),
        patches=check_that_would_notice(facts, ref, own) if unchecked else (),
        workloads=(*above[:1], ref),
        path=(*above, *trail.path),
        # `unmade_secrets` links one that nothing has handled, for which pods that fail cannot wait.
        provides=() if cause.wait_until and is_untouched(own) else tuple(secrets_made_by(ref, own)),
    )


def _scaler_failure(facts: Facts, node: Node) -> list[Complaint]:
    """A ScaledObject can stay ready while its trigger fails. Its autoscaler's status then agrees with its events."""
    return [
        Complaint("ScalingActive", "False", "", condition.text("reason"), source="Autoscaler")
        for child in facts.tree.children(node, "HorizontalPodAutoscaler")[:1]
        for condition in facts.live(child.ref).each("status.conditions")
        if condition.text("status") == "False" and condition.text("reason").startswith("FailedGet")
    ]
