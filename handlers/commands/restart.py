"""`/argo restart`: the preview of a workload's restart."""

from collections.abc import Sequence

from diagnostics.errors import InputError
from diagnostics.fixes.kinds.restart_workload import Restart
from handlers.apps.reader import InProgress
from handlers.commands.arguments import AppMissingError, app_and_arguments, words_in
from handlers.commands.command import Command, Invocation, Reply
from handlers.commands.fix import answer_with_preview
from handlers.commands.question import Question, Verb
from handlers.language.cues import Cues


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


_CUES = Cues(
    sure="want|need|get|have ... restarted|bounced|rebooted, fresh|new pods please",
    actions="""
        restart|restarting|re_start|reboot|rebooting|bounce|bouncing|recycle|cycle|power_cycle|relaunch|respawn
        be restarted|bounced
        kick IT|the_pods, kick $, give IT a kick|bounce|restart|reboot, turn~|switch ... off and on
        kill|delete|roll|recreate|nuke ... pod|pods, rollout restart
    """,
)

COMMAND = Command(
    word="restart",
    arguments="APP [WORKLOAD]",
    help="",  # The line of `fix` names it.
    manual="The preview of a workload's restart with its button, or why none is possible. Of several, it asks which",
    parse=_parse,
    answer=_answer,
    deadline_factor=2,
    takes_workload=True,
    cues=_CUES,
)
