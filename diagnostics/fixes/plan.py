"""A fix for one app at one moment, and what each kind of fix must be able to say."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.fixes.steps import AnyStep
from diagnostics.fixes.steps.application import PauseAutoSync, ResumeAutoSync
from diagnostics.fixes.steps.pull_requests import CreateBranch, ProposedEdit
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.base import Model
from diagnostics.model.diagnosis import Cause, Fix, Risk
from diagnostics.model.identity import AppId, ObjectRef
from diagnostics.model.labels import NO_LABELS, LabelsField
from diagnostics.text.git_addresses import BRANCH_PREFIX
from diagnostics.text.words import is_commit
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import SEAL, revision_label

Target = ObjectRef | None
"""The one object that a fix is for; None for the app as a whole."""


class Precondition(Model):
    """The state of the app on which a plan was shown."""

    uid: str
    revisions: tuple[str, ...]
    settings: str
    operation: str
    seal_key: str = ""
    """Tells which token sealed the settings."""
    # What a sync takes from the settings, to compare with what it has used. Absent in plans from earlier versions.
    sources: str = ""
    """Their seal."""
    destination: str = ""
    sync_options: tuple[str, ...] = ()

    @classmethod
    def of(cls, app: Application) -> "Precondition":
        latest = app.latest_operation
        operation = f"{latest.started} {'running' if app.busy else latest.phase}"
        settings = digest([app.doc.get("spec"), app.doc.get(SEAL)])
        key = app.doc.text(SEAL).partition(".")[0]
        return cls(
            uid=app.uid,
            revisions=tuple(app.revisions),
            settings=settings,
            operation=operation,
            seal_key=key,
            sources=app.doc.text(SEAL),
            destination=digest(app.doc.get("spec.destination")),
            sync_options=tuple(app.sync_options),
        )

    def changed(self, now: "Precondition") -> str:
        if now.uid != self.uid:
            return "The app was deleted and created again since the preview."
        if self.seal_key not in ("", now.seal_key):
            return "My Argo CD token has changed since the preview, so I cannot tell if the app's settings have too."
        if now.settings != self.settings:
            return "The Application's settings have changed since the preview."
        if now.revisions != self.revisions:
            old, new = (revision_label(list(basis.revisions)) for basis in (self, now))
            return f"Git has moved on from {old} to {new} since the preview."
        return "A sync has started or ended since the preview." if now.operation != self.operation else ""


class FixPlan(Fix):
    """A fix for one app, with its writes and the state on which it was planned."""

    app: AppId
    project: str
    labels: LabelsField = NO_LABELS
    """The app's, which may decide its team."""
    basis: Precondition
    steps: tuple[AnyStep, ...]
    target: Target = None
    diff: str = ""
    """A digest of the differences that it would apply."""
    affects_all: bool = False
    """It touches every app of this Argo CD."""
    leaves: tuple[str, ...] = ()
    """Causes that are to be expected after it, and do not make it a failure."""
    afterword: str = ""
    """What is left to do once it has worked."""

    @property
    def deploys(self) -> bool:
        """Whether it has Argo CD apply what Git holds."""
        return any(isinstance(step, StartSync | ResumeAutoSync) for step in self.steps)

    @property
    def rolls_back(self) -> bool:
        """It then deploys an earlier revision, whatever Git holds by now."""
        return any(isinstance(step, StartSync) and step.history_id is not None for step in self.steps)

    @property
    def edit(self) -> ProposedEdit | None:
        """What its pull request proposes, if it opens one."""
        return next((step.edit for step in self.steps if isinstance(step, CreateBranch)), None)

    @property
    def first_branch(self) -> str:
        """Of a plan that opens a pull request. A later one for the same edit has a number after this name."""
        return branch_name(self.app, self.edit) if self.edit else ""

    @property
    def destination(self) -> str:
        """What it deploys, for a sentence."""
        return next((step.destination for step in self.steps if isinstance(step, StartSync)), "")

    def goes_to(self, version: str) -> bool:
        """Whether it deploys what a person calls this: a version, with or without its "v", or a revision's start."""
        syncs = [step for step in self.steps if isinstance(step, StartSync)]
        wanted = version.lower().removeprefix("v")
        names = [name.lower().removeprefix("v") for step in syncs for name in (step.version, *step.revisions) if name]
        return any(
            name == wanted or (is_commit(name) and len(wanted) > 3 and name.startswith(wanted)) for name in names
        )

    def at_revisions(self, revisions: Sequence[str]) -> "FixPlan":
        """A rollback, as it would have been planned had Git been at these."""
        moved = {"revisions": tuple(revisions)}
        steps = tuple(step.but(**moved) if isinstance(step, PauseAutoSync) else step for step in self.steps)
        return self.but(basis=self.basis.but(**moved), steps=steps)

    def does_the_same_as(self, other: "FixPlan") -> bool:
        """The wording may differ: it holds times."""
        essence = {"id", "risk", "app", "project", "basis", "steps", "objects", "diff", "affects_all"}
        # Plans that were stored without these are still good, since `settings` covers them all.
        later = {"seal_key", "sources", "destination", "sync_options"}
        aside: dict[str, Any] = {"basis": later, "steps": {"__all__": {"fault", "wording", "version"}}}
        ours, theirs = (plan.model_dump(include=essence, exclude=aside) for plan in (self, other))
        return ours == theirs


