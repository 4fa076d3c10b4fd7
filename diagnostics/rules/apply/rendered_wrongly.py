"""Source settings under which a render succeeds, but gives the wrong objects."""

import re
from collections.abc import Iterator, Sequence

from diagnostics.analysis.catalogue import stage_of
from diagnostics.analysis.linking import outranked
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.doc import Doc
from diagnostics.rules.apply.fields import IMMUTABLE_FIELD, INVALID_MANIFEST
from diagnostics.rules.source.helm_mistakes import parameter_is_no_text, release_name
from diagnostics.rules.source.mistakes import FailingSource, Mistake
from diagnostics.rules.source.settings import misconfigured
from diagnostics.text.asides import aside
from diagnostics.text.words import code, sentences
from diagnostics.views.differences import differing_objects
from diagnostics.views.facts import Facts

_KUSTOMIZE = "kustomize.config.k8s.io"
_RELEASE_LABEL = re.compile(r"^spec\.selector\.matchLabels\.(?:app\.kubernetes\.io/instance|release)$")


def kustomization_as_a_manifest(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Argo CD then also applies bases and patches as they are, so the other findings are its doing."""
    app = facts.app
    stray = [ref for ref in app.resources if ref.group == _KUSTOMIZE]
    source = next((each for each in app.sources if each["directory"]), None)
    if not stray or source is None:
        return
    mistake = Mistake(
        "The source's `directory` block turns Kustomize off, so Argo CD takes `kustomization.yaml` for a manifest.",
        "Remove the `directory` block from the Application, and make sure that `path` is the folder of the one "
        "kustomization to deploy. " + aside("There is no CRD to install."),
    )
    cause = misconfigured(facts, mistake).but(
        evidence=(Evidence(source="Among the app's objects", text=f"{stray[0].api_version} {stray[0].kind}"),),
        workloads=tuple(stray),
    )
    yield cause
    for other in found:
        if other.resource and other.resource.group == _KUSTOMIZE:
            yield cause.but(symptom=other)
        elif other.id == INVALID_MANIFEST.id:
            yield outranked(other, cause)


def helm_settings_behind_failures(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    charts = [each for each in facts.app.sources if each["chart"] or each["helm"]]
    charts = charts or (facts.app.sources[:1] if facts.app.source_types == ["Helm"] else [])
    for cause in found:
        mistakes = (
            check(facts, source, cause) for source in charts for check in (_needs_text, _renamed, _named_otherwise)
        )
        if mistake := next(filter(None, mistakes), None):
            said = misconfigured(facts, mistake)
            own = {key: getattr(said, key) for key in ("id", "summary", "detail", "advice", "confidence")}
            # The id of an immutable field is what keeps its object from being called drift, and offers its fixes.
            own |= {"id": cause.id} if cause.id == IMMUTABLE_FIELD.id else {}
            yield cause.but(symptom=cause, stage=stage_of(cause), patches=(), **own)


def _needs_text(facts: Facts, source: Doc, cause: Cause) -> Mistake | None:
    if cause.id != INVALID_MANIFEST.id or not cause.evidence:
        return None
    error, release = cause.evidence[0].text, release_name(facts, source)
    if re.search(rf'"{re.escape(release)}[\w.-]*": must be no more than \d+ (?:char|bytes)', error):
        return Mistake(
            f"The name of {code(cause.resource)} is too long for Kubernetes, since it starts with the Helm release's.",
            "In the Application, set a shorter `helm.releaseName`, or the chart's `fullnameOverride`. Objects that "
            "exist already would be renamed too, so check for volume claims first.",
        )
    return parameter_is_no_text(FailingSource(facts, source, error))


def _renamed(facts: Facts, source: Doc, cause: Cause) -> Mistake | None:
    if cause.id != IMMUTABLE_FIELD.id or not cause.resource or facts.app.sync != "OutOfSync":
        return None
    changes = (
        change for item in differing_objects(facts) if item.ref.key == cause.resource.key for change in item.changes
    )
    for change in changes:
        if _RELEASE_LABEL.match(change.path) and change.live and change.desired == release_name(facts, source):
            return Mistake(
                f"{code(cause.resource)} was made as the Helm release {code(change.live)}, and this app renders it as "
                f"{code(change.desired)}.",
                f"In the Application, set {code(f'helm.releaseName: {change.live}')}, and sync. Delete nothing.",
                "The release's name is in its `selector`, which cannot change.",
            )
    return None


def _named_otherwise(facts: Facts, source: Doc, cause: Cause) -> Mistake | None:
    """Something expects `old-db`, and the chart makes `APP-db`."""
    prefix = facts.app.name + "-"
    for needed in cause.needs if not source["helm.releaseName"] else ():
        made = [ref.name for ref in facts.app.resources if ref.kind == needed.kind and ref.name.startswith(prefix)]
        for name in made if not facts.app.resource(needed) else ():
            if needed.name.endswith("-" + name.removeprefix(prefix)):
                expected = needed.name.removesuffix("-" + name.removeprefix(prefix))
                return Mistake(
                    cause.summary,
                    f"Use that name in the values. Or set {code(f'helm.releaseName: {expected}')} in the Application, "
                    "which renames all that the chart makes.",
                    f"The chart makes it as {code(name)}, since its release is named after the app.",
                    Confidence.LIKELY,
                )
    return None


def filtered_out(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Argo CD does not say which files it has passed over, so this is only a hint."""
    filters = [
        f"`directory.{key}` ({code(each.text(f'directory.{key}'), 60)})"
        for each in facts.app.sources
        for key in ("include", "exclude")
        if each[f"directory.{key}"]
    ]
    for cause in found if filters else ():
        if cause.needs and not any(facts.app.resource(ref) for ref in cause.needs):
            hint = f"If it is in Git, change the Application's {filters[0]}, which must be leaving its file out."
            yield cause.but(symptom=cause, advice=sentences(hint, "If not:", cause.advice))
