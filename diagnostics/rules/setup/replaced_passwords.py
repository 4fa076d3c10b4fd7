"""A password that a server refuses, from a Secret that the last sync rewrote."""

from collections.abc import Iterator, Sequence

from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.logged_errors import quoted_logs
from diagnostics.rules.setup.credentials import refusal_in
from diagnostics.rules.setup.variables import BAD_VARIABLE
from diagnostics.rules.source.manifests import RENDER_UNSTABLE
from diagnostics.text.asides import aside
from diagnostics.text.logs.shortening import shortened
from diagnostics.text.words import code, sentences
from diagnostics.views.facts import Facts

_RESTORE = "Restore the old password, from a backup or a pod that still runs with it"


def replaced_passwords(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    for refused in found:
        secret = refused.resource
        if refused.id != BAD_VARIABLE.id or not secret or secret.kind != "Secret":
            continue
        log = next(quoted_logs(facts, refused), None)
        error = next(filter(refusal_in, log.log.errors), "") if log else ""
        applied = [step.message for step in facts.app.operation.steps if step.applied and step.ref.key == secret.key]
        if not log or not error or not applied or applied[0].endswith(("created", "unchanged")):
            continue
        renders = (each for each in found if each.id == RENDER_UNSTABLE.id)
        if unstable := next((each for each in renders if secret.key in {ref.key for ref in each.workloads}), None):
            linked = unstable.but(
                summary=f"{log.effect}, because the last sync replaced the password in {code(secret)}.",
                detail=f"Its log says {code(shortened(error))}. "
                + aside("That Secret gets a new value each time it is rendered, while the server keeps the old one."),
                advice=f"{_RESTORE}, and pin it, such as with the chart's `existingSecret`. Then sync and restart the "
                "pods. A sync or a rollback alone only makes another password.",
                evidence=(*refused.evidence, *unstable.evidence),
                commands=(*refused.commands, *unstable.commands),
                workloads=(*refused.workloads, *unstable.workloads),
                path=refused.path,
                confidence=Confidence.LIKELY,
                stage=Stage.MANIFESTS,
                leads=True,
                culprits=(),
            )
            yield from (linked.but(symptom=each) for each in (refused, unstable))
        elif applied[0].endswith("configured"):
            # kubectl says so for a changed label too, and for any Secret with `stringData`.
            yield refused.but(
                symptom=refused,
                detail=sentences(refused.detail, "The last sync rewrote that Secret, and may have replaced it."),
                advice=f"{_RESTORE}, pin it in that Secret's source, and restart the pods. If the change was meant, "
                "give the server the new password instead.",
                # The image is not to blame, and a rollback may render yet another password.
                culprits=(),
            )
