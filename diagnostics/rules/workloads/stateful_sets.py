"""A StatefulSet that keeps a broken pod, though its template has changed since."""

from collections.abc import Iterator

from diagnostics.analysis.allowance import wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import kubectl
from diagnostics.rules.common.suspects import Suspect, examined_pods
from diagnostics.rules.pods.probes import port_mismatch
from diagnostics.text.words import code, inline_command, sentences
from diagnostics.views.facts import Facts

STATEFULSET_STUCK = CauseKind(
    "statefulset-stuck",
    Family.WORKLOADS,
    Stage.POD_REPLACEMENT,
    traits=set(),
    meaning="A StatefulSet's template has changed, but a broken pod of the old template is never replaced.",
    in_argo_cd="Synced and Progressing.",
    in_kubectl="The pod keeps its old fault, and its `controller-revision-hash` is not the `updateRevision`.",
    reference=f"{KUBERNETES_DOCS}/concepts/workloads/controllers/statefulset/#forced-rollback",
)

_ON_ITS_WAY = ("ContainerCreating", "PodInitializing", "")


@Detector
def stuck_stateful_sets(facts: Facts) -> Iterator[Cause]:
    for suspect in facts.derived(examined_pods):
        if not suspect.outdated or suspect.pod.condition("Ready").text("status") == "True":
            continue
        owner = suspect.path[-2]
        found = facts.live(owner)
        on_delete = found.text("spec.updateStrategy.type") == "OnDelete"
        # With Parallel, the controller replaces an old pod whether it is ready or not.
        if found.text("spec.podManagementPolicy") == "Parallel" and not on_delete and wait_until(facts):
            continue
        if not _is_broken(suspect) and wait_until(facts):
            continue
        state = suspect.node.status_reason
        revisions = (
            f"pod: {suspect.pod.labels.get('controller-revision-hash')}\ntemplate: "
            f"{found.text('status.updateRevision')}"
        )
        yield suspect.cause(
            id=STATEFULSET_STUCK.id,
            summary=f"The template of {code(owner)} has changed, but its broken pod {code(suspect.ref.name)} "
            "still runs the old one.",
            detail=sentences(
                "The pod runs, but is not ready." if state in ("", "Running") else f"The pod is in {code(state)}.",
                "Under `OnDelete`, no pod is ever replaced by itself."
                if on_delete
                else "A StatefulSet waits for a pod to be ready before it replaces it, so this one never will be.",
            ),
            advice=f"Delete that one pod: {inline_command(kubectl(owner, 'delete', 'pod', suspect.ref.name))}. "
            "It comes back with the new template, and keeps its volume claims.",
            evidence=(Evidence(source="Their revisions", text=revisions),),
            subject=str(owner.key),
        )


def _is_broken(suspect: Suspect) -> bool:
    pod = suspect.pod
    if pod.condition("PodScheduled").text("status") == "False":
        return True
    if any(
        container.waiting_reason not in _ON_ITS_WAY or container.last_end.number("exitCode")
        for container in pod.containers
    ):
        return True
    if pod.being_set_up:
        return bool(suspect.events("FailedMount", "FailedAttachVolume"))
    if any(port_mismatch(each, each.probe("readiness")) for each in pod.containers) and suspect.events("Unhealthy"):
        return True
    return any(
        container.running_since
        and not container.ready
        and suspect.facts.now > container.running_since + container.time_to_get_ready
        for container in pod.containers
    )
