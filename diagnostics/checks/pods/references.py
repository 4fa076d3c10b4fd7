"""Pods that would lack a ConfigMap, a Secret, an account, a claim or a class, or get it only in a later wave."""

import re
from collections.abc import Iterator

from diagnostics.analysis.linking import standing
from diagnostics.checks.common.candidate import Candidate, foretold
from diagnostics.checks.common.makers import maker_doubt
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.outcomes import Judgement, NotChecked, fails
from diagnostics.checks.pods.needs import CLAIM, Need, needs_of, unused_doubt
from diagnostics.checks.pods.workloads import Workload, all_workloads, examined_workloads
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome, Reading
from diagnostics.redaction.names import HIDDEN
from diagnostics.rules.common.misplaced import misplaced_objects
from diagnostics.rules.common.namespaces import namespace_of
from diagnostics.rules.custom.inventory import secrets_made_by
from diagnostics.rules.order.waves import wave_order
from diagnostics.rules.pods.config import cause_of_missing_config
from diagnostics.rules.pods.volumes import absent_claim
from diagnostics.text.words import code, code_list
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

MOST_OUTSIDE_OBJECTS = 16
_BY_NAME = ("ConfigMap", CLAIM)
"""The others are listed, which is all that the chart's role allows."""


def absent_references(candidate: Candidate) -> Iterator[Judgement]:
    examined = {each.ref for each in examined_workloads(candidate)}
    outside: dict[ObjectRef, None] = {}
    for workload in all_workloads(candidate):
        for need in needs_of(workload):
            if manifest := candidate.find(need.ref):
                yield from _in_the_app(workload, need, manifest)
            elif maker := _maker_of(candidate, need.ref):
                yield from _in_time(workload, need, maker)
            elif workload.ref in examined:
                outside[need.ref] = None
                if need.ref in list(outside)[:MOST_OUTSIDE_OBJECTS]:
                    yield from _outside_the_app(workload, need)
    if secrets := [ref.name for ref in list(outside)[:MOST_OUTSIDE_OBJECTS] if ref.kind == "Secret"]:
        yield NotChecked(f"The Secrets outside the app, which I never read: {code_list(secrets, 3)}.")
    if beyond := list(outside)[MOST_OUTSIDE_OBJECTS:]:
        yield NotChecked(f"Whether these exist, which are too many to read: {code_list(beyond, 3)}.")


def _in_the_app(workload: Workload, need: Need, manifest: Manifest) -> Iterator[Judgement]:
    candidate = workload.candidate
    if manifest.action == "prune":
        if maker := _maker_of(candidate, need.ref):
            yield from _in_time(workload, need, maker)
        elif not manifest.has_option("Prune=false"):
            late = manifest.has_option("PruneLast=true") or manifest.turn > workload.manifest.turn
            stays = "" if candidate.prunes(manifest) and not late else f"{code(need.ref)} stays until it is pruned."
            yield from _absent(workload, Need(need.ref), stays, maker_doubt(candidate, need.ref), leaves_git=True)
    elif _lacks_the_key(manifest.doc, need) and need.key not in manifest.entry.texts("keysToCome"):
        # A controller may fill in one that Git leaves empty, and a sync removes only the keys that it applied.
        filled_in = "" if manifest.doc["keys"] else "Git gives it no keys at all, so a controller may fill it in."
        is_live = manifest.action in ("same", "update") and need.key in candidate.facts.live(manifest.ref).texts("keys")
        if not is_live or manifest.changes_at(f"data.{need.key}"):
            yield from _absent(workload, need, filled_in)
    else:
        yield from _in_time(workload, need, manifest)


def _lacks_the_key(holder: Doc, need: Need) -> bool:
    return bool(need.key) and not {need.key, HIDDEN}.intersection(holder.texts("keys"))


def _maker_of(candidate: Candidate, ref: ObjectRef) -> Manifest | None:
    return next((each for each in candidate.declared if _makes(each, ref)), None)


def _makes(maker: Manifest, ref: ObjectRef) -> bool:
    if maker.entry.flag("copied"):
        return (maker.ref.kind, maker.ref.name) == (ref.kind, ref.name)
    if ref.kind == CLAIM and maker.ref.namespace == ref.namespace:
        names = (each.text("metadata.name") for each in maker.doc.each("spec.volumeClaimTemplates"))
        return any(re.fullmatch(re.escape(f"{name}-{maker.ref.name}-") + r"\d+", ref.name) for name in names)
    return ref.kind == "Secret" and maker.is_custom and ref in secrets_made_by(maker.ref, maker.doc)


def _users_of(candidate: Candidate, ref: ObjectRef) -> list[Node | None]:
    """The app's live workloads that refer to it."""
    beside = (each for each in candidate.manifests if each.ref.namespace == ref.namespace)
    return [candidate.facts.tree.find(each.ref) for each in beside if str(ref) in each.entry.texts("running.uses")]


