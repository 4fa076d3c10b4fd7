"""Answers and errors, and the interface that sends them to whoever asked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from diagnostics.model.git import PullRequest
from diagnostics.model.identity import AppId
from handlers.commands.question import Question, Verb
from handlers.commands.reports import Report
from handlers.incidents.incident import Thread
from handlers.incidents.thread_topics import TopicApp
from handlers.proposals.offers import Offer


@dataclass(frozen=True, kw_only=True)
class Answer:
    """A command's report, with what is needed to post it."""

    report: Report
    question: Question
    """Asks for the same again, with the app's exact name."""
    privacy_reason: str = ""
    """Why only the asker may see it; empty when the channel may."""
    can_be_shared: bool = True
    """False where its question would show more than it does."""
    remarks: tuple[str, ...] = ()
    offers: tuple[Offer, ...] = ()
    """The report's fixes, each with its button or the reason that it has none."""
    incident_ts: str = ""
    """The thread that its incident has in this channel."""
    incident_is_old: bool = False
    """That thread is out of the asker's sight, so the answer links to it instead of going into it."""
    in_thread: bool = False
    """It was asked for in a thread, where a long message floods no channel."""
    still_reading: tuple[str, ...] = ()
    """What a first step waits for. Empty in a whole answer."""
    still_in_git: tuple[str, ...] = ()
    """What an answer that is otherwise whole waits for."""
    apps: tuple[TopicApp, ...] = ()
    """What a thread that it starts is about."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """An error to show the asker, with a button for each app that they may have meant."""

    cause: str
    remedy: str = ""
    verb: Verb = Verb.WHY
    choices: tuple[AppId, ...] = ()
    pull_request: PullRequest | None = None
    """Where the text has its address, that becomes a link."""
    suggestions: tuple[Question, ...] = ()
    """What they may have meant to ask. Each gets a button."""
    question: Question | None = None
    """What was asked. The button of each choice asks it again, about that app."""


class Notifier(Protocol):
    """The interface that replies to whoever asked. Only they see problems and help."""

    def answer(self, answer: Answer) -> Thread | None:
        """Returns its thread, if it was posted in the channel."""

    def problem(self, problem: Problem) -> None: ...

    def help(self) -> None: ...


@runtime_checkable
class AcknowledgingNotifier(Notifier, Protocol):
    """A notifier that can answer thanks. Any other says nothing."""

    def acknowledge(self) -> None: ...


@runtime_checkable
class TwoStepNotifier(Notifier, Protocol):
    """A notifier that can answer before its slow reads have arrived. Any other gets only the whole answer."""

    def first_step(self, answer: Answer) -> Callable[[Answer], Thread | None]:
        """Returns a function that replaces it with the whole answer."""


@runtime_checkable
class AmendingNotifier(TwoStepNotifier, Protocol):
    """A notifier that can answer before Git has. Any other waits for Git."""

    def amend(self, answer: Answer) -> None:
        """Replaces the answer that it sent last, and keeps what has become of that one's buttons."""
