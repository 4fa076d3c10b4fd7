"""Hides secrets by their place in the JSON or YAML that a text holds, and leaves the rest as it was written."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from diagnostics.redaction.clues import is_no_value, is_prose, is_what_is_missing
from diagnostics.redaction.names import HIDDEN, is_secret_flag, names_a_secret
from diagnostics.redaction.outline import Scalar, Tree
from diagnostics.redaction.shapes import PASSWORD_FLAGS

_LABELS = frozenset({"name", "key", "property", "parameter", "parameterkey", "variable", "field", "header"})
_VALUES = frozenset({"value", "values", "val", "default", "string", "parametervalue"})
_PLAINLY_A_VALUE = re.compile(r"(?:old|new|current|previous|raw|actual|resolved)?_?val(?:ue)?|v|got")
"""Whichever field beside it names a secret, this one holds it."""
_TELLING = re.compile(r"name|kind|type|namespace|err(?:or\w*)?|message|msg|reason|status|detail|\w*(?:ref|from)")
"""Under a secret's name, these still tell which secret it is, or what is wrong with it."""
_ENVIRONMENT = re.compile(r"(?i)(?:extra)?env(?:ironment|vars)?")
_SECRET_BODIES = frozenset({"data", "stringdata"})
_CREDENTIAL_HEADERS = frozenset({"authorization", "proxy-authorization"})
_COUNT = re.compile(r"\d{1,3}")

_Edit = tuple[int, int, str]


def hide_in_trees(text: str, trees: Iterable[Tree], redact_string: Callable[[Scalar], str]) -> str:
    """`redact_string` gives the text for a value whose place does not make it a secret."""
    walk = _Walk(text, redact_string)
    parts, position = [], 0
    for start, end, replacement in (edit for tree in trees for edit in walk.edits(tree, "")):
        if start >= position:
            parts += [text[position:start], replacement]
            position = end
    return "".join(parts) + text[position:]


@dataclass(frozen=True)
class _Walk:
    text: str
    redact_string: Callable[[Scalar], str]

    def edits(self, tree: Tree, above: str) -> Iterator[_Edit]:
        """`above` is the name further up, if any, that makes a secret of all in this tree."""
        words = {key.text.lower(): value.text for key, value in tree if key and isinstance(value, Scalar)}
        label = next((words[key] for key in _LABELS & words.keys() if _is_secret_name(words[key])), "")
        mention = next((word for key, word in words.items() if _mentions_a_secret(key, word)), "")
        flags = next((PASSWORD_FLAGS[word] for word in _arguments(tree) if word in PASSWORD_FLAGS), "")
        previous = ""
        for key, value in tree:
            name = key.text if key else ""
            lower = name.lower()
            if key and key.style:
                yield from self._within(key)
            if _is_secret_name(name) or (lower in _SECRET_BODIES and words.get("kind") == "Secret"):
                why = name
            elif not key and (is_secret_flag(previous) or (flags and previous == flags)) and not _is_flag(value):
                why = "password"
            elif _TELLING.fullmatch(lower) or (lower in _LABELS and words.keys() & _VALUES):
                why = ""
            else:
                beside = mention if _PLAINLY_A_VALUE.fullmatch(lower) else ""
                why = (label if lower in _VALUES or lower == "data" else "") or beside or above
            if isinstance(value, list):
                yield from self.edits(value, why or (name if _ENVIRONMENT.fullmatch(name) else ""))
            elif why and self._is_secret(value, why, named=why == name):
                yield self._hidden(value)
            elif flags == "-p" and not key and value.text.startswith("-p") and len(value.text) > 2:
                yield value.start, value.end, f"{value.style}-p{HIDDEN}{value.style}"
            else:
                yield from self._within(value)
            previous = value.text if isinstance(value, Scalar) and not key else ""

    def _is_secret(self, value: Scalar, name: str, *, named: bool) -> bool:
        if is_no_value(value.text) or _COUNT.fullmatch(value.text):
            return False
        if named and not value.style and is_prose(name, value.text):
            return False
        return not is_what_is_missing(name, value.text, self.text, value.start, value.end)

    def _hidden(self, value: Scalar) -> _Edit:
        end = value.start + len(self.text[value.start : value.end].rstrip())
        quote = value.style if value.style in "\"'" else ""
        # A number gets quotes after a quoted key, so that JSON stays JSON.
        if not value.style and self.text[max(0, value.start - 3) : value.start].rstrip().endswith('":'):
            quote = '"'
        return value.start, end, f"{quote}{HIDDEN}{quote}"

    def _within(self, value: Scalar) -> Iterator[_Edit]:
        if value.style in ("|", ">"):
            body = self.text.find("\n", value.start, value.end) + 1 or value.end
            yield body, value.end, self.redact_string(Scalar(self.text[body : value.end], body, value.end, "|"))
        elif value.style and (redacted := self.redact_string(value)) != value.text:
            yield value.start, value.end, json.dumps(redacted, ensure_ascii=False)


def _is_secret_name(name: str) -> bool:
    return len(name) < 254 and (names_a_secret(name) or name.lower() in _CREDENTIAL_HEADERS) and " " not in name


def _mentions_a_secret(key: str, text: str) -> bool:
    """As a name, or at the end of a message."""
    return not _PLAINLY_A_VALUE.fullmatch(key) and _is_secret_name(text.rstrip(" :").rpartition(" ")[2])


def _is_flag(value: Scalar | Tree) -> bool:
    return isinstance(value, Scalar) and value.text.startswith("--")


def _arguments(tree: Tree) -> Iterator[str]:
    return (value.text.rpartition("/")[2] for key, value in tree if not key and isinstance(value, Scalar))
