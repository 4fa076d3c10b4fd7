"""`/argo rollback`: the preview of a rollback."""

import re
from collections.abc import Sequence
from functools import partial

from diagnostics.errors import InputError
from diagnostics.fixes.kinds.rollback import Rollback
from handlers.commands.command import Command
from handlers.commands.fix import answer_with_preview, app_and_arguments, words_in
from handlers.commands.question import Question, Verb

_TO = "to"
_VERSION = re.compile(r"v?\d+(\.\d+)+\S*")
_FILLERS = frozenset(
    {"the", "a", "its", "version", "revision", "tag", "commit", "release", "deploy", "one", "please"}
    | {"last", "previous", "earlier", "old", "known", "good", "healthy", "working", "before"}
)
"""After "to". Alone they mean the deploy that a rollback goes to anyway."""


def wanted_version(question: Question) -> str:
    return question.arguments[-1] if question.verb == COMMAND.verb and question.arguments else ""


def _parse(verb: Verb, typed: Sequence[str]) -> Question:
    words = words_in(typed)
    lowered = [word.lower() for word in words]
    if _TO in lowered:
        at = lowered.index(_TO)
        app_words, versions = words[:at], [word for word in words[at + 1 :] if word.lower() not in _FILLERS]
    elif words and _VERSION.fullmatch(lowered[-1]):
        app_words, versions = words[:-1], words[-1:]
    else:
        app_words, versions = words, []
    if len(versions) > 1:
        raise InputError(f"I take one version, and got {len(versions)} words.", "Try `rollback APP to 1.4.0`.")
    return app_and_arguments(verb, app_words, *([_TO, *versions] if versions else []))


COMMAND = Command(
    word="rollback",
    arguments="APP [to VERSION]",
    help="the preview of a rollback, with its button",
    manual=(
        "The preview of a [rollback](fixes.md#rollback) with its button, or why none is possible. It says so if "
        "VERSION is not the one that it can offer"
    ),
    parse=_parse,
    answer=partial(answer_with_preview, Rollback.id),
    deadline_factor=2,
)
