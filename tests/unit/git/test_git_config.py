"""The config file's `git` list, and what it takes from the environment."""

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bot.app.log_setup import RedactingFormatter
from bot.cli.command import secrets_of
from bot.config.git_settings import cache_bytes, cache_folder, repositories
from bot.config.loader import load_config
from bot.config.schema import Config
from bot.config.source_settings import live_instance, live_instances
from bot.doctor.settings import check_settings
from diagnostics.deadline import Deadline
from diagnostics.errors import InputError
from diagnostics.model.git import GitPrefix
from diagnostics.sources.git_hosts.github_app import GitHubApp

URL = "url: https://git.example.com/shop/"
ARGO_CD = {"ARGOCD_SERVER": "argocd.example.com", "ARGOCD_AUTH_TOKEN": "argo-token"}


@pytest.fixture
def load(tmp_path):
    def loaded(*entries, **variables):
        file = tmp_path / "config.yaml"
        file.write_text("git:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries))
        env = {"ARGO_WHY_CONFIG": str(file), "HOME": str(tmp_path), **variables}
        return repositories(env, load_config(env).git)

    return loaded


def test_each_entry_gives_a_host_and_the_longest_prefix_counts(load, tmp_path):
    listed = load(
        "url: https://git.example.com",
        f"{URL}, kind: GitLab, token_variable: SHOP_TOKEN, pull_requests: true, api_url: https://api.example.com/v4/",
        SHOP_TOKEN=' "shop-token"\n',
    )
    shop, other = listed.host_of("git@git.example.com:shop/apps.git"), listed.host_of("https://git.example.com/a/b")
    assert shop.prefix == GitPrefix(url="https://git.example.com/shop/", kind="gitlab", pull_requests=True)
    assert (shop.credentials.username, shop.secrets) == ("oauth2", ("shop-token",))
    assert shop.api_url == "https://api.example.com/v4"
    assert (other.prefix, other.credentials) == (GitPrefix(url="https://git.example.com"), None)
    assert not (tmp_path / ".cache").exists()


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("url: https://me:s3cr3t@git.example.com/shop", "`git[0].url` is wrong: it holds a login"),
        ("url: https://me:s3/cr3t@git.example.com/shop", "it takes an `https://` or `http://` address"),
        ("url: 'git@git.example.com:shop/'", "which covers SSH addresses too"),
        ("url: git.example.com/shop", "it takes an `https://`"),
        ("url: 'https://git.example.com/shop/*'", "needs no `*`"),
        ("url: https://git.example.com/shop/../bank", "a repository's address or its beginning"),
        ("kind: gitea", "`git[0].url` is wrong: it is required"),
        (f"{URL}, kind: bitbucket", "or `plain` for any other host"),
        (f"{URL}, token_variable: ghp_s3cr3tAbcdefghijklmnopqrstuvwxyz0123", "not its value"),
        (f"{URL}, token_variable: glpat-s3cr3t", "not its value"),
        (f"{URL}, token_variable: $TOKEN", "with no `$`"),
        (f"{URL}, token: s3cr3t", "`token_variable`"),
        (f"{URL}, token_variable: TOKEN, username: 'me:s3cr3t'", "without a password"),
        (f"{URL}, username: me", "`username` needs a `token_variable`"),
        (f"{URL}, token_variable: TOKEN, pull_requests: true", "a `plain` host is only read"),
        (f"{URL}, kind: gitea, pull_requests: true", "`pull_requests` needs a token"),
        (f"{URL}, token_variable: TOKEN", "Set TOKEN, or TOKEN_FILE"),
        (f"{URL}, ca_file: /no/such.pem", "Cannot use the CA file `/no/such.pem`"),
    ],
)
def test_a_wrong_entry_is_refused_without_quoting_a_secret(load, entry, words):
    with pytest.raises(InputError) as refusal:
        load(entry)
    assert words in str(refusal.value)
    assert "cr3t" not in str(refusal.value)


def test_a_prefix_may_not_be_repeated_in_another_spelling(load):
    with pytest.raises(InputError, match=r"`git\[2\]` has the same `url` as `git\[0\]`"):
        load(URL, "url: https://git.example.com/", "url: 'https://GIT.example.com:443/Shop'")


