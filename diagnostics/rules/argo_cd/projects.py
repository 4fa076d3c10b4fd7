"""An app whose project is gone, or does not allow what the app asks for."""

import re
from collections.abc import Iterator

from diagnostics.analysis import patches
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.base import Json
from diagnostics.model.diagnosis import Cause, Evidence, Patch
from diagnostics.model.snapshot import Read, Topic
from diagnostics.model.stage import Stage
from diagnostics.redaction.names import HIDDEN
from diagnostics.rules.common.refusals import Refusal
from diagnostics.text.words import code, code_list, nearest, shell
from diagnostics.views.facts import Facts

PROJECT_DENIED = CauseKind(
    "project-denied",
    Family.ARGO_CD,
    Stage.PROJECT,
    traits={Trait.HOLDS_NEXT_SYNC, Trait.INVALIDATES_APPLICATION},
    meaning="The AppProject does not allow the destination, repository, kind, app namespace or an unsigned commit.",
    in_argo_cd="An `InvalidSpecError` or a failed sync: `is not permitted in project` or `do not match any of the "
    "allowed destinations`.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/projects/",
)
PROJECT_MISSING = CauseKind(
    "project-missing",
    Family.ARGO_CD,
    Stage.PROJECT,
    traits={Trait.INVALIDATES_APPLICATION},
    meaning="The app's AppProject does not exist.",
    in_argo_cd="Unknown, with an `InvalidSpecError`: `referencing project … which does not exist`.",
    in_kubectl="`get appprojects` does not list it.",
    reference=f"{ARGO_CD_DOCS}/user-guide/projects/",
)

_NO_PROJECT = re.compile(
    r"referencing project \S+ which does not exist|appprojects?\.argoproj\.io \"[^\"]+\" not found"
)
_DESTINATION = re.compile(
    r"do not match any of the allowed destinations|application destination .* is not permitted in"
)
_REPOSITORY = re.compile(
    r"(?:application|sync source|helm) repos? (?P<urls>\S+(?:, \S+)*) (?:is|are) not permitted in project"
)
_APP_NAMESPACE = re.compile(r"in namespace '[^']+' is not (?:permitted|allowed) to use project")
_UNSIGNED = re.compile(r"but a signature is required|this key is not allowed in AppProject|Found signature made with")
_KIND = re.compile(r"resource (?P<group>\S*):(?P<kind>\S+) is not permitted in project")
_NAMESPACE = re.compile(r"namespace (?P<name>\S*) is not permitted in project")
_OR_ALLOW = "If it is right, ask the project's owners to allow it."


@Detector
def project_conditions(facts: Facts) -> Iterator[Cause]:
    for condition in facts.app.conditions("InvalidSpecError", "ComparisonError", "DeletionError", "UnknownError"):
        message = condition.text("message")
        cause = _missing(facts) if _NO_PROJECT.search(message) else _denied(facts, message)
        if cause:
            evidence = Evidence(source=f"Argo CD's {condition.text('type')}", text=message)
            yield cause.but(evidence=(evidence,), condition=message)


def _missing(facts: Facts) -> Cause:
    project = facts.app.project
    every = patches.argo_object(facts, "AppProject", "")
    near = nearest(project, facts.doc(Read(topic=Topic.PROJECT, target=every)).texts())
    return Cause(
        id=PROJECT_MISSING.id,
        summary=f"The app belongs to the project {code(project)}, which does not exist.",
        detail=f"There is one named {code(near[0])}."
        if near
        else "Argo CD can neither sync nor delete it without one.",
        advice="Correct the Application's `project`, or create that AppProject again.",
        commands=(shell("argocd", "proj", "list"),),
        setting=("spec", "project"),
    )


def _denied(facts: Facts, message: str) -> Cause | None:
    app = facts.app
    if _DESTINATION.search(message):
        what = f"deploy to the namespace {code(app.destination_namespace)} on {code(app.cluster)}"
        return _denial(
            facts,
            what,
            f"Check the Application's `destination`. {_OR_ALLOW}",
            _destination(facts, app.destination_namespace),
        )
    if found := _REPOSITORY.search(message):
        urls = found["urls"].split(", ")
        advice = f"Check that address. {_OR_ALLOW}"
        return _denial(facts, f"use the repository {code_list(urls)}", advice, {"sourceRepos": urls})
    if _APP_NAMESPACE.search(message):
        home = facts.snapshot.app.namespace
        advice = f"Check the Application's `project`. {_OR_ALLOW}"
        return _denial(facts, f"live in the namespace {code(home)}", advice, {"sourceNamespaces": [home]})
    if _UNSIGNED.search(message):
        return _denial(
            facts,
            "deploy a commit without a trusted signature",
            "Push a commit signed with one of its `signatureKeys`.",
            {},
        )
    return None


def refused_object(refusal: Refusal) -> Cause | None:
    facts, ref = refusal.facts, refusal.ref
    if found := _NAMESPACE.search(refusal.text):
        what, rule = f"put {refusal.what} in the namespace {code(found['name'])}", _destination(facts, found["name"])
        advice, subject = f"Check the object's `metadata.namespace`. {_OR_ALLOW}", found["name"]
    elif (found := _KIND.search(refusal.text)) and ref:
        what, subject = f"create objects of the kind {code(found['kind'])}, such as {code(ref)}", found["kind"]
        cluster_wide = not any(other.kind == ref.kind and other.namespace for other in facts.app.resources)
        # For a namespaced kind either of two lists can be the obstacle, and adding to one could shut out the rest.
        rule = {"clusterResourceWhitelist": [found.groupdict()]} if cluster_wide else {}
        lists = "" if cluster_wide else " See its `namespaceResourceBlacklist` and `namespaceResourceWhitelist`."
        advice = f"Take it out of this app, or ask the project's owners to allow that kind.{lists}"
    else:
        return None
    denial = _denial(facts, what, advice, rule)
    return refusal.cause(
        id=denial.id,
        summary=denial.summary,
        advice=advice,
        patches=denial.patches,
        commands=denial.commands,
        subject=subject,
    )


def _destination(facts: Facts, namespace: str) -> Json:
    destination = facts.app.doc["spec.destination"]
    key = "server" if destination.text("server") else "name"
    return {"destinations": [{key: destination.text(key), "namespace": namespace}]}


def _denial(facts: Facts, what: str, advice: str, rule: Json) -> Cause:
    project = facts.app.project
    patch: tuple[Patch, ...] = (patches.for_project(facts, rule),) if rule and HIDDEN not in str(rule) else ()
    return Cause(
        id=PROJECT_DENIED.id,
        summary=f"The project {code(project)} does not allow this app to {what}.",
        advice=advice,
        patches=patch,
        commands=(shell("argocd", "proj", "get", project),),
    )
