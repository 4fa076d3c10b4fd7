"""Faults staged on real Argo CD, each with the diagnosis that is right for it (model-labelled)."""

from tests.lab.scenario import SCENARIOS
from tests.lab.scenarios import apply, argo_cd, custom, delete, drift, healthy, hostile, order, pods, source, workloads

__all__ = [
    "SCENARIOS",
    "apply",
    "argo_cd",
    "custom",
    "delete",
    "drift",
    "healthy",
    "hostile",
    "order",
    "pods",
    "source",
    "workloads",
]
