"""What reaches a Git host, and what is said when it does not answer."""

import base64
from pathlib import Path

import pytest

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, OutOfReachError, SourceError, TooSlowError
from diagnostics.sources.common.secret_file import SecretFile
from diagnostics.sources.git.access.tokens import StaticToken
from diagnostics.sources.git.cache import downloads
from diagnostics.sources.git.commands import program
from diagnostics.sources.git.commands.failures import GitHostError
from tests.lab import gitea
from tests.lab.layout import CERT
from tests.support.git.server import GitServer
from tests.support.ports import free_port

TOKEN = "plain-words-only"


def live_members(process):
    """Of its process group."""
    states = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, group = stat.read_text().rpartition(") ")[2].split()[:3]
        except (OSError, ValueError):
            continue
        states += [state] * (int(group) == process.pid and state != "Z")
    return states


def test_the_token_rotates_and_is_in_no_argument_or_file(repository, new_clone, server, started, tmp_path):
    commit = repository.commit({"a": "1", "b": "2"})
    (file := tmp_path / "token").write_text(TOKEN)
    server.login = f"bot:{TOKEN}"
    files = new_clone(credentials=StaticToken(SecretFile("TOKEN_FILE", file), "bot")).at(commit)
    assert files.read("a") == {"a": "1"}
    written = b"".join(path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())
    public = written + repr([process.args for process in started]).encode()
    assert TOKEN.encode() not in public and base64.b64encode(server.login.encode()) not in public
    file.write_text("next-token")
    server.login = "bot:next-token"
    assert files.read("b") == {"b": "2"}


@pytest.mark.parametrize(
    ("status", "token", "error", "words"),
    [
        (401, TOKEN, GitHostError, "did not accept my Git token. It may have expired"),
        (401, "", DeniedError, "wants a login for .* set a `token_variable`"),
        (403, TOKEN, DeniedError, "Give my Git token read access"),
        (404, TOKEN, DeniedError, "does not exist, or I may not see it"),
        (429, TOKEN, GitHostError, "is limiting my requests"),
        (503, TOKEN, GitHostError, r"is failing \(HTTP 503\)"),
        (200, TOKEN, SourceError, "does not answer as a Git repository"),
        (418, TOKEN, GitHostError, "418"),
    ],
)
def test_a_refusal_says_what_to_do(new_clone, server, status, token, error, words):
    server.answer = lambda _: (status, f"Not with\t{TOKEN}: it is corrupt\n".encode(), {"Content-Type": "text/plain"})
    with pytest.raises(error, match=words) as refusal:
        new_clone(credentials=StaticToken(token) if token else None).fetch("1" * 40)
    assert refusal.type is error and TOKEN not in str(refusal.value)


def test_a_host_that_is_down(listing):
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(SourceError, match=r"Cannot reach `127\.0\.0\.1:\d+`: .* Check that it is up"):
        listing(url=url).open(f"{url}/apps", Deadline(120)).branch("main")


def test_an_address_that_is_not_listed_is_not_contacted(listing, server):
    with pytest.raises(OutOfReachError, match="not listed"):
        listing().open(f"{server.url}/bank/apps.git", Deadline(120))
    assert server.requests == []


def test_a_redirect_is_followed_only_under_the_listed_prefix(repository, listing, server, tmp_path):
    commit, other = repository.commit({"a": "1"}), GitServer(tmp_path / "host")
    targets = {"old": repository.url, "far": f"{other.url}/shop/apps.git", "near": f"{server.url}/bank/apps.git"}
    targets["round"] = f"{server.url}/shop/round"
    moves = {f"/shop/{name}/info/refs": f"{to}/info/refs?service=git-upload-pack" for name, to in targets.items()}
    server.answer = lambda path: path in moves and (301, b"", {"Location": moves[path]})
    listed = listing(credentials=StaticToken(TOKEN))
    try:
        assert listed.open(f"{server.url}/shop/old", Deadline(120)).at(commit).read("a") == {"a": "1"}
        for name, words in (("far", "did not follow"), ("near", "did not follow"), ("round", "in a circle")):
            with pytest.raises(SourceError, match=words):
                listed.open(f"{server.url}/shop/{name}", Deadline(120)).fetch(commit)
    finally:
        other.close()
    assert other.requests == [] and not any("bank" in path for path in server.requests)


