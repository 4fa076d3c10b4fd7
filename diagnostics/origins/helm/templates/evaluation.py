"""Walks a parsed template, and notes which values it reads."""

import re
from bisect import bisect_right
from collections import ChainMap
from dataclasses import dataclass, field, replace
from functools import cached_property

from diagnostics.origins.common.go_templates import (
    Constant,
    ControlBlock,
    FieldLookup,
    Operand,
    Pipeline,
    PlainText,
    Statement,
    TemplateError,
    parse_template,
)
from diagnostics.origins.helm.templates.computed import COMPUTED, computed
from diagnostics.origins.helm.templates.functions import DEEP, SHALLOW
from diagnostics.origins.helm.templates.terms import LineMark, MarkedText, Marks, Term, joined, weight
from diagnostics.origins.helm.templates.yaml_terms import to_yaml
from diagnostics.origins.helm.values.keys import Key

_MOST_CONDITIONS = 6
_REGEX_STEPS = 200
_ITERATION_STEPS = 8


@dataclass(frozen=True)
class TemplateText:
    """A template's file, or a value that `tpl` is given."""

    file: str
    text: str
    chars: list[Marks] | None = None

    @cached_property
    def bodies(self) -> dict[str, list[Statement]]:
        return parse_template(self.text)

    @cached_property
    def defined(self) -> list[str]:
        """The names of the templates that it defines."""
        try:
            return [name for name in self.bodies if name] if "define" in self.text or "block" in self.text else []
        except TemplateError:
            return []

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def marks(self, offset: int, text: str, conditions: tuple[Key, ...] = ()) -> list[Marks]:
        """Of each character of a stretch of it."""
        if self.chars is not None:
            return self.chars[offset : offset + len(text)]
        chars: list[Marks] = []
        for number, line in enumerate(text.split("\n"), bisect_right(self._line_starts, offset)):
            chars += [(LineMark(self.file, number, conditions),)] * (len(line) + 1)
        return chars[:-1]


@dataclass
class StepBudget:
    """Bounds all the work on one release, whatever its templates do."""

    left: int = 600_000

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise TemplateError("too much work")


@dataclass(frozen=True)
class _Scope:
    source: TemplateText
    dot: Term
    variables: ChainMap[str, Term]
    conditions: tuple[Key, ...] = ()


