"""Turns an operator's error into advice that is as concrete as the error allows."""

import re

from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.common.cloud_denials import grant_advice
from diagnostics.rules.custom.known_errors import BY_MESSAGE, BY_REASON, WHEN_VAGUE
from diagnostics.text.asides import aside
from diagnostics.text.words import code
from diagnostics.views.conditions import Complaint
from diagnostics.views.spec_references import spec_fields
from diagnostics.views.status_words import LONGEST_TEXT

_SPEC_PATH = re.compile(r"(?<![\w.])\.?(spec(?:\.[A-Za-z][\w-]{0,60}|\[[\w-]{1,60}\]){1,12})")
_TOKEN = re.compile(r"[\w.-]{3,253}")
_QUOTED = re.compile(r"""["'\[](?:[\w.-]{1,63}/)?([\w.-]{1,253})["'\]]""")
_LACKING = re.compile(
    r"""(?i)\b(secret|configmap)s? \\?["']?(?:[\w.-]{1,63}/)?([\w.-]{1,253})\\?["']? (?:not found|does not exist)"""
)


def is_specific(said: Complaint) -> bool:
    """Whether it says what is wrong, and not only that something is."""
    return bool(_known(said) or _SPEC_PATH.search(said.message[:LONGEST_TEXT]))


def advice_for(said: Complaint, found: Doc, declared: ObjectRef | None = None) -> str:
    """`declared` is the object whose spec decides what this one does."""
    field = field_named(said, found)
    if known := _known(said):
        part = f"spec.{said.place}" if said.place.startswith("listeners[") else "spec.listeners[]"
        where = f"{code(field)} in Git" if field else "its spec in Git"
        return known.replace("{listener}", part.replace("`", "'")).replace("{where}", where)
    if field:
        return f"Correct {code(field)} in Git, or what it names."
    if hint := next((hint for words, hint in WHEN_VAGUE.items() if words in said.message), ""):
        return hint
    return (
        f"Fix what that message names, in {f'the spec of {code(declared)}' if declared else 'its spec'} or in what "
        "that refers to. " + aside("Its operator's log may say more; a sync alone will not help.")
    )


def _known(said: Complaint) -> str:
    text = said.message[:LONGEST_TEXT]
    if said.reason in BY_REASON and "entryPoint" not in text:
        return BY_REASON[said.reason]
    if grant := grant_advice(text, "its operator's"):
        return grant
    for pattern, advice in BY_MESSAGE:
        if match := pattern.search(text):
            for name, value in match.groupdict().items():
                advice = advice.replace(f"{{{name}}}", code(value))
            return advice
    return ""


def field_named(said: Complaint, found: Doc) -> str:
    """The field of the spec that an error names, or the only one whose value it quotes."""
    text = said.message[:LONGEST_TEXT]
    # An error about an object that the operator makes names that object's fields, not these.
    if (path := _SPEC_PATH.search(text)) and not re.search(r'" is invalid', text):
        return path[1]
    versions = (token.rstrip(".") for token in _TOKEN.findall(text) if re.match(r"v?\d{1,9}\.\d", token))
    quoted = {*_QUOTED.findall(text), *versions, *(name for _, name in _LACKING.findall(text))}
    quoted -= {found.text("metadata.namespace")}
    fields = [path for path, _, value in spec_fields(found) if isinstance(value, str) and value in quoted]
    return fields[0] if len(fields) == 1 else ""


def lacking(said: Complaint) -> tuple[str, str] | None:
    """The kind and name of a Secret or ConfigMap that it says is absent."""
    match = _LACKING.search(said.message[:LONGEST_TEXT])
    return ("Secret" if match[1].lower() == "secret" else "ConfigMap", match[2]) if match else None
