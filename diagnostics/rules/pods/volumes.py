"""Storage: claims that get no volume, and volumes that do not reach their pod."""

import re
from collections.abc import Iterator
from datetime import timedelta

from diagnostics.analysis.allowance import grace, wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Culprit, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import describe, kubectl
from diagnostics.rules.common.error_forms import form_of, gist
from diagnostics.rules.common.progress import standing_warnings
from diagnostics.rules.common.suspects import Suspect, suspects
from diagnostics.rules.pods.config import near_name
from diagnostics.rules.pods.idle_claims import awaiting_its_consumer
from diagnostics.rules.pods.scheduling import scheduler_message
from diagnostics.rules.pods.storage_errors import MOUNT_ERRORS, PROVISIONING_ERRORS
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list, sentences, shell
from diagnostics.views.facts import Facts

VOLUME_UNBOUND = CauseKind(
    "volume-unbound",
    Family.PODS,
    Stage.VOLUME_BINDING,
    traits=set(),
    meaning="A PersistentVolumeClaim (PVC) does not exist, or gets no volume.",
    in_argo_cd="Progressing.",
    in_kubectl="The claim and its pod are `Pending`: `unbound immediate PersistentVolumeClaims`.",
    reference=f"{KUBERNETES_DOCS}/concepts/storage/persistent-volumes/",
)
VOLUME_ATTACH = CauseKind(
    "volume-attach",
    Family.PODS,
    Stage.VOLUME_MOUNT,
    traits=set(),
    meaning="A volume cannot be attached or mounted. The answer names the pod that holds it.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="`ContainerCreating`, with `FailedAttachVolume` (`Multi-Attach error`) or `FailedMount` events.",
    reference=f"{KUBERNETES_DOCS}/concepts/storage/persistent-volumes/",
)

CLAIM = "PersistentVolumeClaim"
MOST_CLAIMS = 5
_TIME_TO_TAKE_UP = timedelta(minutes=2)
_NO_CLAIM = re.compile(r'persistentvolumeclaim "([^"]+)" not found')
_CONFIG_VOLUME = re.compile(
    r"(configmap|secret)s? \"|non-existent \w+ key|sync (configmap|secret) cache|kube-api-access"
)


@Detector
def unbound_claims(facts: Facts) -> Iterator[Cause]:
    waiting: dict[ObjectRef, Suspect | None] = {}
    for suspect in facts.derived(suspects):
        message = scheduler_message(suspect)
        if absent := _NO_CLAIM.search(message):
            yield absent_claim(suspect, suspect.ref.neighbour(CLAIM, absent[1]), message)
        elif re.search(r"unbound immediate|find available persistent volumes", message):
            for ref in _claims_of(suspect):
                node = facts.tree.find(ref)
                waiting[node.ref if node else ref] = suspect
    for node in facts.tree.nodes:
        if node.ref.kind == CLAIM and node.health in ("Progressing", "Degraded") and "deletion" not in node.message:
            waiting.setdefault(node.ref, None)
    for ref, user in list(waiting.items())[:MOST_CLAIMS]:
        if cause := _unbound(facts, ref, user):
            yield cause


def _claims_of(suspect: Suspect) -> list[ObjectRef]:
    names = (volume.text("persistentVolumeClaim.claimName") for volume in suspect.pod.doc.each("spec.volumes"))
    return [suspect.ref.neighbour(CLAIM, name) for name in names if name]


def absent_claim(suspect: Suspect, claim: ObjectRef, message: str) -> Cause:
    return suspect.cause(
        id=VOLUME_UNBOUND.id,
        summary=f"The volume claim {code(claim.name)} does not exist, so the pods of {code(suspect.workload)} "
        "cannot start.",
        detail="" if suspect.facts.app.resource(claim) else near_name(suspect.facts, claim),
        advice="Correct `claimName` in Git, or add the claim. A new claim starts empty.",
        resource=claim,
        evidence=(Evidence(source="The scheduler", text=message),),
        needs=(claim,),
        culprits=(Culprit(path="claimName$", value=claim.name),),
    )


def _unbound(facts: Facts, ref: ObjectRef, user: Suspect | None) -> Cause | None:
    claim = facts.live(ref) if ref.uid else Doc(facts.in_cluster(ref).data)
    if claim.text("status.phase") == "Bound":
        return None
    events = facts.events(ref) if ref.uid else []
    latest = next((event for event in events if event.warning), next(iter(events), None))
    if latest and latest.reason in ("WaitForFirstConsumer", "WaitForPodScheduled") and not user:
        return _waiting_for_a_pod(facts, ref, latest.evidence) if latest.reason == "WaitForFirstConsumer" else None
    storage_class = claim.text("spec.storageClassName")
    said = latest.message if latest else ""
    until, needs = None, tuple[ObjectRef, ...]()
    if re.search(r"storageclass\S* \"[^\"]+\" not found", said):
        detail = sentences(f"Its storage class {code(storage_class)} does not exist.", classes_on_offer(facts, ref))
        needs = (ObjectRef(cluster=ref.cluster, group="storage.k8s.io", kind="StorageClass", name=storage_class),)
        advice = (
            "Create that class, or name one that exists in Git. A claim's class cannot be edited, so this one, "
            "which holds no data yet, must then be recreated."
        )
    elif "no storage class is set" in said:
        detail = sentences("It names no storage class, and no free volume fits it.", classes_on_offer(facts, ref))
        advice = _no_class_advice(facts, ref, user)
    else:
        kind = f"Its storage class is {code(storage_class)}." if storage_class else ""
        detail = sentences(kind, f"Kubernetes says {code(said)}." if said else "")
        failing = (latest and latest.warning) or claim.text("status.phase") == "Lost"
        created = claim.time("metadata.creationTimestamp")
        # A driver that is at work says so within seconds.
        unheard = {event.reason for event in events} == {"ExternalProvisioning"}
        failing = failing or (unheard and not grace(facts, created, _TIME_TO_TAKE_UP))
        until = None if failing else wait_until(facts, since=created)
        form = form_of(said, PROVISIONING_ERRORS)
        advice = form.advice if form else "Have that class's storage driver checked."
        advice = "A new volume takes a moment." if until else advice
    scheduler = [Evidence(source="The scheduler", text=scheduler_message(user))] if user else []
    held = f", so the pods of {code(user.workload)} cannot start" if user else ""
    return Cause(
        id=VOLUME_UNBOUND.id,
        summary=f"The volume claim {code(ref.name)} has no disk{held}.",
        detail=detail,
        advice=advice,
        resource=ref,
        evidence=(*([latest.evidence] if latest else []), *scheduler),
        commands=(describe(ref), shell("kubectl", "get", "storageclass")),
        wait_until=until,
        workloads=(user.workload, ref) if user else (ref,),
        path=user.path if user else (ref,),
        culprits=(Culprit(path="storageClassName$"),),
        needs=needs,
    )