@dataclass(frozen=True)
class FixContext:
    """One app, and what is wrong with it."""

    facts: Facts
    causes: Sequence[Cause]

    @property
    def app(self) -> Application:
        return self.facts.app

    def with_id(self, *ids: str) -> list[Cause]:
        return [cause for cause in self.causes if cause.id in ids]

    def with_trait(self, trait: Trait) -> list[Cause]:
        return [cause for cause in self.causes if has_trait(cause, trait)]


class Prospect(StrEnum):
    """What a fix would do about the app's first cause."""

    HELPS = "helps"
    MAY_HELP = "may-help"
    NO_HELP = "no-help"
    UNKNOWN = "unknown"
    TOO_EARLY = "too-early"
    """The app may yet come right by itself."""
    NO_FAULT = "no-fault"


class FixKind(ABC):
    """A kind of fix. Like a rule it is pure, and states its reads by asking."""

    id: ClassVar[str]
    action: ClassVar[str] = "run that fix"
    """Completes "I cannot … now"."""

    def is_enabled(self, case: FixContext) -> bool:
        """If not, no answer speaks of it."""
        return True

    def targets(self, case: FixContext) -> Sequence[Target]:
        """All that it could be for. Raises GuardError when there is nothing."""
        return [None]

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        """Those for which it would help this cause now."""
        return []

    def prospect(self, case: FixContext, cause: Cause) -> Prospect:
        """For someone who asks for it, though no answer offers it for this cause."""
        return Prospect.MAY_HELP if self.helps(case, cause) else Prospect.NO_HELP

    @abstractmethod
    def plan(self, case: FixContext, target: Target) -> FixPlan:
        """Raises GuardError when it must not run."""

    def planned(
        self, case: FixContext, risk: Risk, *steps: AnyStep, warnings: Sequence[str] = (), **fields: Any
    ) -> FixPlan:
        return FixPlan(
            id=self.id,
            risk=risk,
            app=case.facts.snapshot.app,
            project=case.app.project,
            labels=case.app.labels,
            basis=Precondition.of(case.app),
            steps=steps,
            warnings=tuple(filter(None, warnings)),
            **fields,
        )


def branch_name(app: AppId, edit: ProposedEdit) -> str:
    """The same for the same edit of the same app, whoever asks and when."""
    readable = re.sub("[^a-z0-9]+", "-", app.name.lower())[:40].strip("-")
    return f"{BRANCH_PREFIX}{readable}-{digest([app.address, edit.base, edit.digest])[:10]}"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
