"""The other apps that are rendered from the files of an edit, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from diagnostics.model.doc import Doc
from diagnostics.model.edits import EditPreview
from diagnostics.model.snapshot import Outcome, Read, Reading, Topic
from diagnostics.text.words import code, count, listing, sentences
from diagnostics.views.facts import Facts

_MOST_NAMED = 5


@dataclass(frozen=True)
class SharedFiles:
    """Which other apps a merge may change. Those that the reader may not see are only counted."""

    reading: Reading

    @property
    def same_project(self) -> list[str]:
        return [each.text("name") for each in Doc(self.reading.data).each("apps") if each.flag("same_project")]

    @property
    def for_the_reader(self) -> str:
        return self._in_words([each.text("name") for each in Doc(self.reading.data).each("apps")])

    @property
    def for_anyone(self) -> str:
        """It names no app of another project."""
        return self._in_words(self.same_project)

    def _in_words(self, names: Sequence[str]) -> str:
        """Empty when it is known that there are none."""
        if self.reading.outcome is not Outcome.FOUND:
            return "I could not tell whether it changes other apps too."
        found, names = Doc(self.reading.data), names[:_MOST_NAMED]
        files = "the same file" if len(self.reading.read.files) == 1 else "these files"
        total, unchecked = found.number("total"), found.number("unchecked")
        rest = [count(total - len(names), "other app")] if total > len(names) else []
        apps = listing([*map(code, names), *rest], _MOST_NAMED + 1)
        return sentences(
            f"It may also change {apps}, which {'uses' if total == 1 else 'use'} {files}." if total else "",
            f"I could not check whether {count(unchecked, 'more app')} may use {files}." if unchecked else "",
            f"Its ApplicationSet may make other apps from {files}." if found.flag("may_generate_others") else "",
        )


def shared_files(facts: Facts, edit: EditPreview) -> SharedFiles:
    with facts.optionally():
        read = Read(
            topic=Topic.SHARED_FILES,
            matching=edit.repository,
            revision=edit.branch,
            files=edit.files,
            of_settings=edit.of_settings,
        )
        return SharedFiles(facts.look(read))
