"""Says what is moving in a rollout that shows no fault."""

from diagnostics.model.diagnosis import Cause
from diagnostics.rules.common.normal_deploy import in_progress
from diagnostics.rules.common.suspects import Suspect
from diagnostics.text.words import code, count
from diagnostics.views.facts import Facts
from diagnostics.views.serving import is_ready
from diagnostics.views.tree import Node


def as_rollout(facts: Facts, cause: Cause, root: Node, suspect: Suspect | None) -> Cause:
    """The same finding as a normal deploy, with its progress where its workload's status shows that."""
    if root.health != "Progressing" or root.deleting:
        return cause
    with facts.optionally():
        progress, pause = (_progress(facts, root), _pause(facts, root)) if root.ref.group == "apps" else ("", "")
    if not progress:
        return in_progress(cause, f"{code(root.ref)} is not ready yet.", cause.detail if cause.evidence else "")
    # The workload's own message counts pods in another way, and would seem to contradict the summary.
    quotable = cause.evidence and cause.evidence[0].text != root.message
    detail = (_step(suspect) if suspect else "") or pause or (cause.detail if quotable else "")
    return in_progress(cause, f"{code(root.ref)} is rolling out: {progress}.", detail)


def _progress(facts: Facts, root: Node) -> str:
    live, tree = facts.live(root.ref), facts.tree
    wanted = live.number("status.desiredNumberScheduled" if root.ref.kind == "DaemonSet" else "spec.replicas")
    if not wanted:
        return ""
    pods = [node for node in tree.descendants(root) if node.is_pod and not node.deleting]
    if root.ref.kind == "Deployment":
        new = (pod for pod in pods if pod not in tree.superseded and tree.owner(pod) not in tree.superseded)
        return f"{min(sum(map(is_ready, new)), wanted)} of {count(wanted, 'new pod')} ready"
    updated = live.number("status.updatedReplicas") or live.number("status.updatedNumberScheduled")
    return f"{updated} of {count(wanted, 'pod')} updated, {sum(map(is_ready, pods))} ready"


def _pause(facts: Facts, root: Node) -> str:
    live = facts.live(root.ref)
    seconds = live.number("spec.minReadySeconds")
    ready = live.number("status.readyReplicas") or live.number("status.numberReady")
    available = live.number("status.availableReplicas") or live.number("status.numberAvailable")
    if not seconds or ready <= available:
        return ""
    return f"Each new pod must stay ready for {seconds} s (`minReadySeconds`) before the rollout goes on."


def _step(suspect: Suspect) -> str:
    if not suspect.pod.node_name:
        return "A new pod waits for a node."
    pull = next(iter(suspect.events("Pulling", "Pulled")), None)
    if pull and pull.reason == "Pulling":
        images = (each.image for each in suspect.pod.containers if f'"{each.image}"' in pull.message)
        return f"A new pod is pulling {next(map(code, images), 'its image')}."
    return "A new pod is being set up on its node." if suspect.pod.being_set_up else ""
