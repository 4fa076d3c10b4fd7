"""What the words of a message show before any app is looked up."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise

from diagnostics.errors import InputError
from handlers.answering.own_words.name_index import ENVIRONMENTS, usual_form
from handlers.commands.command import Command
from handlers.commands.question import Question
from handlers.commands.registry import COMMANDS, cued_commands
from handlers.language import clauses, lengths, orders, small_talk
from handlers.language.clauses import Clause, split_clauses
from handlers.language.cues import ENOUGH, Cues, Hit, weigh
from handlers.language.tokenizer import Word, read_words
from handlers.language.vocabulary import GRAMMAR

LONGEST_MESSAGE = 2000
_NO_WORKLOAD = GRAMMAR | ENVIRONMENTS | {"pod", "pods", "service", "asap", "errors", "logs", "thanks"}


class Sentence:
    """One message, as words."""

    def __init__(self, message: str) -> None:
        if len(message) > LONGEST_MESSAGE:
            raise InputError(f"I read at most {LONGEST_MESSAGE:,} characters.", "Ask in a sentence or two.")
        self._message = message
        self._cues = {word: _with_its_word(word, command.cues) for word, command in cued_commands().items()}
        self._vocabulary = _vocabulary(tuple(self._cues.values()))
        self.words = read_words(message, self._vocabulary)

    def weigh(self, some: Sequence[Clause]) -> list[Hit]:
        return weigh(some, self._cues)

    @property
    def is_only_small_talk(self) -> bool:
        starts_with_a_command = any(word.typed in self._cues for word in self.words[:1])
        return (
            not starts_with_a_command
            and bool(self._message.strip("? \n"))
            and small_talk.is_only_small_talk(self._clauses)
        )

    def is_exact_form(self, question: Question, *, in_thread: bool) -> bool:
        """Whether it means what the strict parser made of it. `sync failed for checkout` does not."""
        command, length = COMMANDS[question.verb], len(self._message.split())
        if command.is_everyday_word:
            return False
        if command.cues.orders and ("?" in self._message or self._quotes_an_order(command)):
            return False
        if command.answer is None:
            return length <= 2
        if not question.subject:
            return length <= 1 or not self.words[1:] or self._best == question.verb
        if self.is_english(question.subject) and (in_thread or length != 2):
            # Outside a thread, `why it` is the way to ask about an app that is called so.
            return bool(command.cues.orders) and not in_thread and question.subject.lower() not in GRAMMAR
        details = command.cues.details("".join(f"{word.text} " for word in self.words)) if question.arguments else ()
        if any(usual_form(word.lower()) in _NO_WORKLOAD and word.lower() not in details for word in question.arguments):
            return False
        is_in_its_place = [word.typed for word in self.words[1:2]] == [question.subject.lower()]
        has_more = bool(question.arguments) and is_in_its_place
        return length <= 2 or has_more or bool(command.cues.orders) or self._best == question.verb

    def is_english(self, typed: str) -> bool:
        return all(word.is_known and not word.is_corrected for word in self._words_of(typed))

    def is_a_cue(self, typed: str) -> bool:
        """Whether all of it asks for a command, as `out-of-sync` does."""
        hits = self.weigh(split_clauses([word.text for word in self._words_of(typed)]))
        return any(len(hit.span) == len(hit.clause.text) for hit in hits)

    def insists_on(self, subject: str, *, in_thread: bool) -> bool:
        """Whether the subject of an exact form was meant as a name. In a thread, a lone "thoughts?" was not."""
        if in_thread and len(self._message.split()) == 1 and "-" not in subject:
            return False
        return "*" in subject or not all(word.is_known for word in self._words_of(subject))

    @property
    def ends_with_a_bad_length(self) -> bool:
        """As `mute checkout 2` does, for which the strict parser has the better error."""
        typed = self._message.split()
        is_near_exact = len(typed) == 3 and typed[0].lower() in self._cues and typed[2][0].isdigit()
        return is_near_exact and not any(lengths.take_lengths(f"{self.words[-1].text} ")[1])

    def is_in_a_cue(self, span: range) -> bool:
        """Whether these words are among those that ask for the most likely command."""
        return bool(self._best) and all(self.words[at].text in self._cues[self._best].words for at in span)

    def is_the_command(self, span: range) -> bool:
        """Whether "events" is, where an app is called so too. In "is events down" and "logs of events" it is not."""
        first = next((at for at, word in enumerate(self.words) if word.text in self._cues), None)
        before = self.words[span.start - 1].text if span.start else ""
        after = self.words[span.stop].text if self.words[span.stop :] else ""
        is_subject = before in ("with", "is", "will", "not") or after in ("app", "service", "keeps", "is", *self._cues)
        return first == span.start and not is_subject

    def is_misspelt_or_quoted(self, command: Command) -> bool:
        """Whether a word with which the command is ordered had to be corrected, or is quoted."""
        is_corrected = any(word.is_corrected and word.text in command.cues.order_words for word in self.words)
        return is_corrected or self._quotes_an_order(command)

    def _quotes_an_order(self, command: Command) -> bool:
        return any(mark.text == '"' and word.text in command.cues.order_words for mark, word in pairwise(self.words))

    def _words_of(self, typed: str) -> list[Word]:
        return read_words(typed, self._vocabulary)

    @cached_property
    def _clauses(self) -> list[Clause]:
        return split_clauses([word.text for word in self.words])

    @cached_property
    def _best(self) -> str:
        return next((hit.command for hit in self.weigh(self._clauses) if hit.score >= ENOUGH), "")


@cache
def _with_its_word(word: str, cues: Cues) -> Cues:
    return cues if cues.actions or cues.orders else replace(cues, likely=f"{word}, {cues.likely}")


@cache
def _vocabulary(cues: tuple[Cues, ...]) -> frozenset[str]:
    shared = clauses.VOCABULARY | lengths.VOCABULARY | orders.VOCABULARY | small_talk.VOCABULARY
    return shared.union(*(each.words for each in cues))
