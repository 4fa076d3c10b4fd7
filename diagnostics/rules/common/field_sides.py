"""A field's two values, as evidence."""

from diagnostics.views.differences import FieldChange


def side_by_side(field: FieldChange) -> str:
    sides = (("cluster:", field.live), ("Git:    ", field.desired))
    return "\n".join(f"{side} {'(absent)' if value is None else value or '(empty)'}" for side, value in sides)
