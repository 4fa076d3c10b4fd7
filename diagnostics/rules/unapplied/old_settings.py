"""Containers that started before their ConfigMap or Secret changed."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Topic
from diagnostics.rules.common.commands import describe, kubectl, kubectl_name
from diagnostics.rules.unapplied.old_pods import PODS_OUTDATED
from diagnostics.rules.unapplied.wording import is_well
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list, inline_command, span
from diagnostics.views.applied import applied_entries, comparison, real_changes, seems_applied, timestamps_of
from diagnostics.views.differences import ARGO_CD_MANAGERS
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of
from diagnostics.views.tree import Node

MOST_USES = 3
_RELOADER_GRACE = timedelta(minutes=2)
_TICK = timedelta(seconds=1)
_RECENT = timedelta(days=1)
_HOW = {
    "env": aside("A container reads its environment variables only when it starts."),
    "subPath": aside("A file that is mounted with `subPath` is never updated."),
}


@dataclass(frozen=True)
class _Use:
    """How one workload's oldest pod reads one ConfigMap or Secret."""

    workload: ObjectRef
    pod: Node
    source: ObjectRef
    ways: list[Doc]
    reloads: bool


def outdated_settings(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    if not (seems_applied(facts) and _may_have_changed(facts)):
        return
    settings = applied_entries(facts, "settings")
    # A finding that comes with a patch has its cause in the manifest, which no restart changes.
    unfixed = [cause for cause in found if not (cause.harmless or cause.wait_until or cause.patches)]
    failing = {ref.key for cause in unfixed for ref in cause.workloads}
    uses = sorted(_uses(facts, failing), key=lambda use: all(way.text("how") == "volume" for way in use.ways))
    # An operator's Secret is not among the managed resources, and takes a read of its own.
    made = [use for use in uses if not facts.app.resource(use.source) and _unchanging(use.ways)][:MOST_USES]
    writes = [(use, settings.get(use.source.key, Doc())["write"]) for use in uses]
    writes += [(use, timestamps_of(facts, use.source)["write"]) for use in made]
    later = ((use, write) for use, write in writes if _is_before(use.pod.doc.time("createdAt"), write.time("time")))
    for use, write in islice(later, MOST_USES):
        if (cause := _outdated(facts, use, write)) and (is_well(found) or not cause.harmless):
            # The change may be the fix for the very pod that fails.
            yield cause.but(leads=use.pod.health != "Healthy")


def _may_have_changed(facts: Facts) -> bool:
    tree, synced = facts.tree, facts.app.operation.started
    settings = tree.of_kind("ConfigMap", "Secret")
    pods = [pod for pod in tree.of_kind("Pod") if pod.status_reason == "Running"]
    older = any(_is_before(pod.doc.time("createdAt"), synced) for pod in pods)
    return bool(settings and pods) and (older or any(map(tree.owner, settings)))


def _is_before(one: datetime | None, other: datetime | None) -> bool:
    return one is not None and other is not None and one < other


def _unchanging(ways: list[Doc]) -> list[Doc]:
    return [way for way in ways if way.text("how") in _HOW]


def _uses(facts: Facts, failing: Set[tuple[str, ...]]) -> Iterator[_Use]:
    tree, workloads = facts.tree, applied_entries(facts, "workloads")
    for root in tree.judged_roots:
        entry = workloads.get(root.ref.key, Doc())
        pods = [node for node in tree.descendants(root) if node.is_pod and node.status_reason == "Running"]
        pods = [pod for pod in pods if pod not in tree.superseded]
        if root.health != "Healthy":
            # A rollout replaces old pods anyway, and only a Deployment's restart replaces one that is not ready.
            stuck = root.ref.key in failing and root.ref.kind == "Deployment"
            pods = [pod for pod in pods if stuck and pod.health != "Healthy"]
        if not pods:
            continue
        oldest = min(pods, key=lambda pod: pod.doc.text("createdAt"))
        ways: dict[ObjectRef, list[Doc]] = {}
        for way in entry.each("uses"):
            if source := tree.find(root.ref.neighbour(way.text("kind"), way.text("name"))):
                ways.setdefault(source.ref.but(uid=""), []).append(way)
        yield from (_Use(root.ref, oldest, source, each, entry.flag("reloads")) for source, each in ways.items())


def _outdated(facts: Facts, use: _Use, write: Doc) -> Cause | None:
    written = write.time("time") or facts.now
    age, pod = facts.now - written, timestamps_of(facts, use.pod.ref)
    # A container that restarts, or that waited for this very change, reads it anew.
    starts = {each.text("name"): each.time("started") for each in pod.each("containers")}
    ways = [way for way in use.ways if _is_before(starts.get(way.text("container")), written)]
    if not ways or (use.reloads and age < _RELOADER_GRACE) or (age > _RECENT and not _unchanging(ways)):
        return None
    started = starts[ways[0].text("container")] or written
    deploy = next(
        (each for each in reversed(facts.app.deploys) if _is_before(each.time("deployStartedAt"), started + _TICK)),
        None,
    )
    keys = _changed_keys(facts, use.source, deploy)
    if keys is not None:
        ways = [way for way in ways if keys and way.text("key") in ("", *keys)]
    if not ways or not (keys or _unchanging(ways)):
        return None
    way = (_unchanging(ways) or ways)[0]
    keys = [way.text("key")] if keys and way.text("key") else keys
    what = f"{code_list(keys, 2)} in {code(use.source)}" if keys else code(use.source)
    restart = inline_command(kubectl(use.workload, "rollout", "restart", kubectl_name(use.workload)), 300)
    if use.workload.kind == "Rollout":
        restart = "the Restart action in Argo CD"
    cause = Cause(
        id=PODS_OUTDATED.id,
        summary=f"{what} changed {span(age)} ago, but the pods of {code(use.workload)} started before that.",
        detail=_HOW.get(way.text("how"), ""),
        advice=f"Restart them with {restart}. "
        + aside("To automate that, put a checksum of it in the pods' annotations."),
        resource=use.workload,
        evidence=(Evidence(source=f"Last write to {use.source}", text=f"{write.text('manager')}, {written}"),),
        commands=(describe(use.pod.ref),),
        subject=str(use.workload),
    )
    if way.text("how") == "volume":
        advice = f"They get the new file. If the program reads it only at its start, restart them with {restart}."
        return cause.but(advice=advice, harmless=True)
    if keys:
        return cause
    # The write may have changed only a label, or another key.
    compared = deploy and all(each.seen for read, each in facts.asked.items() if read.topic is Topic.COMPARISON)
    by_a_sync = compared and write.text("manager") in ARGO_CD_MANAGERS
    if age < _RECENT and (by_a_sync or not facts.app.resource(use.source)):
        return cause.but(confidence=Confidence.LIKELY)
    return cause.but(advice=f"If that changed a value which they use, restart them with {restart}.", harmless=True)


def _changed_keys(facts: Facts, source: ObjectRef, deploy: Doc | None) -> list[str] | None:
    """The keys that Git has changed since that deploy: none if only the metadata. None if it cannot be told."""
    if deploy is None or not facts.app.resource(source):
        return None
    compared = comparison(facts, revisions_of(deploy), revisions_of(facts.app.deploys[-1]))
    changes = [each for item in real_changes(facts, compared) if item.ref.key == source.key for each in item.changes]
    bodies = ("data", "stringData", "binaryData")
    keys = [each.path.partition(".")[2] for each in changes if each.path.partition(".")[0] in bodies]
    return keys if changes else None
