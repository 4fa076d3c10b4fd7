"""The words of `status`."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from bot.render.report_wording.markup import Markup
from diagnostics.fleet.status import AppSummary, StatusReport
from diagnostics.text.words import code, count, listing, sentences, span


def status_title(report: StatusReport, markup: Markup) -> str:
    apps = count(report.total, "app") + (f" in {markup.sentence(code(report.scope, 80))}" if report.scope else "")
    if troubled := len(report.troubled):
        return "🔴 " + markup.bold(f"{troubled:,} of {apps} {'needs' if troubled == 1 else 'need'} a look")
    if report.unseen:
        return f"⚪ I can't tell for all. I see {apps}, and no trouble there."
    if not report.total:
        return "I see no app that you may ask about. If there are some, my token lacks `applications, get`."
    if report.deploying or report.waiting:
        is_sure = all(each.cause for _, each in report.listed)
        return f"{markup.bold('Nothing needs a look' if is_sure else 'No trouble seen so far')} · {apps}"
    return f"🟢 Argo CD reports no trouble with {'the' if report.total == 1 else 'any of the'} {apps}."


def cause_label(apps: Sequence[AppSummary]) -> str:
    return f"{f'`{apps[0].cause}`' if apps[0].cause else 'Not diagnosed'} · {count(len(apps), 'app')}"


def like_apps(apps: Sequence[AppSummary]) -> list[list[AppSummary]]:
    """Apps of which the same is to be said share a row."""
    return _grouped(apps, lambda each: each.cause_summary or _state(each))


def like_waits(report: StatusReport) -> list[list[AppSummary]]:
    return _grouped(report.waiting, lambda each: each.cause or _state(each))


def app_names(apps: Sequence[AppSummary], most: int, markup: Markup) -> str:
    return listing((_name(each, markup) for each in apps), most)


def apps_line(apps: Sequence[AppSummary], most: int, markup: Markup) -> str:
    """Their names and clusters, and their state if they share it."""
    first, clusters = apps[0], dict.fromkeys(each.cluster for each in apps)
    names = f"{app_names(apps, most, markup)} on {listing(map(markup.name, clusters), 2)}"
    state = _state(first) if all(each.troubles == first.troubles for each in apps) else ""
    return " · ".join(filter(None, (names, state)))


def needing_nobody(
    report: StatusReport, waits: Sequence[Sequence[AppSummary]], most: int, markup: Markup
) -> Iterator[list[str]]:
    """The lines for the apps that deploy, and then for those that wait."""
    if deploying := report.deploying:
        names = listing((sentences(_name(each, markup), _duration(each, report.taken_at)) for each in deploying), most)
        yield [f"🟡 {markup.bold(f'{len(deploying):,} deploying')}{_undiagnosed(deploying)} · {names}"]
    if waiting := report.waiting:
        lines = (f"• {app_names(apps, most, markup)} · {_wait(apps, markup)}" for apps in waits)
        yield [f"⏸️ {markup.bold(f'{len(waiting):,} waiting')}{_undiagnosed(waiting)}", *lines]


def _wait(apps: Sequence[AppSummary], markup: Markup) -> str:
    first = apps[0]
    if not first.cause:
        return _state(first)
    is_alike = all(each.cause_summary == first.cause_summary for each in apps)
    return markup.sentence(first.cause_summary) if is_alike else f"`{first.cause}`"


def _undiagnosed(apps: Sequence[AppSummary]) -> str:
    """Argo CD's list does not show that a pod fails, so these may have a fault."""
    left = sum(not each.cause for each in apps)
    return "" if not left else " (not diagnosed)" if left == len(apps) else f" ({left:,} not diagnosed)"


def _duration(summary: AppSummary, now: datetime | None) -> str:
    return f"({span(now - summary.deploying_since)})" if now and summary.deploying_since else ""


def _state(summary: AppSummary) -> str:
    by_hand = summary.troubles[-1:] == ("OutOfSync",) and summary.is_on_hold and not summary.auto_sync
    return ", ".join(summary.troubles) + ", auto-sync is off" * by_hand


def _name(summary: AppSummary, markup: Markup) -> str:
    return markup.bold(markup.name(summary.app.label)) + " (🔕 muted)" * summary.muted


def _grouped(apps: Sequence[AppSummary], key: Callable[[AppSummary], str]) -> list[list[AppSummary]]:
    """The commonest first."""
    groups: dict[str, list[AppSummary]] = {}
    for summary in apps:
        groups.setdefault(key(summary), []).append(summary)
    return sorted(groups.values(), key=len, reverse=True)
