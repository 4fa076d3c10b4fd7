"""`argo-why doctor`: checks the set-up, changes nothing, and says how to put each fault right."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack

from bot.config.git_settings import git_secrets
from bot.config.loader import load_config
from bot.config.schema import Config
from bot.config.source_settings import argo_connection, clusters, instance_names
from bot.doctor.argocd import check_argo_cd
from bot.doctor.git import check_git, check_git_host
from bot.doctor.kubernetes import check_cluster, check_no_cluster
from bot.doctor.printer import Printer
from bot.doctor.redis import check_redis
from bot.doctor.results import Status, failed
from bot.doctor.runner import CheckGroup, run_checks
from bot.doctor.settings import check_settings
from bot.doctor.slack import check_slack
from bot.doctor.teams import check_teams
from bot.doctor.variables import secrets_in
from diagnostics.errors import InputError
from diagnostics.model.identity import DEFAULT_INSTANCE
from diagnostics.sources.argocd.client import ArgoClient
from diagnostics.sources.argocd.probes import ArgoProbe
from diagnostics.sources.kubernetes.probes import KubernetesProbe
from diagnostics.text.words import code

SECONDS = 60


def run_doctor(env: Mapping[str, str], *, seconds: float = SECONDS) -> int:
    """Prints the results. Returns 1 if any is a failure, and otherwise 0."""
    config: Config | InputError
    try:
        config = load_config(env)
    except InputError as error:
        config = error
    printer = Printer([*secrets_in(env), *git_secrets(env, config.git if isinstance(config, Config) else ())])
    with ExitStack() as connections:
        for title, results in run_checks(list(_groups(env, config, connections)), seconds):
            printer.part(title, results)
    printer.summary()
    return 1 if printer.tally[Status.FAILED] else 0


def _groups(env: Mapping[str, str], config: Config | InputError, connections: ExitStack) -> Iterator[CheckGroup]:
    """A wrong setting costs only the group that rests on it."""
    yield CheckGroup("Settings", check_settings(env, config))
    usable = config if isinstance(config, Config) else None
    argo_cds: dict[str, ArgoProbe | None] = {}
    yield from _argo_cd_groups(env, usable, argo_cds, connections)
    yield CheckGroup("Teams", check_teams(usable, argo_cds))
    probes = list(argo_cds.values())
    yield from _cluster_groups(env, usable, [probe for probe in probes if probe])
    if usable and usable.git:
        yield CheckGroup("Git", check_git(env, usable.git, probes))
        for entry in usable.git:
            yield CheckGroup(f"Git {code(entry.url)}", check_git_host(env, entry, usable.git, probes))
    yield CheckGroup("Slack", check_slack(env, usable))
    yield CheckGroup("Redis", check_redis(env))


def _argo_cd_groups(
    env: Mapping[str, str], config: Config | None, probes: dict[str, ArgoProbe | None], connections: ExitStack
) -> Iterator[CheckGroup]:
    """Fills `probes`, with None for an Argo CD whose settings are wrong."""
    try:
        probes |= dict.fromkeys(instance_names(env))
    except InputError as error:
        yield CheckGroup("Argo CD", failed(error, "every Argo CD"))
    for name in probes:
        title = "Argo CD" if name == DEFAULT_INSTANCE else f"Argo CD {code(name)}"
        try:
            client = ArgoClient(argo_connection(env, instance=name))
        except InputError as error:
            yield CheckGroup(title, failed(error, "the connection, the token and its permissions"))
            continue
        connections.callback(client.close)
        probe = probes[name] = ArgoProbe(client)
        yield CheckGroup(title, check_argo_cd(probe, config))


def _cluster_groups(env: Mapping[str, str], config: Config | None, argo_cds: list[ArgoProbe]) -> Iterator[CheckGroup]:
    try:
        found = clusters(env)
    except InputError as error:
        yield CheckGroup("Kubernetes", failed(error, "every cluster"))
        return
    if not found:
        yield CheckGroup("Kubernetes", check_no_cluster())
    for cluster in found:
        title = "Kubernetes" if len(found) == 1 else f"Kubernetes {code(cluster.name)}"
        yield CheckGroup(title, check_cluster(KubernetesProbe(cluster), config, argo_cds))
