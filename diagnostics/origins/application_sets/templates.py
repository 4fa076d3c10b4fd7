"""Fills in an ApplicationSet's templates: plain `{{name}}` ones, and the common part of Go's language."""

import re
from functools import lru_cache, reduce
from typing import Any

from diagnostics.model.base import Json
from diagnostics.origins.application_sets.functions import ANY_PARAMETER, LONGEST_TEXT, as_text, call, member
from diagnostics.origins.application_sets.unknowns import has_unknown, is_unknown, unknown
from diagnostics.origins.common.go_templates import (
    Constant,
    ControlBlock,
    Operand,
    Pipeline,
    PlainText,
    Statement,
    TemplateError,
    parse_template,
)

_MOST_STEPS = 20_000
_TAG = re.compile(r"\{\{([^{}]*)\}\}")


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
    except (TemplateError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return unknown()


def _plain_parameter(parameters: Json, name: str, as_written: str) -> str:
    if name in parameters:
        return as_text(parameters[name])
    return (
        unknown(name) if ANY_PARAMETER in parameters or is_unknown(parameters.get(name.split(".")[0])) else as_written
    )


@lru_cache(256)
def _parsed(text: str) -> list[Statement]:
    bodies = parse_template(text)
    if len(bodies) > 1:
        raise TemplateError("a named template")
    return bodies[""]


class _Run:
    """One execution of a Go template, within a bound."""

    def __init__(self, parameters: Json) -> None:
        self._variables: Json = {"$": parameters}
        self._steps = 0

    def text(self, body: list[Statement], dot: Any) -> str:
        written = ""
        for statement in body:
            if isinstance(statement, ControlBlock):
                written += self._block(statement, dot)
            elif isinstance(statement, PlainText):
                written += statement.text
            elif statement.variables:
                self._variables[statement.variables[0]] = self._pipeline(statement, dot)
            else:
                written += as_text(self._pipeline(statement, dot))
            self._count(written)
        return written

    def _count(self, result: Any) -> None:
        self._steps += 1 + (len(result) // 1000 if isinstance(result, str) else 0)
        if self._steps > _MOST_STEPS or (isinstance(result, str) and len(result) > LONGEST_TEXT):
            raise TemplateError("too much work")

    def _block(self, block: ControlBlock, dot: Any) -> str:
        if block.keyword not in ("if", "with", "range"):
            raise TemplateError("a jump out of a loop")
        names, value = block.pipeline.variables, self._pipeline(block.pipeline, dot)
        if has_unknown(value):
            raise TemplateError("it depends on an unknown")
        outer = set(self._variables) - set(names if block.pipeline.declares else ())
        earlier = dict(self._variables)
        if not value:
            written = self.text(block.otherwise, dot)
        elif block.keyword != "range":
            self._variables |= dict.fromkeys(names, value)
            written = self.text(block.body, value if block.keyword == "with" else dot)
        else:
            written = ""
            for key, item in sorted(value.items()) if isinstance(value, dict) else enumerate(value):
                self._variables |= dict(zip(reversed(names), (item, key), strict=False))
                written += self.text(block.body, item)
                self._count(written)
        self._variables = earlier | {name: self._variables[name] for name in outer}
        return written

    def _pipeline(self, pipeline: Pipeline, dot: Any) -> Any:
        piped: list[Any] = []
        for first, *operands in pipeline.commands:
            if first == "template":
                raise TemplateError("a named template")
            arguments = [*(self._operand(operand, dot) for operand in operands), *piped]
            piped = [call(first, arguments) if isinstance(first, str) else self._operand(first, dot)]
            self._count(piped[0])
        return piped[0]

    def _operand(self, operand: Operand, dot: Any) -> Any:
        if isinstance(operand, Constant):
            return operand.value
        if isinstance(operand, str):
            return unknown()
        if isinstance(operand.start, Pipeline):
            holder = self._pipeline(operand.start, dot)
        else:
            holder = dot if operand.start == "." else self._variables[operand.start]
        return reduce(member, operand.names, holder)
