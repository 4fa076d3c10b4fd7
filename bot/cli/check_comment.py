"""`argo-why check --comment`: puts the answer on the pull request, as a comment and a commit status."""

import argparse
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.cli.command import COULD_NOT
from bot.cli.comment_target import HOST_SECONDS, comment_target, status_name
from bot.cli.connection import connected
from bot.render import terminal, wording
from bot.render.markdown.check import check_as_markdown, check_problem_as_markdown, comment_footer, not_checked_summary
from diagnostics.checks.common.revisions import valid_revision
from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError, InputError, SourceError
from diagnostics.model.check import CheckRun
from diagnostics.sources.git_hosts.check_comment import CheckPost, Posted, post_check
from diagnostics.sources.git_hosts.comment_api import StatusState
from diagnostics.sources.git_hosts.pull_request_search import CommentTarget
from diagnostics.text.words import code

_STATES: dict[int, StatusState] = {0: "success", 1: "failure", COULD_NOT: "error"}
_CRASH = ArgoWhyError("argo-why failed with an internal error.", "See the pipeline's log.")

Answer = Callable[[argparse.Namespace], tuple[CheckRun, int]]
"""Runs the check and prints it. Gives it with its exit status."""


def with_comment(answer: Answer, arguments: argparse.Namespace) -> int:
    """Gives the exit status. A failure to post turns 0 into 2, and leaves 1 as it is."""
    if not arguments.comment and (arguments.pull_request or arguments.comment_name):
        raise InputError("`--pull-request` and `--comment-name` need `--comment`.")
    # `answer` refuses a command that names neither.
    if not (arguments.comment and (arguments.app or arguments.repo)):
        return answer(arguments)[1]
    comment = _prepare(arguments)
    try:
        run, status = answer(arguments)
        text = check_as_markdown(run, strict=arguments.strict)
    except Exception as error:
        problem = check_problem_as_markdown(arguments.revision, error if isinstance(error, ArgoWhyError) else _CRASH)
        comment.post(problem, not_checked_summary(arguments.revision), COULD_NOT)
        raise
    return status if comment.post(text, wording.check_summary(run), status) else status or COULD_NOT


@dataclass(frozen=True)
class _Comment:
    """One run's comment and status."""

    context: str
    began: datetime
    target: CommentTarget | SourceError
    """Or why there is none, which is said after the check's own answer."""

    def post(self, text: str, summary: str, status: int) -> bool:
        """Whether all went well. It says what it did on standard error, which keeps `--json` whole."""
        if isinstance(self.target, SourceError):
            posted = Posted(errors=[self.target])
        else:
            text += "\n\n" + comment_footer(self.context, self.began, self.target.commit, self.target.head)
            post = CheckPost(self.context, text, _STATES[status], summary.replace("`", ""), self.began.timestamp())
            posted = post_check(self.target, post, Deadline(HOST_SECONDS))
        screen = terminal.Screen(stderr=True)
        for link in posted.comments:
            screen.say(f"Commented as {code(self.context, 300)}: {link}")
        for number in posted.moved_on:
            screen.say(f"Pull request {number} has a newer commit, so I left its comment as it is.")
        if posted.is_overtaken:
            screen.say("A later run has checked this commit, so I left its comment and status as they are.")
        for index, each in enumerate(posted.errors):
            lead = "" if index else "I could not update the pull request. "
            terminal.print_problem(ArgoWhyError(lead + each.cause, each.remedy))
        return not posted.errors


def _prepare(arguments: argparse.Namespace) -> _Comment:
    """Raises InputError for a wrong set-up. It completes the arguments from the pull request."""
    valid_revision(arguments.revision)
    began = datetime.now(UTC)
    with connected(arguments, log_excerpts=False) as connection, closing(connection):
        context = status_name(arguments, connection)
        try:
            target = comment_target(arguments, connection)
        except SourceError as error:
            return _Comment(context, began, error)
    # A branch can move during the check, and the status must go on the commit that was checked.
    arguments.revision = target.commit
    if not arguments.app:
        arguments.base = arguments.base or target.pulls[0].base_branch
    return _Comment(context, began, target)
