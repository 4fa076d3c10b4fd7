"""What a command declares, and what it is given to answer with."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from diagnostics.deadline import Deadline
from diagnostics.reports.blamed_commits import BlamedCommit
from diagnostics.sources.instance import Instance
from diagnostics.views.facts import Facts
from handlers.access import Grant
from handlers.apps.finder import Finder
from handlers.apps.reader import AppReader, InProgress
from handlers.commands.mute_service import MuteService
from handlers.commands.question import Question, Request, Verb
from handlers.commands.replies import Answer
from handlers.commands.reports import Report
from handlers.incidents.question_threads import QuestionThreads, ThreadTarget
from handlers.incidents.thread_topics import ThreadTopic
from handlers.language.cues import Cues
from handlers.proposals.offers import Offers
from handlers.storage.best_effort import BestEffortStore

NAMES_PEOPLE = "It names people, and a post would notify them all."
"""A reason for a private answer."""
_UNCACHED = "Redis is down, so answers are not cached. Tell whoever runs me."


@dataclass(frozen=True, kw_only=True)
class CommandServices:
    """What commands read and write through. A part that this installation lacks is None."""

    instance: Instance
    store: BestEffortStore
    finder: Finder
    reader: AppReader
    offers: Offers | None
    threads: QuestionThreads | None
    mutes: MuteService | None
    deadline_seconds: float
    shutting_down: threading.Event

    def cache_remarks(self) -> tuple[str, ...]:
        return (_UNCACHED,) if self.store.down else ()


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """One use of a command, by someone who has passed the access check."""

    question: Question
    request: Request
    grant: Grant
    """The projects that the asker and the channel may see. The command must show no others."""
    deadline: Deadline
    services: CommandServices
    topic: ThreadTopic | None = None
    """Of the thread that it was asked in. It may hold apps that the asker may not see."""

    def privacy_reason(self, *, for_channel: bool) -> str:
        return "" if for_channel or self.request.share else self.grant.privacy_reason


@dataclass(frozen=True)
class Reply:
    """An answer, and the incident's thread that it starts or joins, if any."""

    answer: Answer
    target: ThreadTarget = field(default_factory=ThreadTarget)
    blamed: tuple[BlamedCommit, ...] = ()
    """Their authors may be told, once the channel has the answer."""


@dataclass(frozen=True, kw_only=True)
class Command:
    """The declaration of one Slack command."""

    word: str
    arguments: str = ""
    """As the help and the manual show them."""
    help: str
    """Its line in the help, which leaves it out if this is empty."""
    manual: str
    """Its row in docs/commands.md, in Markdown."""
    parse: Callable[[Verb, Sequence[str]], Question]
    """Gets the words after its own, as they were typed. Raises `InputError`."""
    answer: Callable[[Invocation], Reply | InProgress[Reply]] | None
    """`InProgress` allows an answer in two steps. None shows the help."""
    plan: Callable[[Facts], Report] | None = None
    """For a command about one app, the pure function that makes its report."""
    deadline_factor: int = 1
    """Its deadline, as a multiple of `answers.deadline`."""
    resembles_app_names: bool = False
    """A similar word on its own is then taken for an app, not a typo: `audio` for `audit`, or `fox` for `fix`."""
    is_everyday_word: bool = False
    """In a sentence its word does not ask for it, as in "check the logs"."""
    takes_workload: bool = False
    """Its first argument after APP is a workload, so in a thread `WORD web` may be about the thread's app."""
    cues: Cues = field(default_factory=Cues)
    """How people ask for it in their own words."""

    @property
    def verb(self) -> Verb:
        return Verb.declare(self.word)

    @property
    def usage(self) -> str:
        return f"/argo {self.word} {self.arguments}".rstrip()
