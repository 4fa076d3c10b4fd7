"""Checks the teams that go by labels against the projects and apps that Argo CD has."""

from collections.abc import Iterable, Mapping, Sequence

from bot.doctor.results import CheckResults, unchecked, warning
from diagnostics.errors import SourceError
from diagnostics.sources.argocd.probes import ArgoProbe, ListedApp
from diagnostics.text.words import code_list
from handlers.apps.project_labels import with_labelled_projects
from handlers.ownership import AppTeams
from handlers.teams import Labels, Team


def resolved_teams(teams: Sequence[Team], probes: Iterable[ArgoProbe]) -> list[Team]:
    """With the projects that their `project_labels` select. Raises SourceError."""
    labels = {
        f"{probe.connection.instance}:{project}": found
        for probe in (probes if any(team.project_labels for team in teams) else ())
        for project, found in probe.project_labels().items()
    }
    return [with_labelled_projects(team, labels) for team in teams]


def check_labels(written: Sequence[Team], argo_cds: Mapping[str, ArgoProbe | None]) -> CheckResults:
    if not any(team.app_labels or team.project_labels for team in written):
        return
    probes = {name: probe for name, probe in argo_cds.items() if probe}
    try:
        teams = resolved_teams(written, probes.values())
        apps = [(f"{name}:{app.project}", app) for name, probe in probes.items() for app in probe.apps()]
    except SourceError:
        probes = {}
    if not probes or len(probes) < len(argo_cds):
        yield unchecked("the teams' labels", "Argo CD did not list its projects and apps.")
        return
    for index, team in enumerate(teams):
        if not team.projects:
            yield warning(
                f"No project that the Argo CD token can read has {_selector(written[index].project_labels)}, "
                f"so `teams[{index}]` has no app.",
                "Label its AppProjects, and check that the token has `projects, get`.",
            )
        elif team.app_labels:
            yield from _label_team(index, teams, apps)
    matched = ((app, AppTeams(teams, project, app.labels)) for project, app in apps if app.labels)
    if contested := [app.name for app, ownership in matched if ownership.is_contested]:
        yield warning(
            f"The labels of {code_list(contested)} fit more than one team, so none of those approves or gets posts.",
            "Correct the labels, or have all teams of a project select by the same key.",
        )


def _label_team(index: int, teams: Sequence[Team], apps: Sequence[tuple[str, ListedApp]]) -> CheckResults:
    team, selected = teams[index], teams[index].apps
    projects = {project for project, app in apps if selected.has_app(project, app.labels)}
    if not projects:
        yield warning(
            f"No app in the projects of `teams[{index}]` has {_selector(team.app_labels)}.",
            "Label the Applications themselves, or their ApplicationSet's template.",
        )
    owners = {
        f"teams[{teams.index(owner)}]"
        for project in (projects if team.approvers else ())
        for owner in AppTeams(teams, project, {}).possible_owners
        if not owner.delegate_to_labels
    }
    if owners:
        yield warning(
            f"The approvers of `teams[{index}]` do not count where {code_list(sorted(owners))} has the whole project.",
            "To let them, give that team `delegate_to_labels: true`. Whoever labels an app then picks who approves.",
        )


def _selector(labels: Labels) -> str:
    return code_list(f"{key}={value}" for key, value in labels.items())
