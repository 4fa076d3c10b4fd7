"""Answers a request: checks access, parses it, runs its command, and delivers the answer step by step."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError
from diagnostics.model.identity import AppId
from diagnostics.sources.instance import Instance
from handlers import metrics
from handlers.access import AccessPolicy
from handlers.answering.own_words.interpreter import UnclearError
from handlers.answering.resolver import QuestionResolver
from handlers.apps.finder import Finder, WhichAppError
from handlers.apps.reader import AppReader, InProgress, names_a_cause
from handlers.commands.command import CommandServices, Invocation, Reply
from handlers.commands.mute_service import MuteService
from handlers.commands.question import Question, Request, Verb
from handlers.commands.registry import COMMANDS
from handlers.commands.replies import (
    AcknowledgingNotifier,
    AmendingNotifier,
    Answer,
    Notifier,
    Problem,
    TwoStepNotifier,
)
from handlers.concurrency.limiter import ConcurrencyLimiter
from handlers.concurrency.second_steps import AnswerStep, SecondSteps
from handlers.incidents.author_mentions import AuthorMentions
from handlers.incidents.incident import Thread
from handlers.incidents.question_threads import QuestionThreads
from handlers.proposals.offers import Offers
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.cache import Cache

_ONE_STEP_SHARE = 0.2
"""Of the deadline. Slow reads that arrive within it need no second step."""
_SLOW_READS_IN_SLOT_SECONDS = 0.25
"""How long slow reads keep their slot in the limiter: quick renders are paced too, and a slow one blocks nobody."""
_Send = Callable[[Answer], Thread | None]
log = logging.getLogger(__name__)


class Answerer:
    """The dispatcher of Slack commands."""

    def __init__(
        self,
        instance: Instance,
        policy: AccessPolicy,
        store: BestEffortStore,
        *,
        deadline_seconds: float = 5.0,
        cache_seconds: float = 15.0,
        offers: Offers | None = None,
        asking: QuestionThreads | None = None,
        muting: MuteService | None = None,
        authors: AuthorMentions | None = None,
    ) -> None:
        self._authors = authors
        self._policy = policy
        self._limiter = ConcurrencyLimiter()
        self._second_steps = SecondSteps()
        self._names = Cache(store, list[AppId], lambda _: cache_seconds)
        self._services = CommandServices(
            instance=instance,
            store=store,
            finder=Finder(instance, ids_in=self._ids_in),
            reader=AppReader(instance, store, cache_seconds, read_ahead=True),
            offers=offers,
            threads=asking,
            mutes=muting,
            deadline_seconds=deadline_seconds,
            shutting_down=self._second_steps.stop,
        )

    def handle(self, request: Request, notifier: Notifier) -> None:
        """Always replies. The second step of an answer may come after it has returned."""
        asked = QuestionResolver(request)
        with _reporting_errors(notifier, lambda: asked.question), metrics.question(lambda: asked.question.verb):
            self._policy.check_workspace(request.asker)
            if asked.needs_no_answer() or not self._dispatch(asked, request, notifier):
                if not asked.is_small_talk:
                    notifier.help()
                elif isinstance(notifier, AcknowledgingNotifier):
                    notifier.acknowledge()

    def close(self) -> None:
        """Ends every answer that still waits for slow reads."""
        self._second_steps.close()

    def _dispatch(self, asked: QuestionResolver, request: Request, notifier: Notifier) -> bool:
        """False if the words turn out to need no answer."""
        grant, services = self._policy.grant(request.asker), self._services
        # Waiting for Slack holds no slot, and waiting for a slot costs nothing of the deadline.
        with self._limiter.taken():
            deadline = Deadline(services.deadline_seconds * COMMANDS[asked.question.verb].deadline_factor)
            reply = asked.answer(
                Invocation(question=asked.question, request=request, grant=grant, deadline=deadline, services=services)
            )
            if reply is None:
                return False
            one_step = Deadline(services.deadline_seconds * _ONE_STEP_SHARE)
            if isinstance(reply, InProgress):
                reads, in_slot = reply.reads, Deadline(_SLOW_READS_IN_SLOT_SECONDS)
                if reads.settles_within(in_slot, unless_urgent=True) and reads.result.done():
                    reply = reply.at(AnswerStep.WHOLE)
        verb = asked.question.verb
        if not isinstance(reply, InProgress):
            self._deliver_whole(notifier.answer, reply)
        elif isinstance(notifier, TwoStepNotifier) and (first := _first_step(reply, one_step, hurry=not request.fresh)):
            self._second_steps.start(partial(self._finish, reply, notifier.first_step(first), notifier, verb))
        elif amend := self._settle(reply, notifier.answer, notifier, verb):
            self._second_steps.start(amend)
        return True

    def _finish(self, reply: InProgress[Reply], edit: _Send, notifier: Notifier, verb: Verb) -> None:
        with _reporting_errors(notifier, lambda: Question(verb=verb)):
            if not reply.reads.settles_before(self._second_steps.stop):
                _deliver(edit, reply.at(AnswerStep.CUT_SHORT))
            elif amend := self._settle(reply, edit, notifier, verb):
                amend()

    def _settle(
        self, reply: InProgress[Reply], send: _Send, notifier: Notifier, verb: Verb
    ) -> Callable[[], None] | None:
        """Sends the answer without waiting for Git. Gives what then adds Git's part, if that is outstanding."""
        if reply.reads.result.done() or not isinstance(notifier, AmendingNotifier):
            self._deliver_whole(send, reply.at(AnswerStep.WHOLE))
            return None
        thread = _deliver(send, reply.at(AnswerStep.SETTLED))
        reply.reads.may_add.set()

        def amend() -> None:
            with _reporting_errors(notifier, lambda: Question(verb=verb)):
                ended = reply.reads.ends_before(self._second_steps.stop)
                whole = reply.at(AnswerStep.WHOLE if ended else AnswerStep.CUT_SHORT)
                notifier.amend(whole.answer)
                self._tell_authors(whole, thread)

        return amend

    def _deliver_whole(self, send: _Send, reply: Reply) -> None:
        self._tell_authors(reply, _deliver(send, reply))

    def _tell_authors(self, reply: Reply, thread: Thread | None) -> None:
        """A private answer has no thread."""
        if self._authors and thread:
            self._authors.tell(reply.blamed, thread)

    def _ids_in(self, member: Instance, deadline: Deadline) -> list[AppId]:
        key = f"names:{member.name}:{member.cache_scope}"
        return self._names.get(key, lambda: member.app_ids(deadline), deadline)


