"""Keeps one comment and one commit status for a check, on the pull request that a revision belongs to."""

from contextlib import suppress
from dataclasses import dataclass, field

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, SourceError
from diagnostics.sources.git_hosts.comment_api import (
    CommentApi,
    CommitStatus,
    HostComment,
    HostCommit,
    PullRequestHead,
    StatusState,
)
from diagnostics.text.words import code, cut, short

MOST_SEARCHED = 10
"""The pull requests that are searched for a commit that is no longer a head. A push has just put its own first."""
_LONGEST_DESCRIPTION = 140
"""GitHub's limit."""


@dataclass(frozen=True)
class CheckPost:
    """What to say of a revision."""

    name: str
    """Each name has a comment and a status of its own. It may be empty."""
    text: str
    state: StatusState
    description: str

    @property
    def context(self) -> str:
        return f"argo-why/check/{self.name}".removesuffix("/")

    @property
    def marker(self) -> str:
        """The comment's first line, which no host shows."""
        return f"<!-- {self.context} -->"


@dataclass
class Posted:
    """What came of a `CheckPost`."""

    comments: list[str] = field(default_factory=list)
    """Their links."""
    moved_on: list[int] = field(default_factory=list)
    """The pull requests that have a newer commit, whose comments were left alone."""
    errors: list[SourceError] = field(default_factory=list)


def post_check(api: CommentApi, commit: HostCommit, number: int | None, post: CheckPost, deadline: Deadline) -> Posted:
    """Raises if no pull request has the commit. The status is set even if the comment fails."""
    head, pulls = _numbered(api, commit, number, deadline) if number else _searched(api, commit, deadline)
    posted = Posted()
    for pull in pulls:
        try:
            if link := pull.commit == head and _keep_comment(api, pull, post, deadline):
                posted.comments.append(link)
            else:
                posted.moved_on.append(pull.number)
        except SourceError as error:
            posted.errors.append(error)
    link = next(iter(posted.comments), pulls[0].link)
    status = CommitStatus(post.context, post.state, cut(post.description, _LONGEST_DESCRIPTION), link)
    try:
        on_merge = head != commit.id and api.shows_statuses_of(pulls[0].number, commit.id, deadline)
        api.set_status(commit.id if on_merge else head, status, deadline)
    except SourceError as error:
        posted.errors.append(error)
    return posted


def _numbered(
    api: CommentApi, commit: HostCommit, number: int, deadline: Deadline
) -> tuple[str, list[PullRequestHead]]:
    """The pull request's own commit that was checked, by itself or in a trial merge."""
    pull = api.pull_request(number, deadline)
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
    """The same, among all that are open. One branch can have several, into different branches."""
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


def _keep_comment(api: CommentApi, pull: PullRequestHead, post: CheckPost, deadline: Deadline) -> str:
    """Gives its link, or nothing if the pull request has moved on."""
    user, text = api.own_user(deadline), f"{post.marker}\n\n{post.text}"

    def own_comments() -> list[HostComment]:
        found = (each for each in api.comments(pull.number, deadline) if each.author == user)
        return [each for each in found if each.text.partition("\n")[0].rstrip() == post.marker]

    own = own_comments()
    # No host has a conditional write, so this is the last read before it.
    if api.pull_request(pull.number, deadline).commit != pull.commit:
        return ""
    if not own:
        made = api.add_comment(pull.number, text, deadline)
        # Another run may have made its first at the same moment. Both then keep the older one.
        own = list({each.id: each for each in (*own_comments(), made)}.values())
    kept, *surplus = sorted(own, key=lambda each: each.id)
    if kept.text != text:
        api.edit_comment(pull.number, kept.id, text, deadline)
    for each in surplus:
        # The other run may have deleted it, and a 404 to a write is taken for a denial.
        with suppress(DeniedError):
            api.delete_comment(pull.number, each.id, deadline)
    return kept.link
