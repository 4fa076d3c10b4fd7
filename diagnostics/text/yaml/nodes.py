"""A file's documents as trees, in which each value knows its line and its place in the text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import yaml

from diagnostics.text.yaml.scalars import resolve
from diagnostics.text.yaml.values import Steps, item_steps, position

MOST_CHARACTERS = 5_000_000
MOST_NODES = 300_000
"""With each alias counted as all that it stands for."""
MOST_DEPTH = 100
BOM = "\ufeff"
_MOST_EXPANDED_CHARACTERS = 4 * MOST_CHARACTERS
_STRING_TAGS = ("!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:binary")


class UnreadableYamlError(Exception):
    """The text is no YAML, or is past a limit. The message quotes none of it."""

    def __init__(self, problem: str, line: int = 0) -> None:
        super().__init__(f"{problem} at line {line}" if line else problem)
        self.line = line


@dataclass(eq=False, repr=False)
class YamlNode:
    """A value. One that comes through an alias or a merge key has the line where it is written out."""

    kind: Literal["scalar", "map", "list", "alias"]
    index: int
    """Of its document. Empty documents count."""
    line: int
    """From 1. For a map or a list under a key, the key's."""
    start: int
    """In the text, at its anchor or tag if it has one."""
    end: int
    style: str = ""
    """A scalar's quote or block indicator, or `flow`."""
    written: str = ""
    """A scalar before it is given a type: `1.10`, where the value is 1.1."""
    tag: str = ""
    anchor: str = ""
    keys: list["YamlNode"] = field(default_factory=list)
    children: list["YamlNode"] = field(default_factory=list)
    """As the text has them: with aliases, merge keys and repeated keys. `members` and `items` resolve those."""
    target: "YamlNode | None" = None

    @property
    def resolved(self) -> "YamlNode":
        return self.target or self

    @property
    def is_merge_key(self) -> bool:
        return self.written == "<<" and not self.style

    @cached_property
    def members(self) -> dict[str, "YamlNode"]:
        """Of a map, by key as it is written. The last of a repeated key wins."""
        members: dict[str, YamlNode] = {}
        for key, child in zip(self.keys, self.children, strict=False):
            if key.is_merge_key:
                for merged in reversed(child.resolved.items or [child.resolved]):
                    members |= merged.members
            else:
                members[key.resolved.written] = child.resolved
        return members

    @cached_property
    def items(self) -> list["YamlNode"]:
        return [child.resolved for child in self.children] if self.kind == "list" else []

    @cached_property
    def value(self) -> Any:
        """Shared by all who ask: copy it before changing it."""
        if self.target:
            return self.target.value
        if self.kind == "map":
            return {key: member.value for key, member in self.members.items()}
        if self.kind == "list":
            return [item.value for item in self.items]
        is_string = self.tag in _STRING_TAGS or (self.style and not self.tag.startswith("tag:yaml.org"))
        return self.written if is_string else resolve(self.written)

    def at(self, steps: Sequence[str]) -> "YamlNode | None":
        found = self._along(steps)
        return found[-1] if len(found) > len(steps) else None

    def nearest(self, steps: Sequence[str]) -> "YamlNode":
        """The value there, or else the deepest one on the way to it."""
        return self._along(steps)[-1]

    def leaves(self, above: Steps = ()) -> Iterator[tuple[Steps, "YamlNode"]]:
        """Its scalars, empty maps and empty lists."""
        below = [*zip(item_steps(self.value), self.items, strict=True)] if self.items else [*self.members.items()]
        if not below:
            yield above, self
        for step, node in below:
            yield from node.leaves((*above, step))

    def embedded(self) -> list["YamlNode"]:
        """The documents in a string, with the file's lines. Only a `|` block keeps its lines apart."""
        if not isinstance(self.value, str):
            return []
        return _read(self.written, lambda line: self.line + (line if self.style == "|" else 0))

    def _along(self, steps: Sequence[str]) -> list["YamlNode"]:
        found = [self]
        for step in steps:
            node = found[-1]
            index = position(node.value, step) if node.items else None
            if (below := node.members.get(step) if index is None else node.items[index]) is None:
                break
            found.append(below)
        return found


