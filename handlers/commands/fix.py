"""`/argo fix`: the fixes that are possible for one app, or the preview of one of them. No command runs a fix."""

from collections.abc import Sequence

from diagnostics.errors import InputError
from diagnostics.fixes.catalogue import FIX_KINDS
from diagnostics.reports.fixes import preview_one_fix, report_fixes
from diagnostics.text.words import code
from handlers.apps.reader import InProgress
from handlers.commands.app_command import answer_about_app, plan_with
from handlers.commands.arguments import app_and_arguments, words_in
from handlers.commands.command import Command, Invocation, Reply
from handlers.commands.question import Question, Verb
from handlers.language.cues import Cues

WHY_NOT = "why-not"
"""The argument that asks why the other fixes are not possible."""


def answer_with_preview(fix: str, call: Invocation, wanted: str = "") -> InProgress[Reply]:
    """`wanted` names the object that the fix is for."""
    return answer_about_app(plan_with(preview_one_fix, fix, wanted), call)


def _parse(verb: Verb, typed: Sequence[str]) -> Question:
    words = words_in(typed)
    # An app may be called "sync", so the first word is never a fix's id.
    ids = (at for at, word in enumerate(words) if word.lower() == WHY_NOT or (at and word.lower() in FIX_KINDS))
    if (at := next(ids, None)) is None:
        return app_and_arguments(verb, words)
    fix, objects = words[at].lower(), words[at + 1 :]
    if len(objects) > (fix != WHY_NOT):
        raise InputError(f"I do not understand {code(' '.join(objects), 80)}.", "Try `fix APP`, and use its menu.")
    return app_and_arguments(verb, words[:at], fix, *objects)


def _answer(call: Invocation) -> InProgress[Reply]:
    fix, *objects = call.question.arguments or [""]
    return answer_with_preview(fix, call, *objects[:1]) if fix in FIX_KINDS else answer_about_app(report_fixes, call)


_CUES = Cues(
    sure="""
        what ... i|we do, what to do, what now $, now what $, sort IT out, bring IT back up|online? $
        my|our|the|any options, what options, next step~, what next
        thing|things|anything|something to do|try, what needs to be done|fixed|changed
        what ... i|we need|have to do|change, how should|do|can|would i|we|you handle|deal|proceed|respond
        what do|would you suggest|recommend|advise|do, can ... be done|fixed
        how ... unblock|unstick|recover|resolve|solve|repair
        make IT work|green|healthy|stop|go_away, get|getting IT back up|online? $
        get|getting IT back_up|back_online|back_to_normal|working|running|healthy|green|unstuck|going, way out
        get out of
        what is|are the ... fix|fixes|solution|remedy|workaround|plan|play|move
        any|possible|available|suggested|a|the fixes
        is there a|any quick|easy|known? fix|solution|workaround, anything i|we can do, what ... i|we try
        how to proceed
        any fix|ideas_how, ^ got|have|need a|any fix, suggest|propose|recommend a|the? fix|solution
        what would|will fix|help, do something
    """,
    likely="""
        fixes|remediation~|solution~|workaround~|mitigation~|suggestion~|recommendation~|advice|options|remedy|runbook
    """,
    faint="""
        what ... to|we|i do $, how ... handle|deal|get|make|stop, suggest~|recommend~|propose, action~
        what|which & press|click|button|steps, ideas|idea & fix|how|do, any ideas on how
    """,
    actions="fix|fixing|repair|remediate|resolve|solve|unblock|unstick|heal|mitigate|recover",
)

COMMAND = Command(
    word="fix",
    arguments="APP [FIX]",
    help="what would help; also `rollback`, `sync` and `restart`",
    manual=(
        "The [fixes](fixes.md) that would help, and a menu of the others that are possible now. With a fix's id, that "
        f"one preview. With `{WHY_NOT}`, why the rest are not possible"
    ),
    parse=_parse,
    answer=_answer,
    plan=report_fixes,
    # It reads far more than `why`.
    deadline_factor=3,
    resembles_app_names=True,
    cues=_CUES,
)
