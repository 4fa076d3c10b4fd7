"""Objects that Kubernetes would refuse.

Argo CD's dry run is a server-side apply, which keeps what a default sync removes. So a refusal is believed only where
both would send the same object, or where it is about a value that the manifest itself sets.
"""

import re
from collections.abc import Iterator

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.outcomes import Judgement, NotChecked, fails
from diagnostics.checks.common.rights import allows, grants_of, is_meant_for
from diagnostics.checks.objects.absent import defined_kind
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import ObjectField, Read, Topic
from diagnostics.rules.apply.admission import ADMISSION_DENIED, WEBHOOK_UNAVAILABLE
from diagnostics.rules.apply.dispatch import cause_of_refusal
from diagnostics.rules.apply.failed_syncs import cause_of_other_refusal
from diagnostics.rules.apply.fields import IMMUTABLE, IMMUTABLE_FIELD, STATEFUL_SET_MAY_CHANGE, complaints_in
from diagnostics.rules.common.refusals import Refusal
from diagnostics.rules.pods.creation import LIMIT_RANGE, QUOTA
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import code, code_list
from diagnostics.views.application import RESPECT_IGNORED
from diagnostics.views.references import object_ref
from diagnostics.views.selector import selects

LONGEST_ANNOTATIONS = 262_144
_OF_SERVER_SIDE_APPLY = re.compile(r"failed to create typed|error building typed value|managedFields must be nil")
_MISTYPED = re.compile(r"typed patch object.*: expected (?:string|map|list|numeric|boolean)", re.DOTALL)
_OF_THE_VALUE = re.compile(
    r"^(?:Unsupported value|Too long)|must be between \d|RFC 1123|DNS-1035|regex used for validation|should match"
    r"|must be (?:no more than \d|greater than or equal to 0|of type)|should be (?:greater|less) than"
)
_NO_VERDICT = re.compile(
    r"does not support dry run|connection refused|i/o timeout|etcdserver|[tT]oo many requests|unable to handle the req"
)
POLICIES = re.compile(r"admissionregistration\.k8s\.io|kyverno\.io|gatekeeper\.sh|kubewarden\.io")
_TAKEN = re.compile(r"is already (?:allocated|defined)")
_WITH_A_SELECTOR = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
_MERGE = "The dry run keeps fields that this change removes, and a real sync may not."


def refused_objects(candidate: Candidate) -> Iterator[Judgement]:
    updates = [each for each in candidate.applied if not each.is_made_anew and each.ref.kind != "Secret"]
    read = Read(
        topic=Topic.DRY_RUN, after=candidate.revisions, suspects=tuple(ObjectField(object=e.ref) for e in updates)
    )
    reading = candidate.facts.look(read) if updates else None
    results = {object_ref(candidate.app.cluster, each).key: each for each in Doc(reading and reading.data).each()}
    untried = []
    for manifest in candidate.applied:
        result = results.get(manifest.ref.key)
        accepted = result is not None and not (result["refusal"] or result["failure"])
        judged = list(_by_the_dry_run(candidate, manifest, result)) if result and not accepted else []
        own = list(_by_the_manifest(candidate, manifest, accepted=accepted))
        found = judged if any(not isinstance(each, NotChecked) for each in judged) else own or judged
        yield from (_unless_deleted_first(candidate, manifest, each) for each in found)
        untried += [manifest.ref] if result is None and manifest in updates and reading and reading.seen else []
    if untried:
        yield NotChecked(f"{code_list(untried, 3)}: the dry run had too many objects or errors to get that far.")
    if new := [each.ref for each in candidate.applied if each.is_made_anew]:
        yield NotChecked(f"Admission policies and rarer mistakes in {code_list(new, 3)}: Argo CD tries no new object.")


