"""The stages at which a deploy can fail."""

from enum import StrEnum
from functools import cached_property


class Stage(StrEnum):
    """The one order of priority: of two causes that are equally urgent, that of the earlier stage comes first."""

    # Can Argo CD work on this app at all?
    PROJECT = "project"
    DESTINATION = "destination"
    HYDRATION = "hydration"
    RENDER = "render"
    ARGO_CD = "argo-cd"
    MANIFESTS = "manifests"
    # Were its objects accepted?
    POD_CREATION = "pod-creation"
    APPLY = "apply"
    # Do its pods run?
    NODE = "node"
    VOLUME_BINDING = "volume-binding"
    VOLUME_MOUNT = "volume-mount"
    SCHEDULING = "scheduling"
    SANDBOX = "sandbox"
    CONFIG = "config"
    IMAGE_PULL = "image-pull"
    CONTAINER = "container"
    READINESS = "readiness"
    # Do its other objects work?
    POD_REPLACEMENT = "pod-replacement"
    HOOK = "hook"
    JOB = "job"
    NETWORK = "network"
    ROLLOUT = "rollout"
    LOAD_BALANCER = "load-balancer"
    ROUTING = "routing"
    CROSSPLANE = "crossplane"
    CUSTOM_RESOURCE = "custom-resource"
    HEALTH_CHECK = "health-check"
    APPLICATION_SET = "application-set"
    CHILD_APP = "child-app"
    # Why does the cluster differ from Git?
    CONFIRMATION = "confirmation"
    DELETION = "deletion"
    AMBIGUITY = "ambiguity"
    """An object has two declarations, owners or renders. That stops no deploy, and an app can run so for months."""
    DRIFT = "drift"
    AUTOSCALING = "autoscaling"
    SYNC_ORDER = "sync-order"
    PENDING_SYNC = "pending-sync"
    PRUNE = "prune"
    SKIPPED_CHANGE = "skipped-change"
    NEW_REVISION = "new-revision"
    UNKNOWN = "unknown"

    @cached_property
    def rank(self) -> int:
        return list(Stage).index(self)
