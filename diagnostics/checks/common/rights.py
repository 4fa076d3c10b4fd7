"""What a revision's own roles let its programs do. Their commands are redacted, so this is the only hint."""

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.manifests import Manifest
from diagnostics.model.identity import ObjectRef

_BUILT_IN_EDITORS = ("edit", "admin", "cluster-admin")


def allows(manifest: Manifest, verb: str, target: ObjectRef) -> bool:
    """For a role, or for a binding to one of Kubernetes' own."""
    is_editor = (
        manifest.doc.text("roleRef.kind") == "ClusterRole" and manifest.doc.text("roleRef.name") in _BUILT_IN_EDITORS
    )
    return is_editor or _has_a_rule(manifest, {verb, "*"}, _plurals(target) | {"*"})


def is_meant_for(role: Manifest, verb: str, target: ObjectRef) -> bool:
    """Whether it names both the verb and the kind."""
    return _has_a_rule(role, {verb}, _plurals(target))


def grants_of(candidate: Candidate, workload: Manifest) -> list[Manifest]:
    """The bindings of its ServiceAccount, and their roles."""
    account = workload.template.text("spec.serviceAccountName") or "default"
    bindings = [each for each in candidate.declared if each.doc.find("subjects", "name", account)]
    roles = {(each.doc.text("roleRef.kind"), each.doc.text("roleRef.name")) for each in bindings}
    return [*bindings, *(each for each in candidate.declared if (each.ref.kind, each.ref.name) in roles)]


def _plurals(ref: ObjectRef) -> set[str]:
    return {f"{ref.kind.lower()}{ending}" for ending in ("s", "es")}


def _has_a_rule(role: Manifest, verbs: set[str], resources: set[str]) -> bool:
    return any(
        resources.intersection(rule.texts("resources")) and verbs.intersection(rule.texts("verbs"))
        for rule in role.doc.each("rules")
    )
