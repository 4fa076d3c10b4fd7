"""The doctor's checks of one cluster: its credentials, any missing permissions, and whether Secrets can be read."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from bot.config.schema import Config
from bot.doctor.kubernetes_rights import ARGO_CD, NEEDS, RequiredRight, as_rules, log_need, policy_rule, restart_need
from bot.doctor.results import CheckResult, CheckResults, failure, guarded, ok, unchecked, warning
from diagnostics.errors import DeniedError, SourceError
from diagnostics.model.kubernetes_kinds import CROSSPLANE, CROSSPLANE_PACKAGES
from diagnostics.rules.argo_cd.own_health import PARTS
from diagnostics.sources.argocd.probes import ArgoProbe
from diagnostics.sources.kubernetes.probes import Access, KubernetesProbe
from diagnostics.text.words import code, code_list, count

_PROVIDER_ENDINGS = (".crossplane.io", ".upbound.io")
_NOT_PROVIDERS = {f"{part}.crossplane.io" for part in ("apiextensions", "pkg", "ops", "protection", "secrets")}
_USUAL_WORKLOADS = (("deployments", "argocd-repo-server"), ("statefulsets", "argocd-application-controller"))
_AT_ONCE = 4


def check_no_cluster() -> CheckResults:
    yield ok("None is set up, which is fine. With KUBECONFIG I also find the causes marked ☸ in docs/causes.md.")


def check_cluster(
    probe: KubernetesProbe, config: Config | None, argo_cds: Sequence[ArgoProbe], *, for_bot: bool = True
) -> CheckResults:
    try:
        served, user = probe.groups(), probe.user()
    except SourceError as error:
        yield failure(error.cause, _remedy(probe, error))
        yield unchecked("the account's permissions")
        return
    yield ok(f"Reached {code(probe.address())}" + (f" as {code(user)}." if user else "."))
    # Argo Rollouts and Argo Workflows use the same group.
    if ARGO_CD in served and "applications" not in probe.resources(ARGO_CD):
        served.remove(ARGO_CD)
    homes: dict[str, str] = {}
    for argo_cd in argo_cds if ARGO_CD in served else ():
        with suppress(SourceError):
            homes |= {argo_cd.connection.instance: home} if (home := argo_cd.own_namespace()) else {}
    if ARGO_CD in served and len(homes) < max(1, len(argo_cds)):
        yield unchecked("the permissions in Argo CD's namespace", "Argo CD did not say which that is.")
    yield from guarded(
        "the account's permissions", _rights(probe, served, [*NEEDS, *_in_argo_cd(probe, homes, config)])
    )
    if CROSSPLANE in served or CROSSPLANE_PACKAGES in served:
        yield from _crossplane(probe, served, config)
    if for_bot:
        yield from guarded("whether the account can read Secrets", _secrets(probe, set(homes.values())))


def _remedy(probe: KubernetesProbe, error: SourceError) -> str:
    if probe.name == "in-cluster":
        return "Check that the pod mounts its service account's token, and that no NetworkPolicy blocks the API server."
    context = "the current context" if probe.name == "current" else f"the context {code(probe.name)}"
    return f"{'Renew the credentials of' if isinstance(error, DeniedError) else 'Check'} {context} in KUBECONFIG."


def _in_argo_cd(probe: KubernetesProbe, homes: dict[str, str], config: Config | None) -> Iterator[RequiredRight]:
    """`homes` is the namespace of each Argo CD."""
    if config is None or config.answers.log_excerpts:
        for home in sorted(set(homes.values())):
            yield log_need("Argo CD's own", home)
    teams = [team for team in config.teams if team.approvers] if config and not config.fixes.read_only else []
    # Only those who approve for all of its projects may have an Argo CD restarted.
    restartable = {home for name, home in homes.items() for team in teams if team.apps.has_all_of(name)}
    for home in sorted(restartable):
        yield restart_need(home, _own_workloads(probe, home) or _USUAL_WORKLOADS)


def _own_workloads(probe: KubernetesProbe, home: str) -> list[tuple[str, str]]:
    """A Helm release puts its own name in front."""
    try:
        return [
            (f"{kind.lower()}s", name)
            for kind in ("Deployment", "StatefulSet")
            for name in probe.workloads(kind, home, PARTS)
            if name.endswith(("repo-server", "application-controller"))
        ]
    except SourceError:
        return []


def _rights(probe: KubernetesProbe, served: set[str], needs: Sequence[RequiredRight], about: str = "") -> CheckResults:
    asked = [access for need in needs for access in need.accesses if access.group in served]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        denied = {access for access, allowed in zip(asked, pool.map(probe.can, asked), strict=True) if not allowed}
    for need in needs:
        if missing := [access for access in need.accesses if access in denied]:
            yield _missing(missing, need.lost)
    if asked and not denied:
        yield ok(f"The account has the {count(len(asked), 'permission')} that I use {about or 'here'}.")


def _missing(accesses: Sequence[Access], lost: str) -> CheckResult:
    names = code_list((f"{access.verb} {access.resource}" for access in accesses), 3)
    namespace = accesses[0].namespace
    return warning(
        f"The account lacks {names}{f' in {code(namespace)}' if namespace else ''}, so {lost}.",
        f"Add to a Role in {code(namespace)} that is bound to it:" if namespace else "Add to its ClusterRole:",
        *as_rules(accesses),
    )


def _crossplane(probe: KubernetesProbe, served: set[str], config: Config | None) -> CheckResults:
    groups = {group for group in served - _NOT_PROVIDERS if group.endswith(_PROVIDER_ENDINGS)}
    try:
        groups |= probe.composite_groups() & served
    except SourceError as error:
        yield unchecked("the permissions for your composites", error.cause)
    yield from guarded("the permissions for composites and managed resources", _custom_groups(probe, sorted(groups)))
    if config is not None and not config.answers.log_excerpts:
        return
    try:
        homes = sorted(probe.provider_namespaces())
        needs = [log_need("a provider's", home) for home in homes]
        yield from _rights(probe, served, needs, "for the logs of Crossplane's providers")
    except SourceError as error:
        yield unchecked("the permission for the logs of Crossplane's providers", error.cause)


def _custom_groups(probe: KubernetesProbe, groups: Sequence[str]) -> CheckResults:
    """A provider has hundreds of kinds, so the first of a group stands for it."""

    def is_closed(group: str) -> bool:
        return not all(probe.can(Access("get", group, resource)) for resource in probe.resources(group)[:1])

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        closed = [group for group, no in zip(groups, pool.map(is_closed, groups), strict=True) if no]
    if closed:
        yield warning(
            f"The account cannot read {code_list(closed, 3)}, so I cannot follow a claim to what fails below it.",
            "Add to its ClusterRole, or name the groups in the chart's `rbac.customGroups`:",
            *as_rules(Access("get", group, "*") for group in closed),
        )
    elif groups:
        yield ok(f"The account can read {count(len(groups), 'API group')} of composites and managed resources.")


def _secrets(probe: KubernetesProbe, homes: set[str]) -> CheckResults:
    for namespace in ("", *sorted(homes)):
        if any(map(probe.can, policy_rule("get list watch", "", "secrets", namespace))):
            yield warning(
                f"The account can read Secrets in {code(namespace) if namespace else 'every namespace'}. "
                "I never do, but whoever gets my credentials could.",
                "Take `secrets` and `*` out of its roles, or use the service account of deploy/chart.",
            )
            return
    yield ok("The account cannot read Secrets cluster-wide" + (f" or in {code_list(sorted(homes))}." if homes else "."))
