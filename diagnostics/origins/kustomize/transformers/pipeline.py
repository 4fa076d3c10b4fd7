"""Runs one kustomization's transformers on the objects that it has gathered."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from diagnostics.origins.common.paths import resolve
from diagnostics.origins.common.places import YamlPlace, objects_in
from diagnostics.origins.kustomize.transformers import fields, images
from diagnostics.origins.kustomize.transformers.field_specs import DEFAULT_SPECS, FieldSpec, field_specs
from diagnostics.origins.kustomize.transformers.json_patch import apply_json_patch
from diagnostics.origins.kustomize.transformers.merge_patch import apply_merge_patch
from diagnostics.origins.kustomize.transformers.replacements import apply_replacement
from diagnostics.origins.kustomize.tree.loading import KustomizeTree
from diagnostics.origins.kustomize.tree.overrides import KustomizeOverrides
from diagnostics.origins.kustomize.tree.references import inline_documents, is_builtin
from diagnostics.origins.kustomize.tree.resources import BuiltObject, CannotFollowError, ResourceId, by_id
from diagnostics.origins.kustomize.tree.tracked_values import BuildStep, Role, Writer

Action = Callable[[], None]


@dataclass
class TransformerPipeline:
    """Changes `objects` in place."""

    tree: KustomizeTree
    folder: str
    objects: list[BuiltObject]
    configured: dict[str, list[FieldSpec]]
    next_order: Callable[[], int]

    def run(self, own: YamlPlace, overrides: KustomizeOverrides, plugins: Sequence[YamlPlace]) -> None:
        """Argo CD writes the Application's `overrides` into the kustomization, so they keep each step's place."""
        actions: list[Action] = [*self._builtin(own, overrides), *(partial(self._plugin, config) for config in plugins)]
        for action in actions:
            try:
                action()
            except CannotFollowError:
                for each in self.objects:
                    each.doubtful = True

    def _builtin(self, own: YamlPlace, overrides: KustomizeOverrides) -> Iterator[Action]:
        def either(key: str) -> Writer:
            return Writer(overrides[key] if overrides[key].value else own[key], self._step())

        for entry in own["patchesStrategicMerge"].each():
            yield partial(self._patch, entry, self.tree.documents_of(self.folder, entry))
        for entry in (*own["patches"].each(), *overrides["patches"].each()):
            yield partial(self._patch, entry, self._patch_documents(entry))
        yield lambda: fields.set_namespace(self.objects, either("namespace"), self._specs("namespace"))
        yield lambda: fields.add_affix(self.objects, either("namePrefix"), self._specs("namePrefix"), in_front=True)
        yield lambda: fields.add_affix(self.objects, either("nameSuffix"), self._specs("nameSuffix"), in_front=False)
        for entry in own["labels"].each():
            reach = _label_reach(entry.doc.flag("includeSelectors"), entry.doc.flag("includeTemplates"))
            yield partial(self._pairs, entry["pairs"].each(), [*self._specs(reach), *field_specs(entry.doc["fields"])])
        reach = _label_reach(not overrides["labelWithoutSelector"].value, overrides["labelIncludeTemplates"].doc.flag())
        labels = [(own["commonLabels"].each(), "commonLabels"), (overrides.pairs("commonLabels"), reach)]
        for pairs, key in labels if reach == "commonLabels" else labels[::-1]:
            yield partial(self._pairs, pairs, self._specs(key))
        annotations = [*own["commonAnnotations"].each(), *overrides.pairs("commonAnnotations")]
        yield partial(self._pairs, annotations, self._specs("commonAnnotations"))
        for entry in own["patchesJson6902"].each():
            yield partial(self._patch, entry, self._patch_documents(entry))
        for entry in (*own["replicas"].each(), *overrides["replicas"].each()):
            yield partial(self._replicas, entry, self._specs("replicas"))
        rules = [images.image_rule(entry) for entry in (*own["images"].each(), *own["imageTags"].each())]
        for rule in images.overridden(rules, overrides["images"].each()):
            yield partial(self._images, rule, self._specs("images"))
        for entry in own["replacements"].each():
            yield partial(self._replacements, entry)

    def _plugin(self, config: YamlPlace) -> None:
        """A built-in transformer that is listed under `transformers`."""
        specs = field_specs(config.doc["fieldSpecs"])
        match config.doc.text("kind").removesuffix("Transformer") if is_builtin(config) else "":
            case "Patch" | "PatchJson6902":
                self._patch(config, self._patch_documents(config))
            case "PatchStrategicMerge":
                for entry in config["paths"].each():
                    self._patch(entry, self.tree.documents_of(self.folder, entry))
                self._patch(config, inline_documents(config["patches"]))
            case "Namespace":
                writer = Writer(config["metadata"]["namespace"], self._step())
                fields.set_namespace(self.objects, writer, specs, unset_only=config.doc.flag("unsetOnly"))
            case "Prefix" | "Suffix" | "PrefixSuffix":
                for key in ("prefix", "suffix"):
                    fields.add_affix(self.objects, Writer(config[key], self._step()), specs, in_front=key == "prefix")
            case "Label" | "Annotations":
                self._pairs(config["labels"].each() or config["annotations"].each(), specs)
            case "ReplicaCount":
                self._replicas(config["replica"], specs)
            case "ImageTag":
                self._images(images.image_rule(config["imageTag"]), specs)
            case "Replacement":
                for entry in config["replacements"].each():
                    self._replacements(entry)
            case _:
                raise CannotFollowError

    def _patch_documents(self, entry: YamlPlace) -> list[YamlPlace] | None:
        if path := entry.doc.text("path") or entry.doc.text():
            return self.tree.documents(resolve(self.folder, path))
        return inline_documents(entry["patch"] if entry["patch"].value else entry["jsonOp"])

    def _patch(self, entry: YamlPlace, documents: list[YamlPlace] | None) -> None:
        if documents is None:
            raise CannotFollowError
        selector = entry.doc["target"]
        selected = [each for each in self.objects if each.is_selected(selector)] if selector.value is not None else None
        custom_schema = any(each.doc["openapi.path"] for each in self.tree.kustomizations.values())
        for patch in (each for document in documents for each in objects_in([document]) or [document]):
            targets = self._named_by(patch) if selected is None else selected
            is_json = isinstance(patch.value, list)
            step = BuildStep(self.next_order(), Role.SPELLS_OUT if is_json else Role.MERGE_PATCH, len(targets) == 1)
            for target in targets:
                try:
                    if is_json:
                        apply_json_patch(target, patch, step)
                    elif not apply_merge_patch(
                        target, Writer(patch, step), entry["options"], custom_schema=custom_schema
                    ):
                        self.objects[:] = [each for each in self.objects if each is not target]
                except CannotFollowError:
                    target.doubtful = True

    def _named_by(self, patch: YamlPlace) -> list[BuiltObject]:
        wanted = ResourceId(*(patch.doc.text(path) for path in ("kind", "metadata.name", "metadata.namespace")))
        found = by_id(self.objects, wanted, patch.doc.text("apiVersion").rpartition("/")[0])
        return [found] if found else []

    def _replacements(self, entry: YamlPlace) -> None:
        path = entry.doc.text("path")
        if (documents := self.tree.documents(resolve(self.folder, path)) if path else [entry]) is None:
            raise CannotFollowError
        for document in documents:
            for replacement in document.each() if isinstance(document.value, list) else [document]:
                apply_replacement(self.objects, replacement, self._step())

    def _pairs(self, pairs: list[YamlPlace], specs: list[FieldSpec]) -> None:
        fields.set_pairs(self.objects, pairs, specs, self._step())

    def _replicas(self, entry: YamlPlace, specs: list[FieldSpec]) -> None:
        fields.set_replicas(self.objects, entry, specs, self.next_order())

    def _images(self, rule: images.ImageRule, specs: list[FieldSpec]) -> None:
        images.set_images(self.objects, rule, specs, self._step())

    def _specs(self, key: str) -> list[FieldSpec]:
        return [*DEFAULT_SPECS[key], *self.configured.get(key, ())]

    def _step(self) -> BuildStep:
        return BuildStep(self.next_order(), Role.CONTRIBUTES)


def _label_reach(selectors: bool, templates: bool) -> str:
    return "commonLabels" if selectors else "templateLabels" if templates else "labels"
