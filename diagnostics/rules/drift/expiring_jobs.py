"""A Job that deletes itself when it has finished, while Git still has it."""

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.text.words import code, code_list
from diagnostics.views.facts import Facts

JOB_EXPIRED = CauseKind(
    "job-expired",
    Family.DRIFT,
    Stage.DRIFT,
    traits={Trait.CONTESTED, Trait.LEAVES_DEPLOY_LIVE},
    meaning="A Job that is no hook deletes itself after `ttlSecondsAfterFinished`. Each sync runs it again.",
    in_argo_cd="OutOfSync some time after each sync, with the Job Missing.",
    in_kubectl="The Job is gone, or keeps coming back.",
    reference=f"{KUBERNETES_DOCS}/concepts/workloads/controllers/ttlafterfinished/",
)
_KEEP_THE_JOB = (
    "In Git, remove `ttlSecondsAfterFinished`. Or, if it should run at each sync, annotate it with "
    "`argocd.argoproj.io/hook: Sync`."
)


def expired_jobs(facts: Facts, refs: list[ObjectRef]) -> Cause | None:
    if ttl := _time_to_live(facts, refs[0]):
        return Cause(
            id=JOB_EXPIRED.id,
            summary=f"{code_list(refs, 3)} deletes itself when it has finished, and Git still has it, so the app is "
            "OutOfSync.",
            detail=f"It has {code(f'ttlSecondsAfterFinished: {ttl}')}. "
            f"{'Self-heal runs it again each time' if facts.app.self_heal else 'A sync would only run it again'}.",
            advice=_KEEP_THE_JOB,
            workloads=tuple(refs),
        )
    return None


def _time_to_live(facts: Facts, job: ObjectRef) -> str:
    declared = facts.managed(job.neighbour(job.kind, job.name, job.group))
    return next((each.text("spec.ttlSecondsAfterFinished") for each in declared), "")


def rerun_job(facts: Facts, job: ObjectRef) -> Cause | None:
    """For a Job that self-heal has created again."""
    if not (ttl := _time_to_live(facts, job)):
        return None
    return Cause(
        id=JOB_EXPIRED.id,
        summary=f"{code(job)} deletes itself when it has finished, and self-heal then runs it again, without end.",
        detail=f"It has {code(f'ttlSecondsAfterFinished: {ttl}')}.",
        advice=_KEEP_THE_JOB,
    )
