"""Decides what a request asks: an exact form as it stands, and anything else by interpreting its words."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError, InputError, SourceError
from diagnostics.fleet.status import AppSummary
from handlers.answering.follow_ups import ChooseAppError, in_its_thread, is_own_workload, topic_of
from handlers.answering.own_words.check_request import RevisionRequest, with_revision_hint
from handlers.answering.own_words.interpreter import STATUS, Interpretation, Interpreter, UnclearError
from handlers.answering.own_words.named_apps import NamedApps
from handlers.answering.own_words.sentence import Sentence
from handlers.apps.finder import UnknownAppError
from handlers.apps.reader import InProgress
from handlers.apps.visibility import visible_apps
from handlers.commands.arguments import AppMissingError
from handlers.commands.command import Invocation, Reply
from handlers.commands.parser import parse
from handlers.commands.question import Question, Request, Verb
from handlers.commands.registry import COMMANDS

_Answered = Reply | InProgress[Reply] | None


class QuestionResolver:
    """One request, and what it is taken to ask."""

    def __init__(self, request: Request) -> None:
        self.question = Question(verb=Verb.HELP)
        """As far as it is known yet."""
        self.is_small_talk = False
        self._request = request
        self._sentence: Sentence | None = None
        self._error: InputError | None = None
        self._lacks_app, self._is_exact = False, True

    def needs_no_answer(self) -> bool:
        """Reads the words, and looks nothing up. True for `help` and for small talk, which anyone may get."""
        request = self._request
        try:
            self.question = parse(request.text)
        except AppMissingError as error:
            self.question, self._lacks_app = error.question, True
        except InputError as error:
            if request.exact:
                raise
            self._error = error
        if not request.exact:
            self._sentence = sentence = Sentence(request.text)
            self._is_exact = not self._error and sentence.is_exact_form(
                self.question, in_thread=bool(request.thread_ts)
            )
            self.is_small_talk = sentence.is_only_small_talk
        return self.is_small_talk or (self._is_exact and self.question.verb is Verb.HELP)

    def answer(self, call: Invocation) -> _Answered:
        """None if it turns out to be small talk, or to ask for help."""
        call = replace(call, topic=topic_of(call.request, call.services))
        if self._sentence is None:
            return _run(in_its_thread(call, lacks_app=self._lacks_app))
        try:
            if (wanted := RevisionRequest.of(self._request.text, self._sentence)) and (
                reply := self._check(call, wanted)
            ):
                return reply
            return self._exactly(call, self._sentence) if self._is_exact else self._interpreted(call, self._sentence)
        except AppMissingError as error:
            raise UnclearError(error.cause, error.remedy, [STATUS]) from None

    def _check(self, call: Invocation, wanted: RevisionRequest) -> _Answered:
        """None if the words mean something else. An exact name before a commit or a version needs no list of apps."""
        if wanted.is_sure and len(wanted.app_words) <= 1:
            with suppress(UnknownAppError):
                return self._follow(call, Interpretation(question=wanted.question, lacks_app=not wanted.app_words))
        meaning = wanted.read(partial(_named_apps, call))
        return self._follow(call, meaning) if meaning else None

    def _exactly(self, call: Invocation, sentence: Sentence) -> _Answered:
        completed = in_its_thread(call, lacks_app=self._lacks_app)
        if not self.question.subject:
            return _run(completed)
        if completed.question.subject != self.question.subject:
            if is_own_workload(replace(completed, question=self.question)):
                return _run(completed)
            # It was taken for a workload of the thread's app, but may be short for another app.
            apps = _named_apps(call, sentence)
            is_another = apps.mentions and not set(apps.mentions[0].apps) & set(apps.thread_apps)
            return self._follow(call, Interpreter(sentence, apps).read()) if is_another else _run(completed)
        try:
            return _run(completed)
        except (UnknownAppError, InputError) as error:
            return self._interpreted(call, sentence, error)

    def _interpreted(self, call: Invocation, sentence: Sentence, failure: ArgoWhyError | None = None) -> _Answered:
        """`failure` is what came of the exact form. It stands unless the words show something else."""
        apps = _named_apps(call, sentence, failure)
        if failure and not apps.mentions and sentence.insists_on(self.question.subject, in_thread=apps.in_thread):
            if not apps.thread_apps or _is_misspelt(failure):
                raise failure
            instead = self.question.but(subject=apps.thread_apps[0].address)
            raise UnclearError(failure.cause, failure.remedy, [instead])
        try:
            return self._follow(call, with_revision_hint(Interpreter(sentence, apps).read(), sentence, apps))
        except UnclearError as error:
            is_near_exact = sentence.ends_with_a_bad_length or self._request.text.lower() in COMMANDS
            told = failure or (self._error if is_near_exact else None) or error
            raise UnclearError(told.cause, told.remedy, error.suggestions) from None

    def _follow(self, call: Invocation, meaning: Interpretation | None) -> _Answered:
        if meaning is None:
            self.is_small_talk = True
            return None
        self.question, services = meaning.question, call.services
        if meaning.choices:
            raise ChooseAppError(meaning.remark, list(meaning.choices))
        deadline = Deadline(services.deadline_seconds * COMMANDS[self.question.verb].deadline_factor)
        call = replace(call, question=self.question, deadline=deadline)
        # A question that is whole stays as it is: "what is muted?" must not become a mute of the thread's app.
        reply = _run(in_its_thread(call, lacks_app=True) if meaning.lacks_app else call)
        return _remarking(reply, meaning.remark) if reply and meaning.remark else reply


def _run(call: Invocation) -> _Answered:
    answer = COMMANDS[call.question.verb].answer
    return answer(call) if answer else None


def _named_apps(call: Invocation, sentence: Sentence, failure: ArgoWhyError | None = None) -> NamedApps:
    instance, visible, topic = call.services.instance, call.grant.to_asker, call.topic
    thread_apps = topic.within(visible) if topic else None

    def listed() -> Sequence[AppSummary]:
        return (
            failure.known
            if isinstance(failure, UnknownAppError)
            else visible_apps(instance, visible, call.deadline).found
        )

    apps = NamedApps(sentence, listed, thread_apps)
    may_be_a_set = not _is_misspelt(failure) if failure else not (apps.in_thread and apps.unknown_name.isalpha())
    if apps.unknown_name and may_be_a_set:
        # Only the full list names ApplicationSets, and it costs far more.
        with suppress(SourceError):
            with_owners = visible_apps(instance, visible, call.deadline, with_owners=True).found
            return NamedApps(sentence, lambda: with_owners, thread_apps)
    return apps


def _is_misspelt(failure: ArgoWhyError) -> bool:
    return isinstance(failure, UnknownAppError) and bool(failure.choices)


def _remarking(reply: Reply | InProgress[Reply], remark: str) -> Reply | InProgress[Reply]:
    def added(whole: Reply) -> Reply:
        return replace(whole, answer=replace(whole.answer, remarks=(remark, *whole.answer.remarks)))

    if isinstance(reply, Reply):
        return added(reply)
    return replace(reply, at=lambda step: added(reply.at(step)))
