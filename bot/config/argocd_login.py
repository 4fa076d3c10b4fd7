"""The login that the argocd CLI has saved."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from diagnostics.errors import InputError
from diagnostics.model.doc import Doc
from diagnostics.text.words import code, code_list


@dataclass(frozen=True, kw_only=True)
class Login:
    """The server, token and options of one context of the argocd CLI."""

    server: str
    token: str = field(default="", repr=False)
    insecure: bool = False
    plain_text: bool = False
    root_path: str = ""


def saved_login(env: Mapping[str, str], server: str = "") -> Login | None:
    """The current context's or, given a server, that server's: a token never goes to another."""
    config = _saved_config(env)
    context = config.find("contexts", "name", config.text("current-context"))
    if server and context.text("server") != server:
        context = config.find("contexts", "server", server)
    return _login(config, context) if context else None


def context_login(env: Mapping[str, str], name: str) -> Login:
    config = _saved_config(env)
    if not (context := config.find("contexts", "name", name)):
        known = context_names(env)
        raise InputError(
            f"The argocd CLI has no context named {code(name, 80)}.",
            f"It has {code_list(known, 10)}." if known else "Run `argocd login` first.",
        )
    login = _login(config, context)
    if not (login.server and login.token):
        raise InputError(f"The context {code(name, 80)} is logged out.", "Run `argocd login` again.")
    return login


def context_names(env: Mapping[str, str]) -> list[str]:
    return [each.text("name") for each in _saved_config(env).each("contexts")]


def server_name(address: str) -> str:
    """As the argocd CLI saves it."""
    return re.sub(r"^https?://|/$", "", address)


def _saved_config(env: Mapping[str, str]) -> Doc:
    path = _config_path(env)
    try:
        return Doc(yaml.safe_load(path.read_bytes()))
    except FileNotFoundError:
        return Doc({})
    except (OSError, yaml.YAMLError) as error:
        # The error's own text may quote a token.
        raise InputError(
            f"Cannot read the argocd CLI's settings in {code(path)}.", "Run `argocd login` again."
        ) from error


def _login(config: Doc, context: Doc) -> Login:
    details = config.find("servers", "server", context.text("server"))
    if details.flag("core") or context.text("server") == "port-forward":
        raise InputError(
            "The argocd CLI is logged in with `--core` or `--port-forward`, which gives no address to call.",
            "Run `argocd login` with the server's address, or set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN.",
        )
    return Login(
        server=context.text("server"),
        token=config.find("users", "name", context.text("user")).text("auth-token"),
        insecure=details.flag("insecure"),
        plain_text=details.flag("plain-text"),
        root_path=details.text("grpc-web-root-path"),
    )


def _config_path(env: Mapping[str, str]) -> Path:
    """In the order in which the CLI looks."""
    home = Path(env.get("HOME") or Path.home())
    if folder := env.get("ARGOCD_CONFIG_DIR"):
        return Path(folder, "config")
    if (home / ".argocd").exists():
        return home / ".argocd" / "config"
    return Path(env.get("XDG_CONFIG_HOME") or home / ".config", "argocd", "config")
