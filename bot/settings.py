"""Settings from the environment."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from bot.argocd_login import Login, saved_login
from diagnostics.errors import InputError
from diagnostics.sources.argocd_client import ArgoConnection
from diagnostics.sources.kubernetes import Kubernetes
from diagnostics.sources.live import LiveInstance

Env = Mapping[str, str]
SLACK_API = "https://slack.com/api/"
DEFAULT_LISTEN = "0.0.0.0:3000"
_HEADER = re.compile(r"([\w-]+): *([\x21-\x7e][\x20-\x7e]*)", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class ServeSettings:
    bot_token: str = field(repr=False)
    app_token: str = field(default="", repr=False)
    signing_secret: str = field(default="", repr=False)
    slack_api_url: str = SLACK_API
    redis_url: str = field(default="", repr=False)
    listen: tuple[str, int] | None = None
    webhook_token: str = field(default="", repr=False)

    @property
    def secrets(self) -> list[str]:
        return [self.bot_token, self.app_token, self.signing_secret, self.webhook_token]


def serve_settings(env: Env) -> ServeSettings:
    bot_token, app_token = _token(env, "SLACK_BOT_TOKEN"), _token(env, "SLACK_APP_TOKEN")
    signing_secret = _token(env, "SLACK_SIGNING_SECRET")
    if not bot_token:
        raise InputError("SLACK_BOT_TOKEN is not set.", "Copy the `xoxb-` token from the Slack app's OAuth page.")
    if not app_token and not signing_secret:
        raise InputError(
            "Slack has no way to reach me.", "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
        )
    webhook_token = _token(env, "ARGO_WHY_WEBHOOK_TOKEN")
    listen = _value(env, "ARGO_WHY_LISTEN") or (DEFAULT_LISTEN if signing_secret or webhook_token else "")
    return ServeSettings(
        bot_token=bot_token,
        app_token=app_token,
        signing_secret=signing_secret,
        slack_api_url=_url("SLACK_API_URL", _value(env, "SLACK_API_URL") or SLACK_API) + "/",
        redis_url=_value(env, "REDIS_URL"),
        listen=_address(listen) if listen else None,
        webhook_token=webhook_token,
    )


def live_instance(env: Env, *, log_excerpts: bool = True, use_cli_login: bool = False) -> LiveInstance:
    kubeconfig = _value(env, "KUBECONFIG")
    # ~/.kube/config is not used unasked: its login plugin may open a browser.
    kubernetes = Kubernetes(kubeconfig or None) if kubeconfig or env.get("KUBERNETES_SERVICE_HOST") else None
    connection = argo_connection(env, use_cli_login=use_cli_login)
    return LiveInstance(connection, kubernetes=kubernetes, log_excerpts=log_excerpts)


def argo_connection(env: Env, *, use_cli_login: bool = False) -> ArgoConnection:
    server, token = _value(env, "ARGOCD_SERVER"), _token(env, "ARGOCD_AUTH_TOKEN")
    login = Login(server=server)
    if use_cli_login and not (server and token):
        login = saved_login(env, re.sub(r"^https?://|/$", "", server)) or login
    if not login.server or not (token or login.token):
        missing = "ARGOCD_AUTH_TOKEN" if login.server else "ARGOCD_SERVER"
        remedy = "Set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN" + (", or run `argocd login`." if use_cli_login else ".")
        raise InputError(f"I have no login for Argo CD: {missing} is not set.", remedy)
    options = _value(env, "ARGOCD_OPTS")
    address = server or login.server
    if "://" not in address:
        address = f"{'http' if login.plain_text or '--plaintext' in options.split() else 'https'}://{address}"
    root_path = re.search(r"--grpc-web-root-path[ =](\S+)", options)
    prefix = (root_path[1] if root_path else login.root_path).strip("/")
    ca_file, public_url = _value(env, "ARGOCD_CA_FILE"), _value(env, "ARGOCD_PUBLIC_URL")
    return ArgoConnection(
        url=_url("ARGOCD_SERVER", f"{address.rstrip('/')}/{prefix}"),
        token=token or login.token,
        ca_file=ca_file or None,
        insecure=not ca_file and (login.insecure or "--insecure" in options.split()),
        headers=_headers(_value(env, "ARGOCD_HEADERS")),
        public_url=_url("ARGOCD_PUBLIC_URL", public_url) if public_url else "",
        **({} if token else {"renewal": "Run `argocd login` again."}),
    )


def _value(env: Env, name: str) -> str:
    return env.get(name, "").strip()


def _token(env: Env, name: str) -> str:
    token = _value(env, name)
    if not re.fullmatch(r"[\x21-\x7e]*", token):
        raise InputError(f"{name} holds a space or another character that no token has.", "Copy it again.")
    return token


def _url(name: str, value: str) -> str:
    """The value is never quoted: it may hold a password."""
    try:
        parts = urlsplit(value)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[^\s@?#]+", value):
        raise InputError(f"{name} is not a usable address.", "Write it as `https://host:port/path`, without a login.")
    return value.rstrip("/")


def _headers(text: str) -> dict[str, str]:
    entries = re.split(r"\s*\n\s*|,\s*(?=[\w-]+: )", text) if text else []
    found = [_HEADER.fullmatch(entry) for entry in entries]
    if not all(found):
        raise InputError("ARGOCD_HEADERS is not a list of headers.", "Write it as `Name: value, Other-Name: value`.")
    return {header[1]: header[2] for header in found if header}


def _address(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[?(\S*?)\]?:)?(\d{1,5})", text, re.ASCII)
    if not found or int(found[2]) > 65535:
        raise InputError("ARGO_WHY_LISTEN is not an address.", f"Write it as `host:port`, such as `{DEFAULT_LISTEN}`.")
    return found[1] or "0.0.0.0", int(found[2])
