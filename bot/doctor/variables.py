"""Checks for environment variables that look meant for the bot but are not read, and finds the secrets among all."""

import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from bot.config import environment
from bot.config.environment import Env
from bot.doctor.results import CheckResult, CheckResults, failure, warning
from diagnostics.errors import InputError
from diagnostics.model.identity import DEFAULT_INSTANCE
from diagnostics.sources.argocd.connection import variable_of
from diagnostics.text.words import code

_WITH_A_FILE = (
    "SLACK_BOT_TOKEN",
    "SLACK_APP_TOKEN",
    "SLACK_SIGNING_SECRET",
    "ARGO_WHY_WEBHOOK_TOKEN",
    "REDIS_URL",
    "REDIS_PASSWORD",
)
_OWN = ("CONFIG", "GIT_CACHE", "GIT_CACHE_SIZE", "INSTANCES", "KUBE_CONTEXTS", "LISTEN", "LOG_FORMAT")
_OF_AN_ARGO_CD = (
    "SERVER",
    "AUTH_TOKEN",
    "AUTH_TOKEN_FILE",
    "CA_FILE",
    "OPTS",
    "HEADERS",
    "HEADERS_FILE",
    "PUBLIC_URL",
    "RENEW_REFS",
)
_OWN_PREFIX = "ARGO_WHY_"
_LIKENESS = 0.85
# Kubernetes sets these for each Service in the namespace, and NAME_PORT=tcp://… too.
_SERVICE_LINK = re.compile(r"\w+_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?)")
_NAMED_TOKEN = re.compile(r"ARGOCD_(\w+)_AUTH_TOKEN(_FILE)?")


def known_variables(instances: Sequence[str]) -> set[str]:
    return {
        "KUBECONFIG",
        "SLACK_API_URL",
        *(_OWN_PREFIX + name for name in _OWN),
        *(name + ending for name in _WITH_A_FILE for ending in ("", "_FILE")),
        *(variable_of(instance, name) for instance in (DEFAULT_INSTANCE, *instances) for name in _OF_AN_ARGO_CD),
    }


def names_slack(env: Env) -> bool:
    """An empty variable counts: someone meant to fill it in."""
    return any(name + ending in env for name in _WITH_A_FILE if name.startswith("SLACK_") for ending in ("", "_FILE"))


def check_names(env: Env) -> CheckResults:
    listed = environment.names(env, "ARGO_WHY_INSTANCES")
    unlisted = _unlisted_instances(env, known_variables(listed))
    for name in unlisted:
        yield warning(
            f"{variable_of(name, 'SERVER')} is set, but I ignore that Argo CD: ARGO_WHY_INSTANCES does not name it.",
            "Set:",
            f"ARGO_WHY_INSTANCES={','.join([*listed, name])}",
        )
    known = known_variables([*listed, *unlisted])
    for name in sorted(set(env) - known):
        is_service_link = _SERVICE_LINK.fullmatch(name) or env[name].startswith(("tcp://", "udp://", "sctp://"))
        if not is_service_link and (result := _unknown_variable(name, env, known)):
            yield result


def secrets_in(env: Env) -> list[str]:
    """The secrets in the environment, for a last redaction: each source already hides its own in its errors."""
    found: list[str] = []
    for name in {name.removesuffix("_FILE") for name in env}:
        if re.fullmatch(r"(ARGO|SLACK|REDIS)\w*_(TOKEN|SECRET|PASSWORD)|REDIS_URL", name):
            values = [environment.value(env, name)]
            with suppress(InputError):
                values.append(environment.value_or_file(env, name))
            passwords = [word for value in values for word in re.findall(r"://[^:/]*:(.+)@", value)]
            found += [*passwords, *map(unquote, passwords)] if name == "REDIS_URL" else values
    # Hiding a password such as `redis` would garble the report.
    return [secret for secret in found if len(secret) >= 8]


def _unlisted_instances(env: Env, known: set[str]) -> list[str]:
    """It takes a token too: ARGOCD_REPO_SERVER, say, is Argo CD's own variable."""
    infixes = {found[1] for name in set(env) - known if (found := _NAMED_TOKEN.fullmatch(name))}
    return sorted(infix.lower().replace("_", "-") for infix in infixes if f"ARGOCD_{infix}_SERVER" in env)


def _unknown_variable(name: str, env: Env, known: set[str]) -> CheckResult | None:
    """Other programs share every prefix but the bot's own, so there it takes a near name that is not set."""
    spelling = name.strip().upper().replace("-", "_")
    is_ours = spelling.startswith((_OWN_PREFIX, "ARGOWHY_"))
    near = difflib.get_close_matches(spelling, sorted(known), n=1, cutoff=_LIKENESS)
    text = f"{code(name)} is set, but I read no such variable."
    if near and not any(env.get(near[0].removesuffix("_FILE") + ending) for ending in ("", "_FILE")):
        return (failure if is_ours else warning)(text, f"Did you mean {near[0]}?")
    return warning(text, "Unset it. The variables are listed in docs/configuration.md.") if is_ours else None