def test_the_machine_s_own_git_settings_do_not_apply(repository, new_clone, server, monkeypatch, tmp_path):
    commit = repository.commit({"a": "1"})
    (tmp_path / ".gitconfig").write_text(f'[url "{server.url}/bank/"]\ninsteadOf = {server.url}/shop/\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "nowhere"))
    assert new_clone().at(commit).read("a") == {"a": "1"}


def test_the_proxy_is_used_unless_the_host_is_exempt(repository, new_clone, server, monkeypatch, tmp_path):
    commit, proxy = repository.commit({"a": "1"}), GitServer(tmp_path / "host")
    monkeypatch.setenv("http_proxy", proxy.url.replace("://", f"://me:{TOKEN}@"))
    monkeypatch.setenv("no_proxy", "example.com")
    try:
        assert new_clone().branch("main") == ("main", commit)
    finally:
        proxy.close()
    assert proxy.requests[0].startswith(repository.url) and server.requests == []
    with pytest.raises(SourceError, match=r"through the proxy .* to NO_PROXY") as failure:
        new_clone().branch("main")
    assert TOKEN not in str(failure.value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert new_clone().branch("main") == ("main", commit)


def test_a_private_ca(bare_lab, listing, monkeypatch, tmp_path):
    host = GitServer(tmp_path / "tls", tls=True)
    repository = host.repository()
    commit = repository.commit({"a": "1"})

    def head(**settings):
        return listing(url=host.url, **settings).open(repository.url, Deadline(120)).branch("main")[1]

    try:
        with pytest.raises(SourceError, match=r"is not trusted: .* Set its `ca_file`"):
            head()
        assert head(ca_file=str(CERT)) == commit
        monkeypatch.setenv("SSL_CERT_FILE", str(CERT))
        assert head() == commit
    finally:
        host.close()


def test_a_slow_fetch_goes_on_for_the_next_answer_and_blocks_no_read(repository, listing, server):
    listed, old = listing(), repository.commit({"a": "1"})
    listed.open(repository.url, Deadline(120)).at(old).read("a")
    new = repository.commit({"a": "2"})
    server.open.clear()
    with pytest.raises(TooSlowError):
        listed.open(repository.url, Deadline(1)).fetch(new)
    assert server.waiting.wait(60)
    assert listing().open(repository.url, Deadline(30)).at(old).read("a") == {"a": "1"}
    server.open.set()
    assert listed.wait(60)
    server.answer = lambda _: (503, b"")
    assert listed.open(repository.url, Deadline(120)).entry(new).parents == (old,)


@pytest.mark.parametrize("end", ["limit", "shutdown"])
def test_a_fetch_that_hangs_leaves_no_process(repository, listing, server, started, monkeypatch, end):
    monkeypatch.setattr(downloads, "FETCH_SECONDS", 2 if end == "limit" else 600)
    listed, commit = listing(), repository.commit({"a": "1"})
    server.open.clear()
    with pytest.raises(TooSlowError, match="still being fetched"):
        listed.open(repository.url, Deadline(0.1)).fetch(commit)
    if end == "shutdown":
        assert server.waiting.wait(60) and len(live_members(started[-1])) > 1
        listed.close()
    assert listed.wait(30)
    assert [live_members(process) for process in started] == [[]] * len(started)


def test_without_a_usable_git(new_clone, monkeypatch, tmp_path):
    clone = new_clone()
    monkeypatch.setattr(program, "OLDEST_GIT", (99, 0))
    program.git_version.cache_clear()
    with pytest.raises(OutOfReachError, match="too old"):
        clone.fetch("1" * 40)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OutOfReachError, match="`git` program is not installed"):
        clone.fetch("1" * 40)


def test_a_private_repository_on_gitea(gitea_monorepo, listing):
    old, new = gitea_monorepo.head, gitea_monorepo.commit({"README.md": "New"}, "Describe it")
    gitea_monorepo.push()

    def clone(token, url=gitea_monorepo.url):
        return listing(url=gitea.PREFIX, credentials=StaticToken(token)).open(url, Deadline(120))

    with pytest.raises(SourceError, match="did not accept my Git token"):
        clone("0" * 40).fetch(new)
    with pytest.raises(DeniedError, match="does not exist"):
        clone(gitea.token(), f"{gitea.PREFIX}absent").fetch(new)
    mine = clone(gitea.token(), gitea_monorepo.url.removesuffix(".git"))
    assert (mine.branch("HEAD"), mine.changed_paths(old, new)) == (("main", new), ["README.md"])
    assert "?" in mine.git("rev-list", "--objects", "--missing=print", new).decode()
    assert mine.at(new).read("README.md") == {"README.md": "New"}
    with pytest.raises(AbsentError):
        mine.fetch("1" * 40)
