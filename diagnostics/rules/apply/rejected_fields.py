"""Which changes to a manifest would explain why Kubernetes rejects some of its fields.

It accepted the manifest before, and judges nothing else, so such a change needs no other tie to the fault.
"""

import re
from collections.abc import Iterator, Sequence

from diagnostics.model.diagnosis import Culprit

_OVER_THE_LIMIT = re.compile(r"must be (?:less than or )?equal to ([\w./-]{1,320}) limit")
_ITEM = re.compile(r"\[[^\]]*\]")
_NAMED_CONTAINER = re.compile(r"[cC]ontainers\[[a-z][a-z0-9-]*\]")


def rejection_culprits(fields: Sequence[str], reason: str) -> tuple[Culprit, ...]:
    if found := _OVER_THE_LIMIT.search(reason):
        amount = re.escape(found[1])
        raised = Culprit(path=rf"\.requests\.{amount}$", moved="up", tie="always")
        return raised, raised.but(path=rf"\.limits\.{amount}$", moved="down")
    return tuple(culprit for field in fields[:5] for culprit in _of_field(field))


def _of_field(field: str) -> Iterator[Culprit]:
    """Kubernetes numbers a list's items, and may leave out steps, so only the end of its path can be compared."""
    if _NAMED_CONTAINER.search(field):
        # That path was read from the manifest.
        yield Culprit(path=rf"^{re.escape(field)}(?!\w)", tie="always")
        return
    keys = [*map(re.escape, _ITEM.sub("", field).split("."))]
    ending = r"(?:\[[^\]]*\]|\.metadata)?\.".join(keys[-2:])
    yield Culprit(path=rf"(?:^|\.){ending}\b", tie="always")
    yield Culprit(path=rf"(?:^|\.){keys[-1]}\b", sure=False, tie="always")
