"""A caller that fails because another workload of its app does is that fault's victim, not a second fault."""

from collections.abc import Iterator, Sequence

from diagnostics.analysis.linking import faults_among
from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.rules.traffic.unready_backends import CALLER_RETRIES, DEPENDENCY_DOWN
from diagnostics.text.words import code, sentences
from diagnostics.views.facts import Facts


def callers_of_failing_workloads(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Puts a caller beneath the fault of the workload that it calls, however long the chain."""
    callers = [cause for cause in found if cause.id == DEPENDENCY_DOWN.id and cause.needs]
    victims: dict[int, list[Cause]] = {}
    for caller in callers:
        chain = _chain_from(caller, found, callers)
        root = chain[-1] if len(chain) > 1 else None
        if root is caller:
            advice = "They wait for each other. Make one of them start, and get ready, without the other."
            yield caller.but(symptom=caller, wait_until=None, advice=advice)
            continue
        retries = caller.wait_until or caller.stage not in (Stage.HOOK, Stage.JOB)
        if root is not None and root.wait_until and retries and caller.wait_until != root.wait_until:
            yield caller.but(symptom=caller, wait_until=root.wait_until, advice=CALLER_RETRIES)
        elif root is not None and not root.wait_until:
            victims.setdefault(found.index(root), []).append(caller)
    for index, hit in victims.items():
        root = found[index]
        also = f"{code(hit[0].workloads[0])} depends on it, and fails as a result."
        workloads = (*root.workloads, *(ref for each in hit for ref in each.workloads))
        joined = root.but(detail=sentences(root.detail, also), workloads=tuple(dict.fromkeys(workloads)))
        # A cause replaces one finding. These repeats are merged again when the causes are ranked.
        yield from (joined.but(symptom=each) for each in (root, *hit))


def _chain_from(caller: Cause, found: Sequence[Cause], callers: list[Cause]) -> list[Cause]:
    """Each cause is that of the workload which the one before it calls. In a circle, the last is a repeat."""
    chain = [caller]
    while chain[-1] in callers and chain[-1] not in chain[:-1]:
        needed = chain[-1].needs[0].key
        causes = [each for each in faults_among(found) if any(ref.key == needed for ref in each.workloads[:1])]
        if not causes:
            break
        chain.append(min(causes, key=lambda each: each.wait_until is not None))
    return chain
