"""Where in Git a patch belongs."""

from dataclasses import replace
from typing import Any

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.edits import AskedChange
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read
from diagnostics.origins.common.objects import body_of
from diagnostics.origins.model import PatchPlacement
from diagnostics.origins.tools import placement_of
from diagnostics.sources.argocd.stable_changes import Key, Manifests
from diagnostics.sources.tracing.common.redacted import origin_of
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.edits.placing.application_patches import declared_placement
from diagnostics.text.yaml.nodes import documents
from diagnostics.views.edits import is_own_declaration


def patch_places(app: TracedApp, read: Read) -> Any:
    """For each patch its `origin`, its `text` there and how many `others` it reaches, or nothing."""
    return [_place(app, asked, read.after) for asked in read.asked]


def patch_of(asked: AskedChange) -> Json:
    return body_of(documents(asked.text)[0].value)


def application_patch(app: TracedApp, asked: AskedChange) -> Json:
    """Empty for a patch to an object that the app renders."""
    if asked.target is None or not is_own_declaration(app.app, asked.target):
        return {}
    body = patch_of(asked)
    return dict(body["spec"]["template"]) if asked.target.kind == "ApplicationSet" else body


def rendered_key(manifests: Manifests, target: ObjectRef | None) -> Key | None:
    if target is None:
        return None
    alike = [key for key in manifests if key[:2] == (target.group, target.kind)]
    named = [key for key in alike if key[3] == target.name]
    # A hook may have a generated name.
    found = named or [
        key for key in alike if manifests[key]["metadata.generateName"] and target.name.startswith(key[3])
    ]
    found = [key for key in found if key[2] == target.namespace] or ([] if target.namespace else found)
    return found[0] if len(found) == 1 else None


def _place(app: TracedApp, asked: AskedChange, revisions: tuple[str, ...]) -> Json:
    placement: PatchPlacement | None = None
    if not (patch := application_patch(app, asked)):
        manifests = app.render(revisions)
        if key := rendered_key(manifests, asked.target):
            placement = placement_of(app.sources(revisions), manifests.get(key, Doc()), patch_of(asked))
        patch = placement.application_patch if placement else {}
    declared = declared_placement(app, patch) if patch else None
    in_application = placement is not None and bool(patch)
    if declared:
        # The chart's values are what to paste: the declaration's own text for them may hold all the others.
        placement = replace(declared.placement, text=(placement or declared.placement).text)
    # A text with a part hidden could not be pasted.
    if placement is None or app.tracer.redactor.text(placement.text) != placement.text:
        return {}
    return {
        "origin": origin_of(app, placement.setting).model_dump(mode="json"),
        "text": placement.text,
        "inApplication": in_application,
        "others": len(declared.others) if declared else 0,
    }
