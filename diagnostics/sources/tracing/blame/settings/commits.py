"""The commit that changed a setting in a parent's source or a generator's file. Nothing here is redacted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from diagnostics.errors import AbsentError, RefusedError
from diagnostics.origins.application_sets.provenance import spots_of
from diagnostics.origins.common.inner_values import value_in
from diagnostics.origins.model import Input, Setting
from diagnostics.origins.tools import inputs_of
from diagnostics.redaction.fields import Path
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.log_entries import LogEntry
from diagnostics.sources.tracing.blame.search.commit_search import Guilt, commit_that_set
from diagnostics.sources.tracing.blame.settings.changes import PIN, DeployedSettings, SettingChange, deploys_of
from diagnostics.sources.tracing.declarations.declarers import MOST_ANCESTORS, Declared, declarer_of
from diagnostics.sources.tracing.declarations.parent_apps import ParentApp
from diagnostics.sources.tracing.declarations.setting_origins import declares, locate, parent_app_setting

_CLOCK_SKEW = timedelta(minutes=2)


@dataclass(frozen=True)
class DeclaringCommit:
    """A commit, and the key that it changed."""

    clone: Clone
    guilt: Guilt
    setting: Setting | None
    confirmed: bool
    """Renders of the parent show it."""


def declaring_commit(change: SettingChange, depth: int = 0) -> DeclaringCommit | None:
    """Only one after which Git declares the new value for this app, where before it declared the old one."""
    if depth >= MOST_ANCESTORS or (declarer := declarer_of(change.later.app)) is None:
        return None
    if (state := next(declarer.recent(), None)) is None:
        return None
    found = _in_parent_app(change, state, declarer.parent_app, depth) if declarer.parent_app else None
    return found or _in_generator_files(change, state)


def _in_parent_app(change: SettingChange, state: Declared, parent_app: ParentApp, depth: int) -> DeclaringCommit | None:
    deploys = [each for each in deploys_of(parent_app.app) if each.is_comparable]
    until = [each for each in deploys if not _is_after(each.started, change.later.started)]
    # The sync that changed the Application has mostly begun by the time that the Application deploys.
    candidates = dict.fromkeys([len(until) - 1, len(deploys) - 1])
    last = next((at for at in candidates if at >= 0 and _has(state, deploys[at], change, change.new)), None)
    if last is None:
        return None
    after, good = (
        deploys[last],
        [at for at in range(last) if not _is_after(deploys[at].started, change.earlier.started)],
    )
    state = state.with_parent_app_at(after.revisions)
    if last and (above := _in_ancestor(change, state, deploys[good[-1] if good else 0], after, depth)):
        return above
    earlier = (deploys[at] for at in dict.fromkeys([last - 1, *good[-1:], 0]) if 0 <= at < last)
    before = next((each for each in earlier if not _has(state, each, change, change.new)), None)
    if before is None and good:
        return None
    return next(filter(None, _by_source(change, state, before, after, depth)), None)


def _in_ancestor(
    change: SettingChange, state: Declared, before: DeployedSettings, after: DeployedSettings, depth: int
) -> DeclaringCommit | None:
    """Where the value comes from one of the parent's own settings."""
    spot = next(iter(spots_of(state.generated, change.path)), None) if state.generated else None
    if state.generated and (spot is None or spot.file):
        return None
    setting = parent_app_setting(state, change.path, spot)
    above = SettingChange(setting.in_application, before, after) if setting and setting.in_application else None
    return declaring_commit(above, depth + 1) if above and above.is_real else None


def _by_source(
    change: SettingChange, state: Declared, before: DeployedSettings | None, after: DeployedSettings, depth: int
) -> Iterator[DeclaringCommit | None]:
    """Without an earlier deploy in the parent's history, the newest commits are searched."""
    parent = after.app
    moves = list(zip(before.revisions if before else [""] * len(after.revisions), after.revisions, strict=True))
    for move in dict.fromkeys(each for each in moves if each[0] != each[1]):
        index = moves.index(move)

        def state_at(commit: str, move: tuple[str, str] = move, index: int = index) -> Declared:
            moved = state.with_parent_app_at(tuple(commit if each == move else each[1] for each in moves))
            branch = state.declarer.branch_of(parent.app.sources[index]) if state.generator_files else None
            return moved.with_generators_at(branch, commit) if branch else moved

        if before and _declares(state_at(move[0]), change, change.new):
            continue
        pin = SettingChange((*parent.app.source_steps(index), PIN), before, after) if before else None
        if pin and pin.is_real:
            yield declaring_commit(pin, depth + 1)
        if clone := parent.clone(parent.app.sources[index]):
            inputs = inputs_of(parent.sources(after.revisions))
            with suppress(AbsentError):
                inputs += inputs_of(parent.sources(before.revisions)) if before else []
            yield _search(change, clone, move, inputs, state_at)


