"""The answers to `mute` and `unmute`."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from bot.render.block_kit.blocks import Message, context, fit, section
from bot.render.block_kit.mrkdwn import escape, mention
from diagnostics.model.identity import AppId
from diagnostics.text.words import clock, code, code_list, count, listing, sentences
from handlers.alerting.mutes import Mute, MuteScope
from handlers.commands.mute_service import MuteReport, OverlappingMute
from handlers.commands.question import Question

_WHAT = {
    MuteScope.APP: "",
    MuteScope.GLOB: "the apps that match ",
    MuteScope.PROJECT: "the project ",
    MuteScope.CLUSTER: "the cluster ",
}


def render_mutes(report: MuteReport, _: Question, now: datetime) -> tuple[Message, Message | None]:
    if mute := report.added:
        text = f"🔕 {mention(mute.by)} muted {_what(mute)} until {clock(mute.until, now)}."
        names = code_list((app.label for app in report.apps), 5)
        covered = f"That is {count(len(report.apps), 'app')} now: {names}." if names else "That is no app for now."
        undo = f"Questions and fixes still work. {code(f'unmute {mute.name}', 300)} ends it sooner."
        lines = ("" if mute.reach is MuteScope.APP else covered, *report.unseen)
        return Message(text, [section(text, *map(escape, lines), _who_knows(report.told)), context(escape(undo))]), None
    if report.covers:
        return _still_muted(report, now), None
    if report.removed:
        text = f"🔔 Automatic posts resume for {listing(map(_what, report.removed))}."
        return Message(text, [section(text)]), None
    rows = [
        [section(f"🔕 {_what(each)}, until {clock(each.until, now)}, by {mention(each.by)}")]
        for each in report.standing
    ]
    title = "*What is muted*" if rows else "Nothing is muted. `mute APP 2h` mutes an app, a project or a cluster."
    return Message("What is muted", [section(title), *fit(rows, "mute", "Those end sooner.")]), None


def private_mute_notice(mute: Mute, apps: Sequence[AppId], now: datetime) -> Message:
    """It names this channel's apps and not the mute, which may reach further."""
    names = escape(code_list((app.label for app in apps), 5))
    text = f"🔕 {mention(mute.by)} muted {names} until {clock(mute.until, now)}."
    return Message(text, [section(text), context("They asked me in private. Questions and fixes still work.")])


def _who_knows(told: Mapping[str, bool]) -> str:
    def channels(*, has_heard: bool) -> str:
        found = (each for each in told if told[each] is has_heard)
        # What is still a name, Slack did not know.
        return listing(escape(each) if each.startswith("#") else f"<#{each}>" for each in found)

    return sentences(
        f"I told {channels(has_heard=True)}." if any(told.values()) else "",
        "" if all(told.values()) else f"I could not tell {channels(has_heard=False)}, so please do.",
    )


def _still_muted(report: MuteReport, now: datetime) -> Message:
    muted = list(dict.fromkeys(app.label for cover in report.covers for app in cover.apps))
    text = sentences(
        "🔕",
        f"I lifted the mute of {listing(map(_what, report.removed))}." if report.removed else "Nothing was unmuted.",
        escape(f"{code_list(muted, 10)} {'is' if len(muted) == 1 else 'are'} still muted.")
        if muted
        else "Argo CD does not answer, so I cannot tell whether another mute keeps me quiet.",
    )
    resumed = (
        f"🔔 Automatic posts resume for {code_list((app.label for app in report.apps), 10)}." if report.apps else ""
    )
    lines = dict.fromkeys(filter(None, (_cover_line(cover, now) for cover in report.covers)))
    rows = fit([[section(line)] for line in lines], "mute", "`mute` lists your team's.")
    return Message(text, [section(text), *rows, *([section(escape(resumed))] if resumed else [])])


def _cover_line(cover: OverlappingMute, now: datetime) -> str:
    """Empty for another team's mute that is not known to matter."""
    mute, until = cover.mute, clock(cover.until, now)
    apps = escape(code_list((app.label for app in cover.apps), 3))
    if mute is None:
        how = "That team can see it with `mute`, and lift it."
        return f"• Until {until}, another team's mute covers {apps}. {how}" if apps else ""
    reach = f"{mute.reach} " if mute.reach in (MuteScope.PROJECT, MuteScope.CLUSTER) else ""
    lift = escape(code(f"unmute {reach}{mute.name}", 300))
    effect = f"covers {apps}" if apps else "stands"
    return f"• Until {until}, the mute of {_what(mute)} {effect}. {lift} lifts it."


def _what(mute: Mute) -> str:
    return _WHAT[mute.reach] + escape(code(mute.name))
