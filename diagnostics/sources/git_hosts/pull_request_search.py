"""Finds the pull request that a checked commit belongs to."""

from dataclasses import dataclass

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError
from diagnostics.sources.git_hosts.comment_api import CommentApi, HostCommit, PullRequestHead
from diagnostics.text.words import code, short

MOST_SEARCHED = 10
"""The pull requests that are searched for a commit that is no longer a head. A push has just put its own first."""


@dataclass(frozen=True)
class CommentTarget:
    """Where the answer on a commit belongs."""

    api: CommentApi
    commit: str
    head: str
    """The pull request's own commit: the same, or the one that a CI's trial merge has merged."""
    pulls: tuple[PullRequestHead, ...]
    """One branch can have several, into different branches."""


def find_target(api: CommentApi, commit: HostCommit, number: int | None, deadline: Deadline) -> CommentTarget:
    """Without a number, among all that are open. Raises AbsentError if none has the commit."""
    head, pulls = _numbered(api, commit, number, deadline) if number else _searched(api, commit, deadline)
    return CommentTarget(api, commit.id, head, tuple(pulls))


def _numbered(
    api: CommentApi, commit: HostCommit, number: int, deadline: Deadline
) -> tuple[str, list[PullRequestHead]]:
    try:
        pull = api.pull_request(number, deadline)
    except AbsentError as error:
        remedy = f"Check `--pull-request`. {error.remedy}"
        raise AbsentError(f"There is no pull request {number}, or it is hidden from me.", remedy) from error
    if pull.commit == commit.id:
        return commit.id, [pull]
    own = {pull.commit, *api.commits_of(number, deadline)}
    if head := next((each for each in (commit.id, _merged_in(commit)) if each in own), ""):
        return head, [pull]
    raise AbsentError(
        f"{code(short(commit.id))} is not a commit of pull request {number}, which is at {code(short(pull.commit))}.",
        "Check `--revision` and `--pull-request`, unless a force-push has replaced that commit.",
    )


def _searched(api: CommentApi, commit: HostCommit, deadline: Deadline) -> tuple[str, list[PullRequestHead]]:
    still_open = list(api.open_pull_requests(deadline))
    if pulls := [each for each in still_open if each.commit == commit.id]:
        return commit.id, pulls
    merged_in = _merged_in(commit)

    def is_trial_merge(pull: PullRequestHead) -> bool:
        # A merge into any other branch says nothing of this pull request.
        return api.is_on_branch(commit.parents[0], pull.base_branch, deadline)

    if pulls := [each for each in still_open if merged_in and each.commit == merged_in and is_trial_merge(each)]:
        return merged_in, pulls
    for pull in still_open[:MOST_SEARCHED]:
        own = set(api.commits_of(pull.number, deadline))
        if commit.id in own:
            return commit.id, [pull]
        if merged_in in own and is_trial_merge(pull):
            return merged_in, [pull]
    raise AbsentError(
        f"No open pull request is at {code(short(commit.id))}.",
        "Open one, or name it with `--pull-request`. Without a pull request, leave out `--comment`.",
    )


def _merged_in(commit: HostCommit) -> str:
    return commit.parents[1] if len(commit.parents) == 2 else ""
