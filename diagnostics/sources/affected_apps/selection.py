"""Chooses the apps to check for a revision of a repository."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from diagnostics.checks.common.revisions import is_pin
from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, InputError, SourceError
from diagnostics.model.check import CheckRun, PassedOver, Unaffected, UncheckedApp
from diagnostics.model.identity import AppId
from diagnostics.sources.affected_apps.changed_files import ChangedFiles
from diagnostics.sources.affected_apps.repository_apps import RepositoryApp, apps_of, generators_of, plain_name
from diagnostics.sources.collector import SLOW_SECONDS
from diagnostics.sources.git.cache.downloads import FETCH_SECONDS
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.git.revision_names import ABBREVIATED, commit_named
from diagnostics.sources.instance import Instance
from diagnostics.sources.multi_instance import members_of, survey
from diagnostics.text.words import code, code_list, is_commit, sentences, short
from diagnostics.views.revisions import revisions_of

_USUAL_DEFAULTS = ("main", "master")
_GIVE_THE_BASE = "Give the branch that the change is for, with `--base BRANCH`."
_ALL_RENDERED = (
    "every app on the base branch was rendered. If the revision is behind that branch, a finding may not be its fault"
)
_ITS_OWN_BASE = "Apps follow {} itself, so those were checked. For its merge into another branch, add `--base BRANCH`."
_HYDRATED = "The change is for its hydrated branch, and Argo CD renders only its dry source."


@dataclass(frozen=True)
class Taker:
    """An app that would take the revision."""

    app: AppId
    positions: tuple[int, ...]
    """Of the sources that would."""
    start: str = ""
    """The commit at which the revision left their branch, if that is known."""
    is_parent: bool = False
    is_behind: bool = False
    """Whether its files have changed on its own branch since `start`."""


@dataclass
class Selection:
    """The apps to render, and what can be said without a render."""

    run: CheckRun
    takers: list[Taker] = field(default_factory=list)
    regenerated: list[AppId] = field(default_factory=list)
    """The ApplicationSets whose generators read a file that the revision changes."""

    def note(self, *parts: str) -> None:
        self.run = self.run.but(notes=(*self.run.notes, sentences(*parts)))


@dataclass(frozen=True)
class _Base:
    """The branch that the change is for."""

    name: str
    aliases: frozenset[str]
    """Its name and, for the default branch, `HEAD`."""


def select_apps(
    instance: Instance, clones: Repositories | None, repository: str, revision: str, base: str
) -> Selection:
    """Without `base`, the change is for the default branch. Raises InputError where no app could take the revision."""
    deadline = Deadline(SLOW_SECONDS)
    listed = survey(members_of(instance), lambda member: apps_of(member, repository, deadline), deadline)
    if not (apps := listed.found):
        raise InputError(
            sentences(f"No app deploys from {code(repository)}.", *listed.remarks),
            "Check the address against an app's `repoURL`, and that the token may read that app.",
        )
    followed = {name for each in apps for name in each.targets.values() if not is_commit(name)}
    asked = plain_name(base) if base else plain_name(revision) if plain_name(revision) in followed else ""
    start = CheckRun(revision=revision, repository=repository, gaps=listed.remarks)
    if asked and not base and asked not in ("HEAD", *_USUAL_DEFAULTS):
        start = start.but(notes=(_ITS_OWN_BASE.format(code(asked)),))
    why_not = f"Git is not configured for this repository, so {_ALL_RENDERED}."
    if clones and clones.host_of(repository):
        try:
            clone = clones.open(_as_an_app_spells_it(clones, apps) or repository, Deadline(FETCH_SECONDS))
            return _with_git(instance, clone, apps, asked, Selection(start))
        except SourceError as error:
            why_not = sentences(f"Git could not say what changed, so {_ALL_RENDERED}.", str(error))
    selection = _without_git(apps, followed, asked, Selection(start))
    if selection.takers:
        selection.note(why_not)
    return selection


def _as_an_app_spells_it(clones: Repositories, apps: Sequence[RepositoryApp]) -> str:
    """A host may mind the case, or want the `.git`."""
    spellings = (each.app.authored_sources[at].text("repoURL") for each in apps for at in each.targets)
    return next(filter(clones.host_of, spellings), "")


def _without_git(apps: list[RepositoryApp], followed: set[str], asked: str, selection: Selection) -> Selection:
    usual = [name for name in _USUAL_DEFAULTS if name in followed or name == asked]
    default = usual[0] if len(usual) == 1 else "HEAD"
    base = _base(asked, default)
    on_base = _on_base(apps, base, selection, is_assumed=not asked)
    selection.takers = [Taker(each.id, each.positions(base.aliases), is_parent=each.is_parent) for each in on_base]
    if "HEAD" in followed and "HEAD" not in base.aliases:
        selection.note(
            f"Without Git I cannot tell whether {code(base.name)} is the default branch.",
            "If it is, check the apps that follow `HEAD` with `--base HEAD`.",
        )
        if not on_base:
            run = selection.run
            selection.run = run.but(gaps=(*run.gaps, run.notes[-1]), notes=run.notes[:-1])
    return selection


def _with_git(
    instance: Instance, clone: Clone, apps: list[RepositoryApp], asked: str, selection: Selection
) -> Selection:
    run, default = selection.run, clone.branch("HEAD") or ("HEAD", "")
    base, commit = _base(asked, default[0]), _commit(clone, run.revision)
    tip = (default[1] if "HEAD" in base.aliases else "") or _commit(clone, base.name)
    if not (start := clone.merge_base(tip, commit)):
        raise SourceError(f"{code(short(run.revision))} and {code(base.name)} have no commit in common.")
    selection.run = run.but(commit=commit)
    on_base, files, same = _on_base(apps, base, selection, is_assumed=not asked), ChangedFiles(clone, commit), []
    is_merged, of_the_base = start == commit, ChangedFiles(clone, tip)
    with suppress(SourceError):
        files.prefetch()
    for each in on_base:
        positions, is_changed = each.positions(base.aliases), True
        with suppress(SourceError):
            since = _last_deployed(clone, each, positions[0], commit) if is_merged else start
            is_changed = not since or files.may_change(each.app, positions, since)
        if is_changed:
            taker = Taker(each.id, positions, "" if is_merged else start, each.is_parent)
            with suppress(SourceError):
                taker = replace(taker, is_behind=not is_merged and of_the_base.may_change(each.app, positions, start))
            selection.takers.append(taker)
        else:
            same.append(each.id)
    _pass_over(selection, Unaffected.SAME_FILES, same)
    if is_merged:
        selection.note(f"It is on {code(base.name)} already, so each app was compared with its last deploy.")
    else:
        _note_generators(instance, files.since(start), files.new_folders(start), selection)
    return selection


def _base(asked: str, default: str) -> _Base:
    is_default = asked in ("", "HEAD", default)
    return _Base(default, frozenset({default, "HEAD"})) if is_default else _Base(asked, frozenset({asked}))


def _commit(clone: Clone, revision: str) -> str:
    with suppress(AbsentError):
        if commit := commit_named(clone, revision):
            return commit
    if ABBREVIATED.fullmatch(revision):
        raise SourceError(f"I could not find the commit that {code(revision)} stands for.", "Give its whole id.")
    raise InputError(
        f"{code(clone.address)} has no single commit, branch or tag {code(revision)}.",
        "Check its spelling, and that it has been pushed.",
    )


def _on_base(apps: list[RepositoryApp], base: _Base, selection: Selection, *, is_assumed: bool) -> list[RepositoryApp]:
    """Records what becomes of the others."""
    on_base = [each for each in apps if each.positions(base.aliases)]
    others = [each for each in apps if not each.positions(base.aliases)]
    branches = sorted({name for each in others for name in each.targets.values() if not is_pin(name)})
    if is_assumed and branches and not on_base:
        theirs = code_list(branches)
        raise InputError(f"No app of this repository follows its default branch. They follow {theirs}.", _GIVE_THE_BASE)
    if not (on_base or is_assumed):
        selection.note(f"No app follows {code(base.name)}.")
    hydrated = [each.id for each in others if each.app.hydration.sync_branch in base.aliases]
    selection.run = selection.run.but(unchecked=tuple(UncheckedApp(app=app, reason=_HYDRATED) for app in hydrated))
    _pass_over(selection, Unaffected.OTHER_REVISION, [each.id for each in others if each.id not in hydrated])
    return on_base


def _pass_over(selection: Selection, reason: Unaffected, apps: Sequence[AppId]) -> None:
    if apps:
        passed = PassedOver(reason=reason, apps=tuple(apps))
        selection.run = selection.run.but(passed_over=(passed, *selection.run.passed_over))


def _last_deployed(clone: Clone, found: RepositoryApp, position: int, commit: str) -> str:
    """The newest ancestor of the commit that the app has had. Empty where that is not known."""
    app = found.app
    deployed = app.authored_revisions(revisions_of(app.deploys[-1])) if app.deploys else None
    is_known = deployed and len(deployed) == len(app.authored_sources)
    return clone.merge_base(deployed[position], commit) if deployed and is_known else ""


def _note_generators(
    instance: Instance, changed: Sequence[str], new_folders: Sequence[str], selection: Selection
) -> None:
    repository, deadline = selection.run.repository, Deadline(SLOW_SECONDS)
    found = survey(members_of(instance), lambda member: generators_of(member, repository, deadline), deadline).found
    selection.regenerated = list(dict.fromkeys(each.owner for each in found if each.matching("files", changed)))
    if selection.regenerated:
        names = code_list(f"ApplicationSet/{each.name}" for each in selection.regenerated)
        selection.note(f"It changes a file from which {names} generates apps. Their new settings were not checked.")
    for each in found:
        if folders := each.matching("directories", new_folders):
            name = code(f"ApplicationSet/{each.owner.name}")
            selection.note(f"{name} may generate an app from {code_list(folders, 3)}. A new app cannot be checked.")