@pytest.mark.parametrize("name", ["TOKEN", "TOKEN_FILE"])
def test_a_token_in_a_file_rotates_and_no_value_of_it_reaches_the_log(load, tmp_path, name):
    file = tmp_path / "token"
    file.write_text("first-value\n")
    listed = load(f"{URL}, token_variable: {name}", TOKEN_FILE=str(file))
    instances = live_instances(ARGO_CD, repositories=listed)
    file.write_text("second-value\n")
    assert listed.hosts[0].credentials.token("", Deadline(1)) == "second-value"
    assert "value" not in RedactingFormatter(lambda: secrets_of(instances)).redacted("first-value, second-value")


def test_the_doctor_knows_a_variable_that_an_entry_names():
    env = {"ARGO_WHY_GIT_TOKEN_FILE": "/token"}
    config = Config.model_validate({"git": [{"url": "https://example.com", "token_variable": "ARGO_WHY_GIT_TOKEN"}]})
    assert "no such variable" in str([*check_settings(env, Config())])
    assert "no such variable" not in str([*check_settings(env, config)])


def test_every_argo_cd_shares_the_clones(load):
    listed = load(URL)
    further = {"ARGO_WHY_INSTANCES": "eu", "ARGOCD_EU_SERVER": "eu.example.com", "ARGOCD_EU_AUTH_TOKEN": "eu-token"}
    assert [each.repositories for each in live_instances(ARGO_CD | further, repositories=listed)] == [listed] * 2


def test_bots_that_list_other_repositories_share_no_cached_answer(load):
    set_ups = (None, load(URL), load(f"{URL}, kind: gitea"), load(URL))
    scopes = [live_instance(ARGO_CD, repositories=listed).cache_scope for listed in set_ups]
    assert len(set(scopes)) == 3 and scopes[1] == scopes[3]


def test_without_the_list_the_cache_s_settings_are_not_even_read():
    assert repositories({"ARGO_WHY_GIT_CACHE_SIZE": "much"}, load_config({}).git) is None


def test_the_cache_s_folder_and_size():
    assert str(cache_folder({"HOME": "/home/a"})) == "/home/a/.cache/argo-why/git"
    assert str(cache_folder({"HOME": "/home/a", "XDG_CACHE_HOME": "/c"})) == "/c/argo-why/git"
    assert str(cache_folder({"HOME": "/home/a", "ARGO_WHY_GIT_CACHE": "/git"})) == "/git"
    assert (cache_bytes({}), cache_bytes({"ARGO_WHY_GIT_CACHE_SIZE": "1.5G"})) == (2**30, 1_500_000_000)
    for wrong in ("2 GB", "500", "-1Gi"):
        with pytest.raises(InputError, match="Write it as `500Mi`"):
            cache_bytes({"ARGO_WHY_GIT_CACHE_SIZE": wrong})


APP = f"{URL}, kind: github, app_id: 1234, private_key_variable: APP_KEY"


@pytest.fixture(scope="module")
def private_key():
    key = rsa.generate_private_key(65537, 2048)
    return key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()


def test_a_github_app_s_key_comes_from_a_variable_or_a_file(load, tmp_path, private_key):
    (file := tmp_path / "key.pem").write_bytes(private_key.replace("\n", "\r\n").encode())
    for env in ({"APP_KEY": private_key}, {"APP_KEY": private_key.replace("\n", "\\n")}, {"APP_KEY_FILE": str(file)}):
        assert isinstance(load(f"{APP}, pull_requests: true", **env).hosts[0].credentials, GitHubApp)


@pytest.mark.parametrize(
    ("entry", "key", "words"),
    [
        (APP, "", "APP_KEY is not set"),
        (APP, "s3cr3t", "APP_KEY does not hold an RSA private key"),
        (APP.replace("github", "gitea"), "", "needs `kind: github`"),
        (APP.replace("1234", "s3cr3t"), "", "the App ID or the Client ID"),
        (f"{URL}, kind: github, app_id: 1234", "", "needs both"),
        (f"{APP}, token_variable: TOKEN", "", "Keep one of them"),
    ],
)
def test_a_github_app_that_is_set_up_wrongly(load, entry, key, words):
    with pytest.raises(InputError, match=words) as refusal:
        load(entry, APP_KEY=key)
    assert "cr3t" not in str(refusal.value)
