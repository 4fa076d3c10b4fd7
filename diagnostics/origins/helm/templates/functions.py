"""The template functions that pass terms on, so that their marks survive."""

import json
import re
from typing import Any

from diagnostics.origins.common.go_templates import TemplateError
from diagnostics.origins.helm.templates.terms import MarkedText, Term, joined
from diagnostics.origins.helm.templates.yaml_terms import from_yaml, indented, to_yaml

_VERB = re.compile(r"%[-+# 0-9.]{0,9}[a-zA-Z%]")


def _first_set(*terms: Term) -> Term:
    """The empty ones before it would have won, and so have a say in it."""
    index = next((index for index, term in enumerate(terms) if term), len(terms) - 1)
    return terms[index].marked(joined(term.marks for term in terms[:index]))


def _concatenated(terms: list[Term], between: str = "") -> Term:
    out = MarkedText()
    for index, term in enumerate(terms):
        out.write(between if index else "").add(term)
    return out.term()


def _quoted(terms: tuple[Term, ...], sign: str) -> Term:
    def one(term: Term) -> Term:
        escaped = json.dumps(term.text, ensure_ascii=False)[1:-1] if sign == '"' else term.text
        inner = term if escaped == term.text else Term(escaped, term.all_marks())
        return term if term.value is None else _concatenated([Term(sign), inner, Term(sign)])

    return _concatenated([one(term) for term in terms], " ")


def _printf(layout: Term, *terms: Term) -> Term:
    out, text, chars, at, waiting = MarkedText(), layout.text, layout.char_marks(), 0, list(terms)
    for verb in _VERB.finditer(text):
        out.write(text[at : verb.start()], chars[at : verb.start()])
        term = Term("%") if verb[0] == "%%" else waiting.pop(0) if waiting else Term()
        out.add(_quoted((term,), '"') if verb[0] == "%q" else term)
        at = verb.end()
    return out.write(text[at:], chars[at:]).term()


def _nindent(width: Term, term: Term) -> Term:
    return indented(term, "\n" + " " * min(int(width.value), 200), term.text)


def _indent(width: Term, term: Term) -> Term:
    lines = _nindent(width, term)
    return Term(lines.text[1:], (), lines.char_marks()[1:])


def _index(term: Term, *parts: Term) -> Term:
    for part in parts:
        term = term.child(part.value if isinstance(part.value, int) else part.text)
    return term


def _set(holder: Term, name: Term, term: Term) -> Term:
    holder.entries[name.text] = term
    return holder


def _unset(holder: Term, name: Term) -> Term:
    holder.entries.pop(name.text, None)
    return holder


def _merge(target: Term, sources: tuple[Term, ...], overwrite: bool) -> Term:
    for source in sources:
        for name, item in list(source.entries.items()):
            old = target.entries.get(name)
            if old is not None and isinstance(old.value, dict) and isinstance(item.value, dict):
                _merge(old, (item,), overwrite)
            elif overwrite or not old:
                target.entries[name] = item
    return target


def _copy(term: Term) -> Term:
    if isinstance(term.value, dict):
        return Term({name: _copy(item) for name, item in term.value.items()}, term.marks, None, term.key)
    return Term([_copy(item) for item in term.items], term.marks, None, term.key) if term.items else term


def _picked(holder: Term, names: tuple[Term, ...], keep: bool) -> Term:
    texts = {name.text for name in names}
    entries = {name: item for name, item in holder.entries.items() if (name in texts) == keep}
    return Term(entries, holder.marks, None, holder.key)


def parsed(term: Term, kind: type) -> Term:
    """The first map or list in a text, or else an empty one."""
    try:
        return next((each for each in from_yaml(term) if isinstance(each.value, kind)), Term(kind()))
    except TemplateError:
        return Term(kind())


def _to_json(term: Term) -> Term:
    if term.entries:
        pairs = sorted(term.entries.items())
        inner = [_concatenated([Term(f"{json.dumps(name)}:", item.marks), _to_json(item)]) for name, item in pairs]
        return _concatenated([Term("{"), _concatenated(inner, ","), Term("}")])
    if term.items:
        return _concatenated([Term("["), _concatenated([_to_json(item) for item in term.items], ","), Term("]")])
    return Term(json.dumps(term.value, default=str), term.all_marks())


