"""Whether the values of a changed field may be shown."""

import json
from typing import TYPE_CHECKING, Any

from diagnostics.identity import ObjectRef
from diagnostics.redaction.allow_list import is_harmless_value

if TYPE_CHECKING:
    from diagnostics.views.differences import FieldChange

__all__ = ["is_harmless", "is_harmless_value"]


def is_harmless(ref: ObjectRef, change: "FieldChange") -> bool:
    """Whether both of its values are on the allow-list."""
    return all(is_harmless_value(ref.kind, change.path, _parsed(side)) for side in (change.live, change.desired))


def _parsed(side: str | None) -> Any:
    """A change holds a list or a map as JSON."""
    try:
        return json.loads(side) if side and side[0] in "[{" else side
    except (ValueError, RecursionError):
        return side
