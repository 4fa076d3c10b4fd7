"""Objects that left Git, and wait for someone to allow their deletion."""

from collections.abc import Iterator, Sequence

from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait, has_trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app
from diagnostics.text.asides import aside
from diagnostics.text.words import code_list, count, sentences
from diagnostics.views.facts import Facts

PRUNE_NEEDED = CauseKind(
    "prune-needed",
    Family.DELETE,
    Stage.PRUNE,
    traits={Trait.EXPECTED_AFTER_ROLLBACK, Trait.NAMES_PENDING_CHANGE},
    meaning="Objects have left Git and still exist. The answer warns of those whose deletion can destroy data.",
    in_argo_cd="OutOfSync, with objects marked `requires pruning`.",
    in_kubectl="The objects are still there.",
    reference=f"{ARGO_CD_DOCS}/user-guide/auto_sync/#automatic-pruning",
)
PRUNE_CONFIRMATION = CauseKind(
    "prune-confirmation",
    Family.DELETE,
    Stage.CONFIRMATION,
    traits={Trait.PAUSES_RUNNING_SYNC},
    meaning="A prune, or the app's deletion, waits for someone to confirm it.",
    in_argo_cd="Syncing: `waiting for pruning confirmation`; or Deleting.",
    in_kubectl="The objects are still there.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-options/#resource-pruning-with-confirmation",
)

MOST_READ = 5
_APPROVAL = "argocd.argoproj.io/deletion-approved"


def unpruned_objects(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    if (
        app.sync != "OutOfSync"
        or app.deleted
        or app.operation_matters
        or any(has_trait(cause, Trait.RULES_OUT_PRUNING) for cause in found)
    ):
        return
    left = left_over(facts)
    options = {ref: _options(facts, ref) for ref in left[:MOST_READ]}
    left = [ref for ref in left if "IgnoreExtraneous" not in options.get(ref, "")]
    protected = [ref for ref in left if "Prune=false" in options.get(ref, "")]
    if app.auto_sync and app.doc.flag("spec.syncPolicy.automated.prune") and not app.operation_is_for_target:
        left = protected
    if not left:
        return
    advice = "Put back in Git what is still needed. For the rest, sync just those objects with Prune ticked."
    if protected == left:
        advice = (
            "The sync option `Prune=false` forbids pruning. Delete by hand what is not needed, and annotate what "
            "should stay with `argocd.argoproj.io/compare-options: IgnoreExtraneous`."
        )
    yield Cause(
        id=PRUNE_NEEDED.id,
        summary=f"{code_list(left, 3)} {'is' if len(left) == 1 else 'are'} no longer in Git, but still in the cluster.",
        detail=sentences("The app stays OutOfSync until that is pruned, which means deleted.", data_warning(left)),
        advice=advice,
        resource=left[0],
        evidence=(doomed(left),),
        commands=(argocd_app(facts, "resources"),),
    )


def left_over(facts: Facts) -> list[ObjectRef]:
    nodes = [
        facts.tree.find(ref)
        for ref, entry in facts.app.resources.items()
        if entry.flag("requiresPruning") and not entry.flag("hook")
    ]
    return [node.ref for node in nodes if node and node.ref.uid and not node.deleting]


def _options(facts: Facts, ref: ObjectRef) -> str:
    annotations = facts.live(ref).mapping("metadata.annotations")
    return " ".join(annotations.get(f"argocd.argoproj.io/{kind}-options", "") for kind in ("sync", "compare"))


@Detector
def unconfirmed_deletions(facts: Facts) -> Iterator[Cause]:
    app, operation = facts.app, facts.app.operation
    guarded = [ref for ref, entry in app.resources.items() if entry.flag("requiresDeletionConfirmation")]
    if operation.running and "for pruning confirmation" in operation.message:
        unwanted = [ref for ref, entry in app.resources.items() if entry.flag("requiresPruning")]
        named = [ref for ref in unwanted if ref in guarded or f"/{ref}" in operation.message]
        what, refs, said = "The sync", named or unwanted, [operation.evidence]
    elif app.deleted and guarded and _APPROVAL not in app.doc.mapping("metadata.annotations"):
        what, refs, said = "The deletion of this app", guarded, []
    else:
        return
    yield Cause(
        id=PRUNE_CONFIRMATION.id,
        summary=f"{what} waits for someone to confirm that {code_list(refs, 3) or 'some objects'} may be deleted.",
        detail=sentences(
            aside("Its owners asked for that safeguard with a `confirm` sync option."), data_warning(refs)
        ),
        advice=f"If that is meant, confirm it in Argo CD, which sets the app's annotation `{_APPROVAL}`."
        + (" If not, terminate the sync and put it back in Git." if said else ""),
        resource=next(iter(refs), None),
        evidence=(*said, doomed(refs)),
        commands=(argocd_app(facts, "resources"),),
    )


def doomed(refs: list[ObjectRef]) -> Evidence:
    return Evidence(source=f"{count(len(refs), 'object')} that would be deleted", text="\n".join(map(str, refs[:50])))


def data_warning(refs: list[ObjectRef]) -> str:
    risky = [ref for ref in refs if ref.may_hold_data]
    return f"Deleting {code_list(risky, 3)} can destroy data." if risky else ""
