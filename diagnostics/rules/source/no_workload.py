"""An app that has objects, but nothing that runs a pod."""

from collections import Counter
from collections.abc import Iterator, Sequence

from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.source.manifests import SOURCE_EMPTY
from diagnostics.text.words import code, code_list, count, listing, sentences
from diagnostics.views.facts import TREE, Facts

MOST_KINDS = 3
_LASTING = ("Deployment", "StatefulSet", "DaemonSet", "Rollout", "DeploymentConfig", "CronJob")
_RUNNING = (*_LASTING, "ReplicaSet", "Job", "Pod", "Application", "ApplicationSet")
_COMPANIONS = ("Service", "HorizontalPodAutoscaler", "PodDisruptionBudget", "Ingress")


def has_no_workload(facts: Facts) -> bool:
    app = facts.app
    if not app.resources or facts.snapshot.hides_children or any(ref.kind in _RUNNING for ref in app.resources):
        return False
    return facts.look(TREE).seen and not any(node.ref.kind in _RUNNING for node in facts.tree.nodes)


def what_it_holds(facts: Facts) -> str:
    kinds = Counter(ref.kind for ref in facts.app.resources).most_common()
    named = [count(number, kind, _plural(kind)) for kind, number in kinds[:MOST_KINDS]]
    if others := sum(number for _, number in kinds[MOST_KINDS:]):
        named.append(count(others, "other object"))
    return f"It runs no pod, and holds only {listing(named)}."


def chart_hint(facts: Facts) -> str:
    hint = "If it should run something, a Helm value such as `enabled` may be off: set it in the app's values."
    return hint if "Helm" in facts.app.source_types else ""


def absent_workload(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    if app.sync != "Synced" or app.busy or app.deleted or not has_no_workload(facts):
        return
    steps = app.operation.steps
    pruned = [step.ref for step in steps if step.pruned and step.ref.kind in _LASTING]
    # A companion may serve another app's pods, so it counts only where it is seen to serve none.
    stranded = [each for each in found if each.resource and each.resource.kind in _COMPANIONS and not each.harmless]
    if pruned:
        summary = f"The last deploy removed {code_list(pruned, 2)}, and left this app with no workload."
        advice = "To get it back, undo what removed it, and sync. If it was meant to go, the next sync ends this alarm."
    elif stranded:
        if hint := chart_hint(facts):
            first = stranded[0]
            yield first.but(
                detail=sentences(first.detail, what_it_holds(facts)),
                advice=sentences(first.advice, hint),
                symptom=first,
            )
        return
    elif budget := _idle_budget(facts):
        summary = f"This app has no workload, and {code(budget)} covers no pod."
        advice = "Add the workload to the app's source, or remove what was meant for it."
    else:
        return
    yield Cause(
        id=SOURCE_EMPTY.id,
        confidence=Confidence.LIKELY,
        summary=summary,
        detail=what_it_holds(facts),
        advice=sentences(chart_hint(facts), advice),
        evidence=(Evidence(source="The app's objects", text="\n".join(map(str, list(app.resources)[:20]))),),
        commands=(argocd_app(facts, "manifests"),),
        leads=bool(stranded),
    )


def _idle_budget(facts: Facts) -> str:
    with facts.optionally():
        for node in facts.tree.of_kind("PodDisruptionBudget")[:2]:
            if facts.live(node.ref).get("status.expectedPods") == 0:
                return str(node.ref)
    return ""


def _plural(kind: str) -> str:
    if kind.endswith("y") and not kind.endswith(("ay", "ey")):
        return f"{kind[:-1]}ies"
    return f"{kind}es" if kind.endswith("ss") else kind if kind.endswith("s") else f"{kind}s"
