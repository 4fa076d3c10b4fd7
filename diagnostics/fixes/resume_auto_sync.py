"""Giving an app back the auto-sync that a rollback turned off."""

from diagnostics.blame import changes_between
from diagnostics.fixes import guards, preview
from diagnostics.fixes.plan import Case, FixPlan, Remedy, Target
from diagnostics.fixes.steps.application import ResumeAutoSync
from diagnostics.fixes.steps.step import GuardError
from diagnostics.rules.commands import argocd_app
from diagnostics.views.pause import Pause, pause_of
from diagnostics.views.revisions import SEAL, revision_label
from diagnostics.words import code, code_list, listing

_FLAGS = {"prune": "--auto-prune", "selfHeal": "--self-heal", "allowEmpty": "--allow-empty"}


class Resume(Remedy):
    id = "resume-auto-sync"

    def plan(self, case: Case, target: Target) -> FixPlan:
        app, pause = case.app, pause_of(case.app)
        if pause is None:
            raise GuardError("Auto-sync is on." if app.auto_sync else "No rollback of mine turned its auto-sync off.")
        guards.require_idle(case)
        if app.sync == "Unknown":
            raise GuardError("Argo CD cannot compare the app with Git, so I cannot tell what auto-sync would deploy.")
        chosen = [setting for setting in _FLAGS if pause.automated.get(setting)]
        command = argocd_app(case.facts, "set", "--sync-policy", "automated", *(_FLAGS[each] for each in chosen))
        if app.sync != "Synced" and _is_still_bad(case, pause):
            raise GuardError(
                f"Git still holds what the app was rolled back from, {revision_label(list(pause.revisions))}, and "
                "auto-sync would deploy it again.",
                f"Revert it first. If it was mended in another way, run {code(command, 300)}.",
            )
        diffs = preview.diffs_of(case, guards.declared(case)) if app.sync == "OutOfSync" else []
        doomed = [ref for ref, entry in app.resources.items() if entry.flag("requiresPruning") and "prune" in chosen]
        return self.planned(
            case,
            "confirm",
            ResumeAutoSync(automated=pause.automated),
            label="Resume auto-sync",
            summary="Turn auto-sync back on" + (f", with {listing(map(code, chosen))} as before." if chosen else "."),
            objects=(*(item.ref for item in diffs), *doomed),
            warnings=[
                f"It then deploys {revision_label(app.revisions)}." if app.sync == "OutOfSync" else "",
                f"That deletes {code_list(doomed, 10)}, which Git no longer holds." if doomed else "",
            ],
            command=command,
            **preview.shown(diffs),
        )


def _is_still_bad(case: Case, pause: Pause) -> bool:
    app = case.app
    (old_key, _, old), (key, _, new) = pause.seal.partition("."), app.doc.text(SEAL).partition(".")
    # Seals made with two different tokens cannot be compared.
    if old_key == key and old != new:
        return False
    if app.revisions == list(pause.revisions) or len(app.revisions) != len(pause.revisions):
        return app.revisions == list(pause.revisions)
    # In a shared repository, most commits are about something else.
    changes = changes_between(case.facts, list(pause.revisions), app.revisions)
    if changes is None:
        raise GuardError("I could not read what has changed in Git since the rollback.")
    return not changes
