"""Whose entry a key lies in, in a file that lists many apps, such as a parent chart's values."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from diagnostics.origins.common.inner_values import value_in
from diagnostics.origins.model import Setting
from diagnostics.redaction.fields import Path, dotted
from diagnostics.text.yaml import nodes
from diagnostics.text.yaml.values import item_steps


@dataclass(frozen=True)
class OwnPart:
    """A document, an item or a key that declares an app."""

    file: str
    document: int
    steps: Path
    shared: bool = False
    """Other apps may be declared from it too."""
    is_object: bool = False
    """It is the object's own manifest, or a patch in that form."""


def part_of(setting: Setting, kind: str, name: str, others: Collection[str]) -> OwnPart | None:
    """The object's document or entry around a setting, or else the key alone. None if it lies in another's entry."""
    text = setting.files.read(setting.file).get(setting.file, "") if setting.files else ""
    try:
        roots = nodes.documents(text)
    except nodes.UnreadableYamlError:
        roots = []  # A chart's template.
    above = [(root, steps, node) for root in roots for steps, node in root.leaves() if node.line <= setting.line]
    if not above:
        return OwnPart(setting.file, 0, (), shared=bool(others))
    root, steps, _ = max(above, key=lambda each: (each[2].line, dotted(each[1]) == setting.key))
    for depth in range(len(steps)):
        value = value_in(root.value, steps[:depth])
        if value_in(value, ("kind",)) == kind and isinstance(written := value_in(value, ("metadata", "name")), str):
            # Kustomize may put a prefix or a suffix to the name, and make several apps of one base.
            shared = written != name and any(written in other for other in others)
            return (
                None
                if written in others and written not in name
                else OwnPart(setting.file, root.index, steps[:depth], shared, is_object=True)
            )
        own = _entry_for(value, name)
        if own == steps[depth]:
            shared = any(_entry_for(value, other) == own for other in others)
            if not shared or not any(
                _has_entry(root.value, steps, deeper, name) for deeper in range(depth + 1, len(steps))
            ):
                return OwnPart(setting.file, root.index, steps if shared else steps[: depth + 1], shared)
        elif any(_entry_for(value, other) == steps[depth] for other in others):
            return None
    return OwnPart(setting.file, root.index, steps, shared=bool(others))


def _has_entry(document: Any, steps: Path, depth: int, name: str) -> bool:
    return _entry_for(value_in(document, steps[:depth]), name) is not None


def _entry_for(holder: Any, name: str) -> str | None:
    """The step to the one entry that says most of this name, in its key or its own plain values."""
    if not isinstance(holder, dict | list):
        return None
    steps = holder if isinstance(holder, dict) else item_steps(holder)
    entries = zip(steps, holder.values() if isinstance(holder, dict) else holder, strict=True)
    words = _words(name)
    scores = {step: _score([step, *entry.values()], words) for step, entry in entries if isinstance(entry, dict)}
    most = max(scores.values(), default=0)
    best = [step for step, score in scores.items() if score and score == most]
    return best[0] if len(best) == 1 else None


def _score(labels: list[Any], words: str) -> int:
    found = (_words(label) for label in labels if isinstance(label, str) and not label.startswith("["))
    return len({word for label in found if label in words for word in label.split()})


def _words(text: str) -> str:
    """`myApp`, `my-app` and `my_app` are all ` my app `."""
    return f" {' '.join(re.findall('[A-Z]?[a-z0-9]+|[A-Z]+', text)).lower()} "