def _in_generator_files(change: SettingChange, state: Declared) -> DeclaringCommit | None:
    """The branch is not recorded with a deploy, so the range is where the file went from one value to the other."""
    for branch in state.generator_files:
        versions = [
            each for each in state.file_versions(branch) if not _is_after(each.date, change.later.started, _CLOCK_SKEW)
        ]
        commits = [each.revision for each in versions] + [
            parent for each in versions[-1:] for parent in each.parents[:1]
        ]
        state_at = partial(state.with_generators_at, branch)
        # A fix may have been committed before the bad value was deployed.
        after = next((at for at, each in enumerate(commits[:3]) if _declares(state_at(each), change, change.new)), None)
        older = commits[after + 1 :] if after is not None else []
        before = next((each for each in older if _declares(state_at(each), change, change.old)), None)
        if before and after is not None:
            # The line is that of today's file, if it still has the value.
            newest = branch.tip if _declares(state, change, change.new) else commits[after]
            if found := _search(change, branch.clone, (before, commits[after]), [], state_at, newest):
                return found
    return None


def _search(
    change: SettingChange,
    clone: Clone,
    span: tuple[str, str],
    inputs: Sequence[Input],
    state_at: Callable[[str], Declared],
    shown_at: str = "",
) -> DeclaringCommit | None:
    def value_at(commit: str) -> object:
        if not (application := state_at(commit).application):
            raise RefusedError("The app is not declared there.")
        return value_in(application.value, change.path)

    before, after = span
    ends = [state_at(each) for each in span if each]
    if not _declares(ends[-1], change, change.new):
        return None
    files = [Input(clone.address, path) for each in ends for paths in _files(each) for path in paths]
    located = locate(ends[-1], change.path)
    guess = [located.setting] if located and located.setting.files else []
    guilt = commit_that_set(clone, before, after, [*dict.fromkeys([*inputs, *files])], value_at, guess)
    if guilt is None:
        return None
    previous, then = state_at(guilt.entry.parents[0]), state_at(guilt.entry.revision)
    if _declares(previous, change, change.new) or not _declares(then, change, change.new):
        return None
    # Otherwise the old value was never in Git, and this commit is older than the fault.
    if not any(_declares(each, change, change.old) for each in (previous, *ends[:-1])):
        return None
    is_rendered = guilt.confirmed and bool(inputs) and _is_in_the_render(change, previous, then)
    if not is_rendered and _may_be_old_news(change, clone.entry(guilt.merge or guilt.entry.revision), then):
        return None
    return DeclaringCommit(
        clone, guilt, _changed_key(change, guilt, previous, state_at(shown_at or after)), is_rendered
    )


def _files(state: Declared) -> list[list[str]]:
    try:
        return list(state.generator_files.values())
    except RefusedError:
        return []


def _is_in_the_render(change: SettingChange, previous: Declared, then: Declared) -> bool:
    """The parent's render alone makes the difference, and no generator's file."""
    return not _declares(then.with_parent_app_at(previous.revisions), change, change.new)


def _may_be_old_news(change: SettingChange, landed: LogEntry, state: Declared) -> bool:
    """It is older than the last good deploy, and since then the ApplicationSet may have begun to use its value."""
    writes = [each for each in state.declarer.live_set.each("metadata.managedFields") if each["fieldsV1.f:spec"]]
    since = change.earlier.started
    return _is_after(since, landed.date) and any(_is_after(each.time("time"), since) for each in writes)


def _changed_key(change: SettingChange, guilt: Guilt, previous: Declared, now: Declared) -> Setting | None:
    """Where the value is now or, if the commit took it out of another file, where it was."""
    old, new = (
        spots_of(each.generated, change.path) if _has_app(each) and each.generated else [] for each in (previous, now)
    )
    old_values, new_values = ([each.value for each in spots] for spots in (old, new))
    changed = {path for each in guilt.diff.files for path in (each.path, each.old_path)}
    found = locate(now, _to_new_item(change), spot=next((each for each in new if each.value not in old_values), None))
    if found and found.setting.file in changed and found.setting.present and change.new is not None:
        return found.setting
    gone = next((each for each in old if each.value not in new_values), None)
    former = locate(previous, change.path, spot=gone) if _has_app(previous) else None
    if former and former.setting.file in changed and former.setting.present:
        return replace(former.setting, present=False)
    return None


def _to_new_item(change: SettingChange) -> Path:
    items = change.new if isinstance(change.new, list) else []
    added = [f"[{index}]" for index, item in enumerate(items) if item not in (change.old or ())]
    return (*change.path, *added[:1])


def _has(state: Declared, deploy: DeployedSettings, change: SettingChange, value: object) -> bool:
    return _declares(state.with_parent_app_at(deploy.revisions), change, value)


def _declares(state: Declared, change: SettingChange, value: object) -> bool:
    return _has_app(state) and declares(state, change.path, value)


def _has_app(state: Declared) -> bool:
    try:
        return bool(state.application)
    except RefusedError:
        return False


def _is_after(one: datetime | None, other: datetime | None, slack: timedelta = timedelta()) -> bool:
    return one is not None and other is not None and one > other + slack
