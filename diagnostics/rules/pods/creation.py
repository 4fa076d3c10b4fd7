"""Pods that Kubernetes refuses to create. No failing pod may mean that there is no pod."""

import re
from collections.abc import Iterator

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Culprit, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import describe, kubectl
from diagnostics.rules.common.pod_refusals import pod_refusals
from diagnostics.rules.pods.config import CONFIG_MISSING, near_name
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.quantities import quantity
from diagnostics.text.words import code, code_list, listing
from diagnostics.views.facts import Facts

SERVICE_ACCOUNT_MISSING = CauseKind(
    "service-account-missing",
    Family.PODS,
    Stage.POD_CREATION,
    traits={Trait.ROLLBACK_HELPS},
    meaning="The pods' ServiceAccount does not exist, so none can be created.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="No pod, and `FailedCreate` events with `serviceaccount … not found`.",
    reference=f"{KUBERNETES_DOCS}/tasks/configure-pod-container/configure-service-account/",
)
QUOTA_EXCEEDED = CauseKind(
    "quota-exceeded",
    Family.PODS,
    Stage.POD_CREATION,
    traits={Trait.ROLLBACK_HELPS},
    meaning="A ResourceQuota or LimitRange rejects the pods, or a quota rejects another object.",
    in_argo_cd="Progressing or Degraded; for another object, Sync failed.",
    in_kubectl="No pod, and `FailedCreate` events with `exceeded quota`.",
    reference=f"{KUBERNETES_DOCS}/concepts/policy/resource-quotas/",
)
POD_SECURITY = CauseKind(
    "pod-security",
    Family.PODS,
    Stage.POD_CREATION,
    traits={Trait.ROLLBACK_HELPS},
    meaning="The namespace's Pod Security level rejects the pods.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="No pod, and `FailedCreate` events with `violates PodSecurity`.",
    reference=f"{KUBERNETES_DOCS}/concepts/security/pod-security-admission/",
)

QUOTA = re.compile(
    r"exceeded quota: (?P<name>[^,\s]+), requested: (?P<asked>\S+), used: (?P<used>\S+), limited: (?P<most>\S+)"
)
_RESOURCE = re.compile(r"\b(?:requests\.|limits\.)?(cpu|memory|ephemeral-storage|hugepages-\w+|[\w.-]{1,253}/[\w.-]+)")
_QUOTA_NEEDS = re.compile(r"failed quota: (?P<name>[^:\s]+): must specify (?P<what>.+)")
LIMIT_RANGE = re.compile(
    r"(?:(?:maximum|minimum) \S{1,100} usage|\b[\w./-]{1,100} max limit to request ratio) per "
    r"(?:Container|Pod|PersistentVolumeClaim) is [^\]]+"
)
_RATIO = re.compile(r"\b([\w./-]{1,100}) max limit to request ratio per \w+ is ([\d.]+m?)")
_OVER_A_DEFAULT = re.compile(r"resources\.requests: Invalid value: \S+ must be less than or equal to (\S+) limit")
_AMOUNT = re.compile(r"([\w./-]{1,320})=([\w.]{1,30})")
_SECURITY = re.compile(r'violates PodSecurity "(?P<level>[^"]+)": (?P<why>.+)', re.DOTALL)
_PRIORITY = re.compile(
    r'no (?P<kind>PriorityClass) with name (?P<name>\S+) was found|(?P<other>RuntimeClass) "(?P<named>[^"]+)" not found'
)
NO_ACCOUNT = re.compile(r'serviceaccounts? "(?P<name>[^"]+)" not found')


@Detector
def rejected_pods(facts: Facts) -> Iterator[Cause]:
    for node, report in facts.derived(pod_refusals):
        if cause := cause_of_refused_pods(facts, node.ref, report):
            path = facts.tree.chain(node)
            yield _placed(cause, path, describe(node.ref))
    # A bare pod is refused while it is applied.
    for step in facts.app.operation.steps if facts.app.operation_matters else ():
        report = Evidence(source=f"Sync result of {step.ref}", text=step.message)
        if step.rejected and step.ref.kind == "Pod" and (cause := cause_of_refused_pods(facts, step.ref, report)):
            yield _placed(cause, (step.ref,))


def _placed(cause: Cause, path: tuple[ObjectRef, ...], *commands: str) -> Cause:
    return cause.but(stage=Stage.POD_CREATION, workloads=path[:1], path=path, commands=(*cause.commands, *commands))


def _amounts_in(report: str) -> str:
    """A pattern for the requests and limits of the resources that it names. More CPU uses no quota of memory."""
    names = "|".join(map(re.escape, dict.fromkeys(_RESOURCE.findall(report))))
    return rf"\.resources\.\w+\.(?:{names})$"


def _quota_culprits(asked: str, used: str, most: str) -> tuple[Culprit, ...]:
    counted, allowed = (
        {name: quantity(amount) or 0 for name, amount in _AMOUNT.findall(each)} for each in (used, most)
    )
    names = "|".join(map(re.escape, allowed))
    lowered = Culprit(path=rf"^spec\.hard\.(?:{names})$", moved="down")
    others = Culprit(path=r"^spec\.hard", moved="down", tie="never")
    # A request and a limit have a quota each, and a limit may stand in for the request.
    amounts = Culprit(path=_amounts_in(asked), moved="up", tie="quoted")
    more = amounts, Culprit(path=rf"\.resources\.(?:requests\.)?(?:{names})$|^spec\.replicas$", moved="up")
    # More can be in use than it allows only if it has been lowered since.
    is_lowered = any(amount > allowed.get(name, amount) for name, amount in counted.items())
    return *(each.but(tie="never") if is_lowered else each for each in more), lowered, others


