"""Rate limits, errors, redirects, proxies and TLS on the way to a Git host's API."""

import logging
import re
import socket
import ssl
import threading
import time
import traceback
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from http.server import HTTPServer
from ipaddress import ip_address
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from diagnostics.deadline import Deadline
from diagnostics.errors import DeniedError, RefusedError, SourceError, TooSlowError
from diagnostics.sources.git_hosts import rate_limits, rest
from diagnostics.sources.git_hosts.api import FileChange
from diagnostics.sources.git_hosts.clients import host_api
from diagnostics.sources.git_hosts.failures import HostRateLimitError
from tests.lab.serving import Handler
from tests.support.git_hosts.contract import new_branch, soon
from tests.support.git_hosts.descriptions import github_description, gitlab_description
from tests.support.git_hosts.github import GitHubStandIn
from tests.support.git_hosts.gitlab import GitLabStandIn

pytestmark = pytest.mark.xdist_group("host-apis")
OPENING = "POST .*/(pulls|merge_requests)"
SECONDARY = {"message": "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."}


@pytest.fixture
def github():
    made = GitHubStandIn(github_description())
    yield made
    made.stop()


@pytest.fixture
def gitlab():
    made = GitLabStandIn(gitlab_description())
    yield made
    made.stop()


@pytest.fixture(params=["github", "gitlab"])
def host(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait, which pass at once."""
    slept = []
    clock = SimpleNamespace(sleep=slept.append, time=time.time, monotonic=lambda: sum(slept))
    for module in (rest, rate_limits):
        monkeypatch.setattr(module, "time", clock)
    return slept


def head(host, deadline=None):
    return host.api().branch_head("main", deadline or soon())


def test_githubs_primary_limit_says_when_it_lifts_and_stops_further_calls(github, waits):
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1800)}
    github.fail("GET", 403, {"message": "API rate limit exceeded for user ID 1."}, headers)
    for _ in range(2):
        with pytest.raises(HostRateLimitError, match=r"GitHub's rate limit, which lifts in \d\d min, at .*\d:\d\d UTC"):
            head(github)
    assert (len(github.calls), waits) == (1, [])
    assert github.api(github.reader_token).branch_head("main", soon())
    waits.append(1800)
    assert head(github)


@pytest.mark.parametrize(
    ("kind", "answer", "seconds"),
    [
        ("github", (403, SECONDARY, {"Retry-After": "7", "X-RateLimit-Remaining": "4000"}), 7),
        ("github", (429, SECONDARY, {"X-RateLimit-Remaining": "4000", "X-RateLimit-Reset": "99999999999"}), 60),
        ("github", (403, SECONDARY, {}), 60),
        ("gitlab", (429, b"Retry later\n", {"Retry-After": "30", "RateLimit-Remaining": "0"}), 30),
        ("gitlab", (429, b"Retry later\n", {"RateLimit-Reset": "5", "RateLimit-Remaining": "0"}), 1),
        ("gitlab", (429, b"", {"Retry-After": "soon"}), 60),
    ],
)
def test_a_limit_that_lifts_within_the_deadline_is_waited_out(request, waits, kind, answer, seconds):
    host = request.getfixturevalue(kind)
    branch, _ = new_branch(host)
    host.fail(OPENING, *answer)
    assert host.api().open_pull_request(branch, "main", "Fix", "", soon()).number == len(host.pulls) == 1
    assert waits == [seconds]


def test_a_limit_that_never_lifts_is_tried_three_times(host, waits):
    host.fail("GET", 429, headers={"Retry-After": "1"}, times=99)
    with pytest.raises(HostRateLimitError):
        head(host)
    assert (len(host.calls), waits) == (3, [1, 1])


@pytest.mark.parametrize("answer", [(502, b"<html>"), (500, {"message": "Oops"}), (None,), (201, b"<html>"), (201, {})])
def test_a_write_whose_outcome_is_unknown_is_not_repeated_or_called_refused(host, answer):
    branch, _ = new_branch(host)
    host.fail(OPENING, *answer, after_the_work=True)
    with pytest.raises(SourceError) as raised:
        host.api().open_pull_request(branch, "main", "Fix", "", soon())
    assert (raised.type, host.count(OPENING)) == (SourceError, 1)
    assert host.api().open_pull_request(branch, "main", "Fix", "", soon()).number == len(host.pulls) == 1


def test_a_read_is_repeated_after_a_dropped_connection(host):
    host.fail("GET", None)
    assert head(host) == host.heads["main"]


@pytest.mark.parametrize(
    ("kind", "answer", "error", "words"),
    [
        ("github", (404, {"message": "Not Found"}), DeniedError, "My token needs `Pull requests: write`"),
        ("github", (403, {"message": "SAML"}, {"X-GitHub-SSO": "required"}), DeniedError, "`Configure SSO`"),
        ("gitlab", (403, {"message": "403 Forbidden"}), DeniedError, "scope `api`, and at least the role Developer"),
        ("gitlab", (403, b"<html>Log in</html>"), SourceError, "(HTTP 403) that is not from its API"),
        ("gitlab", (422, {"message": {"title": ["is too long"]}}), RefusedError, "`title is too long`"),
        (
            "github",
            (422, {"message": "Failed", "errors": [{"field": "base", "code": "invalid"}]}),
            RefusedError,
            "`Failed: base invalid`",
        ),
    ],
)
def test_a_refusal_names_its_cause(request, kind, answer, error, words):
    host = request.getfixturevalue(kind)
    host.fail(OPENING, *answer)
    with pytest.raises(error, match=re.escape(words)) as raised:
        host.api().open_pull_request("argo-why/a", "main", "Fix", "", soon())
    assert raised.type is error


@pytest.mark.parametrize("status", [401, 403, 422, 500])
def test_a_token_that_the_host_repeats_is_in_no_error_or_log(host, status, caplog):
    caplog.set_level(logging.DEBUG)
    host.fail("GET", status, {"message": f"no such thing as {host.token}"})
    with pytest.raises(SourceError, match="no such thing as") as raised:
        head(host)
    assert host.token not in "".join([*traceback.format_exception(raised.value), str(vars(raised.value)), caplog.text])


def test_no_redirect_or_link_leads_elsewhere(github, gitlab):
    github.fail("GET .*/ref/", 307, headers={"Location": f"{gitlab.origin}/moved"})
    with pytest.raises(SourceError, match="a redirect, which I do not follow"):
        head(github)
    github.fail("GET .*/pulls", 200, [], {"Link": f'<{gitlab.origin}/more>; rel="next"'})
    assert github.api().pull_requests_from("argo-why/a", soon()) == []
    assert (github.count("GET .*/pulls"), gitlab.calls) == (2, [])


@pytest.mark.parametrize("body", [b"[" * 100_000, b"\xff", b"null", b'{"object": {"sha": "--upload-pack=x"}}'], ids=len)
def test_an_answer_that_makes_no_sense_is_not_taken_for_one(github, body):
    github.fail("GET", 200, body)
    with pytest.raises(SourceError, match="not from its API"):
        head(github)


def test_an_answer_is_bounded_in_size(github):
    github.fail("GET", 200, b" " * (rest.MOST_MEGABYTES * 2**20 + 1))
    with pytest.raises(SourceError, match="more than 16 MB"):
        head(github)


@pytest.mark.parametrize(
    "paths", [[], ["a", "a"], ["../a"], ["/a"], ["a//b"], [".git/config"], ["a\n"], ["\udcff"]], ids=ascii
)
def test_a_path_that_a_host_would_read_as_another_is_not_sent(github, paths):
    with pytest.raises(RefusedError):
        github.api().create_branch(
            "argo-why/a", github.parent, "Fix", [FileChange(path, b"") for path in paths], soon()
        )
    assert github.calls == []


def test_a_ref_cannot_lead_to_another_route(github):
    api = github.api()
    assert [api.branch_head(ref, soon()) for ref in ("../../../hooks", "a?b", ".", "")] == [""] * 4
    with pytest.raises(RefusedError, match="not a whole commit id"):
        api.pull_request_of("../../hooks", soon())
    assert github.calls == []


def at(github, api_url, **settings):
    return host_api(replace(github.listed(), api_url=api_url, **settings), github.address)


def test_a_host_that_is_silent_or_down(github):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(TooSlowError, match=r"within 0\.2 s"):
        at(github, f"http://127.0.0.1:{silent.getsockname()[1]}").delete_branch("argo-why/a", Deadline(0.2))
    with socket.socket() as closed, pytest.raises(SourceError, match=r"Cannot reach GitHub at .*refused"):
        closed.bind(("127.0.0.1", 0))
        at(github, f"http://127.0.0.1:{closed.getsockname()[1]}").branch_head("main", soon())


def test_the_environments_proxy_is_used_unless_the_host_is_exempt(github, gitlab, monkeypatch):
    monkeypatch.setenv("http_proxy", gitlab.origin.replace("://", "://bot:proxy-password@"))
    monkeypatch.setenv("no_proxy", "")
    gitlab.fail("GET /api/v3/repos/", 502)
    with pytest.raises(SourceError, match=r"through the proxy .* HTTP 502\. .*NO_PROXY") as raised:
        head(github)
    assert "proxy-password" not in str(raised.value) and github.calls == []
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert head(github)


def self_signed(file):
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=git"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return str(file)


def test_a_private_ca_is_trusted_only_when_it_is_named(github, tmp_path):
    class Head(Handler):
        def do_GET(self):
            self.reply(200, b'{"object": {"sha": "%s"}}' % (b"a" * 40))

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(ca_file := self_signed(tmp_path / "ca.pem"))
    with HTTPServer(("127.0.0.1", 0), Head) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        with pytest.raises(SourceError, match=r"is not trusted\. Set `ca_file`"):
            at(github, url).branch_head("main", soon())
        with pytest.raises(SourceError, match="Correct `ca_file`"):
            at(github, url, ca_file=str(tmp_path / "none.pem")).branch_head("main", soon())
        assert at(github, url, ca_file=ca_file).branch_head("main", soon()) == "a" * 40
        server.shutdown()
