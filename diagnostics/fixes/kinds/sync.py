"""Syncing all of an app, some of it, or only for a trial."""

from collections.abc import Sequence
from typing import Any

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.fault_in_git import fault_in_git
from diagnostics.fixes.common import deploy_names, guards, preview
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Prospect, Target
from diagnostics.fixes.steps.step import GuardError
from diagnostics.fixes.steps.syncs import StartSync, require_harmless_dry_run
from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.drift.kinds import DRIFT_MANUAL
from diagnostics.rules.unapplied.skipped import CHANGE_SKIPPED
from diagnostics.text.words import code_list
from diagnostics.views.pause import pause_of
from diagnostics.views.revisions import revision_label, revisions_of
from diagnostics.views.rollback import INSTEAD_OF, rollback_of

MOST_SELECTED = 10
DRY_RUN_PROVES_LITTLE = (
    "Argo CD's dry run accepts changes that a real sync rejects: it runs no hook, and misses admission policies, "
    "quotas and immutable fields."
)


class _Syncing(FixKind):
    def _plan(self, case: FixContext, step: StartSync, *warnings: str, **fields: Any) -> FixPlan:
        refs = step.only or guards.declared(case)
        replacing = guards.replacement_warning(case, refs, guards.sync_options(case))
        if not step.dry_run:
            guards.require_secrets_kept(case, refs)
        differing = set(case.app.out_of_sync)
        return self.planned(
            case,
            "destructive" if replacing else "confirm",
            step,
            objects=tuple(ref for ref in refs if ref in differing),
            warnings=[replacing, *warnings, *([] if step.dry_run else _doubts(case, refs))],
            command=preview.sync_command(case, *["--dry-run"] * step.dry_run, only=step.only or ()),
            **preview.shown(preview.diffs_of(case, refs)),
            **fields,
        )


class Sync(_Syncing):
    """The fix that syncs the whole app."""

    id = "sync"
    action = "sync it"

    def prospect(self, case: FixContext, cause: Cause) -> Prospect:
        if cause.id == CHANGE_SKIPPED.id:
            return Prospect.MAY_HELP
        # A commit that no sync has tried may hold the fix.
        is_untried = case.app.sync == "OutOfSync" and not case.app.operation_is_for_target
        if is_untried and not _was_rolled_back(case) and not self.helps(case, cause):
            return Prospect.UNKNOWN
        return super().prospect(case, cause)

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        wanted = has_trait(cause, Trait.SYNC_HELPS) and not case.with_trait(Trait.CONTESTED)
        return [None] if wanted and not _was_rolled_back(case) and not pause_of(case.app) else []

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        guards.require_syncable(case)
        app = case.app
        hooks = dict.fromkeys(str(step.ref) for step in app.operation.steps if step.hook_type)
        live = revisions_of(app.deploys[-1]) if app.deploys else []
        diffs = preview.diffs_of(case, guards.declared(case))
        version = deploy_names.next_version(case.facts, diffs)
        step = StartSync(revisions=tuple(app.revisions), version=version)
        name = version or ("" if app.revisions == live else deploy_names.changed_revisions(app.revisions, live))
        return self._plan(
            case,
            step,
            f"Its hooks run, such as {code_list(hooks, 3)}." if hooks else "If it has hooks, they run.",
            label=f"Sync to {name}" if name else "Sync again",
            summary=f"Apply {step.destination} to the whole app, and prune nothing.",
            afterword=f"It is on {step.destination}." if version else "",
        )


class SyncSelected(_Syncing):
    """The fix that syncs only some objects."""

    id = "sync-selected"

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        return [None] if cause.id == DRIFT_MANUAL.id and not _was_rolled_back(case) else []

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        guards.require_syncable(case)
        refs = _selection(case)
        return self._plan(
            case,
            StartSync(revisions=tuple(case.app.revisions), only=refs),
            "A partial sync runs no hooks, such as migrations, and adds nothing to the history.",
            label=f"Sync only {refs[0] if len(refs) == 1 else f'{len(refs)} objects'}",
            summary=f"Apply {revision_label(case.app.revisions)} to {code_list(refs, MOST_SELECTED)} alone.",
        )


class DryRun(_Syncing):
    """The fix that simulates a sync."""

    id = "dry-run"

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        guards.require_syncable(case)
        require_harmless_dry_run(case.app)
        return self._plan(
            case,
            StartSync(revisions=tuple(case.app.revisions), dry_run=True),
            DRY_RUN_PROVES_LITTLE,
            "It erases Argo CD's record of the last sync. I keep a copy.",
            label="Dry run",
            summary=f"Try out a sync of {revision_label(case.app.revisions)}, and apply nothing.",
        )


def _selection(case: FixContext) -> tuple[ObjectRef, ...]:
    """What was edited by hand, if anything was. Otherwise all that differs and is safe to sync."""
    in_git = set(guards.declared(case))
    differing = [ref for ref in case.app.out_of_sync if ref in in_git]
    if not differing:
        raise GuardError("No object differs from Git.")
    edited = _held_up_by(case.with_id(DRIFT_MANUAL.id))
    if refs := [ref for ref in differing if ref.key in edited]:
        return tuple(refs[:MOST_SELECTED])
    precious = filter(guards.irreplaceable, guards.replaced(case, differing, guards.sync_options(case)))
    spared = _held_up_by(case.with_trait(Trait.CONTESTED)) | {
        ref.key for ref in (*guards.generated_secrets(case), *precious)
    }
    if refs := [ref for ref in differing if ref.key not in spared]:
        return tuple(refs[:MOST_SELECTED])
    raise GuardError(f"All that differs is {code_list(differing, 3)}, and a sync of that would be useless or harmful.")


def _held_up_by(causes: Sequence[Cause]) -> set[tuple[str, ...]]:
    return {ref.key for cause in causes for ref in (cause.resource, *cause.workloads) if ref}


def _was_rolled_back(case: FixContext) -> bool:
    app, pause = case.app, pause_of(case.app)
    left = (app.operation.info(INSTEAD_OF).split(), list(pause.revisions) if pause else None)
    if app.target_was_rolled_back or app.revisions in left:
        return True
    # In a shared repository the revision moves on while the fault stays.
    rollback = rollback_of(app)
    return bool(rollback and fault_in_git(case.facts, rollback))


def _doubts(case: FixContext, refs: Sequence[ObjectRef]) -> list[str]:
    app, dry_run = case.app, case.app.latest_operation
    edited, contested = _held_up_by(case.with_id(DRIFT_MANUAL.id)), _held_up_by(case.with_trait(Trait.CONTESTED))
    by_hand, by_others = ([ref for ref in refs if ref.key in keys] for keys in (edited, contested))
    return [
        "It may bring back the fault that the app was rolled back for." if _was_rolled_back(case) else "",
        "The last sync of this revision failed, and this one may fail alike." if app.operation_matters else "",
        "A dry run has erased Argo CD's record of the last sync, which may have failed."
        if app.last_sync_is_uncertain and not app.operation_matters
        else "",
        "A dry run of this revision failed."
        if dry_run.is_dry_run and dry_run.failed and dry_run.revisions == app.revisions
        else "",
        "It applies the last commit that was hydrated, which lacks the newest changes." if app.hydration.failed else "",
        f"It undoes the hand edit of {code_list(by_hand, 3)}, which may be an emergency fix." if by_hand else "",
        f"It overwrites what something else keeps setting in {code_list(by_others, 3)}." if by_others else "",
    ]
