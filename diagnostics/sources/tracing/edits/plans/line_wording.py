"""The changed lines of an edit, as its preview words them."""

from collections.abc import Sequence

from diagnostics.redaction.fields import Path, dotted
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.tracing.edits.plans.changed_lines import EditedLine
from diagnostics.text.words import code, count, printable

MOST_SHOWN = 8
_LONGEST_KEY = 80


def in_words(lines: Sequence[EditedLine], redactor: Redactor) -> list[str]:
    shown = lines if len(lines) <= MOST_SHOWN else lines[: MOST_SHOWN - 1]
    more = [f"and {count(len(lines) - len(shown), 'more change')}"] if len(lines) > len(shown) else []
    return [*(_sentence(line, redactor) for line in shown), *more]


def key_in_words(key: Path, redactor: Redactor) -> str:
    """Its end says most."""
    text = redactor.text(dotted(key)).removeprefix("spec.template.spec.")
    return code(text if len(text) <= _LONGEST_KEY else f"…{text[1 - _LONGEST_KEY :]}")


def _sentence(line: EditedLine, redactor: Redactor) -> str:
    file = redactor.text(printable(line.file))
    if not line.line:
        return f"{code(file)} is {'deleted' if line.action == 'removed' else 'created'}"
    place = code(f"{file}:{line.line}")
    if not line.key:
        return f"{place}: {count(line.size, 'line')} {line.action}"
    key = key_in_words(line.key, redactor)
    before, after = (value and code(redactor.allowed(value, line.key), 80) for value in (line.before, line.after))
    if line.action == "changed":
        return f"{place} {key}: {f'{before} → {after}' if before and after else 'a hidden value changes'}"
    value = before or after
    return f"{place} {key}{f': {value}' if value else ''} is {line.action}"
