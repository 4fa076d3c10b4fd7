"""Terms to YAML and back, each value keeping its marks."""

import json
import re

import yaml

from diagnostics.origins.common.go_templates import TemplateError
from diagnostics.origins.helm.templates.terms import MarkedText, Marks, Term, joined
from diagnostics.origins.helm.values.keys import as_text
from diagnostics.text.yaml.scalars import resolve

_PLAIN = re.compile(r"(?:[\w/.$(]|--?\w)[^\n#]*")
_DEEPEST = 100


def to_yaml(term: Term) -> Term:
    """As Helm's `toYaml` lays it out."""
    out = MarkedText()
    _write(out, term, "")
    return out.term()


def _write(out: MarkedText, term: Term, indent: str) -> None:
    for index, (name, item) in enumerate(sorted(term.entries.items())):
        out.write(f"\n{indent}" if index else "").add(Term(f"{_quoted(name)}:", item.heading or item.marks))
        inner = indent if item.items else f"{indent}  "
        out.write(f"\n{inner}" if item.items or item.entries else " ")
        _write(out, item, inner)
    for index, item in enumerate(term.items):
        out.write(f"\n{indent}- " if index else "- ")
        _write(out, item, f"{indent}  ")
    if term.items or term.entries:
        return
    if not isinstance(text := term.value, str):
        out.add(Term(json.dumps(term.value, default=str), term.all_marks()))
    elif "\n" in text.strip("\n") and not text[0].isspace() and not text.endswith("\n\n"):
        out.write("|" if text.endswith("\n") else "|-").add(indented(term, f"\n{indent or '  '}", text.rstrip("\n")))
    else:
        out.add(term if (quoted := _quoted(text)) == text else Term(quoted, term.all_marks()))


def _quoted(text: str) -> str:
    if "\n" in text or not isinstance(resolve(text), str):
        return json.dumps(text)
    if _PLAIN.fullmatch(text) and ": " not in text and text[-1] not in ": ":
        return text
    return "'{}'".format(text.replace("'", "''"))


def indented(term: Term, start: str, text: str) -> Term:
    """Each line of the term's text after `start`, which begins with a line break."""
    out, chars, at = MarkedText(), term.char_marks(), 0
    for line in text.split("\n"):
        out.write(start).write(line, chars[at : at + len(line)])
        at += len(line) + 1
    return out.term()


def from_yaml(term: Term) -> list[Term]:
    """Its documents. Read event by event, since a scalar's marks are those of its span."""
    text, chars = term.text.replace("\ufeff", " "), term.char_marks()
    documents = Term([])
    # Each open list or map, with the key that waits for its value.
    stack: list[tuple[Term, list[tuple[Term, int]]]] = [(documents, [])]
    anchors: dict[str, Term] = {}
    try:
        for event in yaml.parse(text, Loader=yaml.CSafeLoader):
            holder, waiting = stack[-1]
            if isinstance(event, yaml.CollectionEndEvent):
                stack.pop()
            elif isinstance(event, yaml.NodeEvent) and event.start_mark and event.end_mark:
                start, end = event.start_mark.index, event.end_mark.index
                if isinstance(event, yaml.ScalarEvent):
                    item = _scalar(event, text[start:end], chars[start:end] or chars[start : start + 1])
                elif isinstance(event, yaml.AliasEvent):
                    item = anchors.get(event.anchor or "", Term())
                else:
                    item = Term({} if isinstance(event, yaml.MappingStartEvent) else [], joined(chars[start:end]))
                    stack.append((item, []))
                anchors[event.anchor or ""] = item
                _put(holder, waiting, item, start, chars)
            if len(stack) > _DEEPEST:
                raise TemplateError("YAML that is nested too deeply")
    except (yaml.YAMLError, UnicodeError) as error:
        raise TemplateError("text that is no YAML") from error
    return documents.items


def _put(holder: Term, waiting: list[tuple[Term, int]], item: Term, start: int, chars: list[Marks]) -> None:
    if isinstance(holder.value, list):
        holder.value.append(item)
    elif not waiting:
        waiting.append((item, start))
    elif (key := waiting.pop())[0].value == "<<":
        holder.value = item.entries | holder.value
    else:
        item.heading = joined(chars[key[1] : key[1] + 2])
        holder.value["" if isinstance(key[0].value, dict | list) else as_text(key[0].value)] = item


def _scalar(event: yaml.ScalarEvent, span: str, chars: list[Marks]) -> Term:
    value = event.value if event.style or event.tag else resolve(event.value)
    if value and isinstance(value, str) and (at := span.find(value)) >= 0:
        return Term(value, (), chars[at : at + len(value)])
    return _literal_block(value, span, chars) if event.style == "|" and value else Term(value, joined(chars))


def _literal_block(text: str, span: str, chars: list[Marks]) -> Term:
    """Its lines are the span's, without their indentation."""
    out, at = MarkedText(), span.find("\n")
    for index, line in enumerate(text.split("\n")):
        at = found if (found := span.find(line, at)) >= 0 else at
        out.write("\n" if index else "").write(line, chars[at : at + len(line)] if found >= 0 else None)
        at += len(line)
    return out.term()
