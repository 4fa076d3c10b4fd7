"""`/argo mute`: silences the automatic posts for some apps, or lists the mutes."""

from collections.abc import Sequence
from datetime import timedelta

from diagnostics.errors import InputError
from diagnostics.text.words import code
from handlers.apps.names import unwrap
from handlers.commands.arguments import AppMissingError
from handlers.commands.command import NAMES_PEOPLE, Command, Invocation, Reply
from handlers.commands.mute_service import MuteReport, MuteService
from handlers.commands.question import Question, Verb
from handlers.commands.replies import Answer
from handlers.durations import LONGEST, TooLongError, parse_duration
from handlers.language.cues import Cues

_AROUND_A_GLOB = "`'\"“”‘’«».,!"


def mute_words(typed: Sequence[str]) -> list[str]:
    """What to mute, and then the words of the duration. Here a `*` is part of a glob, and no mark for bold."""
    words = [word for each in typed if (word := each.strip(_AROUND_A_GLOB) if "*" in each else unwrap(each))]
    words = [word for word in words if word.lower() not in ("for", "the", "please")] or words[:1]
    if len(words) > 1 and _duration(words[:1]) and not _duration(words[1:]):
        words = [*words[1:], words[0]]
    if len(words) > 1 and words[0].lower() in ("project", "cluster") and not _duration(words[1:]):
        words = [f"{words[0].lower()}:{words[1]}", *words[2:]]
    return words


def mutes_of(call: Invocation) -> MuteService:
    if not call.services.mutes:
        raise InputError("I post nothing by myself here, so there is nothing to mute.")
    return call.services.mutes


def mute_reply(report: MuteReport, privacy_reason: str) -> Reply:
    """Its question lists the mutes, so that a click changes none. Only that list can be shared, then."""
    is_the_list = not (report.added or report.removed or report.covers)
    question = Question(verb=Verb.MUTE)
    return Reply(Answer(report=report, question=question, privacy_reason=privacy_reason, can_be_shared=is_the_list))


def _parse(verb: Verb, typed: Sequence[str]) -> Question:
    words = mute_words(typed)
    if length := _duration(words):
        raise AppMissingError(Question(verb=verb, duration=length))
    if len(words) > 1 and not _duration(words[1:]):
        raise InputError(f"{code(' '.join(words[1:]), 60)} is no length of time.", "Try `mute checkout 2h`, or `30m`.")
    return Question(verb=verb, subject="".join(words[:1]), duration=_duration(words[1:]))


def _duration(words: list[str]) -> timedelta | None:
    try:
        return timedelta(seconds=round(parse_duration(" ".join(words)).total_seconds())) or None
    except TooLongError:
        return LONGEST  # Refused later, with the limit for a mute.
    except ValueError:
        return None


def _answer(call: Invocation) -> Reply:
    mutes = mutes_of(call)
    if not call.question.subject:
        return mute_reply(mutes.listing(call.grant), "" if call.request.share else NAMES_PEOPLE)
    asker = call.request.asker
    report, for_channel = mutes.mute(call.question, asker.user, call.grant, call.deadline, is_direct=asker.is_direct)
    return mute_reply(report, "" if for_channel else call.grant.privacy_reason)


_CUES = Cues(
    takes_length=True,
    orders="""
        mute|muting|silence|snooze|shush|hush|shh|suppress|quieten, quiet IT|for|please, give it a rest
        leave me|us alone, shut IT? up, be|keep|stay|go quiet|silent
        quiet|pipe down, make IT stop_pinging|shut_up|quiet, put|keep IT on_mute|quiet, stfu
        stop|quit bugging|bothering|buzzing|waking|reminding|notifying|messaging me|us?
        stop|quit alerting|pinging|posting|spamming|paging|nagging|yelling me|us|the_channel|this_channel?
        stop|pause|disable|turn_off|switch_off the|these|all? APP? alerts|alerting|notifications|notifs|pings|pages
        stop|pause|disable|turn_off|switch_off the|these|all? APP? reminders|posts|messages|updates|noise|spam
        turn|switch the? APP? alerts|notifications off, no more alerts|notifications|pings|reminders|posts
    """,
    without_app="""
        ^ is|are|what|which|who|anything|any|list|show ... muted|silenced|snoozed|mutes|silences, active|current mutes
        mute list
    """,
    likely="""
        too noisy $, stop the noise, do not ping|alert|notify|page|bother|remind|post
        too many alerts|notifications|pings
    """,
)

COMMAND = Command(
    word="mute",
    arguments="APP DURATION",
    help="no automatic posts; `unmute` ends that",
    manual=(
        "Silences the [automatic posts](automatic-posts.md#muting) for an app, glob, project or cluster. "
        "DURATION is optional, and defaults to one hour. `mute` alone lists the mutes"
    ),
    parse=_parse,
    answer=_answer,
    resembles_app_names=True,
    cues=_CUES,
)
