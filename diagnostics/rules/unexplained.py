"""What is wrong and no rule knows. It shows the innermost raw error: never silence, never a guess."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from diagnostics.analysis.allowance import DEFAULT_DEADLINE, grace, wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait, kind_of
from diagnostics.analysis.linking import UNEXPLAINED, covered, faults_among
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.model.stage import Stage
from diagnostics.rules.common import other_apps
from diagnostics.rules.common.commands import argocd_app, describe
from diagnostics.rules.common.log_excerpt import excerpt
from diagnostics.rules.common.normal_deploy import as_normal_sync, in_progress
from diagnostics.rules.common.old_revisions import failing_old_pods
from diagnostics.rules.common.rollout_progress import as_rollout
from diagnostics.rules.common.suspects import Suspect, examined_pods, failing_alike, is_spent_hook
from diagnostics.rules.pods.volumes import VOLUME_UNBOUND
from diagnostics.rules.source.errors import innermost
from diagnostics.text.words import code, code_list, count, sentences
from diagnostics.views.commit import commit_of
from diagnostics.views.event import Event
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revision_label
from diagnostics.views.tree import Node

NO_KNOWN_CAUSE = CauseKind(
    UNEXPLAINED,
    Family.OTHER,
    Stage.UNKNOWN,
    traits={Trait.OPEN_ENDED},
    meaning="Something keeps the app from being Synced, Healthy and idle, and no rule knows it. The answer gives "
    "the innermost raw error.",
    in_argo_cd="Any other state.",
    in_kubectl="`describe` the object that the answer names.",
    reference=f"{KUBERNETES_DOCS}/tasks/debug/debug-application/",
)

MOST_OBJECTS = 5
MOST_UNCHECKED = 8
_LONGEST_SILENCE = timedelta(minutes=5)
_TIME_TO_ESTABLISH = timedelta(minutes=1)
_STATUS_LAG = timedelta(seconds=15)
_ERROR_CONDITIONS = ("ComparisonError", "InvalidSpecError", "DeletionError", "UnknownError", "SharedResourceWarning")
_TROUBLED = ("Degraded", "Progressing", "Unknown", "Suspended")
_HAND_OVER = "Take the evidence to the app's owners or your platform team: I cannot name the cause."
_LOOK_AGAIN = "I know of no fault that explains it, and it is not late yet."


def error_conditions(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    for condition in facts.app.conditions(*_ERROR_CONDITIONS):
        message = condition.text("message")
        if all(cause.condition != message for cause in found):
            evidence = Evidence(source=f"Argo CD's {condition.text('type')}", text=innermost(message))
            yield _unexplained("Argo CD reports a problem with this app.", evidence, argocd_app(facts, "get"))


def failed_sync(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app, operation = facts.app, facts.app.operation
    if not app.operation_matters:
        return
    command = argocd_app(facts, "get", "--show-operation")
    rejected = [
        step
        for step in operation.steps
        if step.rejected and app.resource(step.ref).text("status") != "Synced" and not _covered(step.ref, found)
    ]
    for step in rejected[:MOST_OBJECTS]:
        evidence = Evidence(source=f"Sync result of {step.ref}", text=step.message)
        yield _unexplained(f"The sync could not apply {code(step.ref)}.", evidence, command, about=step.ref)
    settled = app.sync == "Synced" and app.health == "Healthy"
    if operation.failed and not (rejected or _faults(found) or settled):
        yield _unexplained("The last sync failed.", operation.evidence, command)


def unhealthy_objects(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    troubled = []
    alike = failing_alike(facts, found)
    for root in facts.tree.judged_roots:
        if root in alike or is_spent_hook(facts, root) or _covered(root.ref, found) or _is_idle_claim(root, found):
            continue
        # A suspended CronJob is a choice, and a finished Job's failed first try is history.
        if root.health == "Healthy" or (root.health, root.ref.kind) == ("Suspended", "CronJob"):
            continue
        family = [root, *(node for node in facts.tree.descendants(root) if node not in facts.tree.superseded)]
        if ill := [node for node in family if node.health in _TROUBLED and (root.health or not node.is_pod)]:
            troubled.append((root, ill))
    troubled.sort(key=lambda pair: pair[0].health != "Degraded")
    being_read = {read.target for read in facts.wanted if read.topic is Topic.OBJECT}
    for root, ill in troubled[:MOST_OBJECTS]:
        # A pod that is on its way will most likely explain its owner, and make these reads needless.
        if not any(node.is_pod and node.ref in being_read for node in ill):
            yield _unhealthy(facts, root, ill)
    if len(troubled) > MOST_OBJECTS:
        facts.left_out.append(f"{count(len(troubled) - MOST_OBJECTS, 'more unhealthy object')} went unexamined.")


def _unhealthy(facts: Facts, root: Node, ill: list[Node]) -> Cause:
    if new := _new_definition(facts, root):
        return new
    own = [each for each in facts.derived(examined_pods) if each.workload == root.ref]
    # An evicted pod stays listed beside its replacement, which says more about the present.
    suspect = min(own, key=lambda each: each.pod.abandoned, default=None)
    inner = suspect.node if suspect else next((node for node in reversed(ill) if node.message), ill[0])
    evidence = _pod_evidence(facts, suspect) if suspect else []
    events = facts.events(inner.ref) if inner.ref.uid and not evidence else []
    evidence += [event.evidence for event in events if event.warning and not _has_passed(event, suspect)][:2]
    halted = _stands_still(suspect, events) if suspect else any(_is_refusal(facts, event) for event in events[:1])
    quiet = not evidence
    for node in dict.fromkeys([inner, ill[0]]):
        evidence += [Evidence(source=f"Health of {node.ref}", text=node.message)] if node.message else []
    outdated = f"{code(inner.ref)} still runs an older template." if suspect and suspect.outdated else ""
    old = [
        f"Its new pods are ready, but the old {code(pod.ref.name)} is not ({code(pod.status_reason or pod.health)})."
        for pod in failing_old_pods(facts.tree, root)[:1]
        if root.health == "Degraded"
    ]
    cause = _unexplained(
        f"{code(ill[0].ref)} is {ill[0].health}.",
        *evidence,
        describe(inner.ref),
        about=root.ref,
        until=None if halted else wait_until(facts, ill[0].ref),
        remark=outdated or "".join(old),
    ).but(path=facts.tree.chain(inner))
    is_normal = cause.wait_until and quiet and not outdated and all(node.health == "Progressing" for node in ill)
    return as_rollout(facts, cause, root, suspect) if is_normal else cause


def _has_passed(event: Event, suspect: Suspect | None) -> bool:
    """Argo CD's tree lags behind a pod that has just turned ready, after the failed probes of its start."""
    return event.reason == "Unhealthy" and bool(suspect and all(each.ready for each in suspect.pod.containers))


