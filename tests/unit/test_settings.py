import json
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config import parse_duration
from bot.config_file import load_config
from bot.settings import argo_connection, serve_settings
from diagnostics.errors import InputError

ARGO = {"ARGOCD_SERVER": "cd.example:443", "ARGOCD_AUTH_TOKEN": "tok3n\n"}
SLACK = {"SLACK_BOT_TOKEN": "xoxb-1", "SLACK_SIGNING_SECRET": "s"}
TEAMS = 'teams:\n  - projects: [shop, "shop-*"]\n    channels: [C0SHOP]\n'


@pytest.fixture
def config_from(tmp_path):
    def load(content):
        path = tmp_path / "config.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config({"ARGO_WHY_CONFIG": str(path)})

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(config_from, encoding):
    assert config_from(TEAMS.replace("\n", "\r\n").encode(encoding)).access[0].projects == ("shop", "shop-*")


def test_no_teams_is_open_and_an_empty_list_is_closed(config_from):
    assert config_from("answers: {cache: 0s}").access is None
    assert config_from("teams: []").access == ()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TEAMS.replace("channels", "chanels"), "line 3: `teams[0].chanels` is not a setting. Did you mean `channels`?"),
        (TEAMS.replace("projects", "project"), "Did you mean `projects`?"),
        (TEAMS.replace("teams", "Teams"), "Did you mean `teams`?"),
        (TEAMS.replace("C0SHOP", "shop"), "line 3: `teams[0].channels[0]` is wrong: it takes a channel's id"),
        (TEAMS + TEAMS, "line 4: `teams` is there twice"),
        ("teams:\n", "`teams` is wrong: it takes a list"),
        ("answers:\n  deadline: 5\n", "line 2: `answers.deadline` is wrong: it takes a duration with a unit"),
        ("answers: {log_excerpts: sometimes}", "it takes true or false"),
        (TEAMS + "    approvers: ['@ops']\n", "line 4: `teams[0].approvers[0]` is wrong: it takes the id of a user"),
        (TEAMS + "    cluster_channels: {prod: C0ELSE}\n", "C0ELSE must be one of this team's `channels` too"),
        ("watch: {fallback_channel: ops}", "`watch.fallback_channel` is wrong: it takes a channel's id"),
        ("watch: {sweep_apps: many}", "it takes a whole number"),
        ("fixes: {readonly: true}", "Did you mean `read_only`?"),
        ("fixes: {expire_after: 0m}", "longer than zero"),
        ("fixes: {takeover_after: 1s}", "at least 3s"),
        ("teams:\n\t- a", "line 2 is not valid YAML"),
        ("# nothing\n", "holds no settings"),
        ("- a", "the file is wrong"),
        (b"# caf\xe9", "Save it as UTF-8"),
    ],
)
def test_a_wrong_file_names_its_place(config_from, content, words):
    with pytest.raises(InputError) as caught:
        config_from(content)
    assert words in str(caught.value)


@given(st.integers(0, 99), st.integers(0, 59), st.sampled_from(["{}h{}m", "{} h {} min", " {} Hours {} minutes "]))
def test_durations(hours, minutes, form):
    assert parse_duration(form.format(hours, minutes)) == timedelta(hours=hours, minutes=minutes)


@pytest.mark.parametrize(
    ("env", "url"),
    [
        ({}, "https://cd.example:443"),
        ({"ARGOCD_SERVER": "http://cd.example/argo/"}, "http://cd.example/argo"),
        ({"ARGOCD_OPTS": "--plaintext --grpc-web-root-path /argo"}, "http://cd.example:443/argo"),
    ],
)
def test_addresses(env, url):
    connection = argo_connection(ARGO | env)
    assert (connection.url, connection.token, connection.insecure) == (url, "tok3n", False)
    assert "tok3n" not in repr(connection)


def test_headers():
    headers = argo_connection(ARGO | {"ARGOCD_HEADERS": "X-Id: a, b, X-Key: c:d"}).headers
    assert headers == {"X-Id": "a, b", "X-Key": "c:d"}


@pytest.mark.parametrize(
    ("read", "name", "value"),
    [
        (argo_connection, "ARGOCD_SERVER", ""),
        (argo_connection, "ARGOCD_SERVER", "https://me:hunter2@cd.example"),
        (argo_connection, "ARGOCD_SERVER", "cd.example:port"),
        (argo_connection, "ARGOCD_AUTH_TOKEN", "Bearer hunter2"),
        (argo_connection, "ARGOCD_HEADERS", "hunter2"),
        (serve_settings, "SLACK_BOT_TOKEN", ""),
        (serve_settings, "SLACK_SIGNING_SECRET", ""),
        (serve_settings, "ARGO_WHY_LISTEN", "localhost"),
    ],
)
def test_a_wrong_variable_is_named_but_not_quoted(read, name, value):
    with pytest.raises(InputError, match=name) as caught:
        read(ARGO | SLACK | {name: value})
    assert "hunter2" not in str(caught.value)


def test_the_cli_s_token_goes_only_to_its_own_server(tmp_path):
    saved = {
        "current-context": "a",
        "contexts": [{"name": "a", "server": "a.example", "user": "a"}],
        "servers": [{"server": "a.example", "insecure": True}],
        "users": [{"name": "a", "auth-token": "for-a"}],
    }
    (tmp_path / "config").write_text(json.dumps(saved))
    env = {"ARGOCD_CONFIG_DIR": str(tmp_path)}
    assert argo_connection(env, use_cli_login=True).token == "for-a"
    with pytest.raises(InputError, match="ARGOCD_AUTH_TOKEN is not set"):
        argo_connection(env | {"ARGOCD_SERVER": "b.example"}, use_cli_login=True)
