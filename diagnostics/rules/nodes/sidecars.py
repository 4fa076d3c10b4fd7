"""Sidecars that keep a Job or a hook running after its work is done."""

import re
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from diagnostics.analysis.allowance import grace, wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.suspects import Suspect, suspects
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.pod import Container

SIDECAR_HOLDS_JOB = CauseKind(
    "sidecar-holds-job",
    Family.NODES,
    Stage.READINESS,
    traits={Trait.TERMINATING_HELPS, Trait.OPEN_ENDED},
    meaning="The work of a Job or hook is done, but a sidecar such as a mesh's proxy keeps its pod running.",
    in_argo_cd="Progressing, or Syncing: `waiting for completion of hook`.",
    in_kubectl="The Job's pod is `NotReady`, with `READY 1/2`.",
    reference=f"{KUBERNETES_DOCS}/concepts/workloads/pods/sidecar-containers/",
)

SIDECAR = re.compile(
    r"proxy|sidecar|envoy|daprd|vault-agent|dataplane|fluent|filebeat|promtail|otel|exporter|pgbouncer|tunnel|dind"
)
_TELLS_IT_TO_QUIT = re.compile(r"quitquitquit|/shutdown|linkerd-await|scuttle|pkill|killall|\btrap\b")
_TIME_TO_QUIT = timedelta(minutes=1)
_INJECTED = {
    "istio-proxy": 'the annotation `sidecar.istio.io/nativeSidecar: "true"`',
    "linkerd-proxy": 'the annotation `config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"`',
    "vault-agent": 'the annotation `vault.hashicorp.com/agent-pre-populate-only: "true"`',
    "daprd": 'the annotation `dapr.io/enabled: "false"`, or have it call Dapr\'s `/v1.0/shutdown` at its end',
}
_NATIVE = "Move the sidecar to `initContainers` with `restartPolicy: Always` in Git, so that it stops with the work."


@Detector
def lingering_sidecars(facts: Facts) -> Iterator[Detection]:
    for suspect in facts.derived(suspects):
        done = [each for each in suspect.pod.containers if not each.init and each.status["state.terminated"]]
        # A workflow engine's pods have containers that end one after another.
        of_a_job = suspect.path[-2:][0].kind in ("Job", "Pod")
        if of_a_job and suspect.pod.lingering and not any(each.last_end.number("exitCode") for each in done):
            yield Symptom(suspect.ref, Stage.READINESS, partial(_held, suspect, done))


def _held(suspect: Suspect, done: list[Container]) -> Cause | None:
    facts, running = suspect.facts, suspect.pod.lingering
    template = _template_names(suspect)
    injected = [each for each in running if template and each.name not in template]
    sure = all(each in injected or SIDECAR.search(f"{each.name} {each.image.rpartition('/')[2]}") for each in running)
    ended = max(filter(None, (each.last_end.time("finishedAt") for each in done)), default=facts.now)
    commands = " ".join(word for each in done for field in ("command", "args") for word in each.spec.texts(field))
    if _TELLS_IT_TO_QUIT.search(commands) and grace(facts, ended, _TIME_TO_QUIT):
        return None
    # Containers may also share the work. Then the first one is no more than the quickest.
    first = next(each for each in suspect.pod.containers if not each.init)
    if not sure and (first not in done or wait_until(facts, suspect.workload, ended)):
        return None
    names = code_list((each.name for each in running), 3)
    hook = facts.app.resource(suspect.workload).flag("hook")
    return suspect.cause(
        id=SIDECAR_HOLDS_JOB.id,
        summary=f"The {'hook' if hook else 'work of'} {code(suspect.workload)} is done, but its sidecar {names} keeps "
        f"running, so {'the sync waits for ever' if hook else 'it never completes'}.",
        detail=f"Its container {code_list((each.name for each in done), 3)} ended without an error.",
        advice=sentences(_way_out(running[0], template), _once_more(suspect, hook=hook)),
        evidence=tuple(
            Evidence(source=f"Container {each.name}", text="Completed" if each in done else "Running")
            for each in (*done, *running)
        ),
        confidence=Confidence.CONFIRMED if sure else Confidence.LIKELY,
    )


def _template_names(suspect: Suspect) -> list[str]:
    owner = suspect.facts.tree.owner(suspect.node)
    with suspect.facts.optionally():
        declared = suspect.facts.live(owner.ref).each("spec.template.spec.containers") if owner else []
    return [container.text("name") for container in declared]


def _way_out(sidecar: Container, template: list[str]) -> str:
    declared = sidecar.name in template if template else None
    setting = _INJECTED.get(sidecar.name)
    if setting and not declared:
        return f"In Git, give its pod template {setting}."
    if declared is False:
        return "A webhook adds it: turn that off for this pod, or have it add a native sidecar."
    # A mesh's proxy in the template is most often the injector's own output, or a stub that it fills in.
    return sentences(_NATIVE, f"If its mesh injects it, give the pod template {setting}." if setting else "")


def _once_more(suspect: Suspect, *, hook: bool) -> str:
    if hook:
        return "Then terminate the sync and sync again, which runs the hook once more."
    return "Then delete the stuck Job." if suspect.workload.kind == "CronJob" else "Then delete the Job and sync."
