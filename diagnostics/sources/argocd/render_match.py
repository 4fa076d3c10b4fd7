"""How far two renders agree, and whether that proves that the two revisions do."""

import hashlib

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.sources.argocd.field_diffs import differing_paths
from diagnostics.sources.argocd.stable_changes import Manifests, stable_changes
from diagnostics.text.words import is_commit, short

Render = tuple[list[str], Manifests]
"""With its revisions."""


def render_match(before: Render, after: Render, repeats: list[tuple[Manifests, Manifests]]) -> Json:
    """`fields` has each differing object with digests of its fields' paths, or with none if it comes or goes.

    `hidden`: they may differ in more, since Argo CD masks a Secret's values and a random value can cover a change.
    `ofCommit`: they hold their own commit's id, so that every commit changes the app.
    """
    old, new = before[1], after[1]
    changes = stable_changes(old, new, repeats, [])
    differing = [key for key in old.keys() | new.keys() if old.get(key, Doc()).value != new.get(key, Doc()).value]
    made_up = any(changes.get(key) != differing_paths(old.get(key, Doc()), new.get(key, Doc())) for key in differing)
    masked = any(each.text("kind") == "Secret" and (each["data"] or each["stringData"]) for each in new.values())
    return {
        "fields": {"/".join(key): [_digest(path) for path in paths] for key, paths in changes.items()},
        "hidden": made_up or masked,
        "ofCommit": any(
            short(commit) in str(manifests[key].value)
            for revisions, manifests in (before, after)
            for commit in filter(is_commit, revisions)
            for key in differing
            if key in manifests
        ),
    }


def _digest(path: tuple[str, ...]) -> str:
    """A path can hold a secret, such as an item of a list."""
    return hashlib.sha256(repr(path).encode()).hexdigest()[:16]
