"""A file's habits, and new values written in them."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from diagnostics.text.yaml.nodes import BOM, YamlNode
from diagnostics.text.yaml.scalars import spell

_BEFORE_CONTENT = re.compile(r"(?:\s++|#[^\n]*+|[&!][^\s,\[\]{}]*+)*+")


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1 or int(text.startswith(BOM))


def line_end(text: str, at: int) -> int:
    """Before its line break."""
    end = text.find("\n", at)
    return len(text) if end < 0 else end - (text[end - 1 : end] == "\r" and end > at)


def column(text: str, at: int) -> int:
    return at - line_start(text, at)


def starts_line(text: str, at: int) -> bool:
    return not text[line_start(text, at) : at].strip()


def content_start(text: str, at: int) -> int:
    """Past blanks, comments, an anchor and a tag."""
    found = _BEFORE_CONTENT.match(text, at)
    return found.end() if found else at


def content_end(text: str, node: YamlNode) -> int:
    """A block scalar's own span includes the line breaks after it."""
    while node.children and not node.style:
        node = node.children[-1]
    if node.style not in ("|", ">"):
        return node.end
    span = text[node.start : node.end]
    kept_breaks = node.written.endswith("\n\n")
    return node.start + len(span.removesuffix("\n").removesuffix("\r") if kept_breaks else span.rstrip())


def entry_start(text: str, parent: YamlNode, index: int) -> int:
    """At its key, or its dash."""
    if parent.kind == "map":
        return parent.keys[index].start
    if parent.style:
        return parent.children[index].start
    return content_start(text, parent.children[index - 1].end if index else parent.start)


@dataclass(frozen=True)
class Habits:
    """How a file is written."""

    newline: str = "\n"
    indent: int = 2
    dash_indent: int = 2
    """Of a list's dashes from their key."""
    is_json: bool = False

    @classmethod
    def of(cls, text: str, roots: Sequence[YamlNode]) -> "Habits":
        seen = Counter(found for root in roots for found in _indents(text, root))
        usual = {kind: width for (kind, width), _ in reversed(seen.most_common())}
        indent = usual.get("map") or 2
        is_json = any(root.style == "flow" and all(key.style == '"' for key in root.keys) for root in roots)
        newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
        return cls(newline, indent, usual.get("list", indent), is_json and text.lstrip(BOM).lstrip()[:1] in "[{")

    def inline(self, value: Any) -> str:
        if self.is_json:
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self.inline(key)}: {self.inline(held)}" for key, held in value.items()) + "}"
        return "[" + ", ".join(map(self.inline, value)) + "]" if isinstance(value, list) else spell(value, in_flow=True)

    def block(self, value: Any) -> list[str]:
        """The lines of a map or a list that is not empty."""
        lines = []
        for key, held in value.items() if isinstance(value, dict) else ((None, item) for item in value):
            head, below = self.after_indicator(held, in_list=key is None)
            lines += [f"{'-' if key is None else spell(key) + ':'} {head}".rstrip(" "), *below]
        return lines

    def after_indicator(self, value: Any, *, in_list: bool, style: str = "", depth: int = 0) -> tuple[str, list[str]]:
        """What follows a colon or a dash on its line, and the lines below, indented from the key or the dash."""
        if isinstance(value, dict | list) and value:
            lines = self.block(value)
            if in_list:
                return lines[0], indented(lines[1:], 2)
            return "", indented(lines, self.indent if isinstance(value, dict) else self.dash_indent)
        if isinstance(value, str) and style != '"' and _fits_block(value, style):
            header = "|+" if value.endswith("\n\n") else "|" if value.endswith("\n") else "|-"
            return header, indented(value.removesuffix("\n").split("\n"), depth or self.indent)
        return spell(value, style), []


def indented(lines: Sequence[str], width: int) -> list[str]:
    return [" " * width + line if line else "" for line in lines]


def _fits_block(value: str, style: str) -> bool:
    printable = value.replace("\n", "").replace("\t", "").isprintable()
    return ("\n" in value or style == "|") and printable and bool(value.lstrip("\n")[:1].strip())


def _indents(text: str, node: YamlNode) -> Iterator[tuple[str, int]]:
    if node.style:
        return
    for index, child in enumerate(node.children):
        if node.keys and child.children and not child.style:
            yield child.kind, column(text, entry_start(text, child, 0)) - column(text, node.keys[index].start)
        yield from _indents(text, child)
