"""What a sync would do, for the person who is to approve it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from diagnostics.analysis.changed_values import place_of
from diagnostics.fixes.common.deploy_names import tag_of
from diagnostics.fixes.plan import FixContext, digest
from diagnostics.model.diagnosis import ChangedValue
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.common.commands import argocd_app
from diagnostics.text.words import code, count, short
from diagnostics.views.differences import FieldChange, ObjectDiff, differing_objects

MOST_CHANGES = 4
_TRACKING_ID = ".argocd.argoproj.io/tracking-id"
_TYPE_OF_A_CLAIM = re.compile(r"spec\.volumeClaimTemplates\[[^\]]*\]\.(?:apiVersion|kind)")


def diffs_of(case: FixContext, refs: Iterable[ObjectRef]) -> list[ObjectDiff]:
    keys = {ref.key for ref in refs}
    return [item for item in differing_objects(case.facts) if item.ref.key in keys]


def shown(diffs: Sequence[ObjectDiff], settings: Sequence[ChangedValue] = ()) -> dict[str, object]:
    """A plan's `changes`, and the `diff` that binds it to them. `settings` are the Application's own."""
    ranked = sorted((line for item in diffs for line in _lines(item)), key=lambda line: line[0])
    lines = list(dict.fromkeys([*map(_setting_line, settings), *(text for _, text in ranked)]))
    unlisted = len(lines[MOST_CHANGES:]) + sum(item.omitted for item in diffs if item.action != "create")
    more = [f"and {count(unlisted, 'more change')}"] if unlisted else []
    essence = sorted(map(_essence, diffs), key=lambda item: item[0])
    return {"changes": (*lines[:MOST_CHANGES], *more), "diff": digest(essence)}


def _essence(item: ObjectDiff) -> tuple[Any, ...]:
    """The seal stands for the values that are hidden."""
    values = [(change.path, change.live, change.desired) for change in item.changes]
    return item.ref.key, item.action, values, *filter(None, [item.seal])


def _lines(item: ObjectDiff) -> list[tuple[int, str]]:
    """Each with its rank, since only the first few are shown."""
    ref = code(item.ref, 80)
    if item.action == "create":
        return [(1, f"{ref} is created")]
    changes = [change for change in item.changes if not _is_filled_in_again(change)] or item.changes
    return [(_rank(change), f"{ref} {_line(change)}") for change in changes]


def _is_filled_in_again(change: FieldChange) -> bool:
    """The server gives each claim template its one possible type. Argo CD's diff does not know that default."""
    return change.desired is None and not change.whole_item and bool(_TYPE_OF_A_CLAIM.fullmatch(change.path))


def _rank(change: FieldChange) -> int:
    may_be_a_default = change.desired is None and change.path.endswith((".apiVersion", ".kind"))
    if change.same_meaning or may_be_a_default or change.path.endswith(_TRACKING_ID):
        return 2
    return 0 if change.path.endswith(".image") and change.desired else 1


def _line(change: FieldChange) -> str:
    if change.path.endswith(_TRACKING_ID) and change.desired:
        return "is marked as this app's"
    if change.whole_item and change.steps and change.desired is None:
        item = ".".join(change.steps).replace(".[", "[").removeprefix("spec.template.spec.")
        return f"{code(item, 80)} is removed"
    path = code(change.short_path, 80)
    if change.hidden:
        effect = "is set" if not change.live else "changes" if change.desired else "is removed"
        return f"{path}: a hidden value {effect}"
    return f"{path}{_effect(change.path, change.live, change.desired)}"


def _setting_line(value: ChangedValue) -> str:
    if not value.path:
        return "A hidden setting of the Application changes"
    effect = _effect(value.path, value.before or None, value.after or None)
    known = value.before or value.after
    return f"The setting {place_of(value)}{effect if known else f' is {value.action}'}"


def _effect(path: str, old: str | None, new: str | None) -> str:
    if new is None:
        return f" is removed (was {_value(old)})" if old else " is removed"
    if old is None:
        return f" is set to {_value(new)}"
    if path.endswith(".image"):
        old, new = _what_differs(old, new)
    return f": {_value(old)} → {_value(new)}"


def _what_differs(old: str, new: str) -> tuple[str, str]:
    """Of two images: only their tags, where the rest is the same."""
    before, after = tag_of(old), tag_of(new)
    return (before, after) if before and after and old.removesuffix(before) == new.removesuffix(after) else (old, new)


def _value(value: str) -> str:
    return code(short(value), 80) if value else "an empty value"


def sync_command(case: FixContext, *flags: str, only: Iterable[ObjectRef] = (), revisions: Sequence[str] = ()) -> str:
    """Pinned to these revisions, or else to those shown wherever Argo CD allows that."""
    app = case.app
    pinned = revisions or (() if app.auto_sync else app.revisions)
    words = ["--revision", *pinned] if len(pinned) == 1 else []
    for position, revision in enumerate(pinned if len(pinned) > 1 else (), 1):
        words += ["--revisions", revision, "--source-positions", str(position)]
    for ref in only:
        words += ["--resource", f"{ref.group}:{ref.kind}:{'/'.join(filter(None, (ref.namespace, ref.name)))}"]
    return argocd_app(case.facts, "sync", *words, *flags)
