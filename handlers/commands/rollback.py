"""`/argo rollback`: the preview of a rollback."""

import re
from collections.abc import Sequence
from functools import partial

from diagnostics.errors import InputError
from diagnostics.fixes.kinds.rollback import Rollback
from handlers.commands.arguments import app_and_arguments, words_in
from handlers.commands.command import Command
from handlers.commands.fix import answer_with_preview
from handlers.commands.question import Question, Verb
from handlers.language.cues import Cues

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


def _version_in(text: str) -> tuple[str, ...]:
    found = re.search(
        r"\bto (?:version |tag |revision |commit )?(v?\d+(?:\.\d+)+\S*|v\d+|(?=[a-f]*\d)[\da-f]{7,40}) ", text
    )
    return (_TO, found[1]) if found else ()


_CUES = Cues(
    sure="""
        want|need|get|have ... reverted|rolled_back|undone
        need|want|bring|get|put ... previous|old|last|earlier ... back
    """,
    likely="last known? good|working|stable, back on|to yesterday",
    actions="""
        rollback|revert|reverting|undo|downgrade|backout|rollbacks, roll|rolling ... back, back IT? out, be rolled back
        go|going|switch|return|get|move|take|put|bring|set ... back to|on ... previous|old|last|earlier|prior|version
        go|going|switch|return|get|move|take|put|bring|set ... back to|on ... was|were|before|yesterday|working|had|that
        go|going|switch back a|one? version|release? $, go|switch|put|set|take IT? back to VERSION
        put|bring ... back the? old|previous, put the old|previous
        restore|redeploy|deploy|return|use|pin ... previous|old|older|last_good|last_working
        restore|redeploy|deploy|return|use|pin ... last_known|last_stable|earlier|prior|yesterday
    """,
    details=_version_in,
)

COMMAND = Command(
    word="rollback",
    arguments="APP [to VERSION]",
    help="",  # The line of `fix` names it.
    manual=(
        "The preview of a [rollback](fixes.md#rollback) with its button, or why none is possible. It says so if "
        "VERSION is not the one that it can offer"
    ),
    parse=_parse,
    answer=partial(answer_with_preview, Rollback.id),
    deadline_factor=2,
    cues=_CUES,
)
