"""`/argo restart`: the preview of a workload's restart."""

from collections.abc import Sequence

from diagnostics.errors import InputError
from diagnostics.fixes.kinds.restart_workload import Restart
from handlers.apps.reader import InProgress
from handlers.commands.arguments import AppMissingError
from handlers.commands.command import Command, Invocation, Reply
from handlers.commands.fix import answer_with_preview, app_and_arguments, words_in
from handlers.commands.question import Question, Verb


def _parse(verb: Verb, typed: Sequence[str]) -> Question:
    words = words_in(typed)
    try:
        return app_and_arguments(verb, words)
    except AppMissingError:
        raise
    except InputError:
        # It has more than one name, so the last is the workload's.
        return app_and_arguments(verb, words[:-1], *words[-1:])


def _answer(call: Invocation) -> InProgress[Reply]:
    return answer_with_preview(Restart.id, call, *call.question.arguments[:1])


COMMAND = Command(
    word="restart",
    arguments="APP [WORKLOAD]",
    help="the preview of a restart, with its button",
    manual="The preview of a workload's restart with its button, or why none is possible. Of several, it asks which",
    parse=_parse,
    answer=_answer,
    deadline_factor=2,
    takes_workload=True,
)
