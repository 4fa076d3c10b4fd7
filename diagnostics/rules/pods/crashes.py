"""Containers that keep ending: out of memory, killed by a probe, or by themselves."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.stage import Stage
from diagnostics.rules.common.error_forms import gist
from diagnostics.rules.common.log_advice import TURN_UPDATES_OFF, UPDATES_ITSELF, concerns_stored_data
from diagnostics.rules.common.log_excerpt import Excerpt, excerpt
from diagnostics.rules.common.run_advice import is_stopped_by_data, run_advice, shell_line_in
from diagnostics.rules.common.suspects import RESTARTS_OF_A_LOOP, Suspect, suspects
from diagnostics.rules.pods.endings import code_culprits as code_culprits
from diagnostics.rules.pods.endings import container_of, last_end
from diagnostics.rules.pods.probe_kills import killed_by_probe, probe_kill
from diagnostics.text.logs.entries import USAGE
from diagnostics.text.logs.ranking import summarize
from diagnostics.text.logs.shortening import shortened
from diagnostics.text.words import code, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.pod import Container

CRASH_LOOP = CauseKind(
    "crash-loop",
    Family.PODS,
    Stage.CONTAINER,
    traits={Trait.ROLLBACK_HELPS, Trait.FLAPS, Trait.HIDES_BEHIND_HEALTHY, Trait.LOG_MAY_EXPLAIN},
    meaning="A container keeps exiting. The answer quotes the log line that explains it.",
    in_argo_cd="Progressing or Degraded; it can be Healthy between two crashes.",
    in_kubectl="`CrashLoopBackOff` or `Init:CrashLoopBackOff`.",
    reference=f"{KUBERNETES_DOCS}/concepts/workloads/pods/pod-lifecycle/",
)
OOM_KILLED = CauseKind(
    "oom-killed",
    Family.PODS,
    Stage.CONTAINER,
    traits={Trait.ROLLBACK_HELPS, Trait.FLAPS, Trait.HIDES_BEHIND_HEALTHY},
    meaning="A container is killed for lack of memory. Kubernetes must say so: exit code 137 alone is not enough.",
    in_argo_cd="Progressing or Degraded; it can be Healthy between two kills.",
    in_kubectl="`OOMKilled`, then `CrashLoopBackOff`.",
    reference=f"{KUBERNETES_DOCS}/tasks/configure-pod-container/assign-memory-resource/",
)

_RECENT = timedelta(minutes=10)
"""The kubelet forgets a container's back-off once it has run this long."""
_EXIT_HINTS = {
    0: "That code means success, but this kind of pod is meant to keep running.",
    126: "That code usually means that its command is not executable.",
    127: "That code usually means that its command was not found.",
    137: "Something killed it, but Kubernetes reports neither a lack of memory nor a failed probe.",
    139: "That code means a segmentation fault.",
}
_EXIT_ADVICE = {
    0: "Give it a `command` that stays in the foreground. If it is meant to finish, run it as a Job.",
    126: "Correct the container's `command`, or make that file executable in the image.",
    127: "Set the container's `command` to a program that the image holds and can run.",
}
_FIX_IT = "Fix what that error names, in the container's settings or in its image."


@Detector
def restarting_containers(facts: Facts) -> Iterator[Cause]:
    for suspect in facts.derived(suspects):
        if suspect.pod.abandoned:
            continue
        for container in suspect.pod.containers:
            if not _ended_lately(container, facts.now):
                continue
            if container.last_end.text("reason") == "OOMKilled":
                yield _out_of_memory(suspect, container)
            elif kill := probe_kill(suspect, container):
                yield killed_by_probe(suspect, container, kill)
            # A Job that fails is not looping: that is its hook's or its own failure.
            elif suspect.pod.runs_forever and (not container.running_since or _ends_quickly(container, 2)):
                yield _crash_loop(suspect, container)


def _ended_lately(container: Container, now: datetime) -> bool:
    """Whether its last end still describes it. One that has since outlived that run has recovered."""
    end = container.last_end
    if not end or (container.runs_once and container.status["state.terminated"] and not end.number("exitCode")):
        return False
    if container.waiting_reason:
        return container.waiting_reason in ("CrashLoopBackOff", "RunContainerError")
    if not container.running_since:
        return True
    uptime = now - container.running_since
    if not container.ready:
        return uptime < _RECENT
    return _ends_quickly(container, RESTARTS_OF_A_LOOP) and uptime <= container.last_run + timedelta(seconds=30)