def _by_the_dry_run(candidate: Candidate, manifest: Manifest, result: Doc) -> Iterator[Judgement]:
    error = result.text("refusal")
    believed = error if _is_the_real_apply(candidate, manifest) else _for_a_default_sync(manifest, error)
    if (
        not believed
        or (_NO_VERDICT.search(error) and "webhook" not in error)
        or "support dry run" in error
        or _is_ignored(candidate, manifest)
    ):
        said = quotation(error or result.text("failure"), 160)
        yield NotChecked(f"{code(manifest.ref)}: the dry run says {said}, which need not hold for a real sync.")
        return
    cause = _cause(candidate.dry_run_refusal(manifest, believed, result["ownership"]))
    if cause.id == WEBHOOK_UNAVAILABLE.id:
        yield fails(cause, "The webhook may be back by the time of the sync.")
    elif rule := _changed_rule(candidate, manifest, cause, error):
        yield NotChecked(f"{code(manifest.ref)}: the dry run refuses it, but the same sync changes {code(rule.ref)}.")
    else:
        by_value = any(_is_of_the_value(manifest, *each) for each in complaints_in(believed)) or _MISTYPED.search(error)
        certain = _is_the_real_apply(candidate, manifest) and not manifest.entry.flag("dropsFields")
        yield fails(cause, "" if certain or by_value or not _merges_differently(manifest) else _MERGE)


def _unless_deleted_first(candidate: Candidate, manifest: Manifest, found: Judgement) -> Judgement:
    """No field is immutable in an object that is gone by the time it is applied."""
    if isinstance(found, NotChecked) or found.cause.id != IMMUTABLE_FIELD.id:
        return found
    ref, doubt = manifest.ref, ""
    for hook in (each for each in candidate.applied if each.action == "hook" and each.template):
        grants = grants_of(candidate, hook) if hook.turn < manifest.turn else []
        if any(is_meant_for(each, "delete", ref) for each in grants):
            return NotChecked(f"Whether the hook {code(hook.ref)} deletes {code(ref)}, which cannot be updated.")
        if any(allows(each, "delete", ref) for each in grants):
            doubt = f"The hook {code(hook.ref)} runs first, and has the right to delete it."
    if ref.kind == "Job" and manifest.doc.get("spec.ttlSecondsAfterFinished") is not None:
        doubt = doubt or "The old Job may have deleted itself by then, after `ttlSecondsAfterFinished`."
    return fails(found.cause, found.doubt, doubt)


def _cause(refusal: Refusal) -> Cause:
    return cause_of_refusal(refusal) or cause_of_other_refusal(refusal)


def _is_the_real_apply(candidate: Candidate, manifest: Manifest) -> bool:
    """Under `ServerSideDiff` the same dry run comes before each sync, and its error stops that."""
    compared = candidate.app.doc.mapping("metadata.annotations").get("argocd.argoproj.io/compare-options", "")
    return "ServerSideDiff=true" in compared or (
        manifest.is_applied_server_side and not manifest.has_option("Replace=true")
    )


def _merges_differently(manifest: Manifest) -> bool:
    """A field's `type` decides which of its defaults may stay."""
    retyped = any(place.endswith(".type") for place in manifest.entry.texts("places"))
    return manifest.entry.flag("dropsFields") or retyped or manifest.has_option("Replace=true")


def _for_a_default_sync(manifest: Manifest, error: str) -> str:
    """The part of the error that client-side apply would get too."""
    if _OF_SERVER_SIDE_APPLY.search(error):
        return error if _MISTYPED.search(error) else ""
    complaints = complaints_in(error) if " is invalid" in error and "denied" not in error else []
    real = [
        f"{field}: {why}"
        for field, why in complaints
        if _is_of_the_value(manifest, field, why) or not (_merges_differently(manifest) or IMMUTABLE.search(why))
    ]
    if len(real) == len(complaints):
        return error
    return f"{error.partition(' is invalid')[0]} is invalid: [{', '.join(real)}]" if real else ""


def _is_of_the_value(manifest: Manifest, field: str, why: str) -> bool:
    if not IMMUTABLE.search(re.sub(r'"[^"]*"', "", why)):
        return bool(_OF_THE_VALUE.search(why))
    # A default sync runs `kubectl auth reconcile`, which recreates a binding for another role.
    if field == "roleRef" and not (manifest.is_applied_server_side or manifest.has_option("Replace=true")):
        return False
    # Kubernetes says `clusterIPs[0]` where Git says `clusterIP`.
    start = re.sub(r"s?\[.*", "", field)
    places = [each for each in manifest.entry.texts("places") if each.startswith(start) or start.startswith(each)]
    return any(manifest.ref.kind != "StatefulSet" or not STATEFUL_SET_MAY_CHANGE.match(each) for each in places)


