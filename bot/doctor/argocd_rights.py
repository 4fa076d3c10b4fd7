"""Checks the permissions of deploy/argocd-policy.csv, as far as the config needs them and Argo CD tells."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bot.config.schema import Config
from bot.doctor.results import CheckResult, CheckResults, Status, ok, unchecked
from bot.doctor.team_labels import resolved_teams
from diagnostics.sources.argocd.probes import ArgoProbe
from diagnostics.text.words import code, code_list, count
from handlers.teams import Projects

READ, FIX, DESTRUCTIVE = "role:argo-why-read", "role:argo-why-fix", "role:argo-why-destructive"
MOST_PROJECTS = 50
_EVERY = "*"
_PURPOSES = {READ: "answers", FIX: "fixes", DESTRUCTIVE: "destructive fixes"}


@dataclass(frozen=True)
class Right:
    """One Argo CD RBAC permission, with the shipped role that grants it."""

    role: str
    resource: str
    action: str
    lost: str = ""
    """What the bot cannot do without it. Empty for a fine-grained action, about which Argo CD answers no question."""
    is_optional: bool = False

    def __str__(self) -> str:
        return f"{self.action} {self.resource}"

    def policy_line(self, subject: str, project: str) -> str:
        target = project if self.resource == "projects" else f"{project}/*"
        return f"p, {subject}, {self.resource}, {self.action}, {target}, allow"


Gaps = dict[Right, list[str]]
"""The projects in which each right is missing."""
RIGHTS = (
    Right(READ, "applications", "get", "answer about an app"),
    Right(READ, "logs", "get", "read why a container crashes"),
    Right(READ, "applicationsets", "get", "see an ApplicationSet's errors and steps", is_optional=True),
    Right(READ, "projects", "get", "tell when a sync window opens", is_optional=True),
    Right(FIX, "applications", "sync", "sync, roll back or terminate"),
    Right(FIX, "applications", "update", "pause or resume auto-sync"),
    Right(FIX, "applications", "action/apps/*/restart"),
    Right(FIX, "applications", "delete//Pod/*"),
    Right(DESTRUCTIVE, "applications", "delete/apps/StatefulSet/*"),
    Right(DESTRUCTIVE, "applications", "update/*"),
    Right(DESTRUCTIVE, "applications", "delete", "recreate an app"),
    Right(DESTRUCTIVE, "applications", "create", "recreate an app"),
)


def check_rights(probe: ArgoProbe, user: str, config: Config | None) -> CheckResults:
    samples, instance = _samples(probe), probe.connection.instance
    if config and config.teams:
        config = config.model_copy(update={"teams": tuple(resolved_teams(config.teams, [probe]))})
    reads_all = _EVERY in samples or probe.can("applications", "get", "*/*")
    unaskable = []
    for role, purpose in _PURPOSES.items():
        projects = [project for project in samples if _is_needed(role, instance, project, config)]
        if not projects:
            continue
        asked = {project: samples[project] for project in projects[:MOST_PROJECTS]}
        rights = [right for right in RIGHTS if right.role == role and right.lost and _is_used(right, config)]
        gaps = {right: lacking for right in rights if (lacking := _lacking(probe, right, asked))}
        if reads_all and _is_needed(role, instance, _EVERY, config):
            # Otherwise the remedy names each project, and so grants no more than is needed.
            gaps |= {right: [_EVERY] for right, lacking in gaps.items() if lacking == list(asked)}
        if gaps:
            yield from _missing(gaps, user)
        else:
            yield ok(f"The token has what {purpose} need: {code_list(rights)}.")
        if left_out := projects[MOST_PROJECTS:]:
            yield unchecked(f"the permissions for {purpose} in {count(len(left_out), 'more project')}")
        unaskable += _fine_grained(role)
    if unaskable:
        yield unchecked(
            code_list(right.action for right in unaskable),
            f"Argo CD answers no question about such permissions. `{unaskable[-1].role}` holds them.",
        )
    if config is None:
        yield unchecked("the permissions for fixes", "They depend on the config file.")


def _samples(probe: ArgoProbe) -> dict[str, str]:
    """For each project, one app by its name in a policy. Asked about `*/*`, a role for some projects would get a no."""
    home = probe.own_namespace()
    by_app = {
        app.project: app.name if app.namespace == home or not home else f"{app.namespace}/{app.name}"
        for app in reversed(probe.apps())
    }
    return dict(sorted(by_app.items())) or dict.fromkeys(sorted(probe.projects()) or [_EVERY], _EVERY)


def _is_needed(role: str, instance: str, project: str, config: Config | None) -> bool:
    if role == READ:
        return True
    if config is None or config.fixes.read_only:
        return False
    teams = (team for team in config.teams if team.approvers and (role == FIX or team.destructive_fixes))
    return any(f"{instance}:{project}" in Projects(team.projects) for team in teams)


def _lacking(probe: ArgoProbe, right: Right, samples: dict[str, str]) -> list[str]:
    def allowed(project: str) -> bool:
        name = _EVERY if right.resource == "applicationsets" else samples[project]
        return probe.can(right.resource, right.action, project if right.resource == "projects" else f"{project}/{name}")

    with ThreadPoolExecutor(8) as pool:
        return [project for project, yes in zip(samples, pool.map(allowed, samples), strict=True) if not yes]


def _is_used(right: Right, config: Config | None) -> bool:
    return right.resource != "logs" or config is None or config.answers.log_excerpts


def _fine_grained(role: str) -> list[Right]:
    return [right for right in RIGHTS if right.role == role and not right.lost]


def _missing(gaps: Gaps, user: str) -> CheckResults:
    """Of one role: a failure for the permissions that it needs, and a warning for those that it can do without."""
    for status, is_optional in ((Status.FAILED, False), (Status.WARNING, True)):
        if not (rights := [right for right in gaps if right.is_optional == is_optional]):
            continue
        role = rights[0].role
        projects = sorted({project for right in rights for project in gaps[right]})
        where = "" if _EVERY in projects else f" in {count(len(projects), 'project')}, {code_list(projects)}"
        lost = ", nor ".join(dict.fromkeys(right.lost for right in rights))
        # The rights that cannot be asked about are most likely missing too.
        lines = [right.policy_line(user, project) for right in rights for project in gaps[right]]
        lines += [right.policy_line(user, project) for right in _fine_grained(role) for project in projects]
        remedy = f"Give {code(user)} the shipped `{role}`, or add" if _EVERY in projects else "Add"
        remedy += " this to the policy in `argocd-rbac-cm`. A `deny` there takes precedence over it."
        yield CheckResult(
            status, f"The token lacks {code_list(rights)}{where}, so I cannot {lost}.", remedy, tuple(lines)
        )
