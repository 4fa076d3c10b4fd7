"""`/argo check`: whether a sync of a revision would fail."""

import re
from collections.abc import Sequence
from dataclasses import replace

from diagnostics.checks.common.revisions import valid_revision
from diagnostics.errors import InputError
from diagnostics.model.check import CheckQuery
from diagnostics.reports.check import report_check
from diagnostics.text.words import code, is_commit
from handlers.apps.reader import InProgress
from handlers.commands.app_command import answer_about_app, plan_with
from handlers.commands.arguments import app_and_arguments, words_in
from handlers.commands.command import Command, Invocation, Reply
from handlers.commands.question import Question, Verb

_COMMIT_PAGE = re.compile(r"(?:https?://[^/]+|[\w-]+\.[^/]+)/.*/commits?/([0-9a-f]{7,64})(?:[/?#.].*)?")


def revision_in(word: str) -> str:
    """The commit of a link to its page. Any other word stays as it is."""
    return found[1] if (found := _COMMIT_PAGE.fullmatch(word)) else word


def _parse(verb: Verb, typed: Sequence[str]) -> Question:
    *app_words, revision = words_in(typed) or [""]
    if not revision:
        raise InputError(
            "Which app, and which revision?", "Try `check APP REVISION`, with a commit, a branch or a tag."
        )
    return app_and_arguments(verb, app_words, revision_in(revision))


def _answer(call: Invocation) -> InProgress[Reply]:
    (revision,) = call.question.arguments
    if "://" in revision:
        raise InputError(f"{code(revision, 80)} is not a link to a commit.", "Give the commit, or its branch's name.")
    plan = plan_with(report_check, CheckQuery(revision=valid_revision(revision)))
    # A push to a branch changes nothing of the app's state, by which snapshots are cached.
    request = replace(call.request, fresh=call.request.fresh or not is_commit(revision))
    return answer_about_app(plan, replace(call, request=request))


COMMAND = Command(
    word="check",
    arguments="APP REVISION",
    help="will its sync fail?",
    manual="[Whether a sync of that commit, branch, tag or chart version would fail](#check), and why",
    parse=_parse,
    answer=_answer,
    deadline_factor=2,
    resembles_app_names=True,
    is_everyday_word=True,
)
