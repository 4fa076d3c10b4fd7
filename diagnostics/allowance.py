"""How long a deploy may take before waiting stops being the right answer."""

import statistics
from datetime import datetime, timedelta

from diagnostics.identity import ObjectRef
from diagnostics.views.facts import Facts

DEFAULT_DEADLINE = timedelta(minutes=10)
"""Kubernetes' own default for a Deployment, used for whatever declares none."""
FEWEST_SAMPLES = 3
_SHORTEST_PATIENCE = timedelta(minutes=1)


def usual_deploy_time(facts: Facts) -> timedelta | None:
    samples = facts.snapshot.history.deploy_seconds if facts.snapshot.history else ()
    return timedelta(seconds=statistics.median(samples)) if len(samples) >= FEWEST_SAMPLES else None


def wait_until(facts: Facts, workload: ObjectRef | None = None, since: datetime | None = None) -> datetime | None:
    """The end of the deploy's allowance, or None once it is over: twice the usual time, or its own deadline."""
    node = facts.tree.find(workload) if workload else None
    if node and node.health == "Degraded":
        return None
    started = since or facts.app.deploy_started
    if started is None:
        return None
    allowed = DEFAULT_DEADLINE
    if node and node.ref.uid and node.ref.kind in ("Deployment", "Rollout", "Job"):
        spec = facts.live(node.ref)["spec"]
        declared = spec.number("progressDeadlineSeconds") or spec.number("activeDeadlineSeconds")
        allowed = timedelta(seconds=declared) or allowed
        # A Deployment's deadline runs from its last progress, so a long rollout that advances is not late.
        progress = facts.live(node.ref).find("status.conditions", "type", "Progressing")
        if progress.text("reason") == "ReplicaSetUpdated":
            started = max(started, progress.time("lastUpdateTime") or started)
    if usual := usual_deploy_time(facts):
        allowed = min(allowed, max(2 * usual, _SHORTEST_PATIENCE))
    return started + allowed if started + allowed > facts.now else None
