"""The Source family: Argo CD cannot get sound manifests from Git, a chart or a registry."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from diagnostics.allowance import grace
from diagnostics.diagnosis import Cause, Evidence
from diagnostics.reports.diff import FieldChange, differing_objects
from diagnostics.rules.argo_cd.own_health import SKIP_RECONCILE
from diagnostics.rules.commands import argocd_app
from diagnostics.rules.drift.sorting import has_caught_up, was_synced_since
from diagnostics.rules.source_errors import SourceFault, classify
from diagnostics.snapshot import Read, Topic
from diagnostics.views.application import revision_label
from diagnostics.views.doc import Doc
from diagnostics.views.facts import Facts
from diagnostics.words import code, code_list, count, error_tail, quoted_error, sentences, shell, span

POLLING_PERIOD = timedelta(minutes=3)
"""Argo CD's default of 120 s, plus its jitter."""
_AS_A_FILE = re.compile(
    r"accumulating resources from '[^']*': (.*?)': (?:must build at directory|got file ').*(?:not directory"
    r"|must be a directory)"
)
_MOST_TO_RENDER = 300
_FILE_AND_LINE = re.compile(r"([\w./-]+\.(?:ya?ml|json|tpl|jsonnet|libsonnet|txt))(?::(\d+)|.{0,160}?\bline (\d+))?")


