"""A rule words a sync that has failed. This makes that fit one that has yet to run."""

import re

from diagnostics.model.diagnosis import Cause

_OF_A_FAILED_SYNC = re.compile(
    r" ?(?:Another sync (?:alone )?will fail in the same way|Nothing new can be deployed|Then sync again)\."
    r"|, and sync again(?=\.)"
)


def before_a_sync(cause: Cause) -> Cause:
    """Without the commands that show the failure, and without the sentences about trying again."""
    return cause.but(
        summary=cause.summary.replace("The sync could not", "The sync cannot"),
        detail=_OF_A_FAILED_SYNC.sub("", cause.detail).strip(),
        advice=_OF_A_FAILED_SYNC.sub("", cause.advice).strip(),
        evidence=tuple(each for each in cause.evidence if each.text),
        commands=(),
        symptom=None,
        change=None,
    )
