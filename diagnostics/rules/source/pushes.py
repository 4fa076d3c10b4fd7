"""A change in the source that Argo CD has not seen."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from diagnostics.analysis.allowance import grace
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family
from diagnostics.analysis.linking import faults_among
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.source.failures import failing_push
from diagnostics.text.asides import aside
from diagnostics.text.words import count, sentences, span
from diagnostics.views.application import SKIP_RECONCILE
from diagnostics.views.applied import MOST_OBJECTS
from diagnostics.views.facts import Facts
from diagnostics.views.push import push_of
from diagnostics.views.revisions import revision_label

STALE_REVISION = CauseKind(
    "stale-revision",
    Family.SOURCE,
    Stage.NEW_REVISION,
    traits=set(),
    meaning="The source holds a change that Argo CD has not seen. The verdict is wait until 3 minutes after its "
    "last poll, or for 5 minutes if a hydration is running or has not begun. An app annotated "
    "`skip-reconcile` counts too.",
    in_argo_cd="Synced, at an older commit.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/operator-manual/webhook/",
)

POLLING_PERIOD = timedelta(minutes=3)
"""Argo CD's default of 120 s, plus its jitter."""


def unseen_push(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    if faults_among(found) or app.sync != "Synced" or not app.reconciled:
        return
    if app.skips_reconcile:
        yield _not_looked_at(facts)
        return
    if pushed := pushed_change(facts):
        yield pushed


def unwatched_app(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """`skip-reconcile` on an app that needs a sync, or a fix that Argo CD would not see."""
    app = facts.app
    if not app.skips_reconcile:
        return
    if app.sync != "Synced" or app.busy or not app.reconciled:
        yield _not_looked_at(facts).but(stage=Stage.ARGO_CD)
    elif faults_among(found):
        yield _not_looked_at(facts)


def _not_looked_at(facts: Facts) -> Cause:
    app = facts.app
    return Cause(
        id=STALE_REVISION.id,
        summary="Argo CD has been told not to look at this app, so it sees no push and runs no sync.",
        detail=f"It last looked {span(facts.now - app.reconciled)} ago, at {revision_label(app.revisions)}."
        if app.reconciled
        else "It has never looked.",
        advice=f"Ask why. To go on, remove the Application's annotation `{SKIP_RECONCILE}`.",
        evidence=(Evidence(source="The Application's annotations", text=f"{SKIP_RECONCILE}: true"),),
        commands=(argocd_app(facts, "get"),),
    )


def pushed_change(facts: Facts) -> Cause | None:
    app = facts.app
    pinned = [source.text("targetRevision") for source in app.sources] == app.revisions
    if pinned or not app.reconciled or len(facts.lineage) > 1 or len(app.resources) > MOST_OBJECTS:
        return None
    if (push := push_of(facts)) is None:
        return None
    if push.error:
        return failing_push(facts, push.error)
    until = grace(facts, app.reconciled, POLLING_PERIOD)
    return Cause(
        id=STALE_REVISION.id,
        summary="The source holds a change that Argo CD has not seen yet.",
        detail=f"It still compares with {revision_label(app.revisions)}, and last looked "
        f"{span(facts.now - app.reconciled)} ago. The change touches {count(len(push.objects), 'object')}.",
        advice=sentences(
            "Argo CD looks again by then. If you cannot wait, press Refresh." if until else "Press Refresh in Argo CD.",
            aside("A Git webhook makes it notice each push at once."),
        ),
        evidence=(Evidence(source="Objects that the source now renders differently", text="\n".join(push.objects)),),
        wait_until=until,
        commands=(argocd_app(facts, "get"),),
    )
