"""Kinds and namespaces that the cluster lacks."""

from collections.abc import Iterator

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.makers import maker_doubt
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.outcomes import Judgement, NotChecked, fails
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.kubernetes_kinds import is_built_in, is_built_in_without_namespace
from diagnostics.model.snapshot import Outcome, Read, Reading, Topic
from diagnostics.rules.apply.absent import missing_kind, missing_namespace, no_namespace_given
from diagnostics.rules.apply.installers import installer_of
from diagnostics.rules.common.namespaces import namespace_of
from diagnostics.text.words import code, code_list

MOST_API_GROUPS = 12
MOST_NAMESPACES = 6
_DEFINITION = "CustomResourceDefinition"
_REMOVED_VERSIONS = ("v1beta1", "v1beta2", "v2beta1", "v2beta2")
_STABLE_GROUPS = ("apps", "autoscaling", "batch", "extensions", "policy", "apiextensions.k8s.io")
"""Kubernetes has served no beta version of these since 1.26."""


def defined_kind(manifest: Manifest) -> tuple[str, str] | None:
    doc = manifest.doc
    return (doc.text("spec.group"), doc.text("spec.names.kind")) if manifest.ref.kind == _DEFINITION else None


def _served(candidate: Candidate, ref: ObjectRef, version: str) -> Reading:
    group = ObjectRef(cluster=ref.cluster, kind="", group=ref.group, version=version)
    return candidate.facts.look(Read(topic=Topic.CLUSTER_API, target=group))


def _unproven(candidate: Candidate) -> dict[tuple[str, str, str], Manifest]:
    """One object of each kind and version that the app has no live object of, and does not define."""
    nodes = (node.ref for node in candidate.facts.tree.nodes if node.ref.uid)
    live = {(ref.group, ref.kind, ref.version) for ref in nodes}
    defined = set(map(defined_kind, candidate.declared))
    kinds = {(each.ref.group, each.ref.kind, each.ref.version): each for each in reversed(candidate.applied)}
    return {kind: each for kind, each in kinds.items() if kind not in live and kind[:2] not in defined}


def has_namespace(candidate: Candidate, manifest: Manifest) -> bool | None:
    """None for a new custom kind that the cluster could not be asked about."""
    ref = manifest.ref
    if not manifest.is_custom or manifest.action in ("same", "update"):
        return bool(ref.namespace) or (not candidate.app.destination_namespace and _lacks_only_a_place(ref))
    if any(defined_kind(each) == (ref.group, ref.kind) for each in candidate.declared):
        return bool(ref.namespace)
    entry = Doc(_served(candidate, ref, ref.version).data).find("kinds", "kind", ref.kind)
    return entry.flag("namespaced") if entry else None


def _lacks_only_a_place(ref: ObjectRef) -> bool:
    return is_built_in(ref.group) and not is_built_in_without_namespace(ref.group, ref.kind)


def absent_kinds(candidate: Candidate) -> Iterator[Judgement]:
    unproven = list(_unproven(candidate).values())
    groups = list(dict.fromkeys(each.ref.api_version for each in unproven))
    if beyond := groups[MOST_API_GROUPS:]:
        yield NotChecked(f"Whether the cluster serves {code_list(beyond, 3)}.")
    for manifest in (each for each in unproven if each.ref.api_version not in beyond):
        ref = manifest.ref
        reading = _served(candidate, ref, ref.version)
        if reading.seen and not Doc(reading.data).find("kinds", "kind", ref.kind):
            yield from _absent_kind(candidate, manifest)
        elif not reading.seen and ref.group in _STABLE_GROUPS and ref.version in _REMOVED_VERSIONS:
            yield from _absent_kind(
                candidate, manifest, "Kubernetes has removed that version, but I could not ask this cluster."
            )


def _absent_kind(candidate: Candidate, manifest: Manifest, doubt: str = "") -> Iterator[Judgement]:
    ref = manifest.ref
    if manifest.has_option("SkipDryRunOnMissingResource=true"):
        if installer := installer_of(candidate.before.app, ref):
            yield NotChecked(f"Whether {code(installer)} brings the kind {code(ref.kind)} in time.")
            return
        doubt = doubt or "It has `SkipDryRunOnMissingResource=true`, so something may be meant to install the kind."
    error = (
        f"The Kubernetes API could not find {ref.group}/{ref.kind} for requested resource {ref.namespace}/{ref.name}."
    )
    preferred = Doc(_served(candidate, ref, "").data)
    if preferred.find("kinds", "kind", ref.kind):
        error += (
            f' Version "{preferred.text("version")}" of {ref.group}/{ref.kind} is installed on the destination cluster.'
        )
    if cause := missing_kind(candidate.refusal(manifest, error, "Argo CD")):
        definition = ObjectRef(cluster=ref.cluster, group=ref.group, kind=ref.kind)
        yield fails(cause.but(needs=(definition,)), doubt)


def namespace_to_create(candidate: Candidate) -> ObjectRef | None:
    """The destination, if `CreateNamespace=true` would create it."""
    app = candidate.app
    ref = ObjectRef(cluster=app.cluster, kind="Namespace", name=app.destination_namespace)
    creates = ref.name and app.has_option("CreateNamespace=true") and not candidate.find(ref)
    is_absent = (
        creates and not _is_in_use(candidate, ref.name) and candidate.facts.in_cluster(ref).outcome is Outcome.ABSENT
    )
    return ref if is_absent else None


def _is_in_use(candidate: Candidate, namespace: str) -> bool:
    return any(node.ref.uid and node.ref.namespace == namespace for node in candidate.facts.tree.nodes)


def absent_namespaces(candidate: Candidate) -> Iterator[Judgement]:
    app = candidate.app
    new = [each for each in candidate.applied if each.action != "update" and has_namespace(candidate, each)]
    first = {each.ref.namespace: each for each in reversed(new)}
    if placeless := first.pop("", None):
        ref = placeless.ref
        said = f"Namespace for {ref.name} {ref.api_version}, Kind={ref.kind} is missing."
        yield from map(fails, no_namespace_given(candidate.reporting("InvalidSpecError", said)))
    made = {each.ref.name for each in candidate.declared if each.ref.kind == "Namespace"}
    made |= {app.destination_namespace} if app.has_option("CreateNamespace=true") else set()
    unproven = [name for name in first if name not in made and not _is_in_use(candidate, name)]
    if beyond := unproven[MOST_NAMESPACES:]:
        yield NotChecked(f"Whether the namespaces {code_list(beyond, 3)} exist.")
    for name in unproven[:MOST_NAMESPACES]:
        reading, error = namespace_of(candidate.facts, first[name].ref), ""
        if reading.outcome is Outcome.ABSENT:
            error = f'namespaces "{name}" not found'
        elif Doc(reading.data).text("status.phase") == "Terminating":
            error = f"unable to create new content in namespace {name} because it is being terminated"
        if error and (cause := missing_namespace(candidate.refusal(first[name], error))) and cause.resource:
            yield fails(cause, maker_doubt(candidate, cause.resource) if _makes_namespaces(candidate) else "")


def _makes_namespaces(candidate: Candidate) -> bool:
    """An object that waits for the namespace itself cannot be what creates it."""
    return len({each.ref.namespace for each in candidate.applied}) > 1
