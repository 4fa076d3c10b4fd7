"""The edit in Git that would undo a cause's commit or make its patches, or why there is none."""

from dataclasses import dataclass, replace
from datetime import datetime

from diagnostics.model.diagnosis import Cause, Patch
from diagnostics.model.doc import Doc
from diagnostics.model.edits import AskedChange, EditPreview
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome, Read, Topic
from diagnostics.text.words import code_list, sentences
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.git import listed
from diagnostics.views.tracking import tracking_app

MOST_PATCHES = 10


@dataclass(frozen=True)
class EditOffer:
    """With neither a preview nor a reason, and not pending, the cause has no such edit."""

    read: Read | None = None
    preview: EditPreview | None = None
    reason: str = ""
    pending: bool = False


def revert_preview(facts: Facts, cause: Cause) -> EditOffer:
    """`facts` are those of the app in which the cause lies."""
    if (change := cause.change) is None or (commit := change.commit) is None or not listed(facts, commit.repository):
        return EditOffer()
    fields = tuple(
        AskedChange(
            target=each.object, text=each.path if each.object else f"spec.{each.path}", shown=(each.after, each.before)
        )
        for each in ([change.traced_value] if change.traced_value else change.values)
    )
    read = Read(
        topic=Topic.REVERT,
        matching=commit.repository,
        revision=commit.revision,
        of_settings=bool(change.setting),
        asked=fields,
    )
    offer = _offer(facts, read)
    if offer.preview and offer.preview.of_settings and prunes(facts.app):
        if at_stake := _data_since(facts, commit.date):
            return EditOffer(offer.read, reason=would_delete_data(at_stake, "may"))
        warning = "The app prunes, so any object that only the newer settings bring is deleted."
        return replace(offer, preview=offer.preview.but(warnings=(*offer.preview.warnings, warning)))
    return offer


def patch_preview(facts: Facts, cause: Cause) -> EditOffer:
    """All of the patches that fix a cause or none, since a part would not put it right."""
    fixing = [patch for patch in cause.patches if not patch.purpose]
    if not 0 < len(fixing) <= MOST_PATCHES or not all(may_be_in_git(facts, each) for each in fixing):
        return EditOffer()
    return _offer(facts, Read(topic=Topic.PATCH, asked=tuple(map(asked_patch, fixing))))


def asked_patch(patch: Patch) -> AskedChange:
    return AskedChange(target=patch.target.but(uid=""), text=patch.text)


def is_own_declaration(app: Application, target: ObjectRef) -> bool:
    """The Application itself or its ApplicationSet, and no object that it renders."""
    own = ("Application", app.name), ("ApplicationSet", app.application_set)
    return (target.kind, target.name) in own and target.namespace == app.doc.text("metadata.namespace")


def may_be_in_git(facts: Facts, patch: Patch) -> bool:
    """Argo CD's settings and projects are for their owners to change."""
    target = patch.target
    if target.kind == "AppProject" or (target.kind, target.name) == ("ConfigMap", "argocd-cm"):
        return False
    app = facts.app
    is_declared = bool(facts.snapshot.git and (app.application_set or tracking_app(app.doc)))
    if is_own_declaration(app, target):
        return is_declared
    in_git = any(listed(facts, source.text("repoURL")) for source in app.sources if not source["chart"])
    # Helm values may be in the app's declaration.
    return in_git or (is_declared and "Helm" in app.source_types)


def prunes(app: Application) -> bool:
    return app.auto_sync and app.doc.flag("spec.syncPolicy.automated.prune")


def holds_data(ref: ObjectRef) -> bool:
    return ref.may_hold_data or ref.kind == "StatefulSet"


def would_delete_data(refs: list[ObjectRef], certainty: str = "would") -> str:
    return f"Once it is merged, Argo CD {certainty} delete {code_list(refs, 3)}, which may hold data."


def _offer(facts: Facts, read: Read) -> EditOffer:
    with facts.optionally():
        reading = facts.look(read)
    if reading.outcome is Outcome.PENDING or (reading.outcome is Outcome.NOT_ASKED and not reading.detail):
        return EditOffer(reading.read, pending=True)
    if reading.outcome is not Outcome.FOUND:
        return EditOffer(reading.read, reason=sentences("I could not prepare it.", reading.detail))
    found = Doc(reading.data)
    if not found["preview"]:
        return EditOffer(reading.read, reason=found.text("refused"))
    return EditOffer(reading.read, EditPreview.model_validate(found.get("preview")))


def _data_since(facts: Facts, moment: datetime | None) -> list[ObjectRef]:
    """An app cannot be rendered with other settings, so what came after the commit may go with it."""
    created = {
        ref: node.doc.time("createdAt") if (node := facts.tree.find(ref)) else None for ref in facts.app.resources
    }
    return [
        ref
        for ref, since in created.items()
        if holds_data(ref)
        and facts.app.resource(ref).text("health.status") != "Missing"
        and (since is None or moment is None or since >= moment)
    ]
