"""The answer to "will this revision deploy?". Sentences here use the markup of `text.words`."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from diagnostics.model.base import Model
from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import AppId, ObjectRef


class Outlook(StrEnum):
    """What a sync of the revision would come to, the worst first. A finding has one of the two that say "fail"."""

    WILL_FAIL = "will-fail"
    COULD_NOT_CHECK = "could-not-check"
    MAY_FAIL = "may-fail"
    NO_FAULT_FOUND = "no-fault-found"


class CheckRequest(Model):
    """What a person or an agent asks to have checked: an app, a repository's apps, or an app in one repository."""

    revision: str
    app: str = ""
    repository: str = ""
    base: str = ""
    """The branch that the change is for. Empty for the default one."""


class CheckQuery(Model):
    """Which revision to check."""

    revision: str
    """A commit, a branch, a tag or a chart's version."""
    repository: str = ""
    """Whose revision it is, where the app's sources lie in several."""
    revisions: tuple[str, ...] = ()
    """One for each source, where the caller has worked that out."""
    bases: tuple[tuple[str, ...], ...] = ()
    """Further revisions whose faults are not the change's, such as the commit at which its branch began."""
    is_behind: bool = False
    """Whether the app's files have changed on its own branch since the first of `bases`."""


class CheckFinding(Model):
    """A fault that a sync would meet."""

    outlook: Outlook
    cause: Cause
    doubt: str = ""
    """Why it only may fail."""


class ObjectChange(Model):
    """What a sync would do to one object."""

    ref: ObjectRef
    action: Literal["create", "update", "prune"]
    defines: tuple[str, str] | None = None
    """The group and kind, if it is a CustomResourceDefinition."""


class CheckReport(Model):
    """The outlook of one revision of one app."""

    app: AppId
    cluster: str
    namespace: str
    taken_at: datetime
    link: str
    revision: str
    revisions: tuple[str, ...] = ()
    """Those that were rendered, one for each source."""
    base: tuple[str, ...] = ()
    """Those that the app has without the change. Empty before its first deploy."""
    outlook: Outlook
    reason: str = ""
    """Why it could not be checked."""
    findings: tuple[CheckFinding, ...] = ()
    """The change's own, the worst first."""
    existing: tuple[CheckFinding, ...] = ()
    """Faults that the app has without the change. They do not count towards the outlook."""
    changes: tuple[ObjectChange, ...] = ()
    not_checked: tuple[str, ...] = ()
    """A sentence for each thing that could still make it fail."""


class UncheckedApp(Model):
    """An app that the revision may change, and that has no report."""

    app: AppId
    reason: str


class Unaffected(StrEnum):
    """Why an app of the repository needs no check."""

    SAME_FILES = "same-files"
    """Git shows that none of its files changed."""
    OTHER_REVISION = "other-revision"
    """It is pinned, or follows another branch than the one that the change is for."""


class PassedOver(Model):
    """The apps that were not rendered for one reason."""

    reason: Unaffected
    apps: tuple[AppId, ...]


class CheckRun(Model):
    """The outlook of one revision for one app, or for all that it changes."""

    revision: str
    """As it was given."""
    commit: str = ""
    """What Git resolved it to. Empty without Git."""
    repository: str = ""
    """As it was given, without credentials."""
    reports: tuple[CheckReport, ...] = ()
    """The worst first."""
    unchecked: tuple[UncheckedApp, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()
    gaps: tuple[str, ...] = ()
    """A sentence for each reason why apps may be missing, such as an Argo CD that did not answer."""
    notes: tuple[str, ...] = ()
    """Sentences on how the apps were chosen. They do not count towards the outlook."""

    @property
    def outlook(self) -> Outlook:
        own = Outlook.COULD_NOT_CHECK if self.unchecked or self.gaps else Outlook.NO_FAULT_FOUND
        return min([own, *(each.outlook for each in self.reports)], key=list(Outlook).index)
