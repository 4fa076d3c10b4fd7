"""GitHub's and GitLab's clients against stand-ins, which check each call against the host's published description."""

import pytest

from diagnostics.errors import RefusedError, SourceError
from diagnostics.sources.git_hosts.api import FileChange, WriteAccess
from diagnostics.sources.git_hosts.rest import MOST_PAGES
from tests.support.git_hosts.contract import HostContract, new_branch, soon
from tests.support.git_hosts.descriptions import GITHUB_EDITIONS, github_description, gitlab_description
from tests.support.git_hosts.github import GitHubStandIn
from tests.support.git_hosts.gitlab import GitLabStandIn
from tests.support.git_hosts.standin import PAGE_SIZE

pytestmark = pytest.mark.xdist_group("host-apis")


class StandInContract(HostContract):
    def test_every_page_is_read_by_number(self, host):
        for index in range(5):
            host.add_pull("argo-why/a", state="closed" if index else "open")
        assert [each.number for each in host.api().pull_requests_from("argo-why/a", soon())] == [5, 4, 3, 2, 1]
        assert [call.query["page"] for call in host.calls] == ["1", "2", "3"]
        assert host.api().open_pull_request("argo-why/a", "main", "Fix", "", soon()).number == 1

    def test_a_list_past_the_bound_is_an_error_and_not_a_shorter_list(self, host):
        for _ in range(MOST_PAGES * PAGE_SIZE + 1):
            host.add_pull("argo-why/a", state="closed")
        with pytest.raises(SourceError, match="more than 20 pages"):
            host.api().open_pull_request("argo-why/a", "main", "Fix", "", soon())
        assert (host.count("GET"), host.count("POST")) == (MOST_PAGES, 0)

    def test_one_that_another_replica_opened_a_moment_ago_is_given(self, host):
        branch, _ = new_branch(host)
        host.add_pull(branch)
        host.fail("GET .*/(pulls|merge_requests)$", 200, [])
        assert host.api().open_pull_request(branch, "main", "Fix", "", soon()).number == len(host.pulls) == 1

    def test_a_branch_that_another_replica_made_a_moment_ago_is_kept(self, host):
        branch, commit = new_branch(host)
        host.fail("GET .*/(ref|branches)/", 404, {"message": "Not Found"})
        with pytest.raises(RefusedError, match="already exists"):
            new_branch(host, branch)
        assert host.heads[branch] == commit

    def test_of_several_that_have_a_commit_the_first_to_be_merged_brought_it(self, host):
        branch, commit = new_branch(host)
        host.add_pull(branch, state="closed")
        host.add_pull(branch)
        for _ in range(2):
            host.merge(host.add_pull(branch).number)
        assert host.api().pull_request_of(commit, soon()).number == 3

    def test_a_new_file_can_be_executable(self, host):
        commit = host.api().create_branch(
            "argo-why/a", host.parent, "Fix", [FileChange("a.sh", b"x", "", True)], soon()
        )
        assert host.read_commit(commit)[1]["a.sh"] == (True, b"x")

    def test_an_archived_repository_takes_no_pull_request(self, host):
        host.about["archived"] = True
        assert host.api().write_access(soon()) == WriteAccess(lacking="Unarchive the repository.")


class TestGitHub(StandInContract):
    @pytest.fixture(params=GITHUB_EDITIONS)
    def host(self, request):
        made = GitHubStandIn(github_description(request.param))
        yield made
        made.stop()

    def test_what_a_token_may_write_is_told_as_far_as_github_does(self, host):
        for scopes, push_status, access in [
            ("read:org, repo", 200, WriteAccess()),
            ("public_repo", 200, WriteAccess(lacking="Give the token the scope `repo`.")),
            (None, 200, WriteAccess(unknown="`Pull requests: write`")),
            (None, 403, WriteAccess("Give the token `Contents: write` and `Pull requests: write` on the repository.")),
        ]:
            host.scopes, host.push_status = scopes, push_status
            assert host.api().write_access(soon()) == access
        assert {call.method for call in host.calls} == {"GET"}

    def test_a_commit_that_fails_half_way_leaves_no_branch(self, host):
        host.fail("POST .*/git/commits", 500)
        with pytest.raises(SourceError):
            new_branch(host)
        assert list(host.heads) == ["main"]


class TestGitLab(StandInContract):
    @pytest.fixture
    def host(self):
        made = GitLabStandIn(gitlab_description(), name="shop/platform/eu/deploy", sub_path="/gitlab")
        yield made
        made.stop()

    def test_no_line_of_the_text_is_a_quick_action(self, host):
        branch, _ = new_branch(host)
        host.api().open_pull_request(branch, "main", "Fix", "/merge\r\n\r/approve\na/b", soon())
        assert host.pulls[0].text == " /merge\n /approve\na/b"

    def test_a_fast_forward_ends_in_the_branchs_own_commit(self, host):
        host.add_pull("main", state="merged")
        host.add_pull("main", state="locked")
        assert host.api().pull_request(1, soon()).merge_commit == host.heads["main"]
        assert host.api().pull_request(2, soon()).state == "open"

    def test_what_a_token_may_write_follows_from_its_role_and_scopes(self, host):
        assert host.api().write_access(soon()) == WriteAccess()
        assert "`api`" in host.api(host.reader_token).write_access(soon()).lacking
        host.role = 20
        assert "Developer" in host.api().write_access(soon()).lacking
        host.role = 0
        assert "Developer" in host.api().write_access(soon()).unknown


PULLS, OWN = "/repos/{owner}/{repo}/pulls", {"owner": "shop", "repo": "deploy"}


@pytest.mark.parametrize(
    ("route", "query", "body", "fault"),
    [
        (f"POST {PULLS}", {}, {"head": "a", "base": "b", "description": ""}, "'description' was unexpected"),
        (f"POST {PULLS}", {}, {"head": "a"}, "'base' is a required property"),
        (f"POST {PULLS}", {}, {"head": "a", "base": 1}, "not of type 'string'"),
        (f"GET {PULLS}", {"limit": "50"}, None, "unknown query parameter limit"),
        (f"GET {PULLS}", {"state": "opened"}, None, "is not one of"),
        (f"DELETE {PULLS}", {}, None, "is not described"),
        ("POST /repos/{owner}/{repo}/git/trees", {}, {"tree": [{"mode": "755"}]}, "is not one of"),
    ],
)
def test_githubs_description_rejects_a_wrong_request(route, query, body, fault):
    (found,) = github_description().request_faults(route, OWN, query, body)
    assert fault in found


def test_githubs_description_rejects_a_wrong_response():
    description, route = github_description(), f"GET {PULLS}"
    faults = description.response_faults(route, 200, description.completed(route, 200, [{"iid": 1, "number": "1"}]))
    assert len(faults) == 2
    assert description.response_faults(route, 201, []) and description.response_faults(route, 401, {"error": ""})


def test_gitlabs_description_rejects_a_wrong_request():
    if not (description := gitlab_description()):
        pytest.skip("GitLab's calls are checked against its description only where GITLAB_OPENAPI names a copy")
    path, own = "/projects/{id}/merge_requests", {"id": "shop/deploy"}
    assert len(description.request_faults(f"GET {path}", own, {"state": "open", "head": "a"}, None)) == 2
    body = {"source_branch": "a", "target_branch": "b", "body": ""}
    assert len(description.request_faults(f"POST {path}", own, {}, body)) == 2
