"""Objects that the app's AppProject does not allow."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, partial

from diagnostics.checks.common.candidate import Candidate, foretold
from diagnostics.checks.common.outcomes import Judgement, NotChecked, fails
from diagnostics.checks.objects.absent import has_namespace, namespace_to_create
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.redaction.names import HIDDEN
from diagnostics.rules.argo_cd.projects import refused_object
from diagnostics.rules.common.refusals import Refusal

PROJECT_RULES = Read(topic=Topic.PROJECT_RULES)


def project_rules(candidate: Candidate) -> Iterator[Judgement]:
    rules, project = candidate.facts.doc(PROJECT_RULES), candidate.app.project
    if not rules:
        return
    if rules.flag("signed"):
        yield NotChecked("Whether the commit has a signature that the project trusts.")
    objects = [(each.ref, has_namespace(candidate, each)) for each in candidate.declared]
    objects += [(ref, False)] if (ref := namespace_to_create(candidate)) else []
    allows_namespace = cache(partial(_allows_namespace, rules, candidate.app.doc))
    for ref, namespaced in objects:
        # Where the kind's scope is not known, either must forbid it.
        scopes = (True, False) if namespaced is None else (namespaced,)
        error = ""
        if not any(_allows_kind(rules, ref, namespaced=scope) for scope in scopes):
            error = f"resource {ref.group}:{ref.kind} is not permitted in project {project}"
        elif namespaced and ref.namespace and not allows_namespace(ref.namespace):
            error = f"namespace {ref.namespace} is not permitted in project '{project}'"
        if error and (cause := refused_object(Refusal(candidate.before, (ref,), foretold(error, "Argo CD")))):
            yield fails(cause)


def _allows_kind(rules: Doc, ref: ObjectRef, *, namespaced: bool) -> bool:
    def listed(name: str) -> bool:
        return any(
            fnmatchcase(ref.group, each.text("group"))
            and fnmatchcase(ref.kind, each.text("kind"))
            and fnmatchcase(ref.name, each.text("name") or "*")
            for each in rules.each(name)
        )

    if namespaced:
        allowed = not rules["namespaceResourceWhitelist"] or listed("namespaceResourceWhitelist")
        return allowed and not listed("namespaceResourceBlacklist")
    return listed("clusterResourceWhitelist") and not listed("clusterResourceBlacklist")


def _allows_namespace(rules: Doc, app: Doc, namespace: str) -> bool:
    """The app names its cluster by address or by name. An entry that names it the other way may be for it too."""
    key = "server" if app.text("spec.destination.server") else "name"
    cluster = app.text(f"spec.destination.{key}")
    entries = [each for each in rules.each("destinations") if not each[key] or _may_match(each.text(key), cluster)]
    denied = any(
        each.text("namespace").startswith("!") and not _may_match(each.text("namespace"), namespace)
        for each in entries
        if each.text("server") == "*" or (key == "server" and each["server"])
    )
    return not denied and any(_may_match(each.text("namespace"), namespace) for each in entries)


def _may_match(pattern: str, value: str) -> bool:
    if "{" in pattern or HIDDEN in pattern + value:
        return True
    return not fnmatchcase(value, pattern[1:]) if pattern.startswith("!") else fnmatchcase(value, pattern)