def _new_definition(facts: Facts, node: Node) -> Cause | None:
    """Argo CD calls a CRD Degraded between its creation and the moment when the API server serves it."""
    unserved = node.ref.kind == "CustomResourceDefinition" and "not established" in node.message
    until = grace(facts, node.doc.time("createdAt"), _TIME_TO_ESTABLISH) if unserved else None
    evidence = Evidence(source=f"Health of {node.ref}", text=node.message)
    summary = f"{code(node.ref)} is new, and the API server has yet to serve it."
    cause = _unexplained(summary, evidence, describe(node.ref), about=node.ref, until=until)
    return in_progress(cause, summary) if until else None


def _stands_still(suspect: Suspect, events: list[Event]) -> bool:
    """A pod in which nothing runs, and with which nothing has happened for minutes, shows no progress."""
    pod = suspect.pod
    if pod.ended or not pod.created or any(container.running_since for container in pod.containers):
        return False
    steps = [event.last_seen for event in events if not event.warning]
    ends = filter(None, (container.last_end.time("finishedAt") for container in pod.containers))
    return not grace(suspect.facts, max([pod.created, *steps, *ends]), _LONGEST_SILENCE)


def _is_refusal(facts: Facts, event: Event) -> bool:
    """A workload's controller has just failed to make its pod or claim. A write conflict is tried again at once."""
    failed = event.reason in ("FailedCreate", "FailedDaemonPod", "FailedPlacement")
    conflict = "has been modified" in event.message or "already exists" in event.message
    return failed and not conflict and bool(grace(facts, event.last_seen, DEFAULT_DEADLINE))


