"""What every `HostApi` must do. A subclass gives the fixture `host`, which its tests may share."""

import secrets
from dataclasses import replace

import pytest

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, RefusedError
from diagnostics.sources.git_hosts.api import FileChange, WriteAccess
from diagnostics.sources.git_hosts.clients import host_api
from tests.support.git_hosts.standin import FILES, blob_id

PAGES = {"github": "pull", "gitlab": "-/merge_requests", "gitea": "pulls"}


def soon():
    return Deadline(120)


def new_branch(host, name=""):
    branch = name or f"argo-why/{secrets.token_hex(4)}"
    change = FileChange(f"{secrets.token_hex(4)}.yaml", b"new: 1\n")
    return branch, host.api().create_branch(branch, host.parent, "Fix", [change], soon())


class HostContract:
    def test_a_branch_is_one_commit_on_the_given_parent_with_exact_bytes_and_modes(self, host):
        api, branch, before = host.api(), "argo-why/revert/a#b%2F&é+c", host.branches()
        values, odd_path = b"\xef\xbb\xbftag: 1.4.1\r\n# \xff", "envs/a b/é?#%41.yaml"
        changes = [
            FileChange("values.yaml", values, blob_id(FILES["values.yaml"][1])),
            FileChange("hook.sh", b"#!/bin/sh\ntrue\n", blob_id(FILES["hook.sh"][1]), executable=True),
            FileChange("old.yaml", None, blob_id(FILES["old.yaml"][1])),
            FileChange(odd_path, b""),
        ]
        assert api.branch_head(branch, soon()) == ""
        commit = api.create_branch(branch, host.parent, "Revert $(it)\n\n--force", changes, soon())
        files = {"values.yaml": (False, values), "hook.sh": (True, b"#!/bin/sh\ntrue\n"), odd_path: (False, b"")}
        assert host.read_commit(commit) == ([host.parent], files, "Revert $(it)\n\n--force")
        assert (api.branch_head(branch, soon()), api.branch_head("argo-why/rev", soon())) == (commit, "")
        with pytest.raises(RefusedError, match="already exists"):
            api.create_branch(branch, host.parent, "Again", changes[:1], soon())
        assert host.branches() == before | {branch: commit}
        api.delete_branch(branch, soon())
        api.delete_branch(branch, soon())
        assert host.branches() == before

    def test_a_pull_request_is_opened_once_and_followed_to_its_end(self, host):
        api, (branch, commit) = host.api(), new_branch(host)
        stranger = host.open_from_fork(branch)
        assert api.pull_requests_from(branch, soon()) == []
        first = api.open_pull_request(branch, "main", "Revert\n`1.4.l`", 'Why: "é" <b>\n\nMore', soon())
        assert (first.state, first.merge_commit) == ("open", "") and first.number != stranger
        assert first.link == f"{host.address.removesuffix('.git')}/{PAGES[host.kind]}/{first.number}"
        assert host.read_pull(first.number) == ("Revert `1.4.l`", 'Why: "é" <b>\n\nMore')
        assert api.open_pull_request(branch, "main", "Again", "", soon()) == first
        assert api.pull_request_of(commit, soon()) is None

        host.close(first.number)
        second = api.open_pull_request(branch, "main", "Again", "", soon())
        merged = second.model_copy(update={"state": "merged", "merge_commit": host.merge(second.number)})
        api.delete_branch(branch, soon())
        assert api.pull_request(second.number, soon()) == api.pull_request_of(merged.merge_commit, soon()) == merged
        assert api.pull_requests_from(branch, soon()) == [merged, first.model_copy(update={"state": "closed"})]

    def test_what_does_not_exist(self, host):
        api, before = host.api(), host.branches()
        assert api.pull_request_of(host.parent, soon()) is api.pull_request_of("f" * 40, soon()) is None
        with pytest.raises(AbsentError):
            api.pull_request(999, soon())
        with pytest.raises((RefusedError, DeniedError)):
            api.open_pull_request("argo-why/none", "main", "Fix", "", soon())
        assert host.branches() == before

    def test_a_hidden_repository_proves_nothing_of_its_branches(self, host):
        api = host_api(host.listed(), host.address.replace(".git", "-other.git"))
        for ask in (lambda: api.branch_head("main", soon()), lambda: api.pull_request_of(host.parent, soon())):
            with pytest.raises(AbsentError, match=r"does not have it, or hides it from me\. My token needs"):
                ask()
        with pytest.raises(AbsentError, match="Set `token_variable`"):
            host.api("").branch_head("main", soon())

    def test_a_wrong_token_is_named_as_the_cause_and_not_shown(self, host):
        token = secrets.token_hex(20)
        with pytest.raises(DeniedError, match="did not accept my token") as raised:
            host.api(token).branch_head("main", soon())
        assert token not in str(raised.value)

    def test_a_token_that_only_reads_is_told_the_scope_that_it_lacks(self, host):
        api, before = host.api(host.reader_token), host.branches()
        scope = {"github": "`Contents: write`", "gitlab": "`api`", "gitea": "`write:repository`"}[host.kind]
        with pytest.raises(DeniedError, match=f"does not let me push a branch.*My token needs.*{scope}"):
            api.create_branch("argo-why/denied", host.parent, "Fix", [FileChange("new.yaml", b"")], soon())
        assert api.write_access(soon()).lacking
        assert replace(host.api().write_access(soon()), unknown="") == WriteAccess()
        assert host.branches() == before

    def test_no_other_branch_can_be_written(self, host):
        api, before, changes = host.api(), host.branches(), [FileChange("new.yaml", b"")]
        outside = ("main", "argo-why", "argo-why/", "argo-why/../main", "refs/heads/argo-why/a", "argo-why/a\n", "")
        for branch in outside:
            for write in (
                lambda branch: api.create_branch(branch, host.parent, "Fix", changes, soon()),
                lambda branch: api.delete_branch(branch, soon()),
                lambda branch: api.open_pull_request(branch, "main", "Fix", "", soon()),
            ):
                with pytest.raises(RefusedError, match="only to branches under `argo-why/`"):
                    write(branch)
        with pytest.raises(DeniedError, match="Set `pull_requests`"):
            reading = host_api(host.listed(pull_requests=False), host.address)
            reading.create_branch("argo-why/a", host.parent, "Fix", changes, soon())
        assert host.branches() == before