def _in_time(workload: Workload, need: Need, provider: Manifest) -> Iterator[Judgement]:
    candidate, own = workload.candidate, workload.manifest.turn
    live = (candidate.facts.tree.find(ref) for ref in (need.ref, provider.ref))
    if provider.turn <= own or not workload.starts_pods or any(node and node.ref.uid for node in live):
        return
    # It may exist outside the app, and only now be taken into Git.
    exists = _found(candidate, need.ref)
    if exists is None and any(node and node.health == "Healthy" for node in _users_of(candidate, need.ref)):
        return
    if not exists and (symptom := _cause(workload, Need(need.ref), candidate.before)):
        cause = wave_order(candidate.before, symptom, workload.ref, own, provider.ref, provider.turn)
        unseen = (exists is None and need.ref.kind != "Secret") or provider.ref != need.ref
        yield fails(
            cause,
            f"{code(need.ref)} may exist already, outside the app." if unseen else "",
            unused_doubt(workload, need),
            workload.idle_doubt,
        )


def _outside_the_app(workload: Workload, need: Need) -> Iterator[Judgement]:
    candidate, ref = workload.candidate, need.ref
    found = _found(candidate, ref)
    if found is None:
        yield from _unseen(workload, ref)
    if found is None or (found and not (ref.kind == "ConfigMap" and _lacks_the_key(found, need))):
        return
    is_new = ref.namespace and namespace_of(candidate.facts, ref).outcome is Outcome.ABSENT
    copied = "Its namespace is new, and something may copy it into each new one." if is_new else ""
    yield from _absent(workload, need if found else Need(ref), maker_doubt(candidate, ref), copied)


def _found(candidate: Candidate, ref: ObjectRef) -> Doc | None:
    """Empty if the cluster lacks it, and None if that is not known."""
    if (reading := _reading(candidate, ref)) is None:
        return None
    if ref.kind in _BY_NAME:
        return Doc(reading.data) if reading.seen else None
    found = Doc(reading.data).find("items", "metadata.name", ref.name)
    return found if found or (reading.outcome is Outcome.FOUND and not Doc(reading.data).flag("cut")) else None


def _reading(candidate: Candidate, ref: ObjectRef) -> Reading | None:
    if ref.kind == "Secret":
        return None
    return candidate.facts.in_cluster(ref if ref.kind in _BY_NAME else ref.but(name=""))


def _unseen(workload: Workload, ref: ObjectRef) -> Iterator[Judgement]:
    """Only an object that nothing shows to exist, and that nothing in the sync could make."""
    candidate, reading = workload.candidate, _reading(workload.candidate, ref)
    is_awaited = reading is not None and reading.read in candidate.facts.wanted
    is_off = workload.manifest.runs_only_on_failure or workload.manifest.doc.get("spec.replicas") == 0
    if is_awaited or is_off or _users_of(candidate, ref) or not ref.namespace:
        return
    if candidate.facts.tree.find(ref) or maker_doubt(candidate, ref):
        return
    if cause := _cause(workload, Need(ref)):
        cause = cause.but(
            summary=f"The pods of {code(workload.ref)} need {code(ref)}, which this app does not make.",
            advice=f"Make sure that it exists in {code(ref.namespace)} before the sync, or correct the name in Git.",
            evidence=(),
            confidence=Confidence.POSSIBLE,
        )
        why = "I could not look for it in the cluster" if reading else "I never read Secrets"
        yield fails(_placed(candidate, cause), f"{why}, so it may well exist.")


def _absent(workload: Workload, need: Need, *doubts: str, leaves_git: bool = False) -> Iterator[Judgement]:
    if cause := _cause(workload, need):
        if leaves_git:
            summary = f"{code(need.ref)} leaves Git, but the pods of {code(workload.ref)} still need it."
            cause = cause.but(summary=summary, advice="Keep it in Git, or change the reference to it.")
        yield fails(_placed(workload.candidate, cause), workload.idle_doubt, unused_doubt(workload, need), *doubts)


def _placed(candidate: Candidate, cause: Cause) -> Cause:
    return standing([cause, *misplaced_objects(candidate.after, [cause])])[-1]


def _cause(workload: Workload, need: Need, facts: Facts | None = None) -> Cause | None:
    ref = need.ref
    if ref.kind == CLAIM:
        said = f'persistentvolumeclaim "{ref.name}" not found'
        return absent_claim(workload.suspect(facts=facts), ref, said).but(evidence=(foretold(said),))
    if ref.kind in ("ConfigMap", "Secret"):
        no_key = f"couldn't find key {need.key} in {ref.kind} {ref.namespace}/{ref.name}"
        report = foretold(no_key if need.key else f'{ref.kind.lower()} "{ref.name}" not found')
        return cause_of_missing_config(workload.suspect(facts=facts), report)
    if ref.kind == "PriorityClass":
        return workload.refused(f"no PriorityClass with name {ref.name} was found", facts)
    return workload.refused(
        f'{"serviceaccount" if ref.kind == "ServiceAccount" else ref.kind} "{ref.name}" not found', facts
    )
