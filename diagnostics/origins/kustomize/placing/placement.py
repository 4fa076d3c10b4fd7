"""Where a patch to a rendered object belongs. Each edit is built again, and kept only if it does just that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from diagnostics.analysis.patches import as_yaml
from diagnostics.model.base import Json
from diagnostics.origins.common.objects import PatchedField, changes_of, joined, with_head
from diagnostics.origins.common.places import YamlPlace
from diagnostics.origins.kustomize.object_lookup import LocatedObject
from diagnostics.origins.kustomize.placing.new_patches import patch_entries
from diagnostics.origins.kustomize.transformers.images import image_override, split_image
from diagnostics.origins.kustomize.tree.tracked_values import Role, Tracked, Writer
from diagnostics.origins.model import Edit, PatchPlacement, Setting
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml import splicing
from diagnostics.text.yaml.values import CannotEditError, merged, same, updated

MOST_CHANGES = 20


@dataclass(frozen=True)
class _Move:
    """One way to make some changes."""

    setting: Setting
    snippet: str
    edits: Sequence[tuple[str, Callable[[str], str]]]
    """Each file, with what to do to its text."""


def place_patch(located: LocatedObject, body: Json) -> PatchPlacement | None:
    """A value is changed where it wins. All that is new goes to one place in the app's own folder."""
    changes = changes_of(located.target.root.value, body)
    if not changes or len(changes) > MOST_CHANGES:
        return None
    # A step that is not followed has changed one of these fields, and would do so again.
    if located.target.doubtful and not all(_is_as_rendered(located, change) for change in changes):
        return None
    texts: dict[str, str] = {}
    moves, new, now = [], [], located
    for change in changes:
        field = _existing(now, change)
        if field and field.writers and not field.writers[0].place.written.file:
            return _in_application(field.writers[0], change, alone=len(changes) == 1)
        if done := _first_that_works(now, [change], _in_place(now, change, field) if field else iter(()), texts):
            now = done[1]
            moves.append(done[0])
        else:
            new.append(change)
    if new:
        if (done := _first_that_works(now, new, _in_overlay(now, new), texts)) is None:
            return None
        moves.append(done[0])
    text = moves[0].snippet
    if len(moves) > 1:
        text = "---\n".join(f"# {move.setting.file}\n{move.snippet}" for move in moves)
    return PatchPlacement(moves[0].setting, text, Edit(located.overlay.tree.files, texts))


def _is_as_rendered(located: LocatedObject, change: PatchedField) -> bool:
    sides = (root.follow(change.path) for root in (located.target.root, Tracked(located.rendered.value)))
    return same(*(None if absent else chain[-1].value for chain, absent in sides))


def _existing(located: LocatedObject, change: PatchedField) -> Tracked | None:
    chain, absent = located.target.root.follow(change.path)
    return None if absent or change.appends else chain[-1]


def _first_that_works(
    located: LocatedObject, changes: list[PatchedField], moves: Iterator[_Move], texts: dict[str, str]
) -> tuple[_Move, LocatedObject] | None:
    """Adds its files to `texts`."""
    for move in moves:
        edited: dict[str, str] = {}
        try:
            for file, edit in move.edits:
                edited[file] = edit(edited.get(file) or located.overlay.tree.text(file))
        except CannotEditError:
            continue
        if (after := located.after(edited)) and _does_only(located, after, changes):
            texts |= edited
            return move, after
    return None


def _does_only(before: LocatedObject, after: LocatedObject, changes: list[PatchedField]) -> bool:
    others = ([each.root.value for each in side.objects if each is not side.target] for side in (before, after))
    if not same(*others) or after.target.doubtful > before.target.doubtful:
        return False
    result = after.target.root.value
    # A merge patch puts a new item first, which does as well as last.
    for change in (change for change in changes if change.appends and isinstance(change.value, dict)):
        result = updated(result, change.path, partial(_moved_last, change.value))
    return same(result, merged(before.target.root.value, joined(changes)))


def _moved_last(item: Any, items: Any) -> Any:
    return sorted(items, key=lambda each: same(each, item)) if isinstance(items, list) else None


