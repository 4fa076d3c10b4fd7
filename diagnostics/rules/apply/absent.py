"""What an object needs and the cluster lacks: its kind, or its namespace."""

import re
from collections.abc import Iterator

from diagnostics.analysis import patches
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Culprit, Evidence, Patch
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome, Read, Topic
from diagnostics.model.stage import Stage
from diagnostics.rules.apply.installers import installer_of
from diagnostics.rules.argo_cd.waiting import MANUAL_SYNC_NEEDED
from diagnostics.rules.common.commands import argocd_app, describe
from diagnostics.rules.common.refusals import Refusal
from diagnostics.rules.crossplane.compositions import misnamed_claim
from diagnostics.text.asides import aside
from diagnostics.text.words import code, nearest, sentences, shell
from diagnostics.views.facts import Facts

KIND_NOT_INSTALLED = CauseKind(
    "kind-not-installed",
    Family.APPLY,
    Stage.APPLY,
    traits={Trait.NEEDS_KUBERNETES},
    meaning="The cluster does not have the kind or its version, as when a CRD is missing. The answer names the "
    "version that is served or, with Kubernetes access, a similar kind.",
    in_argo_cd="Sync failed: `The Kubernetes API could not find`.",
    in_kubectl="`no matches for kind`.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-options/#skip-dry-run-for-new-custom-resources-types",
)
NAMESPACE_MISSING = CauseKind(
    "namespace-missing",
    Family.APPLY,
    Stage.APPLY,
    traits=set(),
    meaning="The namespace does not exist, is being deleted, or is not given.",
    in_argo_cd="Sync failed: `namespaces … not found`; or an `InvalidSpecError`.",
    in_kubectl="The namespace is not listed, or is `Terminating`.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-options/#create-namespace",
)

_NO_KIND = re.compile(
    r'The Kubernetes API could not find |no matches for kind "|the server could not find the requested resource'
    r'|^[\w.-]+ "" not found|failed to discover server resources for group version'
)
_SERVED = re.compile(r'Version "(?P<version>[^"]+)" of (?P<group>\S*)/\S+ is installed')
_NO_NAMESPACE = re.compile(
    r'namespaces "(?P<name>[^"]+)" not found|in namespace (?P<dying>\S+) because it is being terminated'
)
_MOVED = {
    ("extensions", "Ingress"): "networking.k8s.io/v1",
    ("extensions", "NetworkPolicy"): "networking.k8s.io/v1",
    **{("extensions", kind): "apps/v1" for kind in ("Deployment", "DaemonSet", "ReplicaSet")},
}


def missing_kind(refusal: Refusal) -> Cause | None:
    facts, ref = refusal.facts, refusal.ref
    if ref is None or not _NO_KIND.search(refusal.text):
        return None
    # Argo CD offers any kind of the same name, though one in another custom group may have nothing to do with it.
    served = _SERVED.search(refusal.text)
    namesake = "/".join(filter(None, served.group("group", "version"))) if served else ""
    same_kind = served is not None and (served["group"] == ref.group or "." not in ref.group)
    if current := namesake if same_kind else _MOVED.get((ref.group, ref.kind)):
        return refusal.cause(
            id=KIND_NOT_INSTALLED.id,
            summary=f"The cluster does not serve {code(ref.kind)} as {code(ref.api_version)}.",
            detail=f"It has {code(current)}.",
            advice=f"Set the `apiVersion` of {code(ref)} to that in Git, or use a newer chart. Its fields may differ "
            "too.",
            subject=f"{ref.api_version} {ref.kind}",
            culprits=(Culprit(path="^apiVersion$"),),
        )
    kinds = []
    if "." in ref.group:
        group = ObjectRef(cluster=ref.cluster, kind="", group=ref.group, version=ref.version)
        kinds = facts.doc(Read(topic=Topic.CLUSTER_KINDS, target=group)).texts()
        if ref.kind in kinds:
            return _exists_by_now(refusal, f"the kind {code(ref.kind)}")
        if cause := misnamed_claim(refusal):
            return cause
    near = nearest(ref.kind, kinds)
    advice = "Install the operator that brings this kind first, or turn the object off in Git if it is optional."
    if near:
        advice = "Correct the `kind` in Git. If it is right, upgrade the operator that brings it."
    elif "." not in ref.group:
        advice = "Check its `kind` and `apiVersion` in Git. If this Kubernetes version has dropped it, remove it."
    installer = None if near or "." not in ref.group else installer_of(facts.app, ref)
    patch: tuple[Patch, ...] = ()
    if installer:
        advice, patch = _after_its_installer(facts, ref, installer)
    elif not near and "." in ref.group and any(each.flag("helm.skipCrds") for each in facts.app.authored_sources):
        advice = "The app sets `helm.skipCrds`. Remove that if its chart brings this kind, or else install the CRD."
    return refusal.cause(
        id=KIND_NOT_INSTALLED.id,
        summary=f"The cluster does not know the kind {code(ref.kind)} of {code(ref.api_version)}, "
        f"so {code(ref)} cannot be applied.",
        detail=sentences(
            f"It does have {code(near[0])}." if near else "",
            f"It has a kind of that name as {code(namesake)}, in case the `apiVersion` is wrong." if namesake else "",
            f"{code(installer)} may bring it, but Argo CD checks every object before it applies any."
            if installer
            else "",
        ),
        advice=advice,
        commands=(shell("kubectl", "api-resources", f"--api-group={ref.group}"),),
        patches=patch,
        subject=f"{ref.api_version} {ref.kind}",
        culprits=(Culprit(path="^apiVersion$"),),
    )


