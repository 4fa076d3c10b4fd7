"""The versions in which two deploys differ: a chart's, a Git tag, and the tags of images."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from diagnostics.analysis.changed_values import changed_settings, changed_values, changes_between, moves_the_target
from diagnostics.model.base import Model
from diagnostics.model.diagnosis import ChangedValue
from diagnostics.model.doc import Doc
from diagnostics.text.words import short
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of, sources_of

_RELEASE = re.compile(r"v?\d+(?:\.\d+)+(?:[+-][\w.+-]+)?")
_IMAGE = re.compile(r"\.(?:image|imageName|package|kustomize\.images)$")
_TAG = re.compile(r"(?:([\w-]+)\.)?(?:image\.(?:tag|digest)|imageTag)$")
_PARAMETER = re.compile(r".*\.parameters\[(.*)\]\.value|.*\.valuesObject\.(.*)")


class Version(Model):
    """The version of a chart or an image. Both parts are foreign text."""

    name: str
    """Empty where only a tag is known."""
    tag: str


class VersionChange(NamedTuple):
    """A version that one deploy changes from another. `before` is empty for one that is new."""

    name: str
    before: str
    after: str


def changed_versions(facts: Facts, earlier: Doc, later: Doc, *, render: bool = True) -> list[VersionChange]:
    """Of two history entries or sync results. Unless `render` is off, it asks for their `change_read`."""
    values = values_changed_between(facts, earlier, later) if render else changed_settings(earlier, later)
    found = [*_between(pinned_versions(earlier), pinned_versions(later))]
    for value in values:
        found += _between(_set_at(value.path, value.before), _set_at(value.path, value.after))
    # One release often moves a chart, its image and a Helm parameter alike.
    distinct: dict[tuple[str, str], VersionChange] = {}
    for change in found:
        distinct.setdefault((change.before, change.after), change)
    return list(distinct.values())


def values_changed_between(facts: Facts, earlier: Doc, later: Doc) -> list[ChangedValue]:
    """Those of the two deploys' manifests, where they can be rendered, and then those of their settings."""
    rendered = None
    if _can_compare_renders(facts, earlier, later):
        with facts.optionally():
            rendered = changes_between(facts, revisions_of(earlier), revisions_of(later), hooks=False)
    return [*changed_values(rendered or ()), *changed_settings(earlier, later)]


def _can_compare_renders(facts: Facts, earlier: Doc, later: Doc) -> bool:
    """Argo CD renders an old revision with today's settings, which shows what ran only if those were the same."""
    before, after = revisions_of(earlier), revisions_of(later)
    if before == after or not len(before) == len(after) == len(facts.app.sources) or facts.app.is_hydrated:
        return False
    today = facts.app.source_settings
    return all(moves_the_target(value) for deploy in (earlier, later) for value in changed_settings(deploy, today))


def pinned_versions(deploy: Doc) -> list[Version]:
    """Those that its record holds: each chart's, and a revision that is named like a release."""
    found = []
    for source, revision in zip(sources_of(deploy), revisions_of(deploy), strict=False):
        if source["chart"]:
            found.append(Version(name=source.text("chart"), tag=revision))
        elif _RELEASE.fullmatch(target := source.text("targetRevision")):
            found.append(Version(name="", tag=target))
    return found


def image_versions(images: Iterable[str]) -> list[Version]:
    """Each by the last part of its name. One with no tag goes by its digest."""
    found = []
    for image in images:
        # Kustomize writes `OLD=NEW:TAG`.
        named, _, digest = image.rpartition("=")[2].partition("@")
        name, _, tag = named.rpartition("/")[2].partition(":")
        found += [Version(name=name, tag=tag or short(digest))] if tag or digest else []
    return found


def _set_at(path: str, text: str) -> list[Version]:
    key = _PARAMETER.sub(r".\1\2", path)
    if _IMAGE.search(key):
        return image_versions(text.split(", "))
    tag = _TAG.search(key)
    return [Version(name=tag[1] or "", tag=short(text))] if tag and text else []


def _between(earlier: list[Version], later: list[Version]) -> Iterator[VersionChange]:
    old, new = ({each.name: each.tag for each in side} for side in (earlier, later))
    return (VersionChange(name, old.get(name, ""), tag) for name, tag in new.items() if tag != old.get(name))
