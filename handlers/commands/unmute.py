"""`/argo unmute`: ends a mute."""

from collections.abc import Sequence

from diagnostics.errors import InputError
from handlers.commands.command import Command, Invocation, Reply
from handlers.commands.mute import mute_reply, mute_words, mutes_of
from handlers.commands.question import Question, Verb
from handlers.language.cues import Cues


def _parse(verb: Verb, typed: Sequence[str]) -> Question:
    words = mute_words(typed)
    if len(words) != 1:
        raise InputError(
            "Unmute what?", "Put one app, glob, project or cluster after `unmute`. `mute` alone lists them."
        )
    return Question(verb=verb, subject=words[0])


def _answer(call: Invocation) -> Reply:
    report, for_channel = mutes_of(call).unmute(call.question, call.grant)
    return mute_reply(report, "" if for_channel else call.grant.privacy_reason)


_CUES = Cues(
    orders="""
        unmute|un_mute|unmuting|unsilence|un_silence|unsnooze, take IT off mute, take the mute off
        stop muting|silencing|snoozing
        resume|enable|reenable|re_enable the? APP? alerts|alerting|notifications|pings|reminders|posts|posting
        reactivate|unpause|turn_on|turn_back_on|switch_on the? APP? alerts|alerting|notifications
        reactivate|unpause|turn_on|turn_back_on|switch_on the? APP? pings|reminders|posts|posting
        turn|switch|put the? APP? alerts|alerting|notifications|notifs|pings|reminders|posts back? on
        turn|switch the? alerts|notifications for|on IT back? on, i|we want the? APP? alerts|notifications back
        alerts|notifications back? on please
        lift|remove|cancel|end|clear|undo|drop|delete the|that|my? APP? mute|silence|snooze
        start|resume alerting|posting|pinging|notifying me|us?
    """,
    likely="alerts|notifications ... back|again",
)

COMMAND = Command(
    word="unmute",
    arguments="NAME",
    help="",  # The line of `mute` names it.
    manual="Ends the mute of that app, glob, project or cluster",
    parse=_parse,
    answer=_answer,
    resembles_app_names=True,
    cues=_CUES,
)
