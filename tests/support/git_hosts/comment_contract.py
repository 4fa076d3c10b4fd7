"""How a check's comment and status must behave on every host. A subclass gives the fixture `host`."""

import re
import secrets
import time

import pytest

from diagnostics.errors import AbsentError
from diagnostics.sources.git_hosts.check_comment import CheckPost, post_check
from diagnostics.sources.git_hosts.clients import comment_api
from diagnostics.sources.git_hosts.pull_request_search import find_target
from tests.support.git_hosts.contract import soon

CONTEXT = "argo-why/check"
MARKER = "<!-- argo-why/check -->"


def post(host, revision, text, state="success", *, name="", number=None, token=None, listed=None, began=None):
    api = comment_api(listed or host.listed(token or host.commenting_token, pull_requests=False), host.address)
    said = CheckPost(f"{CONTEXT}/{name}".removesuffix("/"), text, state, "Words", began or time.time())
    return post_check(find_target(api, api.commit(revision, soon()), number, soon()), said, soon())


def comments(host, number):
    """Without the line that says which run wrote them."""
    return [re.sub(r"\n<!-- \w{40} [\d.]+ -->", "", each) for each in host.read_comments(number)]


def new_pull(host):
    """Its branch, its head and its number."""
    branch = f"feature/{secrets.token_hex(4)}"
    return branch, host.push(branch), host.open_from(branch)


def red(host, state="failure"):
    return "failed" if host.kind == "gitlab" else state


class CommentContract:
    def test_one_comment_follows_the_pushes_and_a_late_run_leaves_it_alone(self, host):
        branch, first, number = new_pull(host)
        others = [f"{MARKER}\n\nA copy", "Looks good", "Thanks", f"> {MARKER}\n> A quotation by the token's own user"]
        for author, text in zip(("maintainer", "maintainer", "maintainer", "pipeline"), others, strict=True):
            host.comment_as(author, number, text)
        (link,) = post(host, branch, "Will fail", "failure").comments
        assert comments(host, number) == [*others, f"{MARKER}\n\nWill fail"]
        assert host.read_statuses(first) == {CONTEXT: red(host)}

        second = host.push(branch)
        assert post(host, second, "Fine").comments == [link]
        for named in (None, number):
            late = post(host, first, "Late", "error", number=named)
            assert (late.comments, late.moved_on, late.errors) == ([], [number], [])
        assert comments(host, number) == [*others, f"{MARKER}\n\nFine"]
        assert host.read_statuses(first) == {CONTEXT: red(host, "error")}
        assert host.read_statuses(second) == {CONTEXT: "success"}

    def test_of_two_runs_on_one_commit_the_one_that_began_later_counts(self, host):
        _, head, number = new_pull(host)
        post(host, head, "From a clock that is ahead", began=time.time() + 3600)
        post(host, head, "Will fail", "failure")
        assert post(host, head, "Slow", began=time.time() - 600).is_overtaken
        assert (comments(host, number), host.read_statuses(head)) == ([f"{MARKER}\n\nWill fail"], {CONTEXT: red(host)})

    def test_each_name_keeps_its_own_and_a_duplicate_is_removed(self, host):
        _, head, number = new_pull(host)
        for _ in range(2):
            host.comment_as("pipeline", number, f"<!-- {CONTEXT}/prod -->\r\n\r\nMade by two runs at once")
        post(host, head, "Europe", name="prod-eu")
        post(host, head, "Production", "failure", name="prod")
        assert comments(host, number) == [
            f"<!-- {CONTEXT}/prod -->\n\nProduction",
            f"<!-- {CONTEXT}/prod-eu -->\n\nEurope",
        ]
        assert host.read_statuses(head) == {f"{CONTEXT}/prod": red(host), f"{CONTEXT}/prod-eu": "success"}

    def test_a_trial_merge_counts_for_the_head_and_no_other_commit_does(self, host):
        branch, head, number = new_pull(host)
        main = host.branches()["main"]
        trial, elsewhere = host.push("", main, head), host.push("", host.push("", main), head)
        with pytest.raises(AbsentError, match="No open pull request"):
            post(host, elsewhere, "Merged into another branch")
        with pytest.raises(AbsentError, match=f"is not a commit of pull request {number}"):
            post(host, main, "The base", number=number)
        with pytest.raises(AbsentError, match="There is no pull request 999"):
            post(host, head, "A wrong number", number=999)
        with pytest.raises(AbsentError, match="has no `fff"):
            post(host, "f" * 40, "Not pushed")
        assert (comments(host, number), host.read_statuses(head)) == ([], {})
        for named in (None, number):
            post(host, trial, f"Named {named}", number=named)
            assert comments(host, number) == [f"{MARKER}\n\nNamed {named}"]
        assert (host.read_statuses(head), host.read_statuses(trial)) == ({CONTEXT: "success"}, {})

        newer = host.push(branch)
        assert post(host, trial, "Late").moved_on == post(host, trial, "Late", number=number).moved_on == [number]
        assert (comments(host, number), host.read_statuses(newer)) == ([f"{MARKER}\n\nNamed {number}"], {})

    def test_a_token_that_may_not_post_is_told_each_permission(self, host):
        _, head, number = new_pull(host)
        comment, status = map(str, post(host, head, "Fine", token=host.reader_token).errors)
        to_comment, to_set_status = {
            "github": ("`pull-requests: write`", "`statuses: write`"),
            "gitlab": ("`api`", "`api`"),
            "gitea": ("`read:user`", "`write:repository`"),
        }[host.kind]
        assert to_comment in comment.partition("My token needs")[2]
        assert to_set_status in status.partition("My token needs")[2]
        assert (comments(host, number), host.read_statuses(head)) == ([], {})
