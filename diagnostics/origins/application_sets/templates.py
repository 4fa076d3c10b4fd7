"""Fills in an ApplicationSet's templates: plain `{{name}}` ones, and the common part of Go's language."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any

from diagnostics.model.base import Json
from diagnostics.origins.application_sets.functions import ANY_PARAMETER, LONGEST_TEXT, as_text, call, member
from diagnostics.origins.application_sets.unknowns import has_unknown, is_unknown, unknown

_MOST_STEPS = 20_000
_TAG = re.compile(r"\{\{([^{}]*)\}\}")
_TOKEN = re.compile(
    r"""(?P<end>\s-\}\}|\}\})|\s|/\*.*?\*/|(?P<word>"(?:[^"\\]|\\.)*"|`[^`]*`|:=|[|(,=]|\)(?:\.\w+)*|[\w.$-]+)""",
    re.DOTALL,
)
_CONSTANTS = {"true": True, "false": False, "nil": None}
_Words = tuple[str, ...]


@dataclass
class _Block:
    """An `if`, `with` or `range`."""

    words: _Words
    body: list["str | _Words | _Block"] = field(default_factory=list)
    otherwise: list["str | _Words | _Block"] = field(default_factory=list)


def fill(value: Any, parameters: Json, *, go: bool) -> Any:
    """Every text in it, keys too. One that cannot be worked out becomes an unknown."""
    if isinstance(value, dict):
        return {fill(key, parameters, go=go): fill(item, parameters, go=go) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, parameters, go=go) for item in value]
    if not isinstance(value, str) or "{{" not in value:
        return value
    if not go:
        return _TAG.sub(lambda tag: _plain_parameter(parameters, tag[1].strip(), tag[0]), value)
    try:
        return _Run(parameters).text(_parsed(value), parameters)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return unknown()


def _plain_parameter(parameters: Json, name: str, as_written: str) -> str:
    if name in parameters:
        return as_text(parameters[name])
    return (
        unknown(name) if ANY_PARAMETER in parameters or is_unknown(parameters.get(name.split(".")[0])) else as_written
    )


def _pieces(text: str) -> Iterator[str | _Words]:
    position, trim = 0, False
    while (start := text.find("{{", position)) >= 0:
        before, position, words = text[position:start], start + 2, []
        if text[position : position + 1] == "-" and text[position + 1 : position + 2].isspace():
            before, position = before.rstrip(), position + 1
        yield before.lstrip() if trim else before
        while (token := _TOKEN.match(text, position)) and not token["end"]:
            words += [token["word"]] if token["word"] else []
            position = token.end()
        if token is None:
            raise ValueError("an action does not end")
        position, trim = token.end(), "-" in token["end"]
        yield tuple(words) or ""
    yield text[position:].lstrip() if trim else text[position:]


@lru_cache(256)
def _parsed(text: str) -> list[str | _Words | _Block]:
    top = _Block(())
    # Each open block, the list that is being filled, and whether an `else if` began it.
    stack = [(top, top.body, False)]
    for piece in _pieces(text):
        word = piece[0] if isinstance(piece, tuple) else ""
        if word == "else":
            block, _, chained = stack.pop()
            stack.append((block, block.otherwise, chained))
            piece = piece[1:]
        if word == "end":
            while stack.pop()[2]:
                pass
        elif isinstance(piece, tuple) and piece[:1] in (("if",), ("with",), ("range",)):
            stack[-1][1].append(block := _Block(piece))
            stack.append((block, block.body, word == "else"))
        elif word in ("define", "template", "block", "break", "continue"):
            raise ValueError("not supported")
        elif piece:
            stack[-1][1].append(piece)
    if len(stack) != 1:
        raise ValueError("a block does not end")
    return top.body


class _Run:
    """One execution of a Go template, within a bound."""

    def __init__(self, parameters: Json) -> None:
        self._variables: Json = {"$": parameters}
        self._steps = 0

    def text(self, pieces: list[str | _Words | _Block], dot: Any) -> str:
        written = ""
        for piece in pieces or [""]:
            if isinstance(piece, _Block):
                written += self._block(piece, dot)
            elif isinstance(piece, str):
                written += piece
            elif piece[1:2] in ((":=",), ("=",)):
                self._variables[piece[0]] = self._pipeline(list(piece[2:]), dot)
            else:
                written += as_text(self._pipeline(list(piece), dot))
            self._count(written)
        return written

    def _count(self, result: Any) -> None:
        self._steps += 1 + (len(result) // 1000 if isinstance(result, str) else 0)
        if self._steps > _MOST_STEPS or (isinstance(result, str) and len(result) > LONGEST_TEXT):
            raise ValueError("too much work")

    def _block(self, block: _Block, dot: Any) -> str:
        keyword, *words = block.words
        split = words.index(":=") + 1 if ":=" in words else 0
        names, value = words[:split:2], self._pipeline(words[split:], dot)
        if has_unknown(value):
            raise ValueError("it depends on an unknown")
        outer = set(self._variables) - set(names)
        earlier = dict(self._variables)
        if not value:
            written = self.text(block.otherwise, dot)
        elif keyword != "range":
            self._variables |= dict.fromkeys(names, value)
            written = self.text(block.body, value if keyword == "with" else dot)
        else:
            written = ""
            for key, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
                self._variables |= dict(zip(reversed(names), (item, key), strict=False))
                written += self.text(block.body, item)
                self._count(written)
        self._variables = earlier | {name: self._variables[name] for name in outer}
        return written

    def _pipeline(self, words: list[str], dot: Any) -> Any:
        """Takes its words off the list, up to a closing parenthesis."""
        piped: list[Any] = []
        while True:
            function = words.pop(0) if words[0][0].isalpha() and words[0] not in _CONSTANTS else ""
            arguments = []
            while words and words[0][0] not in "|)":
                arguments.append(self._operand(words, dot))
            result = call(function, arguments + piped) if function else arguments[0]
            self._count(result)
            if not words or words[0] != "|":
                return result
            piped = [result]
            words.pop(0)

    def _operand(self, words: list[str], dot: Any) -> Any:
        word = words.pop(0)
        if word == "(":
            holder = self._pipeline(words, dot)
            word = words.pop(0)
        elif word[0] in ".$":
            holder = dot if word[0] == "." else self._variables[word.split(".")[0]]
        elif word[0].isalpha():
            return _CONSTANTS.get(word, unknown())
        else:
            return word[1:-1] if word[0] == "`" else json.loads(word)
        return reduce(member, filter(None, word.split(".")[1:]), holder)
