"""What the causes of this family share: how they name a field, and which finding comes first."""

from collections.abc import Sequence

from diagnostics.analysis.blame import bringing
from diagnostics.analysis.linking import faults_among
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.text.words import code, code_list
from diagnostics.views.differences import FieldChange, ObjectDiff


def fields_of(item: ObjectDiff) -> str:
    """Such as "`spec.replicas` of `Deployment/web`"."""
    names = code_list((change.short_path for change in item.changes), 2)
    return f"{names} of {code(item.ref)}" if names else code(item.ref)


def both_values(item: ObjectDiff) -> str:
    """Of its first field, unless they are hidden."""
    change = next(iter(item.changes), None)
    if change is None or change.hidden:
        return ""
    git, live = (code(side, 80) if side else "no value" for side in _differing_parts(change))
    return f"Git has {git}, and the cluster has {live}."


def _differing_parts(change: FieldChange) -> tuple[str, str]:
    git, live = change.desired or "", change.live or ""
    if change.path.endswith("image") and git.rpartition("/")[0] == live.rpartition("/")[0]:
        return git.rpartition("/")[2], live.rpartition("/")[2]
    return git, live


def differences(items: Sequence[ObjectDiff], source: str = "What is not live") -> Evidence:
    lines = [
        line
        for item in items
        for line in [f"{item.ref} {each.path}: {each.live} -> {each.desired}" for each in item.changes[:5]]
        or [str(item.ref)]
    ]
    return Evidence(source=source, text="\n".join(lines[:20]))


def would_fix(items: Sequence[ObjectDiff], found: Sequence[Cause]) -> bool:
    """Whether the change that is not live touches the very thing that fails."""
    return any(bringing(cause, list(items)) for cause in found if not cause.harmless)


def is_well(found: Sequence[Cause]) -> bool:
    return not faults_among(found)
