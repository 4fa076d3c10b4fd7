"""What a check may yield."""

from dataclasses import dataclass

from diagnostics.model.check import CheckFinding, Outlook
from diagnostics.model.diagnosis import Cause


@dataclass(frozen=True)
class NotChecked:
    """A sentence on something that could not be judged."""

    text: str


Judgement = CheckFinding | NotChecked


def fails(cause: Cause, *doubts: str) -> CheckFinding:
    """It will fail, unless one of these sentences is not empty."""
    doubt = next(filter(None, doubts), "")
    return CheckFinding(outlook=Outlook.MAY_FAIL if doubt else Outlook.WILL_FAIL, cause=cause, doubt=doubt)
