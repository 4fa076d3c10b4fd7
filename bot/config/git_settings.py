"""The Git hosts that the config file lists, with their tokens and the cache from the environment."""

import ssl
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bot.config import environment
from bot.config.environment import Env
from bot.config.git_section import GitSection
from diagnostics.errors import InputError
from diagnostics.model.git import HostKind
from diagnostics.sources.common.secret_file import SecretFile, unquoted
from diagnostics.sources.git.access.listed_hosts import Credentials, ListedHost
from diagnostics.sources.git.access.tokens import StaticToken
from diagnostics.sources.git.repositories import CACHE_BYTES, Repositories
from diagnostics.sources.git_hosts.github_app import GitHubApp, check_private_key
from diagnostics.text.quantities import quantity
from diagnostics.text.words import code

SMALLEST_CACHE = 16 * 2**20


def repositories(env: Env, entries: Sequence[GitSection]) -> Repositories | None:
    """None without entries. It touches neither the cache nor a host."""
    if not entries:
        return None
    return Repositories([listed_host(env, entry) for entry in entries], cache_folder(env), cache_bytes(env))


def listed_host(env: Env, entry: GitSection) -> ListedHost:
    host = ListedHost(entry.prefix, _token(env, entry), entry.api_url.rstrip("/"), _ca_file(entry))
    return replace(host, credentials=_github_app(env, entry, host)) if entry.app_id else host


def git_secrets(env: Env, entries: Sequence[GitSection]) -> list[str]:
    """Those of each entry that can be used."""
    found: list[str] = []
    for entry in entries:
        with suppress(InputError):
            found += credentials.secrets if (credentials := _token(env, entry)) else ()
    return found


def cache_folder(env: Env) -> Path:
    if chosen := environment.value(env, "ARGO_WHY_GIT_CACHE"):
        return Path(chosen).absolute()
    caches = env.get("XDG_CACHE_HOME") or Path(env.get("HOME") or Path.home(), ".cache")
    return Path(caches, "argo-why", "git").absolute()


def cache_bytes(env: Env) -> int:
    text = environment.value(env, "ARGO_WHY_GIT_CACHE_SIZE")
    size = quantity(text) if text else CACHE_BYTES
    if size is None or size < SMALLEST_CACHE:
        raise InputError("ARGO_WHY_GIT_CACHE_SIZE is not a size of at least 16Mi.", "Write it as `500Mi` or `2Gi`.")
    return int(size)


def _token(env: Env, entry: GitSection) -> Credentials | None:
    if not entry.token_variable:
        return None
    name = _without_file(entry.token_variable)
    token, file = environment.token(env, name)
    if not token:
        raise _unset(name, "token", entry)
    usual_username = "oauth2" if entry.kind is HostKind.GITLAB else StaticToken.username
    return StaticToken(file or token, entry.username or usual_username)


def _github_app(env: Env, entry: GitSection, host: ListedHost) -> Credentials:
    name = _without_file(entry.private_key_variable)
    if not (text := environment.value_or_file(env, name)):
        raise _unset(name, "GitHub App's key", entry)
    if path := environment.value(env, f"{name}_FILE"):
        return GitHubApp(host, entry.app_id, SecretFile(f"{name}_FILE", Path(path), _private_key).current)
    key = _private_key(name, text)
    return GitHubApp(host, entry.app_id, lambda: key)


def _private_key(name: str, text: str) -> str:
    """An env file has no line breaks, so they are often written as `\\n`."""
    key = unquoted(text).replace("\\n", "\n")
    try:
        check_private_key(key)
    except InputError as error:
        raise InputError(f"{name} does not hold an RSA private key in PEM format.", error.remedy) from None
    return key


def _without_file(name: str) -> str:
    """The entry may name NAME_FILE itself, whose value is a path and no token."""
    return name.removesuffix("_FILE")


def _unset(name: str, what: str, entry: GitSection) -> InputError:
    return InputError(
        f"{name} is not set, but my config takes the {what} for {code(entry.url)} from it.",
        f"Set {name}, or {name}_FILE to a file that holds the {what}.",
    )


def _ca_file(entry: GitSection) -> str:
    if not entry.ca_file:
        return ""
    try:
        ssl.create_default_context(cafile=entry.ca_file)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(
            f"Cannot use the CA file {code(entry.ca_file)}: {why}.", f"Correct the `ca_file` of {code(entry.url)}."
        ) from error
    return str(Path(entry.ca_file).absolute())
