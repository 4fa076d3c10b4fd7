"""An object's labels, as a field of a model."""

from typing import Annotated

from pydantic import AfterValidator


class HashableLabels(dict[str, str]):
    """A plain dict would take the hash from a frozen model."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


LabelsField = Annotated[dict[str, str], AfterValidator(HashableLabels)]
NO_LABELS = HashableLabels()
