"""Deleting objects that have left Git."""

from collections.abc import Sequence

from diagnostics.fixes.common import guards, preview
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Target
from diagnostics.fixes.steps.step import GuardError
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.delete.pruning import PRUNE_NEEDED, left_over
from diagnostics.text.words import code, code_list, count

MOST_PRUNED = 10
_SAFEGUARDS = {"Prune=false", "Prune=confirm"}
_TAKE_ALL_ALONG = ("Namespace", "CustomResourceDefinition")


class Prune(FixKind):
    """The fix that prunes. An object that may hold data gets a plan of its own, which is never suggested."""

    id = "prune"

    def targets(self, case: FixContext) -> Sequence[Target]:
        guards.require_tree(case)
        if not (left := left_over(case.facts)):
            raise GuardError("The cluster holds nothing that has left Git.")
        return list(dict.fromkeys(ref if _is_precious(ref) else None for ref in sorted(left, key=_is_precious)))

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        return [None] if cause.id == PRUNE_NEEDED.id and not all(map(_is_precious, left_over(case.facts))) else []

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        if not guards.declared(case):
            raise GuardError("Git holds none of the app's objects, so a prune would delete them all.")
        guards.require_syncable(case)
        refs = _doomed(case, target)
        return self.planned(
            case,
            "destructive",
            StartSync(revisions=tuple(case.app.revisions), only=refs, prune=True),
            target=target,
            label=f"Prune {refs[0] if len(refs) == 1 else count(len(refs), 'object')}",
            summary=f"Delete {code_list(refs, MOST_PRUNED)}, which Git no longer holds, and nothing else.",
            objects=refs,
            warnings=[
                f"The data behind {code(target)} can be lost for good." if target else "",
                "What a pruned object owns, such as pods, goes with it. Git can bring back only its manifest.",
            ],
            command=preview.sync_command(case, "--prune", only=refs),
        )


def _is_precious(ref: ObjectRef) -> bool:
    """A Secret's values, or a StatefulSet's claims, may exist nowhere else."""
    return guards.irreplaceable(ref) or ref.kind == "Secret"


def _doomed(case: FixContext, target: Target) -> tuple[ObjectRef, ...]:
    guards.require_tree(case)
    if target and target.kind in _TAKE_ALL_ALONG:
        raise GuardError(f"Deleting {code(target)} deletes every object in it, and I cannot list those.")
    left = [ref for ref in left_over(case.facts) if (ref.key == target.key if target else not _is_precious(ref))]
    if not left:
        raise GuardError("Nothing of that kind is left to prune.")
    options, whole_app = guards.sync_options(case), set(case.app.sync_options)
    free = sorted((ref for ref in left if not (options[ref.key] | whole_app) & _SAFEGUARDS), key=lambda ref: ref.key)
    if not free:
        raise GuardError(
            f"Its owners guard {code_list(left, 3)} with the sync option `Prune=false` or `Prune=confirm`."
        )
    return tuple(free[:MOST_PRUNED])
