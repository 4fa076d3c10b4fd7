"""`argo-why doctor`: checks the set-up, changes nothing, and says how to put each fault right."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

from bot.config.git_settings import git_secrets
from bot.config.loader import load_config
from bot.config.schema import Config
from bot.config.source_settings import argo_connection, clusters, instance_names
from bot.doctor.argocd import check_argo_cd
from bot.doctor.git import check_git, check_git_host
from bot.doctor.kubernetes import check_cluster, check_no_cluster
from bot.doctor.printer import Printer
from bot.doctor.redis import check_redis
from bot.doctor.results import Status, failed, unchecked
from bot.doctor.runner import CheckGroup, run_checks
from bot.doctor.settings import check_settings
from bot.doctor.slack import check_slack
from bot.doctor.teams import check_teams
from bot.doctor.variables import names_slack, secrets_in
from diagnostics.errors import InputError
from diagnostics.model.identity import DEFAULT_INSTANCE
from diagnostics.sources.argocd.client import ArgoClient
from diagnostics.sources.argocd.probes import ArgoProbe
from diagnostics.sources.kubernetes.probes import KubernetesProbe
from diagnostics.text.words import code

SECONDS = 60


class _Scope(NamedTuple):
    for_bot: bool
    context: str


def run_doctor(
    env: Mapping[str, str], *, seconds: float = SECONDS, command_line_only: bool = False, context: str = ""
) -> int:
    """Prints the results. Returns 1 if any is a failure, and otherwise 0.

    Where no Slack is configured, it checks only what the command line needs. `context` is one of the argocd CLI's.
    """
    config: Config | InputError
    try:
        config = load_config(env)
    except InputError as error:
        config = error
    scope = _Scope(for_bot=names_slack(env) and not command_line_only, context=context)
    argo_cds: dict[str, ArgoProbe | None] = {}
    with ExitStack() as connections:
        groups = list(_groups(env, config, scope, argo_cds, connections))
        logins = [probe.connection.token for probe in argo_cds.values() if probe and not scope.for_bot]
        printer = Printer(
            [*secrets_in(env), *logins, *git_secrets(env, config.git if isinstance(config, Config) else ())]
        )
        for title, results in run_checks(groups, seconds):
            printer.part(title, results)
    printer.summary()
    return 1 if printer.tally[Status.FAILED] else 0


def _groups(
    env: Mapping[str, str],
    config: Config | InputError,
    scope: _Scope,
    argo_cds: dict[str, ArgoProbe | None],
    connections: ExitStack,
) -> Iterator[CheckGroup]:
    """A wrong setting costs only the group that rests on it."""
    yield CheckGroup("Settings", check_settings(env, config))
    usable = config if isinstance(config, Config) else None
    if not scope.for_bot:
        # The command line has no teams, and so no approvers and no fixes.
        usable = Config(answers=usable.answers, git=usable.git) if usable else Config()
    yield from _argo_cd_groups(env, usable, scope, argo_cds, connections)
    if scope.for_bot:
        yield CheckGroup("Teams", check_teams(usable, argo_cds))
    probes = list(argo_cds.values())
    yield from _cluster_groups(env, usable, [probe for probe in probes if probe], scope)
    if usable and usable.git:
        yield CheckGroup("Git", check_git(env, usable.git, probes))
        for entry in usable.git:
            yield CheckGroup(f"Git {code(entry.url)}", check_git_host(env, entry, usable.git, probes))
    if scope.for_bot:
        yield CheckGroup("Slack", check_slack(env, usable))
        yield CheckGroup("Redis", check_redis(env))
    else:
        how = (
            "Run this without the flag."
            if names_slack(env)
            else "To run the bot, set SLACK_BOT_TOKEN and run this again."
        )
        yield CheckGroup("Slack", iter([unchecked("Slack, Redis and the teams, which only `serve` needs", how)]))


def _argo_cd_groups(
    env: Mapping[str, str],
    config: Config | None,
    scope: _Scope,
    probes: dict[str, ArgoProbe | None],
    connections: ExitStack,
) -> Iterator[CheckGroup]:
    """Fills `probes`, with None for an Argo CD whose settings are wrong."""
    try:
        probes |= dict.fromkeys(instance_names(env))
    except InputError as error:
        yield CheckGroup("Argo CD", failed(error, "every Argo CD"))
    for name in probes:
        title = "Argo CD" if name == DEFAULT_INSTANCE else f"Argo CD {code(name)}"
        try:
            client = ArgoClient(
                argo_connection(env, instance=name, use_cli_login=not scope.for_bot, context=scope.context)
            )
        except InputError as error:
            yield CheckGroup(title, failed(error, "the connection, the token and its permissions"))
            continue
        connections.callback(client.close)
        probe = probes[name] = ArgoProbe(client)
        yield CheckGroup(title, check_argo_cd(probe, config, for_bot=scope.for_bot))


def _cluster_groups(
    env: Mapping[str, str], config: Config | None, argo_cds: list[ArgoProbe], scope: _Scope
) -> Iterator[CheckGroup]:
    try:
        found = clusters(env)
    except InputError as error:
        yield CheckGroup("Kubernetes", failed(error, "every cluster"))
        return
    if not found:
        yield CheckGroup("Kubernetes", check_no_cluster())
    for cluster in found:
        title = "Kubernetes" if len(found) == 1 else f"Kubernetes {code(cluster.name)}"
        yield CheckGroup(title, check_cluster(KubernetesProbe(cluster), config, argo_cds, for_bot=scope.for_bot))