def _in_place(located: LocatedObject, change: PatchedField, field: Tracked) -> Iterator[_Move]:
    if not field.writers:
        return
    winner = field.writers[0]
    if _is_image_override(winner.place):
        entry = image_override(winner.place, str(change.value))
        yield _Move(winner.place.setting(), as_yaml({"kustomize": {"images": [entry]}}), [_set(winner.place, entry)])
    elif field.parts and isinstance(change.value, str):
        old, new = split_image(field.text()), split_image(change.value)
        writers = [(field.parts[part], new[part]) for part in new if new[part] != old[part]]
        parts = [(each.place, text) for each, text in writers if each and each.step.role is Role.CONTRIBUTES and text]
        if parts and len(parts) == len(writers):
            snippet = joined([PatchedField(place.named_steps, text) for place, text in parts])
            yield _Move(parts[0][0].setting(), as_yaml(snippet), [_set(place, text) for place, text in parts])
        for writer, _ in writers[:1]:
            # The part is the manifest's own, and the others are overridden.
            if writer and writer.step.role is not Role.CONTRIBUTES:
                own = writer.place.doc.text()
                image = own.removesuffix(f":{split_image(own)['tag']}") + f":{new['tag']}"
                yield _set_in(located, writer, replace(change, value=image))
    elif winner.place.root is not None:
        yield _set_in(located, winner, change)
    elif winner.key and isinstance(change.value, str) and "\n" not in winner.place.value + change.value:
        entry, written = f"{winner.key}={change.value}", winner.place.written
        edit = partial(_set_line, written.line, f"{winner.key}={winner.place.value}", entry)
        yield _Move(winner.place.setting(key=winner.key), f"{entry}\n", [(written.file, edit)])


def _set_in(located: LocatedObject, writer: Writer, change: PatchedField) -> _Move:
    place, value = writer.place, change.value
    steps = place.named_steps
    if writer.step.role in (Role.MANIFEST, Role.MERGE_PATCH):
        snippet: Any = with_head(_document(place).doc, joined([change]))
    elif writer.key.startswith("/"):
        snippet = [{"op": "replace", "path": writer.key, "value": value}]
    elif steps[-2:-1] == ("literals",):
        value = f"{change.path[-1]}={value}"
        snippet = joined([PatchedField(steps[:-1], value, appends=True)])
    else:
        snippet = updated(None, tuple(_first_item(step) for step in steps), lambda _: value)
    return _Move(place.setting(key=writer.key), as_yaml(snippet), [_set(place, value)])


def _in_overlay(located: LocatedObject, changes: list[PatchedField]) -> Iterator[_Move]:
    """The object's manifest or patch if the overlay has its own, and else a new patch."""
    overlay, body = located.overlay, joined(changes)
    for writer in located.target.root.writers:
        file, is_document = writer.place.written.file, writer.step.role in (Role.MANIFEST, Role.MERGE_PATCH)
        if is_document and writer.step.alone and file and file.startswith(f"{overlay.folder}/".lstrip("/")):
            place, absent = writer.place.follow(changes[0].path)
            edit = partial(writer.place.edited, edit=partial(splicing.merge, patch=body))
            yield _Move(place.setting(absent=absent), as_yaml(with_head(writer.place.doc, body)), [(file, edit)])
    own = overlay.tree.kustomizations[overlay.folder]
    setting = replace(own["patches"].setting(), value=None, present=False)
    for entry in patch_entries(located.target, changes):
        edit = partial(own["patches"].edited, edit=partial(splicing.append, item=entry))
        yield _Move(setting, as_yaml({"patches": [entry]}), [(own.written.file, edit)])


def _in_application(writer: Writer, change: PatchedField, *, alone: bool) -> PatchPlacement | None:
    """No file wins over it. Only a map, or a list of named items, can be merged into."""
    setting, steps = writer.place.setting(key=writer.key), writer.place.named_steps
    if not alone:
        return None
    if _is_image_override(writer.place):
        return PatchPlacement(
            setting, as_yaml({"kustomize": {"images": [image_override(writer.place, str(change.value))]}})
        )
    if writer.place.written.holder:
        return PatchPlacement(setting, as_yaml(joined([change])))
    inside = steps[steps.index("kustomize") :]
    patch = joined([PatchedField(steps, change.value)]) if steps[1] == "source" else {}
    return PatchPlacement(setting, as_yaml(joined([PatchedField(inside, change.value)])), application_patch=patch)


def _is_image_override(place: YamlPlace) -> bool:
    return place.steps[-3:-1] == ("kustomize", "images")


def _set(place: YamlPlace, value: Any) -> tuple[str, Callable[[str], str]]:
    edit: Callable[[str, int, Path], str] = (
        splicing.remove if value is None else partial(splicing.set_value, value=value)
    )
    return place.written.file, partial(place.edited, edit=edit)


def _set_line(number: int, old: str, new: str, text: str) -> str:
    lines = text.split("\n")
    lines[number - 1] = lines[number - 1].replace(old, new, 1)
    return "\n".join(lines)


def _first_item(step: str) -> str:
    return "[0]" if step.startswith("[") and step[1:-1].isdecimal() else step


def _document(place: YamlPlace) -> YamlPlace:
    """The object that it is a field of."""
    while place.parent is not None and place.parent.named_steps != ("items",):
        place = place.parent
    return place
