"""Which server and which token `--server` and `--argocd-context` choose."""

import pytest

from bot.config.server_choice import environment_for
from bot.config.source_settings import live_instances
from diagnostics.errors import InputError
from tests.support.command_line import save_logins

OF_C = {"ARGOCD_SERVER": "http://c.example", "ARGOCD_AUTH_TOKEN": "env-c", "ARGOCD_HEADERS": "Proxy-Key: for-c"}
OF_EU = {"ARGO_WHY_INSTANCES": "eu", "ARGOCD_EU_SERVER": "eu.example", "ARGOCD_EU_AUTH_TOKEN": "env-eu"}


@pytest.fixture
def choose(tmp_path):
    logins = {"a": "a.example", "b": "b.example", "b-admin": "b.example"}
    saved = save_logins(tmp_path, **{name: (at, f"saved-{name}") for name, at in logins.items()}, out=("d.example", ""))

    def chosen(env, server="", context=""):
        (instance,) = live_instances(environment_for(env | saved, server, context), use_cli_login=True, context=context)
        connection = instance.client.connection
        return connection.url, connection.token, bool(connection.headers)

    return chosen


@pytest.mark.parametrize(
    ("env", "server", "context", "expected"),
    [
        ({}, "", "", ("https://a.example", "saved-a", False)),
        ({}, "https://b.example/", "", ("https://b.example", "saved-b", False)),
        ({}, "b.example", "b-admin", ("https://b.example", "saved-b-admin", False)),
        (OF_C, "b.example", "", ("https://b.example", "saved-b", False)),
        (OF_C, "c.example", "", ("http://c.example", "env-c", True)),
        (OF_C | OF_EU, "", "b-admin", ("https://b.example", "saved-b-admin", False)),
        (OF_C | OF_EU, "eu.example", "", ("https://eu.example", "env-eu", False)),
        ({"ARGOCD_AUTH_TOKEN": "any"}, "new.example", "", ("https://new.example", "any", False)),
        ({"ARGOCD_AUTH_TOKEN": "any"}, "", "b", ("https://b.example", "saved-b", False)),
    ],
)
def test_a_flag_beats_the_environment_and_each_token_stays_with_its_server(choose, env, server, context, expected):
    assert choose(env, server, context) == expected


@pytest.mark.parametrize(
    ("env", "server", "context", "words"),
    [
        ({}, "new.example", "", "no login for `new.example`. Run `argocd login new.example`"),
        (OF_C, "new.example", "", "I do not send ARGOCD_AUTH_TOKEN"),
        (OF_EU, "new.example", "", "no login for"),
        ({}, "a.example", "b", "`b` is for `b.example`, not for `a.example`"),
        ({}, "", "prod", "no context named `prod`. It has `a`, `b`"),
        ({}, "", "out", "logged out"),
        ({}, "me:hunter2@a.example", "", "^`--server` is not a usable address"),
    ],
)
def test_a_choice_without_a_login_is_refused(choose, env, server, context, words):
    with pytest.raises(InputError, match=words) as caught:
        choose(env, server, context)
    assert "hunter2" not in str(caught.value)
