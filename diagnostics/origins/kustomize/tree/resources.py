"""An object during a build, and the ways in which a kustomization picks objects."""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from diagnostics.model.doc import Doc
from diagnostics.origins.kustomize.tree.tracked_values import Tracked

_MOST_BACKTRACKING = 1_000_000
_LONGEST_SELECTOR = 1000
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_REQUIREMENT = re.compile(r"(!?)\s*([\w./-]+)\s*(?:(==|=|!=)\s*([^,\s]*)|(in|notin)\s*\(([^()]*)\))?")


class CannotFollowError(Exception):
    """A step does something that is not followed here, or that Kustomize itself refuses."""


class ResourceId(NamedTuple):
    """What an object is called at some point of the build."""

    kind: str
    name: str
    namespace: str

    @property
    def effective_namespace(self) -> str:
        return self.namespace or "default"


@dataclass(eq=False)
class BuiltObject:
    """One object on its way through the build."""

    root: Tracked
    earlier_ids: list[ResourceId] = field(default_factory=list)
    hashed: bool = False
    """Its rendered name ends in a hash of its content."""
    assumed: bool = False
    """It comes from a remote base or a chart, so the rendered object stands in for it."""
    doubtful: bool = False
    """A step that is not followed may have changed it."""

    @property
    def id(self) -> ResourceId:
        return ResourceId(self.root.text("kind"), *(self.root.text("metadata", key) for key in ("name", "namespace")))

    @property
    def ids(self) -> list[ResourceId]:
        """The original first."""
        return [*self.earlier_ids, self.id]

    @property
    def group(self) -> str:
        return self.root.text("apiVersion").rpartition("/")[0]

    @property
    def head(self) -> Doc:
        metadata = {key: self.root.text("metadata", key) for key in ("name", "generateName", "namespace")}
        return Doc({"apiVersion": self.root.text("apiVersion"), "kind": self.root.text("kind"), "metadata": metadata})

    def keep_id(self) -> None:
        """Before a step that may rename it, since later ones may still use the old name."""
        if self.earlier_ids[-1:] != [self.id]:
            self.earlier_ids.append(self.id)

    def is_called(self, rendered_name: str) -> bool:
        name = self.id.name
        return rendered_name[:-10] == f"{name}-" if self.hashed else rendered_name == name

    def is_selected(self, selector: Doc, *, by_any_id: bool = False) -> bool:
        """By a `target`. A patch knows the first and the present name; a replacement knows all."""
        ids = self.ids if by_any_id else [self.ids[0], self.id]
        version = self.root.text("apiVersion").rpartition("/")[2]
        choices = {
            "kind": [self.id.kind],
            "name": [each.name for each in ids],
            "group": [self.group],
            "version": [version],
            "namespace": [each.effective_namespace for each in ids],
        }
        named = all(
            any(matches_whole(pattern, text) for text in texts)
            for key, texts in choices.items()
            if (pattern := selector.text(key))
        )
        return named and self.has_marks(selector)

    def has_marks(self, selector: Doc) -> bool:
        marks = (("labelSelector", "labels"), ("annotationSelector", "annotations"))
        return all(_holds(selector.text(key), self.root.get("metadata", part)) for key, part in marks)


def by_id(objects: list[BuiltObject], wanted: ResourceId, group: str) -> BuiltObject | None:
    """The one that has or had this id. The namespace only tells several apart, since a cluster-scoped kind has none."""
    named = [each for each in objects if any(old[:2] == wanted[:2] for old in each.ids) and each.group == group]
    if len(named) > 1:
        namespace = wanted.effective_namespace
        named = [
            each for each in named if (*wanted[:2], namespace) in [(*i[:2], i.effective_namespace) for i in each.ids]
        ]
    return named[0] if len(named) == 1 else None


def matches_whole(pattern: str, text: str) -> bool:
    """Go's expressions never backtrack. Python's do, so one that could take long is not run."""
    if pattern == text:
        return True
    repeats, choices = (sum(map(pattern.count, signs)) for signs in ("*+{", "?"))
    branches = math.prod(piece.count("|") + 1 for piece in re.split(r"[()]", pattern))
    too_long = len(pattern) > _LONGEST_SELECTOR or _REPEATED_GROUP.search(pattern)
    if too_long or (len(text) + 1) ** repeats * 2**choices * branches > _MOST_BACKTRACKING:
        if "(" in pattern or "|" not in pattern or "[" in pattern or too_long:
            raise CannotFollowError
        return any(matches_whole(choice, text) for choice in pattern.split("|"))
    try:
        return bool(re.fullmatch(pattern, text))
    except (re.error, OverflowError, RecursionError):
        raise CannotFollowError from None


def _holds(selector: str, marks: Tracked | None) -> bool:
    if len(selector) > _LONGEST_SELECTOR:
        raise CannotFollowError
    for negated, key, operator, value, set_operator, values in _REQUIREMENT.findall(selector):
        own = marks.text(key) if marks and key in marks.members else None
        allowed = [each.strip() for each in values.split(",")] if set_operator else [value]
        found = own in allowed if operator or set_operator else own is not None
        if found == bool(negated or operator == "!=" or set_operator == "notin"):
            return False
    return True
