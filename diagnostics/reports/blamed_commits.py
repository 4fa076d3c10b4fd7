"""The commits whose blame is certain enough to tell their authors."""

from diagnostics.model.base import Model
from diagnostics.model.diagnosis import Confidence, Diagnosis, Verdict
from diagnostics.model.git import FieldOrigin, GitCommit
from diagnostics.model.identity import AppId
from diagnostics.model.labels import NO_LABELS, LabelsField
from diagnostics.views.facts import Facts


class PlacedApp(Model):
    """An app, with what a mute can match it by."""

    app: AppId
    project: str
    cluster: str
    labels: LabelsField = NO_LABELS


class BlamedCommit(Model):
    """A commit that renders have shown to bring a fault."""

    commit: GitCommit
    origin: FieldOrigin | None = None
    summary: str
    """The fault's."""
    apps: tuple[PlacedApp, ...]
    """The one that has the fault, and then the parent through which it was found, if any."""


def blamed_commits(facts: Facts, diagnosis: Diagnosis) -> tuple[BlamedCommit, ...]:
    return tuple(
        BlamedCommit(
            commit=change.commit,
            origin=cause.origin if cause.origin and cause.origin.confirmed and cause.origin.file else None,
            summary=cause.summary,
            apps=tuple(dict.fromkeys(map(_placed, (facts.of(cause.app), facts)))),
        )
        for cause in diagnosis.causes
        if diagnosis.verdict is Verdict.INTERVENE and cause.confidence is not Confidence.POSSIBLE
        if not (cause.harmless or cause.wait_until or cause.doubtful)
        if (change := cause.change) and change.commit and change.commit_confirmed and change.sure
    )


def _placed(facts: Facts) -> PlacedApp:
    return PlacedApp(
        app=facts.snapshot.app, project=facts.app.project, cluster=facts.app.cluster, labels=facts.app.labels
    )
