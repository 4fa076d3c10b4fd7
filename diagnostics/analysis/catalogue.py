"""The catalogue of causes. Each `CauseKind` is declared beside its rule, and all else asks for its traits."""

from collections.abc import Callable, Mapping, Set
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import NamedTuple

from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.views.facts import Facts

ARGO_CD_DOCS = "https://argo-cd.readthedocs.io/en/stable"
KUBERNETES_DOCS = "https://kubernetes.io/docs"


class Family(StrEnum):
    """A heading of the manual, and a folder of rules."""

    PODS = "Pods"
    NODES = "Nodes"
    SETUP = "Container setup"
    WORKLOADS = "Workloads"
    TRAFFIC = "Traffic"
    SOURCE = "Source"
    ARGO_CD = "Argo CD"
    APPLY = "Apply"
    ORDER = "Order"
    UNAPPLIED = "Changes that are not live"
    DRIFT = "Drift"
    DELETE = "Delete"
    CUSTOM = "Custom resources"
    CROSSPLANE = "Crossplane"
    OTHER = "Anything else"


class Trait(StrEnum):
    """What the rest of the bot must know about a kind of cause."""

    ROLLBACK_HELPS = "rollback-helps"
    """A new version can bring it, so a rollback is offered if that deploy is to blame."""
    SYNC_HELPS = "sync-helps"
    HARD_REFRESH_HELPS = "hard-refresh-helps"
    """It is offered if Argo CD only repeats a cached error."""
    TERMINATING_HELPS = "terminating-helps"
    """Terminating the running sync is offered once waiting is over."""
    EXPECTED_AFTER_ROLLBACK = "expected-after-rollback"
    """It does not make a rollback a failure."""
    HIDES_BEHIND_HEALTHY = "hides-behind-healthy"
    """It can last while Argo CD says Healthy, so the watcher posts it then too."""
    FLAPS = "flaps"
    """The app is Healthy between two failures, so a Healthy moment clears no deploy of blame."""
    CONTESTED = "contested"
    """Something else keeps setting the object's fields, so a sync is useless or harmful."""
    EXPLAINS_OUT_OF_SYNC = "explains-out-of-sync"
    """Its object differs from Git, and that is no drift."""
    LEAVES_DEPLOY_LIVE = "leaves-deploy-live"
    """It keeps the app OutOfSync without undoing a deploy, so `wait` ends well in spite of it."""
    NAMES_PENDING_CHANGE = "names-pending-change"
    """Its own words say that Git has moved on."""
    HOLDS_NEXT_SYNC = "holds-next-sync"
    """No sync can start, so nobody is asked to start one."""
    PAUSES_RUNNING_SYNC = "pauses-running-sync"
    """The running sync stands still on purpose, and is not stuck."""
    AWAITS_A_DECISION = "awaits-a-decision"
    """It is often intended, so `status` lists an app with nothing else wrong as waiting."""
    OPEN_ENDED = "open-ended"
    """Nothing says when it will pass, so a newer revision of its object supersedes it."""
    INVALIDATES_APPLICATION = "invalidates-application"
    """Argo CD might not accept the Application if it were created again."""
    RULES_OUT_PRUNING = "rules-out-pruning"
    LOG_MAY_EXPLAIN = "log-may-explain"
    """The last object of its path is a pod, whose log may point to a deeper cause in the manifests."""
    EXPLAINS_A_LOG = "explains-a-log"
    """It says why a container fails, and behaves as that failure does: a rollback helps a crash, but not a hook."""
    OF_ONE_REVISION = "of-one-revision"
    """The source's content causes it, so the answer names what has changed since the last deploy."""
    NEEDS_KUBERNETES = "needs-kubernetes"
    """Some or all of its forms are found only with Kubernetes access."""


_TRAITS_OF_A_FAILURE = (Trait.ROLLBACK_HELPS, Trait.FLAPS, Trait.HIDES_BEHIND_HEALTHY, Trait.OPEN_ENDED)


class Outage(NamedTuple):
    """Something that is down for every app that relies on it."""

    what: str
    """Tells it from others of its kind. Empty if it is not known."""
    words: str
    """Completes "These apps…"."""


@dataclass(frozen=True, eq=False)
class CauseKind:
    """One kind of cause. Making one adds it to the catalogue. Its texts are the manual's, with `code` as markup."""

    id: str
    family: Family
    stage: Stage
    _: KW_ONLY
    traits: Set[Trait]
    meaning: str
    in_argo_cd: str
    in_kubectl: str
    reference: str
    """The address of a page that explains the feature which fails."""
    outage: Callable[[Facts, Cause], Outage] | None = None
    """Set if it is no fault of the app's own. The apps that share an outage get one incident."""

    @property
    def gist(self) -> str:
        """The first sentence of its meaning."""
        return self.meaning.partition(". ")[0].removesuffix(".") + "."

    def __post_init__(self) -> None:
        if CAUSE_KINDS.setdefault(self.id, self) is not self:
            raise ValueError(f"Two kinds of cause have the id {self.id!r}.")


CAUSE_KINDS: dict[str, CauseKind] = {}
"""Those of the rules imported so far. `diagnostics.rules.CAUSES` has them all."""


def kind_of(cause: Cause) -> CauseKind | None:
    """None for a cause of no known kind, such as one that a newer release has stored."""
    return CAUSE_KINDS.get(cause.id)


def has_trait(cause: Cause, trait: Trait) -> bool:
    kind = kind_of(cause)
    if kind and cause.symptom and Trait.EXPLAINS_A_LOG in kind.traits and trait in _TRAITS_OF_A_FAILURE:
        return has_trait(cause.symptom, trait)
    return kind is not None and trait in kind.traits


def stage_of(cause: Cause) -> Stage:
    kind = kind_of(cause)
    return cause.stage or (kind.stage if kind else Stage.UNKNOWN)


def by_family(kinds: Mapping[str, CauseKind]) -> dict[Family, list[CauseKind]]:
    """In the order of the manual."""
    ordered = sorted(kinds.values(), key=lambda kind: (kind.stage.rank, kind.id))
    return {family: [kind for kind in ordered if kind.family is family] for family in Family}
