"""A failing status that later evidence contradicts."""

from datetime import timedelta

from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.doc import Doc
from diagnostics.rules.common.commands import describe
from diagnostics.rules.custom.findings import CUSTOM_RESOURCE_NOT_READY, quoted
from diagnostics.rules.custom.inventory import secrets_made_by
from diagnostics.rules.custom.reports import is_recovery
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list
from diagnostics.views.conditions import Complaint, is_behind
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

_SAME_ATTEMPT = timedelta(seconds=2)
"""One attempt can report both a step that worked and a step that failed."""


def stale_status(facts: Facts, node: Node, own: Doc, said: Complaint) -> Cause | None:
    ref, made = node.ref, list(facts.tree.descendants(node))
    secrets = [facts.tree.find(secret) for secret in secrets_made_by(ref, own)]
    if not (said.failing and made) or is_behind(own) or any(each.health not in ("", "Healthy") for each in made):
        return None
    if not all(secret in made for secret in secrets):
        return None
    with facts.optionally():
        events = facts.events(ref)
    warnings = [event for event in events if event.warning]
    # Unless all that it makes is known, only the end of this very warning shows that the failure is over.
    if not (secrets or (said.message and any(said.message in event.message for event in warnings))):
        return None
    written = [
        each.time(key) for each in own.each("status.conditions") for key in ("lastUpdateTime", "lastTransitionTime")
    ]
    failed = max(filter(None, [said.since, *written, *(event.last_seen for event in warnings)]), default=None)
    success = next(filter(is_recovery, events), None)
    if not (failed and success) or success.last_seen - failed <= _SAME_ATTEMPT:
        return None
    return Cause(
        id=CUSTOM_RESOURCE_NOT_READY.id,
        confidence=Confidence.LIKELY,
        summary=f"The status of {code(ref)} is out of date: it reports a failure that has since passed.",
        detail=f"It still says {quoted(said.words)}, but a later event says {quoted(success.message)}, and it has made "
        f"{code_list([each.ref for each in made], 2)}.",
        advice=f"Leave the object as it is. Restart the controller for {code(ref.kind)}, so that it writes the status "
        "again. " + aside("If this comes back, upgrade that controller."),
        resource=ref,
        evidence=(said.evidence(ref), success.evidence),
        commands=(describe(ref),),
        subject=str(ref.key),
        workloads=(ref,),
        path=facts.tree.chain(node),
    )