def cause_of_refused_pods(facts: Facts, ref: ObjectRef, report: Evidence) -> Cause | None:
    # A policy may refuse in the same words.
    if "denied the request" in report.text:
        return None
    if found := QUOTA.search(report.text):
        return Cause(
            id=QUOTA_EXCEEDED.id,
            summary=f"The quota {code(found['name'])} has no room for the new pods, so they are not created.",
            detail=f"A pod asks for {code(found['asked'])}; {code(found['used'])} is in use, of {code(found['most'])}.",
            advice="Ask for less or for fewer replicas in Git, or have the quota raised. "
            "A rolling update needs room for old and new pods at once.",
            resource=ref.neighbour("ResourceQuota", found["name"]),
            evidence=(report,),
            commands=(kubectl(ref, "describe", "resourcequota"),),
            culprits=_quota_culprits(found["asked"], found["used"], found["most"]),
        )
    if found := _QUOTA_NEEDS.search(report.text):
        return Cause(
            id=QUOTA_EXCEEDED.id,
            summary=f"The quota {code(found['name'])} admits only pods that state their resources, so none is created.",
            detail=f"They must specify {code(found['what'])}.",
            advice="Set those `resources` on the containers in Git.",
            resource=ref.neighbour("ResourceQuota", found["name"]),
            evidence=(report,),
        )
    if (found := LIMIT_RANGE.search(report.text)) and "per PersistentVolumeClaim" not in found[0]:
        return Cause(
            id=QUOTA_EXCEEDED.id,
            summary="The namespace's LimitRange does not allow what the pods ask for, so none is created.",
            detail=f"It says {quotation(found[0])}.",
            advice=_within_the_range(found[0]),
            resource=ref.neighbour("LimitRange"),
            evidence=(report,),
            commands=(kubectl(ref, "describe", "limitrange"),),
            culprits=(Culprit(path=_amounts_in(found[0]), tie="quoted" if ", but " in found[0] else ""),),
        )
    # The template itself was accepted, so the limit was added to the pod.
    if (found := _OVER_A_DEFAULT.search(report.text)) and ref.kind != "Pod":
        return Cause(
            id=QUOTA_EXCEEDED.id,
            summary=f"The pods request more {code(found[1])} than the limit that they get by default, so none is "
            "created.",
            detail=f"It says {quotation(report.text[found.start() :])}. Such a default usually comes from a "
            "LimitRange.",
            advice=f"Set {code(f'resources.limits.{found[1]}')} in Git to at least the request, or request less.",
            resource=ref.neighbour("LimitRange"),
            evidence=(report,),
            commands=(kubectl(ref, "describe", "limitrange"),),
            culprits=(Culprit(path=_amounts_in(found[1])),),
        )
    if found := _SECURITY.search(report.text):
        broken = re.sub(r" \([^)]*\)", "", found["why"])
        return Cause(
            id=POD_SECURITY.id,
            summary=f"The pods break the namespace's security level {code(found['level'])}, so none is created.",
            detail=f"It objects to {code(broken)}.",
            advice="Change the pod's security settings in Git as the evidence spells out, or ask for an exception.",
            resource=ref,
            evidence=(report,),
            culprits=(Culprit(path=r"securityContext|\.host[A-Z]", sure=False),),
        )
    if found := _PRIORITY.search(report.text):
        kind, name = filter(None, found.groups())
        group = "scheduling.k8s.io" if found["kind"] else "node.k8s.io"
        absent = ObjectRef(cluster=ref.cluster, group=group, kind=kind, name=name)
        return Cause(
            id=CONFIG_MISSING.id,
            summary=f"The {kind} {code(name)} does not exist, so no pod can be created.",
            advice="Correct its name in Git, or have it created in this cluster.",
            resource=absent,
            evidence=(report,),
            needs=(absent,),
            culprits=(Culprit(path="ClassName$", value=name),),
        )
    if found := NO_ACCOUNT.search(report.text):
        return _no_account(facts, ref.neighbour("ServiceAccount", found["name"]), report)
    return None


def _within_the_range(complaint: str) -> str:
    if ratios := dict(_RATIO.findall(complaint)):
        most = listing(dict.fromkeys(ratios.values()))
        return (
            f"In Git, give each container `resources.requests` above 0 for {code_list(ratios)}, and `limits` of at "
            f"most {most} times that. Or have the LimitRange's `maxLimitRequestRatio` raised."
        )
    if unset := re.search(r"No (limit|request) is specified", complaint):
        return f"Set `resources.{unset[1]}s` within that range on every container in Git, init containers too."
    return "Bring the containers' `resources` within that range in Git, or have it widened."


def _no_account(facts: Facts, account: ObjectRef, report: Evidence) -> Cause | None:
    node = facts.tree.find(account)
    if node and node.ref.uid:
        return None
    return Cause(
        id=SERVICE_ACCOUNT_MISSING.id,
        summary=f"The ServiceAccount {code(account.name)} does not exist, so no pod can be created.",
        detail="It is in Git, but has not been applied." if node else near_name(facts, account),
        advice="Sync the app, so that it is created." if node else "Add it in Git, or correct `serviceAccountName`.",
        resource=account,
        evidence=(report,),
        commands=(kubectl(account, "get", "serviceaccount"),),
        needs=(account,),
        culprits=(Culprit(path="serviceAccount", value=account.name),),
    )
