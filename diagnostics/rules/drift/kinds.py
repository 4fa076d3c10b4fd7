"""The kinds of drift: what drifted, who did it, and what ends it."""

from datetime import timedelta

from diagnostics.analysis import patches
from diagnostics.analysis.allowance import grace
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause, Confidence, Patch
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.redaction.names import HIDDEN
from diagnostics.rules.common.absent_fields import Absence, absence_of
from diagnostics.rules.common.drift_origins import (
    DEFAULTS,
    HPA,
    MANUAL,
    MUTATED,
    UNSET,
    Drift,
    may_render_differently,
)
from diagnostics.rules.drift.absent import dropped_or_removed, how_to_restore, where_it_belongs
from diagnostics.rules.drift.expiring_jobs import expired_jobs
from diagnostics.rules.drift.ignoring import ignore_patches
from diagnostics.rules.drift.usual_reasons import usual_advice
from diagnostics.rules.drift.webhooks import webhooks_for
from diagnostics.rules.workloads.autoscalers import autoscaler_of
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.application import RESPECT_IGNORED
from diagnostics.views.differences import FieldChange
from diagnostics.views.facts import Facts

DRIFT_HPA = CauseKind(
    HPA,
    Family.DRIFT,
    Stage.DRIFT,
    traits={Trait.CONTESTED, Trait.LEAVES_DEPLOY_LIVE},
    meaning="Git and an autoscaler both set `replicas`. It is also found between two rounds of self-heal.",
    in_argo_cd="OutOfSync again after each sync, in `spec.replicas`.",
    in_kubectl="The number of replicas jumps at each sync.",
    reference=f"{ARGO_CD_DOCS}/user-guide/best_practices/#leaving-room-for-imperativeness",
)
DRIFT_MUTATED = CauseKind(
    MUTATED,
    Family.DRIFT,
    Stage.DRIFT,
    traits={Trait.CONTESTED, Trait.NEEDS_KUBERNETES},
    meaning="A controller rewrites the field, or a mutating webhook does as it is applied. With Kubernetes access, "
    "the answer names the webhooks that match. Or `RespectIgnoreDifferences` keeps a whole list as it is.",
    in_argo_cd="OutOfSync again after each sync.",
    in_kubectl="`get --show-managed-fields` names the controller; a webhook leaves no name.",
    reference=f"{ARGO_CD_DOCS}/user-guide/diffing/",
)
DRIFT_DEFAULTS = CauseKind(
    DEFAULTS,
    Family.DRIFT,
    Stage.DRIFT,
    traits={Trait.CONTESTED},
    meaning="The cluster fills in, normalizes or drops the field.",
    in_argo_cd="OutOfSync again after each sync.",
    in_kubectl="The live value differs from Git's at once.",
    reference=f"{ARGO_CD_DOCS}/user-guide/diffing/",
)
DRIFT_MANUAL = CauseKind(
    MANUAL,
    Family.DRIFT,
    Stage.DRIFT,
    traits={Trait.SYNC_HELPS},
    meaning="Someone changed the field with kubectl, Helm, k9s or a console, or removed it or its object. It comes "
    "first when that edit broke the app. A field manager that is not known as such a tool counts as a "
    "controller.",
    in_argo_cd="OutOfSync, with no new commit.",
    in_kubectl="`get --show-managed-fields` names the tool, such as `kubectl-edit`.",
    reference=f"{ARGO_CD_DOCS}/user-guide/auto_sync/#automatic-self-healing",
)
_LONGEST_SELF_HEAL_PAUSE = timedelta(minutes=6)
_FUTILE = aside("Another sync will not help.")


def drift_cause(facts: Facts, group: list[Drift]) -> Cause:
    """For drifts of one kind."""
    first = group[0]
    if not first.field:
        return _deleted(facts, group)
    cause = _WORDING[first.id](facts, group, first.field)
    if first.id in (MUTATED, DEFAULTS) and (usual := usual_advice(facts, first.object.ref, first.field)):
        cause = cause.but(advice=usual)
    return cause


