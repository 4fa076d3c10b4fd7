"""The one Argo CD that `--server` or `--argocd-context` chooses."""

from bot.config import environment
from bot.config.argocd_login import context_login, saved_login, server_name
from bot.config.environment import Env
from bot.config.source_settings import instance_names
from diagnostics.errors import InputError
from diagnostics.model.identity import DEFAULT_INSTANCE
from diagnostics.sources.argocd.connection import variable_of
from diagnostics.text.words import code

_TOKEN = ("AUTH_TOKEN", "AUTH_TOKEN_FILE")
_OTHER_SETTINGS = ("HEADERS", "HEADERS_FILE", "OPTS", "CA_FILE", "PUBLIC_URL", "RENEW_REFS")


def environment_for(env: Env, server: str = "", context: str = "") -> Env:
    """The environment with that Argo CD as its only one. Settings that belong to another server are left out."""
    if not (server or context):
        return env
    if server:
        environment.url("`--server`", server if "://" in server else f"https://{server}")
    if context:
        own = context_login(env, context).server
        if server and server_name(server) != own:
            raise InputError(
                f"The context {code(context, 80)} is for {code(own)}, not for {code(server)}.",
                "Give only one of `--server` and `--argocd-context`.",
            )
        server = server or own
    owner = _owner(env, server)
    kept = () if owner is None else _OTHER_SETTINGS if context else (*_TOKEN, *_OTHER_SETTINGS)
    chosen = {**env, "ARGO_WHY_INSTANCES": "", "ARGOCD_SERVER": server}
    for setting in (*_TOKEN, *_OTHER_SETTINGS):
        value = env.get(variable_of(owner, setting), "") if owner and setting in kept else ""
        chosen[variable_of(DEFAULT_INSTANCE, setting)] = value
    if owner and "://" not in server:
        # It may name the scheme.
        chosen["ARGOCD_SERVER"] = environment.value(env, variable_of(owner, "SERVER")) or server
    if not context and not any(environment.value(chosen, f"ARGOCD_{setting}") for setting in _TOKEN):
        _require_saved_login(env, server, is_unknown=owner is None)
    return chosen


def _owner(env: Env, server: str) -> str | None:
    """The instance whose variables are meant for this server. Without ARGOCD_SERVER, the plain ones are for any."""
    for name in instance_names(env):
        if server_name(environment.value(env, variable_of(name, "SERVER"))) == server_name(server):
            return name
    return None if environment.value(env, "ARGOCD_SERVER") else DEFAULT_INSTANCE


def _require_saved_login(env: Env, server: str, *, is_unknown: bool) -> None:
    login = saved_login(env, server_name(server))
    if not (login and login.token):
        raise InputError(
            f"I have no login for {code(server)}."
            + " ARGOCD_SERVER names another server, so I do not send ARGOCD_AUTH_TOKEN to this one." * is_unknown,
            f"Run {code(f'argocd login {server_name(server)}')}, or "
            + ("unset ARGOCD_SERVER." if is_unknown else "set ARGOCD_AUTH_TOKEN."),
        )