def _ends_quickly(container: Container, restarts: int) -> bool:
    """Restarts alone may be weeks of node reboots."""
    return container.restarts >= restarts and container.last_run < _RECENT


def _out_of_memory(suspect: Suspect, container: Container) -> Cause:
    limit = container.spec.text("resources.limits.memory")
    return suspect.cause(
        id=OOM_KILLED.id,
        summary=f"{container_of(suspect, container)} is killed for "
        + (f"using more than its {code(limit)} of memory" if limit else "lack of memory on its node")
        + " (`OOMKilled`).",
        detail="" if limit else "It has no memory limit of its own.",
        advice="Raise its `resources.limits.memory` in Git, or roll back if the new version uses more by mistake."
        if limit
        else "Set its `resources.requests.memory` in Git to what it needs, so that it gets a node with room.",
        evidence=(last_end(container),),
        culprits=(
            Culprit(path=r"limits\.memory", container=container.name, moved="down"),
            # Without a limit, its neighbours may have used up the node.
            *(each if limit else each.but(tie="never") for each in code_culprits(container.name)),
        ),
        subject=f"{suspect.workload.key} {container.name}",
    )


def _crash_loop(suspect: Suspect, container: Container) -> Cause:
    end = container.last_end
    exit_code = end.number("exitCode")
    log = excerpt(suspect.facts, suspect.ref, container)
    detail, advice = _why_it_ends(end, log)
    # A rollback restores no data, and an older version can damage what a newer one has written.
    is_of_data = any(
        concerns_stored_data(each) or is_stopped_by_data(each) for each in (*log.errors[:1], end.text("message"))
    )
    updated = any(map(UPDATES_ITSELF.search, log.errors[:1] if log.telling else log.lines[-5:]))
    advice = TURN_UPDATES_OFF if updated else advice
    app = suspect.facts.app
    # A sync enters the history only once it has succeeded.
    earlier = app.deploys if app.operation.running or app.operation.failed else app.deploys[:-1]
    may_go_back = bool(earlier) and not (is_of_data or updated)
    return suspect.cause(
        id=CRASH_LOOP.id,
        summary=f"{container_of(suspect, container)} keeps {'crashing' if exit_code else 'stopping'}, "
        f"with exit code {exit_code} (`CrashLoopBackOff`).",
        detail=detail,
        advice=sentences(advice, "If the last deploy brought this, roll back." if may_go_back else ""),
        evidence=(*log.evidence, last_end(container)),
        culprits=code_culprits(container.name),
        commands=(log.command,),
        subject=f"{suspect.workload.key} {container.name}",
    )


def _why_it_ends(end: Doc, log: Excerpt) -> tuple[str, str]:
    """The detail and the advice."""
    if end.text("reason") in ("StartError", "ContainerCannotRun"):
        if line := shell_line_in(end.text("message")):
            return (
                f"Its entrypoint is a whole shell line, {code(line)}, which is taken for one program's name.",
                'Run that line with `["sh", "-c", …]`, in the image\'s `ENTRYPOINT` or the container\'s `command`.',
            )
        return f"Its command cannot be started: {gist(end.text('message'))}.", _EXIT_ADVICE[127]
    exit_code = end.number("exitCode")
    hint = "" if log.telling and exit_code not in (137, 139) else _EXIT_HINTS.get(exit_code, "")
    # A program may leave its reason in `/dev/termination-log`, and the kubelet may put the log's end there.
    left = summarize([line for line in end.text("message").splitlines() if line.strip()])
    if not log.telling and (last_words := left.errors or left.entries[-1:]):
        said = last_words[0].text
        return f"It ended with the message {code(shortened(said))}.", run_advice(said) or _FIX_IT
    detail = sentences(hint, log.account or "I could not read its log, so I cannot say why.")
    advice = run_advice(log.errors[0]) if log.errors and (log.telling or exit_code) else ""
    if not advice and any(map(USAGE.match, log.lines)):
        advice = "Correct the container's `command` or `args` in Git."
    unknown = _EXIT_ADVICE.get(exit_code, "Have its owners check its command and settings.")
    return detail, advice or (_FIX_IT if log.telling else unknown)
