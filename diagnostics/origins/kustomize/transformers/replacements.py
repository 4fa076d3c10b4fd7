"""`replacements`, which copy one field of an object into others."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.common.places import YamlPlace
from diagnostics.origins.kustomize.transformers.json_patch import MOST_COPIED_VALUES
from diagnostics.origins.kustomize.tree.resources import BuiltObject, CannotFollowError, matches_whole
from diagnostics.origins.kustomize.tree.tracked_values import BuildStep, Tracked, Writer

_STEP = re.compile(r"\[[^\[\]]*\]|(?:\\\.|[^.])+")
_MOST_STEPS = 40
_LONGEST_TEXT = 100_000
_ID_KEYS = ("group", "version", "kind", "name", "namespace")


def apply_replacement(objects: Sequence[BuiltObject], replacement: YamlPlace, step: BuildStep) -> None:
    """The line that holds the copied value comes first, and then the one that copies it."""
    source = _source(objects, replacement, step)
    for entry in replacement["targets"].each():
        options = entry.doc["options"]
        for target in (each for each in objects if _is_target(each, entry.doc)):
            for path in entry["fieldPaths"].each() or [entry["select"]]:
                steps = _steps(path.doc.text() or "metadata.name")
                if steps[:1] == ["metadata"]:
                    target.keep_id()
                for field in [*_reach(target.root, steps, options.flag("create"))]:
                    _copy(source, field, options, Writer(path, step))


def field_at(value: Tracked, path: str) -> Tracked | None:
    """By a dotted path. The default is the object's name."""
    return next(_reach(value, _steps(path or "metadata.name"), False), None)


def _source(objects: Sequence[BuiltObject], replacement: YamlPlace, step: BuildStep) -> Tracked | None:
    """None where it is in an object that cannot be seen."""
    if replacement["sourceValue"].value is not None:
        return Tracked.at(Writer(replacement["sourceValue"], step))
    source = replacement.doc["source"]
    named = [each for each in objects if each.is_selected(source, by_any_id=True)]
    if len(named) != 1 or (found := field_at(named[0].root, source.text("fieldPath"))) is None:
        return None
    if not (delimiter := source.text("options.delimiter")):
        return found.copy()
    pieces, index = found.text().split(delimiter), source.number("options.index")
    return Tracked(pieces[index], *found.writers) if 0 <= index < len(pieces) else None


def _copy(source: Tracked | None, field: Tracked, options: Doc, writer: Writer) -> None:
    if source is None:
        field.writers.insert(0, writer)
        return
    new = source.copy(writer)
    if sum(1 for _ in new.walk()) > MOST_COPIED_VALUES or len(field.text()) > _LONGEST_TEXT:
        raise CannotFollowError
    if delimiter := options.text("delimiter"):
        pieces, index = field.text().split(delimiter), options.number("index")
        pieces[max(index, 0) : max(index + 1, 0)] = [source.text()]
        new = Tracked(delimiter.join(pieces), *new.writers)
    elif new.is_scalar and field.is_scalar:
        new = Tracked(_typed_as(field.value, new), *new.writers)
    field.replace(new)


def _typed_as(old: Any, new: Tracked) -> Any:
    """A field keeps its type."""
    if isinstance(old, bool):
        return new.text() == "true"
    if isinstance(old, int):
        return Doc(new.value).number()
    return new.text() if isinstance(old, str) else new.value


def _is_target(target: BuiltObject, entry: Doc) -> bool:
    def rejects(selector: Doc) -> bool:
        ids = Doc({key: selector.text(key) for key in _ID_KEYS if selector.text(key)})
        has_marks = selector["labelSelector"] or selector["annotationSelector"]
        return bool((ids and target.is_selected(ids, by_any_id=True)) or (has_marks and target.has_marks(selector)))

    return target.is_selected(entry["select"], by_any_id=True) and not any(map(rejects, entry.each("reject")))


def _steps(path: str) -> list[str]:
    if len(steps := _STEP.findall(path)) > _MOST_STEPS:
        raise CannotFollowError
    return [step.replace("\\.", ".") for step in steps]


def _reach(value: Tracked, steps: list[str], create: bool) -> Iterator[Tracked]:
    # A scalar on the way holds YAML or JSON of its own, and only a part of it is replaced.
    if not steps or (value.is_scalar and value.value is not None):
        if steps:
            raise CannotFollowError
        yield value
        return
    step, rest = steps[0], steps[1:]
    key, is_filter, wanted = step.strip("[]").partition("=")
    if value.is_scalar and create:
        value.replace(Tracked([] if is_filter or step.isdecimal() else {}))
    if value.is_map:
        name = step.removeprefix("[").removesuffix("]")
        below = [value.ensure(name)] if create else [value.members[name]] if name in value.members else []
    elif is_filter:
        texts = [(item, item.text(key) if key else item.text()) for item in value.items]
        below = [item for item, text in texts if wanted in text or matches_whole(wanted, text)]
    else:
        below = [item for index, item in enumerate(value.items) if step in ("*", str(index))]
    if value.is_list and create and not below:
        below = [Tracked({key: wanted} if is_filter and key else None)]
        value.items += below
    for each in below:
        yield from _reach(each, rest, create)
