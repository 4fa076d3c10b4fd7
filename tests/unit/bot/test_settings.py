"""Settings from variables and from the config file."""

import json
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from redis.connection import parse_url

from bot.config.loader import load_config
from bot.config.serve_settings import redis_url, serve_settings
from bot.config.source_settings import argo_connection, live_instances
from diagnostics.deadline import Deadline
from diagnostics.errors import InputError, SourceError
from handlers.durations import parse_duration
from handlers.storage.records import connect
from tests.support.ports import free_port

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
        (TEAMS + "    approvers: [ops]\n", "line 4: `teams[0].approvers[0]` is wrong: it takes the id of a user"),
        (TEAMS + "    approvers: ['@Ada Lovelace']\n", "A person's name will not do, since anyone can take it"),
        (TEAMS + "    members: ['a@example.com, b@example.com']\n", "one e-mail address"),
        (TEAMS + "    approvers: [@ops]\n", "line 4 is not valid YAML: YAML takes no leading `@`"),
        (TEAMS + "    app_labels: {}\n", "`teams[0].app_labels` is wrong: it needs at least one entry"),
        (TEAMS + "    app_labels:\n", "`teams[0].app_labels` is wrong: it takes keys with values"),
        (TEAMS + "    app_labels: {team: shop-*}\n", "`teams[0].app_labels.team` is wrong: it takes one exact value"),
        (TEAMS + "    project_labels: {team=shop: a}\n", "`teams[0].project_labels.team=shop` is wrong"),
        (TEAMS + "    project_labels: {live: true}\n", "it takes text; put it in quotes"),
        (TEAMS + "    app_labels: {a: b}\n    delegate_to_labels: true\n", "the team that has the whole project"),
        ("teams: [{app_labels: {team: shop}}]", "`teams[0].projects` is wrong: it is required"),
        (TEAMS + "    cluster_channels: {prod: C0ELSE}\n", "C0ELSE must be one of this team's `channels` too"),
        ("watch: {fallback_channel: ops}", "`watch.fallback_channel` is wrong: it takes a channel's id"),
        ("watch: {sweep_apps: many}", "it takes a whole number"),
        ("fixes: {readonly: true}", "Did you mean `read_only`?"),
        ("fixes: {expire_after: 0m}", "longer than zero"),
        ("fixes: {takeover_after: 1s}", "at least 3s"),
        ("teams:\n\t- a", "line 2 is not valid YAML: it is indented with a tab"),
        ("answers: {parallel_calls: 0}", "it must be at least 1"),
        ("watch:\n  fallback_channel:\n", "line 2: `watch.fallback_channel` has no value"),
        (TEAMS.replace('"shop-*"', "“shop-*”"), "line 2: `“shop-*”` has curly quotes"),
        (TEAMS.replace('"shop-*"', "*-prod"), "Put the pattern in quotes"),
        (TEAMS.replace("    ch", "\u00a0\u00a0\u00a0\u00a0ch"), "line 3: it holds a no-break space"),
        (TEAMS.replace("shop,", "shop\u200b,"), "line 2: it holds a zero width space"),
        (TEAMS.replace("C0SHOP", "'#shop'") + "    cluster_channels: {prod: '#else'}", "#else must be one of"),
        ("# nothing\n", "holds no settings"),
        ("- a", "the file is wrong"),
        (b"# caf\xe9", "Save it as UTF-8"),
    ],
)
def test_a_wrong_file_names_its_place(config_from, content, words):
    with pytest.raises(InputError) as caught:
        config_from(content)
    assert words in str(caught.value)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "ending",
    [
        "    channels: [#shop]\n",
        "    channels: [#shop]\n    members: [U0A]\nwatch: {enabled: true}\n",
        "    channels: [C0A, #shop]\n",
        "    channels: [C0A,#shop, #ops]  # ours\n",
        "    channels: #shop\n",
        "    channels:\n      - C0A\n      - #shop\n",
        "    channels: [\n      #shop,\n      #ops\n    ]\n",
        "    channels: [\n      C0A,\n      #shop\n    ]\n",
        "    channels: ['#ops', #shop\n    ]\n",
        "    channels: [C0A]\n    cluster_channels:\n      prod: #shop\n",
        "    channels: [C0A]\n    cluster_channels: {prod: #shop}\n",
        "watch:\n  fallback_channel: #shop\n",
        "watch:\n  trial_channel: #shop # for now\n  interval: 1m\n",
        "watch: {fallback_channel: #shop}\n",
    ],
)
def test_a_channel_name_is_never_lost_as_a_comment(config_from, ending, newline):
    text = "teams:\n  - projects: [shop]\n" + ending
    line = text[: text.index("#shop")].count("\n") + 1
    with pytest.raises(InputError, match=rf'line {line}\b.*in quotes: `"#shop"`'):
        config_from(text.replace("\n", newline))


@pytest.mark.parametrize(
    "channels",
    [
        "[C0A] #shop",
        "#ours\n      - C0A #shop",
        "[\n      C0A, #shop\n      # later: more\n      #C0OLD,\n    ]",
        "\t[C0A]\t# “ours”\t\n\t\n\t# end",
    ],
)
def test_comments_and_harmless_tabs_are_let_be(config_from, channels):
    assert config_from(f"teams:\n  - projects: [shop]\n    channels: {channels}\n").channels == ("C0A",)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(TEAMS)), st.text("#[]{},:-*&\"' \t\r\n“\u00a0\x85\x0c!a", max_size=5))
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path_factory, place, noise):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_bytes((TEAMS[:place] + noise + TEAMS[place:]).encode())
    try:
        assert load_config({"ARGO_WHY_CONFIG": str(path)}).access is not None
    except InputError as error:
        assert "damaged.yaml" in error.cause


