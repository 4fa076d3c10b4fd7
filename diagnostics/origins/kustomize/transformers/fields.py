"""The transformers that set a few fields of many objects: labels, annotations, names, namespace and replicas."""

from collections.abc import Sequence

from diagnostics.origins.common.places import YamlPlace
from diagnostics.origins.kustomize.transformers.field_specs import FieldSpec, fields_of
from diagnostics.origins.kustomize.tree.resources import BuiltObject
from diagnostics.origins.kustomize.tree.tracked_values import BuildStep, Role, Writer

Objects = Sequence[BuiltObject]
Specs = Sequence[FieldSpec]

_NEVER_RENAMED = ("CustomResourceDefinition", "APIService", "Namespace")


def set_pairs(objects: Objects, pairs: Sequence[YamlPlace], specs: Specs, step: BuildStep) -> None:
    """Labels or annotations."""
    for target in objects if pairs else ():
        for marks in fields_of(target, specs, {}):
            for pair in pairs if marks.is_map else ():
                marks.ensure(str(pair.key)).set(pair.value, Writer(pair, step))


def set_namespace(objects: Objects, writer: Writer, specs: Specs, *, unset_only: bool = False) -> None:
    """A cluster-scoped object gets one too, which does no harm: the rendered one has no such field to ask for."""
    for target in objects if writer.place.value else ():
        target.keep_id()
        fields = fields_of(target, [FieldSpec("metadata/namespace", create=True), *specs])
        if target.id.kind.endswith("RoleBinding") and (subjects := target.root.get("subjects")):
            fields += [each.ensure("namespace") for each in subjects.items if each.text("name") == "default"]
        for each in fields:
            if not unset_only or not each.value:
                each.set(writer.place.value, writer)


def add_affix(objects: Objects, writer: Writer, specs: Specs, *, in_front: bool) -> None:
    affix = writer.place.doc.text()
    for target in objects if affix else ():
        if target.ids[0].kind not in _NEVER_RENAMED:
            target.keep_id()
            for each in fields_of(target, specs, ""):
                each.set(affix + each.text() if in_front else each.text() + affix, writer)


def set_replicas(objects: Objects, entry: YamlPlace, specs: Specs, order: int) -> None:
    named = [target for target in objects if entry.doc.text("name") in (each.name for each in target.ids)]
    fields = [each for target in named for each in fields_of(target, specs)]
    for each in fields:
        each.set(entry.doc.number("count"), Writer(entry["count"], BuildStep(order, Role.SPELLS_OUT, len(fields) == 1)))
