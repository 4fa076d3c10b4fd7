"""Objects that are refused for what a field holds."""

import re

from diagnostics.analysis import patches
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause, Culprit, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.model.stage import Stage
from diagnostics.rules.apply.rejected_fields import rejection_culprits
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.common.field_sides import side_by_side
from diagnostics.rules.common.refusals import Refusal
from diagnostics.rules.common.type_errors import WrongType, wrong_type
from diagnostics.text.asides import aside
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.differences import FieldChange, differing_objects

IMMUTABLE_FIELD = CauseKind(
    "immutable-field",
    Family.APPLY,
    Stage.APPLY,
    traits={Trait.EXPLAINS_OUT_OF_SYNC},
    meaning="Git changes a field that Kubernetes does not let change. The answer names the field, with its old and "
    "new value.",
    in_argo_cd="Sync failed: `field is immutable` or `updates to statefulset spec`.",
    in_kubectl="`apply` gets the same error.",
    reference=f"{KUBERNETES_DOCS}/concepts/workloads/controllers/deployment/#label-selector-updates",
)
INVALID_MANIFEST = CauseKind(
    "invalid-manifest",
    Family.APPLY,
    Stage.APPLY,
    traits=set(),
    meaning="Kubernetes rejects a field. The answer gives the field and the reason, and says so when the field is "
    "not in Git but left in the live object.",
    in_argo_cd="Sync failed: `is invalid` or `field not declared in schema`.",
    in_kubectl="`apply --dry-run=server` gets the same error.",
    reference=f"{KUBERNETES_DOCS}/concepts/overview/working-with-objects/",
)
ANNOTATION_TOO_LONG = CauseKind(
    "annotation-too-long",
    Family.APPLY,
    Stage.APPLY,
    traits=set(),
    meaning="The object is too big for client-side apply, which keeps a copy of it in an annotation.",
    in_argo_cd="Sync failed: `metadata.annotations: Too long`.",
    in_kubectl="`apply` gets the same error, and `apply --server-side` does not.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-options/#server-side-apply",
)

_TOO_LONG = re.compile(r"metadata\.annotations: Too long")
IMMUTABLE = re.compile(
    r"(?i)\bimmutable\b|updates to [\w .]+ (?:for fields other than .* )?are forbidden|may not (?:be )?change"
    r"|cannot change"
    r"|cannot be (?:changed|updated|modified)|can not be less than|can be resized"
)
_INVALID = re.compile(
    r" is invalid[:\n]|cannot be handled as|unknown field|field not declared in schema|cannot unmarshal|ValidationError"
    r"|failed to create typed patch object|error building typed value from config|strict decoding error"
    r"|does not contain"
    r" declared merge key|quantities must match|illegal base64|unrecognized type|error validating data|doesn't match"
    r" \$setElementOrder|resource name may not be empty|invalid resource name|[Rr]equest entity too large"
)
_COMPLAINT = re.compile(
    r"(?:^|[\[ ])(?P<field>[a-z][\w.\[\]/-]*): "
    r"(?P<why>(?:Invalid value|Required value|Unsupported value|Forbidden|Duplicate value|Not found|Too long|Too many)"
    r".*?)(?=, [a-z][\w.\[\]/-]*: [A-Z]|\]?$)",
    re.MULTILINE,
)
_FIELD = re.compile(
    r'unknown field "([^"]+)"|Go struct field \w*\.(\S+) of type|: \.([\w.\[\]="-]+): |^  \.(\S+): ', re.M
)
STATEFUL_SET_MAY_CHANGE = re.compile(
    r"spec\.(replicas|ordinals|template|updateStrategy|revisionHistoryLimit|persistentVolumeClaimRet|minReadySeconds)"
)
_SHOULD_BE_ABSENT = re.compile(r"may not (?:be specified|be used|specify)|Forbidden")
_UNNAMED = "the value that last changed"
_UNDO = "If that change is not needed, undo it in Git. If it is,"


