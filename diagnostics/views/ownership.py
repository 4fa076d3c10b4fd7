"""Who has written to one of the app's objects, and which of its fields no sync removes."""

import re
from dataclasses import dataclass

from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.views.differences import FieldChange, FieldManager, field_manager
from diagnostics.views.facts import Facts

_SERVER_SIDE = "ServerSideApply=true"


@dataclass(frozen=True)
class Leftover:
    """A part of a live object that Git does not hold, and that a sync leaves in place."""

    path: str
    writer: FieldManager | None
    beside: tuple[str, ...]
    """The keys, or the `[names]` of the items, that Git does hold in the same place."""
    leaves: tuple[FieldChange, ...]

    @property
    def short_path(self) -> str:
        return self.path.removeprefix("spec.template.spec.")

    @property
    def place(self) -> str:
        return without_items(self.path)


def without_items(path: str) -> str:
    """The same for all items of a list, however they are named or numbered."""
    return re.sub(r"\[[^\[\]]*\]", "[]", path)


def ownership_read(ref: ObjectRef) -> Read:
    return Read(topic=Topic.OWNERSHIP, target=ref.neighbour(ref.kind, ref.name, ref.group))


class Ownership:
    """A view of an object's field managers. It is empty where they could not be read."""

    def __init__(self, facts: Facts, ref: ObjectRef) -> None:
        with facts.optionally():
            self.doc = facts.doc(ownership_read(ref))
        options = facts.app.operation.doc.texts("operation.sync.syncOptions") or facts.app.sync_options
        self.server_side = self.doc.flag("serverSide") or _SERVER_SIDE in options
        self.origin = self.doc.mapping("origin")
        """The labels and annotations with which Helm and Flux mark what they deploy."""

    @property
    def writers(self) -> list[FieldManager]:
        """Other than Argo CD and those who only report a status, the latest first."""
        entries = sorted(self.doc.each("managers"), key=lambda entry: entry.text("time"), reverse=True)
        return [each for each in map(field_manager, entries) if not each.is_argo_cd and not each.subresource]

    @property
    def leftovers(self) -> list[Leftover]:
        return [
            Leftover(
                path=entry.text("path"),
                writer=min(map(field_manager, entry.each("managers")), key=lambda each: each.is_argo_cd, default=None),
                beside=tuple(entry.texts("beside")),
                leaves=tuple(
                    FieldChange(path=leaf.text("path"), live=leaf.text("shown"), desired=None)
                    for leaf in entry.each("leaves")
                ),
            )
            for entry in self.doc.each("leftovers")
            if not self._goes_with_a_sync(entry)
        ]

    def _goes_with_a_sync(self, entry: Doc) -> bool:
        """Client-side apply removes what it last applied, and server-side apply what it alone owns."""
        if not self.server_side:
            return entry.flag("lastApplied")
        owners = entry.each("managers")
        return bool(owners) and all(
            field_manager(each).is_argo_cd and each.text("operation") == "Apply" for each in owners
        )