def _first_step(reply: InProgress[Reply], patience: Deadline, *, hurry: bool) -> Answer | None:
    """None if the reads settle in time. With `hurry`, a cause does not wait for details that are far away."""
    if reply.reads.settles_within(patience, unless_urgent=hurry):
        return None
    first = reply.at(AnswerStep.FIRST).answer
    # A private message cannot be edited, and the cause may lie in an app that is hidden from this reader.
    if hurry and (first.privacy_reason or not names_a_cause(first.report)) and patience.remaining:
        return _first_step(reply, patience, hurry=False)
    return first


def _deliver(send: _Send, reply: Reply) -> Thread | None:
    if thread := send(reply.answer):
        reply.target.posted(thread)
    return thread


@contextmanager
def _reporting_errors(notifier: Notifier, asked: Callable[[], Question]) -> Iterator[None]:
    try:
        yield
    except ArgoWhyError as error:
        choices = tuple(error.choices) if isinstance(error, WhichAppError) else ()
        problem = Problem(cause=error.cause, remedy=error.remedy, verb=asked().verb, choices=choices, question=asked())
        notifier.problem(
            replace(problem, suggestions=error.suggestions) if isinstance(error, UnclearError) else problem
        )
    except Exception:
        log.exception("Could not answer a `%s` question", asked().verb)
        remedy = "Try again, and tell whoever runs me: my log has the details."
        notifier.problem(Problem(cause="I hit an internal error, so I have no answer.", remedy=remedy))