def test_a_project_must_name_a_known_argo_cd(config_from):
    config = config_from("teams: [{projects: [shop, 'eu:shop', 'us-*:pay']}]")
    config.check_instances(["eu", "us-east"])
    with pytest.raises(InputError, match=r"`us-\*:pay` in `teams` names no Argo CD of mine: `default`.* `eu`"):
        config.check_instances(["default", "eu"])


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
        (argo_connection, "ARGOCD_AUTH_TOKEN", "hunter2\nhunter2"),
        (argo_connection, "ARGOCD_AUTH_TOKEN", "ARGOCD_AUTH_TOKEN=hunter2"),
        (argo_connection, "ARGOCD_AUTH_TOKEN_FILE", "/both/are/set"),
        (serve_settings, "SLACK_APP_TOKEN_FILE", "hunter2"),
        (serve_settings, "REDIS_PASSWORD", "hunter2"),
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


@pytest.mark.parametrize("form", ["{}\n", "{}\r\n", "\ufeff{}", '"{}"\n', "'{}'", "“{}”", "\t{}\u00a0", '"{}\n"'])
@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-16"])
def test_a_token_as_people_save_it(tmp_path, form, encoding):
    saved, path = form.format("xoxb-1"), tmp_path / "token"
    path.write_bytes(saved.encode(encoding or "utf-8"))
    given = {"SLACK_BOT_TOKEN_FILE": str(path)} if encoding else {"SLACK_BOT_TOKEN": saved}
    assert serve_settings({"SLACK_SIGNING_SECRET": "s"} | given).bot_token == "xoxb-1"


@settings(derandomize=True)
@given(
    st.sampled_from(["redis://cache:6379/2", "rediss://me@[::1]/0?ssl_cert_reqs=none", "unix:///run/redis.sock"]),
    st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z"]), min_size=8),
)
def test_any_redis_password_reaches_redis_and_is_a_secret(url, password):
    env = {"REDIS_URL": url, "REDIS_PASSWORD": f"{password}\n"}
    assert parse_url(redis_url(env)) == parse_url(url) | {"password": password}
    assert password in serve_settings(SLACK | env).secrets


@pytest.mark.parametrize("url", ["cache:6379", "redis://:hunter2@cache:port", "redis://:hunter2@cache?timeot=1"])
def test_a_wrong_redis_address_stops_the_start(url):
    with pytest.raises(InputError, match="REDIS_URL is not a Redis address") as caught:
        connect(url)
    assert "hunter2" not in str(caught.value)


EU = {"ARGO_WHY_INSTANCES": "eu-1", "ARGOCD_EU_1_SERVER": "eu.example", "ARGOCD_EU_1_AUTH_TOKEN": "for-eu"}


def test_a_further_argo_cd_inherits_nothing():
    default, eu = live_instances(ARGO | EU | {"ARGOCD_OPTS": "--insecure", "ARGOCD_HEADERS": "X: y"}, parallel_calls=3)
    assert (default.name, default.client.connection.insecure, eu.name) == ("default", True, "eu-1")
    own = eu.client.connection
    assert (own.url, own.token, own.insecure, own.headers) == ("https://eu.example", "for-eu", False, {})
    assert own.parallel_calls == 3
    assert [instance.name for instance in live_instances(EU)] == ["eu-1"]


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"ARGOCD_EU_1_AUTH_TOKEN": ""}, "ARGOCD_EU_1_AUTH_TOKEN is not set"),
        ({"ARGOCD_EU_1_CA_FILE": "/absent"}, "Correct ARGOCD_EU_1_CA_FILE"),
        ({"ARGOCD_EU_1_HEADERS": "x"}, "ARGOCD_EU_1_HEADERS is not a list"),
        ({"ARGO_WHY_INSTANCES": "eu-1, us"}, "ARGOCD_US_SERVER is not set"),
        ({"ARGO_WHY_INSTANCES": "EU_1"}, "lower-case"),
        ({"ARGO_WHY_INSTANCES": "eu us"}, "with commas between"),
        ({"ARGO_WHY_INSTANCES": "default"}, "the one in ARGOCD_SERVER"),
        ({"ARGO_WHY_INSTANCES": "project"}, "already has a meaning"),
        ({"ARGO_WHY_KUBE_CONTEXTS": "prod"}, "KUBECONFIG is not set"),
        ({"ARGO_WHY_KUBE_CONTEXTS": "in-cluster"}, "not in a pod"),
    ],
)
def test_a_wrong_set_of_sources_names_its_variable(env, words):
    with pytest.raises(InputError, match=words):
        live_instances(ARGO | EU | env)


def test_a_remedy_names_the_variable_of_its_own_argo_cd():
    (eu,) = live_instances(EU | {"ARGOCD_EU_1_SERVER": f"127.0.0.1:{free_port()}"})
    with pytest.raises(SourceError, match=r"Cannot reach Argo CD `eu-1`.* Check ARGOCD_EU_1_SERVER"):
        eu.app_ids(Deadline(5))


def test_further_clusters_follow_the_first_and_the_pod_s_own_counts_once():
    pod = ARGO | {"KUBERNETES_SERVICE_HOST": "kubernetes.example", "ARGO_WHY_KUBE_CONTEXTS": "in-cluster"}
    assert len(live_instances(pod)[0].clusters) == 1
    (instance,) = live_instances(pod | {"KUBECONFIG": "/kube", "ARGO_WHY_KUBE_CONTEXTS": "prod, in-cluster,prod,"})
    assert [cluster.name for cluster in instance.clusters[1:]] == ["prod", "in-cluster"]
