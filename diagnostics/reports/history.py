"""An app's recent deploys and, from a listed repository, the commits to its files that each brought."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from diagnostics.analysis.changed_values import change_read, changed_settings
from diagnostics.analysis.unseen import unseen_reads
from diagnostics.analysis.versions import Version, changed_versions, image_versions, pinned_versions
from diagnostics.model.base import Model
from diagnostics.model.doc import Doc
from diagnostics.model.git import MOST_DEPLOYS, AppCommits, GitCommit, RangeGap
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Outcome, Read, Topic
from diagnostics.reports.history_health import DeployHealth, Standing, past_health, present_health
from diagnostics.reports.history_rollbacks import Repeat, RepeatKind, repeat_of
from diagnostics.rules.argo_cd.dry_runs import what_a_dry_run_erased
from diagnostics.text.words import code_list, count, listing, sentences
from diagnostics.views.application import Application
from diagnostics.views.commit import commit_of, commits_of
from diagnostics.views.dry_runs import REBUILT
from diagnostics.views.facts import Facts
from diagnostics.views.git import listed
from diagnostics.views.operation import Operation
from diagnostics.views.revisions import is_same_deploy, revision_label, revisions_of
from diagnostics.views.rollback import APPROVERS

MOST_RENDERED = 5
"""Of the newest rows. An old revision is seldom in Argo CD's cache, and its render holds up those of other apps."""
AUTO_SYNC = "auto-sync"
_UNRECORDED = "sync"
_GAPS = {
    RangeGap.GONE: "the Git host no longer has a revision, as after a force-push",
    RangeGap.SHALLOW: "the Git host has only the newer part of the history",
    RangeGap.UNRELATED: "a revision does not follow from the one before, as after a force-push or a change of source",
    RangeGap.TOO_OLD: "too many commits have been made since",
}


class Deploy(Model):
    """One row of `history`."""

    revision: str
    at: datetime | None
    outcome: str
    """synced, failed or running. Argo CD records that a sync ended, not that the app became healthy."""
    commit: str = ""
    """The deployed one. Empty where Git has shown the app's own."""
    started_by: str = ""
    commits: tuple[GitCommit, ...] = ()
    """Those that it brought to the app's files, newest first."""
    omitted: int = 0
    remark: str = ""
    versions: tuple[Version, ...] = ()
    """Those that differ from the deploy before."""
    standing: Standing = Standing.UNKNOWN
    state: str = ""
    """Its standing in words."""
    fault: str = ""
    repeat: Repeat | None = None
    approved_by: str = ""
    """Of the bot's own sync or rollback, while Argo CD keeps its record."""


class HistoryReport(Model):
    """The answer to `history`."""

    app: AppId
    taken_at: datetime
    link: str
    deploys: tuple[Deploy, ...]
    """Newest first."""
    omitted: int = 0
    unseen: tuple[str, ...] = ()
    undeployed: AppCommits = AppCommits()
    """On the branches that it tracks."""
    sync_is_queued: bool = False


@dataclass(frozen=True)
class _Sync:
    """An entry of Argo CD's history, or the last sync where that is in none."""

    key: str
    """Among the steps that Git is asked for."""
    record: Doc
    earlier: Sequence[Doc]
    """The deploys before it, oldest first."""

    @property
    def previous(self) -> Doc:
        return self.earlier[-1] if self.earlier else Doc()


def report_history(facts: Facts) -> HistoryReport:
    app, entries = facts.app, facts.app.deploys
    syncs = [_Sync(str(each.number("id")), each, entries[:index]) for index, each in enumerate(entries)]
    syncs = syncs[::-1][:MOST_DEPLOYS]
    unrecorded = _unrecorded_sync(app)
    if unrecorded is not None:
        syncs.insert(0, _Sync(_UNRECORDED, unrecorded, entries))
    rows = [_row(facts, sync) for sync in syncs]
    found = _read_git(facts, unrecorded or Doc()) if rows else Doc()
    steps = {key: AppCommits.model_validate(step) for key, step in (found.get("steps") or {}).items()}
    rows = [
        _with_commits(facts, row, steps[sync.key], sync.previous, sync.record) if sync.key in steps else row
        for sync, row in zip(syncs, rows, strict=True)
    ]
    # What is read after this shows its gaps in the rows.
    unseen = (*unseen_reads(facts), *what_a_dry_run_erased(facts), *_lacking(steps, found.texts("gaps")))
    rows = _with_health(facts, syncs, _with_versions(facts, syncs, _with_repeats(facts, syncs, rows)))
    return HistoryReport(
        app=facts.snapshot.app,
        taken_at=facts.now,
        link=facts.snapshot.link,
        deploys=tuple(rows),
        omitted=max(0, len(entries) - MOST_DEPLOYS),
        unseen=(*unseen, *_unread_versions(facts, syncs)),
        undeployed=steps.get("branch", AppCommits()),
        sync_is_queued=app.sync_is_queued,
    )


