"""Argo CD's cache of the cluster has missed a change, so it judges an old version of an object."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from diagnostics.analysis.catalogue import stage_of
from diagnostics.analysis.linking import NAME_NO_FAULT
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.argo_cd.own_health import ARGOCD_UNHEALTHY
from diagnostics.rules.common.commands import describe
from diagnostics.text.words import code, span
from diagnostics.views.applied import timestamps_of
from diagnostics.views.facts import Facts

MOST_CHECKED = 3
USUAL_LAG = timedelta(seconds=30)
_OF_THE_DIFF = (Stage.MANIFESTS, Stage.AMBIGUITY, Stage.DRIFT, Stage.PENDING_SYNC)
_OF_A_WAIT = (Stage.HOOK, Stage.SYNC_ORDER)


def stale_cache(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """It takes the place of findings that rest on Argo CD's word alone."""
    app = facts.app
    doubted = [
        (cause, ref) for cause in found if _rests_on_the_cache(facts, cause) for ref in _objects_of(facts, cause)
    ]
    checked = list(dict.fromkeys(ref.key for _, ref in doubted))[:MOST_CHECKED]
    for cause, ref in doubted:
        node = facts.tree.find(ref)
        # Argo CD drops every change of Endpoints on purpose.
        if (
            not (ref.key in checked and node and node.doc["resourceVersion"] and app.reconciled)
            or ref.kind == "Endpoints"
        ):
            continue
        live = timestamps_of(facts, node.ref)
        shown, actual, written = node.doc.text("resourceVersion"), live.text("resourceVersion"), live.time("written")
        # The tree is built from the cache at each comparison, and may lag behind it until then.
        if written and actual != shown and written + USUAL_LAG < app.reconciled:
            yield Cause(
                id=ARGOCD_UNHEALTHY.id,
                summary=f"Argo CD shows an old version of {code(ref)}: its cache of the cluster has missed a change.",
                detail=f"The object changed {span(facts.now - written)} ago. Argo CD has looked at the app since, and "
                "still does not see that, so its status of the app cannot be trusted.",
                advice=f"In Argo CD, open Settings, Clusters, {code(app.cluster)}, and press Invalidate Cache. "
                "Then refresh the app. A refresh alone does not help.",
                resource=ref,
                evidence=(Evidence(source=f"resourceVersion of {ref}", text=f"Argo CD: {shown}\ncluster: {actual}"),),
                commands=(describe(ref),),
                subject="application-controller",
                symptom=cause,
            )


def _rests_on_the_cache(facts: Facts, cause: Cause) -> bool:
    stages = (*_OF_THE_DIFF, *(_OF_A_WAIT if facts.app.operation.running else ()))
    return not cause.harmless and not cause.app and (cause.id in NAME_NO_FAULT or stage_of(cause) in stages)


def _objects_of(facts: Facts, cause: Cause) -> list[ObjectRef]:
    return [cause.resource] if cause.resource else facts.app.out_of_sync[:MOST_CHECKED]