def too_long(refusal: Refusal) -> Cause | None:
    if not _TOO_LONG.search(refusal.text) or refusal.ref is None:
        return None
    return refusal.cause(
        id=ANNOTATION_TOO_LONG.id,
        summary=f"{refusal.what} is too big for the annotation in which each sync stores a copy of it.",
        detail=aside(
            "Kubernetes allows 262,144 bytes in `metadata.annotations`. Server-side apply stores no such copy."
        ),
        advice="Turn on `ServerSideApply=true`, and sync again. Do not use Replace, which overwrites the whole object.",
        patches=patches.sync_option(refusal.facts, "ServerSideApply=true"),
        subject="annotations",
    )


def immutable(refusal: Refusal) -> Cause | None:
    ref = refusal.ref
    # Names and values are quoted, and must not decide.
    if ref is None or refusal.of_pods or not IMMUTABLE.search(re.sub(r'"[^"]*"', "", refusal.text)):
        return None
    fields = [found["field"] for found in _COMPLAINT.finditer(refusal.text) if IMMUTABLE.search(found["why"])]
    changes = _refused_changes(refusal, ref, fields)
    names = list(dict.fromkeys(change.path for change in changes)) or [field for field in fields if field != "spec"]
    which = code_list(names, 2) if names else "a field"
    values = [_what_would_change(change) for change in changes[:1] if not change.hidden]
    differences = [
        Evidence(source=change.path, text=side_by_side(change)) for change in changes[:3] if not change.hidden
    ]
    return refusal.cause(
        id=IMMUTABLE_FIELD.id,
        summary=f"Git changes {which} of {code(ref)}, which Kubernetes does not allow once the object exists.",
        detail=sentences(*values, aside("Another sync will fail in the same way.")),
        advice=_way_out(ref, refusal.text),
        evidence=(refusal.report, *differences),
        commands=(argocd_app(refusal.facts, "diff"),),
        culprits=tuple(Culprit(path=f"^{re.escape(name)}", tie="always") for name in names[:5]),
    )


def complaints_in(error: str) -> list[tuple[str, str]]:
    """Each field that Kubernetes objects to, with its reason."""
    return [(found["field"], found["why"]) for found in _COMPLAINT.finditer(error)]


def has_other_faults(error: str) -> bool:
    """Whether Kubernetes would refuse this manifest even as a new object."""
    return any(not IMMUTABLE.search(found["why"]) for found in _COMPLAINT.finditer(error))


def _what_would_change(change: FieldChange) -> str:
    if change.live and change.desired:
        return f"{code(change.live, 80)} would become {code(change.desired, 80)}."
    if change.desired:
        return f"The cluster has no value there, and Git adds {code(change.desired, 80)}."
    return f"The cluster has {code(change.live, 80)} there, and Git removes it." if change.live else ""


def _refused_changes(refusal: Refusal, ref: ObjectRef, fields: list[str]) -> list[FieldChange]:
    if refusal.facts.app.sync != "OutOfSync":
        return []
    changes = [c for item in differing_objects(refusal.facts) if item.ref.key == ref.key for c in item.changes]
    if ref.kind == "StatefulSet":
        changes = [change for change in changes if not STATEFUL_SET_MAY_CHANGE.match(change.path)]
    # Kubernetes says `clusterIPs[0]` where Git says `clusterIP`.
    within = tuple(re.sub(r"s?\[.*", "", field) for field in fields) or ("spec",)
    changes = [change for change in changes if change.path.startswith(within)]
    # The rest are defaults that the cluster filled in.
    return [c for c in changes if c.changed_in_git] or [c for c in changes if c.desired is not None] or changes


