"""Checks that the config's teams can get posts, can approve fixes, and name projects that exist."""

from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase

from bot.config.schema import Config
from bot.doctor.results import CheckResults, failed, failure, ok, unchecked, warning
from bot.doctor.team_labels import check_labels
from diagnostics.errors import InputError, SourceError
from diagnostics.sources.argocd.probes import ArgoProbe
from diagnostics.text.words import code, code_list, count, nearest
from handlers.access import is_group
from handlers.teams import Team, has_labels, split_scope

Known = Mapping[str, set[str] | None]
"""The projects of each Argo CD, or None where they could not be read."""


def check_teams(config: Config | None, argo_cds: Mapping[str, ArgoProbe | None]) -> CheckResults:
    if config is None:
        yield unchecked("the teams", "They are in the config file.")
    elif config.access is None:
        yield from _without_teams(config)
    elif not config.teams:
        yield failure("`teams` is empty, so nobody may ask anything.", "Add a team, or remove the key to allow all.")
    else:
        known = {name: _projects_of(probe) for name, probe in argo_cds.items()}
        faults = [
            result
            for index, team in enumerate(config.teams)
            for result in (*_patterns(f"`teams[{index}]`", team, known), *_people(f"`teams[{index}]`", team, config))
        ]
        faults += check_labels(config.teams, argo_cds)
        yield from faults or [ok(f"{count(len(config.teams), 'team')}, and each of their projects exists.")]


def _without_teams(config: Config) -> CheckResults:
    yield warning(
        "There are no `teams`: everyone in the workspace may ask about every app"
        + ("." if config.fixes.read_only else ", and nobody can approve a fix."),
        "To change that, add to the config file:",
        'teams: [{projects: ["*"], channels: ["#deploys"], approvers: [USER_ID]}]',
    )
    if config.watch.enabled and not _has_a_common_channel(config):
        yield warning("I have no channel for automatic posts, so I watch no app.", "Set `watch.fallback_channel`.")


def _people(key: str, team: Team, config: Config) -> CheckResults:
    labels = map("=".join, (*team.project_labels.items(), *team.app_labels.items()))
    who = f"{key} ({', '.join(map(code, (*team.projects[:3], *labels)))})"
    if not (team.channels or team.members or team.approvers):
        yield warning(f"{who} has no `channels`, `members` or `approvers`, so nobody may ask through it.", "Add some.")
    # Teams may share a project, one for its channel and one for its approvers.
    peers = [other for other in config.teams if _covers(other, team)]
    if config.watch.enabled and not _has_a_common_channel(config) and not any(peer.channels for peer in peers):
        yield warning(
            f"{who} has nowhere for automatic posts, so its apps are not watched.",
            "Give it `channels`, or set `watch.fallback_channel`.",
        )
    if config.fixes.read_only:
        return
    pair = {approver for peer in peers if peer.destructive_fixes for approver in peer.approvers}
    if not any(peer.approvers for peer in peers):
        yield warning(
            f"{who} has no `approvers`, so no fix but a refresh can run.",
            "List their e-mail addresses, user groups or ids, or set `fixes.read_only: true`.",
        )
    elif team.destructive_fixes and len(pair) < 2 and not any(is_group(each) or each.startswith("@") for each in pair):
        yield warning(
            f"{who} allows destructive fixes, which take two approvers, but has {len(pair)}.", "Add to its `approvers`."
        )


def _patterns(key: str, team: Team, known: Known) -> CheckResults:
    for pattern in team.projects:
        home, name = split_scope(pattern)
        homes = [projects for instance, projects in known.items() if fnmatchcase(instance, home)]
        seen = {project for projects in homes for project in projects or ()}
        if any(fnmatchcase(project, name) for project in seen):
            continue
        if known and (refusal := _refusal_at_the_start(pattern, known)):
            yield from failed(refusal)
        elif not known or None in homes:
            yield unchecked(f"{code(pattern)} in {key}", "Argo CD did not list its projects.")
        else:
            near = nearest(name, seen)
            hint = f"Did you mean {code(near[0])}?" if near else f"It sees {code_list(sorted(seen)) or 'none'}."
            yield warning(f"{code(pattern)} in {key} matches no project that the Argo CD token can see.", hint)


def _refusal_at_the_start(pattern: str, known: Known) -> InputError | None:
    try:
        Config().model_copy(update={"teams": (Team(projects=(pattern,)),)}).check_instances(list(known))
    except InputError as error:
        return error
    return None


def _covers(other: Team, team: Team) -> bool:
    def fits(project: str, pattern: str) -> bool:
        return all(map(fnmatchcase, split_scope(project), split_scope(pattern)))

    selects = has_labels(team.app_labels, other.app_labels) and has_labels(team.project_labels, other.project_labels)
    return other is team or (
        selects and all(any(fits(own, pattern) for pattern in other.projects) for own in team.projects)
    )


def _has_a_common_channel(config: Config) -> bool:
    return bool(config.watch.fallback_channel or config.watch.trial_channel)


def _projects_of(probe: ArgoProbe | None) -> set[str] | None:
    with suppress(SourceError):
        return probe.projects() if probe else None
    return None
