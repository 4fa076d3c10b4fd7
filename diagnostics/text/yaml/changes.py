"""The keys in which two versions of a file differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from diagnostics.text.yaml.nodes import YamlNode, documents
from diagnostics.text.yaml.values import Pair, Steps, item_steps, paired, same


@dataclass(frozen=True)
class KeyChange:
    """A scalar, an empty map or an empty list that was changed, added or removed."""

    document: int
    """In the new text, or in the old one if the whole document is gone."""
    steps: Steps
    line: int
    """In the new text. For a removed key, that of the nearest one above it; 0 if the document is gone."""
    before: Any
    after: Any
    """None also where it is absent."""
    added: bool = False
    removed: bool = False
    line_before: int = 0
    """In the old text, unless it was added."""


def changed_keys(before: str, after: str) -> list[KeyChange]:
    """Raises UnreadableYamlError. Comments, quotes and the order of keys make no difference."""
    old, new = documents(before), documents(after)
    changes: list[KeyChange] = []
    for was, now in paired_documents(old, new):
        one, other = None if was is None else old[was], None if now is None else new[now]
        changes += _compare(_unless_empty(one), _unless_empty(other), (), (was or 0) if now is None else now, 0)
    return changes


def identity(document: Any) -> str | None:
    """Of a Kubernetes object."""
    metadata = document.get("metadata") if isinstance(document, dict) else None
    if not isinstance(metadata, dict) or "name" not in metadata:
        return None
    return f"{document.get('kind')}/{metadata.get('namespace', '')}/{metadata['name']}"


def paired_documents(old: Sequence[YamlNode], new: Sequence[YamlNode]) -> list[Pair]:
    """Objects by kind and name, wherever they have moved. A file's only document is always the same one."""
    if len(old) == len(new) == 1:
        return [(0, 0)]
    pairs = paired([root.value for root in old], [root.value for root in new], identity)
    gone = {name: was for was, now in pairs if now is None and was is not None and (name := identity(old[was].value))}
    moved = {
        now: gone.pop(identity(new[now].value) or "", None) for was, now in pairs if was is None and now is not None
    }
    taken = set(moved.values())
    return [
        (was if now is None else moved.get(now, was), now) for was, now in pairs if now is not None or was not in taken
    ]


def _unless_empty(root: YamlNode | None) -> YamlNode | None:
    return root if root and root.value is not None else None


def _compare(old: YamlNode | None, new: YamlNode | None, steps: Steps, document: int, line: int) -> Iterator[KeyChange]:
    if old and new and same(old.value, new.value):
        return
    line = new.line if new else line
    if old and new and old.kind == new.kind == "map":
        for key in {**new.members, **old.members}:
            yield from _compare(old.members.get(key), new.members.get(key), (*steps, key), document, line)
    elif old and new and old.kind == new.kind == "list":
        old_steps, new_steps = item_steps(old.value), item_steps(new.value)
        for was, now in paired(old.value, new.value):
            step = old_steps[was or 0] if now is None else new_steps[now]
            one, other = None if was is None else old.items[was], None if now is None else new.items[now]
            yield from _compare(one, other, (*steps, step), document, line)
    elif old and new and not old.children and not new.children:
        yield KeyChange(document, steps, line, old.value, new.value, line_before=old.line)
    else:
        for at, leaf in old.leaves(steps) if old and not (new and old.value is None) else ():
            yield KeyChange(document, at, line, leaf.value, None, removed=True, line_before=leaf.line)
        for at, leaf in new.leaves(steps) if new else ():
            yield KeyChange(document, at, leaf.line, None, leaf.value, added=True)
