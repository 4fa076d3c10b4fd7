"""A change in Git to a field that Argo CD is told to ignore."""

from collections.abc import Iterator, Sequence

from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.unapplied.skipped import CHANGE_SKIPPED
from diagnostics.rules.unapplied.wording import both_values, differences, fields_of, is_well, would_fix
from diagnostics.text.asides import aside
from diagnostics.text.words import code, sentences
from diagnostics.views.application import RESPECT_IGNORED, Application
from diagnostics.views.applied import comparison, has_unsynced_revision, real_changes, seems_applied, unapplied_objects
from diagnostics.views.differences import FieldChange, ObjectDiff
from diagnostics.views.facts import Facts
from diagnostics.views.overrides import overrides_of
from diagnostics.views.revisions import revisions_of, sources_of


def ignored_changes(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    # A rule in `argocd-cm` does not show in the Application.
    suspect = app.doc["spec.ignoreDifferences"] or app.has_option(RESPECT_IGNORED) or has_unsynced_revision(app)
    if not (suspect and seems_applied(facts)):
        return
    ours, theirs = [], []
    for item in unapplied_objects(facts, "ignored"):
        changes = [change for change in item.changes if _was_changed(facts, item.ref, change)]
        ours.append(item.but(changes=tuple(change for change in changes if not _has_other_writer(change))))
        theirs.append(item.but(changes=tuple(filter(_has_other_writer, changes))))
    if ours := [item for item in ours if item.changes]:
        yield _hidden(facts, ours).but(leads=would_fix(ours, found))
    elif (theirs := [item for item in theirs if item.changes]) and is_well(found):
        yield _left_to_another(facts, theirs)


def _has_other_writer(change: FieldChange) -> bool:
    return change.writer is not None and not change.writer.is_argo_cd


def _was_changed(facts: Facts, ref: ObjectRef, change: FieldChange) -> bool:
    """Git's value has changed, as against a live value that has always differed, which is what the rule is for."""
    app = facts.app
    # Otherwise the copy of what was last applied is missing, or holds the live value.
    has_copy = not (app.has_option(RESPECT_IGNORED) or app.has_option("ServerSideApply=true"))
    if has_copy and change.changed_in_git is False:
        return False
    made_up = change.hidden and app.is_templated
    if not _has_other_writer(change) and (
        (has_copy and change.changed_in_git and not made_up) or _was_set_anew(app, change)
    ):
        return True
    # Where another has set the field, a change from before the last deploy is old news.
    since = app.deploys[-1:] if _has_other_writer(change) else app.deploys[:1]
    return any(
        item.ref.key == ref.key and each.path == change.path
        for deploy in since
        for item in real_changes(facts, comparison(facts, revisions_of(deploy), app.revisions))
        for each in item.changes
    )


def _was_set_anew(app: Application, change: FieldChange) -> bool:
    """The Application's own settings went from the live value to the wanted one, which no render can show."""
    if change.hidden or not (change.live and change.desired):
        return False
    # Of an image, a setting often holds the tag alone.
    live, wanted = (side.rpartition(":")[2] for side in (change.live, change.desired))
    today = {(each.name, each.value.rpartition(":")[2]) for each in overrides_of(app.sources)}
    return any(
        each.value.rpartition(":")[2] == live and (each.name, wanted) in today
        for deploy in app.deploys
        for each in overrides_of(sources_of(deploy))
    )


def _rule_for(app: Application, ref: ObjectRef) -> str:
    own = app.ignore_entries(ref)
    return (
        "the Application's `ignoreDifferences`" if own else "`resource.customizations.ignoreDifferences` in `argocd-cm`"
    )


def _only_entry(app: Application, ref: ObjectRef) -> tuple[str, ...]:
    own, entries = app.ignore_entries(ref), [each.value for each in app.doc.each("spec.ignoreDifferences")]
    return ("spec", "ignoreDifferences", f"[{entries.index(own[0].value)}]") if len(own) == 1 else ()


def _hidden(facts: Facts, items: list[ObjectDiff]) -> Cause:
    item, respected = items[0], facts.app.has_option(RESPECT_IGNORED)
    rule = _rule_for(facts.app, item.ref)
    return Cause(
        id=CHANGE_SKIPPED.id,
        summary=f"Git's change to {fields_of(item)} is not live, because Argo CD is told to ignore that field.",
        detail=sentences(
            both_values(item),
            "With `RespectIgnoreDifferences`, no sync applies it." if respected else "A change there starts no sync.",
        ),
        advice=f"Narrow or remove the entry in {rule} that covers it, and sync."
        if respected
        else "Sync the app to apply it now. "
        + aside(f"For the next change, narrow or remove the entry in {rule} that covers it."),
        resource=item.ref,
        evidence=(differences(items),),
        commands=(argocd_app(facts, "manifests"),),
        setting=_only_entry(facts.app, item.ref),
    )


def _left_to_another(facts: Facts, items: list[ObjectDiff]) -> Cause:
    item = items[0]
    writer = next(change.writer.manager for change in item.changes if change.writer)
    return _hidden(facts, items).but(
        summary=sentences(
            f"Git's change to {fields_of(item)} is not live: Argo CD ignores that field, which {code(writer, 60)} set.",
            both_values(item),
        ),
        detail="",
        advice=f"If Git should decide it, take it out of {_rule_for(facts.app, item.ref)}, and sync.",
        harmless=True,
    )
