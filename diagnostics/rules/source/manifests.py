"""A source that renders, but to nothing, to one object twice, or differently each time."""

import re
from collections.abc import Iterator

from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.common.drift_origins import (
    has_caught_up,
    may_render_differently,
    tracking_change,
    was_synced_since,
)
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.differences import FieldChange, differing_objects
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revision_label

RENDER_UNSTABLE = CauseKind(
    "render-unstable",
    Family.SOURCE,
    Stage.AMBIGUITY,
    traits={Trait.CONTESTED, Trait.EXPLAINS_OUT_OF_SYNC, Trait.LEAVES_DEPLOY_LIVE},
    meaning="The synced revision renders another value each time, as a random password in a Helm chart does, and "
    "nobody changed the live one.",
    in_argo_cd="OutOfSync again after each sync.",
    in_kubectl="Nothing: the object is as it was applied.",
    reference=f"{ARGO_CD_DOCS}/user-guide/helm/#random-data",
)
SOURCE_EMPTY = CauseKind(
    "source-empty",
    Family.SOURCE,
    Stage.MANIFESTS,
    traits={Trait.NAMES_PENDING_CHANGE, Trait.RULES_OUT_PRUNING, Trait.OF_ONE_REVISION},
    meaning="The source holds no manifests, so the app deploys nothing, or a prune would delete everything. "
    "The answer names the setting that may hide them.",
    in_argo_cd="OutOfSync, with every object to be pruned, and a `SyncError` under auto-sync: `will wipe out all "
    "resources`. Or Synced and Healthy, with no objects.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/auto_sync/",
)
DUPLICATE_RESOURCE = CauseKind(
    "duplicate-resource",
    Family.SOURCE,
    Stage.AMBIGUITY,
    traits=set(),
    meaning="An app's only source declares an object twice. An app with several sources is not checked, since a "
    "repeat there is an override. It is only a note, unless the object is behind a failure or waits for a sync "
    "by hand.",
    in_argo_cd="A `RepeatedResourceWarning`.",
    in_kubectl="The object is as its last declaration says.",
    reference=f"{ARGO_CD_DOCS}/user-guide/multiple_sources/",
)


@Detector
def empty_source(facts: Facts) -> Iterator[Cause]:
    app = facts.app
    if app.sync == "Synced" and not (app.resources or facts.snapshot.hides_children):
        yield from _deploys_nothing(facts)
    if app.sync != "OutOfSync" or facts.snapshot.hides_children:
        return
    own = {ref: entry for ref, entry in app.resources.items() if not entry.flag("hook")}
    if not own or not all(entry.flag("requiresPruning") for entry in own.values()):
        return
    refusal = next((text for c in app.conditions("SyncError") if "wipe out" in (text := c.text("message"))), "")
    doomed = Evidence(source="What a prune would delete", text="\n".join(map(str, own)))
    yield Cause(
        id=SOURCE_EMPTY.id,
        summary=f"The source {_paths(facts)} holds no manifests at {revision_label(app.revisions)}.",
        detail=f"A sync with pruning would delete everything that this app runs: {code_list(own, 3)}.",
        advice=f"Do not prune. Restore the files in Git, if they were deleted by mistake. {_where_they_may_be(facts)}",
        evidence=(*([Evidence(source="Argo CD's SyncError", text=refusal)] if refusal else []), doomed),
        commands=(argocd_app(facts, "manifests"),),
        condition=refusal,
    )


def _deploys_nothing(facts: Facts) -> Iterator[Cause]:
    app = facts.app
    meant = app.doc.flag("spec.syncPolicy.automated.allowEmpty") or any(step.hook_type for step in app.operation.steps)
    if not meant and app.source_types and not (app.deleted or app.busy or app.is_hydrated):
        yield Cause(
            id=SOURCE_EMPTY.id,
            confidence=Confidence.LIKELY,
            summary=f"This app deploys nothing: Argo CD finds no manifests in {_paths(facts)}.",
            detail="It is Synced and Healthy only because it has no objects.",
            advice=_where_they_may_be(facts),
            evidence=(Evidence(source="The app's objects", text=f"none, at {', '.join(app.revisions)}"),),
            commands=(argocd_app(facts, "manifests"),),
        )


def _paths(facts: Facts) -> str:
    return code_list(each.text("path") or each.text("chart") or each.text("repoURL") for each in facts.app.sources)


