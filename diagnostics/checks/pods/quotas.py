"""Pods and objects for which a ResourceQuota would have no room."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.makers import mutation_doubt
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.outcomes import Judgement, NotChecked, fails
from diagnostics.checks.pods.amounts import Amounts, amounts_in, pod_amounts, sized_containers, written
from diagnostics.checks.pods.limit_ranges import limits_around
from diagnostics.checks.pods.needs import CLAIM
from diagnostics.checks.pods.workloads import MOST_NAMESPACES, Workload, examined_workloads
from diagnostics.model.doc import Doc
from diagnostics.rules.apply.permissions import over_quota
from diagnostics.rules.traffic.services import listed_pods
from diagnostics.text.words import code

_SAME_AS = {"cpu": "requests.cpu", "memory": "requests.memory", "ephemeral-storage": "requests.ephemeral-storage"}
_MUST_BE_STATED = ("requests.cpu", "requests.memory", "limits.cpu", "limits.memory")
_ONE = Decimal(1)


class Quota(NamedTuple):
    """A ResourceQuota, with what would be in use once the sync is over."""

    name: str
    hard: Amounts
    used: Amounts
    afterwards: Amounts

    def exceeded(self, resource: str, asked: Decimal, used: Decimal) -> str:
        requested, taken, limited = (
            f"{resource}={written(resource, each)}" for each in (asked, used, self.hard[resource])
        )
        return f"exceeded quota: {self.name}, requested: {requested}, used: {taken}, limited: {limited}"


def quotas(candidate: Candidate) -> Iterator[Judgement]:
    workloads = examined_workloads(candidate)
    new = [each for each in candidate.applied if each.action == "create" and each.ref.namespace and not each.is_custom]
    places = {each.namespace: each for each in (*(w.ref for w in workloads), *(m.ref for m in new))}
    for near in list(places.values())[:MOST_NAMESPACES]:
        found, limits = candidate.in_namespace(near, "ResourceQuota"), limits_around(candidate, near)
        for doc in found or () if limits is not None else ():
            if doc["spec.scopes"] or doc["spec.scopeSelector"]:
                yield NotChecked(f"The quota {code(doc.text('metadata.name'))}, which counts only some pods.")
                continue
            quota = _quota(candidate, doc, near.namespace, limits or [])
            for workload in (each for each in workloads if each.ref.namespace == near.namespace):
                yield from _of_pods(workload, quota, limits or [])
            for manifest in (each for each in new if each.ref.namespace == near.namespace):
                yield from _of_an_object(candidate, manifest, quota)


def _quota(candidate: Candidate, doc: Doc, namespace: str, limits: list[Doc]) -> Quota:
    hard, used = (
        {_SAME_AS.get(k, k): v for k, v in amounts_in(doc, at).items()} for at in ("spec.hard", "status.used")
    )
    afterwards = defaultdict(Decimal, used)

    def add(amounts: Amounts, times: int) -> None:
        for name, amount in amounts.items():
            afterwards[name] += amount * times

    for manifest in (each for each in candidate.manifests if each.ref.namespace == namespace and each.action != "hook"):
        add(_counts(manifest), {"create": 1, "prune": -1}.get(manifest.action, 0))
        if manifest.template and manifest.ref.kind != "CronJob":
            workload = Workload(candidate, manifest)
            add(_of_a_live_pod(workload), -workload.live_pods)
            add(_of_a_pod(workload.spec, limits), -_adopted_pods(workload))
            has_ended = manifest.ref.kind in ("Job", "Pod") and not manifest.is_made_anew
            number = 0 if manifest.action == "prune" else workload.live_pods if has_ended else workload.replicas
            add(_of_a_pod(workload.spec, limits), number)
    return Quota(doc.text("metadata.name"), hard, used, dict(afterwards))


def _of_a_pod(spec: Doc, limits: list[Doc]) -> Amounts:
    return pod_amounts(sized_containers(spec, limits)) | {"pods": _ONE, "count/pods": _ONE}


def _of_a_live_pod(workload: Workload) -> Amounts:
    """It got its defaults before the sync."""
    ranges = workload.candidate.facts.listed(workload.ref.neighbour("LimitRange"))
    limits = [entry for each in ranges for entry in each.each("spec.limits")]
    return _of_a_pod(workload.manifest.entry["running.spec"], limits)


def _adopted_pods(workload: Workload) -> int:
    """A workload that is new to the app may be running already, and its pods are then counted."""
    selector = workload.manifest.doc.mapping("spec.selector.matchLabels")
    if workload.manifest.action != "create" or not selector:
        return 0
    return sum(not pod.node for pod in listed_pods(workload.candidate.facts, workload.ref, selector) or ())


def _counts(manifest: Manifest) -> Amounts:
    ref = manifest.ref
    kind = ref.kind.lower()
    plural = f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}es" if kind.endswith("s") else f"{kind}s"
    counts = {f"count/{'.'.join(filter(None, (plural, ref.group)))}": _ONE} | ({} if ref.group else {plural: _ONE})
    if ref.kind == "Service" and manifest.doc.text("spec.type") == "LoadBalancer":
        counts["services.loadbalancers"] = _ONE
    if ref.kind == CLAIM:
        counts |= amounts_in(manifest.doc, "spec.resources.requests", "requests.")
    return {} if ref.kind == "Pod" else counts


def _of_pods(workload: Workload, quota: Quota, limits: list[Doc]) -> Iterator[Judgement]:
    candidate, containers = workload.candidate, sized_containers(workload.spec, limits)
    late = workload.lateness_doubt("ResourceQuota")
    unstated = [
        name for name in _MUST_BE_STATED if name in quota.hard and any(name not in each.amounts for each in containers)
    ]
    if unstated and not workload.spec["resources"]:
        if cause := workload.refused(f"failed quota: {quota.name}: must specify {','.join(unstated)}"):
            yield fails(cause, workload.idle_doubt, late, mutation_doubt(candidate, workload.ref))
        return
    if not (workload.starts_pods or workload.live_pods < workload.replicas):
        return
    for name, asked in _of_a_pod(workload.spec, limits).items():
        if name not in quota.hard or not asked:
            continue
        hard, afterwards, used = (
            quota.hard[name],
            quota.afterwards.get(name, Decimal()),
            quota.used.get(name, Decimal()),
        )
        if workload.manifest.action == "hook":
            taken, doubt = (
                (used if workload.manifest.turn.phase == 0 else afterwards),
                "Other pods may have ended by then.",
            )
        elif afterwards > hard:
            taken, doubt = afterwards - asked, _sharing_doubt(workload)
        elif workload.needs_room_to_roll and not late:
            # Its own old pods still run, beside whatever the sync leaves of the rest.
            old = _of_a_live_pod(workload).get(name, Decimal()) * workload.live_pods
            taken = min(used, afterwards - asked * workload.replicas + old)
            doubt = (
                "Other workloads of this sync may make room first." if _others_shrink(workload, name, limits) else ""
            )
        else:
            continue
        if taken + asked > hard and (cause := workload.refused(quota.exceeded(name, asked, taken))):
            yield fails(cause, doubt, late, workload.idle_doubt if not workload.starts_pods else "")
            return


def _sharing_doubt(workload: Workload) -> str:
    if workload.candidate.app.ignore_entries(workload.ref):
        return "The app ignores some of its fields, so it may run fewer pods than Git says."
    return "It may end before the others need the room." if workload.ref.kind in ("Job", "Pod") else ""


def _others_shrink(workload: Workload, name: str, limits: list[Doc]) -> bool:
    def total(spec: Doc, pods: int) -> Decimal:
        return _of_a_pod(spec, limits).get(name, Decimal()) * pods

    others = (Workload(workload.candidate, each) for each in workload.candidate.applied if each.template)
    return any(
        total(each.spec, each.replicas) < total(each.manifest.entry["running.spec"], each.live_pods)
        for each in others
        if each.ref != workload.ref
    )


def _of_an_object(candidate: Candidate, manifest: Manifest, quota: Quota) -> Iterator[Judgement]:
    for name, asked in _counts(manifest).items():
        afterwards = quota.afterwards.get(name, Decimal())
        if name in quota.hard and afterwards > quota.hard[name]:
            if cause := over_quota(candidate.refusal(manifest, quota.exceeded(name, asked, afterwards - asked))):
                yield fails(cause, "It may exist already outside the app, and so be counted.")
            return
