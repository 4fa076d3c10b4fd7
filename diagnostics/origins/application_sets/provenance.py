"""Which value in an ApplicationSet or a generator's file gives a setting: each is changed, to see what moves."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from diagnostics.origins.application_sets.elements import Spot
from diagnostics.origins.application_sets.functions import as_text
from diagnostics.origins.application_sets.generated import GeneratedApp
from diagnostics.origins.application_sets.unknowns import has_unknown
from diagnostics.origins.common.inner_values import leaves, split_at_text, value_in
from diagnostics.redaction.fields import Path

_MOST_TRIALS = 300


def spots_of(app: GeneratedApp, path: Path) -> list[Spot]:
    """Likeliest first: the parameters, the last in the text first, and then the template. None for an unknown."""
    value = value_in(app.manifest.value, path)
    path, value = next(leaves(value, path), (path, value))
    if app.has_unknown_patch and _patch_may_set(app, path):
        return []
    if value is None or isinstance(value, dict | list):
        return [_in_template(app, path)]
    text = as_text(value)
    parameters = sorted(_moving(app, app.element.parts, path, text), key=lambda spot: -text.rfind(as_text(spot.value)))
    if has_unknown(text):
        return parameters
    template = next(_moving(app, app.templates, path, text), None) or _in_template(app, path)
    # A parameter that also names the app is not the one to change.
    naming = [spot for spot in parameters if _moves(app, _trial(spot), ("metadata", "name"))]
    return [*(spot for spot in parameters if spot not in naming), template, *naming]


def used_leaves(app: GeneratedApp, part: Spot) -> list[Spot]:
    """Those that make a difference to this app. The whole part if it is too large to try."""
    found = list(islice(_leaves([part]), _MOST_TRIALS + 1))
    if len(found) > _MOST_TRIALS:
        return [part]
    return [spot for spot in found if app.tried(_trial(spot)) != app.manifest.value]


def _moving(app: GeneratedApp, parts: Iterable[Spot], path: Path, text: str) -> Iterator[Spot]:
    trials = (pair for spot in _leaves(parts) for pair in _trials(spot, text))
    return (spot for spot, trial in islice(trials, _MOST_TRIALS) if _moves(app, trial, path))


def _trials(spot: Spot, text: str) -> Iterator[tuple[Spot, Spot]]:
    """Only where the value is spelt out: one that merely decides an `if` does not hold the setting."""
    own = as_text(spot.value)
    if own and own.lower() in text.lower():
        yield spot, _trial(spot)
    elif text and text in own:
        lines = own.split("\n")
        for number, line in enumerate(lines):
            if text in line:
                before, _, after = line.rpartition(text)
                changed = "\n".join([*lines[:number], f"{before}{text}1{after}", *lines[number + 1 :]])
                yield replace(spot, text_line=number if len(lines) > 1 else None), replace(spot, value=changed)


def _trial(spot: Spot) -> Spot:
    value = spot.value
    return replace(spot, value=not value if isinstance(value, bool) else f"{as_text(value)}1")


def _moves(app: GeneratedApp, trial: Spot, path: Path) -> bool:
    # A trial that hits a key or an item's name makes the value vanish.
    return value_in(app.tried(trial), path) not in (None, value_in(app.manifest.value, path))


def _leaves(parts: Iterable[Spot]) -> Iterator[Spot]:
    for part in parts:
        yield from (Spot(value, steps, part.file) for steps, value in leaves(part.value, part.steps))


def _in_template(app: GeneratedApp, path: Path) -> Spot:
    """Where the setting is written, or belongs."""
    patch, own, shared = app.templates
    if _patch_may_set(app, path) and app.tried(replace(patch, value="")) != app.manifest.value:
        without: Any = value_in(app.tried(replace(patch, value="")), path)
        if without != value_in(app.manifest.value, path):
            return _on_its_line(patch, path)
    template = own if value_in(own.value, split_at_text(own.value, path)[0]) else shared
    outer, inner = split_at_text(template.value, path)
    return _on_its_line(template.at(*outer), inner) if inner else template.at(*outer)


def _on_its_line(text: Spot, path: Path) -> Spot:
    numbers = [number for number, line in enumerate(text.doc.text().split("\n")) if f"{path[-1]}:" in line]
    return replace(text, text_line=numbers[0]) if len(numbers) == 1 else text


def _patch_may_set(app: GeneratedApp, path: Path) -> bool:
    text = app.templates[0].doc.text()
    return bool(text) and all(step in text for step in path[:2])
