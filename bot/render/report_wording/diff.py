"""The words of `diff`."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from diagnostics.text.words import code, code_list, count, cut, sentences
from diagnostics.views.differences import FieldChange, ObjectDiff

_MOST_NAMES = 50
_ON_ONE_SIDE = {
    "create": ("only in Git", "in Git, but not in the cluster"),
    "prune": ("only in the cluster", "in the cluster, but no longer in Git"),
}
"""By a sync's action: the words for a gist, and those for a sentence."""


class ChangedFields(NamedTuple):
    """One object's fields, as lines with `-` and `+`."""

    title: str
    lines: list[str]
    omitted: str


def gist(item: ObjectDiff) -> str:
    if item.changes:
        return f"• {code(item.ref)}: {code_list((each.short_path for each in item.changes), 1)}"
    return sentences(f"• {code(item.ref)}", f"is {_ON_ONE_SIDE[item.action][0]}" if item.action in _ON_ONE_SIDE else "")


def whole_diff(app_name: str) -> str:
    return f"`argocd app diff {app_name}` shows them all."


def legend(items: Sequence[ObjectDiff], app_name: str) -> str:
    changes = [change for item in items for change in item.changes]
    return sentences(
        "`-` is the cluster, `+` is Git." if any(each.live != each.desired for each in changes) else "",
        f"Values that could be secret are hidden: {whole_diff(app_name)}" * any(each.hidden for each in changes),
    )


def whole_objects(objects: Sequence[ObjectDiff]) -> list[str]:
    """Of those without fields to show: one sentence for all of which the same is true."""
    items, said = [item for item in objects if not item.changes], []
    for action in dict.fromkeys(item.action for item in items):
        refs = [item.ref for item in items if item.action == action]
        state = _ON_ONE_SIDE[action][1] if action in _ON_ONE_SIDE else "different in a way that I cannot show"
        said.append(f"{code_list(refs, _MOST_NAMES)} {'is' if len(refs) == 1 else 'are'} {state}.")
    return said


def changed_fields(item: ObjectDiff, now: datetime) -> ChangedFields:
    origins = [_origin(change, now) for change in item.changes]
    shared = origins[0] if len(set(origins)) == 1 else ""
    lines = []
    for change, origin in zip(item.changes, origins, strict=True):
        if change.live == change.desired:
            lines.append(f"{change.short_path}: differs in a hidden value")
        else:
            lines.append(change.short_path)
            for sign, value in (("-", change.live), ("+", change.desired)):
                lines += [f"{sign} {line}" for line in cut(value, 600).split("\n")] if value is not None else []
        lines += [f"  {origin.replace('`', '')}"] if origin and not shared else []
    omitted = f"and {count(item.omitted, 'more field')}" if item.omitted else ""
    return ChangedFields(sentences(code(item.ref), shared), lines, omitted)


def _origin(change: FieldChange, now: datetime) -> str:
    """That Argo CD wrote the live value goes without saying."""
    writer = change.writer if change.live is not None else None
    written = f"live value by {writer.described(now)}" if writer and not writer.is_argo_cd else ""
    remarks = "; ".join(filter(None, ("changed in Git" if change.changed_in_git else "", written)))
    return f"({remarks})" if remarks else ""
