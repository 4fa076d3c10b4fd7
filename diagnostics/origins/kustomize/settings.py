"""The places that set a field of a built object, checked against what Argo CD really rendered."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from diagnostics.origins.kustomize.object_lookup import LocatedObject
from diagnostics.origins.kustomize.transformers.replacements import field_at
from diagnostics.origins.kustomize.tree.resources import CannotFollowError
from diagnostics.origins.kustomize.tree.tracked_values import Role, Tracked, Writer
from diagnostics.origins.model import RenderedField, Setting
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml.scalars import resolve
from diagnostics.text.yaml.values import same

MOST_SETTINGS = 20


def field_settings(located: LocatedObject, wanted: RenderedField) -> list[Setting]:
    """Empty where the build and the render disagree for no known reason."""
    chain, absent = located.target.root.follow(_as_built(located, wanted))
    field = chain[-1]
    if not wanted.path:
        whole = [] if located.target.assumed else sorted(field.writers, key=lambda writer: writer.step.order)
        return _settings(whole, literal=True)
    if absent:
        return _where_it_belongs(chain, absent) if wanted.value is None else _settings(_follows(located, wanted, None))
    if not field.is_scalar:
        writers = _writers_within(field) if wanted.value is not None else []
    elif same(field.value, wanted.value) or _is_as_rendered(located, field.value, wanted):
        writers = [*(_variables(located, field.text()) if field.value != wanted.value else ()), *field.writers]
    else:
        return _settings(_follows(located, wanted, field))
    is_own = bool(writers) and writers[0] in field.writers
    return _settings(writers, literal=is_own and _spells_out(located, field, writers[0], wanted.value))


def _as_built(located: LocatedObject, wanted: RenderedField) -> Path:
    """An item whose name refers to a renamed object, as a binding's subject does, is found by its index."""
    chain, absent = located.target.root.follow(wanted.path)
    above, rendered = wanted.path[: len(chain) - 1], Tracked(wanted.manifest.value).follow(wanted.path)[0]
    if not absent or not chain[-1].is_list or len(rendered) <= len(chain):
        return wanted.path
    items = rendered[len(above)].items
    if len(items) != len(chain[-1].items):
        return wanted.path
    index = items.index(rendered[len(chain)])
    name = chain[-1].items[index].text("name")
    return (*above, f"[{index}]", *absent[1:]) if name and (name in absent[0] or "$" in name) else wanted.path


def _spells_out(located: LocatedObject, field: Tracked, writer: Writer, value: Any) -> bool:
    """A value that was copied here is spelt out for another field."""
    copied = any(each.step.role is Role.CONTRIBUTES and each.step.order > writer.step.order for each in field.writers)
    sure = not (located.target.doubtful or located.target.assumed or copied)
    is_own = writer.step.alone and writer.step.role is not Role.CONTRIBUTES
    return sure and is_own and same(writer.place.value, value)


def _is_as_rendered(located: LocatedObject, built: Any, wanted: RenderedField) -> bool:
    """Argo CD masks a Secret, variables are filled in last, and Kustomize reads `yes` and `010` in its own way."""
    if wanted.value is None or (located.target.id.kind == "Secret" and wanted.path[0] != "metadata"):
        return wanted.value is not None
    if isinstance(built, str):
        return "$" in built or built == str(wanted.value).lower()
    return bool(built == (resolve(wanted.value) if isinstance(wanted.value, str) else wanted.value))


def _variables(located: LocatedObject, text: str) -> Iterator[Writer]:
    """The lines behind each `$(NAME)` that `vars` fills in."""
    declared = (each for own in located.overlay.tree.kustomizations.values() for each in own.doc.each("vars"))
    for variable in (each for each in declared if f"$({each.text('name')})" in text):
        path = variable.text("fieldref.fieldpath") or variable.text("fieldref.fieldPath")
        wanted = variable.text("objref.kind"), variable.text("objref.name")
        for source in (each for each in located.objects if any(old[:2] == wanted for old in each.ids)):
            with suppress(CannotFollowError):
                found = field_at(source.root, re.sub(r"\[(\d+)\]", r".\1", path))
                yield from found.writers if found else ()


def _follows(located: LocatedObject, wanted: RenderedField, field: Tracked | None) -> list[Writer]:
    """Kustomize makes a reference follow the object that it names, to a new name, a hash or a namespace."""
    if not isinstance(wanted.value, str):
        return []
    if wanted.path[-1] == "namespace":
        moved = (each.root.get("metadata", "namespace") for each in located.objects if each.earlier_ids)
        return next((each.writers[:1] for each in moved if each and each.value == wanted.value), [])
    for each in located.objects if field else ():
        if field and each.is_called(wanted.value) and field.value in (old.name for old in each.ids):
            name, data = each.root.get("metadata", "name"), each.root.get("data") if each.hashed else None
            return [*field.writers, *(name.writers if name else ()), *(_writers_within(data) if data else ())]
    # What it names may be in a remote base.
    is_renamed = field and field.text() and field.text() in wanted.value and (located.unseen or located.target.assumed)
    return field.writers if field and is_renamed else []


def _writers_within(field: Tracked) -> list[Writer]:
    """For a map or a list: the last step first, each at the highest place that it writes."""
    found: dict[int, list[Writer]] = {}
    for writer in field.writers:
        found.setdefault(writer.step.order, []).append(writer)
    covered = set(found)
    for below in field.walk():
        for writer in (*below.writers[:1], *filter(None, below.parts.values()), *below.removals.values()):
            if writer.step.order not in covered:
                found.setdefault(writer.step.order, []).append(writer)
                if writer.step.role is not Role.CONTRIBUTES:
                    covered.add(writer.step.order)
    return [writer for order in sorted(found, reverse=True) for writer in found[order]]


def _where_it_belongs(chain: list[Tracked], absent: Path) -> list[Setting]:
    """What removed it, or else each manifest or patch that reaches the nearest map above it."""
    holder = chain[-1]
    if absent[0] in holder.removals:
        return _settings([holder.removals[absent[0]]])
    # It would not get past a later step that replaces a whole map or list.
    since = max((each.removals["*"].step.order for each in chain if "*" in each.removals), default=0)
    found = []
    for writer in holder.writers:
        if writer.step.order >= since and isinstance(writer.place.value, dict | list | None):
            place, rest = writer.place.follow(absent)
            if rest:
                found.append(place.setting(absent=rest, key=writer.key and "/".join((writer.key, *absent))))
    if found or len(chain) == 1:
        return found[:MOST_SETTINGS]
    above = chain[-2]
    steps = [*above.members.items(), *((f"[{index}]", item) for index, item in enumerate(above.items))]
    return _where_it_belongs(chain[:-1], (next(step for step, each in steps if each is holder), *absent))


def _settings(writers: Iterable[Writer], *, literal: bool = False) -> list[Setting]:
    distinct: dict[tuple[Any, ...], Writer] = {}
    for writer in writers:
        written = writer.place.written
        distinct.setdefault((written.file, written.line, id(writer.place.root), writer.place.steps), writer)
    return [
        writer.place.setting(key=writer.key, literal=literal and not index)
        for index, writer in enumerate([*distinct.values()][:MOST_SETTINGS])
    ]
