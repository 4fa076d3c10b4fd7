"""The Argo CDs and clusters that the environment names."""

import re

from bot.config import environment
from bot.config.argocd_login import Login, context_login, saved_login, server_name
from bot.config.environment import Env
from diagnostics.errors import InputError
from diagnostics.model.identity import DEFAULT_INSTANCE
from diagnostics.sources.argocd.connection import PARALLEL_CALLS, ArgoConnection, variable_of
from diagnostics.sources.common.secret_file import unquoted
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.kubernetes.client import Kubernetes
from diagnostics.sources.live import LiveInstance
from diagnostics.text.words import code

IN_CLUSTER = "in-cluster"
_DNS_LABEL = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?")
_TAKEN_NAMES = (DEFAULT_INSTANCE, "http", "https", "project", "cluster")
"""Before a colon, these already have a meaning."""
_HEADER = re.compile(r"([\w-]+): *([\x21-\x7e][\x20-\x7e]*)", re.ASCII)


def live_instances(
    env: Env,
    *,
    log_excerpts: bool = True,
    use_cli_login: bool = False,
    parallel_calls: int = PARALLEL_CALLS,
    repositories: Repositories | None = None,
    context: str = "",
) -> list[LiveInstance]:
    connections = [
        argo_connection(env, use_cli_login=use_cli_login, instance=name, parallel_calls=parallel_calls, context=context)
        for name in instance_names(env)
    ]
    reachable = clusters(env)
    return [_instance(connection, reachable, log_excerpts, repositories) for connection in connections]


def live_instance(
    env: Env, *, log_excerpts: bool = True, use_cli_login: bool = False, repositories: Repositories | None = None
) -> LiveInstance:
    """The one of plain ARGOCD_SERVER."""
    return _instance(argo_connection(env, use_cli_login=use_cli_login), clusters(env), log_excerpts, repositories)


def instance_names(env: Env) -> list[str]:
    further = environment.names(env, "ARGO_WHY_INSTANCES")
    for name in further:
        if not _DNS_LABEL.fullmatch(name):
            raise InputError(
                f"ARGO_WHY_INSTANCES holds {code(name, 70)}, which is not a name for an Argo CD.",
                "Use lower-case letters, digits and `-`, with commas between the names: `eu,us-east`.",
            )
        if name in _TAKEN_NAMES:
            raise InputError(
                f"ARGO_WHY_INSTANCES holds `{name}`, which already has a meaning.",
                "Leave it out: it is the one in ARGOCD_SERVER." if name == DEFAULT_INSTANCE else "Choose another name.",
            )
    return [DEFAULT_INSTANCE, *further] if environment.value(env, "ARGOCD_SERVER") or not further else further


def clusters(env: Env) -> list[Kubernetes]:
    """~/.kube/config is not used unasked: its login plugin may open a browser."""
    kubeconfig = environment.value(env, "KUBECONFIG")
    in_a_pod = bool(env.get("KUBERNETES_SERVICE_HOST"))
    found = [Kubernetes(kubeconfig or None)] if kubeconfig or in_a_pod else []
    for context in environment.names(env, "ARGO_WHY_KUBE_CONTEXTS"):
        if context == IN_CLUSTER and not in_a_pod:
            raise InputError(f"ARGO_WHY_KUBE_CONTEXTS names `{IN_CLUSTER}`, but I am not in a pod.", "Leave it out.")
        if context != IN_CLUSTER and not kubeconfig:
            raise InputError(
                f"ARGO_WHY_KUBE_CONTEXTS names the context {code(context)}, but KUBECONFIG is not set.",
                "Set KUBECONFIG to the file that holds it.",
            )
        if kubeconfig:
            found.append(Kubernetes(None) if context == IN_CLUSTER else Kubernetes(kubeconfig, context=context))
    return found


def argo_connection(
    env: Env,
    *,
    use_cli_login: bool = False,
    instance: str = DEFAULT_INSTANCE,
    parallel_calls: int = PARALLEL_CALLS,
    context: str = "",
) -> ArgoConnection:
    """`context` is one of the argocd CLI's. It needs the environment that `environment_for` gives for it."""

    def named(setting: str) -> str:
        return variable_of(instance, setting)

    server, options, ca_file, public_url = (
        environment.value(env, named(setting)) for setting in ("SERVER", "OPTS", "CA_FILE", "PUBLIC_URL")
    )
    token, token_file = environment.token(env, named("AUTH_TOKEN"))
    login = Login(server=server)
    # The CLI's current context may be any Argo CD, so it never stands for a named one.
    use_cli_login = use_cli_login and (bool(server) or instance == DEFAULT_INSTANCE)
    if context:
        login = context_login(env, context)
    elif use_cli_login and not (server and token):
        login = saved_login(env, server_name(server)) or login
    if not login.server or not (token or login.token):
        raise InputError(
            f"I have no login for Argo CD: {named('AUTH_TOKEN' if login.server else 'SERVER')} is not set.",
            f"Set {named('SERVER')} and {named('AUTH_TOKEN')}" + (", or run `argocd login`." if use_cli_login else "."),
        )
    keep_it = f"put it in the file in {token_file.name}" if token_file else f"set {named('AUTH_TOKEN')}"
    return ArgoConnection(
        url=environment.url(named("SERVER"), _address(server or login.server, options, login)),
        token=token or login.token,
        ca_file=ca_file or None,
        insecure=not ca_file and (login.insecure or "--insecure" in options.split()),
        headers=_headers(env, named("HEADERS")),
        public_url=environment.url(named("PUBLIC_URL"), public_url) if public_url else "",
        renewal=f"Make a new one with `argocd account generate-token` and {keep_it}."
        if token
        else "Run `argocd login` again.",
        instance=instance,
        token_file=token_file,
        parallel_calls=parallel_calls,
        renew_refs=_is_on(env, named("RENEW_REFS")),
    )


def _is_on(env: Env, name: str) -> bool:
    """A switch that is on unless it is set."""
    word = environment.value(env, name).lower() or "true"
    if word not in ("true", "false"):
        raise InputError(f"{name} is neither `true` nor `false`.", "Set it to one of them, or leave it out.")
    return word == "true"


def _instance(
    connection: ArgoConnection, reachable: list[Kubernetes], log_excerpts: bool, repositories: Repositories | None
) -> LiveInstance:
    return LiveInstance(
        connection,
        name=connection.instance,
        kubernetes=next(iter(reachable), None),
        more_clusters=tuple(reachable[1:]),
        log_excerpts=log_excerpts,
        repositories=repositories,
    )


def _address(server: str, options: str, login: Login) -> str:
    if "://" not in server:
        server = f"{'http' if login.plain_text or '--plaintext' in options.split() else 'https'}://{server}"
    root_path = re.search(r"--grpc-web-root-path[ =](\S+)", options)
    return f"{server.rstrip('/')}/{(root_path[1] if root_path else login.root_path).strip('/')}"


def _headers(env: Env, name: str) -> dict[str, str]:
    text = unquoted(environment.value_or_file(env, name))
    entries = re.split(r"\s*\n\s*|,\s*(?=[\w-]+: )", text) if text else []
    found = [_HEADER.fullmatch(entry) for entry in entries]
    if not all(found):
        raise InputError(f"{name} is not a list of headers.", "Write it as `Name: value, Other-Name: value`.")
    return {header[1]: header[2] for header in found if header}
