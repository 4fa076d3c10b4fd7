"""What in a sync could create an object that the cluster lacks, or add to a pod."""

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.rights import allows
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.drift.webhooks import webhooks_for
from diagnostics.text.words import code

_MAKE_NOTHING = (
    *("monitoring.coreos.com", "gateway.networking.k8s.io", "istio.io", "traefik.io", "traefik.containo.us"),
    *("keda.sh", "autoscaling.k8s.io", "cilium.io", "route.openshift.io", "external-secrets.io", "bitnami.com"),
)
"""Or only a Secret that their spec names."""
_RUN_PROGRAMS = ("Prometheus", "Alertmanager", "Gateway", "ThanosRuler")
_ARE_INERT = ("Certificate", "Issuer", "ClusterIssuer", "Rollout", "AnalysisTemplate", "AppProject")


def maker_doubt(candidate: Candidate, absent: ObjectRef) -> str:
    """A sentence on what might create it after all."""
    if maker := next(filter(_has_an_operator, candidate.applied), None):
        return f"The operator behind {code(maker.ref)} might create it."
    runs = any(each.template and each.template.text("spec.serviceAccountName") for each in candidate.applied)
    if runs and (role := next((each for each in candidate.declared if allows(each, "create", absent)), None)):
        return f"One of the app's own programs might create it, as {code(role.ref)} allows."
    namespace = candidate.find(ObjectRef(cluster=absent.cluster, kind="Namespace", name=absent.namespace))
    if namespace and namespace.changes_at("metadata.labels", "metadata.annotations"):
        return "Its namespace gets other labels or annotations, for which a controller might create it."
    return ""


def _has_an_operator(manifest: Manifest) -> bool:
    ref = manifest.ref
    is_custom = manifest.is_custom and ref.kind not in _ARE_INERT
    return is_custom and (ref.kind in _RUN_PROGRAMS or not ref.group.endswith(_MAKE_NOTHING))


def mutation_doubt(candidate: Candidate, workload: ObjectRef) -> str:
    """For a fault that lies in what a pod leaves out."""
    hooks = webhooks_for(candidate.facts, workload.neighbour("Pod"))
    return f"The webhook {code(hooks[0])} changes new pods, and might fill that in." if hooks else ""
