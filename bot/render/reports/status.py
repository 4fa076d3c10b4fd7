"""The answer to `status`."""

from collections.abc import Callable, Sequence
from datetime import datetime

from bot.render.block_kit import menus
from bot.render.block_kit.actions import ask, check_again
from bot.render.block_kit.blocks import Block, Message, actions, context, fit, section
from bot.render.block_kit.mrkdwn import escape, plain
from diagnostics.fleet.status import AppSummary, StatusReport
from diagnostics.text.words import code, count, cut, listing, sentences, span
from handlers.commands.question import Question, Verb

SHOWN_IN_CHANNEL = 5
_NAMES_IN_CHANNEL = 3
_WAITS_IN_CHANNEL = 3
_NAMES_IN_THREAD = 20
_MOST_IN_MENU = 15


def render_status(report: StatusReport, question: Question, _: datetime) -> tuple[Message, Message | None]:
    title, causes = _title(report), list(report.by_cause.values())
    waits = _grouped(report.waiting, lambda each: each.cause or _state(each))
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


def _title(report: StatusReport) -> str:
    apps = count(report.total, "app") + (f" in {escape(code(report.scope, 80))}" if report.scope else "")
    if troubled := len(report.troubled):
        return f"🔴 *{troubled:,} of {apps} {'needs' if troubled == 1 else 'need'} a look*"
    if report.unseen:
        return f"⚪ I can't tell for all. I see {apps}, and no trouble there."
    if not report.total:
        return "I see no app that you may ask about. If there are some, my token lacks `applications, get`."
    if report.deploying or report.waiting:
        is_sure = all(each.cause for _, each in report.listed)
        return f"*{'Nothing needs a look' if is_sure else 'No trouble seen so far'}* · {apps}"
    return f"🟢 Argo CD reports no trouble with {'the' if report.total == 1 else 'any of the'} {apps}."


def _cause_row(apps: Sequence[AppSummary], index: int) -> Block:
    first = apps[0]
    if len(apps) == 1:
        return _apps_row(apps, index, f"`{first.cause}`" if first.cause else "")
    example = escape(first.cause_summary)
    if any(each.cause_summary != first.cause_summary for each in apps):
        example = f"In {plain(first.app.label)}: {example}"
    button = ask(f"Why {cut(first.app.label, 30)}?", Verb.WHY, first.app, index)
    return section(f"{_cause_label(apps)}: {_names(apps, _NAMES_IN_CHANNEL)}", example, accessory=button)


def _cause_label(apps: Sequence[AppSummary]) -> str:
    return f"{f'`{apps[0].cause}`' if apps[0].cause else 'Not diagnosed'} · {count(len(apps), 'app')}"


def _thread_rows(apps: Sequence[AppSummary]) -> list[list[Block]]:
    """Apps of which the same is to be said share a row."""
    alike = _grouped(apps, lambda each: each.cause_summary or _state(each))
    rows = [[_apps_row(each, index)] for index, each in enumerate(alike)]
    return [[context(_cause_label(apps)), *rows[0]], *rows[1:]]


def _apps_row(apps: Sequence[AppSummary], index: int, label: str = "") -> Block:
    first, clusters = apps[0], dict.fromkeys(each.cluster for each in apps)
    names = f"{_names(apps, _NAMES_IN_THREAD)} on {listing(map(plain, clusters), 2)}"
    state = _state(first) if all(each.troubles == first.troubles for each in apps) else ""
    why = ask("Why?", Verb.WHY, first.app, index) if len(apps) == 1 else _choices(apps)[-1]
    return section(" · ".join(filter(None, (label, names, state))), escape(first.cause_summary), accessory=why)


def _in_order(report: StatusReport, waits: Sequence[Sequence[AppSummary]], most: int) -> list[Block]:
    """The apps that are not at rest, and yet need nobody."""
    blocks = []
    if deploying := report.deploying:
        names = listing((sentences(_name(each), _duration(each, report.taken_at)) for each in deploying), most)
        blocks.append(section(f"🟡 *{len(deploying):,} deploying*{_undiagnosed(deploying)} · {names}"))
    if waiting := report.waiting:
        lines = (f"• {_names(apps, most)} · {_wait(apps)}" for apps in waits)
        blocks.append(section(f"⏸️ *{len(waiting):,} waiting*{_undiagnosed(waiting)}", *lines))
    return blocks


def _wait(apps: Sequence[AppSummary]) -> str:
    first = apps[0]
    if not first.cause:
        return _state(first)
    is_alike = all(each.cause_summary == first.cause_summary for each in apps)
    return escape(first.cause_summary) if is_alike else f"`{first.cause}`"


def _undiagnosed(apps: Sequence[AppSummary]) -> str:
    """Argo CD's list does not show that a pod fails, so these may have a fault."""
    left = sum(not each.cause for each in apps)
    return "" if not left else " (not diagnosed)" if left == len(apps) else f" ({left:,} not diagnosed)"


def _duration(summary: AppSummary, now: datetime | None) -> str:
    return f"({span(now - summary.deploying_since)})" if now and summary.deploying_since else ""


def _state(summary: AppSummary) -> str:
    by_hand = summary.troubles[-1:] == ("OutOfSync",) and summary.is_on_hold and not summary.auto_sync
    return ", ".join(summary.troubles) + ", auto-sync is off" * by_hand


def _name(summary: AppSummary) -> str:
    return f"*{plain(summary.app.label)}*" + " (🔕 muted)" * summary.muted


def _names(apps: Sequence[AppSummary], most: int) -> str:
    return listing(map(_name, apps), most)


def _menu(apps: Sequence[AppSummary]) -> list[Block]:
    if len(apps) == 1:
        return [actions(ask(f"Why {cut(apps[0].app.label, 30)}?", Verb.WHY, apps[0].app, 0))]
    return [actions(*_choices(apps))] if apps else []


def _choices(apps: Sequence[AppSummary]) -> list[Block]:
    buttons = [ask(each.app.label, Verb.WHY, each.app, index) for index, each in enumerate(apps[:_MOST_IN_MENU])]
    return menus.select("Why?", buttons)


def _grouped(apps: Sequence[AppSummary], key: Callable[[AppSummary], str]) -> list[list[AppSummary]]:
    """The commonest first."""
    groups: dict[str, list[AppSummary]] = {}
    for summary in apps:
        groups.setdefault(key(summary), []).append(summary)
    return sorted(groups.values(), key=len, reverse=True)