@dataclass
class TemplateWalk:
    """Of one template, with all that it includes."""

    named: dict[str, tuple[TemplateText, str]]
    """Each template that can be included: its text, and its name there."""
    budget: StepBudget
    reads: list[Key] = field(default_factory=list)
    is_partial: bool = False
    """It met a function or a named template that it does not know, and went on without it."""
    lacks_template: bool = False
    """What it went on without is a named template, which may read any value."""
    is_refused: bool = False
    """The chart rejects these values."""

    def render(self, source: TemplateText, name: str, dot: Term) -> Term:
        out = MarkedText()
        self._run(source.bodies[name], _Scope(source, dot, ChainMap({"$": dot})), out)
        return out.term()

    def _run(self, body: list[Statement], scope: _Scope, out: MarkedText) -> str:
        """Gives `break` or `continue` if one ended it."""
        for statement in body:
            if isinstance(statement, PlainText):
                self.budget.spend(1 + len(statement.text) // 100)
                out.write(statement.text, scope.source.marks(statement.offset, statement.text, scope.conditions))
            elif isinstance(statement, ControlBlock):
                if jump := self._block(statement, scope, out):
                    return jump
            elif statement.variables:
                self._pipeline(statement, scope)
            else:
                term = self._pipeline(statement, scope)
                self._weigh([term])
                # What has no marks, such as the release's name, is the doing of this line.
                is_own = scope.source.chars is not None or not (term.marks or term.chars)
                out.add(term.marked(scope.source.marks(statement.offset, "{", scope.conditions)[0] if is_own else ()))
        return ""

    def _block(self, block: ControlBlock, outer: _Scope, out: MarkedText) -> str:
        if block.keyword in ("break", "continue"):
            return block.keyword
        scope, seen = replace(outer, variables=outer.variables.new_child()), len(self.reads)
        term = self._pipeline(block.pipeline, scope)
        scope = replace(scope, conditions=(*self.reads[seen:], *outer.conditions)[:_MOST_CONDITIONS])
        if not term:
            return self._run(block.otherwise, scope, out)
        if block.keyword != "range":
            return self._run(block.body, replace(scope, dot=term) if block.keyword == "with" else scope, out)
        entries = [(Term(name, item.marks), item) for name, item in sorted(term.entries.items())]
        for pair in entries or [(Term(index), item) for index, item in enumerate(term.items)]:
            self.budget.spend(_ITERATION_STEPS)
            scope.variables.update(zip(reversed(block.pipeline.variables), reversed(pair), strict=False))
            if self._run(block.body, replace(scope, dot=pair[1]), out) == "break":
                break
        return ""

    def _pipeline(self, pipeline: Pipeline, scope: _Scope) -> Term:
        piped: list[Term] = []
        for first, *operands in filter(None, pipeline.commands):
            self.budget.spend(1 + len(operands))
            terms = [*(self._operand(operand, scope) for operand in operands), *piped]
            if isinstance(first, str):
                piped = [self._call(first, terms)]
            else:
                term = self._operand(first, scope)
                piped = [term.value(*terms[:1]) if callable(term.value) and terms else term]
        result = piped[0] if piped else Term()
        for name in pipeline.variables:
            holders = (each for each in scope.variables.maps if name in each and not pipeline.declares)
            next(holders, scope.variables)[name] = result
        return result

    def _operand(self, operand: Operand, scope: _Scope) -> Term:
        if isinstance(operand, Constant):
            return Term(operand.value, scope.source.marks(operand.offset, '"', scope.conditions)[0])
        if not isinstance(operand, FieldLookup):
            return self._call(operand, [])
        if isinstance(operand.start, Pipeline):
            term = self._pipeline(operand.start, scope)
        else:
            term = scope.dot if operand.start == "." else scope.variables.get(operand.start, Term())
        for name in operand.names:
            if name == "AsConfig":
                self._weigh([term])
                return to_yaml(Term({path.rpartition("/")[2]: file for path, file in term.entries.items()}))
            term = term.child(name)
        return self._read(term)

    def _read(self, term: Term) -> Term:
        if term.key:
            self.reads.append(term.key)
        return term

    def _weigh(self, terms: list[Term]) -> None:
        self.budget.spend(sum(weight(term, self.budget.left) for term in terms))

    def _call(self, name: str, terms: list[Term]) -> Term:
        name = name[4].lower() + name[5:] if name.startswith("must") and len(name) > 4 else name
        self.is_refused |= name == "fail" or (name == "required" and any(each.value in (None, "") for each in terms))
        try:
            if name in SHALLOW:
                result = SHALLOW[name](*terms)
                self.budget.spend(len(result.value) // 20 if isinstance(result.value, dict | list | str) else 0)
                return self._read(result)
            if name in ("include", "template") and terms[0].text in self.named:
                return self.render(*self.named[terms[0].text], terms[1] if len(terms) > 1 else Term())
            if name == "tpl":
                self._weigh(terms[:1])
                return self.render(TemplateText("", terms[0].text, terms[0].char_marks()), "", terms[1])
            if name.startswith(("kind", "type")):
                terms = [Term(type(each.value)()) if isinstance(each.value, dict | list) else each for each in terms]
            if name in DEEP or name in COMPUTED:
                self._weigh(terms)
                self.budget.spend(_REGEX_STEPS if name.startswith("regex") else 0)
                return DEEP[name](*terms) if name in DEEP else computed(name, terms)
        except (TypeError, ValueError, AttributeError, LookupError, ArithmeticError, re.error):
            pass  # Operands that these functions do not expect are treated as an unknown function is.
        self.is_partial = True
        self.lacks_template |= name in ("include", "template")
        return Term("", joined(term.marks for term in terms))