def _where(group: list[Drift]) -> str:
    fields = dict.fromkeys(drift.field.short_path for drift in group if drift.field)
    return f"{code_list(fields, 2)} in {code_list(dict.fromkeys(drift.object.ref for drift in group), 2)}"


def both_values(ref: ObjectRef, field: FieldChange) -> str:
    # Argo CD masks a Secret's values too.
    elsewhere = "" if ref.kind == "Secret" else "; see `argocd app diff`"
    if field.live == field.desired:
        return aside(f"The values differ, and are hidden here{elsewhere}.")
    if field.hidden:
        return aside(f"Only {'Git' if field.desired else 'the cluster'} has a value, which is hidden here{elsewhere}.")
    live, desired = (code(value or '""', 80) for value in (field.live, field.desired))
    if field.live is None or field.desired is None:
        return f"Only Git has a value: {desired}." if field.live is None else f"Only the cluster has a value: {live}."
    return f"Git says {desired}, and the cluster has {live}."


def _autoscaled(facts: Facts, group: list[Drift], field: FieldChange) -> Cause:
    ref = group[0].object.ref
    scaler, _ = autoscaler_of(facts, ref)
    return fight_over_replicas(facts, group, scaler, both_values(group[0].object.ref, field))


def fight_over_replicas(facts: Facts, group: list[Drift], scaler: ObjectRef | None, values: str) -> Cause:
    return Cause(
        id=HPA,
        summary=f"Git and {code(scaler) if scaler else 'an autoscaler'} both set the `replicas` of "
        f"{code_list(drift.object.ref for drift in group)}.",
        detail=f"{values} Each sync forces Git's number until the autoscaler corrects it, which can drop pods under "
        "load.",
        advice="Do not just sync: have Argo CD leave `replicas` alone. "
        + aside("Removing it from Git works too, but under client-side apply the next sync then scales to one pod."),
        patches=ignore_patches(facts, group),
    )


def _mutated(facts: Facts, group: list[Drift], field: FieldChange) -> Cause:
    ref = group[0].object.ref
    if may_render_differently(facts, field):
        return _mutated_or_unstable(facts, group, field)
    unproven = False
    if field.writer and not field.writer.is_argo_cd:
        summary = f"The controller {code(field.writer.manager, 60)} rewrites {_where(group)}."
        suspicion = ""
    else:
        summary = f"Something rewrites {_where(group)} while it is being applied."
        hooks = webhooks_for(facts, ref)
        suspicion = f"The mutating webhook {code_list(hooks, 3)} acts on this object." if hooks else _no_suspect(facts)
        unproven = not hooks
    advice = "If that is meant, remove the field from Git or have Argo CD ignore it. If not, stop what rewrites it."
    patch: tuple[Patch, ...] = ()
    if field.steps[-1:] == ("image",):
        advice = (
            "Write the cluster's value in Git. Do not use `ignoreDifferences` on an image: new versions would "
            "never be deployed."
        )
        if field.live and HIDDEN not in field.live and len(field.steps) > 1:
            patch = patches.for_container(facts, ref, field.steps[-2][1:-1], {"image": field.live})
    else:
        patch = ignore_patches(facts, group)
    cause = Cause(
        id=MUTATED,
        summary=summary,
        detail=sentences(both_values(group[0].object.ref, field), suspicion, _FUTILE),
        advice=advice,
        patches=patch,
    )
    return cause.but(confidence=Confidence.POSSIBLE) if unproven else cause


def _no_suspect(facts: Facts) -> str:
    if facts.app.has_option(RESPECT_IGNORED):
        return "With `RespectIgnoreDifferences`, an ignore rule here or in `argocd-cm` can keep the cluster's value."
    return "I see no webhook or controller that does it."


