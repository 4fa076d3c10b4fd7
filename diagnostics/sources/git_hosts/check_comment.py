"""Keeps one comment and one commit status for a check, on the pull request that a revision belongs to."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field

from diagnostics.deadline import Deadline
from diagnostics.errors import DeniedError, SourceError
from diagnostics.sources.git_hosts.comment_api import (
    CommentApi,
    CommitStatus,
    HostComment,
    PullRequestHead,
    StatusState,
)
from diagnostics.sources.git_hosts.pull_request_search import CommentTarget
from diagnostics.text.words import cut

_LONGEST_DESCRIPTION = 140
"""GitHub's limit."""
_STAMP = re.compile(r"<!-- (?P<head>[0-9a-f]+) (?P<began>[0-9]{1,12}\.[0-9]{3}) -->")
"""A comment's second line: the commit that it is about, and when its run began."""


@dataclass(frozen=True)
class CheckPost:
    """What to say of a revision."""

    context: str
    """The status's name. Each has a comment of its own."""
    text: str
    state: StatusState
    description: str
    began: float
    """When the run did, in seconds since the epoch."""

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
    is_overtaken: bool = False
    """A later run has answered for the same commit, so its comment and status were left alone."""
    errors: list[SourceError] = field(default_factory=list)


def post_check(target: CommentTarget, post: CheckPost, deadline: Deadline) -> Posted:
    """The status is set even if the comment fails."""
    api, posted = target.api, Posted()
    for pull in target.pulls:
        try:
            _keep_comment(target, pull, post, posted, deadline)
        except SourceError as error:
            posted.errors.append(error)
    if posted.is_overtaken:
        return posted
    first = target.pulls[0]
    link = next(iter(posted.comments), first.link)
    status = CommitStatus(post.context, post.state, cut(post.description, _LONGEST_DESCRIPTION), link)
    try:
        on_merge = target.head != target.commit and api.shows_statuses_of(first.number, target.commit, deadline)
        api.set_status(target.commit if on_merge else target.head, status, deadline)
    except SourceError as error:
        posted.errors.append(error)
    return posted


def _keep_comment(
    target: CommentTarget, pull: PullRequestHead, post: CheckPost, posted: Posted, deadline: Deadline
) -> None:
    api, text = target.api, f"{post.marker}\n<!-- {target.head} {post.began:.3f} -->\n\n{post.text}"
    user = api.own_user(deadline)
    own = _own_comments(api, pull, user, post, deadline)
    # No host has a conditional write, so this is the last read before it.
    if api.pull_request(pull.number, deadline).commit != target.head:
        posted.moved_on.append(pull.number)
        return
    if not own:
        made = api.add_comment(pull.number, text, deadline)
        # Another run may have made its first at the same moment. Both then keep the older comment.
        own = list({each.id: each for each in (*_own_comments(api, pull, user, post, deadline), made)}.values())
    kept, *surplus = sorted(own, key=lambda each: each.id)
    if later := next((each for each in own if _is_later(each, target.head, post.began)), None):
        posted.is_overtaken, text = True, later.text
    if kept.text != text:
        api.edit_comment(pull.number, kept.id, text, deadline)
    for each in surplus:
        # The other run may have deleted it, and a 404 to a write is taken for a denial.
        with suppress(DeniedError):
            api.delete_comment(pull.number, each.id, deadline)
    if not later:
        posted.comments.append(kept.link)


def _own_comments(
    api: CommentApi, pull: PullRequestHead, user: str, post: CheckPost, deadline: Deadline
) -> list[HostComment]:
    found = (each for each in api.comments(pull.number, deadline) if each.author == user)
    return [each for each in found if each.text.partition("\n")[0].rstrip() == post.marker]


def _is_later(comment: HostComment, head: str, began: float) -> bool:
    """A time that is yet to come is from a wrong clock, and must not keep the comment from changing."""
    stamp = _STAMP.match(comment.text.partition("\n")[2])
    return bool(stamp and stamp["head"] == head and round(began, 3) < float(stamp["began"]) <= time.time())