def _no_class_advice(facts: Facts, claim: ObjectRef, user: Suspect | None) -> str:
    default = "Have a storage class marked as the cluster's default, which binds this claim."
    if user and any(step.kind == "StatefulSet" for step in user.path) and not facts.app.resource(claim):
        return f"{default} " + aside(
            "Or set `storageClassName` in `volumeClaimTemplates` in Git: that is immutable, so then delete "
            "the StatefulSet and this pending claim, which holds no data, and sync."
        )
    return f"{default} Or set `storageClassName` in Git."


def _waiting_for_a_pod(facts: Facts, claim: ObjectRef, report: Evidence) -> Cause | None:
    """Such a claim gets its disk only when a pod uses it, so it needs whichever workload will."""
    absent = [ref for ref, entry in facts.app.resources.items() if entry.text("status") == "OutOfSync"]
    kinds = {
        ref.neighbour(ref.kind, group=ref.group) for ref in absent if ref.group in ("apps", "batch", "argoproj.io")
    }
    users = tuple(
        claim.neighbour(kind.kind, workload.text("metadata.name"), kind.group)
        for kind in sorted(kinds, key=str)
        for workload in facts.managed(kind)
        if workload.find("spec.template.spec.volumes", "persistentVolumeClaim.claimName", claim.name)
    )
    if not users and any(claim.key == ref.key for suspect in facts.derived(suspects) for ref in _claims_of(suspect)):
        return None
    cause = Cause(
        id=VOLUME_UNBOUND.id,
        summary=f"The volume claim {code(claim.name)} gets its disk only when a pod uses it, and none does.",
        advice="Deploy the workload that uses it, or take the claim out of this app.",
        resource=claim,
        evidence=(report,),
        commands=(describe(claim),),
        wait_until=None if users else wait_until(facts),
        workloads=(claim,),
        path=(claim,),
        needs=users,
    )
    return cause if users else awaiting_its_consumer(facts, claim, cause)


def classes_on_offer(facts: Facts, claim: ObjectRef) -> str:
    classes = facts.listed(ObjectRef(cluster=claim.cluster, kind="StorageClass", group="storage.k8s.io"))
    names = [item.text("metadata.name") for item in classes]
    return f"The cluster has {code_list(names)}." if names else ""


@Detector
def unattached_volumes(facts: Facts) -> Iterator[Cause]:
    for suspect in facts.derived(suspects):
        if not suspect.pod.being_set_up:
            continue
        events = suspect.events("FailedAttachVolume", "FailedMount", "FailedMapVolume", "SuccessfulAttachVolume")
        if events and events[0].reason == "SuccessfulAttachVolume":
            continue
        # "Unable to attach or mount volumes" only repeats that an earlier, more exact error still holds.
        standing = standing_warnings(suspect)
        exact = [e for e in events if e in standing and not e.message.startswith("Unable to attach or mount volumes")]
        failure = next((event for event in exact if not _CONFIG_VOLUME.search(event.message)), None)
        if not failure:
            continue
        claims = code_list(claim.name for claim in _claims_of(suspect))
        form = form_of(failure.message, MOUNT_ERRORS)
        detail = f"Kubernetes says {gist(failure.message)}."
        advice = sentences(
            form.advice if form else "Show this error to whoever runs the cluster's storage.",
            "Do not delete the claim: it holds the data." if claims else "",
        )
        if "Multi-Attach" in failure.message:
            holder = re.search(r"used by pod\(s\) (.+)", failure.message)
            detail = f"It fits one node at a time, and {code(holder[1]) if holder else 'another node'} still holds it."
            advice = (
                "If the holder is this workload's old pod, set `strategy.type: Recreate` in Git, which means a short "
                "outage at each deploy. Do not delete the claim: it holds the data."
            )
        yield suspect.cause(
            id=VOLUME_ATTACH.id,
            summary=sentences("The volume", claims, f"cannot be attached to the new pod of {code(suspect.workload)}."),
            detail=detail,
            advice=advice,
            evidence=(failure.evidence,),
            culprits=form.culprits if form else (),
            commands=(kubectl(suspect.ref, "get", "pods", "-o", "wide"),),
        )
