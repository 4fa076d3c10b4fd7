"""From a rendered field to the keys that may set it."""

from collections.abc import Iterator
from dataclasses import replace

from diagnostics.origins.helm.matching.by_value import ValueMatcher
from diagnostics.origins.helm.matching.unread_charts import UnreadCharts
from diagnostics.origins.helm.placing.trials import ValueTrials
from diagnostics.origins.helm.templates.functions import parsed
from diagnostics.origins.helm.templates.outline import ChartOutliner, OutlinedObject
from diagnostics.origins.helm.templates.terms import ChartMark, LineMark, Marks, ReleaseMark, ValueMark
from diagnostics.origins.helm.values.keys import Key, as_text, is_switch, key_of, value_at
from diagnostics.origins.helm.values.release import HelmRelease
from diagnostics.origins.model import RenderedField, Setting
from diagnostics.redaction.fields import dotted
from diagnostics.text.yaml.values import ABSENT

MOST_SETTINGS = 100


def helm_settings(release: HelmRelease, wanted: RenderedField) -> list[Setting]:
    unread = UnreadCharts(release, wanted.manifest)
    outliner = ChartOutliner(release, release.chart) if release.chart else None
    if outliner and (found := outliner.find(wanted.manifest)):
        settings = _traced(outliner, found, wanted) or _matched(
            release, unread.matcher_of(found.template.chart), wanted
        )
        # A library chart may be what fills in the field.
        settings += unread.versions() if found.template.lacks_template else []
    elif matcher := unread.matcher_instead_of(outliner):
        settings = [*_matched(release, matcher, wanted), *unread.versions()]
    else:
        return []
    distinct: dict[tuple[object, ...], Setting] = {}
    for each in settings:
        distinct.setdefault((each.file, each.line, each.key, each.in_application), each)
    return list(distinct.values())[:MOST_SETTINGS]


def _matched(release: HelmRelease, matcher: ValueMatcher, wanted: RenderedField) -> list[Setting]:
    keys = matcher.keys(wanted.path) if wanted.path else []
    return [release.setting(key) for key in keys[:MOST_SETTINGS]]


def _traced(outliner: ChartOutliner, found: OutlinedObject, wanted: RenderedField) -> list[Setting]:
    """Nothing where the outline disagrees with Argo CD's render."""
    release, field = outliner.release, key_of(found.plain, wanted.path)
    term, missing = found.term.nearest(field)
    if missing and isinstance(term.value, str):
        # The path goes on into YAML that is written in a text, as an Application's `helm.values` is.
        inner = parsed(term, dict)
        term, missing = inner.nearest(key_of(inner.plain(), wanted.path[-len(missing) :]))
    if missing or (term.value is None and not term.marks):
        if wanted.value is not None:
            return []
        keys = ValueTrials(outliner, found).keys_that_add(field)
        lines = [replace(each, present=False, value=None) for each in _lines(outliner, term.heading, wanted)]
        return [*map(release.setting, keys), *lines]
    is_scalar = not isinstance(term.value, dict | list)
    if is_scalar and as_text(term.value) != as_text(wanted.value):
        return []
    marks = term.all_marks() if field else term.child("kind").heading
    marks = (marks[::-1] if field[-1:] == ("image",) else marks)[: 10 * MOST_SETTINGS]
    given = list(_given(outliner, marks))
    if is_scalar and len(given) > 1 and field[-1] != "image":
        given.sort(key=lambda each: each.file.endswith("Chart.yaml"))
    empty = [mark.key for mark in marks if isinstance(mark, ValueMark) and _is_empty(release, mark.key)]
    conditions = [key for mark in (*term.heading, *marks) if isinstance(mark, LineMark) for key in mark.conditions]
    switches = [key for key in dict.fromkeys(conditions) if release.winner(key)][:MOST_SETTINGS]
    lines = _lines(outliner, marks if is_scalar else (*term.heading, *marks), wanted)
    if is_scalar and lines and not given and not empty and not found.template.is_partial:
        lines[0] = replace(lines[0], literal=len(lines) == 1)
    if field[-1:] == ("image",) and as_text(term.value).endswith(":"):
        given = [*map(release.setting, empty[:1]), *given]
    if not field:
        given = [release.setting(key) for key in switches if is_switch(key)] + given
    return [*given, *lines[:1], *map(release.setting, [*empty, *switches]), *lines[1:]]


def _is_empty(release: HelmRelease, key: Key) -> bool:
    value = value_at(release.values, key)
    return value is ABSENT or value is None or value == ""


def _given(outliner: ChartOutliner, marks: Marks) -> Iterator[Setting]:
    """The values and the fields of `Chart.yaml` that went into it. What only chose between texts comes last."""
    release, choices = outliner.release, []
    for mark in marks:
        if isinstance(mark, ValueMark) and not _is_empty(release, mark.key):
            if isinstance((setting := release.setting(mark.key)).value, bool):
                choices.append(setting)
            else:
                yield setting
        elif isinstance(mark, ChartMark):
            chart = next(each for each in outliner.root.family() if each.path("Chart.yaml") == mark.file)
            if chart.manifest and (node := chart.manifest.at((mark.field,))):
                yield Setting(mark.field, chart.files, mark.file, node.line, node.value)
        elif isinstance(mark, ReleaseMark):
            choices.append(release.options.setting_of(mark.option))
    yield from choices


def _lines(outliner: ChartOutliner, marks: Marks, wanted: RenderedField) -> list[Setting]:
    places = dict.fromkeys((mark.file, mark.line) for mark in marks if isinstance(mark, LineMark))
    return [Setting(dotted(wanted.path), outliner.root.files, file, line, wanted.value) for file, line in places]
