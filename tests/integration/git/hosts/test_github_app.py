"""Signing in as a GitHub App, against the stand-in that checks each call by GitHub's description."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from diagnostics.errors import DeniedError, InputError
from diagnostics.sources.git_hosts.api import WriteAccess
from diagnostics.sources.git_hosts.clients import host_api
from diagnostics.sources.git_hosts.github_app import GitHubApp, check_private_key
from tests.support.git_hosts.contract import soon
from tests.support.git_hosts.descriptions import github_description
from tests.support.git_hosts.github import APP_ID, GitHubStandIn

pytestmark = pytest.mark.xdist_group("host-apis")


@cache
def key():
    return rsa.generate_private_key(65537, 2048)


def pem(private_key):
    return private_key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()


@pytest.fixture
def github():
    made = GitHubStandIn(github_description())
    made.app_key = key().public_key()
    yield made
    made.stop()


def app_of(github, *, app_id=APP_ID, pull_requests=True, clock=time.time):
    host = github.listed("", pull_requests)
    app = GitHubApp(host, app_id, lambda: pem(key()), clock)
    return app, host_api(replace(host, credentials=app), github.address)


@pytest.mark.parametrize(("pull_requests", "level"), [(True, "write"), (False, "read")])
def test_a_token_reaches_one_repository_with_only_what_the_bot_uses(github, pull_requests, level):
    app, api = app_of(github, pull_requests=pull_requests)
    assert api.branch_head("main", soon()) == github.heads["main"]
    permissions = {"metadata": "read", "contents": level, "pull_requests": level}
    assert github.app_tokens == {app.secrets[0]: {"repositories": ["deploy"], "permissions": permissions}}
    assert api.write_access(soon()) == WriteAccess()


def test_a_token_is_asked_for_once_kept_until_near_its_end_and_redacted_until_then(github):
    now = [time.time()]
    app, _ = app_of(github, clock=lambda: now[0])
    with ThreadPoolExecutor(4) as pool:
        (first,) = set(pool.map(lambda _: app.token(github.address, soon()), range(8)))
    now[0] += 49 * 60
    assert app.token(github.address.removesuffix(".git"), soon()) == first
    now[0] += 2 * 60
    second = app.token(github.address, soon())
    assert app.secrets == (first, second) == tuple(github.app_tokens)


def test_a_revoked_token_is_replaced(github):
    _, api = app_of(github)
    api.branch_head("main", soon())
    github.app_tokens.clear()
    with pytest.raises(DeniedError):
        api.branch_head("main", soon())
    assert api.branch_head("main", soon())


def test_an_app_that_may_only_read_still_reads(github):
    github.installed = {"contents": "read", "metadata": "read"}
    _, api = app_of(github)
    assert api.branch_head("main", soon())
    assert api.write_access(soon()).lacking.startswith("Give the App `Contents: write` and `Pull requests: write`")


def test_a_wrong_app_or_repository_is_told_apart(github):
    with pytest.raises(DeniedError, match="Check `app_id`, its private key, and my machine's clock"):
        app_of(github, app_id="9")[0].token(github.address, soon())
    with pytest.raises(DeniedError, match="not installed on `shop/other`"):
        app_of(github)[0].token(f"{github.origin}/shop/other", soon())


def test_only_an_rsa_private_key_is_taken():
    check_private_key(pem(key()))
    check_private_key(pem(key()).replace("\n", "\r\n").strip())
    public = key().public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    for wrong in ("", "ghp_token", pem(key())[:300], public, pem(ec.generate_private_key(ec.SECP256R1()))):
        with pytest.raises(InputError, match="not an RSA private key"):
            check_private_key(wrong)
