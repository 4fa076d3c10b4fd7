"""How much a commit's diff suggests that it brought a fault. This orders the renders, and proves nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Protocol

from diagnostics.origins.blame.diffs import CommitDiff, FileDiff, KeyEdit, as_text, is_data, name_of
from diagnostics.origins.blame.lines import line_of
from diagnostics.origins.model import Setting
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml.nodes import UnreadableYamlError, documents

_WORD = re.compile(r"[\w.+-]+")
_OF_SYNTAX = re.compile(r"(?i)\byaml:|YAML ?(?:to JSON|Error)|unmarshal|failed to parse")
_NAME = re.compile(r"[a-z0-9]+")


class Suspicion(IntEnum):
    """Of one commit, from its diff alone."""

    NONE = 0
    """It changes none of the app's files."""
    COSMETIC = 1
    """It seems only to move them, or to change comments or spacing."""
    EDITS = 2
    NAMES = 3
    """A line that it changes has the failing field's name."""
    LIKELY = 4
    """It brings the failing value, or removes a key of that name."""
    DIRECT = 5
    """It gives the winning key the value that it has now."""


class Clues(Protocol):
    """What is known of a fault before any commit is rendered."""

    def suspicion(self, diff: CommitDiff) -> Suspicion:
        """Of a commit that touches the app's files."""


@dataclass(frozen=True)
class SettingLine:
    """A setting, as a diff would show it."""

    setting: Setting

    @cached_property
    def _file(self) -> str:
        files, path = self.setting.files, self.setting.file
        return files.read(path).get(path, "") if files and path and self.setting.present else ""

    @cached_property
    def text(self) -> str:
        return line_of(self._file, self.setting.line)

    @cached_property
    def keys(self) -> set[tuple[Path, str]]:
        """With their values. Several can share a line."""
        with suppress(UnreadableYamlError):
            roots = documents(self._file) if is_data(self.setting.file) else []
            leaves = (each for root in roots for each in root.leaves() if each[1].line == self.setting.line)
            found = {(_unnumbered(steps), as_text(node.value)) for steps, node in leaves}
            return {each for each in found if each[1] == as_text(self.setting.value)} or found
        return set()

    def is_set_by(self, edit: KeyEdit) -> bool:
        """In whichever file."""
        if edit.removed:
            return False
        return edit.text == self.text if edit.text else (_unnumbered(edit.steps), edit.value) in self.keys

    def resembles(self, edit: KeyEdit) -> bool:
        return not edit.removed and any(
            (name_of(steps), value) == (edit.name, edit.value) for steps, value in self.keys
        )