def _way_out(ref: ObjectRef, error: str) -> str:
    if ref.may_hold_data:
        return sentences(
            "A volume cannot shrink." if "less than" in error else "",
            "Undo that change in Git, or move to a new object with another name.",
            "Do not replace or delete this one: data could be lost with it.",
        )
    if ref.kind == "StatefulSet":
        return (
            f"{_UNDO} delete the StatefulSet alone with `--cascade=orphan`, which keeps its pods and disks, "
            "and sync. Existing claims keep their size and class: those must be changed one by one."
        )
    if ref.kind == "Job":
        return "A Job cannot be edited. Give it a new name in Git, or make it a hook. Either way it runs again."
    loss = {"Deployment": "its pods", "DaemonSet": "its pods", "Service": "its address"}.get(ref.kind)
    return (
        f"{_UNDO} this one object must be deleted and synced again, "
        + (f"which takes {loss} away for a moment." if loss else "so check first what depends on it.")
        + " Never force and replace the whole app."
    )


def invalid(refusal: Refusal) -> Cause | None:
    if not _INVALID.search(refusal.text):
        return None
    complaints = list(_COMPLAINT.finditer(refusal.text))
    fields = [found["field"] for found in complaints] or ["".join(groups) for groups in _FIELD.findall(refusal.text)]
    # That is how Kubernetes names an update that it could not even read.
    fields = [field for field in dict.fromkeys(fields) if field != "patch"]
    if mistyped := wrong_type(refusal.text):
        fields = _mistyped_fields(refusal, mistyped) or fields or list(filter(None, [mistyped.field]))
    said = complaints[0]["why"] if complaints else refusal.text.rpartition(": ")[2]
    advice = "Correct that in Git."
    if mistyped:
        advice = mistyped.advice("each value" if len(fields) > 1 else "that value" if fields else _UNNAMED)
    elif complaints and fields and _SHOULD_BE_ABSENT.search(said) and _is_only_live(refusal, fields[0]):
        advice = (
            "Git does not set that field: the live object still has it from before. "
            "Remove it there, in the same edit that makes Git's change, and then sync."
        )
    return refusal.cause(
        id=INVALID_MANIFEST.id,
        summary=f"Kubernetes rejects {code_list(fields, 2)} in {refusal.what}."
        if fields
        else f"Kubernetes rejects the manifest of {refusal.what}.",
        detail=f"It says {quotation(said, 300)}. " + aside("Another sync alone will fail in the same way."),
        advice=advice,
        culprits=rejection_culprits(fields, said),
    )


def _mistyped_fields(refusal: Refusal, error: WrongType) -> list[str]:
    """From the manifest, since the error names no field for an update, and never says which item of a list."""
    ref = refusal.ref
    if ref is None or refusal.of_pods or refusal.facts.app.sync != "OutOfSync":
        return []
    objects = refusal.facts.doc(Read(topic=Topic.DIFF)).where("objects", "name", (ref.name,))
    own = [each for each in objects if each.text("kind") == ref.kind and each.text("namespace") in ("", ref.namespace)]
    paths = [field.text("path") for each in own for field in each.where("mistyped", "wanted", (error.wanted,))]
    leaf = re.sub(r"\[[^\]]*\]", "", error.field).rpartition(".")[2]
    return [path for path in paths if leaf in path]


def _is_only_live(refusal: Refusal, field: str) -> bool:
    """An apply merges, so a default or an earlier value can clash with what Git sets now."""
    node = refusal.facts.tree.find(refusal.ref) if refusal.ref and not refusal.of_pods else None
    if node is None or not node.ref.uid:
        return False
    declared = refusal.facts.managed(node.ref.neighbour(node.ref.kind, node.ref.name, node.ref.group))
    return bool(declared) and _holds(refusal.facts.live(node.ref), field) and not _holds(declared[0], field)


def _holds(found: Doc, field: str) -> bool:
    for step in re.findall(r"[^.\[\]]+", field):
        found = next(iter(found.each()[int(step) :]), Doc()) if step.isdecimal() else found[step]
    return found.value is not None
