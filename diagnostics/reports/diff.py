"""What a sync would change."""

from datetime import datetime

from diagnostics.identity import AppId, ObjectRef
from diagnostics.model import Model
from diagnostics.snapshot import Read, Topic
from diagnostics.unseen import unseen_reads
from diagnostics.views.application import object_ref, revision_label
from diagnostics.views.doc import Doc
from diagnostics.views.facts import Facts
from diagnostics.words import count

DIFF = Read(topic=Topic.DIFF)


class FieldChange(Model):
    path: str
    live: str | None
    desired: str | None
    live_is_last_applied: bool = False


class ObjectDiff(Model):
    ref: ObjectRef
    action: str
    """create, update or prune."""
    changes: tuple[FieldChange, ...] = ()
    omitted: int = 0


class DiffReport(Model):
    app: AppId
    taken_at: datetime
    link: str
    summary: str
    objects: tuple[ObjectDiff, ...] = ()
    total: int = 0
    unseen: tuple[str, ...] = ()


def differing_objects(facts: Facts) -> list[ObjectDiff]:
    return [
        ObjectDiff(
            ref=object_ref(facts.app.cluster, entry),
            action=entry.text("action"),
            changes=tuple(map(_field_change, entry.each("changes"))),
            omitted=max(0, entry.number("total") - len(entry.each("changes"))),
        )
        for entry in facts.doc(DIFF).each("objects")
    ]


def _field_change(entry: Doc) -> FieldChange:
    live, desired = (None if entry.get(side) is None else entry.text(side) for side in ("live", "desired"))
    return FieldChange(
        path=entry.text("path"), live=live, desired=desired, live_is_last_applied=entry.flag("liveIsLastApplied")
    )


def report_diff(facts: Facts) -> DiffReport:
    app = facts.app
    total = len(app.out_of_sync)
    objects = differing_objects(facts) if app.sync == "OutOfSync" else []
    if app.sync == "Synced":
        summary = f"The cluster matches Git at {revision_label(app.revisions)}."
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
        unseen=unseen_reads(facts),
    )
