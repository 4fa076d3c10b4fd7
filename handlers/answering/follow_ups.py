"""Completes a question with the app of the thread in which it was asked."""

from dataclasses import replace

from diagnostics.errors import ArgoWhyError, InputError
from diagnostics.fleet.status import summarise
from diagnostics.model.identity import AppId
from diagnostics.sources.multi_instance import members_of
from diagnostics.views.application import Application
from handlers.access import NotAllowedError
from handlers.apps.finder import WhichAppError
from handlers.apps.names import read_name
from handlers.apps.visibility import visible_apps
from handlers.commands.arguments import AppMissingError
from handlers.commands.command import CommandServices, Invocation
from handlers.commands.question import Question, Request, Verb
from handlers.commands.registry import COMMANDS
from handlers.incidents.thread_topics import ThreadTopic, ThreadTopics

_NARROWED = {Verb.STATUS: Verb.WHY, Verb.AUDIT: Verb.AUDIT, Verb.MUTE: Verb.MUTE}
"""Commands that need no app, and what each means in an app's thread."""
_TAKE_EFFECT_AT_ONCE = (Verb.MUTE, Verb.UNMUTE)
_MOST_CHOICES = 30
"""A longer menu may not fit in a message."""


class ChooseAppError(WhichAppError):
    """A question without a name, whose app is one of those that were talked about."""

    def __init__(self, cause: str, choices: list[AppId]) -> None:
        remedy = "Which one do you mean?" if len(choices) > 1 else "Do you mean this one?"
        super().__init__(cause, remedy + " If it is not here, name it." * (len(choices) > _MOST_CHOICES), choices)
        self.choices = choices[:_MOST_CHOICES]


def in_its_thread(call: Invocation, *, lacks_app: bool) -> Invocation:
    """The call, with its thread's app where the question names none. `lacks_app`: it cannot do without one."""
    question, topic = call.question, call.topic
    if lacks_app:
        is_direct = call.request.asker.is_direct and not call.request.thread_ts
        return _about(call, question, _last_app(call) if is_direct else _own_app(call))
    # A button's words are whole as they stand.
    if call.request.exact or not topic:
        return call
    only = topic.within(call.grant.to_asker) if len(topic.apps) == 1 else []
    if question.subject:
        if only and COMMANDS[question.verb].takes_workload and _names_a_workload(call, only[0]):
            return _about(call, question.but(arguments=(question.subject, *question.arguments)), only[0])
    elif question.verb in _NARROWED and (only or question.verb is not Verb.STATUS):
        return _about(call, question.but(verb=_NARROWED[question.verb]), _own_app(call))
    return call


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


def is_own_workload(call: Invocation) -> bool:
    """Whether the question's subject is beyond doubt a workload or pod of the thread's one app."""
    wanted = read_name(call.question.subject)
    if wanted.namespace or not call.topic:
        return wanted.names_a_workload or wanted.namespace in ("pod", "pods", "po")
    app = call.services.instance.open(call.topic.apps[0].app, call.deadline)
    return bool(app and wanted.name in summarise(app.id, Application(app.application)).workloads)


def _own_app(call: Invocation) -> AppId:
    if call.topic is None:
        raise _unknown_app(call)
    apps = call.topic.within(call.grant.to_asker)
    if not apps:
        raise NotAllowedError("This thread is about no app of your teams.", "Name one that you may see.")
    if len(call.topic.apps) > 1:
        raise ChooseAppError("This thread is about several apps.", apps)
    return apps[0]


def _last_app(call: Invocation) -> AppId:
    """It is only a guess, so nothing is changed on the strength of it."""
    topic = ThreadTopics(call.services.store).latest(call.request.asker.channel)
    apps = topic.within(call.grant.to_asker) if topic else []
    if not apps:
        raise AppMissingError(call.question)
    if len(apps) > 1 or call.question.verb in _TAKE_EFFECT_AT_ONCE:
        raise ChooseAppError("You named no app.", apps)
    return apps[0]


def _unknown_app(call: Invocation) -> ArgoWhyError:
    store, remedy = call.services.store, f"Put its name after `{call.question.verb}`."
    if call.request.thread_ts and store.down:
        return InputError("Which app? Redis is down, so I cannot tell what this thread is about.", remedy)
    if call.request.thread_ts and store.is_embedded:
        return InputError("Which app? I run without Redis, so I forget a thread's app when I restart.", remedy)
    return AppMissingError(call.question)


def _names_a_workload(call: Invocation, own: AppId) -> bool:
    """Whether `web` in `logs web` is a part of the thread's app. That app's own workload wins over an app so named."""
    instance, wanted = call.services.instance, read_name(call.question.subject)
    if wanted.name == own.name and not wanted.names_a_workload:
        return False
    if is_own_workload(call):
        return True
    if wanted.namespace or ":" in wanted.name:
        return False
    return all(
        each.app.name != wanted.name for each in visible_apps(instance, call.grant.to_asker, call.deadline).found
    )


def _about(call: Invocation, question: Question, app: AppId) -> Invocation:
    """Among several Argo CDs, a name without a prefix would fit a namesake too."""
    subject = app.scoped(app.qualified) if len(members_of(call.services.instance)) > 1 else app.address
    return replace(call, question=question.but(subject=subject))
