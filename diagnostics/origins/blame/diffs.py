"""What one commit did to an app's files, line by line and key by key. Nothing here is redacted."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from diagnostics.origins.blame.lines import Lines, changed_lines
from diagnostics.redaction.fields import Path, dotted
from diagnostics.text.yaml.changes import KeyChange, changed_keys
from diagnostics.text.yaml.nodes import UnreadableYamlError

_DATA_FILES = (".yaml", ".yml", ".json", "Kustomization")
_ASSIGNMENT = re.compile(r"(?:- )?([\w./-]{1,63}) ?(?::(?: |$)|= ?(?=[^=]))(.*)")
"""A key is shown, so the end of a base64 text must not pass for one."""


@dataclass(frozen=True)
class KeyEdit:
    """A key that a commit changed. In a template, a string or a broken file, a line stands for it."""

    file: str
    line: int
    """In the commit's file or, once it is removed, in its parent's."""
    steps: Path
    value: str
    """The new one, or the one that was removed."""
    removed: bool = False
    text: str = ""
    """The bare line, where that is all that is known."""

    @property
    def key(self) -> str:
        return dotted(self.steps)

    @property
    def name(self) -> str:
        return name_of(self.steps)


@dataclass(frozen=True)
class FileDiff:
    """A file before and after a commit. An absent or binary one is empty."""

    path: str
    before: str
    after: str
    old_path: str

    @cached_property
    def lines(self) -> tuple[Lines, Lines]:
        return changed_lines(self.before, self.after)

    @cached_property
    def edits(self) -> list[KeyEdit]:
        """Much slower than `lines`."""
        removed, added = self.lines
        if not is_data(self.path):
            return self._line_edits(removed, added)
        try:
            return [edit for change in changed_keys(self.before, self.after) for edit in self._key_edits(change)]
        except UnreadableYamlError:
            return self._line_edits(removed, added)

    @property
    def exact_edits(self) -> list[KeyEdit]:
        """Line by line, for a fault of indentation or quoting."""
        return self._line_edits(*changed_lines(self.before, self.after, exactly=True))

    @property
    def is_gone(self) -> bool:
        """From its old path."""
        return self.path != self.old_path or (bool(self.before) and not self.after)

    def _key_edits(self, change: KeyChange) -> Iterator[KeyEdit]:
        old, new = as_text(change.before), as_text(change.after)
        if "\n" in old + new and not change.removed:
            # An inline patch or a config file. Its lines are the file's, if it is a block.
            inner = [set(side.values()) for side in changed_lines(old, new)]
            removed, added = (
                {number: text for number, text in side.items() if text in texts and number >= first}
                for side, texts, first in zip(self.lines, inner, (change.line_before, change.line), strict=True)
            )
            if removed or added or not any(inner):
                yield from self._line_edits(removed, added)
                return
        if change.removed:
            yield KeyEdit(self.old_path, change.line_before, change.steps, old, removed=True)
        elif change.after in ({}, []) and change.added:
            return  # Mostly what is left where the last key or item was removed.
        else:
            yield KeyEdit(self.path, change.line, change.steps, new)

    def _line_edits(self, removed: Lines, added: Lines) -> list[KeyEdit]:
        new = [_line_edit(self.path, number, text, removed=False) for number, text in added.items()]
        old = [_line_edit(self.old_path, number, text, removed=True) for number, text in removed.items()]
        replaced = {edit.steps for edit in new}
        return new if len(old) == len(new) else [*new, *(edit for edit in old if edit.steps not in replaced)]


@dataclass(frozen=True)
class CommitDiff:
    """The changes of one commit to the files that an app is rendered from."""

    files: Sequence[FileDiff] = ()

    @cached_property
    def removed(self) -> set[str]:
        return {text for file in self.files for text in file.lines[0].values()}

    @cached_property
    def added(self) -> set[str]:
        return {text for file in self.files for text in file.lines[1].values()}

    @property
    def edits(self) -> list[KeyEdit]:
        return [edit for file in self.files for edit in file.edits]

    def shares_a_line_with(self, other: "CommitDiff") -> bool:
        """One that says something, unlike `{{- end }}` or `spec:`."""
        shared = (self.added & other.added) | (self.removed & other.removed)
        return any(not line.endswith(":") and line.strip("{}- ") not in ("", "end", "else") for line in shared)


def is_data(path: str) -> bool:
    return path.endswith(_DATA_FILES) and "/templates/" not in f"/{path}"


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, default=str)


def name_of(steps: Sequence[str]) -> str:
    """The last key, which for an item of a list is the list's."""
    return next((step for step in reversed(steps) if not step.startswith("[")), "")


def _line_edit(file: str, number: int, text: str, *, removed: bool) -> KeyEdit:
    found = _ASSIGNMENT.fullmatch(text)
    return KeyEdit(file, number, (found[1],) if found else (), found[2] if found else text, removed, text)
