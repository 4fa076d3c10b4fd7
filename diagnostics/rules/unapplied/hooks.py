"""Objects that a hook annotation keeps out of Argo CD's comparison."""

from collections.abc import Iterator, Sequence

from diagnostics.analysis.linking import explaining
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.unapplied.skipped import CHANGE_SKIPPED
from diagnostics.rules.unapplied.wording import both_values, differences, fields_of, is_well, would_fix
from diagnostics.text.words import code, nearest, sentences
from diagnostics.views.applied import comparison, has_unsynced_revision, real_changes, seems_applied, unapplied_objects
from diagnostics.views.facts import Facts
from diagnostics.views.hooks import HOOK_TYPES
from diagnostics.views.push import unknown_hooks
from diagnostics.views.references import object_ref
from diagnostics.views.revisions import revision_label, revisions_of

_HOOK = "argocd.argoproj.io/hook"
_RUN_ONCE = ("Job", "Pod", "Workflow")


def changed_hooks(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    # A sync that was tried is no skipped one, however it ended.
    tried = app.operation.revisions == app.revisions and not app.operation.doc["operation.sync.resources"]
    if not (seems_applied(facts) and has_unsynced_revision(app)) or tried:
        return
    compared = comparison(facts, revisions_of(app.deploys[-1]), app.revisions)
    if not (items := [item for item in real_changes(facts, compared, "hooks") if item.action != "prune"]):
        return
    item = next((each for each in items if each.ref.kind in _RUN_ONCE), items[0])
    runs = item.ref.kind in _RUN_ONCE
    what = f"adds the hook {code(item.ref)}" if item.action == "create" else f"changes {fields_of(item)}, a hook"
    cause = Cause(
        id=CHANGE_SKIPPED.id,
        summary=f"Git {what}, but it has not {'run' if runs else 'been applied'} since.",
        detail="Argo CD leaves hooks out of its comparison, so a change to hooks alone starts no sync.",
        advice=sentences(
            "Sync the whole app, which runs all its hooks.",
            "" if runs else f"If this should be no hook, remove its annotation `{_HOOK}` or `helm.sh/hook`.",
        ),
        resource=item.ref,
        evidence=(differences(items, "Hooks that changed since the last successful sync"),),
        commands=(argocd_app(facts, "history"),),
        leads=would_fix(items, found),
    )
    if not app.operation.failed:
        yield cause
        return
    # A failed sync is no deploy, but it may have run the hook.
    failed = f"The last sync, of {revision_label(app.operation.revisions)}, failed"
    yield cause.but(
        summary=f"Git {what}, and no sync has succeeded since.",
        detail=f"{failed}. Git's later changes started no other, because Argo CD leaves hooks out of its comparison.",
        advice=f"If Git does not yet fix what made that sync fail, fix it first. {cause.advice}",
        evidence=(*cause.evidence, app.operation.evidence),
    )


def misspelt_hooks(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    for entry in unknown_hooks(facts)[:3]:
        ref, given = object_ref(facts.app.cluster, entry), entry.text("hook")
        by_lower_case = {each.lower(): each for each in HOOK_TYPES}
        plain = given.lower().replace("-", "")
        meant = by_lower_case.get(next(iter([plain] if plain in by_lower_case else nearest(plain, by_lower_case)), ""))
        yield Cause(
            id=CHANGE_SKIPPED.id,
            summary=f"Argo CD never applies {code(ref)}, because {code(given, 60)} is no type of hook.",
            advice=f"In Git, set its annotation `{_HOOK}` to "
            f"{code(meant) if meant else '`PreSync`, `Sync` or `PostSync`'}, and sync the app.",
            resource=ref,
            evidence=(Evidence(source=f"Annotations of {ref}", text=f"{_HOOK}: {given}"),),
            commands=(argocd_app(facts, "manifests"),),
        )


def skipped_objects(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Argo CD lists an object with `hook: Skip`, but gives it no sync status."""
    unjudged = any(not (entry["status"] or entry["hook"]) for entry in facts.app.resources.values())
    if not (unjudged and seems_applied(facts) and (items := unapplied_objects(facts, "skipped"))):
        return
    items = [item.but(changes=tuple(each for each in item.changes if _HOOK not in each.steps)) for item in items]
    changed = [item for item in items if item.adopted and item.changes]
    item = (changed or items)[0]
    cause = Cause(
        id=CHANGE_SKIPPED.id,
        summary=f"Git's change to {fields_of(item)} is not live, because it is annotated `{_HOOK}: Skip`."
        if changed
        else f"Argo CD never applies {code(item.ref)}, because it is annotated `{_HOOK}: Skip`.",
        detail=both_values(item),
        advice="If Argo CD should apply it, remove that annotation in Git, and sync.",
        resource=item.ref,
        evidence=(differences(items),),
        commands=(argocd_app(facts, "manifests"),),
        leads=would_fix(changed, found),
    )
    for each in explaining(cause, [] if changed else [item.ref], found):
        if changed or each.symptom:
            yield each
        elif is_well(found):
            yield each.but(harmless=True)
