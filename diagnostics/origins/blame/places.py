"""The line that a guilty commit's diff and the tools' settings leave for a fault."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from diagnostics.origins.blame.clues import ErrorClues, FieldClues
from diagnostics.origins.blame.diffs import CommitDiff, KeyEdit, as_text
from diagnostics.origins.blame.lines import follow
from diagnostics.origins.model import Files, Setting


@dataclass(frozen=True)
class GuiltyLine:
    """A setting that a commit made or removed."""

    setting: Setting
    is_only: bool
    """The diff leaves no other."""


@dataclass(frozen=True)
class DiffPlaces:
    """A commit's diff, with the files before it, at it, and as they are deployed."""

    diff: CommitDiff
    parent: Files
    commit: Files
    deployed: Files

    def of_field(self, clues: FieldClues) -> GuiltyLine | None:
        edits = self.diff.edits
        still_there = self.deployed.read(*{edit.file for edit in edits})
        pairs = [
            (line, edit)
            for line in clues.lines
            if line.setting.files and line.setting.files.repository == self.deployed.repository
            for edit in edits
            if edit.file == line.setting.file or edit.file not in still_there
        ]
        made = [line.setting for line, edit in pairs if line.is_set_by(edit)]
        # What lies above the key may have been renamed since.
        made = made or [line.setting for line, edit in pairs if line.resembles(edit) and clues.is_in([edit.value])]
        made = [each for each in made if clues.is_in([as_text(each.value)])] or made
        if made:
            return GuiltyLine(made[0], len({(each.file, each.line, each.key) for each in made}) == 1)
        bearing = list(clues.bearing(edits))
        # Of a replaced value, the new one is to be corrected.
        return self._best([edit for edit in bearing if not edit.removed] or bearing or self._in_one_file(edits))

    def of_object(self, name: str) -> GuiltyLine | None:
        """One that came or went as a whole: its name, or the entry that lists its file."""
        edits = self.diff.edits
        named = [edit for edit in edits if edit.name == "name" and edit.value == name]
        own = [edit for edit in named if edit.steps == ("metadata", "name")]
        if len(own) == 1:
            return GuiltyLine(self._setting(own[0]), is_only=True)
        return self._best(own or named or self._in_one_file(edits))

    def of_error(self, clues: ErrorClues, named: Setting | None) -> GuiltyLine | None:
        """`named` is the place that the error gives, which may be where the fault only shows."""
        files = self.diff.files
        gone = [file for file in files if clues.misses(file)]
        if gone or (files and all(file.is_gone and not file.after for file in files)):
            paths = [clues.missing_folder(file) or file.old_path for file in gone or files]
            return GuiltyLine(Setting("", self.parent, posixpath.commonpath(paths), present=False), is_only=True)
        edits = [e for file in files for e in (file.exact_edits if clues.is_broken_by(file) else file.edits)]
        edits = edits or [edit for file in files for edit in file.exact_edits]
        own = [edit for edit in edits if edit.file == clues.file]
        best = (
            [edit for edit in own if edit.text and edit.text == clues.text and not edit.removed]
            or [edit for edit in own or edits if clues.mentions(edit.value)]
            or [edit for edit in own or edits if any(map(clues.mentions, edit.steps[-2:]))]
            or own
            or self._in_one_file(edits)
        )
        if not best:
            return None
        near = min(best, key=lambda edit: abs(edit.line - named.line)) if own and named and named.line else best[0]
        return GuiltyLine(self._setting(near), len(edits) == 1 or (len(best) == 1 and near.text == clues.text != ""))

    def _in_one_file(self, edits: Sequence[KeyEdit]) -> Sequence[KeyEdit]:
        return edits if len({edit.file for edit in edits}) == 1 else []

    def _best(self, edits: Sequence[KeyEdit]) -> GuiltyLine | None:
        return GuiltyLine(self._setting(edits[0]), is_only=len(self.diff.edits) == 1) if edits else None

    def _setting(self, edit: KeyEdit) -> Setting:
        if edit.removed:
            return Setting(edit.key, self.parent, edit.file, edit.line, present=False)
        then, now = (files.read(edit.file).get(edit.file, "") for files in (self.commit, self.deployed))
        line = follow(edit.line, then, now)
        return Setting(edit.key, self.deployed if line else self.commit, edit.file, line or edit.line)
