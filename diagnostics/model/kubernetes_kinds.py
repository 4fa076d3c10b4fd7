"""The table of Kubernetes kinds that the bot reads: its permissions on each, their purpose, and what it keeps.

The client, trimming, the doctor and the manual follow from it, and a test checks the chart's roles against it.
"""

from dataclasses import KW_ONLY, dataclass
from enum import Enum

from diagnostics.model.identity import ARGO_GROUP

CROSSPLANE = "apiextensions.crossplane.io"
CROSSPLANE_PACKAGES = "pkg.crossplane.io"
GATEWAY_API = "gateway.networking.k8s.io"


class ChartRole(Enum):
    """A role of the chart. Only READ is cluster-wide."""

    READ = "read"
    LOGS = "logs"
    RESTART = "restart"


class Purpose(Enum):
    """What a permission is for: the role that grants it, its text in the manual, and what the doctor says is lost."""

    def __init__(self, role: ChartRole, used_for: str, lost: str) -> None:
        self.role, self.used_for, self.lost = role, used_for, lost

    DESTINATION = (
        ChartRole.READ,
        "Proof that this cluster is the app's destination",
        "I may fail to prove that an app is on this cluster, and then read nothing in it",
    )
    NETWORK = (
        ChartRole.READ,
        "Finding why traffic does not arrive: a NetworkPolicy, or a Service outside the app",
        "I cannot name a NetworkPolicy that blocks an app, or check a Service outside it",
    )
    NODES = ChartRole.READ, "The state, taints and architecture of nodes", "I cannot see a node's state or architecture"
    DEPENDENCIES = (
        ChartRole.READ,
        "Objects that the app needs but does not own, and suggestions for a misspelt name",
        "I cannot see objects that an app needs but does not own, or suggest a near name",
    )
    CHECK = (
        ChartRole.READ,
        "What `check` foretells of a revision's pods",
        "`check` cannot foretell a quota, a LimitRange or an absent class",
    )
    DRIFT = ChartRole.READ, "Finding what keeps the app OutOfSync (drift)", "I cannot say who causes a drift"
    CHAINS = (
        ChartRole.READ,
        "Following a failure to objects outside the app's resource tree",
        "I cannot follow a chain that leaves an app's tree",
    )
    OTHER_PODS = (
        ChartRole.READ,
        "The health of Argo CD's and Crossplane's own pods, and which pod uses a PersistentVolumeClaim",
        "I cannot see Argo CD's and Crossplane's own health, or who uses a claim",
    )
    LOGS = ChartRole.LOGS, "Argo CD's and Crossplane's own log lines about the app", "I cannot quote {whose} log"
    OWN_CLUSTER = ChartRole.RESTART, "Proof that this cluster is Argo CD's own", "no fix can restart Argo CD"
    RESTART = ChartRole.RESTART, "Restarting Argo CD's repo-server or controller", "no fix can restart Argo CD"


class Kept(Enum):
    """What trimming keeps of an object outside the app, beside its metadata. Redaction comes after that."""

    REFERENCES = "its state and its references to other objects"
    SPEC = "its spec and status"
    KEY_NAMES = "the names of its keys"
    CONTAINERS = "its state, its node, its volume claims, and its containers' names, ports and statuses"
    SERVICE = "its type, address, ports and selector"
    NODE = "its conditions, taints, allocatable resources and platform"


@dataclass(frozen=True)
class RbacGrant:
    """The verbs that one purpose needs on a kind, with spaces between them."""

    verbs: str
    purpose: Purpose
    _: KW_ONLY
    subresource: str = ""
    by_name: bool = False
    """Only on the objects that the role lists in `resourceNames`."""


class KubernetesKind:
    """One row of the table. Without a `version`, API discovery finds it, which needs a group with a dot in it."""

    def __init__(
        self, kind: str, group: str, resource: str, *grants: RbacGrant, version: str = "", kept: Kept = Kept.REFERENCES
    ) -> None:
        self.kind, self.group, self.resource = kind, group, resource
        self.grants, self.version, self.kept = grants, version, kept

    @property
    def api_path(self) -> str:
        return f"apis/{self.group}/{self.version}" if self.group else f"api/{self.version}"

    def resource_of(self, grant: RbacGrant) -> str:
        """As a role names it, such as `pods/log`."""
        return f"{self.resource}/{grant.subresource}" if grant.subresource else self.resource


_PROVE = RbacGrant("get", Purpose.DESTINATION)
_READ_DEPENDENCY, _LIST_DEPENDENCY = (
    RbacGrant("get list", Purpose.DEPENDENCIES),
    RbacGrant("list", Purpose.DEPENDENCIES),
)
_READ_NETWORK = RbacGrant("get list", Purpose.NETWORK)
_LIST_FOR_CHECK = RbacGrant("list", Purpose.CHECK)
_LIST_FOR_DRIFT = RbacGrant("list", Purpose.DRIFT)
_READ_IN_CHAIN, _LIST_IN_CHAIN = RbacGrant("get list", Purpose.CHAINS), RbacGrant("list", Purpose.CHAINS)
_RESTART = RbacGrant("list", Purpose.RESTART), RbacGrant("get patch", Purpose.RESTART, by_name=True)

