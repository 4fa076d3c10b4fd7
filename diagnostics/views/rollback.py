"""The rollback that an app runs, whether the bot made it or a person did."""

from dataclasses import dataclass

from diagnostics.model.diagnosis import ChangedValue
from diagnostics.model.doc import Doc
from diagnostics.text.words import code, sentences
from diagnostics.views.application import Application
from diagnostics.views.pause import Pause, pause_of
from diagnostics.views.revisions import SEAL, is_same_deploy, revision_label, revisions_of, sources_of

APPROVERS, INSTEAD_OF, FAULT, VERSION = "Approved in Slack by", "Rolled back from", "Rolled back for", "Rolled back to"
"""The names of what a sync's record in Argo CD is given."""


@dataclass(frozen=True, kw_only=True)
class RolledBack:
    """The rollback that an app runs."""

    good: Doc
    """The deploy that runs now."""
    bad: Doc
    """The one before it, which lacks a sync that failed."""
    revisions: list[str]
    """Those that the app was rolled back from."""
    seal: str
    """Of the settings that it was rolled back from."""
    by: str = ""
    fault: str = ""
    suspects: tuple[ChangedValue, ...] = ()


def rollback_of(app: Application) -> RolledBack | None:
    """None once the cluster and Git agree again, or something else has been deployed."""
    if app.sync == "Synced" or not app.deploys:
        return None
    pause, operation = pause_of(app), app.operation
    left = operation.info(INSTEAD_OF).split() if operation.phase == "Succeeded" else []
    *earlier, last = app.deploys
    is_repeat = any(is_same_deploy(each, last) for each in earlier)
    if not left and not (is_repeat and (pause or app.target_was_rolled_back or _went_back_on_a_branch(app))):
        return None
    if pause:
        return rollback_noted_in(app, pause)
    bad = earlier[-1] if earlier else Doc()
    return RolledBack(
        good=last,
        bad=bad,
        revisions=left or revisions_of(bad),
        seal=bad.text(SEAL),
        by=operation.info(APPROVERS) if left else last.text("initiatedBy.username"),
        fault=operation.info(FAULT) if left else "",
    )


def rollback_noted_in(app: Application, pause: Pause) -> RolledBack:
    bad, good = [Doc(), Doc(), *app.deploys][-2:]
    known = {"by": pause.by, "fault": pause.fault.summary, "seal": pause.seal}
    return RolledBack(good=good, bad=bad, revisions=list(pause.revisions), suspects=pause.fault.suspects, **known)


def _went_back_on_a_branch(app: Application) -> bool:
    """A branch only moves forward, so the return of an earlier commit was no ordinary sync."""
    before, last = app.deploys[-2:]
    targets = [[source.text("targetRevision") for source in sources_of(each)] for each in (before, last)]
    return targets[0] == targets[1] and revisions_of(before) != revisions_of(last) != app.revisions


def who_rolled_back(app: Application, rollback: RolledBack) -> str:
    by = f" by {code(rollback.by)}" if rollback.by else ""
    off = "" if app.auto_sync else ", and auto-sync is off"
    good = revisions_of(rollback.good)
    to = "its earlier settings" if good == rollback.revisions else revision_label(good)
    if app.operation.revisions == good and (version := app.operation.info(VERSION)):
        to = code(version, 40)
    return f"It was rolled back to {to}{by}{off}."


def why_rolled_back(rollback: RolledBack) -> str:
    return f"The fault was this: {rollback.fault}" if rollback.fault else ""


def rollback_in_words(app: Application) -> str:
    rollback = rollback_of(app)
    return sentences(who_rolled_back(app, rollback), why_rolled_back(rollback)) if rollback else ""
