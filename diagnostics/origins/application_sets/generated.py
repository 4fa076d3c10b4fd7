"""The Applications that an ApplicationSet generates, and which of them a live one is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.application_sets.elements import Element, Spot, overlaid
from diagnostics.origins.application_sets.functions import as_text
from diagnostics.origins.application_sets.generators import Generators, kind_of
from diagnostics.origins.application_sets.git_generators import FilesOf
from diagnostics.origins.application_sets.templates import fill
from diagnostics.origins.application_sets.unknowns import filled, has_unknown, is_unknown, solve
from diagnostics.origins.common.inner_values import leaves, parsed, value_in

_NAME = ("metadata", "name")
_MOST_RIVALS = 200


@dataclass(frozen=True)
class GeneratedApp:
    """One element, put through the templates."""

    application_set: Spot
    generator: Spot
    element: Element

    @property
    def templates(self) -> list[Spot]:
        """The one that wins comes first: the patch, the generator's own, and the set's."""
        own = self.generator.at(kind_of(self.generator), "template")
        return [self.application_set.at("spec", "templatePatch"), own, self.application_set.at("spec", "template")]

    @cached_property
    def name(self) -> str:
        patch, own, shared = self.templates
        if "metadata" in patch.doc.text():
            return self.manifest.text("metadata.name")
        written = own.doc.text("metadata.name") or shared.doc.text("metadata.name")
        return filled(self._fill(written, self.element.build(None, {})), self.element.assumed)

    @cached_property
    def manifest(self) -> Doc:
        return Doc(self.tried(None))

    @property
    def has_unknown_patch(self) -> bool:
        """Its `templatePatch` could not be worked out, and so may override anything."""
        text = self._fill(self.templates[0].doc.text(), self.element.build(None, {}))
        return has_unknown(text) and not isinstance(parsed(text), dict)

    def tried(self, trial: Spot | None) -> Any:
        """The Application, if one value were different."""
        parameters = self.element.build(trial, {})
        patch, own, shared = (each.given(trial) for each in self.templates)
        manifest = self._fill(overlaid(shared, _without_empties(own) or {}), parameters)
        if isinstance(patch, str) and isinstance(over := parsed(self._fill(patch, parameters)), dict):
            manifest = overlaid(manifest, over)
        return _assuming(manifest, self.element.assumed) if self.element.assumed else manifest

    def knowing(self, known: Mapping[str, str]) -> "GeneratedApp":
        return replace(self, element=replace(self.element, assumed={**known, **self.element.assumed}))

    def _fill(self, value: Any, parameters: Json) -> Any:
        return fill(value, parameters, go=self.application_set.doc.flag("spec.goTemplate"))


def generated_apps(application_set: Doc, files_of: FilesOf) -> list[GeneratedApp]:
    """Raises RefusedError past its bounds. A generator that reads no Git stands as one app with unknowns in it."""
    root, generators = Spot(application_set.value), Generators(files_of, go=application_set.flag("spec.goTemplate"))
    return [
        GeneratedApp(root, generator, element)
        for generator in root.at("spec", "generators").items()
        for element in generators.elements(generator, {})
    ]


def own_app(apps: list[GeneratedApp], live: Doc, known: Mapping[str, str] | None = None) -> GeneratedApp | None:
    """The one that this Application is. None where several could be, so that another's element is never taken.

    `known` is what the app has been found to assume at another revision.
    """
    name, known = live.text("metadata.name"), known or {}
    named = [app for app in apps if solve(filled(app.name, known), name) is not None]
    if len(named) == 1 and not named[0].element.outside:
        return named[0] if named[0].name == name else None
    fitting = [(fit, app) for app in named[:_MOST_RIVALS] if (fit := _fit(app, live, known))]
    ranked = sorted(fitting, key=lambda each: each[0], reverse=True)
    if not ranked or len(named) > _MOST_RIVALS or (len(ranked) > 1 and ranked[0][0] == ranked[1][0]):
        return None
    fit, best = ranked[0]
    # Its settings may be older or newer than the live ones, but then only its name can tell it from the others.
    if fit.minus_differing and len({filled(app.name, known) for _, app in ranked}) > 1:
        return None
    return best.knowing({**_given_away(best, live), **known})


class _Fit(NamedTuple):
    """Greater is better."""

    proven: int
    """Assumptions, such as that it is a certain cluster's, which the live app bears out."""
    minus_differing: int
    agreeing: int


def _fit(app: GeneratedApp, live: Doc, known: Mapping[str, str]) -> _Fit | None:
    """None if it is another app."""
    shown = {**_given_away(app, live), **known}
    proven = [shown[key] == value for key, value in app.element.assumed.items() if key in shown]
    differing = agreeing = 0
    for path, value in leaves(app.knowing(shown).manifest.value):
        actual = value_in(live.value, path)
        if solve(as_text(value), "" if actual is None else as_text(actual)) is not None:
            agreeing += not has_unknown(value)
        elif path == _NAME or path[:2] == ("spec", "destination"):
            return None
        else:
            differing += value is not False
    return _Fit(len(proven), -differing, agreeing) if all(proven) else None


def _given_away(app: GeneratedApp, live: Doc) -> dict[str, str]:
    """The unknowns that the live app shows, as `{{server}}` in its destination does."""
    known: dict[str, str] = {}
    patterns = leaves(replace(app, element=replace(app.element, assumed={})).manifest.value)
    for path, value in sorted(patterns, key=lambda each: not is_unknown(each[1])):
        if has_unknown(value) and _is_identity(path) and isinstance(actual := value_in(live.value, path), str):
            known = (solve(filled(value, known), actual) or {}) | known
    return known


def _is_identity(path: tuple[str, ...]) -> bool:
    return path[:1] == ("metadata",) or path[:2] == ("spec", "destination")


def _assuming(value: Any, known: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _assuming(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [_assuming(item, known) for item in value]
    return filled(value, known) if has_unknown(value) else value


def _without_empties(value: Any) -> Any:
    """A generator's template wins only where it says something."""
    if not isinstance(value, dict):
        return value
    return {key: kept for key, item in value.items() if (kept := _without_empties(item))}
