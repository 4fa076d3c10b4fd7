"""Going back to the last deploy that was seen healthy."""

from collections.abc import Sequence

from diagnostics.analysis import patches
from diagnostics.analysis.blame import was_well_after
from diagnostics.analysis.catalogue import CAUSE_KINDS, Trait, has_trait
from diagnostics.analysis.changed_values import change_read, changed_settings, undone_by_a_rollback
from diagnostics.analysis.reverting import how_to_set_back, where_in_git
from diagnostics.fixes.common import deploy_names, guards, preview
from diagnostics.fixes.common.healthy_deploy import last_healthy_deploy, latest_attempt
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Prospect, Target
from diagnostics.fixes.steps.application import PauseAutoSync
from diagnostics.fixes.steps.step import GuardError
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.diagnosis import Cause, ChangedValue
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin
from diagnostics.model.snapshot import Read, Topic
from diagnostics.rules.argo_cd.sharing import SHARED_RESOURCE
from diagnostics.rules.common.commands import argocd_app
from diagnostics.text.words import code, code_list, sentences, span
from diagnostics.views.differences import ObjectDiff, object_diffs
from diagnostics.views.facts import APP_EVENTS
from diagnostics.views.pause import Fault
from diagnostics.views.revisions import SEAL, is_same_deploy, revisions_of, same_settings, sources_of


class Rollback(FixKind):
    """The fix that deploys the last revision that was seen healthy."""

    id = "rollback"
    action = "roll it back"

    def prospect(self, case: FixContext, cause: Cause) -> Prospect:
        may_be_new = has_trait(cause, Trait.ROLLBACK_HELPS) or cause.blamed_deploy
        return Prospect.UNKNOWN if may_be_new or _may_undo(case, cause) else Prospect.NO_HELP

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        current, _, earlier = latest_attempt(case.facts)
        if not has_trait(cause, Trait.ROLLBACK_HELPS) or cause.wait_until or not earlier:
            return []
        if cause.symptom and cause.resource and cause.resource.kind == "Secret" and not cause.culprits:
            # The fault is in the Secret's value, which an old revision need not bring back.
            return []
        if not cause.blamed_deploy or not any(value.object for value in cause.blamed_deploy.values):
            # No render shows what a change to the Application's own settings did.
            resettled = not same_settings(current, earlier[-1])
            good = last_healthy_deploy(case.facts) if resettled and _unhealthy_since_the_deploy(case) else None
            return [None] if good and good.value == earlier[-1].value and not is_same_deploy(good, current) else []
        return [None] if _may_undo(case, cause) else []

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        if case.app.is_hydrated:
            raise GuardError(
                "It uses the source hydrator, and Argo CD cannot show me an earlier hydrated commit to preview.",
                f"Instead, undo the change in Git. {where_in_git(case.facts, _origin(case))}",
            )
        app, current = case.app, latest_attempt(case.facts)[0]
        good = _destination(case, current)
        revisions, read = revisions_of(good), _change(good, current)
        _require_no_owner_undoes(case, good, current)
        case.facts.look(read)
        guards.require_syncable(case)
        options = guards.sync_options(case, read)
        # What has left Git since is applied again too.
        touched = [ref for ref, entry in app.resources.items() if not entry.flag("hook")]
        replacing = guards.replacement_warning(case, touched, options)
        guards.require_secrets_kept(case, guards.declared(case))
        diffs = _backwards(case, case.facts.doc(read))
        applied = [item for item in diffs if item.action != "prune"]
        staying = [item.ref for item in diffs if item.action == "prune"]
        commands = [argocd_app(case.facts, "set", "--sync-policy", "none")] if app.auto_sync else []
        deployed = good.time("deployedAt")
        settings, left = changed_settings(current, good), revisions_of(current)
        version = deploy_names.earlier_version(case.facts, good, current)
        step = StartSync(
            revisions=tuple(revisions), history_id=good.number("id"), fault=_fault(case).summary, version=version
        )
        name = version or ("earlier settings" if revisions == left else deploy_names.changed_revisions(revisions, left))
        return self.planned(
            case,
            "destructive" if replacing else "confirm",
            *([_pause(case)] if app.auto_sync else []),
            step,
            label=f"Roll back to {name}",
            summary=f"Go back to {step.destination}, the last deploy seen healthy"
            + (f", from {span(case.facts.now - deployed)} ago." if deployed else "."),
            objects=tuple(item.ref for item in applied),
            warnings=[
                replacing,
                "Auto-sync goes off: no commit deploys until it is resumed." if app.auto_sync else "",
                "It runs no hooks, and undoes no migration.",
                *_side_effects(case, good, current),
                f"It does not delete {code_list(staying, 3)}, which came since." if staying else "",
            ],
            command="\n".join([*commands, argocd_app(case.facts, "rollback", str(good.number("id")))]),
            leaves=tuple(
                sorted(kind.id for kind in CAUSE_KINDS.values() if Trait.EXPECTED_AFTER_ROLLBACK in kind.traits)
            ),
            afterword=sentences(
                f"It is back on {step.destination}.",
                "The fault is still in Git or in the Application's settings: revert it there.",
                "Auto-sync is off until then, and I will remind you." if app.auto_sync else "",
            ),
            **preview.shown(applied, settings),
        )


