"""The answer to `history`."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import footer
from bot.render.block_kit.blocks import Block, Message, context, fit, section
from bot.render.block_kit.mrkdwn import escape, plain
from bot.render.reports.commits import commit_line
from diagnostics.analysis.versions import Version
from diagnostics.model.git import GitCommit
from diagnostics.reports.history import AUTO_SYNC, Deploy, HistoryReport
from diagnostics.reports.history_health import Standing
from diagnostics.reports.history_rollbacks import RepeatKind
from diagnostics.text.words import clock, code, count, listing, sentences
from handlers.commands.question import Question

_DEPLOYS_IN_CHANNEL = 5
_COMMITS_IN_CHANNEL = 3
_UNDEPLOYED = "🕓 In Git, not deployed yet"
_SIGNS = {
    Standing.HEALTHY: "✅",
    Standing.FAULTY: "❌",
    Standing.DOUBTFUL: "⚠️",
    Standing.UNDER_WAY: "⏳",
    Standing.UNKNOWN: "⚪",
}
_REPEATS = {RepeatKind.ROLLBACK: "↩️ *Rollback* to", RepeatKind.RETURN: "↩️ Back to", RepeatKind.AGAIN: "Re-sync of"}


def render_history(report: HistoryReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    name, waiting = plain(report.app.label), report.undeployed
    groups = [(_row(each, report.taken_at), each.commits, each.omitted) for each in report.deploys]
    title = f"*{name}* · " + ("its last deploys, newest first" if groups else "Argo CD has no deploy of it on record.")
    undeployed = [(_UNDEPLOYED, waiting.commits, waiting.total - len(waiting.commits))] if waiting.commits else []
    newest = [*undeployed, *groups[:_DEPLOYS_IN_CHANNEL]]
    blocks = [
        section(title, "⏳ A sync has been asked for, and has yet to start." * report.sync_is_queued),
        *(_with_commits(*group, report.taken_at, _COMMITS_IN_CHANNEL) for group in newest),
        *([context(escape(sentences(*report.unseen)))] if report.unseen else []),
        *footer(question, report.link, wording.age(report.taken_at, now)),
    ]
    shortened = [group for group in newest if len(group[1]) > _COMMITS_IN_CHANNEL]
    older = [[_with_commits(*group, report.taken_at)] for group in (*shortened, *groups[_DEPLOYS_IN_CHANNEL:])]
    whole = f"`argocd app history {plain(report.app.qualified)}` shows them all."
    details = Message(
        f"{'More history' if shortened else 'Older deploys'} of {name}",
        fit(older, "deploy", whole, total=len(older) + report.omitted),
    )
    return Message(f"History of {name}", blocks), details if older else None


def _row(deploy: Deploy, now: datetime) -> str:
    repeat, versions = deploy.repeat, _versions(deploy.versions)
    what = f"{versions} ({deploy.revision})" if versions and _adds_to(deploy) else versions or deploy.revision
    headline = sentences(_SIGNS[deploy.standing], _REPEATS[repeat.kind] if repeat else "", what or "A sync")
    origin = deploy.commit
    if repeat:
        origin = f"as deployed at {clock(repeat.at, now)}" if repeat.at and repeat.kind is not RepeatKind.AGAIN else ""
    details = " · ".join(filter(None, (sentences(clock(deploy.at, now) if deploy.at else "", _who(deploy)), origin)))
    lines = (f"{headline} · {deploy.state or deploy.outcome}", details, deploy.fault, deploy.remark)
    return escape("\n".join(filter(None, lines)))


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


def _with_commits(
    row: str, commits: Sequence[GitCommit], omitted: int, now: datetime, most: int | None = None
) -> Block:
    shown = commits[:most]
    left = omitted + len(commits) - len(shown)
    return section(row, *(commit_line(each, now) for each in shown), f"and {count(left, 'more commit')}" * bool(left))