def _after_its_installer(facts: Facts, ref: ObjectRef, installer: ObjectRef) -> tuple[str, tuple[Patch, ...]]:
    """Only where something could install the kind: otherwise the sync would just fail later."""
    app = facts.app
    first = app.resource(installer).number("syncWave")
    values = {"sync_options": "SkipDryRunOnMissingResource=true"}
    if app.resource(ref).number("syncWave") <= first:
        values["sync_wave"] = str(first + 1)
    wave = f' and `argocd.argoproj.io/sync-wave: "{first + 1}"`' if "sync_wave" in values else ""
    advice = sentences(
        f"In Git, annotate {code(ref)} with `argocd.argoproj.io/sync-options: {values['sync_options']}`{wave}, "
        "and sync with retries.",
        aside("If the kind still does not appear, check its operator, or install it."),
    )
    # The kind takes a moment to appear, and only a retry outlasts that.
    retries = app.auto_sync or app.doc["spec.syncPolicy.retry"]
    return advice, (
        patches.annotation(facts, ref, **values),
        *([] if retries else [patches.for_application(facts, {"syncPolicy": {"retry": {"limit": 5}}})]),
    )


def missing_namespace(refusal: Refusal) -> Cause | None:
    if not (found := _NO_NAMESPACE.search(refusal.text)):
        return None
    facts, name = refusal.facts, found["name"] or found["dying"]
    namespace = ObjectRef(cluster=facts.app.cluster, kind="Namespace", name=name)
    if found["dying"]:
        return refusal.cause(
            id=NAMESPACE_MISSING.id,
            summary=f"The namespace {code(name)} is being deleted, so nothing can be created in it.",
            advice="Find out who deleted it, and what its status says it still waits for. "
            "Once it is gone, create it again and sync.",
            resource=namespace,
            commands=(describe(namespace),),
        )
    if facts.in_cluster(namespace).outcome is Outcome.FOUND:
        return _exists_by_now(refusal, f"the namespace {code(name)}")
    near = nearest(name, (item.text("metadata.name") for item in facts.listed(namespace.neighbour("Namespace"))))
    is_destination = name == facts.app.destination_namespace
    create = "let Argo CD create it" if is_destination else "add a Namespace object for it in Git"
    return refusal.cause(
        id=NAMESPACE_MISSING.id,
        summary=f"The namespace {code(name)} does not exist.",
        detail=sentences(
            f"There is one named {code(near[0])}." if near else "",
            "" if is_destination else "`CreateNamespace=true` would not help: it makes only the app's destination.",
        ),
        advice=f"Correct the name if it is wrong. Otherwise {create}, and sync again.",
        resource=namespace,
        patches=patches.sync_option(facts, "CreateNamespace=true") if is_destination else (),
        needs=(namespace,),
    )


def _exists_by_now(refusal: Refusal, what: str) -> Cause:
    """The last operation is not the present."""
    operation = refusal.facts.app.operation
    return refusal.cause(
        id=MANUAL_SYNC_NEEDED.id,
        summary=f"The sync failed for lack of {what}, which exists now.",
        advice="Its next retry should pass; to go faster, terminate it and sync."
        if operation.running
        else "Sync again.",
    )


@Detector
def no_namespace_given(facts: Facts) -> Iterator[Cause]:
    for condition in facts.app.conditions("InvalidSpecError"):
        if found := re.match(r"Namespace for (\S+) .*Kind=(\w+) is missing", message := condition.text("message")):
            yield Cause(
                id=NAMESPACE_MISSING.id,
                summary=f"Neither {code(f'{found[2]}/{found[1]}')} nor the app's destination names a namespace.",
                advice="Set `destination.namespace` in the Application, or `metadata.namespace` in the object.",
                evidence=(Evidence(source="Argo CD's InvalidSpecError", text=message),),
                commands=(argocd_app(facts, "get"),),
                subject="none given",
                condition=message,
            )