def _unrecorded_sync(app: Application) -> Doc | None:
    """Argo CD's history holds only the whole syncs that succeeded."""
    operation = app.operation
    record = operation.doc["syncResult"] or operation.doc["operation.sync"]
    is_partial = operation.doc["operation.sync.resources"] and not operation.is_self_heal
    return record if operation.running or operation.failed or (is_partial and operation.phase) else None


def _row(facts: Facts, sync: _Sync) -> Deploy:
    record, operation = sync.record, facts.app.operation
    if sync.key == _UNRECORDED:
        at, initiator = operation.started, operation.doc["operation.initiatedBy"]
        outcome = "running" if operation.running else "failed" if operation.failed else "synced"
    else:
        at, initiator, outcome = record.time("deployedAt"), record["initiatedBy"], "synced"
    return Deploy(
        revision=revision_label(revisions_of(record)) if revisions_of(record) else "",
        at=at,
        outcome=outcome,
        commit=commits_of(facts, record),
        started_by=AUTO_SYNC if initiator.flag("automated") else initiator.text("username"),
    )


def _with_repeats(facts: Facts, syncs: Sequence[_Sync], rows: Sequence[Deploy]) -> list[Deploy]:
    operation, marked = facts.app.operation, []
    for sync, row in zip(syncs, rows, strict=True):
        # A dry run may have put its own request in the place of the last sync's.
        is_last = sync is syncs[0] and operation.revisions == revisions_of(sync.record)
        repeat = repeat_of(facts, sync.record, sync.earlier, automated=row.started_by == AUTO_SYNC, is_last=is_last)
        # Git's account of a repeat says less than the repeat itself.
        remark = "" if repeat and not row.commits else row.remark
        marked.append(row.but(repeat=repeat, remark=remark, approved_by=operation.info(APPROVERS) if is_last else ""))
    return marked


def _with_versions(facts: Facts, syncs: Sequence[_Sync], rows: Sequence[Deploy]) -> list[Deploy]:
    """A row has the versions that differ from the deploy before. The oldest has those that the next ones left."""
    changes = [
        changed_versions(facts, sync.previous, sync.record, render=index < MOST_RENDERED) if sync.earlier else []
        for index, sync in enumerate(syncs)
    ]
    versions = [[Version(name=each.name, tag=each.after) for each in changed] for changed in changes]
    if syncs and not syncs[-1].earlier:
        left = {each.name: each.before for changed in changes for each in changed}
        is_known = all(_shows_every_version(facts, sync, index) for index, sync in enumerate(syncs[:-1]))
        versions[-1] = pinned_versions(syncs[-1].record) or [
            Version(name=name, tag=tag) for name, tag in left.items() if tag and is_known
        ]
        if len(syncs) == 1 and rows[0].outcome == "synced" and facts.app.sync == "Synced" and not versions[0]:
            versions[0] = image_versions(facts.app.doc.texts("status.summary.images"))
    return [row.but(versions=tuple(each)) for row, each in zip(rows, versions, strict=True)]


def _shows_every_version(facts: Facts, sync: _Sync, index: int) -> bool:
    if revisions_of(sync.previous) == revisions_of(sync.record):
        return True
    compared = facts.asked.get(_comparison(sync))
    return index < MOST_RENDERED and compared is not None and compared.seen


def _unread_versions(facts: Facts, syncs: Sequence[_Sync]) -> list[str]:
    readings = (facts.asked.get(_comparison(sync)) for sync in syncs[:MOST_RENDERED])
    failed = sum(bool(each and each.missed and each.outcome is not Outcome.PENDING) for each in readings)
    return [f"Argo CD could not render {count(failed, 'deploy')}, so image versions may be missing."] * bool(failed)