def _mutated_or_unstable(facts: Facts, group: list[Drift], field: FieldChange) -> Cause:
    hooks = webhooks_for(facts, group[0].object.ref)
    return Cause(
        id=MUTATED,
        confidence=Confidence.POSSIBLE,
        summary=f"{_where(group)} is either rewritten while it is being applied, or different at each render.",
        detail=sentences(
            both_values(group[0].object.ref, field),
            "I cannot tell which: server-side apply keeps no copy of what was sent.",
            f"The mutating webhook {code_list(hooks, 3)} acts on this object." if hooks else "",
        ),
        advice="Do not just sync: that could overwrite the value now in use. If the field's template has a random or "
        "time function, give it a fixed value. If not, write the cluster's value in Git, or stop what rewrites it.",
    )


def _defaulted(facts: Facts, group: list[Drift], field: FieldChange) -> Cause:
    if field.desired in UNSET and field.live is not None:
        summary, advice = f"The cluster fills in {_where(group)}, which Git leaves open.", "Write that value in Git"
    elif field.live is not None:
        summary, advice = (
            f"The cluster spells {_where(group)} differently from Git.",
            "Use the cluster's spelling in Git",
        )
    elif field.same_meaning:
        summary, advice = f"The cluster does not store the empty {_where(group)}.", "Remove the field from Git"
    else:
        summary, advice = f"The cluster drops {_where(group)}: it accepts no such field there.", ""
    return Cause(
        id=DEFAULTS,
        summary=summary,
        detail=sentences(both_values(group[0].object.ref, field), _FUTILE),
        advice=f"{advice}, or have Argo CD ignore it."
        if advice
        else f"{where_it_belongs(field)} Until then the setting has no effect.",
        # To ignore a setting that has no effect would only hide the mistake.
        patches=ignore_patches(facts, group) if advice else (),
    )


def _edited(facts: Facts, group: list[Drift], field: FieldChange) -> Cause:
    if field.live is None and not field.writer and absence_of(facts, group[0].object, field) is Absence.UNKNOWN:
        return dropped_or_removed(_where(group), both_values(group[0].object.ref, field))
    how = (
        f"It was done with {field.writer.described(facts.now)}."
        if field.writer
        else "Kubernetes keeps no record of who removes a field."
    )
    return _by_hand(
        facts,
        f"Someone changed {_where(group)} in the cluster, not in Git.",
        sentences(both_values(group[0].object.ref, field), how),
    )


def _deleted(facts: Facts, group: list[Drift]) -> Cause:
    refs = [drift.object.ref for drift in group]
    summary = f"{code_list(refs, 3)} was deleted from the cluster after the last sync, and Git still has it."
    if refs[0].kind != "Job":
        cause = _by_hand(facts, summary, "")
        soon = "Self-heal is about to bring it back. If it should stay deleted, remove it from Git."
        return cause.but(advice=soon if cause.wait_until else how_to_restore(facts))
    if expired := expired_jobs(facts, refs):
        return expired
    advice = "If `ttlSecondsAfterFinished` did it, remove that or make the Job a hook. A sync would run it again."
    return Cause(id=MANUAL, summary=summary, advice=advice)


def _by_hand(facts: Facts, summary: str, detail: str) -> Cause:
    until = None
    if facts.app.self_heal:
        since = max((moment for moment, status in facts.transitions("sync") if status == "OutOfSync"), default=None)
        until = grace(facts, since, _LONGEST_SELF_HEAL_PAUSE)
    return Cause(
        id=MANUAL,
        summary=summary,
        detail=detail,
        advice="Self-heal is about to undo it. If it should stay, commit it to Git."
        if until
        else "Ask around first: it may be an emergency fix. If it should stay, commit it to Git. If not, sync.",
        wait_until=until,
    )


_WORDING = {HPA: _autoscaled, MUTATED: _mutated, DEFAULTS: _defaulted, MANUAL: _edited}
