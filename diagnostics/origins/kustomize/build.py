"""Gathers each kustomization's objects and transforms them, from the innermost base outwards."""

import re
from dataclasses import dataclass, field
from functools import partial

from diagnostics.origins.common.paths import resolve
from diagnostics.origins.common.places import YamlPlace, objects_in
from diagnostics.origins.kustomize.transformers.field_specs import DEFAULT_SPECS, FieldSpec, field_specs
from diagnostics.origins.kustomize.transformers.generators import absorb, generate
from diagnostics.origins.kustomize.transformers.pipeline import TransformerPipeline
from diagnostics.origins.kustomize.tree.loading import KustomizeTree
from diagnostics.origins.kustomize.tree.overrides import NO_OVERRIDES, NOWHERE, KustomizeOverrides
from diagnostics.origins.kustomize.tree.references import inline_documents, is_builtin, is_inline, is_remote
from diagnostics.origins.kustomize.tree.resources import BuiltObject
from diagnostics.origins.kustomize.tree.tracked_values import BuildStep, Role, Tracked, Writer

MOST_WORK = 300_000
"""Steps, each counted once for every object that it looks at."""
_STEP_WORK = 50
MOST_DEPTH = 50
CRD = "CustomResourceDefinition"
_KIND = re.compile(r"^kind: *(\S*)", re.M)


class BuildTooLargeError(Exception):
    """The build goes past `MOST_WORK`, or its kustomizations form a cycle."""


@dataclass
class _Gathered:
    objects: list[BuiltObject] = field(default_factory=list)
    configured: dict[str, list[FieldSpec]] = field(default_factory=dict)

    def configure(self, key: str, specs: list[FieldSpec]) -> None:
        self.configured[key] = list(dict.fromkeys([*self.configured.get(key, ()), *specs]))


@dataclass
class KustomizeBuild:
    """One run. It need not be right in all things, since each answer is compared with the real render."""

    tree: KustomizeTree
    with_crds: bool
    """They are most of many apps' text, and no other object depends on them."""
    assumed: dict[int, BuiltObject] = field(default_factory=dict)
    """Objects to take as coming from the entries of `unseen`, by their index."""
    unseen: list[YamlPlace] = field(default_factory=list)
    """The remote bases, charts and plugins whose objects are in no file here."""
    _order: int = 0
    _work: int = 0

    def run(self, folder: str, overrides: KustomizeOverrides) -> list[BuiltObject]:
        gathered = _Gathered()
        self._kustomize(folder, gathered, (), overrides)
        return gathered.objects

    def _kustomize(
        self, folder: str, into: _Gathered, above: tuple[str, ...], overrides: KustomizeOverrides = NO_OVERRIDES
    ) -> None:
        """A component gets the objects of the kustomization that names it; any other starts with none."""
        if folder in above or len(above) > MOST_DEPTH:
            raise BuildTooLargeError
        own, above = self.tree.kustomizations[folder], (*above, folder)
        for entry in (*own["resources"].each(), *own["bases"].each()):
            self._gather(folder, entry, into, above)
        for name in own.doc.texts("configurations"):
            for document in self.tree.documents(resolve(folder, name)) or ():
                for key in DEFAULT_SPECS:
                    into.configure(key, field_specs(document.doc[key]))
        self._generate(folder, own, into, above)
        entries = (*own["components"].each(), *overrides["components"].each())
        for component, entry in {resolve(folder, entry.doc.text()): entry for entry in entries}.items():
            if component in self.tree.kustomizations:
                self._kustomize(component, into, above)
            elif is_remote(entry.doc.text()):
                for each in into.objects:
                    each.doubtful = True
                self._note_unseen(entry, into)
        pipeline = TransformerPipeline(
            self.tree, folder, into.objects, into.configured, partial(self._next_order, into)
        )
        pipeline.run(own, overrides, self._plugins(folder, own["transformers"], above))

    def _gather(self, folder: str, entry: YamlPlace, into: _Gathered, above: tuple[str, ...]) -> None:
        path = None if is_remote(entry.doc.text()) else resolve(folder, entry.doc.text())
        if path in self.tree.kustomizations:
            base = _Gathered()
            self._kustomize(path, base, above)
            into.objects += base.objects
            for key, specs in base.configured.items():
                into.configure(key, specs)
        elif not self.with_crds and set(_KIND.findall(self.tree.texts.get(path or "", ""))) == {CRD}:
            return
        elif (documents := self.tree.documents(path)) is None:
            self._note_unseen(entry, into)
        else:
            step, manifests = BuildStep(self._next_order(into), Role.MANIFEST), objects_in(documents)
            into.objects += (BuiltObject(Tracked.at(Writer(manifest, step))) for manifest in manifests)

    def _generate(self, folder: str, own: YamlPlace, into: _Gathered, above: tuple[str, ...]) -> None:
        entries = [
            *(("ConfigMap", entry, own["generatorOptions"]) for entry in own["configMapGenerator"].each()),
            *(("Secret", entry, own["generatorOptions"]) for entry in own["secretGenerator"].each()),
            *(
                ("", chart, NOWHERE)
                for key in ("helmCharts", "helmChartInflationGenerator")
                for chart in own[key].each()
            ),
            *(
                (config.doc.text("kind").removesuffix("Generator") if is_builtin(config) else "", config, NOWHERE)
                for config in self._plugins(folder, own["generators"], above)
            ),
        ]
        for kind, entry, defaults in entries:
            if kind in ("ConfigMap", "Secret"):
                generated = generate(self.tree, folder, kind, entry, defaults, self._next_order(into))
                absorb(into.objects, generated, entry.doc.text("behavior"))
            else:
                self._note_unseen(entry, into)

    def _plugins(self, folder: str, entries: YamlPlace, above: tuple[str, ...]) -> list[YamlPlace]:
        """Their settings as they are written. An entry that cannot be read stands for itself."""
        found: list[YamlPlace] = []
        for entry in entries.each():
            if is_inline(entry):
                found += objects_in(inline_documents(entry) or []) or [entry]
                continue
            gathered = _Gathered()
            self._gather(folder, entry, gathered, above)
            found += [each.root.writers[-1].place for each in gathered.objects if each.root.writers] or [entry]
        return found

    def _note_unseen(self, entry: YamlPlace, into: _Gathered) -> None:
        if assumed := self.assumed.get(len(self.unseen)):
            into.objects.append(assumed)
        self.unseen.append(entry)
        self._next_order(into)

    def _next_order(self, gathered: _Gathered) -> int:
        self._order += 1
        self._work += len(gathered.objects) + _STEP_WORK
        if self._work > MOST_WORK:
            raise BuildTooLargeError
        return self._order
