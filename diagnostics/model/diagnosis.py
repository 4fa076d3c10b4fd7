"""The answer to "why?". Sentences here use the markup of `text.words`; evidence is verbatim."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Literal, Self

from pydantic import model_validator

from diagnostics.model.base import Model
from diagnostics.model.git import FieldOrigin, GitCommit
from diagnostics.model.identity import AppId, ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.text.asides import asides_in, unmarked


class Verdict(StrEnum):
    """Whether to wait or to step in."""

    HEALTHY = "healthy"
    WAIT = "wait"
    INTERVENE = "intervene"
    UNKNOWN = "unknown"


class Confidence(StrEnum):
    """How far the evidence proves a cause."""

    CONFIRMED = "confirmed"
    LIKELY = "likely"
    """It is the best explanation of the evidence, which would also fit another."""
    POSSIBLE = "possible"
    """The evidence does not decide. It is listed after the others, and gets no fix."""


class Evidence(Model):
    """A quotation, and where it is from."""

    source: str
    text: str


class Patch(Model):
    """A change that is ready to paste."""

    target: ObjectRef
    where: str
    text: str
    """YAML to merge into the target. Its lists hold only what is added or changed."""
    origin: FieldOrigin | None = None
    """The file in which it belongs, where Git can be read."""
    text_in_file: str = ""
    """The same change as that file takes it, such as the chart's own values."""
    purpose: str = ""
    """What it is for, if it does not fix its cause."""

    @property
    def to_paste(self) -> str:
        """At the place that `where` names."""
        return self.text_in_file or self.text

    @property
    def link(self) -> str:
        return self.origin.link if self.origin else ""


class ChangedValue(Model):
    """A field that differs between two deploys."""

    object: ObjectRef | None = None
    """None for a setting of the Application itself."""
    path: str = ""
    """Empty for a whole object."""
    action: str = "changed"
    """added, removed or changed."""
    before: str = ""
    after: str = ""
    """Both are empty unless the field is known to be harmless."""


class RevisionRange(Model):
    """What a deploy brought from one repository."""

    repository: str
    chart: str = ""
    before: str
    after: str
    link: str = ""

    @property
    def name(self) -> str:
        return self.repository.rstrip("/").removesuffix(".git").rstrip("/").rpartition("/")[2]


class Change(Model):
    """The deploy that brought a fault."""

    summary: str
    revision: str
    """The one that was deployed, which in a shared repository is seldom the guilty commit."""
    link: str = ""
    ranges: tuple[RevisionRange, ...] = ()
    values: tuple[ChangedValue, ...] = ()
    """Those that would explain the fault."""
    commit: GitCommit | None = None
    """The guilty commit, where Git can be read."""
    commit_confirmed: bool = False
    """Renders have shown that the field changed with that commit and no other."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """The last good revisions and the bad ones, one for each source."""
    sure: bool = False
    """Its values are at fault, and not only suspected."""
    traced_value: ChangedValue | None = None
    """The one whose commit and line were looked for."""
    git_only: bool = False
    """Without Git the cause would have no change."""
    setting: str = ""
    """Set where the commit changed what declares the Application: the setting that it changed."""
    setting_proven: bool = False
    """That setting gives the failing field its value, and Git declares it so from that commit on."""
    short_summary: str = ""
    """For the channel: without what its cause or its link shows. Empty where the summary is no longer."""

    @property
    def links(self) -> list[tuple[str, str]]:
        """Each with its label."""
        if commit := self.commit:
            pages = ("Commit", commit.link), ("Pull request", commit.pull_request.link if commit.pull_request else "")
            return [(label, link) for label, link in pages if link]
        linked = [each for each in self.ranges if each.link]
        if len(linked) > 1:
            return [(f"See the changes in {each.name}", each.link) for each in linked]
        return [("See the changes" if linked else "See the commit", self.link)] if self.link else []


class Culprit(Model):
    """Fields whose change would explain a fault."""

    path: str
    """A pattern for the field's path."""
    container: str = ""
    value: str = ""
    """Only a change to this value counts."""
    moved: Literal["", "up", "down"] = ""
    """Only a change of an amount in this direction counts."""
    sure: bool = True
    was: str = ""
    """Only a change from this value counts."""
    object: ObjectRef | None = None
    """One whose fields count too, beside the cause's resource and workloads."""
    tie: Literal["", "always", "quoted", "never"] = ""
    """When a change names its author. By default, if the fault quotes it or the pattern fits no other such field."""
    brings: str = ""
    """It names its author only if the old value lacked this part."""