def _comparison(sync: _Sync) -> Read:
    return change_read(revisions_of(sync.previous), revisions_of(sync.record))


def _with_health(facts: Facts, syncs: Sequence[_Sync], rows: Sequence[Deploy]) -> list[Deploy]:
    judged: list[Deploy] = []
    ended, is_undone, later = None, False, Doc()
    for sync, row in zip(syncs, rows, strict=True):
        if sync.key == _UNRECORDED:
            health = _progress(facts.app.operation)
        else:
            health = past_health(facts, sync.record, ended) if judged else present_health(facts)
        # Each sync of what a rollback left was rolled back, but not the deploy that it went back to.
        if judged and not is_same_deploy(later, sync.record):
            newer = judged[-1]
            is_undone = newer.outcome == "synced" and bool(newer.repeat and newer.repeat.kind is not RepeatKind.AGAIN)
        if is_undone:
            is_faulty = health.standing is Standing.FAULTY
            health = DeployHealth(
                Standing.FAULTY if is_faulty else Standing.DOUBTFUL, f"{health.words}, " * is_faulty + "rolled back"
            )
        judged.append(row.but(standing=health.standing, state=health.words, fault=health.fault))
        ended, later = sync.record.time("deployStartedAt") or row.at, sync.record
    return judged


def _progress(operation: Operation) -> DeployHealth:
    """How far a sync has come that is in no history."""
    applied = sum(step.applied and not step.hook_type for step in operation.steps)
    done = f"{count(applied, 'object') if applied else 'no object'} applied"
    if operation.phase == "Terminating":
        return DeployHealth(Standing.DOUBTFUL, "being terminated")
    if operation.running:
        is_retry = operation.between_attempts or operation.doc.number("retryCount")
        return DeployHealth(Standing.UNDER_WAY, "failed, being retried" if is_retry else "syncing now")
    if not operation.failed:
        return DeployHealth(words=f"partial sync, {done}")
    how = "timed out" if operation.timed_out else "terminated" if operation.terminated else "failed"
    # A retry starts its list of objects anew, and a record that a dry run erased has none.
    is_whole = applied or not (operation.doc.number("retryCount") or operation.doc.flag(REBUILT))
    return DeployHealth(Standing.FAULTY, f"{how}, {done}" if is_whole else how)


def _read_git(facts: Facts, unfinished: Doc) -> Doc:
    app = facts.app
    if not any(listed(facts, each.text("repoURL")) for each in app.authored_sources if not each["chart"]):
        return Doc()
    read = Read(
        topic=Topic.APP_COMMITS,
        history_id=app.deploys[-1].number("id") if app.deploys else None,
        after=tuple(revisions_of(unfinished)),
        # A commit that changes no manifest is never synced, and leaves nothing to deploy.
        before=tuple(app.revisions) if app.sync == "Synced" else (),
    )
    with facts.optionally():
        return facts.doc(read)


def _with_commits(facts: Facts, deploy: Deploy, found: AppCommits, earlier: Doc, holder: Doc) -> Deploy:
    if found.gap:
        return deploy.but(remark="Went back to an earlier revision." * (found.gap is RangeGap.BACKWARDS))
    if found.is_first:
        files = "The oldest deploy on record." + " The last change before it:" * bool(found.commits)
    elif found.commits:
        files = ""
    else:
        files = f"Changed none of its files{' that I can read' * bool(found.unlisted)}."
    changed = changed_settings(earlier, holder)
    names = code_list((each.path for each in changed if each.path), 2) or "settings"
    return deploy.but(
        commit="; ".join(str(each) for index in found.unlisted if (each := commit_of(facts, holder, index))),
        commits=found.commits,
        omitted=found.total - len(found.commits),
        remark=sentences(files, f"The Application's {names} changed." * bool(changed)),
    )


def _lacking(steps: dict[str, AppCommits], gaps: list[str]) -> list[str]:
    """At most one sentence on the ranges that could not be read, and one on files that may count too."""
    ranges = {key: _GAPS[step.gap] for key, step in steps.items() if step.gap in _GAPS}
    which = "which commits are not deployed yet" if [*ranges] == ["branch"] else "the commits of every deploy"
    found = [f"I cannot list {which}: {why}." for why in [*ranges.values()][-1:]]
    return found + [f"Other commits may have changed it too: {listing(gaps, 2)}."] * bool(gaps)