def _where_they_may_be(facts: Facts) -> str:
    app = facts.app
    if "Helm" in app.source_types:
        return "Check which Helm value or parameter switches the chart's templates off, and that `path` is right."
    moved = "point `path` to the folder that holds the manifests, `kustomization.yaml` or `Chart.yaml`"
    if set(app.source_types) != {"Directory"}:
        return f"Check the list of resources in the source or, in the Application, {moved}."
    directory = next((each["directory"] for each in app.sources if each["directory"]), Doc())
    if filters := [(key, directory.text(key)) for key in ("include", "exclude") if directory[key]]:
        key, pattern = filters[0]
        how = "A pattern is matched against a file's whole path below `path`"
        if "," in pattern and "{" not in pattern:
            how = f"Several patterns need braces and no spaces: {code('{' + pattern.replace(' ', '') + '}')}"
        deeper = "" if directory.flag("recurse") else "Subfolders also need `directory.recurse: true`."
        return sentences(f"Correct the Application's `directory.{key}`, now {code(pattern)}. {how}.", deeper)
    if directory.flag("recurse"):
        return f"In the Application, {moved}; for the last two, also remove the `directory` block."
    return f"If manifests lie in subfolders, set `directory.recurse: true` in the Application. Otherwise {moved}."


@Detector
def duplicate_resources(facts: Facts) -> Iterator[Cause]:
    # Across several sources, a repeat is the documented way to override an object.
    if len(facts.app.sources) > 1:
        return
    for condition in facts.app.conditions("RepeatedResourceWarning"):
        message = condition.text("message")
        repeat = re.search(r"Resource \S*?/(\w+)/\S*?/(\S+) appeared (\d+) times", message)
        times = "twice" if not repeat or repeat[3] == "2" else f"{repeat[3]} times"
        what = f"{code(f'{repeat[1]}/{repeat[2]}')} {times}" if repeat else "an object more than once"
        refs = [ref for ref in facts.app.resources if repeat and (ref.kind, ref.name) == (repeat[1], repeat[2])]
        unsynced = tuple(ref for ref in refs if ref in facts.app.out_of_sync)
        yield Cause(
            id=DUPLICATE_RESOURCE.id,
            summary=f"The source declares {what}.",
            detail="Argo CD applies only the last one, so a change to another has no effect.",
            advice=sentences(
                "Remove or rename the extra one in Git.",
                "If it is in a subfolder for another environment, narrow the Application's `path` or set "
                "`directory.exclude`: `directory.recurse` reads them all."
                if any(source.flag("directory.recurse") for source in facts.app.sources)
                else "",
            ),
            resource=next(iter(refs), None),
            evidence=(Evidence(source="Argo CD's RepeatedResourceWarning", text=message),),
            commands=(argocd_app(facts, "manifests"),),
            workloads=unsynced,
            # Argo CD deploys in spite of it. It is the time to choose only while the object waits for a person.
            harmless=not unsynced or facts.app.busy or facts.app.auto_sync,
            condition=message,
        )


@Detector
def unstable_render(facts: Facts) -> Iterator[Cause]:
    """This very revision was synced, nobody has touched the field since, and yet the source now wants another value."""
    app = facts.app
    if app.sync != "OutOfSync" or app.operation.phase != "Succeeded" or not app.operation_is_for_target:
        return
    # Another app that applies the same object leaves the same traces.
    shared = {each.text("message").partition(" ")[0] for each in app.conditions("SharedResourceWarning")}
    applied = (step.ref for step in app.operation.steps if step.applied)
    synced = {ref.key for ref in applied if f"{ref.kind}/{ref.name}" not in shared}
    if not any(ref.key in synced for ref in app.out_of_sync):
        return
    moved = [
        (differing.ref, change)
        for differing in differing_objects(facts)
        if differing.ref.key in synced and not tracking_change(differing)
        for change in differing.changes
        if None not in (change.live, change.desired) and _is_as_synced(facts, change)
    ]
    if not moved or not has_caught_up(facts):
        return
    refs = tuple(dict.fromkeys(ref for ref, _ in moved))
    fields = code_list(dict.fromkeys(change.path for _, change in moved), 3)
    which = "that field" if len(moved) == 1 else f"each of these {len(moved)} fields"
    yield Cause(
        id=RENDER_UNSTABLE.id,
        summary=f"The same revision gives a different {fields} in {code_list(refs, 3)} each time it is rendered.",
        detail="The usual reason is a random or time function in a template. "
        + aside("A chart or remote base can also change under the same name."),
        advice=f"Give {which} a fixed value, such as an existing Secret or a pinned version. "
        "Do not just sync: that would overwrite the value now in use.",
        resource=refs[0],
        evidence=tuple(
            Evidence(source=f"{change.path} in {ref}", text=f"synced: {change.live}\nrendered now: {change.desired}")
            for ref, change in moved[:6]
        ),
        commands=(argocd_app(facts, "diff"),),
        workloads=refs,
    )


def _is_as_synced(facts: Facts, change: FieldChange) -> bool:
    if change.changed_in_git is not None or change.live_is_last_applied:
        return change.live_is_last_applied
    # Server-side apply keeps no copy. A webhook's rewrite leaves the same trace, but never lets the app be Synced.
    return may_render_differently(facts, change) and was_synced_since(facts)
