"""The answer to `status`."""

from collections.abc import Sequence
from datetime import datetime

from bot.render.block_kit import menus
from bot.render.block_kit.actions import ask, check_again
from bot.render.block_kit.blocks import Block, Message, actions, context, fit, section
from bot.render.block_kit.mrkdwn import escape, plain
from bot.render.report_wording.status import (
    app_names,
    apps_line,
    cause_label,
    like_apps,
    like_waits,
    needing_nobody,
    status_title,
)
from bot.render.reports.markup import MRKDWN
from diagnostics.fleet.status import AppSummary, StatusReport
from diagnostics.text.words import count, cut
from handlers.commands.question import Question, Verb

SHOWN_IN_CHANNEL = 5
_NAMES_IN_CHANNEL = 3
_WAITS_IN_CHANNEL = 3
_NAMES_IN_THREAD = 20
_MOST_IN_MENU = 15


def render_status(report: StatusReport, question: Question, _: datetime) -> tuple[Message, Message | None]:
    title, causes = status_title(report, MRKDWN), list(report.by_cause.values())
    waits = like_waits(report)
    blocks = [
        section(title, *map(escape, report.unseen), accessory=check_again(question)),
        *(_cause_row(apps, index) for index, apps in enumerate(causes[:SHOWN_IN_CHANNEL])),
        *_in_order(report, waits[:_WAITS_IN_CHANNEL], _NAMES_IN_CHANNEL),
        *_menu([*report.deploying, *report.waiting]),
    ]
    more_troubled = len(report.troubled) > len(causes[:SHOWN_IN_CHANNEL])
    more_in_order = len(waits) > _WAITS_IN_CHANNEL or any(
        len(apps) > _NAMES_IN_CHANNEL for apps in (report.deploying, *waits)
    )
    if not more_troubled and not more_in_order:
        return Message(title, blocks), None
    tail = _in_order(report, waits, _NAMES_IN_THREAD) if more_in_order else []
    rows = [row for apps in causes for row in _thread_rows(apps)] if more_troubled else []
    details = fit(rows, "row", "Name a project or cluster to narrow it down.", tail=tail)
    unshown = len(causes[SHOWN_IN_CHANNEL:])
    more = f"{count(unshown, 'more cause')}, and more of the apps, follow" if unshown else "More of the apps follow"
    return Message(title, [*blocks, context(more)]), Message("More of the status", details)


def _cause_row(apps: Sequence[AppSummary], index: int) -> Block:
    first = apps[0]
    if len(apps) == 1:
        return _apps_row(apps, index, f"`{first.cause}`" if first.cause else "")
    example = escape(first.cause_summary)
    if any(each.cause_summary != first.cause_summary for each in apps):
        example = f"In {plain(first.app.label)}: {example}"
    button = ask(f"Why {cut(first.app.label, 30)}?", Verb.WHY, first.app, index)
    return section(f"{cause_label(apps)}: {app_names(apps, _NAMES_IN_CHANNEL, MRKDWN)}", example, accessory=button)


def _thread_rows(apps: Sequence[AppSummary]) -> list[list[Block]]:
    rows = [[_apps_row(each, index)] for index, each in enumerate(like_apps(apps))]
    return [[context(cause_label(apps)), *rows[0]], *rows[1:]]


def _apps_row(apps: Sequence[AppSummary], index: int, label: str = "") -> Block:
    first, line = apps[0], apps_line(apps, _NAMES_IN_THREAD, MRKDWN)
    why = ask("Why?", Verb.WHY, first.app, index) if len(apps) == 1 else _choices(apps)[-1]
    return section(" · ".join(filter(None, (label, line))), escape(first.cause_summary), accessory=why)


def _in_order(report: StatusReport, waits: Sequence[Sequence[AppSummary]], most: int) -> list[Block]:
    return [section(*lines) for lines in needing_nobody(report, waits, most, MRKDWN)]


def _menu(apps: Sequence[AppSummary]) -> list[Block]:
    if len(apps) == 1:
        return [actions(ask(f"Why {cut(apps[0].app.label, 30)}?", Verb.WHY, apps[0].app, 0))]
    return [actions(*_choices(apps))] if apps else []


def _choices(apps: Sequence[AppSummary]) -> list[Block]:
    buttons = [ask(each.app.label, Verb.WHY, each.app, index) for index, each in enumerate(apps[:_MOST_IN_MENU])]
    return menus.select("Why?", buttons)
