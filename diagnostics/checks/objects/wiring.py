"""Services, routes and autoscalers that would lead nowhere. The rules of `why` judge the app as it would be."""

from collections.abc import Iterator

from diagnostics.analysis.linking import standing
from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.makers import maker_doubt, mutation_doubt
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.outcomes import Judgement, NotChecked, fails
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Outcome
from diagnostics.rules.common.misplaced import misplaced_objects
from diagnostics.rules.custom.rivals import contested_targets
from diagnostics.rules.traffic.target_ports import SERVICE_TARGET_PORT
from diagnostics.rules.traffic.tls_secrets import absent_tls_secrets, unchecked_tls_secrets
from diagnostics.rules.traffic.wiring import broken_wiring
from diagnostics.rules.workloads.autoscalers import KIND, blind_autoscaler, without_a_request
from diagnostics.text.words import code
from diagnostics.views.references import referenced

_DEFAULT_METRIC = {"resource": {"name": "cpu", "target": {"type": "Utilization"}}}
_STILL_HEALTHY = "Argo CD would still call the app Healthy."


def wiring(candidate: Candidate) -> Iterator[Judgement]:
    after = candidate.after
    found = [*broken_wiring(after, ()), *absent_tls_secrets(after, ())]
    for cause in standing([*found, *misplaced_objects(after, found)]):
        if not cause.harmless:
            yield fails(cause, *_doubts(candidate, cause))
    if any(each.ref.kind in ("Ingress", "Gateway") for each in candidate.applied) and (
        tls := unchecked_tls_secrets(after)
    ):
        yield NotChecked(f"The {tls.removeprefix('I did not check the ')}")


def _doubts(candidate: Candidate, cause: Cause) -> Iterator[str]:
    if cause.confidence is not Confidence.CONFIRMED:
        yield "The manifests suggest it, but do not prove it."
    for ref in cause.needs:
        if (pruned := candidate.find(ref)) and not candidate.prunes(pruned):
            yield f"{code(ref)} stays until someone prunes it."
        yield maker_doubt(candidate, ref)
    if cause.id == SERVICE_TARGET_PORT.id:
        # The port may be that of an injected sidecar.
        yield from (mutation_doubt(candidate, each) for each in cause.workloads)
    if cause.resource and not cause.needs:
        yield maker_doubt(candidate, cause.resource.neighbour("Pod")).replace("create it", "create its pods")


def autoscalers(candidate: Candidate) -> Iterator[Judgement]:
    yield from (fails(each, _STILL_HEALTHY) for each in contested_targets(candidate.after))
    for scaler in (each for each in candidate.declared if each.ref.kind == KIND):
        if cause := _blind(candidate, scaler):
            yield fails(cause.but(resource=scaler.ref), "The pods would still run, at a fixed number.")


def _blind(candidate: Candidate, scaler: Manifest) -> Cause | None:
    after, ref = candidate.after, scaler.ref
    target = referenced(ref.cluster, scaler.doc["spec.scaleTargetRef"], ref.namespace)
    measuring = scaler.doc if scaler.doc["spec.metrics"] else Doc({"spec": {"metrics": [_DEFAULT_METRIC]}})
    own = [each.ref for each in candidate.declared if each.template and each.ref.kind == target.kind]
    if not after.app.resource(target):
        # It may scale another app's workload, or an operator's.
        is_gone = after.in_cluster(target).outcome is Outcome.ABSENT if candidate.find(target) else False
        if not is_gone and not (own and scaler.is_applied and not after.tree.find(target)):
            return None
        failure = {"reason": "FailedGetScale", "message": f'"{target.name}" not found'}
    elif (lacking := without_a_request(after, measuring, target, "")) and not candidate.in_namespace(ref, "LimitRange"):
        failure = {"reason": "FailedGetResourceMetric", "message": f"missing request for {lacking[0]}"}
    else:
        return None
    evidence = Evidence(source=f"What {ref} would report", text=f"{failure['reason']}: {failure['message']}")
    return blind_autoscaler(after, ref, measuring, target, Doc(failure)).but(evidence=(evidence,))