# The doctor and the manual name the rights in this order. Secret has no row: the bot never reads one.
KINDS = (
    KubernetesKind(
        "Pod",
        "",
        "pods",
        _PROVE,
        RbacGrant("list", Purpose.OTHER_PODS),
        RbacGrant("get", Purpose.LOGS, subresource="log"),
        version="v1",
        kept=Kept.CONTAINERS,
    ),
    KubernetesKind("ReplicaSet", "apps", "replicasets", _PROVE, version="v1"),
    KubernetesKind(
        "Application", ARGO_GROUP, "applications", _PROVE, RbacGrant("get", Purpose.OWN_CLUSTER), version="v1alpha1"
    ),
    KubernetesKind(
        "NetworkPolicy",
        "networking.k8s.io",
        "networkpolicies",
        RbacGrant("list", Purpose.NETWORK),
        version="v1",
        kept=Kept.SPEC,
    ),
    KubernetesKind("Service", "", "services", _READ_NETWORK, version="v1", kept=Kept.SERVICE),
    KubernetesKind("Node", "", "nodes", RbacGrant("get list", Purpose.NODES), version="v1", kept=Kept.NODE),
    KubernetesKind("ConfigMap", "", "configmaps", _READ_DEPENDENCY, version="v1", kept=Kept.KEY_NAMES),
    KubernetesKind("Namespace", "", "namespaces", _READ_DEPENDENCY, version="v1"),
    KubernetesKind(
        "PersistentVolumeClaim", "", "persistentvolumeclaims", _READ_DEPENDENCY, version="v1", kept=Kept.SPEC
    ),
    KubernetesKind("ServiceAccount", "", "serviceaccounts", _LIST_DEPENDENCY, version="v1", kept=Kept.SPEC),
    KubernetesKind("StorageClass", "storage.k8s.io", "storageclasses", _LIST_DEPENDENCY, version="v1", kept=Kept.SPEC),
    KubernetesKind("IngressClass", "networking.k8s.io", "ingressclasses", _LIST_DEPENDENCY),
    KubernetesKind("ResourceQuota", "", "resourcequotas", _LIST_FOR_CHECK, version="v1", kept=Kept.SPEC),
    KubernetesKind("LimitRange", "", "limitranges", _LIST_FOR_CHECK, version="v1", kept=Kept.SPEC),
    KubernetesKind("PriorityClass", "scheduling.k8s.io", "priorityclasses", _LIST_FOR_CHECK, version="v1"),
    KubernetesKind("RuntimeClass", "node.k8s.io", "runtimeclasses", _LIST_FOR_CHECK, version="v1"),
    KubernetesKind(
        "HorizontalPodAutoscaler",
        "autoscaling",
        "horizontalpodautoscalers",
        _LIST_FOR_DRIFT,
        version="v2",
        kept=Kept.SPEC,
    ),
    KubernetesKind(
        "MutatingWebhookConfiguration", "admissionregistration.k8s.io", "mutatingwebhookconfigurations", _LIST_FOR_DRIFT
    ),
    KubernetesKind("Event", "", "events", _LIST_IN_CHAIN, version="v1"),
    KubernetesKind("CompositeResourceDefinition", CROSSPLANE, "compositeresourcedefinitions", _LIST_IN_CHAIN),
    KubernetesKind("Composition", CROSSPLANE, "compositions", _LIST_IN_CHAIN),
    KubernetesKind("Provider", CROSSPLANE_PACKAGES, "providers", _LIST_IN_CHAIN),
    KubernetesKind("ExternalSecret", "external-secrets.io", "externalsecrets", _LIST_IN_CHAIN),
    KubernetesKind("ClusterSecretStore", "external-secrets.io", "clustersecretstores", _READ_IN_CHAIN),
    KubernetesKind("SecretStore", "external-secrets.io", "secretstores", _READ_IN_CHAIN),
    KubernetesKind("ClusterIssuer", "cert-manager.io", "clusterissuers", _READ_IN_CHAIN),
    KubernetesKind("Issuer", "cert-manager.io", "issuers", _READ_IN_CHAIN),
    KubernetesKind("Certificate", "cert-manager.io", "certificates", _LIST_IN_CHAIN),
    KubernetesKind("Gateway", GATEWAY_API, "gateways", _READ_IN_CHAIN),
    KubernetesKind("GatewayClass", GATEWAY_API, "gatewayclasses", _READ_IN_CHAIN),
    KubernetesKind("Deployment", "apps", "deployments", *_RESTART, version="v1"),
    KubernetesKind("StatefulSet", "apps", "statefulsets", *_RESTART, version="v1"),
)
_GROUPS_WITHOUT_NAMESPACE = tuple(
    f"{name}.k8s.io"
    for name in ("admissionregistration", "apiextensions", "apiregistration", "flowcontrol.apiserver", "node")
)
_BUILT_IN_GROUPS = (
    *_GROUPS_WITHOUT_NAMESPACE,
    *(f"{name}.k8s.io" for name in ("certificates", "coordination", "discovery", "networking", "rbac.authorization")),
    *(f"{name}.k8s.io" for name in ("resource", "scheduling", "storage")),
)
_WITHOUT_NAMESPACE = (
    *("Namespace", "Node", "PersistentVolume", "ClusterRole", "ClusterRoleBinding", "PodSecurityPolicy"),
    *("PriorityClass", "IngressClass", "IPAddress", "ServiceCIDR", "DeviceClass", "ResourceSlice"),
    *("StorageClass", "CSIDriver", "CSINode", "VolumeAttachment", "VolumeAttributesClass"),
    *("CertificateSigningRequest", "ClusterTrustBundle"),
)
_KEPT = {row.kind: row.kept for row in KINDS}


def kept_of(kind: str) -> Kept:
    return _KEPT.get(kind, Kept.REFERENCES)


def is_built_in(group: str) -> bool:
    return "." not in group or group in _BUILT_IN_GROUPS


def is_built_in_without_namespace(group: str, kind: str) -> bool:
    return is_built_in(group) and (kind in _WITHOUT_NAMESPACE or group in _GROUPS_WITHOUT_NAMESPACE)


def grants_for(purpose: Purpose) -> list[tuple[KubernetesKind, RbacGrant]]:
    return [(row, grant) for row in KINDS for grant in row.grants if grant.purpose is purpose]