def _print(*terms: Term) -> Term:
    """Go puts a space between two operands of which neither is a string."""
    out = MarkedText()
    for before, term in zip((Term(""), *terms), terms, strict=False):
        out.write("" if isinstance(before.value, str) or isinstance(term.value, str) else " ").add(term)
    return out.term()


SHALLOW: dict[str, Any] = {
    "default": lambda fallback, given=None: fallback if given is None else _first_set(given, fallback),
    "coalesce": lambda *terms: _first_set(*terms, Term()),
    "or": _first_set,
    "and": lambda *terms: next((term for term in terms if not term), terms[-1]),
    "not": lambda term: Term(not term),
    "empty": lambda term: Term(not term),
    "ternary": lambda yes, no, test: (yes if test else no).marked(test.marks if test.key else ()),
    "required": lambda _, term: term,
    "index": _index,
    "get": lambda holder, name: (
        found if (found := holder.child(name.text)).value is not None else Term("", found.marks)
    ),
    "dig": lambda *terms: found if (found := _index(terms[-1], *terms[:-2])).value is not None else terms[-2],
    "hasKey": lambda holder, name: Term(name.text in holder.entries),
    "len": lambda term: Term(len(term.value or ())),
    "dict": lambda *terms: Term({name.text: item for name, item in zip(terms[::2], terms[1::2], strict=False)}),
    "list": lambda *terms: Term(list(terms)),
    "tuple": lambda *terms: Term(list(terms)),
    "set": _set,
    "unset": _unset,
    "pick": lambda holder, *names: _picked(holder, names, keep=True),
    "omit": lambda holder, *names: _picked(holder, names, keep=False),
    "pluck": lambda name, *holders: Term([each.entries[name.text] for each in holders if name.text in each.entries]),
    "keys": lambda *holders: Term([Term(name, item.marks) for each in holders for name, item in each.entries.items()]),
    "values": lambda holder: Term(list(holder.entries.values())),
    "first": lambda term: term.child(0),
    "last": lambda term: term.child(len(term.items) - 1),
    "rest": lambda term: Term(term.items[1:]),
    "initial": lambda term: Term(term.items[:-1]),
    "reverse": lambda term: Term(term.items[::-1]),
    "slice": lambda term, start, end=None: Term(term.items[start.value : None if end is None else end.value]),
    "append": lambda term, item: Term([*term.items, item]),
    "prepend": lambda term, item: Term([item, *term.items]),
    "concat": lambda *terms: Term([item for term in terms for item in term.items]),
    "compact": lambda term: Term([item for item in term.items if item]),
}
"""These do not look inside the items of a list or map."""

DEEP: dict[str, Any] = {
    "toYaml": to_yaml,
    "toYamlPretty": to_yaml,
    "toJson": _to_json,
    "toRawJson": _to_json,
    "fromYaml": lambda term: parsed(term, dict),
    "fromJson": lambda term: parsed(term, dict),
    "fromYamlArray": lambda term: parsed(term, list),
    "fromJsonArray": lambda term: parsed(term, list),
    "quote": lambda *terms: _quoted(terms, '"'),
    "squote": lambda *terms: _quoted(terms, "'"),
    "printf": _printf,
    "print": _print,
    "println": lambda *terms: _concatenated([_concatenated(list(terms), " "), Term("\n")]),
    "cat": lambda *terms: _concatenated([term for term in terms if term.value is not None], " "),
    "join": lambda between, term: _concatenated(term.items if isinstance(term.value, list) else [term], between.text),
    "toString": lambda term: Term("<nil>", term.marks) if term.value is None else _concatenated([term]),
    "toStrings": lambda term: Term([_concatenated([item]) for item in term.items]),
    "indent": _indent,
    "nindent": _nindent,
    "merge": lambda target, *sources: _merge(target, sources, overwrite=False),
    "mergeOverwrite": lambda target, *sources: _merge(target, sources, overwrite=True),
    "deepCopy": _copy,
    "uniq": lambda term: Term(list({item.text: item for item in term.items}.values())),
    "without": lambda term, *drop: Term([item for item in term.items if item.text not in {one.text for one in drop}]),
    "sortAlpha": lambda term: Term(sorted(term.items, key=lambda item: item.text)),
}
