"""Finds a rendered object among those of a build."""

from dataclasses import dataclass, replace

from diagnostics.model.doc import Doc
from diagnostics.origins.common.objects import find_object
from diagnostics.origins.common.places import YamlPlace
from diagnostics.origins.common.source_settings import effective_settings
from diagnostics.origins.kustomize.build import CRD, BuildTooLargeError, KustomizeBuild
from diagnostics.origins.kustomize.tree.loading import KustomizeTree
from diagnostics.origins.kustomize.tree.overrides import KustomizeOverrides
from diagnostics.origins.kustomize.tree.resources import BuiltObject
from diagnostics.origins.kustomize.tree.tracked_values import Tracked
from diagnostics.origins.model import AppSource, AppSources
from diagnostics.text.yaml.values import updated

MOST_UNSEEN = 8
_ANY_NAME = "\0"


@dataclass(frozen=True)
class Overlay:
    """The kustomization that an app's source points at."""

    app: AppSources
    tree: KustomizeTree
    folder: str
    source: AppSource
    overrides: KustomizeOverrides

    def after(self, texts: dict[str, str]) -> "Overlay":
        """With these files edited, which may be its `.argocd-source` files."""
        tree = self.tree.with_texts(texts)
        settings = effective_settings(self.app, self.source, tree.texts)
        return replace(self, tree=tree, overrides=KustomizeOverrides(settings))


@dataclass(frozen=True)
class LocatedObject:
    """A rendered object, as a build made it."""

    overlay: Overlay
    rendered: Doc
    objects: list[BuiltObject]
    target: BuiltObject
    unseen: list[YamlPlace]
    assumption: tuple[int, str] | None = None
    """For an object that is in no file: the entry of `unseen` that it is taken to come from, and its name there."""

    def after(self, texts: dict[str, str]) -> "LocatedObject | None":
        """With these files edited."""
        try:
            return _build(self.overlay.after(texts), self.rendered, self.assumption)[0]
        except BuildTooLargeError:
            return None


def locate(overlay: Overlay, rendered: Doc) -> list[LocatedObject]:
    """One if a file holds the object. Else one for each remote base or chart that may make it."""
    try:
        found, build = _build(overlay, rendered, None)
        if found or len(build.unseen) > MOST_UNSEEN:
            return [found] if found else []
        names = ((index, _inner_name(overlay, rendered, index)) for index in range(len(build.unseen)))
        return [found for index, name in names if name and (found := _build(overlay, rendered, (index, name))[0])]
    except BuildTooLargeError:
        return []


def _build(
    overlay: Overlay, rendered: Doc, assumption: tuple[int, str] | None
) -> tuple[LocatedObject | None, KustomizeBuild]:
    assumed = {assumption[0]: _stand_in(rendered, assumption[1])} if assumption else {}
    build = KustomizeBuild(overlay.tree, rendered.text("kind") == CRD, assumed)
    objects = build.run(overlay.folder, overlay.overrides)
    name = rendered.text("metadata.name")
    heads = {each: each.head for each in objects}
    for each in (each for each in objects if each.hashed and each.is_called(name)):
        heads[each].value["metadata"]["name"] = name
    target = find_object(overlay.app, rendered, objects, heads.__getitem__)
    return LocatedObject(overlay, rendered, objects, target, build.unseen, assumption) if target else None, build


def _inner_name(overlay: Overlay, rendered: Doc, index: int) -> str:
    """Without the prefixes and suffixes that it gets on its way out. Empty if it lacks them."""
    probe = _stand_in(rendered, _ANY_NAME)
    KustomizeBuild(overlay.tree, rendered.text("kind") == CRD, {index: probe}).run(overlay.folder, overlay.overrides)
    prefix, _, suffix = probe.id.name.partition(_ANY_NAME)
    name = rendered.text("metadata.name")
    return name[len(prefix) : len(name) - len(suffix)] if name.startswith(prefix) and name.endswith(suffix) else ""


def _stand_in(rendered: Doc, name: str) -> BuiltObject:
    return BuiltObject(Tracked(updated(rendered.value, ("metadata", "name"), lambda _: name)), assumed=True)
