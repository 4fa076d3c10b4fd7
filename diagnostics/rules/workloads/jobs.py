"""Jobs that fail, by themselves or for a CronJob. A hook's Job is the Order family's."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from diagnostics.analysis.allowance import wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import describe
from diagnostics.rules.common.cron_runs import failures_behind_active_runs, template_has_changed
from diagnostics.rules.common.log_excerpt import Excerpt
from diagnostics.rules.common.run_advice import is_migration, run_advice
from diagnostics.rules.common.suspects import failure_log, lingering_in
from diagnostics.rules.pods.endings import code_culprits
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list, count, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.serving import ready_pods
from diagnostics.views.tree import Node

JOB_FAILED = CauseKind(
    "job-failed",
    Family.WORKLOADS,
    Stage.JOB,
    traits={Trait.LOG_MAY_EXPLAIN},
    meaning="A Job, or a CronJob's last run, has failed. The answer quotes its log. The verdict is wait while it "
    "is retried after its first failure.",
    in_argo_cd="Degraded; for a CronJob it can be Healthy.",
    in_kubectl="Pods in `Error`, and `BackoffLimitExceeded` or `DeadlineExceeded` on the Job.",
    reference=f"{KUBERNETES_DOCS}/concepts/workloads/controllers/job/",
)

MOST_JOBS = 4
_ONE_SYNC = timedelta(seconds=30)


@Detector
def failed_jobs(facts: Facts) -> Iterator[Detection]:
    tree = facts.tree
    jobs = [
        node
        for node in tree.of_kind("Job")
        if node.health in ("Degraded", "Progressing")
        and (node not in tree.superseded or node in facts.derived(failures_behind_active_runs))
        and not facts.app.resource(tree.path(node)[0].ref).flag("hook")
    ]
    for node in sorted(jobs, key=lambda node: node.health != "Degraded"):
        yield Symptom(node.ref, Stage.JOB, partial(_failure, facts, node), most=MOST_JOBS)


def failure_advice(log: Excerpt | None, *, out_of_time: bool = False) -> str:
    if known := run_advice(log.errors[0]) if log and log.errors else "":
        return known
    if out_of_time:
        return "Raise `activeDeadlineSeconds` in Git if it just needs longer. If not, find out what it waits for."
    if log and log.telling:
        return "Correct what that error names, in its command, its settings or its image."
    return "Have its owners check its command and settings: I see no error that says why it failed."


def _ran_ahead(facts: Facts, job: Node) -> list[ObjectRef]:
    """The workloads whose pods came with this Job, and serve although it failed."""
    created, tree = job.doc.time("createdAt"), facts.tree
    if not created:
        return []
    owners = [tree.owner(pod) for pod in ready_pods(tree) if pod not in tree.superseded]
    # A StatefulSet of the same sync is more likely the database than its client.
    sets = [owner for owner in owners if owner and owner.ref.kind == "ReplicaSet"]
    new = [each for each in sets if (at := each.doc.time("createdAt")) and abs(at - created) <= _ONE_SYNC]
    return list(dict.fromkeys(tree.path(each)[0].ref for each in new))


def _failure(facts: Facts, node: Node) -> Cause | None:
    job = facts.live(node.ref)
    path = facts.tree.chain(node)
    container, log = failure_log(facts, node.ref, ended=True)
    exit_code = container.last_end.number("exitCode") if container else 0
    given_up = node.health == "Degraded"
    if not given_up and not exit_code:
        return None
    verdict = job.find("status.conditions", "type", "Failed")
    run = "finished run" if node in facts.tree.superseded else "run"
    which = f"The last {run} of {code(path[0])}" if path[0].kind == "CronJob" else code(node.ref)
    tries = max(job.number("status.failed"), container.restarts if container else 0, 1)
    summary = f"{which} failed." if given_up else f"{which} has failed {count(tries, 'time')}, and is being retried."
    if sidecars := lingering_in(facts, node.ref):
        summary, given_up = f"{which} failed, and its sidecar {code_list(sidecars, 3)} keeps it from ending.", True
    detail = f"It exited with code {exit_code}." if exit_code else "Its pod and log are gone."
    if log and log.telling:
        detail = log.account
    elif log and exit_code:
        detail = sentences(detail, log.account)
    if out_of_time := verdict.text("reason") == "DeadlineExceeded":
        limit = job.number("spec.activeDeadlineSeconds")
        detail = sentences(f"It ran past its `activeDeadlineSeconds` of {limit}, and was ended.", detail if log else "")
    again = (
        "It runs again on its schedule."
        if path[0].kind == "CronJob"
        else "A Job does not run twice: give it a new name, or delete it and sync."
    )
    if node in facts.tree.superseded:
        again = "A new run is active, with the same template."
    elif path[0].kind == "CronJob" and template_has_changed(facts, node):
        again = "Its template has changed since, so its next run may pass."
    migrates = path[0].kind == "Job" and is_migration(node.ref.name, log.telling if log else "")
    if given_up and migrates and (ahead := _ran_ahead(facts, node)):
        detail = sentences(detail, f"The new pods of {code_list(ahead, 2)} rolled out without this migration.")
        again = "Then delete the Job and sync, to run it again. " + aside(
            "Make it a PreSync hook, so that new pods wait for it."
        )
    # One failed try can be bad luck.
    until = wait_until(facts, node.ref, since=node.doc.time("createdAt")) if not given_up and tries == 1 else None
    status = [Evidence(source=f"Status of {node.ref}", text=node.message)] if node.message else []
    return Cause(
        id=JOB_FAILED.id,
        summary=summary,
        detail=detail,
        advice="The next try may pass." if until else sentences(failure_advice(log, out_of_time=out_of_time), again),
        resource=path[0],
        evidence=(*(log.evidence if log else ()), *status) or (Evidence(source=f"Status of {node.ref}", text=detail),),
        commands=(*([log.command] if log else []), describe(node.ref)),
        wait_until=until,
        workloads=path[:1],
        path=(*path, *([log.pod] if log and log.pod else [])),
        culprits=code_culprits(container.name) if container else (),
    )