def _may_undo(case: FixContext, cause: Cause) -> bool:
    """Unless the renders show that it leaves the cause's objects as they are."""
    current, good = latest_attempt(case.facts)[0], last_healthy_deploy(case.facts)
    change = case.facts.doc(_change(good, current)) if good and _same_origin(case, good) else Doc()
    # A rollback prunes nothing, so it does not help against an object that the deploy added.
    undone = {item.ref.key for item in _backwards(case, change) if item.action != "prune"}
    return not change or any(ref and ref.key in undone for ref in (cause.resource, *cause.workloads))


def _destination(case: FixContext, current: Doc) -> Doc:
    if not latest_attempt(case.facts)[2]:
        raise GuardError("Argo CD has no earlier deploy of it on record.")
    good = last_healthy_deploy(case.facts)
    if good is None:
        guards.seen(case, APP_EVENTS, "the app's events, which show whether an earlier deploy was healthy")
        raise GuardError(
            "I have seen none of its earlier deploys healthy: Argo CD's history proves only that they were synced.",
            f"If you know a good one, {code(argocd_app(case.facts, 'history'))} gives its id for a rollback by hand.",
        )
    if is_same_deploy(good, current):
        raise GuardError("The last deploy that was seen healthy is the very one that runs now.")
    if not _same_origin(case, good):
        raise GuardError("Its last healthy deploy came from another repository, path or chart, which I cannot preview.")
    return good


def _require_no_owner_undoes(case: FixContext, good: Doc, current: Doc) -> None:
    app, owner = case.app, guards.owner(case)
    undoes = bool(owner) and app.auto_sync
    if app.application_set and not undoes:
        read = Read(
            topic=Topic.APPLICATION_SET, target=patches.argo_object(case.facts, "ApplicationSet", app.application_set)
        )
        undoes = guards.seen(case, read, owner).text("strategy") == "RollingSync"
    if not undoes:
        return
    suspects = _fault(case).suspects or _all_that_changed(case, good, current)
    advice = how_to_set_back(case.facts, suspects, revisions_of(good), _origin(case) if _fault(case).suspects else None)
    raise GuardError(f"A rollback would be undone by {owner}.", f"Instead, {advice}")


def _all_that_changed(case: FixContext, good: Doc, current: Doc) -> list[ChangedValue]:
    rendered = undone_by_a_rollback(case.facts, revisions_of(good), revisions_of(current))
    return [*changed_settings(good, current), *(rendered or [])]


def _fault(case: FixContext) -> Fault:
    lead = next((cause for cause in case.causes if not cause.harmless), None)
    suspects = lead.blamed_deploy.values if lead and lead.blamed_deploy else ()
    return Fault(summary=lead.summary, suspects=suspects) if lead else Fault()


def _origin(case: FixContext) -> FieldOrigin | None:
    return next((cause.origin for cause in case.causes if not cause.harmless), None)


def _pause(case: FixContext) -> PauseAutoSync:
    app = case.app
    automated, seal = app.doc.get("spec.syncPolicy.automated"), app.doc.text(SEAL)
    return PauseAutoSync(automated=automated, revisions=tuple(app.revisions), seal=seal, fault=_fault(case))


def _side_effects(case: FixContext, good: Doc, current: Doc) -> list[str]:
    secrets = [ref for ref in guards.declared(case) if ref.kind == "Secret" and "Helm" in case.app.source_types]
    resettled = not same_settings(good, current)
    shared = [ref for cause in case.with_id(SHARED_RESOURCE.id) for ref in cause.workloads]
    return [
        f"It overwrites {code_list(shared, 3)}, which another app also claims." if shared else "",
        "It also uses that deploy's source settings, whose effect I cannot preview." if resettled else "",
        f"If the chart makes up the value of {code_list(secrets, 3)}, that changes as at any deploy."
        if secrets
        else "",
    ]


def _change(good: Doc, current: Doc) -> Read:
    """In the direction in which blame reads it, so that one read serves both."""
    return change_read(revisions_of(good), revisions_of(current))


def _backwards(case: FixContext, change: Doc) -> list[ObjectDiff]:
    return [item.reversed() for item in object_diffs(case.app.cluster, change)]


def _same_origin(case: FixContext, deploy: Doc) -> bool:
    def origins(sources: list[Doc]) -> list[list[str]]:
        return [[source.text(field) for field in ("repoURL", "path", "chart")] for source in sources]

    return origins(sources_of(deploy)) == origins(case.app.sources) and bool(revisions_of(deploy))


def _unhealthy_since_the_deploy(case: FixContext) -> bool:
    began = latest_attempt(case.facts)[1]
    return began is not None and not was_well_after(case.facts, case.causes[0], began)
