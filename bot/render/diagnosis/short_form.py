"""A cause in the channel's few words: without its asides, and with each value once."""

import re
from typing import NamedTuple

from bot.render import wording
from diagnostics.analysis.git_wording import where_it_is_set
from diagnostics.analysis.linking import NAME_NO_FAULT
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.text.asides import without
from diagnostics.text.words import sentences

_ROOM = 520
"""With the first line, the last and an incident's remarks, that makes under 700 characters."""
_SHORTEST_REASON = 35
_DOUBTS = {Confidence.LIKELY: "Likely cause:", Confidence.POSSIBLE: "Possible cause:"}
_CODE = re.compile(r"(?P<open> \()?`(?P<value>[^`]+)`(?(open)\))")
_IMAGE = re.compile(r"(?P<name>[\w.:-]+(?:/[\w.-]+)*/[\w-]+):(?P<tag>\w[\w.-]*)")
_CONTAINER_OF_ITS_OWN_NAME = re.compile(r"\b[Tt]he container `([^`]+)` of (?=`\w+/\1`)")
_WAY_TO_A_CONTAINER = re.compile(r"^spec\.(?:jobTemplate\.spec\.)?template\.spec\.(?=(?:initC|c)ontainers\[)")


class ShortForm(NamedTuple):
    summary: str
    explanation: str
    blame: str
    advice: str


def short_form(cause: Cause) -> ShortForm:
    change = cause.change
    blame = sentences((change.short_summary or change.summary) if change else "", where_it_is_set(cause))
    said: set[str] = set()
    summary, explanation, blame = (
        _each_value_once(_CONTAINER_OF_ITS_OWN_NAME.sub("", text), said)
        for text in (_with_its_doubt(cause), without(cause.detail, cause.asides), blame)
    )
    advice = _each_value_once(without(wording.advice(cause), cause.asides), said, to_paste=True)
    excess = len(f"{summary}{explanation}{blame}{advice}".replace("`", "")) - _ROOM
    return ShortForm(summary, _with_innermost_error(explanation, excess), blame, advice)


def _with_its_doubt(cause: Cause) -> str:
    """An unexplained finding claims no cause."""
    is_said = cause.confidence is Confidence.LIKELY and " probably " in _CODE.sub("", cause.summary)
    return sentences("" if is_said or cause.id in NAME_NO_FAULT else _DOUBTS.get(cause.confidence, ""), cause.summary)


def _with_innermost_error(text: str, excess: int) -> str:
    """Errors are wrapped as `context: context: reason`. The longest quotation loses contexts, as few as it must."""
    quoted = max((found["value"] for found in _CODE.finditer(text)), key=len, default="")
    kept = quoted
    while len(quoted) - len(kept) < excess and len(inner := kept.partition(": ")[2]) >= _SHORTEST_REASON:
        kept = inner
    return text if kept == quoted else text.replace(f"`{quoted}`", f"`…{kept}`")


def _each_value_once(text: str, said: set[str], *, to_paste: bool = False) -> str:
    """Adds its values to `said`. One that may be pasted stays whole."""

    def shortened(found: re.Match[str]) -> str:
        value = found["value"]
        if found["open"] and value in said:
            return ""
        image = _IMAGE.fullmatch(value)
        short = image["tag"] if image and f"{image['name']}:" in said else _WAY_TO_A_CONTAINER.sub("", value)
        said.update((value, f"{image['name']}:") if image else (value,))
        return found[0] if to_paste else found[0].replace(value, short)

    return _CODE.sub(shortened, text)
