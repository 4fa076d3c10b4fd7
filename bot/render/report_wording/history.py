"""The words of `history`."""

from collections.abc import Sequence
from datetime import datetime

from bot.render.report_wording.markup import Markup
from diagnostics.analysis.versions import Version
from diagnostics.model.git import GitCommit
from diagnostics.reports.history import AUTO_SYNC, Deploy, HistoryReport
from diagnostics.reports.history_health import Standing
from diagnostics.reports.history_rollbacks import RepeatKind
from diagnostics.text.words import clock, code, count, listing, sentences, span

SYNC_IS_QUEUED = "⏳ A sync has been asked for, and has yet to start."
UNDEPLOYED = "🕓 In Git, not deployed yet"
_SIGNS = {
    Standing.HEALTHY: "✅",
    Standing.FAULTY: "❌",
    Standing.DOUBTFUL: "⚠️",
    Standing.UNDER_WAY: "⏳",
    Standing.UNKNOWN: "⚪",
}


def history_title(report: HistoryReport) -> str:
    return "its last deploys, newest first" if report.deploys else "Argo CD has no deploy of it on record."


def whole_history(app_name: str) -> str:
    return f"`argocd app history {app_name}` shows them all."


def about_commit(commit: GitCommit, now: datetime) -> str:
    """What follows its revision."""
    ago = f", {span(now - commit.date)} ago" if commit.date else ""
    return f"{code(commit.subject, 72)} by {code(commit.author, 40)}{ago}"


def more_commits(number: int) -> str:
    return f"and {count(number, 'more commit')}" if number else ""


def deploy_row(deploy: Deploy, now: datetime, markup: Markup) -> str:
    repeat, versions = deploy.repeat, _versions(deploy.versions)
    what = f"{versions} ({deploy.revision})" if versions and _adds_to(deploy) else versions or deploy.revision
    headline = sentences(_SIGNS[deploy.standing], _repeat(repeat.kind, markup) if repeat else "", what or "A sync")
    origin = deploy.commit
    if repeat:
        origin = f"as deployed at {clock(repeat.at, now)}" if repeat.at and repeat.kind is not RepeatKind.AGAIN else ""
    details = " · ".join(filter(None, (sentences(clock(deploy.at, now) if deploy.at else "", _who(deploy)), origin)))
    lines = (f"{headline} · {deploy.state or deploy.outcome}", details, deploy.fault, deploy.remark)
    return markup.sentence("\n".join(filter(None, lines)))


def _who(deploy: Deploy) -> str:
    if deploy.approved_by:
        return f"by me, approved by {code(deploy.approved_by, 100)}"
    if deploy.started_by == AUTO_SYNC:
        return f"by {AUTO_SYNC}"
    return f"by {code(deploy.started_by, 60)}" if deploy.started_by else ""


def _versions(versions: Sequence[Version]) -> str:
    """Images that share a tag are said once."""
    names: dict[str, str] = {}
    for each in versions:
        names.setdefault(each.tag, each.name)
    return listing((code(sentences(name, tag), 60) for tag, name in names.items()), 2)


def _adds_to(deploy: Deploy) -> bool:
    """A chart's revision is its version."""
    return bool(deploy.revision) and all(deploy.revision != code(each.tag) for each in deploy.versions)


def _repeat(kind: RepeatKind, markup: Markup) -> str:
    return {
        RepeatKind.ROLLBACK: f"↩️ {markup.bold('Rollback')} to",
        RepeatKind.RETURN: "↩️ Back to",
        RepeatKind.AGAIN: "Re-sync of",
    }[kind]
