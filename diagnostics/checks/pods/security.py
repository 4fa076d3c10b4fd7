"""Pods that their namespace's Pod Security level would reject."""

from collections.abc import Iterator

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.makers import mutation_doubt
from diagnostics.checks.common.outcomes import Judgement, fails
from diagnostics.checks.pods.security_levels import violations
from diagnostics.checks.pods.workloads import all_workloads, examined_workloads
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.common.namespaces import namespace_of

_LEVEL = "pod-security.kubernetes.io/enforce"
_FIRST_VERSION_WITH_ALL_RULES = 25


def pod_security(candidate: Candidate) -> Iterator[Judgement]:
    relabelled = {each.ref.name for each in candidate.applied if each.ref.kind == "Namespace"}
    examined = {each.ref for each in examined_workloads(candidate)}
    for workload in (
        each for each in all_workloads(candidate) if each.ref in examined or each.ref.namespace in relabelled
    ):
        labels = _labels(candidate, workload.ref)
        level, version = labels.get(_LEVEL, ""), labels.get(f"{_LEVEL}-version", "latest")
        broken = violations(level, workload.spec)
        said = f'violates PodSecurity "{level}:{version}": {", ".join(each.text for each in broken)}'
        if broken and (cause := workload.refused(said)):
            is_old = (
                Doc(version.rpartition(".")[2]).number(default=_FIRST_VERSION_WITH_ALL_RULES)
                < _FIRST_VERSION_WITH_ALL_RULES
            )
            yield fails(
                cause,
                workload.idle_doubt,
                workload.lateness_doubt("Namespace"),
                "The namespace pins an old version of the rules, which may allow it." if is_old else "",
                "The cluster may exempt its RuntimeClass." if workload.spec["runtimeClassName"] else "",
                mutation_doubt(candidate, workload.ref) if all(each.by_omission for each in broken) else "",
            )


def _labels(candidate: Candidate, workload: ObjectRef) -> dict[str, str]:
    """As the sync would leave them."""
    app = candidate.app
    labels = Doc(namespace_of(candidate.facts, workload).data).mapping("metadata.labels")
    if workload.namespace == app.destination_namespace and app.has_option("CreateNamespace=true"):
        labels |= app.doc.mapping("spec.syncPolicy.managedNamespaceMetadata.labels")
    declared = candidate.find(ObjectRef(cluster=workload.cluster, kind="Namespace", name=workload.namespace))
    if declared is None or declared.action == "prune":
        return labels
    kept = {key: value for key, value in labels.items() if not declared.changes_at(f"metadata.labels.{key}")}
    return kept | declared.doc.mapping("metadata.labels")
