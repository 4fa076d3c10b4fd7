"""Places a patch in the template itself, where no value covers it."""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import Any

from diagnostics.analysis.patches import as_yaml
from diagnostics.origins.helm.placing.trials import ValueTrials, differences
from diagnostics.origins.helm.templates.outline import OutlinedObject
from diagnostics.origins.helm.templates.terms import LineMark, Marks
from diagnostics.origins.helm.values.keys import Key, as_text, steps_of, value_at, with_value
from diagnostics.origins.model import Edit, PatchPlacement, Setting
from diagnostics.redaction.fields import dotted
from diagnostics.text.yaml.scalars import spell
from diagnostics.text.yaml.values import ABSENT

_MOST_FIELDS = 8


def template_placement(trials: ValueTrials, wanted: Any) -> PatchPlacement | None:
    found, files = trials.found, trials.outliner.root.files
    fields = list(differences(found.plain, wanted))
    if not fields or len(fields) > _MOST_FIELDS or (line := _line_near(found, fields[0])) is None:
        return None
    shared = next(depth for depth in range(len(fields[0]) - 1, -1, -1) if len({each[:depth] for each in fields}) == 1)
    if any(isinstance(part, int) for field in fields for part in field[shared:]):
        return None
    shown: Any = {}
    for field in fields:
        shown = with_value(shown, field[shared:], _added(found, wanted, field))
    is_present = value_at(found.plain, fields[0]) is not ABSENT
    setting = Setting(dotted(steps_of(wanted, fields[0])), files, line.file, line.line, present=is_present)
    texts = _edited(trials, wanted, fields)
    return PatchPlacement(setting, as_yaml(shown), Edit(files, texts) if texts else None)


def _added(found: OutlinedObject, wanted: Any, field: Key) -> Any:
    have, want = value_at(found.plain, field), value_at(wanted, field)
    return want[len(have) :] if isinstance(have, list) and isinstance(want, list) else None if want is ABSENT else want


def _line(marks: Marks) -> LineMark | None:
    return next((mark for mark in marks if isinstance(mark, LineMark)), None)


def _line_near(found: OutlinedObject, field: Key) -> LineMark | None:
    """That of the field's key, or of the nearest one above it that the template spells out."""
    for depth in range(len(field), 0, -1):
        term, missing = found.term.nearest(field[:depth])
        first = next(iter(term.entries.values()), term)
        if not missing and (line := _line(term.heading or first.heading)):
            return line
    return None


def _edited(trials: ValueTrials, wanted: Any, fields: list[Key]) -> dict[str, str]:
    """Empty unless the edited templates give exactly the wanted object, and the others as before."""
    outliner, current, values = trials.outliner, trials.found, trials.outliner.release.values
    template, texts = current.template, dict[str, str]()
    for field in fields:
        left = set(differences(current.plain, wanted)) - {field}
        for file, text in _ideas(current, dict(template.chart.templates) | texts, field, value_at(wanted, field)):
            after = outliner.outline(template.chart, template.file, values, texts | {file: text})
            if len(after.plain) == len(template.plain) and set(differences(after.plain[current.index], wanted)) == left:
                current, texts = OutlinedObject(after, current.index), texts | {file: text}
                break
        else:
            return {}
    return texts if trials.leaves_others_alone(values, [], texts) else {}


def _ideas(found: OutlinedObject, texts: dict[str, str], field: Key, value: Any) -> Iterator[tuple[str, str]]:
    term, missing = found.term.nearest(field)
    name = re.escape(str(field[-1]))
    if value is ABSENT or "{{" in str(value):
        return
    if not missing:
        marks = term.all_marks()
        if len(marks) == 1 and (mark := _line(marks)) and mark.file in texts and not isinstance(value, dict | list):
            lines = texts[mark.file].split("\n")
            old = re.compile(rf"""(?<![\w.-])({name}["']?: +)(["']?){re.escape(as_text(term.value))}\2(?![\w.-])""")
            line = lines[mark.line - 1]
            for at in old.finditer(line):
                lines[mark.line - 1] = line[: at.end(1)] + spell(value, at[2], in_flow=True) + line[at.end() :]
                yield mark.file, "\n".join(lines)
        return
    for sibling, each in reversed(term.entries.items()):
        if not (mark := _line(each.heading)) or mark.file not in texts:
            continue
        lines = texts[mark.file].split("\n")
        line = lines[mark.line - 1]
        start = re.match(rf"""( *)(- +)?["']?{re.escape(sibling)}["']?:""", line)
        margin = " " * (len(start[1]) + len(start[2] or "")) if start else ""
        # A key that other values switch on would then be there twice.
        if not start or re.search(rf"^{margin}{name}:", texts[mark.file], re.MULTILINE):
            continue
        if mark.conditions != (_line_near(found, field[:-1]) or mark).conditions:
            continue
        block = indent(as_yaml({field[-1]: value}), margin).splitlines()
        block = [each + "\r" * line.endswith("\r") for each in block]
        for before in (mark.line, mark.line - 1):
            yield mark.file, "\n".join([*lines[:before], *block, *lines[before:]])
