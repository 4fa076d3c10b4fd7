"""The answers to `mute` and `unmute`."""

from datetime import datetime

from bot.render.blocks import Message, context, fit, section
from bot.render.mrkdwn import escape, mention
from diagnostics.words import clock, code, code_list, count, listing, span
from handlers.questions import Question
from handlers.watch.mutes import Mute, Reach
from handlers.watch.muting import MuteReport

_WHAT = {Reach.APP: "", Reach.GLOB: "the apps that fit ", Reach.PROJECT: "the project ", Reach.CLUSTER: "the cluster "}


def render_mutes(report: MuteReport, _: Question, now: datetime) -> tuple[Message, Message | None]:
    if mute := report.added:
        text = (
            f"🔕 {mention(mute.by)} muted {_what(mute)} for {span(mute.until - now)}, until {clock(mute.until, now)}."
        )
        covered = f"That is {count(len(report.apps), 'app')} now: {code_list((app.label for app in report.apps), 10)}."
        undo = f"Questions and fixes still work. {code(f'unmute {mute.name}', 300)} ends it sooner."
        lines = ("" if mute.reach is Reach.APP else covered, *report.unseen)
        return Message(text, [section(text, *map(escape, lines)), context(escape(undo))]), None
    if report.removed:
        text = f"🔔 I speak up again about {listing(map(_what, report.removed))}."
        return Message(text, [section(text)]), None
    rows = [
        [section(f"🔕 {_what(each)}, until {clock(each.until, now)}, by {mention(each.by)}")]
        for each in report.standing
    ]
    title = "*What is muted*" if rows else "Nothing is muted. `mute APP 2h` takes a glob, a project or a cluster too."
    return Message("What is muted", [section(title), *fit(rows, "mute", "They end sooner than these.")]), None


def _what(mute: Mute) -> str:
    return _WHAT[mute.reach] + escape(code(mute.name))
