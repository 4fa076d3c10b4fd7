"""What a person asks: the request as it arrives, and the question that it parses to."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from diagnostics.model.base import Model
from diagnostics.text.words import sentences
from handlers.access import Asker

_DECLARED: dict[str, "Verb"] = {}


class Verb(StrEnum):
    """A command's word. A new command needs no member here, so only the registry lists them all."""

    WHY = "why"
    STATUS = "status"
    DIFF = "diff"
    HISTORY = "history"
    HELP = "help"
    FIX = "fix"
    AUDIT = "audit"
    MUTE = "mute"
    UNMUTE = "unmute"

    @classmethod
    def declare(cls, word: str) -> "Verb":
        """Makes `Verb(word)` valid, and returns it."""
        verb = str.__new__(cls, word)
        verb._name_, verb._value_ = word.upper(), word
        _DECLARED.setdefault(word, verb)
        return cls(word)

    @classmethod
    def _missing_(cls, value: object) -> "Verb | None":
        return _DECLARED.get(value) if isinstance(value, str) else None


class Question(Model):
    """A command with its parsed arguments."""

    verb: Verb
    subject: str = ""
    duration: timedelta | None = None
    arguments: tuple[str, ...] = ()
    """The words that follow the subject, such as a workload."""

    def __str__(self) -> str:
        """Words that parse to this question again."""
        length = f"{self.duration.days}d{self.duration.seconds}s" if self.duration else ""
        return sentences(self.verb, self.subject, *self.arguments, length)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The text that someone typed or clicked, and who they are."""

    asker: Asker
    text: str
    fresh: bool = False
    """Bypass the cache."""
    share: bool = False
    """The asker chose to show the channel what only they may see."""
    exact: bool = False
    """The bot wrote these words, so a name without a prefix is the default Argo CD's."""
    thread_ts: str = ""
    """The thread that it was asked in."""
