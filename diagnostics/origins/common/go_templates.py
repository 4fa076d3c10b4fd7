"""Parses a Go template, a chart's or an ApplicationSet's."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from diagnostics.text.yaml.scalars import resolve

_TOKEN = re.compile(
    r"""(?P<end>\s-\}\}|\}\})|(?P<space>\s)|(?P<comment>/\*.*?\*/)|(?P<text>"(?:[^"\\\n]|\\.)*+"|`[^`]*+`|'\\?.')"""
    r"|(?P<number>[-+]?\d[\w.]*)|(?P<lookup>(?:\$\w*|\.\w*)(?:\.\w+)*)|(?P<word>\w+)|(?P<sign>:=|[=|(),])",
    re.DOTALL,
)
_CONSTANTS = {"true": True, "false": False, "nil": None}


class TemplateError(Exception):
    """A template cannot be followed: it is malformed, or past a limit."""


@dataclass(frozen=True, slots=True)
class Constant:
    value: Any
    offset: int


@dataclass(frozen=True, slots=True)
class FieldLookup:
    start: "str | Pipeline"
    """A variable, the dot, or what is in parentheses."""
    names: tuple[str, ...]


Operand = Constant | FieldLookup | str
"""A string names a function."""


@dataclass(slots=True)
class Pipeline:
    offset: int
    commands: list[list[Operand]] = field(default_factory=lambda: [[]])
    variables: tuple[str, ...] = ()
    declares: bool = True


@dataclass(frozen=True, slots=True)
class PlainText:
    text: str
    offset: int


@dataclass(slots=True)
class ControlBlock:
    keyword: str
    """`if`, `with` or `range`; or `break` or `continue`, which have nothing more."""
    pipeline: Pipeline
    body: list["Statement"] = field(default_factory=list)
    otherwise: list["Statement"] = field(default_factory=list)


Statement = PlainText | Pipeline | ControlBlock
_Token = tuple[str, str, int]


def parse_template(text: str) -> dict[str, list[Statement]]:
    """What it defines by name, and under the empty name its own body."""
    bodies: dict[str, list[Statement]] = {"": []}
    body = bodies[""]
    # For each open block: the body to go back to, and the block that an `else` belongs to.
    opened: list[tuple[list[Statement], ControlBlock | None]] = []
    at, trims = 0, False
    while True:
        start = text.find("{{", at)
        plain = text[at : start if start >= 0 else None]
        offset = at + (len(plain) - len(plain := plain.lstrip()) if trims else 0)
        trims_before = start >= 0 and text[start + 2 : start + 3] == "-" and text[start + 3 : start + 4].isspace()
        if plain := plain.rstrip() if trims_before else plain:
            body.append(PlainText(plain, offset))
        if start < 0:
            break
        tokens, at, trims = _tokens(text, start + 2 + trims_before)
        keyword = tokens[0][1] if tokens else ""
        if keyword in ("if", "with", "range"):
            block = ControlBlock(keyword, _pipeline(tokens[1:], start))
            body.append(block)
            opened.append((body, block))
            body = block.body
        elif keyword in ("define", "block") and len(tokens) > 1:
            if keyword == "block":
                body.append(_pipeline([("word", "template", start), *tokens[1:]], start))
            opened.append((body, None))
            body = bodies[_unquoted(tokens[1][1])] = []
        elif keyword == "else" and opened and (last := opened[-1][1]):
            body = last.otherwise
            if len(tokens) > 1:
                block = ControlBlock(tokens[1][1], _pipeline(tokens[2:], start))
                body.append(block)
                opened[-1], body = (opened[-1][0], block), block.body
        elif keyword == "end" and opened:
            body = opened.pop()[0]
        elif keyword in ("break", "continue"):
            body.append(ControlBlock(keyword, Pipeline(start)))
        elif keyword in ("else", "end"):
            raise TemplateError(f"an {keyword} that closes nothing")
        elif tokens:
            body.append(_pipeline(tokens, start))
    if opened:
        raise TemplateError("a block with no end")
    return bodies


def _tokens(text: str, at: int) -> tuple[list[_Token], int, bool]:
    """Those of one action, where it ends, and whether it trims the space after it."""
    tokens: list[_Token] = []
    while found := _TOKEN.match(text, at):
        kind, at = found.lastgroup or "", found.end()
        if kind == "end":
            return tokens, at, "-" in found[0]
        if kind not in ("space", "comment"):
            tokens.append((kind, found[0], found.start()))
    raise TemplateError("an action that cannot be read")


def _pipeline(tokens: list[_Token], offset: int) -> Pipeline:
    stack = [Pipeline(offset)]
    closed_at = -1
    for kind, text, at in tokens:
        current = stack[-1]
        command = current.commands[-1]
        if text == "(":
            stack.append(Pipeline(at))
        elif text == ")" and len(stack) > 1:
            stack.pop()
            stack[-1].commands[-1].append(FieldLookup(current, ()))
            closed_at = at + 1
        elif text == "|":
            current.commands.append([])
        elif text in (":=", "="):
            current.variables = tuple(str(each.start) for each in command if isinstance(each, FieldLookup))
            current.commands, current.declares = [[]], text == ":="
        elif kind == "lookup":
            start, *names = text.split(".")
            inner = command.pop() if at == closed_at and command else None
            origin = inner.start if isinstance(inner, FieldLookup) else start or "."
            command.append(FieldLookup(origin, tuple(filter(None, names))))
        elif kind == "word":
            command.append(Constant(_CONSTANTS[text], at) if text in _CONSTANTS else text)
        elif kind in ("text", "number"):
            command.append(Constant(_unquoted(text) if kind == "text" else _number(text), at))
    if len(stack) > 1:
        raise TemplateError("an open parenthesis")
    return stack[0]


def _unquoted(text: str) -> str:
    try:
        return text[1:-1] if text.startswith("`") else str(json.loads(text, strict=False))
    except ValueError:
        return text[1:-1]


def _number(text: str) -> float:
    if isinstance(number := resolve(text), int | float):
        return number
    try:
        return float.fromhex(text)
    except (ValueError, OverflowError) as error:
        raise TemplateError("a number that cannot be read") from error
