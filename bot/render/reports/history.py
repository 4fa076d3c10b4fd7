"""The answer to `history`."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import footer
from bot.render.block_kit.blocks import Block, Message, context, fit, section
from bot.render.block_kit.mrkdwn import escape, plain
from bot.render.report_wording.history import (
    SYNC_IS_QUEUED,
    UNDEPLOYED,
    deploy_row,
    history_title,
    more_commits,
    whole_history,
)
from bot.render.reports.commits import commit_line
from bot.render.reports.markup import MRKDWN
from diagnostics.model.git import GitCommit
from diagnostics.reports.history import HistoryReport
from diagnostics.text.words import sentences
from handlers.commands.question import Question

_DEPLOYS_IN_CHANNEL = 5
_COMMITS_IN_CHANNEL = 3


def render_history(report: HistoryReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    name, waiting = plain(report.app.label), report.undeployed
    groups = [(deploy_row(each, report.taken_at, MRKDWN), each.commits, each.omitted) for each in report.deploys]
    title = f"*{name}* · {history_title(report)}"
    undeployed = [(UNDEPLOYED, waiting.commits, waiting.total - len(waiting.commits))] if waiting.commits else []
    newest = [*undeployed, *groups[:_DEPLOYS_IN_CHANNEL]]
    blocks = [
        section(title, SYNC_IS_QUEUED * report.sync_is_queued),
        *(_with_commits(*group, report.taken_at, _COMMITS_IN_CHANNEL) for group in newest),
        *([context(escape(sentences(*report.unseen)))] if report.unseen else []),
        *footer(question, report.link, wording.age(report.taken_at, now)),
    ]
    shortened = [group for group in newest if len(group[1]) > _COMMITS_IN_CHANNEL]
    older = [[_with_commits(*group, report.taken_at)] for group in (*shortened, *groups[_DEPLOYS_IN_CHANNEL:])]
    whole = whole_history(plain(report.app.qualified))
    details = Message(
        f"{'More history' if shortened else 'Older deploys'} of {name}",
        fit(older, "deploy", whole, total=len(older) + report.omitted),
    )
    return Message(f"History of {name}", blocks), details if older else None


def _with_commits(
    row: str, commits: Sequence[GitCommit], omitted: int, now: datetime, most: int | None = None
) -> Block:
    shown = commits[:most]
    left = omitted + len(commits) - len(shown)
    return section(row, *(commit_line(each, now) for each in shown), more_commits(left))
