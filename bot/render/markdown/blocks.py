"""Blocks of Markdown in which foreign text stays text. Each is empty if it has nothing to show."""

import re
from collections.abc import Iterable

from diagnostics.fixes.steps.markdown import JOINER, markdown
from diagnostics.redaction.text import without_terminal_codes

_STARTS_A_BLOCK = re.compile(r"[/#+=:-]|\d+[.)]")
"""At the start of a line: a GitLab quick action, a heading, a list, a rule or a container."""
_ADDRESS = re.compile(r"https?://[\w.:/~%?&=#-]{1,500}", re.ASCII)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def paragraph(sentence: str, label: str = "") -> str:
    """The label is the caller's own words, and is shown in bold."""
    text = markdown(without_terminal_codes(sentence))
    if text and label:
        return f"**{label}** {text}"
    return JOINER + text if _STARTS_A_BLOCK.match(text) else text


def heading(sentence: str, level: int) -> str:
    return f"{'#' * level} {paragraph(sentence)}" if sentence else ""


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {paragraph(each)}" for each in sentences if each)


def fenced(text: str, language: str = "text") -> str:
    """Verbatim, so that it can be pasted.

    It is indented by a space, which Markdown removes again. No raw line then starts with a quick action's `/`.
    """
    lines = without_terminal_codes(text).rstrip().splitlines()
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall("`+", line))])
    return "\n".join(f" {line}" for line in (fence + language, *lines, fence)) if lines else ""


def links(pages: Iterable[tuple[str, str]]) -> str:
    """From labels and addresses. An address that could end its own markup is left out."""
    return " · ".join(f"[{markdown(label)}]({address})" for label, address in pages if _ADDRESS.fullmatch(address))


def folded(title: str, blocks: Iterable[str]) -> str:
    """Shown on a click. The title is the caller's own words."""
    body = document(blocks)
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if body else ""
