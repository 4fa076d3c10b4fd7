"""Decides in which thread an answer is posted."""

from dataclasses import dataclass

from bot.slack.incoming import Origin
from diagnostics.model.diagnosis import Diagnosis
from handlers.commands.replies import Answer
from handlers.incidents.thread_topics import ThreadTopics


@dataclass(frozen=True)
class AnswerPlace:
    """Where an answer goes."""

    parent_ts: str = ""
    """Empty for the top of the channel."""
    is_elsewhere: bool = False
    """The asker is not looking there, and needs a link."""
    digest_ts: str = ""
    """The digest that it was asked in, and leaves."""


def place(answer: Answer, origin: Origin, topics: ThreadTopics | None) -> AnswerPlace:
    """Where it was asked, unless it is about one app of a list, or its incident has only just been posted."""
    if origin.replace_ts:
        return AnswerPlace(origin.thread_ts)
    channel, asked_in = origin.asker.channel, origin.thread_ts or origin.clicked_ts
    is_diagnosis = isinstance(answer.report, Diagnosis)
    topic = topics.get(channel, asked_in) if topics and asked_in and answer.apps else None
    if topics and topic and topic.is_digest and (app := answer.apps[0].app) in topic:
        own = "" if is_diagnosis else topics.branch(channel, asked_in, app)
        return AnswerPlace(own, is_elsewhere=bool(own or origin.thread_ts), digest_ts=asked_in)
    if origin.clicked_ts and is_diagnosis and (topic is None or topic.is_list):
        asked_in = ""
    if here := asked_in or origin.mention_ts:
        return AnswerPlace(here)
    if answer.incident_ts and not answer.incident_is_old:
        return AnswerPlace(answer.incident_ts, is_elsewhere=True)
    return AnswerPlace()
