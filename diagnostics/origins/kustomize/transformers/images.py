"""The `images` of a kustomization, and those that an Application puts in their place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from diagnostics.origins.common.places import YamlPlace
from diagnostics.origins.kustomize.transformers.field_specs import FieldSpec, fields_of
from diagnostics.origins.kustomize.tree.resources import BuiltObject, matches_whole
from diagnostics.origins.kustomize.tree.tracked_values import BuildStep, Tracked, Writer

_KEYS = {"tag": "newTag", "digest": "digest", "name": "newName", "suffix": "tagSuffix"}
_CONTAINER_LISTS = ("containers", "initContainers")


@dataclass(frozen=True)
class ImageRule:
    """One entry of `images`."""

    name: str
    parts: dict[str, tuple[str, YamlPlace]]
    """The new `tag`, `digest` or `name`, or a `suffix` for the tag, each with where it is written."""


def split_image(image: str) -> dict[str, str]:
    """In the order in which they are at fault most often."""
    rest, _, digest = image.partition("@")
    name, colon, tag = rest.rpartition(":")
    has_tag = colon and "/" not in tag
    return {"tag": tag if has_tag else "", "digest": digest, "name": name if has_tag else rest}


def image_rule(entry: YamlPlace) -> ImageRule:
    parts = {part: (text, entry[key]) for part, key in _KEYS.items() if (text := entry[key].doc.text())}
    return ImageRule(entry.doc.text("name"), parts)


def overridden(rules: list[ImageRule], overrides: Sequence[YamlPlace]) -> list[ImageRule]:
    """As `kustomize edit set image` leaves them. It replaces an entry whole, but for the parts given as `*`."""
    if not overrides:
        return rules
    own = {rule.name: rule for rule in reversed(rules)}
    by_name = dict(own)
    for override in overrides:
        old_name, renames, image = override.doc.text().rpartition("=")
        given = split_image(image)
        name = old_name if renames else given.pop("name")
        kept = own[name].parts if name in own else {}
        parts = {part: kept.get(part) if text == "*" else (text, override) for part, text in given.items() if text}
        by_name[name] = ImageRule(name, {part: found for part, found in parts.items() if found})
    return [by_name[name] for name in sorted(by_name)]


def image_override(override: YamlPlace, image: str) -> str:
    """That entry of an Application's `images`, changed to give this image."""
    old_name, renames, old_image = override.doc.text().rpartition("=")
    name = old_name if renames else split_image(old_image)["name"]
    return f"{name}={image}" if renames or name != split_image(image)["name"] else image


def set_images(objects: Sequence[BuiltObject], rule: ImageRule, specs: Sequence[FieldSpec], step: BuildStep) -> None:
    for target in objects:
        if target.id.kind != "CustomResourceDefinition":
            for image in dict.fromkeys([*_container_images(target.root), *fields_of(target, specs)]):
                if image.text() and _applies(rule, image, target.assumed):
                    _set_image(image, rule, step)


def _applies(rule: ImageRule, image: Tracked, assumed: bool) -> bool:
    parts = split_image(image.text())
    # The rendered image has its new name already.
    if assumed and not image.writers and rule.parts.get("name", ("",))[0] == parts["name"]:
        return True
    return any(matches_whole(rule.name, text) for text in (parts["name"], image.text().partition("@")[0], image.text()))


def _set_image(image: Tracked, rule: ImageRule, step: BuildStep) -> None:
    texts = split_image(image.text())
    writers = image.parts or dict.fromkeys(texts, image.writers[0] if image.writers else None)
    new = {part: (text, Writer(place, step)) for part, (text, place) in rule.parts.items()}
    if (suffix := new.pop("suffix", None)) and not new.keys() & {"tag", "digest"}:
        new["tag"] = (texts["tag"] + suffix[0], suffix[1])
    if new.keys() & {"tag", "digest"}:
        texts |= {"tag": "", "digest": ""}
    for part, (text, writer) in new.items():
        texts[part], writers[part] = text, writer
    value = texts["name"] + "".join(sign + texts[part] for sign, part in ((":", "tag"), ("@", "digest")) if texts[part])
    winners = [winner for part, text in texts.items() if text and (winner := writers[part])]
    image.set(value, *winners)
    image.parts = {part: writers[part] if text else None for part, text in texts.items()}


def _container_images(value: Tracked) -> Iterator[Tracked]:
    if not _has_containers(value.value):
        return
    for key, member in value.members.items():
        if key in _CONTAINER_LISTS:
            yield from filter(None, (item.get("image") for item in member.items))
        else:
            yield from _container_images(member)
    for item in value.items:
        yield from _container_images(item)


def _has_containers(value: Any) -> bool:
    if isinstance(value, dict):
        return any(key in _CONTAINER_LISTS or _has_containers(member) for key, member in value.items())
    return isinstance(value, list) and any(map(_has_containers, value))
