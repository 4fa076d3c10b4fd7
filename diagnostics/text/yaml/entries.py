"""One splice: an entry of a map or a list is replaced, inserted or deleted. `splicing` checks the result."""

import json
import re
from dataclasses import dataclass
from typing import Any

from diagnostics.text.yaml.layout import (
    Habits,
    column,
    content_end,
    content_start,
    entry_start,
    indented,
    line_end,
    line_start,
    starts_line,
)
from diagnostics.text.yaml.nodes import YamlNode
from diagnostics.text.yaml.scalars import spell
from diagnostics.text.yaml.values import CannotEditError

_COMMENT = re.compile(r"(?<![ \t])[ \t]++#.*")
_AFTER_FLOW_ENTRY = re.compile(r"[ \t]*+(,?)[ \t]*+(?:#.*)?")


@dataclass(frozen=True)
class Splicer:
    """Each method gives the whole new text."""

    text: str
    habits: Habits

    def replace_root(self, root: YamlNode | None, value: Any) -> str:
        text, habits = self.text, self.habits
        if habits.is_json:
            lines = json.dumps(value, indent=habits.indent, ensure_ascii=False).split("\n")
        else:
            lines = habits.block(value) if value and isinstance(value, dict | list) else [habits.inline(value)]
        start, end = (root.start, content_end(text, root)) if root else (len(text), len(text))
        lead = habits.newline if column(text, start) else ""
        return self._put(start, end, lead + habits.newline.join(lines) + (habits.newline if start == end else ""))

    def replace(self, parent: YamlNode, index: int, value: Any) -> str:
        text, old = self.text, parent.children[index]
        if old.tag.startswith("!"):
            raise CannotEditError(f"The value at line {old.line} has a tag whose meaning I do not know.")
        anchor, end = f"&{old.anchor} " if old.anchor else "", content_end(text, old)
        if parent.style:
            quoted = isinstance(value, str) and old.style in ("'", '"')
            return self._put(
                old.start, end, anchor + (spell(value, old.style) if quoted else self.habits.inline(value))
            )
        start = entry_start(text, parent, index)
        slot = (text.find(":", parent.keys[index].end) if parent.keys else start) + 1
        width = column(text, start)
        depth = column(text, _first_in_block(text, old)) - width if old.style == "|" and old.written else 0
        head, below = self.habits.after_indicator(value, in_list=not parent.keys, style=old.style, depth=max(depth, 0))
        if old.kind == "scalar" and old.style not in ("|", ">") and old.start < end and not below:
            return self._put(old.start, end, anchor + head)
        if end <= line_end(text, slot):
            comment = text[end : line_end(text, end)]
        else:
            bare = old.style in ("|", ">") or content_start(text, slot) > line_end(text, slot)
            found = _COMMENT.search(text, slot, line_end(text, slot)) if bare else None
            comment = found[0] if found else ""
        first = f" {anchor}{head}".rstrip(" ") + comment
        return self._put(slot, line_end(text, end), self.habits.newline.join([first, *indented(below, width)]))

    def insert(self, parent: YamlNode, index: int, entry: dict[str, Any] | list[Any]) -> str:
        """Before that entry, or after the last. `entry` is a map or a list of one."""
        if parent.style:
            return self._insert_in_flow(parent, index, entry)
        first = entry_start(self.text, parent, 0)
        return self.insert_lines(parent, index, indented(self.habits.block(entry), column(self.text, first)))

    def insert_lines(self, parent: YamlNode, index: int, lines: list[str]) -> str:
        text, newline = self.text, self.habits.newline
        first = entry_start(text, parent, 0)
        width = column(text, first)
        if not index:
            return self._put(first, first, newline.join([*lines, " " * width])[width:])
        end = line_end(text, content_end(text, parent.children[index - 1]))
        # Comments that are indented further belong to the entry above them.
        deeper = re.compile(rf"(?:\r?\n {{{width + 1},}}+#[^\r\n]*+)*+").match(text, end)
        end = deeper.end() if deeper else end
        return self._put(end, end, newline + newline.join(lines))

    def delete(self, parent: YamlNode, index: int) -> str:
        """One of several."""
        text = self.text
        start, end = entry_start(text, parent, index), content_end(text, parent.children[index])
        is_last = index == len(parent.children) - 1
        rest = _AFTER_FLOW_ENTRY.fullmatch(text, end, line_end(text, end))
        if starts_line(text, start) and (rest or not parent.style):
            shorter = self._put(line_start(text, start), text.find("\n", end) + 1 or len(text), "")
            if parent.style and is_last and rest and not rest[1]:
                comma = content_start(text, parent.children[index - 1].end)
                return shorter[:comma] + shorter[comma + 1 :]
            return shorter
        if is_last:
            return self._put(parent.children[index - 1].end, end, "")
        following = entry_start(text, parent, index + 1)
        if not parent.style and text[line_end(text, end) : following].strip():
            return self._put(len(text[:start].rstrip(" ")), line_end(text, end), "")
        return self._put(start, following, "")

    def _insert_in_flow(self, parent: YamlNode, index: int, entry: dict[str, Any] | list[Any]) -> str:
        text, habits = self.text, self.habits
        first, written = entry_start(text, parent, 0), habits.inline(entry)[1:-1]
        if isinstance(entry, list) and isinstance(entry[0], str) and parent.children[0].style in ("'", '"'):
            written = spell(entry[0], parent.children[0].style)
        gap = " "
        if starts_line(text, first):
            margin = text[line_start(text, first) : first]
            gap = habits.newline + margin
            if habits.is_json:
                unit = margin[column(text, parent.end - 1) :] or "  "
                lines = json.dumps(entry, indent=unit, ensure_ascii=False).split("\n")[1:-1]
                written = gap.join(line.removeprefix(unit) for line in lines)
        if not index:
            return self._put(first, first, f"{written},{gap}")
        end = parent.children[index - 1].end
        if gap != " " and (rest := _AFTER_FLOW_ENTRY.fullmatch(text, end, line_end(text, end))):
            return self._put(end, rest.end(), ("" if rest[1] else ",") + rest[0] + gap + written + rest[1])
        return self._put(end, end, f",{gap}{written}")

    def _put(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]


def _first_in_block(text: str, scalar: YamlNode) -> int:
    body = text[line_end(text, scalar.start) : scalar.end]
    return scalar.end - len(body.lstrip())
