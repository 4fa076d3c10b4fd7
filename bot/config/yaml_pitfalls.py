"""Detects what YAML reads in another way than its writer meant."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from diagnostics.text.words import code

_NAME = r"(#[^\sA-Z#,\]}]+)(?=\s*(?:[,\]}#]|$))"
_NAME_AS_A_VALUE = re.compile(r"(?:^\s*-\s+|:\s+|[\[,]\s*)" + _NAME)
_NAME_IN_A_LIST = re.compile(r"(?:^|[\[,])\s*" + _NAME)
_NOTE_ON_AN_ID = re.compile(r"[A-Z0-9],\s+#[^\s,]+\s*$")
_CURLY_QUOTE = re.compile(r"^[“”„‘’«»]|[“”‘’«»]$")
_INVISIBLE = re.compile(r"[\u00a0\u2000-\u200b\u202f\u3000\ufeff]")


class Pitfall(NamedTuple):
    """A likely mistake in the file, with its line and an explanation."""

    line: int
    """From 0."""
    words: str


def pitfalls_in(node: yaml.Node | None, text: str) -> Iterator[Pitfall]:
    """Those that raise no error by themselves."""
    for each in _nodes(node, set()):
        if isinstance(each, yaml.ScalarNode):
            yield from _odd_characters(each.start_mark.line, each.value)
        elif isinstance(each, yaml.MappingNode):
            yield from _repeated_keys(each)
            for key, value in each.value:
                if key.value == "channels" and isinstance(value, yaml.SequenceNode) and value.flow_style:
                    yield from _names_lost_from(value, text)


def pitfalls_behind(error: yaml.MarkedYAMLError, text: str) -> Iterator[Pitfall]:
    """A parser often stumbles some lines after the cause."""
    last = error.problem_mark.line if error.problem_mark else 0
    read = list(enumerate(text.splitlines()))[: last + 1]
    if "'\\t'" in (error.problem or ""):
        yield Pitfall(last, "it is indented with a tab. Use spaces.")
    if "'@'" in (error.problem or ""):
        yield Pitfall(last, 'YAML takes no leading `@`. Put the handle in quotes: `"@sre"`.')
    if "alias" in (error.context or error.problem or ""):
        yield Pitfall(last, 'YAML takes a leading `*` for a reference. Put the pattern in quotes: `"*-prod"`.')
    for number, line in read:
        yield from _odd_characters(number, line.partition("#")[0].partition(": ")[0])
    for number, line in read if "flow" in (error.context or "") else ():
        # The comment has swallowed the closing bracket.
        if re.search(r"#.*[\]}]", line):
            yield from unquoted_name(number, line)


def unquoted_name(number: int, line: str) -> Iterator[Pitfall]:
    if not line.lstrip().startswith("#") and (found := _NAME_AS_A_VALUE.search(line)):
        yield _quote_it(number, found[1])


def _quote_it(number: int, name: str) -> Pitfall:
    quoted = code(f'"{name}"')
    return Pitfall(number, f"YAML takes {code(name)} for a comment. Put a channel's name in quotes: {quoted}.")


def _names_lost_from(channels: yaml.SequenceNode, text: str) -> Iterator[Pitfall]:
    lines = text[channels.start_mark.index : channels.end_mark.index].splitlines()
    for number, line in enumerate(lines, channels.start_mark.line):
        if (found := _NAME_IN_A_LIST.search(line)) and not _NOTE_ON_AN_ID.search(line):
            yield _quote_it(number, found[1])


def _odd_characters(number: int, value: str) -> Iterator[Pitfall]:
    if _CURLY_QUOTE.search(value):
        yield Pitfall(number, f'{code(value)} has curly quotes, which YAML takes for letters. Use straight ones: `"`.')
    if found := _INVISIBLE.search(value):
        name = unicodedata.name(found[0]).lower()
        yield Pitfall(
            number, f"it holds a {name} (U+{ord(found[0]):04X}), as text from a web page does. Type it again."
        )


def _repeated_keys(mapping: yaml.MappingNode) -> Iterator[Pitfall]:
    """YAML would keep the last one without a word, and a team would vanish."""
    seen = set()
    for key, _ in mapping.value:
        if str(key.value) in seen:
            yield Pitfall(key.start_mark.line, f"{code(key.value)} is there twice.")
        seen.add(str(key.value))


def _nodes(node: yaml.Node | None, visited: set[int]) -> Iterator[yaml.Node]:
    if node is None or id(node) in visited:
        return
    visited.add(id(node))
    yield node
    if isinstance(node, yaml.CollectionNode):
        for entry in node.value:
            for child in entry if isinstance(entry, tuple) else (entry,):
                yield from _nodes(child, visited)
