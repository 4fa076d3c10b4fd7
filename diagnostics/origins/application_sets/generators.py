"""The elements that each kind of generator yields."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from diagnostics.errors import RefusedError
from diagnostics.model.base import Json
from diagnostics.origins.application_sets.elements import Element, Spot, flattened, overlaid
from diagnostics.origins.application_sets.functions import ANY_PARAMETER, as_text
from diagnostics.origins.application_sets.git_generators import FilesOf, GitGenerators
from diagnostics.origins.application_sets.templates import fill
from diagnostics.origins.application_sets.unknowns import has_unknown, solve, unknown
from diagnostics.origins.common.inner_values import parsed
from diagnostics.views.selector import selects

MOST_ELEMENTS = 5000
_DEEPEST = 3
_SHAS = ("sha", "short_sha", "short_sha_7")
_OUTSIDE = {
    "clusters": ("name", "nameNormalized", "server", "project", "metadata"),
    "scmProvider": (
        "organization",
        "repository",
        "repository_id",
        "url",
        "branch",
        "branchNormalized",
        "labels",
        *_SHAS,
    ),
    "pullRequest": (
        *("number", "title", "author", "labels", "branch", "branch_slug", "target_branch", "target_branch_slug"),
        *(f"head_{sha}" for sha in _SHAS),
    ),
}
"""The parameters of those that read something other than Git. A plugin may have any."""


def kind_of(generator: Spot) -> str:
    members = generator.value if isinstance(generator.value, dict) else {}
    return next((key for key, value in members.items() if key != "selector" and isinstance(value, dict)), "")


class Generators:
    """Those of one ApplicationSet."""

    def __init__(self, files_of: FilesOf, *, go: bool) -> None:
        self._go = go
        self._git = GitGenerators(files_of, go=go)
        self._made = 0

    def elements(self, generator: Spot, outer: Json, depth: int = 0) -> list[Element]:
        if not (kind := kind_of(generator)) or depth > _DEEPEST:
            return []
        found = list(islice(self._of_kind(kind, generator.at(kind), outer, depth), MOST_ELEMENTS + 1))
        self._made += len(found) + 1
        if len(found) > MOST_ELEMENTS or self._made > MOST_ELEMENTS * 2 * _DEEPEST:
            raise RefusedError(f"Its ApplicationSet generates more than {MOST_ELEMENTS:,} apps.")
        if (values := generator.at(kind, "values")).value:
            found = [
                replace(each, build=partial(self._with_values, each, values), parts=(*each.parts, values))
                for each in found
            ]
        if not (selector := generator.doc["selector"]):
            return found
        used = {*selector.mapping("matchLabels"), *(each.text("key") for each in selector.each("matchExpressions"))}

        def may_be_selected(element: Element) -> bool:
            labels = {key: as_text(value) for key, value in flattened(element.build(None, outer)).items()}
            unsure = (labels.get(key, labels.get(key.split(".")[0])) for key in used)
            return ANY_PARAMETER in labels or any(map(has_unknown, unsure)) or selects(selector, labels)

        return list(filter(may_be_selected, found))

    def _of_kind(self, kind: str, settings: Spot, outer: Json, depth: int) -> Iterator[Element]:
        if kind == "list":
            return self._listed(settings, outer)
        if kind == "git":
            return self._git.elements(settings, outer)
        if kind in ("matrix", "merge"):
            return (self._matrix if kind == "matrix" else self._merge)(settings, outer, depth + 1)
        parameters = {name: unknown(name) for name in _OUTSIDE.get(kind, [ANY_PARAMETER])}
        return iter([Element(lambda _, __: parameters, outside=(kind,))])

    def _with_values(self, element: Element, values: Spot, trial: Spot | None, outer: Json) -> Json:
        own = element.build(trial, outer)
        return own | self._shaped({"values": fill(values.given(trial), outer | own, go=self._go)})

    def _shaped(self, content: object) -> Json:
        return {} if not isinstance(content, dict) else content if self._go else flattened(content)

    def _listed(self, settings: Spot, outer: Json) -> Iterator[Element]:
        def written(spot: Spot, trial: Spot | None, outer: Json) -> object:
            return fill(spot.given(trial), outer, go=self._go) if outer else spot.given(trial)

        def element(item: Spot, trial: Spot | None, outer: Json) -> Json:
            return self._shaped(written(item, trial, outer))

        def in_text(trial: Spot | None, outer: Json) -> list[object]:
            items = parsed(str(written(text, trial, outer)))
            return items if isinstance(items, list) else []

        def element_in_text(index: int, trial: Spot | None, outer: Json) -> Json:
            return self._shaped(next(iter(in_text(trial, outer)[index:]), None))

        text = settings.at("elementsYaml")
        yield from (Element(partial(element, item), (item,)) for item in settings.at("elements").items())
        yield from (Element(partial(element_in_text, index), (text,)) for index in range(len(in_text(None, outer))))

    def _matrix(self, settings: Spot, outer: Json, depth: int) -> Iterator[Element]:
        def build(one: Element, other: Element, trial: Spot | None, outer: Json) -> Json:
            first = one.build(trial, outer)
            return dict(overlaid(other.build(trial, outer | first), first))

        if len(both := settings.at("generators").items()) == 2:
            for one in self.elements(both[0], outer, depth):
                for other in self.elements(both[1], outer | one.build(None, outer), depth):
                    yield one.joined(other, partial(build, one, other))

    def _merge(self, settings: Spot, outer: Json, depth: int) -> Iterator[Element]:
        def build(base: Element, over: Element, trial: Spot | None, outer: Json) -> Json:
            under, above = base.build(trial, outer), over.build(trial, outer)
            kept = {name: value for name, value in above.items() if name not in under or not has_unknown(value)}
            # A key stays unknown, so that the live app can show whether it is what was assumed.
            keys = {name: side[name] for name in names for side in (under, above) if has_unknown(side.get(name))}
            return dict(overlaid(under, kept)) | keys

        def key(element: Element) -> tuple[str, ...]:
            parameters = element.build(None, outer)
            values = (parameters.get(name, unknown(name) if element.outside else None) for name in names)
            return tuple(json.dumps(value, sort_keys=True, ensure_ascii=False).strip('"') for value in values)

        names = settings.doc.texts("mergeKeys")
        bases, *later = [self.elements(each, outer, depth) for each in settings.at("generators").items()] or [[]]
        for overrides in later:
            by_key = {key(each): each for each in overrides}
            unsure = {theirs: each for theirs, each in by_key.items() if any(map(has_unknown, theirs))}
            merged = []
            for base in bases:
                own = key(base)
                known = not any(map(has_unknown, own))
                over = by_key.get(own) if known else None
                merged.append(base.joined(over, partial(build, base, over)) if over else base)
                # Where a key is not in Git, each override may or may not apply. The live app tells which does.
                for theirs, each in (unsure if known else by_key).items():
                    if (assumed := _assumed(own, theirs)) is not None and len(merged) <= MOST_ELEMENTS:
                        joined = base.joined(each, partial(build, base, each))
                        merged.append(replace(joined, assumed={**joined.assumed, **assumed}))
            bases = merged
        yield from bases


def _assumed(one: tuple[str, ...], other: tuple[str, ...]) -> dict[str, str] | None:
    """What the unknowns must be for two merge keys to be equal. None if they cannot be."""
    assumed: dict[str, str] = {}
    for pair in zip(one, other, strict=True):
        known, pattern = sorted(pair, key=has_unknown)
        if (found := {} if has_unknown(known) else solve(pattern, known)) is None:
            return None
        assumed |= found
    return assumed
