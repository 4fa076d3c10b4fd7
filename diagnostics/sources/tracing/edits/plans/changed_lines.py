"""An edit line by line. A value is kept only where the allow-list calls it harmless."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.model import Edit
from diagnostics.origins.revert.files import is_yaml_file
from diagnostics.origins.revert.lines import hunks, split_lines
from diagnostics.redaction.allow_list import is_harmless_value
from diagnostics.redaction.fields import Path, dotted
from diagnostics.redaction.names import names_a_secret
from diagnostics.text.yaml.changes import KeyChange, changed_keys
from diagnostics.text.yaml.nodes import UnreadableYamlError, YamlNode, documents

_AS_HELM_VALUES = ("spec", "source", "helm", "valuesObject")
_HOLDS_YAML = ("values", "patch")
_INDEX = re.compile(r"\[\d+\]")
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_MOST_KEYS = 500
"""Of one file. With more, only its lines are counted."""
Shown = Sequence[tuple[str, str]]
"""Rendered values that the answer shows, each with the one that is to take its place."""


@dataclass(frozen=True)
class EditedLine:
    """A key that changes; or, without a key, some lines; or, without a line, a whole file."""

    file: str
    action: str
    """added, removed or changed."""
    line: int = 0
    key: Path = ()
    before: str | None = None
    after: str | None = None
    """None where it is absent or may be a secret."""
    size: int = 1
    """In lines."""


def edited_lines(edit: Edit, shown: Shown = ()) -> list[EditedLine]:
    old = edit.files.read(*edit.texts)
    lines: list[EditedLine] = []
    for file, text in sorted(edit.texts.items()):
        if text is None or file not in old:
            lines.append(EditedLine(file, "removed" if text is None else "added"))
        else:
            lines += (_by_key(file, old[file], text, shown) if is_yaml_file(file) else []) or _by_line(
                file, old[file], text
            )
    return lines


def files_with_unshown_text(edit: Edit, lines: Sequence[EditedLine]) -> list[str]:
    """Those that gain a hidden value, a line or a comment, none of which a preview quotes."""
    old = edit.files.read(*edit.texts)
    hidden = {line.file for line in lines if line.action != "removed" and line.after is None}
    commented = {
        file
        for file, text in edit.texts.items()
        if {*_COMMENT.findall(text or "")} - {*_COMMENT.findall(old.get(file, ""))}
    }
    return sorted(hidden | commented)


def digest_of(purpose: Sequence[str], lines: Sequence[EditedLine]) -> str:
    """Without line numbers and list indexes, which other commits shift."""
    changes = [
        json.dumps([line.file, line.action, _INDEX.sub("[]", dotted(line.key)), line.before, line.after, line.size])
        for line in lines
    ]
    return hashlib.sha256(json.dumps([*purpose, *sorted(changes)]).encode()).hexdigest()[:16]


def _by_line(file: str, before: str, after: str) -> list[EditedLine]:
    return [
        EditedLine(file, action, hunk.start + 1, size=len(hunk.lines) or hunk.end - hunk.start)
        for hunk in hunks(split_lines(before), split_lines(after))
        for action in ["added" if hunk.start == hunk.end else "changed" if hunk.lines else "removed"]
    ] or [EditedLine(file, "changed", 1)]


def _by_key(file: str, before: str, after: str, shown: Shown) -> list[EditedLine]:
    secret = any(map(names_a_secret, re.split(r"[./]", file)))
    try:
        return list(_keys(file, before, after, (), (0, 0), shown, secret=secret))
    except UnreadableYamlError:
        return []


def _keys(
    file: str, before: str, after: str, above: Path, shift: tuple[int, int], shown: Shown, *, secret: bool
) -> Iterator[EditedLine]:
    old, new = documents(before), documents(after)
    changes = changed_keys(before, after)
    for change in changes if len(changes) <= _MOST_KEYS else ():
        roots = [side[change.document] for side in (old, new) if change.document < len(side)]
        # A document's index may be that of either side, so a Secret anywhere near counts.
        kinds = _kinds(change.steps, roots) | ({"Secret"} if secret else set())
        hidden = any(kind.endswith("Secret") for kind in kinds) or any(Doc(root.value)["sops"] for root in roots)
        if not hidden and (inner := _embedded(file, change, above, shift, shown, roots)):
            yield from inner
            continue
        texts = [_harmless(kinds, change, value) for value in (change.before, change.after)]
        if _is_part_of_shown(change, shown):
            texts = [change.before, change.after]
        was, now = (None, None) if hidden or None in texts else texts
        yield EditedLine(
            file,
            "added" if change.added else "removed" if change.removed else "changed",
            change.line + shift[1] if change.added else change.line_before + shift[0],
            (*above, *change.steps),
            None if change.added else was,
            None if change.removed else now,
        )


def _embedded(
    file: str, change: KeyChange, above: Path, shift: tuple[int, int], shown: Shown, roots: list[YamlNode]
) -> list[EditedLine]:
    """Only an Application's Helm values and a kustomization's patches: in other strings, even a key may be secret."""
    texts = [side if isinstance(side, str) else "" for side in (change.before, change.after)]
    if above or not change.steps or change.steps[-1] not in _HOLDS_YAML or not any("\n" in text for text in texts):
        return []
    if not {"helm", "patches"}.intersection(change.steps):
        return []
    start = (change.line_before or change.line) + shift[0], change.line + shift[1]
    target = any(Doc(root.nearest(change.steps[:-1]).value).text("target.kind").endswith("Secret") for root in roots)
    try:
        return list(_keys(file, texts[0], texts[1], change.steps, start, shown, secret=target))
    except UnreadableYamlError:
        return []


def _is_part_of_shown(change: KeyChange, shown: Shown) -> bool:
    """Such as an image's tag, under a key whose name the allow-list cannot know."""
    old, new = change.before, change.after
    is_text = isinstance(old, str) and isinstance(new, str) and bool(old and new)
    return is_text and any(old in bad and bad.replace(old, new) == good for bad, good in shown)


def _kinds(steps: Path, roots: Sequence[YamlNode]) -> set[str]:
    holders = (root.nearest(steps[:depth]) for root in roots for depth in range(len(steps)))
    return {kind for holder in holders if (kind := Doc(holder.value).text("kind"))}


def _harmless(kinds: set[str], change: KeyChange, value: Any) -> str | None:
    # The allow-list names a scalar in a list by that list.
    steps = change.steps[:-1] if change.steps and _INDEX.fullmatch(change.steps[-1]) else change.steps
    # In a JSON patch or a list of keys and values, another key says what `value` is.
    unnamed = any(_INDEX.fullmatch(step) and after == "value" for step, after in pairwise(steps))
    is_manifest = bool(kinds - {"Kustomization", "Component"}) and steps[:1] in (("spec",), ("metadata",), ("data",))
    path = dotted(steps if is_manifest else (*_AS_HELM_VALUES, *steps))
    if unnamed or not steps or not all(is_harmless_value(kind, path, value) for kind in kinds or {"Application"}):
        return None
    return value if isinstance(value, str) and value else json.dumps(value)