def documents(text: str) -> list[YamlNode]:
    """Of YAML or JSON. None for a file of only comments. Raises UnreadableYamlError."""
    return _read(text, lambda line: line)


def _read(text: str, file_line: Callable[[int], int]) -> list[YamlNode]:
    if len(text) > MOST_CHARACTERS:
        raise UnreadableYamlError(f"more than {MOST_CHARACTERS:,} characters")
    builder = _Builder(text, file_line)
    try:
        for event in yaml.parse(text.removeprefix(BOM), yaml.CSafeLoader):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        line = builder.line(error.problem_mark) if error.problem_mark else 0
        raise UnreadableYamlError(error.problem or "invalid YAML", line) from None
    except (yaml.YAMLError, UnicodeError):
        raise UnreadableYamlError("a character that YAML does not allow") from None
    return builder.roots


class _Builder:
    """Works on events, since PyYAML's own tree forgets where an alias stands and recurses without a bound."""

    def __init__(self, text: str, file_line: Callable[[int], int]) -> None:
        self.roots: list[YamlNode] = []
        self._shift = int(text.startswith(BOM))
        self._file_line = file_line
        # Lines as Git counts them: YAML also breaks at other characters.
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._open: list[tuple[YamlNode, int, int]] = []
        self._anchors: dict[str, tuple[YamlNode, int, int]] = {}
        self._heights: dict[YamlNode, int] = {}
        self._nodes = self._characters = 0

    def line(self, mark: Any) -> int:
        return self._file_line(bisect_right(self._line_starts, mark.index + self._shift))

    def take(self, event: Any) -> None:
        if isinstance(event, yaml.DocumentStartEvent):
            self._anchors.clear()
        elif isinstance(event, yaml.CollectionEndEvent):
            node, nodes, characters = self._open.pop()
            node.end = self._span(event)[1] if node.style else node.children[-1].end
            self._heights[node] = 1 + max((self._heights.get(child.resolved, 0) for child in node.children), default=0)
            self._close(node, nodes, characters)
        elif isinstance(event, yaml.NodeEvent):
            self._start(event)

    def _span(self, event: Any) -> tuple[int, int]:
        return event.start_mark.index + self._shift, event.end_mark.index + self._shift

    def _start(self, event: Any) -> None:
        node = YamlNode("scalar", len(self.roots), self.line(event.start_mark), *self._span(event))
        before = self._nodes, self._characters
        self._nodes += 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise UnreadableYamlError("an alias without an anchor", node.line)
            node.kind, (node.target, nodes, characters) = "alias", self._anchors[event.anchor]
            self._nodes, self._characters = self._nodes + nodes, self._characters + characters
        else:
            node.anchor, node.tag = event.anchor or "", event.tag or ""
        if self._nodes > MOST_NODES or self._characters > _MOST_EXPANDED_CHARACTERS:
            raise UnreadableYamlError(f"more than {MOST_NODES:,} values, or aliases that stand for too much")
        if len(self._open) + self._heights.get(node.resolved, 0) > MOST_DEPTH:
            raise UnreadableYamlError(f"more than {MOST_DEPTH} levels", node.line)
        if isinstance(event, yaml.CollectionStartEvent):
            node.kind = "map" if isinstance(event, yaml.MappingStartEvent) else "list"
            node.style = "flow" if event.flow_style else ""
            self._open.append((node, *before))
            return
        if isinstance(event, yaml.ScalarEvent):
            node.style, node.written = event.style or "", event.value
            self._characters += len(node.written)
        self._close(node, *before)

    def _close(self, node: YamlNode, nodes_before: int, characters_before: int) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node, self._nodes - nodes_before, self._characters - characters_before
        if not self._open:
            self.roots.append(node)
            return
        parent = self._open[-1][0]
        if parent.kind == "map" and len(parent.keys) == len(parent.children):
            if node.resolved.kind != "scalar":
                raise UnreadableYamlError("a key that is a map or a list, as in a template", node.line)
            parent.keys.append(node)
            return
        if parent.kind == "map" and node.kind != "scalar":
            node.line = parent.keys[-1].line
        parent.children.append(node)
