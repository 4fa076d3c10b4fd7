"""An app's recent deploys and, from a listed repository, the commits to its files that each brought."""

from datetime import datetime

from diagnostics.analysis.changed_values import changed_settings
from diagnostics.analysis.unseen import unseen_reads
from diagnostics.model.base import Model
from diagnostics.model.doc import Doc
from diagnostics.model.git import MOST_DEPLOYS, AppCommits, GitCommit, RangeGap
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Read, Topic
from diagnostics.rules.argo_cd.dry_runs import what_a_dry_run_erased
from diagnostics.text.words import code_list, listing, sentences
from diagnostics.views.commit import commit_of, commits_of
from diagnostics.views.facts import Facts
from diagnostics.views.git import listed
from diagnostics.views.revisions import revision_label, revisions_of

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


def report_history(facts: Facts) -> HistoryReport:
    recorded, operation = facts.app.deploys[::-1], facts.app.operation
    rows = [
        (
            str(entry.number("id")),
            entry,
            _deploy(facts, entry, entry.time("deployedAt"), "synced", entry["initiatedBy"]),
        )
        for entry in recorded[:MOST_DEPLOYS]
    ]
    result = Doc()
    # Argo CD's history holds only the syncs that succeeded.
    if is_unfinished := operation.running or operation.failed:
        outcome = "running" if operation.running else "failed"
        result = operation.doc["syncResult"] or operation.doc["operation.sync"]
        initiator = operation.doc["operation.initiatedBy"]
        rows.insert(0, ("sync", result, _deploy(facts, result, operation.started, outcome, initiator)))
    found = _read_git(facts, result) if rows else Doc()
    steps = {key: AppCommits.model_validate(step) for key, step in (found.get("steps") or {}).items()}
    previous = [*recorded[0 if is_unfinished else 1 :], Doc()]
    deploys = [
        _with_commits(facts, deploy, steps[key], earlier, holder) if key in steps else deploy
        for (key, holder, deploy), earlier in zip(rows, previous, strict=False)
    ]
    return HistoryReport(
        app=facts.snapshot.app,
        taken_at=facts.now,
        link=facts.snapshot.link,
        deploys=tuple(deploys),
        omitted=max(0, len(recorded) - MOST_DEPLOYS),
        unseen=(*unseen_reads(facts), *what_a_dry_run_erased(facts), *_lacking(steps, found.texts("gaps"))),
        undeployed=steps.get("branch", AppCommits()),
    )


def _deploy(facts: Facts, holder: Doc, at: datetime | None, outcome: str, initiator: Doc) -> Deploy:
    return Deploy(
        revision=revision_label(revisions_of(holder)),
        at=at,
        outcome=outcome,
        commit=commits_of(facts, holder),
        started_by="auto-sync" if initiator.flag("automated") else initiator.text("username"),
    )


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
