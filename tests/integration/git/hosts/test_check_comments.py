"""A check's comment and status against the stand-ins for GitHub and GitLab."""

from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from diagnostics.sources.git_hosts.github_app import GitHubApp
from tests.support.git_hosts.comment_contract import CONTEXT, MARKER, CommentContract, comments, new_pull, post, red
from tests.support.git_hosts.descriptions import GITHUB_EDITIONS, github_description, gitlab_description
from tests.support.git_hosts.github import APP_ID, GitHubStandIn
from tests.support.git_hosts.gitlab import GitLabStandIn

pytestmark = pytest.mark.xdist_group("host-apis")
COMMENTS = ".*/(comments|notes)$"


class StandInContract(CommentContract):
    def test_a_push_while_the_comments_are_read_keeps_the_comment_as_it_is(self, host, monkeypatch):
        branch, head, number = new_pull(host)
        page = host.page

        def push_meanwhile(call, items):
            if call.path.endswith(("comments", "notes")):
                host.push(branch)
            return page(call, items)

        monkeypatch.setattr(host, "page", push_meanwhile)
        assert post(host, head, "Late").moved_on == [number]
        assert host.comments == []

    def test_of_two_first_comments_at_once_the_older_stays(self, host):
        _, head, number = new_pull(host)
        rival = host.comment_as("pipeline", number, f"{MARKER}\n\nThe other run's")
        host.fail(f"GET {COMMENTS}", 200, [])
        post(host, head, "Mine")
        assert (host.comments, comments(host, number)) == ([rival], [f"{MARKER}\n\nMine"])

    def test_each_pull_request_of_a_commit_gets_the_comment(self, host):
        branch, head, number = new_pull(host)
        closed, _, _ = host.add_pull(branch, state="closed"), new_pull(host), new_pull(host)
        second = host.open_from(branch)
        post(host, head, "Fine")
        assert [len(host.read_comments(each)) for each in (number, closed.number, second)] == [1, 0, 1]

    def test_the_comment_and_the_status_do_not_depend_on_each_other(self, host):
        _, head, number = new_pull(host)
        host.fail(f"POST {COMMENTS}", 502)
        assert len(post(host, head, "Will fail", "failure").errors) == 1
        assert (host.comments, host.read_statuses(head)) == ([], {CONTEXT: red(host)})
        host.fail("POST .*/statuses/", 502)
        assert len(post(host, head, "Again").errors) == 1
        assert comments(host, number) == [f"{MARKER}\n\nAgain"]

    def test_the_status_links_to_the_comment(self, host):
        _, head, number = new_pull(host)
        post(host, head, "Fine")
        page = {"github": f"pull/{number}#issuecomment-", "gitlab": f"merge_requests/{number}#note_"}[host.kind]
        assert host.statuses[head, CONTEXT]["target_url"].endswith(f"{page}{host.comments[0].id}")


class TestGitHub(StandInContract):
    @pytest.fixture(params=GITHUB_EDITIONS)
    def host(self, request):
        made = GitHubStandIn(github_description(request.param))
        yield made
        made.stop()

    def test_an_app_knows_its_own_comment_with_a_token_that_cannot_push(self, host):
        key = rsa.generate_private_key(65537, 2048)
        pem = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
        host.app_key, entry = key.public_key(), host.listed("", pull_requests=False)
        _, head, number = new_pull(host)
        host.comment_as("another-app[bot]", number, f"{MARKER}\n\nA copy")

        def post_as_app(text):
            return post(host, head, text, listed=replace(entry, credentials=GitHubApp(entry, APP_ID, lambda: pem)))

        assert "`Commit statuses: write`" in str(*post_as_app("First").errors)
        host.installed = host.installed | {"statuses": "write"}
        assert post_as_app("Second").errors == []
        assert comments(host, number) == [f"{MARKER}\n\nA copy", f"{MARKER}\n\nSecond"]
        asked = {"metadata": "read", "contents": "read", "pull_requests": "write", "statuses": "write"}
        assert [*host.app_tokens.values()][-1]["permissions"] == asked

    def test_no_comment_is_touched_while_its_own_user_is_unknown(self, host):
        _, head, _ = new_pull(host)
        host.fail("POST /api/graphql", 200, {"errors": [{"message": "Something went wrong"}]})
        assert "Something went wrong" in str(*post(host, head, "Fine").errors)
        assert host.comments == []


class TestGitLab(StandInContract):
    @pytest.fixture
    def host(self):
        made = GitLabStandIn(gitlab_description(), name="shop/platform/eu/deploy", sub_path="/gitlab")
        yield made
        made.stop()

    def test_no_line_of_a_comment_is_a_quick_action(self, host):
        _, head, number = new_pull(host)
        for text in ("/merge", "/approve"):
            post(host, head, text)
            assert comments(host, number) == [f"{MARKER}\n\n {text}"]

    def test_the_status_joins_a_merged_results_pipeline(self, host):
        _, head, _ = new_pull(host)
        host.pipeline_commit = host.push("", host.heads["main"], head)
        post(host, host.pipeline_commit, "Fine")
        assert list(host.statuses) == [(host.pipeline_commit, CONTEXT)]
