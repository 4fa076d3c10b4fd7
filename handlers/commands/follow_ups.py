"""Completes a question with the app of the thread in which it was asked."""

from dataclasses import replace

from diagnostics.errors import InputError
from diagnostics.model.identity import AppId
from diagnostics.sources.multi_instance import members_of
from handlers.access import NotAllowedError
from handlers.apps.finder import WhichAppError
from handlers.commands.arguments import AppMissingError
from handlers.commands.command import CommandServices, Invocation
from handlers.commands.question import Question, Request, Verb
from handlers.incidents.thread_topics import ThreadTopic, ThreadTopics

_NARROWED = {Verb.STATUS: Verb.WHY, Verb.AUDIT: Verb.AUDIT, Verb.MUTE: Verb.MUTE}
"""Commands that need no app, and what each means in an app's thread."""


class SeveralAppsError(WhichAppError):
    """A question without a name, in a thread of several apps. All of them are choices."""

    def __init__(self, cause: str, remedy: str, choices: list[AppId]) -> None:
        super().__init__(cause, remedy, choices)
        self.choices = choices


def in_its_thread(call: Invocation, *, lacks_app: bool) -> Invocation:
    """The call, with its thread's app where the question names none. `lacks_app`: it cannot do without one."""
    call = replace(call, topic=topic_of(call.request, call.services))
    question, topic = call.question, call.topic
    if lacks_app:
        return _about(call, question, _own_app(call))
    # A button's words are whole as they stand.
    if question.subject or call.request.exact or not topic or question.verb not in _NARROWED:
        return call
    if question.verb is Verb.STATUS and (len(topic.apps) > 1 or not topic.within(call.grant.to_asker)):
        return call
    return _about(call, question.but(verb=_NARROWED[question.verb]), _own_app(call))


def topic_of(request: Request, services: CommandServices) -> ThreadTopic | None:
    """What the request's thread is about, whether or not the asker may see that."""
    channel, thread_ts, topics = request.asker.channel, request.thread_ts, ThreadTopics(services.store)
    if not thread_ts:
        return None
    if (topic := topics.get(channel, thread_ts)) or services.store.down or not services.threads:
        return topic
    # An earlier release stored its incidents without a topic.
    if (incident := services.threads.incident_in(channel, thread_ts)) and incident.thread and incident.members:
        topic = ThreadTopic.of(incident)
        topics.set(incident.thread, topic)
    return topic


def _own_app(call: Invocation) -> AppId:
    question, topic = call.question, call.topic
    if topic is None:
        if call.request.thread_ts and call.services.store.down:
            cause = "Redis is down, so I cannot tell which app this thread is about."
            raise InputError(cause, f"Put its name after `{question.verb}`.")
        raise AppMissingError(question)
    apps = topic.within(call.grant.to_asker)
    if not apps:
        raise NotAllowedError("This thread is about no app of your teams.", "Name one that you may see.")
    if len(topic.apps) > 1:
        raise SeveralAppsError("This thread is about several apps.", "Which one do you mean?", apps)
    return apps[0]


def _about(call: Invocation, question: Question, app: AppId) -> Invocation:
    """Among several Argo CDs, a name without a prefix would fit a namesake too."""
    subject = app.scoped(app.qualified) if len(members_of(call.services.instance)) > 1 else app.address
    return replace(call, question=question.but(subject=subject))
