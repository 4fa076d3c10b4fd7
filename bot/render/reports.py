"""Diff, history and status for Slack."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.actions import ask, check_again, footer
from bot.render.blocks import Block, Message, context, fit, section
from bot.render.commits import commit_line
from bot.render.mrkdwn import escape, plain, preformatted
from diagnostics.fleet.status import AppSummary, StatusReport
from diagnostics.model.git import GitCommit
from diagnostics.reports.diff import DiffReport
from diagnostics.reports.history import Deploy, HistoryReport
from diagnostics.text.words import code, code_list, count, cut, listing, sentences, span
from diagnostics.views.differences import FieldChange, ObjectDiff
from handlers.commands.question import Question, Verb

SHOWN_IN_CHANNEL = 5
_COMMITS_IN_CHANNEL = 3
_MOST_STATUS_ROWS = 35
_ACTIONS = {"create": "is in Git, but not in the cluster.", "prune": "is in the cluster, but no longer in Git."}
_UNDEPLOYED = "🕓 In Git, not deployed yet"
_OUTCOMES = {"synced": "✅", "failed": "❌", "running": "⏳"}


def render_diff(report: DiffReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    name = plain(report.app.label)
    which = code_list((item.ref for item in report.objects), 3) if report.total == len(report.objects) else ""
    lines = [f"*{name}* · {escape(report.summary)}", escape(which), *map(escape, report.unseen)]
    headline = Message(f"{name}: {escape(report.summary)}", [section(*lines), *_footer(report, question, now)])
    if not report.objects:
        return headline, None
    whole = f"`argocd app diff {plain(report.app.qualified)}` shows them all."
    blocks = fit(
        [[_object_diff(item, report.taken_at)] for item in report.objects], "object", whole, total=report.total
    )
    legend = "`-` is the cluster, `+` is Git"
    if any(change.hidden for item in report.objects for change in item.changes):
        legend += f". Values that could be secret are hidden: {whole}"
    return headline, Message(f"Diff of {name}", [context(legend), *blocks])


def _object_diff(item: ObjectDiff, now: datetime) -> Block:
    title = escape(code(item.ref))
    if not item.changes:
        return section(f"{title} {_ACTIONS.get(item.action, 'differs in a way that I cannot show.')}")
    lines = []
    for change in item.changes:
        if change.live == change.desired:
            lines.append(f"{change.path}: differs in a hidden value")
        else:
            lines.append(change.path)
            for sign, value in (("-", change.live), ("+", change.desired)):
                lines += [f"{sign} {line}" for line in cut(value, 600).split("\n")] if value is not None else []
        lines += _written_by(change, now)
    omitted = f"and {count(item.omitted, 'more field')}" if item.omitted else ""
    return section(title, preformatted("\n".join(lines), 2000), omitted)


def _written_by(change: FieldChange, now: datetime) -> list[str]:
    written = (
        f"live value by {change.writer.described(now).replace('`', '')}"
        if change.writer and change.live is not None
        else ""
    )
    remarks = "; ".join(filter(None, ("changed in Git" if change.changed_in_git else "", written)))
    return [f"  ({remarks})"] if remarks else []


def render_history(report: HistoryReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    name = plain(report.app.label)
    rows = [_deploy_row(deploy, report.taken_at) for deploy in report.deploys]
    title = f"*{name}* · " + ("its last deploys, newest first" if rows else "Argo CD has no deploy of it on record.")
    unseen, waiting = [*map(escape, report.unseen)], report.undeployed
    groups = [(row, each.commits, each.omitted) for row, each in zip(rows, report.deploys, strict=True)]
    undeployed = [(_UNDEPLOYED, waiting.commits, waiting.total - len(waiting.commits))] if waiting.commits else []
    newest = [*undeployed, *groups[:SHOWN_IN_CHANNEL]]
    if undeployed or any(each.commits or each.remark for each in report.deploys):
        body = [section(title), *(_with_commits(*group, report.taken_at, _COMMITS_IN_CHANNEL) for group in newest)]
        body += [context(*unseen)] if unseen else []
    else:
        body = [section(title, *rows[:SHOWN_IN_CHANNEL], *unseen)]
    blocks = [*body, *_footer(report, question, now)]
    shortened = [group for group in newest if len(group[1]) > _COMMITS_IN_CHANNEL]
    older = [[_with_commits(*group, report.taken_at)] for group in (*shortened, *groups[SHOWN_IN_CHANNEL:])]
    whole = f"`argocd app history {plain(report.app.qualified)}` shows them all."
    details = Message(
        f"{'More history' if shortened else 'Older deploys'} of {name}",
        fit(older, "deploy", whole, total=len(older) + report.omitted),
    )
    return Message(f"History of {name}", blocks), details if older else None


def _deploy_row(deploy: Deploy, now: datetime) -> str:
    when = f"{span(now - deploy.at)} ago" if deploy.at else ""
    outcome = sentences("running, begun" if deploy.outcome == "running" and when else deploy.outcome, when)
    starter = f"started by {code(deploy.started_by, 60)}" if deploy.started_by else ""
    what = sentences(_OUTCOMES[deploy.outcome], deploy.revision, deploy.commit)
    row = " · ".join(filter(None, (what, outcome, starter)))
    return escape("\n".join(filter(None, (row, deploy.remark))))


def _with_commits(
    row: str, commits: Sequence[GitCommit], omitted: int, now: datetime, most: int | None = None
) -> Block:
    shown = commits[:most]
    left = omitted + len(commits) - len(shown)
    return section(row, *(commit_line(each, now) for each in shown), f"and {count(left, 'more commit')}" * bool(left))


def _footer(report: DiffReport | HistoryReport, question: Question, now: datetime) -> list[Block]:
    return footer(question, report.link, wording.age(report.taken_at, now))


def render_status(report: StatusReport, question: Question, _: datetime) -> tuple[Message, Message | None]:
    scope = f" in {escape(code(report.scope, 80))}" if report.scope else ""
    troubled = report.troubled
    if report.unseen and not troubled:
        title = f"⚪ I can't tell for all. Of the {count(report.total, 'app')}{scope} that I see, none is in trouble."
    elif not report.total:
        title = "I see no app that you may ask about. If there are some, my token lacks `applications, get`."
    elif not troubled:
        title = f"🟢 Argo CD reports no trouble with the {count(report.total, 'app')}{scope}."
    else:
        verb = "needs" if len(troubled) == 1 else "need"
        title = f"*{len(troubled):,} of {count(report.total, 'app')}{scope} {verb} a look*"
    groups = report.by_cause
    numbers = {summary.app: number for number, summary in enumerate(troubled)}
    overview = [
        _cause_row(cause, apps, numbers[apps[0].app]) for cause, apps in list(groups.items())[:SHOWN_IN_CHANNEL]
    ]
    blocks = [section(title, *map(escape, report.unseen), accessory=check_again(question)), *overview]
    if len(troubled) == len(overview):
        return Message(title, blocks), None
    rows = [
        [
            *([context(_cause_label(cause, apps))] if summary is apps[0] else []),
            _status_row(summary, numbers[summary.app]),
        ]
        for cause, apps in groups.items()
        for summary in apps[:_MOST_STATUS_ROWS]
    ]
    details = fit(rows, "app", "Name a project or cluster to narrow it down.", total=len(troubled))
    more = (
        f"{count(len(groups) - len(overview), 'more cause')}, and each app, follow"
        if len(groups) > len(overview)
        else "Each app follows"
    )
    return Message(title, [*blocks, context(more)]), Message(f"The {len(troubled):,} apps", details)


def _cause_label(cause: str, apps: list[AppSummary]) -> str:
    return f"{f'`{cause}`' if cause else 'Not diagnosed'} · {count(len(apps), 'app')}"


def _cause_row(cause: str, apps: list[AppSummary], index: int) -> Block:
    first = apps[0]
    if len(apps) == 1:
        return _status_row(first, index, f"`{cause}`" if cause else "")
    names = listing((f"*{plain(summary.app.label)}*" for summary in apps), 4)
    example = f"{plain(first.app.label)}: {escape(first.cause_summary)}" if cause else ""
    button = ask(f"Why {cut(first.app.label, 30)}?", Verb.WHY, first.app, index)
    return section(f"{_cause_label(cause, apps)}: {names}", example, accessory=button)


def _status_row(summary: AppSummary, index: int, label: str = "") -> Block:
    line = f"*{plain(summary.app.label)}* on {plain(summary.cluster)} · {', '.join(summary.troubles)}"
    why = ask("Why?", Verb.WHY, summary.app, index)
    return section(" · ".join(filter(None, (label, line))), escape(summary.cause_summary), accessory=why)
