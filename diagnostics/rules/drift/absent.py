"""The words for what Git holds and the cluster lacks."""

from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.rules.common.drift_origins import MANUAL
from diagnostics.text.asides import aside
from diagnostics.text.words import code
from diagnostics.views.differences import FieldChange
from diagnostics.views.facts import Facts


def where_it_belongs(field: FieldChange) -> str:
    if field.usual_parent:
        return f"Move it in Git: it probably belongs under {code(field.usual_parent)}."
    return "In Git, correct its name or indentation, or remove it. If it is a new field, upgrade the CRD."


def dropped_or_removed(where: str, values: str) -> Cause:
    return Cause(
        id=MANUAL,
        confidence=Confidence.POSSIBLE,
        summary=f"The cluster lacks {where}, although the last sync sent it.",
        detail=f"{values} Either the cluster does not accept it there, or it was removed later.",
        advice="Check its name and indentation in Git, and that the cluster's version knows it. If all is right, "
        "ask whether it was removed on purpose, and sync.",
    )


def how_to_restore(facts: Facts) -> str:
    advice = "Unless it was deleted on purpose, sync to bring it back. If it was, remove it from Git."
    if facts.app.auto_sync and not facts.app.self_heal:
        return f"{advice} " + aside("Auto-sync restores it only with `syncPolicy.automated.selfHeal: true`.")
    return advice
