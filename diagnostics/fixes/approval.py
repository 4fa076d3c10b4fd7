"""Whether an app is still as a plan showed it, and whether the plan's writes did only what was approved."""

from collections.abc import Sequence
from dataclasses import dataclass

from diagnostics.fixes.plan import FixPlan, Precondition
from diagnostics.fixes.steps.application import CreateApp, DeleteApp, PauseAutoSync, ResumeAutoSync
from diagnostics.fixes.steps.step import Signature, Step
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.doc import Doc
from diagnostics.text.words import code, code_list, listing, sentences
from diagnostics.views.application import Application
from diagnostics.views.operation import Operation
from diagnostics.views.revisions import SEAL, sources_of

_GONE = "The app no longer exists, or I may no longer read it."
_CHANGED = "The Application's settings were changed just as I acted"


@dataclass(frozen=True)
class Approval:
    """A plan, part of the way through. Each app that it is given is redacted and sealed, as the plan's was."""

    plan: FixPlan
    done: Sequence[Step]
    """The steps that have been sent."""

    def obstacle(self, step: Step, app: Application | None) -> str:
        """Why this next step must not be sent, if it must not."""
        if isinstance(step, CreateApp):
            return ""
        if app is None:
            return _GONE
        basis, now = self.plan.basis, self._basis_without_own_changes(app)
        if self.plan.rolls_back or (self.done and isinstance(step, StartSync) and not app.auto_sync):
            # Its sync names its revision, and to stop for a newer one would leave the app worse off.
            now = now.but(revisions=basis.revisions)
        return basis.changed(now)

    def obstacle_to_undoing(self, opposite: Step, app: Application | None) -> str:
        """An undo goes ahead although the app has changed, which is often why it is needed."""
        if app is None or app.uid != self.plan.basis.uid:
            return _GONE
        return "Someone has turned it back on." if isinstance(opposite, ResumeAutoSync) and app.auto_sync else ""

    def departure(self, app: Application | None, signature: Signature) -> str:
        """How the last step that was sent differs from what was approved, if it does."""
        step, basis = self.done[-1], self.plan.basis
        if app is None or isinstance(step, DeleteApp):
            return ""
        now = Precondition.of(app)
        # A plan from an earlier version, or from before the token was rotated, has nothing to compare with.
        if not basis.sources or basis.seal_key != now.seal_key:
            return ""
        changed = (now.sources, now.destination, now.sync_options) != (
            basis.sources,
            basis.destination,
            basis.sync_options,
        )
        if isinstance(step, StartSync):
            return self._departure_of_sync(step, app, step.own_operation(app, signature), changed=changed)
        if not changed:
            return ""
        return sentences(
            f"{_CHANGED}, so it may have had other effects than the preview showed.",
            "Auto-sync is on, and deploys with the new settings." if app.auto_sync else "",
        )

    def _departure_of_sync(self, step: StartSync, app: Application, own: Operation | None, *, changed: bool) -> str:
        if own is None:
            differences = ["settings that nobody previewed, for all I can tell"] * changed
        else:
            differences = self._differences(step, app, own, changed=changed)
        if not differences:
            return ""
        return sentences(
            f"{_CHANGED}: Argo CD began the {'dry run' if step.dry_run else 'sync'} with {listing(differences)}.",
            "That is not what was approved.",
            "Auto-sync may go on to deploy it." if app.auto_sync else "",
        )

    def _differences(self, step: StartSync, app: Application, own: Operation, *, changed: bool) -> list[str]:
        basis, found = self.plan.basis, []
        deploy = next((each for each in app.deploys if each.number("id") == step.history_id), Doc())
        approved = basis.sources if step.history_id is None else deploy.text(SEAL)
        # Older versions of Argo CD record the sources only once the controller has taken the sync up.
        used = next((each for each in (own.doc["syncResult"], own.doc["operation.sync"]) if each.text(SEAL)), app.doc)
        if approved and used.text(SEAL) != approved and (used is not app.doc or changed):
            sources = sources_of(used) or app.sources
            places = (each.text("path") or each.text("chart") or each.text("repoURL") for each in sources)
            found.append(f"other source settings (from {code_list(places, 3)})")
        # A sync records no destination. It reads the Application's again for each wave.
        if Precondition.of(app).destination != basis.destination:
            found.append(f"what may be the new destination ({code(app.destination_namespace)} on {code(app.cluster)})")
        options = set(own.doc.texts("operation.sync.syncOptions"))
        if other := options ^ {*basis.sync_options, *["Replace=true"] * step.replace}:
            found.append(f"other sync options ({code_list(sorted(other), 3)})")
        return found

    def _basis_without_own_changes(self, app: Application) -> Precondition:
        pause = next((step for step in self.done if isinstance(step, PauseAutoSync)), None)
        if pause is None:
            return Precondition.of(app)
        if app.auto_sync:
            # Someone has turned it back on, which must not pass for the settings that were shown.
            return Precondition.of(app).but(settings="")
        spec = app.doc.get("spec")
        policy = (spec.get("syncPolicy") or {}) | {"automated": pause.automated}
        return Precondition.of(Application(app.doc.value | {"spec": spec | {"syncPolicy": policy}}))


def applied_by(step: StartSync, app: Application | None, signature: Signature) -> str:
    """What a sync that departed from its plan has done to the cluster, in words."""
    own = step.own_operation(app, signature) if app else None
    if step.dry_run:
        return "Nothing was applied."
    if own is None or not own.phase or own.running:
        return "Some or all of it may have been applied."
    touched = [each.ref for each in own.steps if each.hook_type or each.applied or each.pruned]
    # A child app may be another team's.
    names = dict.fromkeys(
        "a child app" if ref.is_app else code(ref) + (f" in {code(ref.namespace)}" if ref.namespace else "")
        for ref in touched
    )
    return f"It has already changed {listing(names, 5)}." if names else "Argo CD lists no object that it changed."
