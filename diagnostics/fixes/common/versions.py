"""The name by which people know a deploy: its chart's version or its image's tag, and else its revision."""

import re
from collections.abc import Iterable, Sequence

from diagnostics.model.diagnosis import ChangedValue
from diagnostics.model.doc import Doc
from diagnostics.text.words import cut, short
from diagnostics.views.differences import ObjectDiff
from diagnostics.views.revisions import short_revisions

_LONGEST = 40
_IMAGE_SETTING = re.compile(r"\.kustomize\.images$|[.\[]image\]?(\.value)?$", re.IGNORECASE)
_TAG_SETTING = re.compile(r"image\.?tag\]?(\.value)?$", re.IGNORECASE)
_NUMBERED = re.compile(r"v?\d+(\.\d+)+[\w.+-]*")


def chart_version(sources: Sequence[Doc], revisions: Sequence[str], instead_of: Sequence[str]) -> str:
    """That of the one chart whose version differs."""
    rows = zip(sources, revisions, instead_of, strict=False)
    return _only(new for source, new, old in rows if source.text("chart") and new != old)


def image_tag(diffs: Iterable[ObjectDiff]) -> str:
    """The one that all changed images go to."""
    changes = (c for item in diffs for c in item.changes if c.path.endswith(".image") and not c.hidden)
    return _only(tag for c in changes if c.live and (tag := tag_of(c.desired or "")) != tag_of(c.live))


def version_in_settings(changes: Iterable[ChangedValue]) -> str:
    """An image's tag or a Git tag that the Application itself is given."""
    found: list[str] = []
    for change in changes:
        if _IMAGE_SETTING.search(change.path):
            found += map(tag_of, set(change.after.split(", ")) - set(change.before.split(", ")))
        elif _TAG_SETTING.search(change.path) or (
            change.path.endswith(".targetRevision") and _NUMBERED.fullmatch(change.after)
        ):
            found.append(change.after)
    return _only(found)


def changed_revisions(revisions: Sequence[str], instead_of: Sequence[str]) -> str:
    """Those of the sources that differ, or all where none does."""
    differing = [new for new, old in zip(revisions, instead_of, strict=False) if new != old]
    return short_revisions(differing or list(revisions))


def tag_of(image: str) -> str:
    return image.partition("@")[0].rpartition("/")[2].partition(":")[2]


def _only(names: Iterable[str]) -> str:
    """Of several, none stands for the whole deploy."""
    distinct = set(names)
    return cut(short(distinct.pop()), _LONGEST) if len(distinct) == 1 else ""
