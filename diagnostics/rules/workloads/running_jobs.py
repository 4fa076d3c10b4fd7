"""A Job that runs and has not failed, which keeps its app Progressing."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from diagnostics.analysis.allowance import wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.linking import covered
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import describe
from diagnostics.rules.common.job_progress import last_written, while_it_advances
from diagnostics.rules.common.log_advice import advice_for
from diagnostics.rules.common.log_excerpt import rendered
from diagnostics.rules.common.progress import goes_in_circles, repeated_line
from diagnostics.rules.common.suspects import failure_log
from diagnostics.text.asides import aside
from diagnostics.text.words import code, sentences, span
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

JOB_RUNNING = CauseKind(
    "job-running",
    Family.WORKLOADS,
    Stage.JOB,
    traits={Trait.OPEN_ENDED},
    meaning="A Job that is no hook runs, and has not failed. The verdict is wait while it is young, completes pods "
    "or logs something new.",
    in_argo_cd="Progressing until the Job ends.",
    in_kubectl="The Job's pod is `Running`.",
    reference=f"{KUBERNETES_DOCS}/concepts/workloads/controllers/job/",
)

MOST_JOBS = 3


def running_jobs(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    faults = [cause for cause in found if not cause.harmless]
    jobs = [
        node
        for node in facts.tree.judged_roots
        if (node.ref.kind, node.health) == ("Job", "Progressing")
        and not (node.deleting or facts.app.resource(node.ref).flag("hook") or covered(node.ref, faults))
    ]
    yield from filter(None, (_running(facts, node) for node in jobs[:MOST_JOBS]))


def _running(facts: Facts, node: Node) -> Cause | None:
    job = facts.live(node.ref)
    container, log = failure_log(facts, node.ref, ended=False)
    if not (job and container and log) or container.last_end or job.number("status.failed"):
        return None
    started = job.time("status.startTime") or node.doc.time("createdAt") or facts.now
    limit = job.number("spec.activeDeadlineSeconds")
    circling = not limit and goes_in_circles(facts, node.ref, container, log)
    allowances = (while_it_advances(facts, node, container, log), wait_until(facts, node.ref, since=started))
    until = None if circling else max(filter(None, allowances), default=None)
    written = last_written(facts, container, log)
    when = f", {span(max(facts.now - written, timedelta()))} ago," if written else ""
    wanted = job.number("spec.completions")
    state = "and has not failed" if until else "and only repeats itself" if circling else "and I see no progress"
    return Cause(
        id=JOB_RUNNING.id,
        summary=f"{code(node.ref)} has been running for {span(facts.now - started)}, {state}.",
        detail=sentences(
            f"{job.number('status.succeeded')} of its {wanted} completions are done." if wanted > 1 else "",
            f"Its last log line{when} is {code(rendered(log.lines[-1]))}." if log.lines else "",
            f"Kubernetes ends it after {span(timedelta(seconds=limit))}." if limit else aside("It has no deadline."),
        ),
        advice="Let it run: Argo CD shows a Job as Progressing until it ends."
        if until
        else sentences(
            advice_for(repeated_line(log)[0]) or "Find out from its log or its owners whether it still works.",
            "If it hangs and is safe to run twice, delete the Job and sync.",
        ),
        resource=node.ref,
        evidence=(*log.evidence, Evidence(source=f"Health of {node.ref}", text=node.message or node.health)),
        commands=(log.command, describe(node.ref)),
        wait_until=until,
        workloads=(node.ref,),
        path=(node.ref, *([log.pod] if log.pod else [])),
    )
