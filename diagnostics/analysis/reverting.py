"""Advice on undoing a change by hand: which value to set back, to what, and where.

It never names commits to revert. A deploy brings many, and Argo CD does not say what each of them holds.
"""

from collections.abc import Sequence

from diagnostics.analysis.changed_values import moves_the_target, place_of
from diagnostics.analysis.git_wording import place_in_git
from diagnostics.analysis.patches import parent_app
from diagnostics.model.diagnosis import ChangedValue
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin
from diagnostics.text.words import code, code_list, count, listing, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revision_label

_MOST_VALUES = 3


def how_to_set_back(
    facts: Facts, values: Sequence[ChangedValue], good: list[str], origin: FieldOrigin | None = None
) -> str:
    """Sentences that begin with a verb in lower case. `good` holds the revisions at which the values were right."""
    app = facts.app
    own, rendered = ([value for value in values if bool(value.object) == side] for side in (False, True))
    moved = {
        (old, new): source for source, old, new in zip(app.sources, good, app.revisions, strict=False) if old != new
    }
    if len(moved) == 1 and all(source["chart"] for source in moved.values()) and all(map(moves_the_target, own)):
        version = next(iter(moved))[0]
        return (
            f"set the chart's version (`targetRevision`) back to {code(version)}. {_where_the_app_is_declared(facts)}"
        )
    # Where nothing but a pin has moved, setting that back undoes all that came with it.
    only_pins = 0 < len(moved) <= sum(map(moves_the_target, own))
    values = own if only_pins or not rendered else rendered
    if not values:
        return f"undo what has changed for this app since {revision_label(good)}. {where_in_git(facts)}"
    shown = sorted(values, key=lambda value: not value.before)[:_MOST_VALUES]
    more = [f"undo {count(len(values) - len(shown), 'more change')}"] if len(values) > len(shown) else []
    steps = listing([*(_set_back(value, good) for value in shown), *more])
    if origin and len(values) == 1 and not only_pins:
        return sentences(f"{steps}.", where_in_git(facts, origin))
    return sentences(f"{steps}.", where_in_git(facts) if values[0].object else _where_the_app_is_declared(facts))


def _set_back(value: ChangedValue, good: list[str]) -> str:
    place = place_of(value)
    if value.action == "added":
        return f"remove {place}"
    if value.before:
        return f"set {place} back to {code(value.before)}"
    then = f"as it was at {revision_label(good)}" if value.object else "as it was in the app's history in Argo CD"
    return f"put {place} back {then}"


def _where_the_app_is_declared(facts: Facts) -> str:
    if name := facts.app.application_set:
        return f"That is in the template or a generator of the ApplicationSet {code(name)}."
    if name := parent_app(facts):
        return f"That is in this Application's manifest, in the Git source of its parent app {code(name)}."
    return "That is in the Application's own settings."


def where_in_git(facts: Facts, origin: FieldOrigin | None = None) -> str:
    if origin:
        comes = ("" if origin.confirmed else "probably ") + ("comes" if origin.present else "came")
        return f"That {comes} from {place_in_git(origin)}."
    sources = facts.app.authored_sources
    places = [_origin(source, sources) for source in sources if source["path"] or source["chart"]]
    return f"That comes from {listing(places)}." if places else ""


def _origin(source: Doc, sources: Sequence[Doc]) -> str:
    repository = source.text("repoURL")
    what = f"the chart {code(source.text('chart'))}" if source["chart"] else code(source.text("path"))
    origin = f"{what} in {code(repository)}"
    by_ref = {f"${each.text('ref')}": each.text("repoURL") for each in sources if each["ref"]}

    def values_file(name: str) -> str:
        ref, _, path = name.partition("/")
        if ref in by_ref:
            return code(path) + (f" in {code(by_ref[ref])}" if by_ref[ref] != repository else "")
        beside_the_chart = source["path"] and not name.startswith("/") and "://" not in name
        return code(f"{source.text('path').rstrip('/')}/{name}" if beside_the_chart else name)

    files = source.texts("helm.valueFiles")
    overrides = [key for key in ("parameters", "values", "valuesObject") if source["helm"][key]]
    extras = [
        *([f"the values {'file' if len(files) == 1 else 'files'} {listing(map(values_file, files))}"] if files else []),
        *([f"the Application's {code_list(f'helm.{key}' for key in overrides)}"] if overrides else []),
    ]
    return f"{origin}, with {listing(extras)}" if extras else origin