def _pod_evidence(facts: Facts, suspect: Suspect) -> list[Evidence]:
    evidence = []
    for container in suspect.pod.containers:
        if container.last_end.number("exitCode"):
            log = excerpt(facts, suspect.ref, container)
            ending = f"exit code {container.last_end.number('exitCode')}. {log.telling}".strip()
            evidence += [Evidence(source=f"Container {container.name}", text=ending), *log.evidence]
        elif container.waiting_message:
            evidence.append(Evidence(source=f"Container {container.name}", text=container.waiting_message))
    if message := suspect.pod.doc.text("status.message"):
        evidence.append(Evidence(source=f"Status of {suspect.ref}", text=message))
    return evidence


def unchecked_objects(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Child apps that could not be looked into, too deep or another Argo CD's. Their own status still shows trouble."""
    children = [
        node.ref for node in facts.tree.roots if node.ref.is_app and node.ref.uid and not _covered(node.ref, found)
    ]
    for ref in children[:MOST_UNCHECKED]:
        app = ref.as_app(facts.snapshot.app.instance)
        reading = facts.asked.get(Read(topic=Topic.APPLICATION, app=app))
        unread = reading and reading.read not in facts.wanted and Doc(reading.data).text("metadata.uid") != ref.uid
        if not unread and (len(facts.lineage) <= other_apps.DEEPEST or app in facts.lineage):
            continue
        health, sync = (facts.live(ref).text(f"status.{part}.status") for part in ("health", "sync"))
        if facts.live(ref) and (health not in ("Healthy", "Suspended") or sync == "Unknown"):
            summary = f"{code(ref)} reports that it is not ready, which Argo CD does not count in this app's health."
            evidence = Evidence(
                source=f"Status of {ref}", text=f"health {health or 'unknown'}, sync {sync or 'unknown'}"
            )
            remark = f"Ask about {code(ref.name)} itself."
            cause = _unexplained(summary, evidence, describe(ref), about=ref, until=wait_until(facts), remark=remark)
            yield cause.but(doubtful=True)


def unsettled_app(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """The last resort: an app that is not Synced, Healthy and idle always gets a cause."""
    app = facts.app
    command = argocd_app(facts, "get", "--show-operation")
    if any(not cause.harmless for cause in found):
        return
    if app.deleted:
        finalizers = Evidence(source="Its finalizers", text=", ".join(app.doc.texts("metadata.finalizers")))
        yield _unexplained("The app is being deleted.", finalizers, command, until=wait_until(facts))
    elif app.operation.running:
        evidence = app.operation.evidence
        yield as_normal_sync(facts, _unexplained("A sync is running.", evidence, command, until=wait_until(facts)))
    elif app.sync == "OutOfSync":
        yield _queued_sync(facts, command) if app.sync_is_queued else _out_of_sync(facts)
    elif app.sync != "Synced" or not (app.health in ("Healthy", "Suspended") or _only_claims_wait(facts, found)):
        evidence = Evidence(source="Argo CD's status", text=f"sync {app.sync}, health {app.health}")
        until = _until_it_catches_up(facts) if app.health == "Degraded" else wait_until(facts)
        cause = _unexplained("The app is not yet Synced and Healthy.", evidence, command, until=until)
        if not app.reconciled:
            yield in_progress(cause, "The app is new, and Argo CD has yet to compare it with Git.")
        elif (app.sync, app.health) == ("Synced", "Progressing"):
            yield in_progress(cause, "It is synced, and Argo CD has yet to call it Healthy.")
        else:
            yield cause


def _is_idle_claim(node: Node, found: Sequence[Cause]) -> bool:
    """It stays Progressing until a pod uses it, and that was found to be no fault."""
    harmless = [cause for cause in found if cause.harmless and cause.id == VOLUME_UNBOUND.id]
    return covered(node.ref, harmless)


def _only_claims_wait(facts: Facts, found: Sequence[Cause]) -> bool:
    waiting = [root for root in facts.tree.judged_roots if root.health == "Progressing"]
    return facts.app.health == "Progressing" and bool(waiting) and all(_is_idle_claim(each, found) for each in waiting)


def _until_it_catches_up(facts: Facts) -> datetime | None:
    """The tree is read after the Application, so it can already show that a brief Degraded has passed."""
    passed = facts.tree.nodes and all(node.health != "Degraded" for node in facts.tree.nodes)
    return grace(facts, facts.app.health_since, _STATUS_LAG) if passed else None


def _queued_sync(facts: Facts, command: str) -> Cause:
    # The request itself bears no time.
    until = grace(facts, facts.app.reconciled or facts.app.created, DEFAULT_DEADLINE)
    asker = facts.app.doc["operation.initiatedBy"]
    name = "auto-sync" if asker.flag("automated") else asker.text("username") or "an unnamed user"
    evidence = Evidence(source="The app's pending operation", text=f"sync, asked for by {name}")
    cause = _unexplained("A sync has been asked for, and has yet to start.", evidence, command, until=until)
    detail = "Argo CD's controller runs only so many syncs at once, and this one waits its turn."
    return in_progress(cause.but(detail=detail), cause.summary, detail)


def _out_of_sync(facts: Facts) -> Cause:
    app = facts.app
    until = None
    if app.auto_sync:
        commit = commit_of(facts, app.doc["status.sync"])
        moments = [app.created, app.operation.finished, commit.date if commit else None]
        until = wait_until(facts, since=max(filter(None, moments), default=None))
    cause = Cause(
        id=UNEXPLAINED,
        confidence=Confidence.POSSIBLE,
        summary=f"The cluster differs from Git at {revision_label(app.revisions)}, and no sync is running.",
        detail=sentences(
            f"Auto-sync is {'on' if app.auto_sync else 'off'}.",
            "It takes the dry run for its attempt at this revision, and makes no other."
            if app.auto_sync and app.latest_operation.is_dry_run and app.latest_operation.revisions == app.revisions
            else "",
            f"What differs: {code_list(app.out_of_sync, 3)}." if app.out_of_sync else "",
        ),
        advice="Look at the diff before anyone syncs: I cannot tell whether Git or the cluster is right.",
        evidence=(Evidence(source="Out of sync", text="\n".join(map(str, app.out_of_sync))),),
        commands=(argocd_app(facts, "diff"),),
        wait_until=until,
    )
    # Auto-sync makes one attempt at each revision.
    is_tried = app.latest_operation.revisions == app.revisions and app.operation_is_for_target
    applies = not all(app.resource(ref).flag("requiresPruning") for ref in app.out_of_sync)
    is_due = applies and not is_tried and not app.latest_operation.is_dry_run
    return in_progress(cause, f"Auto-sync has yet to deploy {revision_label(app.revisions)}.") if is_due else cause


def _faults(found: Sequence[Cause]) -> list[Cause]:
    """Drift says why an object differs, but not why it or its sync fails."""
    return [cause for cause in faults_among(found) if not _is_drift(cause)]


def _is_drift(cause: Cause) -> bool:
    kind = kind_of(cause)
    return kind is not None and kind.family is Family.DRIFT


def _covered(ref: ObjectRef, found: Sequence[Cause]) -> bool:
    found = _faults(found)
    return covered(ref, found) or any(cause.resource and cause.resource.key == ref.key for cause in found)


def _unexplained(
    summary: str,
    *proof: Evidence | str,
    about: ObjectRef | None = None,
    until: datetime | None = None,
    remark: str = "",
) -> Cause:
    """`proof` is the evidence, innermost first, and the commands that show it."""
    evidence = tuple(item for item in proof if isinstance(item, Evidence) and item.text)
    return Cause(
        id=UNEXPLAINED,
        confidence=Confidence.POSSIBLE,
        summary=summary,
        detail=sentences(f"It says {code(evidence[0].text, 300)}." if evidence else "It gives no reason.", remark),
        advice=_LOOK_AGAIN if until else _HAND_OVER,
        resource=about,
        evidence=evidence,
        commands=tuple(item for item in proof if isinstance(item, str)),
        wait_until=until,
        subject=summary + "".join(item.text for item in evidence[:1]),
        workloads=(about,) if about else (),
    )
