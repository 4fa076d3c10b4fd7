"""What is known of a deploy's health. Argo CD's history says only that the sync was applied."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from diagnostics.analysis.catalogue import Trait, has_trait, stage_of
from diagnostics.fixes.common.healthy_deploy import health_before
from diagnostics.model.diagnosis import Cause, Diagnosis, Verdict
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import History
from diagnostics.model.stage import Stage
from diagnostics.reports.brief import explain_briefly
from diagnostics.views.facts import Facts

_TIME_TO_SHOW = timedelta(seconds=10)
"""For this long after a sync, the health may still be that of the deploy before."""
_FLAPPING = 3
"""A crashing app is Healthy again after each restart."""


class Standing(StrEnum):
    """How a deploy fared."""

    HEALTHY = "healthy"
    FAULTY = "faulty"
    DOUBTFUL = "doubtful"
    UNDER_WAY = "under-way"
    UNKNOWN = "unknown"


class DeployHealth(NamedTuple):
    """A standing, and the evidence for it in words."""

    standing: Standing = Standing.UNKNOWN
    words: str = "health not known"
    fault: str = ""


def present_health(facts: Facts) -> DeployHealth:
    """Of the deploy that runs. The rules decide, since Argo CD calls many a broken app Healthy."""
    app = facts.app
    if app.health == "Unknown":
        return DeployHealth()
    diagnosis = explain_briefly(facts)
    if fault := fault_of_what_runs(facts, diagnosis):
        return DeployHealth(Standing.FAULTY, "failing now", fault.summary)
    if app.health == "Suspended":
        return DeployHealth(Standing.UNDER_WAY, "Suspended now")
    if app.health == "Progressing" or any(_is_about_what_runs(facts, cause) for cause in diagnosis.causes):
        return DeployHealth(Standing.UNDER_WAY, "not ready yet")
    if app.health != "Healthy":
        return DeployHealth(_standing_of(app.health), f"{_state(app.health)} now")
    if diagnosis.verdict is Verdict.UNKNOWN or (app.reconciled or facts.now) < (app.last_deployed or facts.now):
        return DeployHealth(words="health not confirmed")
    return DeployHealth(Standing.HEALTHY, "healthy now")


def fault_of_what_runs(facts: Facts, diagnosis: Diagnosis) -> Cause | None:
    """The first lasting one. A pause is none."""
    causes = [cause for cause in diagnosis.causes if _is_about_what_runs(facts, cause)]
    if not causes and facts.app.health in ("Degraded", "Progressing"):
        # A cause of any kind may account for an ailing app, such as a policy that refuses its pods.
        causes = [cause for cause in diagnosis.causes if not cause.harmless]
    if facts.app.health == "Suspended":
        causes = [cause for cause in causes if not has_trait(cause, Trait.AWAITS_A_DECISION)]
    return next((cause for cause in causes if not cause.wait_until), None)


def past_health(facts: Facts, deploy: Doc, ended: datetime | None) -> DeployHealth:
    """Of a deploy until another sync began. The app's events last about an hour, and the bot's own record longer."""
    app, known = facts.app, facts.snapshot.history or History()
    if deploy.number("id") in known.faulty_deploys:
        return DeployHealth(Standing.FAULTY, "was failing")
    last = ""
    if ended:
        with facts.optionally():
            last = app.health if app.health_since and app.health_since < ended else health_before(facts, ended)
            if last == "Healthy" and not _was_steady(facts, deploy, ended):
                last = ""
    if last == "Healthy" or (not last and deploy.number("id") in known.healthy_deploys):
        return DeployHealth(Standing.HEALTHY, "was healthy")
    if last in ("", "Unknown"):
        return DeployHealth()
    if deploy.number("id") in known.healthy_deploys:
        return DeployHealth(Standing.DOUBTFUL, f"was healthy, later {_state(last)}")
    return DeployHealth(_standing_of(last), f"{_state(last)} when the next sync began")


def _was_steady(facts: Facts, deploy: Doc, ended: datetime) -> bool:
    applied = deploy.time("deployedAt") or ended
    began = deploy.time("deployStartedAt") or applied
    recoveries = sum(status == "Healthy" and began <= at <= ended for at, status in facts.transitions("health"))
    return recoveries < _FLAPPING and (recoveries > 0 or ended - applied >= _TIME_TO_SHOW)


def _is_about_what_runs(facts: Facts, cause: Cause) -> bool:
    """Drift, a change that waits and a source that does not render say nothing of the deploy that is live."""
    if cause.harmless:
        return False
    stage = stage_of(cause)
    if stage in (Stage.APPLICATION_SET, Stage.UNKNOWN):
        return cause.resource is not None and bool(cause.app or facts.app.resource(cause.resource))
    return Stage.POD_CREATION.rank <= stage.rank <= Stage.CHILD_APP.rank and stage is not Stage.APPLY


def _standing_of(health: str) -> Standing:
    return Standing.FAULTY if health == "Degraded" else Standing.DOUBTFUL


def _state(health: str) -> str:
    """A status is foreign text, unless it is one of Argo CD's own."""
    return health if health in ("Degraded", "Progressing", "Suspended", "Missing") else "not Healthy"
