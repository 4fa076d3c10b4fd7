"""The change that an app was rolled back for. While Git holds it, undoing it there is what is left to do."""

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.fault_in_git import fault_in_git
from diagnostics.analysis.git_wording import is_quoted
from diagnostics.model.diagnosis import Cause, Change
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of
from diagnostics.views.rollback import rollback_of


def rolled_back_change(facts: Facts, cause: Cause) -> Change | None:
    """Only for the cause that tells of that rollback."""
    rollback = rollback_of(facts.app) if has_trait(cause, Trait.EXPECTED_AFTER_ROLLBACK) else None
    if not (rollback and rollback.suspects and rollback.fault in cause.detail and fault_in_git(facts, rollback)):
        return None
    return Change(
        summary="",
        revision="",
        before=tuple(revisions_of(rollback.good)),
        after=tuple(rollback.revisions),
        values=rollback.suspects,
        sure=any(is_quoted(cause, value.after) for value in rollback.suspects),
        git_only=True,
    )
