"""Parsers for the arguments that most commands take."""

from collections.abc import Sequence

from diagnostics.errors import InputError
from diagnostics.text.words import code
from handlers.apps.names import unwrap
from handlers.commands.question import Question, Verb

_FILLERS = frozenset(
    {"is", "isn't", "does", "did", "has", "the", "my", "our", "app", "application", "of", "for", "on", "about"}
    | {"stuck", "failing", "failed", "fail", "broken", "down", "degraded", "progressing", "unhealthy", "red"}
    | {"not", "still", "so", "slow", "healthy", "syncing", "synced", "deploying", "please"}
)
_LONGEST_ARGUMENT = 400
"""A namespace, a kind and a name."""


class AppMissingError(InputError):
    """A question that lacks only its app, which a thread can supply."""

    def __init__(self, question: Question) -> None:
        remedy = f"Put its name after `{question.verb}`. `status` lists the apps that are in trouble."
        super().__init__("Which app?", remedy)
        self.question = question


def optional_name(verb: Verb, typed: Sequence[str]) -> Question:
    words = words_in(typed)
    # An app may well be called "app", so fillers go only where there is a choice.
    names = [word for word in words if word.lower() not in _FILLERS] if len(words) > 1 else words
    if len(names) > 1:
        raise InputError(f"I take one name at a time, and got {len(names)}.", f"Try {code(f'{verb} {names[0]}', 80)}.")
    return Question(verb=verb, subject="".join(names))


def one_app(verb: Verb, typed: Sequence[str]) -> Question:
    return app_and_arguments(verb, typed)


def app_and_arguments(verb: Verb, app_words: Sequence[str], *arguments: str) -> Question:
    if long := next((each for each in arguments if len(each) > _LONGEST_ARGUMENT), ""):
        raise InputError(f"{code(long, 40)} is too long for a name or a version.")
    question = optional_name(verb, app_words).but(arguments=arguments)
    if not question.subject:
        raise AppMissingError(question)
    return question


def words_in(typed: Sequence[str]) -> list[str]:
    return [word for word in map(unwrap, typed) if word]
