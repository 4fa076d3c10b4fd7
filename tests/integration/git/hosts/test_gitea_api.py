"""The contract of a host's API on real Gitea, and what is special to Gitea."""

import re

import pytest

from bot.render.markdown.blocks import paragraph
from diagnostics.errors import RefusedError
from diagnostics.sources.git_hosts.api import FileChange
from tests.support.git_hosts.comment_contract import CommentContract
from tests.support.git_hosts.contract import HostContract, new_branch, soon
from tests.support.git_hosts.gitea import RealGitea


@pytest.fixture(scope="module")
def host(module_name):
    made = RealGitea(module_name)
    yield made
    made.stop()


class TestGitea(HostContract, CommentContract):
    pass


def test_a_start_branch_that_a_killed_bot_left_is_replaced(host):
    left = {"new_branch_name": "argo-why/killed.start", "old_ref_name": "main"}
    host.admin.post(f"{host.route}/branches", json=left).raise_for_status()
    _, commit = new_branch(host, "argo-why/killed")
    assert host.read_commit(commit)[0] == [host.parent]
    assert "argo-why/killed.start" not in host.branches()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (FileChange("values.yaml", b"", "f" * 40), "sha does not match"),
        (FileChange("a.sh", b"", "", True), "executable"),
    ],
)
def test_a_refused_commit_leaves_no_branch(host, change, words):
    before = host.branches()
    with pytest.raises(RefusedError, match=words):
        host.api().create_branch("argo-why/refused", host.parent, "Fix", [change], soon())
    assert host.branches() == before


def test_a_narrow_token_of_a_user_who_may_write_is_noticed_without_a_write(host):
    collaborator = f"{host.route}/collaborators/reader"
    host.admin.put(collaborator, json={"permission": "write"}).raise_for_status()
    access = host.api(host.reader_token).write_access(soon())
    host.admin.delete(collaborator).raise_for_status()
    assert access.lacking == "Make a token with the scope `write:repository`."
    assert not any(vars(host.api().write_access(soon())).values())


def test_foreign_text_stays_text_as_gitea_renders_it(host):
    def tags(text):
        body = {"Text": text, "Mode": "comment", "Context": host.route.removeprefix("/repos")}
        return set(re.findall(r"<(\w+)", host.admin.post(f"{host.route}/markup", json=body).raise_for_status().text))

    for text in ("@maintainer", "[[a.png]]", "[[[a]]]", "a :x: b", ":heavy_check_mark:", "$a$", "a@e.example"):
        assert (tags(text) != {"p"}, tags(paragraph(text))) == (True, {"p"}), text
