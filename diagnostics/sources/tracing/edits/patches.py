"""Plans the edit that makes all of a cause's patches, on one branch."""

import json
from dataclasses import replace
from functools import partial

from diagnostics.errors import NoEditError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.edits import AskedChange
from diagnostics.model.snapshot import Read
from diagnostics.origins.common.edited_files import with_edit
from diagnostics.origins.model import Edit
from diagnostics.origins.revert.files import LaterChangeError, merged_file
from diagnostics.origins.tools import placement_of
from diagnostics.sources.argocd.field_diffs import differing_paths
from diagnostics.sources.argocd.stable_changes import Key
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.edits.application_settings import plan_settings_patch
from diagnostics.sources.tracing.edits.placing.patch_places import application_patch, patch_of, rendered_key
from diagnostics.sources.tracing.edits.plans.model import Branch, PlannedEdit, TrackedSources
from diagnostics.sources.tracing.edits.plans.render_checks import check_patches
from diagnostics.sources.tracing.edits.reverts import renderer_of
from diagnostics.text.words import code
from diagnostics.text.yaml.values import merged

_CHECKED = "Argo CD has rendered the app with this change: it sets what it should, and nothing else changes."
_APART = "Its parts belong on different branches, so one pull request cannot hold them."


def plan_patch(app: TracedApp, read: Read, at: str = "") -> PlannedEdit:
    settings: Json = {}
    for asked in read.asked:
        settings = merged(settings, application_patch(app, asked))
    to_objects = [asked for asked in read.asked if not application_patch(app, asked)]
    own, helm_values = _plan_objects(app, to_objects, at) if to_objects else (None, {})
    declared = plan_settings_patch(app, settings, helm_values, at) if settings or helm_values else None
    if not (plans := [plan for plan in (own, declared) if plan]):
        raise NoEditError("Git already holds that change.")
    base = plans[0].base
    if not all(plan.base.is_same(base) for plan in plans):
        raise NoEditError(_APART)
    if not (edit := _combined(base, [plan.edit for plan in plans])).texts:
        raise NoEditError("Git already holds that change.")
    return replace(
        plans[0],
        edit=edit,
        purpose=json.dumps([asked.text for asked in read.asked]),
        checks=tuple(check for plan in plans for check in plan.checks),
        check=" ".join(plan.check for plan in plans),
        of_settings=declared is not None,
        warnings=tuple(warning for plan in plans for warning in plan.warnings),
    )


def _plan_objects(app: TracedApp, asked: list[AskedChange], at: str) -> tuple[PlannedEdit | None, Json]:
    """Also gives what must go into the Application instead, whose Helm values win over every file."""
    tracked = TrackedSources(app)
    revisions = tracked.revisions()
    manifests, sources = app.render(revisions), app.sources(revisions)
    base: Branch | None = None
    texts: dict[str, str | None] = {}
    patches: dict[Key, Json] = {}
    helm_values: Json = {}
    for each in asked:
        if (key := rendered_key(manifests, each.target)) is None:
            raise NoEditError(f"Git no longer holds {code(each.target)}.")
        manifest, body = manifests[key], patch_of(each)
        if not differing_paths(manifest, Doc(merged(manifest.value, body))):
            continue
        if (placement := placement_of(sources, manifest, body)) is None:
            raise NoEditError(f"I find no file or chart value in which to set that for {code(each.target)}.")
        if placement.application_patch:
            if helm_values:
                raise NoEditError("It takes several changes to the Application's Helm values, which I cannot combine.")
            helm_values = placement.application_patch
            continue
        if placement.edit is None:
            raise NoEditError(f"I cannot make that change in {code(placement.setting.file)} with certainty.")
        branch = tracked.branch_at(placement.edit.files)
        if base and not base.is_same(branch):
            raise NoEditError(_APART)
        # The next patch may belong in the same file.
        base, sources = branch, with_edit(sources, placement.edit)
        texts |= placement.edit.texts
        patches[key] = merged(patches.get(key), body)
    if base is None:
        return None, helm_values
    edit, base = Edit(base.clone.at(base.tip), texts), base.at(at)
    check = partial(check_patches, renderer_of(app, tracked, base), base.tip, patches=patches)
    return PlannedEdit(base=base, edit=edit, holder=app, purpose="", checks=(check,), check=_CHECKED), helm_values


def _combined(base: Branch, edits: list[Edit]) -> Edit:
    """On the base commit, which need not be the one that they were made on."""
    files = base.clone.at(base.tip)
    texts: dict[str, str | None] = {}
    for edit in edits:
        made_on = edit.files.read(*edit.texts)
        for name, text in edit.texts.items():
            path = files.real_path(name)
            now = texts.get(path, files.read(path).get(path))
            try:
                both = text is not None and now is not None and name in made_on
                texts[path] = merged_file(path, made_on[name], now or "", text or "") if both else text
            except LaterChangeError:
                raise NoEditError(f"Another change to {code(path)} is in its way.") from None
    old = files.read(*texts)
    return Edit(files, {path: text for path, text in texts.items() if text != old.get(path)})