def source_errors(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    sources = facts.app.sources
    for condition in facts.app.conditions("ComparisonError"):
        message = condition.text("message")
        if any(cause.condition == message for cause in found) or not (fault := classify(message)):
            continue
        index = 0 if len(sources) == 1 else fault.source_index
        source = sources[index] if index is not None and 0 <= index < len(sources) else Doc()
        summary, detail, advice = _WORDING[fault.id](fault, source)
        which = f"This is source {(index or 0) + 1} of {len(sources)}." if source and len(sources) > 1 else ""
        yield Cause(
            id=fault.id,
            summary=summary,
            detail=sentences(detail, which, "Nothing new can be deployed until this is fixed."),
            advice=advice,
            evidence=(Evidence(source="Argo CD's ComparisonError", text=fault.error),),
            commands=(argocd_app(facts, "get"), *_repository_commands(fault, source)),
            condition=message,
        )


def _repository(source: Doc) -> str:
    return code(source.text("repoURL")) if source else "one of the app's repositories"


def _revision(source: Doc) -> str:
    return code(source.text("targetRevision") or "HEAD")


def _repository_commands(fault: SourceFault, source: Doc) -> list[str]:
    url = source.text("repoURL")
    if fault.id in ("repo-auth", "repo-unreachable"):
        return [shell("argocd", "repo", "list")]
    is_git = url and not source["chart"] and not url.startswith("oci://")
    return [shell("git", "ls-remote", "--", url)] if fault.id == "revision-not-found" and is_git else []


def _auth(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    advice = "Add or renew its credentials in Argo CD, under Settings, Repositories."
    if "repository not found" in fault.error.lower():
        return (
            f"Argo CD may not read {_repository(source)}, or it does not exist.",
            "Git hosts give the same answer for both.",
            f"Check the spelling of `repoURL`. If it is right: {advice[0].lower()}{advice[1:]}",
        )
    return f"Argo CD has no working credentials for {_repository(source)}.", "", advice


def _unreachable(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    advice = "Check the host name, whether that host is up, and that `argocd-repo-server` may connect to it."
    if re.search(r"x509|certificate", fault.error):
        advice = "Argo CD does not trust that host's certificate: renew it, or add its CA with `argocd cert add-tls`."
    elif re.search(r"knownhosts|[Hh]ost key", fault.error):
        advice = "Argo CD does not know that host's SSH key. Verify the key, then add it with `argocd cert add-ssh`."
    return f"Argo CD cannot reach {_repository(source)}.", f"It got {code(error_tail(fault.error))}.", advice


def _no_revision(_: SourceFault, source: Doc) -> tuple[str, str, str]:
    if chart := source.text("chart"):
        summary = f"The chart {code(chart)} in version {_revision(source)} is not in {_repository(source)}."
        return summary, "", "Correct `chart` or `targetRevision` in the Application, or publish that version."
    wanted = f"The branch, tag or commit {_revision(source)}" if source else "The wanted revision"
    advice = "Set the Application's `targetRevision` to one that exists, or push the missing one."
    return f"{wanted} does not exist in {_repository(source)}.", "", advice


def _no_path(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    path = code(source.text("path") or fault.error.partition(": app path")[0])
    advice = "Correct the Application's `path`, or restore the folder in Git."
    return f"There is no folder {path} in {_repository(source)} at {_revision(source)}.", "", advice


def _render(fault: SourceFault, _: Doc) -> tuple[str, str, str]:
    place = _FILE_AND_LINE.search(fault.error)
    line = place and (place[2] or place[3])
    where = f" at {code(place[1])}{f', line {line}' if line else ''}" if place else ""
    said = fault.error.removeprefix("Error: ").strip().partition("\n")[0]
    # Kustomize tries each resource as a file and then as a folder. The second error is the louder, and says nothing.
    if as_a_file := _AS_A_FILE.search(said):
        said = as_a_file[1]
    return (
        f"{fault.tool} cannot turn the source into manifests: it fails{where or ' with an error'}.",
        f"It says {quoted_error(said, 200)}.",
        "Correct that in Git, or in the values that the Application passes. A sync or a restart will not help.",
    )


def _too_large(fault: SourceFault, source: Doc) -> tuple[str, str, str]:
    split = "Split the app into several smaller ones, one for each folder or component."
    if "combined manifest" in fault.error:
        return (
            f"The manifest files in {code(source.text('path') or '.')} together exceed Argo CD's size limit.",
            "The limit is `reposerver.max.combined.directory.manifests.size`, 10M unless it was changed.",
            f"{split} Or leave out the files that are not manifests, with `directory.exclude`.",
        )
    limit = "The limit is `ARGOCD_GRPC_MAX_SIZE_MB`, on the repo-server, the controller and the server."
    return "The rendered manifests are too large for Argo CD to pass between its parts.", limit, split


_WORDING = {
    "repo-auth": _auth,
    "repo-unreachable": _unreachable,
    "revision-not-found": _no_revision,
    "path-not-found": _no_path,
    "render-failed": _render,
    "app-too-large": _too_large,
}


def empty_source(facts: Facts, _: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    own = {ref: entry for ref, entry in app.resources.items() if not entry.flag("hook")}
    if app.sync != "OutOfSync" or not own or not all(entry.flag("requiresPruning") for entry in own.values()):
        return
    refusal = next((text for c in app.conditions("SyncError") if "wipe out" in (text := c.text("message"))), "")
    paths = code_list(source.text("path") or source.text("chart") or source.text("repoURL") for source in app.sources)
    doomed = Evidence(source="What a prune would delete", text="\n".join(map(str, own)))
    yield Cause(
        id="source-empty",
        summary=f"The source {paths} holds no manifests at {revision_label(app.revisions)}.",
        detail=f"A sync with pruning would delete everything that this app runs: {code_list(own, 3)}.",
        advice="Do not prune. Restore the files in Git, or point the Application's `path` to where they moved.",
        evidence=(*([Evidence(source="Argo CD's SyncError", text=refusal)] if refusal else []), doomed),
        commands=(argocd_app(facts, "manifests"),),
        condition=refusal,
    )


def duplicate_resources(facts: Facts, _: Sequence[Cause]) -> Iterator[Cause]:
    # Across several sources, a repeat is the documented way to override an object.
    if len(facts.app.sources) > 1:
        return
    for condition in facts.app.conditions("RepeatedResourceWarning"):
        message = condition.text("message")
        repeat = re.search(r"Resource \S*?/(\w+)/\S*?/(\S+) appeared (\d+) times", message)
        what = f"{code(f'{repeat[1]}/{repeat[2]}')} {repeat[3]} times" if repeat else "an object more than once"
        yield Cause(
            id="duplicate-resource",
            summary=f"The source declares {what}.",
            detail="Argo CD applies only the last one, so a change to another has no effect.",
            advice="Remove or rename the extra one in Git.",
            evidence=(Evidence(source="Argo CD's RepeatedResourceWarning", text=message),),
            commands=(argocd_app(facts, "manifests"),),
            condition=message,
        )


def unstable_render(facts: Facts, _: Sequence[Cause]) -> Iterator[Cause]:
    """This very revision was synced, nobody has touched the field since, and yet the source now wants another value."""
    app = facts.app
    if app.sync != "OutOfSync" or app.operation.phase != "Succeeded" or not app.operation_is_for_target:
        return
    # Another app that applies the same object leaves the same traces.
    if app.operation.doc.flag("operation.sync.dryRun") or app.conditions("SharedResourceWarning"):
        return
    synced = {step.ref.key for step in app.operation.steps if step.doc.text("status") == "Synced"}
    if not any(ref.key in synced for ref in app.out_of_sync):
        return
    for differing in differing_objects(facts):
        moved = [c for c in differing.changes if None not in (c.live, c.desired) and _is_as_synced(facts, c)]
        if not moved or differing.ref.key not in synced or not has_caught_up(facts):
            continue
        yield Cause(
            id="render-unstable",
            summary=f"The same revision gives a different {code(moved[0].path)} in {code(differing.ref)} "
            "each time it is rendered.",
            detail="The usual reason is a random or time function in a template, or a chart or remote base that "
            "changed under the same name.",
            advice="Give that field a fixed value, such as an existing Secret or a pinned version. "
            "Do not just sync: that would overwrite the value now in use.",
            resource=differing.ref,
            evidence=tuple(
                Evidence(source=change.path, text=f"synced: {change.live}\nrendered now: {change.desired}")
                for change in moved[:3]
            ),
            commands=(argocd_app(facts, "diff"),),
            workloads=(differing.ref,),
        )


def _is_as_synced(facts: Facts, change: FieldChange) -> bool:
    if change.changed_in_git is not None or change.live_is_last_applied:
        return change.live_is_last_applied
    # Server-side apply keeps no copy. A webhook's rewrite leaves the same trace, but never lets the app be Synced.
    templated = not {"Directory"}.issuperset(facts.app.source_types)
    return templated and change.writer is not None and change.writer.is_argo_cd and was_synced_since(facts)


def unseen_push(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    if any(not cause.harmless for cause in found) or app.sync != "Synced" or not app.reconciled:
        return
    if app.doc.mapping("metadata.annotations").get(SKIP_RECONCILE) == "true":
        yield Cause(
            id="stale-revision",
            summary="Argo CD has been told not to look at this app, so it sees no push.",
            detail=f"It last looked {span(facts.now - app.reconciled)} ago, at {revision_label(app.revisions)}.",
            advice=f"Ask why. To go on, remove the Application's annotation `{SKIP_RECONCILE}`.",
            evidence=(Evidence(source="The Application's annotations", text=f"{SKIP_RECONCILE}: true"),),
            commands=(argocd_app(facts, "get"),),
        )
        return
    pinned = [source.text("targetRevision") for source in app.sources] == app.revisions
    if pinned or len(facts.lineage) > 1 or len(app.resources) > _MOST_TO_RENDER:
        return
    if changed := facts.doc(Read(topic=Topic.PENDING_RENDER)).texts():
        yield Cause(
            id="stale-revision",
            summary="The source holds a change that Argo CD has not seen yet.",
            detail=f"It still compares with {revision_label(app.revisions)}, and last looked "
            f"{span(facts.now - app.reconciled)} ago. The change touches {count(len(changed), 'object')}.",
            advice="Press Refresh in Argo CD. A Git webhook makes it notice each push at once.",
            evidence=(Evidence(source="Objects that the source now renders differently", text="\n".join(changed)),),
            wait_until=grace(facts, app.reconciled, POLLING_PERIOD),
            commands=(argocd_app(facts, "get"),),
        )
