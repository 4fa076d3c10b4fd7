"""Programs that cannot use the Kubernetes API: they have no token, or it lacks a kind that they need."""

import re

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.model.stage import Stage
from diagnostics.rules.common.logged_errors import LoggedError
from diagnostics.rules.setup.container_spec import ACCOUNT_FILES, mount_at
from diagnostics.rules.setup.explanations import IN_ARGO_CD, TRAITS, explained, matching, plain
from diagnostics.text.asides import aside
from diagnostics.text.words import code

API_ACCESS = CauseKind(
    "api-access",
    Family.SETUP,
    Stage.CONTAINER,
    traits=TRAITS | {Trait.NEEDS_KUBERNETES},
    meaning="A program cannot use the Kubernetes API: its ServiceAccount lacks a right or a token, or the cluster "
    "lacks a kind that it needs. The answer names the Role, binding or CRD.",
    in_argo_cd=IN_ARGO_CD,
    in_kubectl="`CrashLoopBackOff`, with `is forbidden` or `no matches for kind` in the log.",
    reference=f"{KUBERNETES_DOCS}/reference/access-authn-authz/rbac/",
)

_NO_TOKEN = re.compile(
    rf"{re.escape(ACCOUNT_FILES)}|Service token file does not exist|no configuration has been provided"
    r"|(?i:unable to load in-cluster config)"
)
_NO_KIND = re.compile(
    r'no matches for kind "(?P<kind>\w{1,63})" in version "(?P<version>[\w./-]{1,300})"'
    r"|could not find the requested resource \((?:get|list|post) (?P<plural>[a-z0-9]{1,63}\.[\w.-]{1,253})\)"
    r"|server APIs: (?P<group>[\w.-]{1,253}/\w{1,30}): (?:the server could not find|no matches for)"
)
_BUILT_IN = re.compile(
    r"\w*|(?:networking|storage|rbac\.authorization|admissionregistration|apiextensions|certificates|coordination"
    r"|discovery|events|node|scheduling|flowcontrol\.apiserver|resource)\.k8s\.io"
)


@matching(_NO_TOKEN)
def unmounted_token(error: LoggedError) -> Cause | None:
    pod = error.suspect.pod.doc
    if mount_at(error, f"{ACCOUNT_FILES}/token") or (ACCOUNT_FILES not in error.text and not error.ended_it):
        return None
    in_pod = pod.get("spec.automountServiceAccountToken") is False
    owner = "Its pod spec" if in_pod else f"Its ServiceAccount {code(pod.text('spec.serviceAccountName'))} probably"
    return explained(
        error,
        API_ACCESS,
        "it needs the Kubernetes API, and no token is mounted",
        "Set `automountServiceAccountToken: true` in the pod's spec, in Git.",
        fact=f"{owner} turns that off.",
        fields=r"automountServiceAccountToken$|\.serviceAccountName$",
    )


@matching(_NO_KIND)
def absent_kind(error: LoggedError) -> Cause | None:
    found = _NO_KIND.search(plain(error.text))
    if not found:
        return None
    group, _, version = (found["version"] or found["group"] or "").rpartition("/")
    served = None
    if "." in group:
        target = ObjectRef(cluster=error.suspect.ref.cluster, kind="", group=group, version=version)
        served = error.suspect.facts.look(Read(topic=Topic.CLUSTER_KINDS, target=target))
        kinds = Doc(served.data).texts()
        if found["kind"] in kinds or (kinds and not found["kind"]):
            return None
    what = code(f"{found['kind']} {found['version']}" if found["kind"] else found["plural"] or found["group"])
    if _BUILT_IN.fullmatch(group or (found["plural"] or "").partition(".")[2]):
        because = f"it needs {what}, which this version of Kubernetes does not serve"
        advice = f"Use a version of {code(error.container.image)} that supports this cluster's version."
    else:
        because = f"it needs {what}, and the cluster has no such CustomResourceDefinition"
        advice = (
            "Install or upgrade the CRDs that this version needs: charts often have a value for that, or a separate "
            "chart. " + aside("Or turn off the feature that uses it.")
        )
    return explained(error, API_ACCESS, because, advice, fields=r"\]\.image$", sure=bool(served and served.seen))
