"""Adds the commit and the line where the fault lies in a setting that a parent app or an ApplicationSet declares."""

from itertools import pairwise

from diagnostics.analysis.blame import MOST_DEPLOYS, blamed_deploys, was_well_after
from diagnostics.analysis.catalogue import Family, kind_of
from diagnostics.analysis.changed_values import changed_settings
from diagnostics.analysis.fault_words import fault_words
from diagnostics.analysis.patches import parent_app
from diagnostics.model.diagnosis import Cause, Change, ChangedValue
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin, GitCommit
from diagnostics.model.snapshot import ObjectField, Outcome, Read, Topic
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of


def is_declared(facts: Facts) -> bool:
    """Only the read can tell whether that is so, and whether in a listed repository."""
    return bool(facts.snapshot.git and (facts.app.application_set or parent_app(facts)))


def with_declaration(facts: Facts, cause: Cause) -> tuple[Cause, bool]:
    """And whether that settles it. If not, the app's own files may be to blame."""
    if not is_declared(facts) or facts.app.is_hydrated or not (read := _read_for(facts, cause)):
        return cause, False
    reading = facts.look(read)
    if reading.outcome in (Outcome.NOT_ASKED, Outcome.PENDING):
        return cause, True
    found = Doc(reading.data)
    if found["origin"]:
        cause = cause.but(origin=FieldOrigin.model_validate(found.get("origin")))
    if not found["commit"]:
        return cause, False
    value = ChangedValue.model_validate(found.get("value"))
    change = (cause.change or Change(summary="", revision="", git_only=True)).but(
        commit=GitCommit.model_validate(found.get("commit")),
        commit_confirmed=found.flag("confirmed"),
        sure=found.flag("sure") and (cause.change.sure if read.before and cause.change else True),
        traced_value=value,
        setting=value.path,
        setting_proven=found.flag("proven"),
    )
    return cause.but(change=change), True


def _read_for(facts: Facts, cause: Cause) -> Read | None:
    app, change, kind = facts.app, cause.change, kind_of(cause)
    if cause.setting:
        return Read(topic=Topic.FAULTY_SETTING, setting=cause.setting)
    if kind and kind.family is Family.SOURCE and cause.condition and not kind.outage:
        changed = app.deploys and changed_settings(app.deploys[-1], app.source_settings)
        return Read(topic=Topic.FAULTY_SETTING) if changed else None
    if not change or all(value.object for value in change.values) or not (pair := blamed_deploys(facts, change)):
        return None
    rendered = tuple(ObjectField(object=value.object, path=value.path) for value in change.values if value.object)
    objects = dict.fromkeys(ref.but(uid="") for ref in (cause.resource, *cause.workloads[:1]) if ref)
    return Read(
        topic=Topic.DEPLOYED_SETTING,
        history_id=(pair[0] if rendered else _last_well(facts, cause, pair[0])).number("id"),
        before=change.before if rendered else (),
        suspects=rendered or tuple(ObjectField(object=ref) for ref in objects),
        culprits=cause.culprits,
        words=fault_words(facts, cause),
    )


def _last_well(facts: Facts, cause: Cause, earlier: Doc) -> Doc:
    """A later deploy may have changed some other setting, while the app was failing already."""
    deploys = [each for each in facts.app.deploys if each.number("id") <= earlier.number("id")]
    for older, deploy in reversed([*pairwise(deploys)][-MOST_DEPLOYS:]):
        when = deploy.time("deployedAt")
        if not when or not revisions_of(older) or was_well_after(facts, cause, when):
            break
        earlier = older
    return earlier
