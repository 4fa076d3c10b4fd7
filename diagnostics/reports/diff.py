"""What a sync would change."""

from datetime import datetime

from diagnostics.analysis.changed_values import what_was_done
from diagnostics.analysis.unseen import unseen_reads
from diagnostics.analysis.versions import values_changed_between
from diagnostics.model.base import Model
from diagnostics.model.identity import AppId
from diagnostics.text.words import count, sentences
from diagnostics.views.differences import ObjectDiff, differing_objects
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revision_label


class DiffReport(Model):
    """The answer to `diff`."""

    app: AppId
    taken_at: datetime
    link: str
    summary: str
    objects: tuple[ObjectDiff, ...] = ()
    total: int = 0
    unseen: tuple[str, ...] = ()


def report_diff(facts: Facts) -> DiffReport:
    app = facts.app
    total = len(app.out_of_sync)
    objects = differing_objects(facts) if app.sync == "OutOfSync" else []
    unseen = unseen_reads(facts)
    if app.sync == "Synced":
        summary = sentences(f"The cluster matches Git at {revision_label(app.revisions)}.", _last_change(facts))
    elif app.sync == "OutOfSync" and not total:
        summary = "Argo CD says OutOfSync, but names no object that differs. Ask `why` for the reason."
    elif app.sync == "OutOfSync":
        summary = f"{count(total, 'object differs', 'objects differ')} from Git at {revision_label(app.revisions)}."
    else:
        summary = "Argo CD cannot compare this app with Git, so there is no diff. Ask `why` for the reason."
    return DiffReport(
        app=facts.snapshot.app,
        taken_at=facts.now,
        link=facts.snapshot.link,
        summary=summary,
        objects=tuple(objects),
        total=total,
        unseen=unseen,
    )


def _last_change(facts: Facts) -> str:
    """Whoever asks for the diff of an ailing app that is Synced wants to know what has changed."""
    app = facts.app
    if app.health not in ("Degraded", "Progressing"):
        return ""
    values = []
    if len(app.deploys) > 1 and not app.operation_matters:
        values = values_changed_between(facts, *app.deploys[-2:])
    if not values:
        return f"It is {app.health} all the same: ask `why`."
    others = f", and made {count(len(values) - 1, 'more change')}" * (len(values) > 1)
    return f"The last deploy {what_was_done(values[0])}{others}."
