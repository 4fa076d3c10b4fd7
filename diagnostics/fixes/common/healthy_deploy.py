"""Which earlier deploy was seen healthy. Argo CD's history proves only that it was synced."""

import re
from datetime import datetime, timedelta

from diagnostics.model.doc import Doc
from diagnostics.views.facts import APP_EVENTS, Facts

_HEALTH_CHANGE = re.compile(r"Updated health status: (\w*) -> (\w+)")
_REACTION = timedelta(minutes=10)
"""A change of health that comes later than this after a deploy began says nothing of the deploy before."""
_SAME_MOMENT = timedelta(seconds=2)


def latest_attempt(facts: Facts) -> tuple[Doc, datetime | None, list[Doc]]:
    """What was last applied, whole or in part; when that began; and the deploys before it."""
    app, operation = facts.app, facts.app.operation
    unfinished = operation.running or operation.failed
    if unfinished and any(step.applied and not step.hook_type for step in operation.steps):
        return operation.doc["syncResult"], operation.started, app.deploys
    last = next(reversed(app.deploys), Doc())
    return last, last.time("deployStartedAt"), app.deploys[:-1]


def last_healthy_deploy(facts: Facts) -> Doc | None:
    _, ended, earlier = latest_attempt(facts)
    remembered = facts.snapshot.history.healthy_deploys if facts.snapshot.history else ()
    for deploy in reversed(earlier):
        health = health_before(facts, ended) if ended else ""
        if health == "Healthy" or (not health and deploy.number("id") in remembered):
            return deploy
        ended = deploy.time("deployStartedAt")
    return None


def health_before(facts: Facts, moment: datetime) -> str:
    """From the app's events, which last about an hour. Empty where they do not say."""
    changes = [
        (when, found[1], found[2])
        for event in facts.doc(APP_EVENTS).each()
        if (when := event.time("lastTimestamp")) and (found := _HEALTH_CHANGE.fullmatch(event.text("message")))
    ]
    after = [(when, old) for when, old, _ in changes if moment <= when <= moment + _REACTION]
    # Events are timed to the second, so the earlier deploy may have become healthy in that same second.
    if any(old == "Healthy" and when <= moment + _SAME_MOMENT for when, old in after):
        return "Healthy"
    before = [new for when, _, new in changes if when < moment]
    return after[0][1] if after else before[-1] if before else ""
