"""What differs between two deploys, value by value: in their manifests, and in the Application's own settings."""

from collections.abc import Iterable, Iterator
from typing import Any

from diagnostics.model.diagnosis import ChangedValue
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read, Topic
from diagnostics.redaction.allow_list import is_harmless_value
from diagnostics.redaction.names import HIDDEN
from diagnostics.redaction.settings import HIDDEN_SETTINGS
from diagnostics.text.words import code, short
from diagnostics.views.differences import FieldChange, ObjectDiff, is_harmless, object_diffs
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import SEAL, same_settings, sources_of

TARGET_REVISION = "targetRevision"


def change_read(before: Iterable[str], after: Iterable[str]) -> Read:
    return Read(topic=Topic.CHANGE, before=tuple(before), after=tuple(after))


def changes_between(
    facts: Facts, before: list[str], after: list[str], *, hooks: bool = True
) -> list[ObjectDiff] | None:
    """With `live` for the old value and `desired` for the new. None where that could not be read."""
    if not (found := facts.doc(change_read(before, after))):
        return None
    parts = [found, *([found["hooks"]] if hooks else [])]
    return [item for part in parts for item in object_diffs(facts.app.cluster, part)]


def changed_value(item: ObjectDiff, field: FieldChange | None) -> ChangedValue:
    if field is None:
        return ChangedValue(object=item.ref, action={"create": "added", "prune": "removed"}.get(item.action, "changed"))
    action = "added" if field.live is None else "removed" if field.desired is None else "changed"
    value = ChangedValue(object=item.ref, path=field.path, action=action)
    return value.but(before=field.live or "", after=field.desired or "") if is_harmless(item.ref, field) else value


def changed_values(items: Iterable[ObjectDiff]) -> list[ChangedValue]:
    return [changed_value(item, field) for item in items for field in item.changes or [None]]


def undone_by_a_rollback(facts: Facts, good: list[str], bad: list[str]) -> list[ChangedValue] | None:
    """It runs no hook and deletes no object, since one that came since may hold data by now."""
    changes = changes_between(facts, good, bad, hooks=False) if good != bad and len(good) == len(bad) else []
    return None if changes is None else changed_values(item for item in changes if item.action != "create")


def changed_settings(earlier: Doc, later: Doc) -> list[ChangedValue]:
    """Of two holders of sources. A change that only their seals show has no path."""
    if not sources_of(earlier) or not sources_of(later):
        return []
    several = len(sources_of(earlier)) > 1 or len(sources_of(later)) > 1
    old, new = _settings(earlier), _settings(later)
    found = [
        changed_setting(path if several else path.replace("sources[0]", "source", 1), old.get(path), new.get(path))
        for path in old | new
        if old.get(path) != new.get(path)
    ]
    sealed_apart = earlier[SEAL] and later[SEAL] and not same_settings(earlier, later)
    return found or ([ChangedValue()] if sealed_apart else [])


def moves_the_target(value: ChangedValue) -> bool:
    """It chooses the revision, so its effect shows in a comparison of revisions."""
    return value.object is None and value.path.partition(".")[2] == TARGET_REVISION


def _settings(holder: Doc) -> dict[str, Any]:
    """By path. A hidden value stands as its digest, so that a change to it shows."""
    sources = enumerate(sources_of(holder))
    shown = {path: value for index, source in sources for path, value in _leaves(f"sources[{index}]", source.value)}
    return shown | {path: f"{HIDDEN} {digest}" for path, digest in holder.mapping(HIDDEN_SETTINGS).items()}


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{path}.{key}", item)
    elif isinstance(value, list) and all(isinstance(item, dict) and "name" in item for item in value):
        for item in value:
            yield from _leaves(f"{path}[{item['name']}]", {key: each for key, each in item.items() if key != "name"})
    elif value is not None and value != "":
        yield path, value


def changed_setting(path: str, old: Any, new: Any) -> ChangedValue:
    value = ChangedValue(path=path, action="added" if old is None else "removed" if new is None else "changed")
    if not all(is_harmless_value("Application", f"spec.{path}", side) for side in (old, new)):
        return value
    before, after = ("" if s is None else ", ".join(map(str, s)) if isinstance(s, list) else str(s) for s in (old, new))
    return value.but(before=before, after=after)


def place_of(value: ChangedValue) -> str:
    if value.object is None:
        name = value.path.removeprefix("source.").removesuffix(".value")
        return code(name) if name else "a hidden value"
    where = code(value.object)
    return f"{code(value.path.removeprefix('spec.template.spec.'))} in {where}" if value.path else where


def what_was_done(value: ChangedValue) -> str:
    """Such as "changed `spec.replicas` in `Deployment/web` from `2` to `3`"."""
    return _done(value, place_of(value))


def what_was_done_within(value: ChangedValue) -> str:
    """For an object that has been named: only the field, and the part of its value that differs."""
    before, after = differing_parts(value)
    return _done(value.but(before=before, after=after), code(value.path.removeprefix("spec.template.spec.")))


def differing_parts(value: ChangedValue) -> tuple[str, str]:
    """Before and after. Of one image, only its tags."""
    (old_name, _, old_tag), (new_name, _, new_tag) = value.before.rpartition(":"), value.after.rpartition(":")
    is_tag = value.path.lower().endswith("image") and old_name and old_name == new_name and "@" not in old_name
    return (old_tag, new_tag) if is_tag and "/" not in old_tag else (short(value.before), short(value.after))


def _done(value: ChangedValue, place: str) -> str:
    before, after = (code(short(side), 100) for side in (value.before, value.after))
    if value.before and value.after:
        return f"changed {place} from {before} to {after}"
    return f"set {place} to {after}" if value.after else f"{value.action} {place}"