class Cause(Model):
    """One finding about an app. Its id names its `CauseKind`."""

    id: str
    summary: str
    advice: str
    detail: str = ""
    resource: ObjectRef | None = None
    evidence: tuple[Evidence, ...] = ()
    commands: tuple[str, ...] = ()
    wait_until: datetime | None = None
    """Set while time may still fix it."""
    patches: tuple[Patch, ...] = ()
    change: Change | None = None
    origin: FieldOrigin | None = None
    """Where the failing field is set, whether or not a commit is to blame."""
    advice_with_file: str = ""
    """The advice with that file and key in place of "in Git", where it is about that field."""
    app: AppId | None = None
    """Set when it lies in a child app."""
    harmless: bool = False
    """Worth knowing, with nothing to do."""
    doubtful: bool = False
    """What could not be read decides whether waiting is right."""
    confidence: Confidence = Confidence.CONFIRMED
    asides: tuple[str, ...] = ()
    """The sentences of its detail and its advice that can wait for the thread. A rule marks them with `aside`."""

    # The rest is for linking.
    subject: str = ""
    """Causes with the same id and subject are one cause."""
    workloads: tuple[ObjectRef, ...] = ()
    """The app's own objects that it holds up."""
    path: tuple[ObjectRef, ...] = ()
    """From the first workload down to where the fault shows."""
    needs: tuple[ObjectRef, ...] = ()
    """Objects whose absence is the fault."""
    provides: tuple[ObjectRef, ...] = ()
    """Objects that are absent because of it. It takes the place of a finding that only `needs` one."""
    stage: Stage | None = None
    """Where it arose, if that is not its kind's usual stage."""
    condition: str = ""
    """The message of the Argo CD condition that it accounts for."""
    symptom: "Cause | None" = None
    """An earlier finding that this one explains and replaces."""
    leads: bool = False
    """It is the thing to change, though the other findings are true as well."""
    culprits: tuple[Culprit, ...] = ()
    setting: tuple[str, ...] = ()
    """The steps to the Application's own setting that is at fault."""

    @model_validator(mode="before")
    @classmethod
    def _lift_asides(cls, fields: object) -> object:
        return _with_asides_lifted(fields, fields.get("asides", ())) if isinstance(fields, dict) else fields

    def but(self, **fields: object) -> Self:
        return super().but(**_with_asides_lifted(fields, self.asides))

    @property
    def blamed_deploy(self) -> Change | None:
        """Its change, for all that must come out the same whether or not Git could be read."""
        return None if self.change and self.change.git_only else self.change

    @property
    def links(self) -> list[tuple[str, str]]:
        """To its line and its change, each with its label."""
        origin = self.origin
        line = [("Line" if origin.line else "File", origin.link)] if origin and origin.link else []
        return [*line, *(self.change.links if self.change else ())]


def _with_asides_lifted(fields: dict[str, object], known: Iterable[str]) -> dict[str, object]:
    texts = {name: text for name in ("detail", "advice") if isinstance(text := fields.get(name), str)}
    if not (marked := [each for text in texts.values() for each in asides_in(text)]):
        return fields
    return fields | {name: unmarked(text) for name, text in texts.items()} | {"asides": (*known, *marked)}


Risk = Literal["safe", "confirm", "destructive"]


class Fix(Model):
    """What a person is shown before they approve it."""

    id: str
    risk: Risk
    summary: str
    label: str = ""
    """For its button. Plain text."""
    objects: tuple[ObjectRef, ...] = ()
    changes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    command: str = ""
    """Does the same by hand."""


class WithheldFix(Model):
    """A fix that is not offered, and why."""

    id: str
    reason: str


class Diagnosis(Model):
    """The verdict on one app, with its causes and their fixes."""

    app: AppId
    cluster: str
    namespace: str
    taken_at: datetime
    link: str
    state: str
    verdict: Verdict
    verdict_reason: str = ""
    causes: tuple[Cause, ...] = ()
    fixes: tuple[Fix, ...] = ()
    unseen: tuple[str, ...] = ()
    impact: str = ""
    last_deploy: str = ""
    notes: tuple[str, ...] = ()
    chain: tuple[str, ...] = ()
    failing_container: tuple[str, str] | None = None
    """The names of the first cause's pod and container, if that one should have a log."""
    withheld: tuple[WithheldFix, ...] = ()
    """Fixes that would help, and that a guard refuses."""
    rollback: str = ""
    """Set while the app runs a rollback: by whom, for what fault, and whether auto-sync is off."""
    revisions: tuple[str, ...] = ()
    """Those that are live, one for each source."""
    images: tuple[str, ...] = ()
    """Those of its ready pods."""
    live: str = ""
    checked: str = ""
    """With `live`, what a healthy verdict rests on."""
