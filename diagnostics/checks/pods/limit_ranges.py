"""Pods and claims that a LimitRange would reject."""

from collections.abc import Iterator

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.makers import mutation_doubt
from diagnostics.checks.common.outcomes import Judgement, fails
from diagnostics.checks.pods.amounts import Amounts, Sized, amounts_in, pod_amounts, sized_containers, written
from diagnostics.checks.pods.needs import CLAIM
from diagnostics.checks.pods.workloads import examined_workloads
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.apply.failed_syncs import cause_of_other_refusal


def limits_around(candidate: Candidate, ref: ObjectRef) -> list[Doc] | None:
    """The entries of all LimitRanges in its namespace. None if they could not be read."""
    ranges = candidate.in_namespace(ref, "LimitRange")
    return None if ranges is None else [entry for each in ranges for entry in each.each("spec.limits")]


def limit_ranges(candidate: Candidate) -> Iterator[Judgement]:
    for workload in examined_workloads(candidate):
        limits = limits_around(candidate, workload.ref) or []
        # A request above the manifest's own limit has a check of its own.
        said = (
            ""
            if workload.manifest.entry["invalid"]
            else complaints_about(sized_containers(workload.spec, limits), limits)
        )
        if said and (cause := workload.refused(said)):
            filled_in = mutation_doubt(candidate, workload.ref) if "No " in said else ""
            yield fails(cause, workload.idle_doubt, workload.lateness_doubt("LimitRange"), filled_in)
    for claim in (each for each in candidate.applied if each.ref.kind == CLAIM and each.action == "create"):
        size = amounts_in(claim.doc, "spec.resources.requests", "requests.")
        size |= amounts_in(claim.doc, "spec.resources.requests", "limits.")
        if said := next(_complaints(limits_around(candidate, claim.ref) or [], CLAIM, size), ""):
            yield fails(cause_of_other_refusal(candidate.refusal(claim, said.replace("but limit", "but request"))))


def complaints_about(containers: list[Sized], limits: list[Doc]) -> str:
    """In the words of Kubernetes. Empty if it would admit the pod."""
    complaints = [
        *(text for each in containers for text in _complaints(limits, "Container", each.amounts)),
        *_complaints(limits, "Pod", pod_amounts(containers)),
    ]
    if complaints:
        return f"[{', '.join(dict.fromkeys(complaints))}]"
    return next((text for each in containers for text in _over_the_limit(each.amounts)), "") if limits else ""


def _complaints(limits: list[Doc], kind: str, amounts: Amounts) -> Iterator[str]:
    for entry in (each for each in limits if each.text("type") == kind):
        for bound, side, word in (("min", "request", "minimum"), ("max", "limit", "maximum")):
            for name, edge in amounts_in(entry, bound).items():
                rule, amount = (
                    f"{word} {name} usage per {kind} is {written(name, edge)}",
                    amounts.get(f"{side}s.{name}"),
                )
                if amount is None:
                    yield f"{rule}.  No {side} is specified"
                elif amount < edge if bound == "min" else amount > edge:
                    yield f"{rule}, but {side} is {written(name, amount)}"
        for name, ratio in amounts_in(entry, "maxLimitRequestRatio").items():
            rule = f"{name} max limit to request ratio per {kind} is {ratio}"
            request, limit = amounts.get(f"requests.{name}"), amounts.get(f"limits.{name}")
            if not (request and limit):
                yield f"{rule}, but no {'limit' if request else 'request'} is specified or it is 0"
            elif limit / request > ratio:
                yield f"{rule}, but provided ratio is {limit / request:.2f}"


def _over_the_limit(amounts: Amounts) -> Iterator[str]:
    for name in (each.removeprefix("requests.") for each in amounts if each.startswith("requests.")):
        request = amounts[f"requests.{name}"]
        if request > (limit := amounts.get(f"limits.{name}", request)):
            yield (
                f'resources.requests: Invalid value: "{written(name, request)}": must be less than or equal to {name} '
                f"limit of {written(name, limit)}"
            )
