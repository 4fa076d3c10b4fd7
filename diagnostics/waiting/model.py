"""What is waited for, and how far it has come."""

import re
from datetime import timedelta
from enum import StrEnum

from diagnostics.errors import InputError
from diagnostics.model.base import Model
from diagnostics.model.diagnosis import Cause, Diagnosis, Verdict
from diagnostics.text.words import code, short

LOOK_AT_ONCE = "With `--refresh`, Argo CD looks at the source at once."
_REVISION = re.compile(r"\w[\w./+@:-]{0,254}")


def checked_revision(text: str) -> str:
    """Raises InputError unless it can be a commit, a tag, a branch or a chart's version."""
    if not _REVISION.fullmatch(text) or ".." in text:
        problem = f"{code(text, 80)} is no revision." if text else "The revision is empty, as from an unset variable."
        raise InputError(problem, "Give a commit's id, a tag, a branch or a chart's version.")
    return text.lower() if re.fullmatch(r"[0-9A-F]{40}|[0-9A-F]{64}", text) else text


class Relation(StrEnum):
    """How the revision that Argo CD compares with stands to the awaited one. The values are public."""

    EXACT = "exact"
    LATER = "later"
    UNCHANGED = "unchanged"
    NEWEST = "newest"
    PARENT = "parent"
    PENDING = "pending"
    UNDONE = "undone"
    OFF_BRANCH = "off-branch"
    BROKEN = "does-not-render"
    NOT_FOUND = "not-found"
    UNPROVEN = "unproven"

    @property
    def counts(self) -> bool:
        return self in (Relation.EXACT, Relation.LATER, Relation.UNCHANGED, Relation.NEWEST, Relation.PARENT)


class Arrival(Model):
    """Whether Argo CD has taken up the awaited revision."""

    match: Relation
    reason: str = ""
    advice: str = ""
    doubts: tuple[str, ...] = ()
    """What could not be told."""
    error: str = ""
    """Why it does not render."""
    awaits_settings: bool = False
    """It can come only with a change to the Application itself."""
    may_be_earlier: bool = False
    """It renders as the compared commit does, and may be the very one that brought the last change."""

    @property
    def changes_nothing(self) -> bool:
        return self.match is Relation.UNCHANGED and not self.may_be_earlier


class Goal(Model):
    """The awaited revision, and what the wait has learned that no snapshot shows."""

    revision: str = ""
    """Empty for whatever the sources hold now."""
    looked: bool = False
    """Argo CD has surely asked the sources for their newest revisions since the wait began."""
    moved: bool = False
    """The Application's `targetRevision` has changed since then."""
    edited: bool = False
    """Any of its source settings has."""
    waited: timedelta = timedelta(0)
    reached: Arrival | None = None
    """Set once Argo CD was seen to have the newest revision of a branch. Later pushes are not waited for."""

    @property
    def label(self) -> str:
        return code(short(self.revision)) if self.revision else "the newest revision"

    @property
    def subject(self) -> str:
        """The label at the start of a sentence."""
        return self.label if self.revision else self.label.capitalize()


class Progress(Model):
    """One look at the awaited revision. Its verdict is the answer if the wait ends here."""

    verdict: Verdict
    summary: str
    arrival: Arrival = Arrival(match=Relation.PENDING)
    advice: str = ""
    patience: timedelta | None = None
    """How long after it was first seen this ends the wait. None if it never ends it early."""
    fault: str = ""
    """Tells it from other states that may end the wait."""
    needs_diagnosis: bool = False
    """Argo CD's status alone does not decide it."""
    diagnosis: Diagnosis | None = None
    causes: tuple[Cause, ...] = ()
    """Those of the diagnosis that count against this revision."""
    unseen: tuple[str, ...] = ()