@dataclass(frozen=True)
class FieldClues:
    """`Clues` to a field that has changed."""

    settings: Sequence[Setting]
    """Those that may set it now, likeliest first."""
    path: Path = ()
    before: str = ""
    after: str = ""

    @cached_property
    def lines(self) -> list[SettingLine]:
        return [SettingLine(setting) for setting in self.settings]

    @cached_property
    def names(self) -> set[str]:
        keys = (re.split(r"[.\[\]]", setting.key.rstrip("]"))[-1] for setting in self.settings)
        # An env variable is known by its own name.
        own = self.path[-2].strip("[]") if self.path[-1:] == ("value",) and len(self.path) > 1 else name_of(self.path)
        return {name.lower() for name in (*keys, own) if name}

    @cached_property
    def new_words(self) -> set[str]:
        return set(_WORD.findall(self.after)) - set(_WORD.findall(self.before))

    @cached_property
    def old_words(self) -> set[str]:
        return set(_WORD.findall(self.before)) - set(_WORD.findall(self.after))

    def suspicion(self, diff: CommitDiff) -> Suspicion:
        changed = "\n".join(diff.added | diff.removed)
        is_named = any(name in changed.lower() for name in self.names)
        # Parsing is slow, and most commits give no reason for it.
        if not self._may_matter(diff):
            return Suspicion.NAMES if is_named else Suspicion.EDITS
        edits = diff.edits
        if any(edit.file == line.setting.file and line.is_set_by(edit) for line in self.lines for edit in edits):
            return Suspicion.DIRECT
        if any(self.bearing(edits)):
            return Suspicion.LIKELY
        return Suspicion.COSMETIC if not edits else Suspicion.NAMES if is_named else Suspicion.EDITS

    def is_in(self, values: Iterable[str]) -> bool:
        """Whether one of these holds some of what is new in the field."""
        return any(self.new_words.intersection(_WORD.findall(value)) for value in values)

    def bearing(self, edits: Sequence[KeyEdit]) -> Iterator[KeyEdit]:
        """Those that bring the new value, or take the old one away."""
        for edit in edits:
            shared = set(_WORD.findall(edit.value)) & (self.old_words if edit.removed else self.new_words)
            is_named = not self.names.isdisjoint(step.strip("[]").lower() for step in edit.steps)
            # `2` or `true` is the value of many keys.
            is_telling = any(len(word) > 3 and word not in ("true", "false") for word in shared)
            is_gone = edit.removed and not self.after
            if is_telling or (is_named and (shared or is_gone)) or any(line.is_set_by(edit) for line in self.lines):
                yield edit

    def _may_matter(self, diff: CommitDiff) -> bool:
        added, removed = (set(_WORD.findall("\n".join(lines))) for lines in (diff.added, diff.removed))
        return bool(
            added & self.new_words or removed & self.old_words or any(line.text in diff.added for line in self.lines)
        )


@dataclass(frozen=True)
class ErrorClues:
    """`Clues` to a source that does not render."""

    error: str
    file: str = ""
    """The one that the error names."""
    text: str = ""
    """The bare line that it names."""
    _parsed: dict[str, bool] = field(default_factory=dict)

    def suspicion(self, diff: CommitDiff) -> Suspicion:
        own = next((file for file in diff.files if file.path == self.file), None)
        if own and not is_data(own.path) and self.text in own.lines[1].values():
            return Suspicion.DIRECT
        if broken := [file for file in ([own] if own else diff.files) if self.is_broken_by(file)]:
            return Suspicion.DIRECT if broken[0] is own else Suspicion.LIKELY
        if any(map(self.misses, diff.files)):
            return Suspicion.LIKELY
        is_named = any(self.mentions(line.partition(":")[0]) for line in diff.removed ^ diff.added)
        return Suspicion.NAMES if own or is_named else Suspicion.EDITS

    def is_broken_by(self, file: FileDiff) -> bool:
        is_of_syntax = is_data(file.path) and _OF_SYNTAX.search(self.error)
        return bool(is_of_syntax) and not self._parses(file.after) and self._parses(file.before)

    def misses(self, file: FileDiff) -> bool:
        """Whether the error names a file that has been deleted or moved, or one of its folders."""
        return file.is_gone and (file.old_path.rpartition("/")[2] in self.error or bool(self.missing_folder(file)))

    def missing_folder(self, file: FileDiff) -> str:
        """The app's own, if the file was in it."""
        parts = file.old_path.split("/")
        folders = ("/".join(parts[:depth]) for depth in range(len(parts) - 1, 0, -1))
        return next((folder for folder in folders if f"{folder}: app path" in self.error), "")

    def _parses(self, text: str) -> bool:
        if text not in self._parsed:
            self._parsed[text] = False
            with suppress(UnreadableYamlError):
                documents(text)
                self._parsed[text] = True
        return self._parsed[text]

    def mentions(self, text: str) -> bool:
        words = set(_NAME.findall(text.lower()))
        return bool(words) and words <= self._words

    @cached_property
    def _words(self) -> set[str]:
        return set(_NAME.findall(self.error.lower()))


def _unnumbered(steps: Path) -> Path:
    """An item's position changes with its neighbours."""
    return tuple(step for step in steps if not step.strip("[]").isdigit())
