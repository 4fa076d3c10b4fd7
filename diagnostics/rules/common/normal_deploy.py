"""A deploy that is under way, is not late, and shows no fault."""

import re

from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.linking import IN_PROGRESS
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.stage import Stage
from diagnostics.text.words import code, count, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revision_label

DEPLOY_IN_PROGRESS = CauseKind(
    IN_PROGRESS,
    Family.OTHER,
    Stage.UNKNOWN,
    traits={Trait.OPEN_ENDED},
    meaning="A sync or a rollout is under way or about to start, is not late, and shows no fault. The verdict is wait.",
    in_argo_cd="Syncing or Progressing, or for a moment OutOfSync.",
    in_kubectl="`rollout status` advances.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-waves/",
)

_LET_IT_RUN = "Let it run: I see no fault, and it is not late."
_AWAITED = re.compile(r"waiting for (healthy state|completion|deletion) of (?:hook )?[^/ ]*/(\S+)(?: and (\d+) more)?")
_ENDS = {"healthy state": "become healthy", "completion": "finish", "deletion": "be deleted"}


def in_progress(cause: Cause, summary: str, detail: str = "") -> Cause:
    """An unexplained finding as a normal deploy, for as long as waiting is right."""
    if not cause.wait_until:
        return cause
    words = {"summary": summary, "detail": detail, "advice": _LET_IT_RUN}
    return cause.but(id=DEPLOY_IN_PROGRESS.id, confidence=Confidence.CONFIRMED, **words)


def as_normal_sync(facts: Facts, cause: Cause) -> Cause:
    """A sync that is tried again has failed once, and one that is being terminated deploys nothing."""
    operation = facts.app.operation
    if operation.phase != "Running" or operation.between_attempts or operation.doc.number("retryCount"):
        return cause
    what = f" {revision_label(operation.revisions)}" if operation.revisions else " it"
    return in_progress(cause, f"Argo CD is deploying{what}.", _awaited(operation.message))


def _awaited(message: str) -> str:
    if not (found := _AWAITED.match(message)):
        return ""
    others = f"and {count(int(found[3]), 'more object')}" if found[3] else ""
    return sentences("The sync waits for", code(found[2]), others, f"to {_ENDS[found[1]]}.")
