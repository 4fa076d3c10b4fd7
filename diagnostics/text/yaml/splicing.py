"""Edits that change only the text that they must. Each is parsed again, and refused unless it did just that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from diagnostics.text.yaml.entries import Splicer
from diagnostics.text.yaml.layout import Habits
from diagnostics.text.yaml.nodes import BOM, UnreadableYamlError, YamlNode, documents
from diagnostics.text.yaml.values import ABSENT, CannotEditError, merged, paired, same, updated

MOST_SPLICES = 200
_MOST_CHARACTERS_PARSED = 20_000_000
_UNSAFE = "The file's layout does not let me change that alone."


def set_value(text: str, document: int, steps: Sequence[str], value: Any) -> str:
    return _update(text, document, steps, lambda _: value)


def remove(text: str, document: int, steps: Sequence[str]) -> str:
    """What is absent stays so. The map or list that held it stays, even if empty."""
    roots = _parse(text)
    if document >= len(roots) or roots[document].at(steps) is None:
        return text
    return _update(text, document, steps, lambda _: ABSENT if steps else None)


def append(text: str, document: int, steps: Sequence[str], item: Any) -> str:
    def longer(items: Any) -> list[Any]:
        if items is not ABSENT and not isinstance(items, list | None):
            raise CannotEditError("The key holds no list.")
        return [*items, item] if isinstance(items, list) else [item]

    return _update(text, document, steps, longer)


def merge(text: str, document: int, steps: Sequence[str], patch: Any) -> str:
    """Maps merge, and null removes a key. An item merges into the one of its name, or is added unless it is there."""
    return _update(text, document, steps, lambda old: merged(old, patch))


def inside(text: str, document: int, steps: Sequence[str], edit: Callable[[str], str]) -> str:
    """Edits the YAML that a string holds: `inside(text, 0, steps, lambda values: set_value(values, 0, ...))`."""

    def edited(old: Any) -> str:
        if old is not ABSENT and not isinstance(old, str | None):
            raise CannotEditError("The key holds no text.")
        return edit(old if isinstance(old, str) else "")

    return _update(text, document, steps, edited)


def rewrite(text: str, document: int, wanted: Any) -> str:
    """Makes a document hold that data."""
    return set_value(text, document, (), wanted)


def _update(text: str, document: int, steps: Sequence[str], change: Callable[[Any], Any]) -> str:
    roots = _parse(text)
    wanted = [root.value for root in roots] or [None]
    if not 0 <= document < len(wanted):
        raise CannotEditError("The file has no such document.")
    wanted[document] = updated(wanted[document], tuple(steps), change)
    if same(wanted, [root.value for root in roots] or [None]):
        return text
    habits = Habits.of(text, roots)
    anchored = _anchored(roots[document : document + 1])
    lacks_newline = bool(text.removeprefix(BOM)) and not text.endswith("\n")
    if lacks_newline:
        text += habits.newline
        roots = _parse(text)
    for _ in range(min(MOST_SPLICES, _MOST_CHARACTERS_PARSED // (len(text) + 1))):
        if len(roots) not in (0, len(wanted)):
            raise CannotEditError(_UNSAFE)
        root = roots[document] if roots else None
        if root and same(root.value, wanted[document]):
            break
        step = _NextSplice(Splicer(text, habits), anchored)
        text = (root and step.within(root, wanted[document])) or step.splicer.replace_root(root, wanted[document])
        roots = _parse(text, _UNSAFE)
    else:
        raise CannotEditError("It would take too many edits.")
    if lacks_newline and _holds(_parse(shorter := text.removesuffix(habits.newline), _UNSAFE), wanted):
        return shorter
    if not _holds(roots, wanted):
        raise CannotEditError(_UNSAFE)
    return text


@dataclass(frozen=True)
class _NextSplice:
    """Finds the first difference, and splices it away. One at a time, so that no two can overlap."""

    splicer: Splicer
    anchored: dict[str, list[Any]]
    """What each anchor held at first."""

    def within(self, node: YamlNode, wanted: Any) -> str | None:
        """None where the node must be replaced whole."""
        if not node.children or not wanted:
            return None
        if node.kind == "map" and isinstance(wanted, dict):
            return self._in_map(node, wanted)
        return self._in_list(node, wanted) if node.kind == "list" and isinstance(wanted, list) else None

    def _in_map(self, node: YamlNode, wanted: dict[str, Any]) -> str:
        names = [key.resolved.written for key in node.keys]
        merges = [index for index, key in enumerate(node.keys) if key.is_merge_key]
        place = 0
        for name, value in wanted.items():
            if same(node.value.get(name, ABSENT), value):
                place = names.index(name) + 1 if name in names else place
            elif name in names:
                return self._change(node, _only(node, names, name), value)
            else:
                for index in merges:
                    self._refuse_side_effect(node.children[index])
                return self.splicer.insert(node, len(names) if merges else place, {name: value})
        extra = next(name for name in node.value if name not in wanted)
        if extra not in names:
            raise CannotEditError(f"The key comes from a merge key (`<<`) at line {node.keys[merges[0]].line}.")
        return self.splicer.delete(node, _only(node, names, extra))

    def _in_list(self, node: YamlNode, wanted: list[Any]) -> str:
        for place, (old, new) in enumerate(paired(node.value, wanted)):
            if old is not None and new is None:
                return self.splicer.delete(node, old) if len(node.children) > 1 else self._change(node, old, wanted[0])
            if old is None and new is not None:
                return self.splicer.insert(node, place, [wanted[new]])
            if old is not None and new is not None and not same(node.value[old], wanted[new]):
                return self._change(node, old, wanted[new])
        raise CannotEditError(_UNSAFE)

    def _change(self, parent: YamlNode, index: int, value: Any) -> str:
        child = parent.children[index]
        self._refuse_side_effect(child)
        return self.within(child, value) or self.splicer.replace(parent, index, value)

    def _refuse_side_effect(self, node: YamlNode) -> None:
        """An alias that differs only because its anchor was just edited is not to be written out."""
        for alias in [node, *(node.children if node.kind == "list" and node.style else [])]:
            if (target := alias.target) and not any(same(target.value, old) for old in self.anchored[target.anchor]):
                raise CannotEditError(f"Line {alias.line} shares that value through an alias, and would change too.")


def _only(node: YamlNode, names: list[str], name: str) -> int:
    if names.count(name) > 1:
        raise CannotEditError(f"The key at line {node.keys[names.index(name)].line} is there twice.")
    return names.index(name)


def _anchored(roots: Sequence[YamlNode]) -> dict[str, list[Any]]:
    def walk(node: YamlNode) -> Iterator[YamlNode]:
        yield node
        for child in (*node.keys, *node.children):
            yield from walk(child)

    found: dict[str, list[Any]] = {}
    for node in (node for root in roots for node in walk(root) if node.anchor):
        found.setdefault(node.anchor, []).append(node.value)
    return found


def _holds(roots: Sequence[YamlNode], wanted: list[Any]) -> bool:
    return same([root.value for root in roots], wanted)


def _parse(text: str, otherwise: str = "") -> list[YamlNode]:
    try:
        return documents(text)
    except UnreadableYamlError as error:
        raise CannotEditError(otherwise or f"The file cannot be read as YAML: {error}.") from None