def _is_ignored(candidate: Candidate, manifest: Manifest) -> bool:
    app = candidate.app
    counts_as_synced = all(map(manifest.may_be_ignored_at, manifest.entry.texts("places")))
    is_skipped = counts_as_synced and app.has_option("ApplyOutOfSyncOnly=true")
    return bool(app.ignore_entries(manifest.ref)) and (app.has_option(RESPECT_IGNORED) or is_skipped)


def _changed_rule(candidate: Candidate, manifest: Manifest, cause: Cause, error: str) -> Manifest | None:
    """An object of the same sync that the refusal may rest on."""

    def decides(other: Manifest) -> bool:
        ref = other.ref
        if ref.kind == manifest.ref.kind and _makes_way(other, error):
            return True
        if ref.kind in ("ResourceQuota", "LimitRange"):
            return bool(QUOTA.search(error) or LIMIT_RANGE.search(error))
        if ref.kind == "StorageClass":
            return "resize" in error
        if cause.id == ADMISSION_DENIED.id:
            named = other.action == "create" and f'"{ref.name}"' in error and ref.name != manifest.ref.name
            return (
                named
                or bool(POLICIES.search(ref.group))
                or any(_is_a_parameter(other, of=each) for each in candidate.declared)
                or (ref.kind, ref.name) == ("Namespace", manifest.ref.namespace)
            )
        return defined_kind(other) == (manifest.ref.group, manifest.ref.kind)

    return next(
        (each for each in (*candidate.applied, *candidate.pruned) if each is not manifest and decides(each)), None
    )


def _makes_way(other: Manifest, error: str) -> bool:
    """Whether it may give up the port, the host or the share of a quota that the refused object asks for."""
    if other.action == "prune":
        return not other.has_option("Prune=false") and bool(_TAKEN.search(error) or QUOTA.search(error))
    return other.changes_at("spec") and bool(_TAKEN.search(error))


def _is_a_parameter(other: Manifest, *, of: Manifest) -> bool:
    wanted, labels = of.doc["spec.paramRef"], other.doc.mapping("metadata.labels")
    return wanted.text("name") == other.ref.name or bool(wanted["selector"] and selects(wanted["selector"], labels))


def _by_the_manifest(candidate: Candidate, manifest: Manifest, *, accepted: bool) -> Iterator[Judgement]:
    """What the dry run does not see, or had no say in."""
    ref, entry = manifest.ref, manifest.entry
    keeps_a_copy = not (manifest.is_applied_server_side or manifest.has_option("Replace=true"))
    # Argo CD masks a Secret's values, so its size is not known.
    if keeps_a_copy and ref.kind != "Secret" and entry.number("size") > LONGEST_ANNOTATIONS:
        error = f"metadata.annotations: Too long: may not be more than {LONGEST_ANNOTATIONS} bytes"
    elif accepted:
        return
    elif mistyped := next(iter(entry.each("mistyped")), None):
        wanted = mistyped.text("wanted").replace("number", "numeric")
        error = f"cannot be handled as a {ref.kind}: .{mistyped.text('path')}: expected {wanted}, got another type"
    elif (complaints := entry.texts("invalid")) and not manifest.is_partial:
        error = f"[{', '.join(complaints)}]"
    elif _changes_its_selector(manifest) and not (manifest.is_made_anew or _is_ignored(candidate, manifest)):
        error = "spec.selector: Invalid value: field is immutable"
    else:
        return
    yield fails(_cause(candidate.refusal(manifest, f'{ref.kind} "{ref.name}" is invalid: {error}')))


def _changes_its_selector(manifest: Manifest) -> bool:
    return (
        manifest.ref.group == "apps" and manifest.ref.kind in _WITH_A_SELECTOR and manifest.changes_at("spec.selector")
    )
