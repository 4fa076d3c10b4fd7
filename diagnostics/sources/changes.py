"""The fields in which a live object differs from Git. They are compared raw, so a hidden value can still differ."""

import difflib
import json
from collections.abc import Iterator
from typing import Any

from diagnostics.model import Json
from diagnostics.redaction import fields
from diagnostics.redaction.fields import LAST_APPLIED, Path
from diagnostics.redaction.redactor import Redactor
from diagnostics.redaction.text import HIDDEN
from diagnostics.views.doc import Doc

MOST_FIELDS = 30
_LONGEST_FILE = 200_000
_ARGO_CD_MANAGER = "argocd-controller"


def changes_of(*, live: Doc, desired: Doc, as_stored: Doc, redactor: Redactor) -> Json:
    if not live or not desired:
        return {"action": "create" if desired else "prune"}
    kind = live.text("kind")
    redactor.learn(live.value, kind)
    redactor.learn(desired.value, kind)
    differences = list(_differences(live.value, desired.value, ()))
    applied = _applied_by_argo_cd(as_stored)
    changes = []
    for path, old, new in differences[:MOST_FIELDS]:
        shown_old, shown_new = _shown(old, new, kind, path, redactor)
        untouched = applied is not None and _at(applied, path) == old
        place = redactor.text(".".join(path).replace(".[", "["))
        changes.append({"path": place, "live": shown_old, "desired": shown_new, "liveIsLastApplied": untouched})
    return {"action": "update", "changes": changes, "total": len(differences)}


def _differences(old: Any, new: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    old_parts, new_parts = _parts(old), _parts(new)
    if old_parts is not None and new_parts is not None and (old_parts or new_parts):
        keys = [key for key in old_parts | new_parts if key not in fields.DROPPED]
        found = [item for key in keys for item in _differences(old_parts.get(key), new_parts.get(key), (*path, key))]
        yield from found
        if not found and isinstance(old, list) and isinstance(new, list) and list(old_parts) != list(new_parts):
            yield (*path, "(order)"), list(old_parts), list(new_parts)
    elif old != new and not (old_parts == new_parts == {}):
        yield path, old, new


def _parts(value: Any) -> Json | None:
    """The parts that are compared one by one, or None for what is compared whole."""
    if value is None or isinstance(value, dict):
        return value or {}
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        named = {fields.step(item, index): item for index, item in enumerate(value)}
        return named if len(named) == len(value) else None
    return None


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = (_parts(value) or {}).get(key)
    return value


def _shown(old: Any, new: Any, kind: str, path: Path, redactor: Redactor) -> tuple[str | None, str | None]:
    hidden = any(fields.holds_secret(kind, path) or fields.may_hold_secret(path, side) for side in (old, new))
    if isinstance(old, str) and isinstance(new, str) and "\n" in old + new and not hidden:
        return _differing_lines(redactor.text(old, _LONGEST_FILE), redactor.text(new, _LONGEST_FILE))
    old, new = (redactor.field(side, kind, path) for side in (old, new))
    return _as_text(old), _as_text(new)


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _differing_lines(old: str, new: str) -> tuple[str, str]:
    """Of a file in a ConfigMap, only the lines that differ."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    if not lines:
        return (HIDDEN, HIDDEN) if old == new else ("(other line ends)", "(the same lines)")
    removed, added = ("\n".join(line[1:] for line in lines if line[0] == sign)[:2000] for sign in "-+")
    return removed, added


def _applied_by_argo_cd(stored: Doc) -> Any:
    """What Argo CD last sent for this object, where that can be known."""
    writes = stored.each("metadata.managedFields")
    others = [entry for entry in writes if entry.text("manager") != _ARGO_CD_MANAGER]
    # Someone's `kubectl apply` rewrites the annotation too.
    if any(f"f:{LAST_APPLIED}" in entry.mapping("fieldsV1.f:metadata.f:annotations") for entry in others):
        return None
    try:
        return json.loads(stored.mapping("metadata.annotations").get(LAST_APPLIED, ""))
    except ValueError:
        # Server-side apply keeps no copy. The object is one, if nobody else wrote to it and it gets no defaults.
        untouched = writes and not others and stored.text("kind") in ("Secret", "ConfigMap")
        return stored.value if untouched else None
