"""Decides where a patch to a rendered object goes."""

from typing import Any

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.common.objects import body_of
from diagnostics.origins.helm.matching.by_value import ValueMatcher
from diagnostics.origins.helm.matching.unread_charts import UnreadCharts
from diagnostics.origins.helm.placing.template_edits import template_placement
from diagnostics.origins.helm.placing.trials import Changes, ValueTrials, differences
from diagnostics.origins.helm.placing.writing import values_placement
from diagnostics.origins.helm.templates.outline import ChartOutliner
from diagnostics.origins.helm.values.keys import Key, as_text, leaves, value_at, words
from diagnostics.origins.helm.values.release import HelmRelease
from diagnostics.origins.model import PatchPlacement
from diagnostics.text.yaml.values import ABSENT, merged

_SHARED_IMAGE = "# This also changes the other containers with this image.\n"


def helm_placement(release: HelmRelease, manifest: Doc, patch: Json) -> PatchPlacement | None:
    body, unread = body_of(patch), UnreadCharts(release, manifest)
    outliner = ChartOutliner(release, release.chart) if release.chart else None
    found = outliner.find(manifest) if outliner else None
    if outliner and found and _agrees(found.plain, manifest.value, body):
        return _traced(ValueTrials(outliner, found), merged(found.plain, body))
    matcher = unread.matcher_of(found.template.chart) if found else unread.matcher_instead_of(outliner)
    changes = _matched_changes(matcher, merged(manifest.value, body)) if matcher else {}
    return values_placement(release, changes) if changes else None


def _traced(trials: ValueTrials, wanted: Any) -> PatchPlacement | None:
    release = trials.outliner.release
    if changes := trials.changes_for(wanted):
        return values_placement(release, changes)
    if (changes := trials.shared_image(wanted)) and (placement := values_placement(release, changes)):
        return PatchPlacement(placement.setting, _SHARED_IMAGE + placement.text)
    # What could not be followed may be where a value covers it.
    is_complete = not trials.found.template.lacks_template and trials.outliner.budget.left > 0
    return template_placement(trials, wanted) if is_complete else None


def _agrees(outlined: Any, rendered: Any, body: Json) -> bool:
    """The patch changes the same fields of the outline as of the render. Argo CD adds an annotation of its own."""
    if not isinstance(value_at(outlined, ("metadata", "annotations")), dict):
        outlined, rendered = (merged(each, {"metadata": {"annotations": {}}}) for each in (outlined, rendered))
    own, real = (
        {field: value_at(each, field) for field in differences(each, merged(each, body))}
        for each in (outlined, rendered)
    )
    return own == real


def _matched_changes(matcher: ValueMatcher, wanted: Any) -> Changes:
    """Empty unless the values show, for each field, how the chart takes it."""
    changes: dict[Key, Any] = {}
    for field in differences(matcher.manifest.value, wanted):
        have, want = value_at(matcher.manifest.value, field), value_at(wanted, field)
        if want is ABSENT or isinstance(have, dict | list):
            return {}
        change = _added(matcher, field, want) if have is ABSENT else _replaced(matcher, field, have, want)
        if not change or any("global" in key for key in change):
            return {}
        changes |= change
    return changes


def _added(matcher: ValueMatcher, field: Key, want: Any) -> Changes:
    """Only to a map that takes any key. What is shared, as `commonAnnotations` is, reaches other objects."""
    if field[-2:-1] not in (("annotations",), ("limits",), ("requests",)):
        return {}
    holder = matcher.holder_of(field[:-1])
    if not holder or not words(holder[-1]) & words(field[-2]):
        return {}
    if field[-2] == "annotations" and matcher.manifest.text("kind").lower() not in words(*holder[-2:]):
        return {}
    return {(*holder, field[-1]): want}


def _replaced(matcher: ValueMatcher, field: Key, have: Any, want: Any) -> Changes:
    matches = matcher.matches(field)
    if field[-1] == "image" and matches and not matches[0].is_whole:
        best, (old_name, _, old_tag) = matches[0], as_text(have).rpartition(":")
        name, _, tag = as_text(want).rpartition(":")
        is_tag = name == old_name and "@" not in name and as_text(value_at(matcher.values, best.key)) == old_tag
        has_rival = any(each.key[-1] == best.key[-1] and each.score >= best.score for each in matches[1:])
        is_shared = sum(value == have for _, value in leaves(matcher.manifest.value)) > 1
        return {best.key: tag} if is_tag and not has_rival and not is_shared else {}
    if not matches or not matches[0].is_whole or (len(matches) > 1 and matches[1].score >= matches[0].score):
        return {}
    # A probe's port that only equals `service.port` is not that key's alone.
    named = words(*matches[0].key) & words(*field) - words(field[-1])
    return {matches[0].key: want} if field[-1] == "image" or (matches[0].mirrors and named) else {}
