"""Wait, or step in?"""

from collections.abc import Sequence

from diagnostics.analysis.allowance import usual_deploy_time
from diagnostics.analysis.linking import NAME_NO_FAULT
from diagnostics.model.diagnosis import Cause, Diagnosis, Verdict
from diagnostics.model.snapshot import Outcome, Reading, Topic
from diagnostics.text.words import clock, span
from diagnostics.views.facts import Facts

WELL_BUT_FOR_HIDDEN_CHILDREN = "I find no fault in this app itself, but cannot vouch for all of its child apps."


def decide(facts: Facts, causes: Sequence[Cause], *, all_rules_ran: bool) -> tuple[Verdict, str]:
    """The verdict and, where the first cause does not speak for it, the reason."""
    doubtful = any(cause.doubtful for cause in causes)
    causes = [cause for cause in causes if not cause.harmless]
    if any(cause.wait_until is None for cause in causes):
        return Verdict.INTERVENE, ""
    if any(_blinds(facts.asked[read]) for read in facts.needed) or not all_rules_ran or doubtful:
        return Verdict.UNKNOWN, "Too little could be read to say whether it needs you."
    if not causes and any(each.missed and each.read.topic is Topic.PENDING_RENDER for each in facts.asked.values()):
        return Verdict.UNKNOWN, "What is deployed looks fine, but I could not check for a newer push."
    if not causes and facts.snapshot.hides_children:
        return Verdict.UNKNOWN, WELL_BUT_FOR_HIDDEN_CHILDREN
    if not causes:
        return Verdict.HEALTHY, ""
    until = min(cause.wait_until for cause in causes if cause.wait_until)
    reason = f"Wait until {clock(until, facts.now)} at the latest, {span(until - facts.now)} more."
    if causes[0].id in NAME_NO_FAULT and not usual_deploy_time(facts):
        # Only these kinds always have a deadline.
        real = causes[0].resource and causes[0].resource.kind in ("Deployment", "Rollout")
        limit = "its deadline" if real and until == causes[0].wait_until else "as long as I allow"
        reason += f" That is {limit}, since its usual deploy time is not known."
    return Verdict.WAIT, reason


def is_well_but_for_hidden_children(diagnosis: Diagnosis) -> bool:
    """No later look can tell more, so it is no failure to read the app."""
    return diagnosis.verdict_reason == WELL_BUT_FOR_HIDDEN_CHILDREN


def _blinds(reading: Reading) -> bool:
    # An app that the token may not open still shows its status through its parent.
    if reading.read.topic is Topic.APPLICATION:
        return not reading.seen and reading.outcome is not Outcome.DENIED
    return not reading.seen and reading.read.topic.traits.essential
