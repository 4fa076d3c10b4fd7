"""Any other error that ends a sync: an object that is refused, or a step of Argo CD's own that fails."""

from collections.abc import Iterator, Sequence

from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family
from diagnostics.analysis.linking import covered, faults_among
from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.rules.common.api_errors import FORMS, reason_in
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.common.error_forms import Form, form_of
from diagnostics.rules.common.refusals import Refusal, refusals
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import sentences
from diagnostics.views.facts import Facts

APPLY_FAILED = CauseKind(
    "apply-failed",
    Family.APPLY,
    Stage.APPLY,
    traits=set(),
    meaning="A sync fails with another error. The answer quotes it, names the object, and says where to change it.",
    in_argo_cd="Sync failed, or Sync error.",
    in_kubectl="For an object, `apply --dry-run=server` mostly gets the same error.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-options/",
)

MOST_OBJECTS = 5
_ANY = "Change what that names in its manifest in Git. If it names nothing there, ask whoever runs the cluster."
_OF_ARGO_CD = (
    Form(
        r"service account to impersonate|no matching service account found",
        "Argo CD syncs as an account that the project must name.",
        "Have an entry for this destination added to the AppProject's `destinationServiceAccounts`.",
    ),
    Form(
        r"Failed to load resource overrides",
        "",
        "Have `resource.customizations` corrected in `argocd-cm`.",
    ),
    Form(
        r"Failed to normalize target resources",
        "",
        "Correct the Application's `ignoreDifferences`, or turn off its sync option `RespectIgnoreDifferences`.",
    ),
    Form(
        r"namespace auto creation failed",
        "",
        "Correct the Application's `managedNamespaceMetadata`, or have the namespace created beforehand.",
    ),
    Form(
        r"failed to load openAPISchema|failed to discover server resources",
        "The manifests are not at fault.",
        "Have the cluster's API server checked, and any APIService that is not `Available`.",
    ),
    Form(
        r"failed to record sync to history",
        "",
        "If the Application has grown too large, lower its `revisionHistoryLimit`.",
    ),
    Form(r"^(?:ComparisonError|InvalidSpecError): ", "Argo CD no longer reports that error.", ""),
)


def failed_syncs(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app, operation = facts.app, facts.app.operation
    faults = faults_among(found)
    named = {cause.resource.key for cause in faults if cause.resource}
    refused = [each for each in facts.derived(refusals) if not (each.of_pods or each.condition)]
    left = [each for each in refused if each.ref and each.ref.key not in named and not covered(each.ref, faults)]
    yield from (cause_of_other_refusal(refusal) for refusal in left[:MOST_OBJECTS] if refusal.text)
    settled = (app.sync, app.health) == ("Synced", "Healthy")
    if refused or faults or settled or not (app.operation_matters and operation.failed) or operation.terminated:
        return
    form = form_of(operation.message, (*_OF_ARGO_CD, *FORMS))
    if app.conditions("ComparisonError", "InvalidSpecError") or not (form or operation.phase == "Error"):
        return
    yield Cause(
        id=APPLY_FAILED.id,
        summary="Argo CD could not carry out the last sync.",
        detail=_detail(operation.message, form),
        advice=_then_sync(form.advice if form else "Show that error to whoever runs Argo CD."),
        evidence=(operation.evidence,),
        commands=(argocd_app(facts, "get", "--show-operation"),),
    )


def cause_of_other_refusal(refusal: Refusal) -> Cause:
    form = form_of(refusal.text, FORMS)
    advice = form.advice if form else _ANY
    return refusal.cause(
        id=APPLY_FAILED.id,
        summary=f"The sync could not apply {refusal.what}.",
        detail=_detail(refusal.text, form),
        advice=advice if refusal.facts.app.operation.running else _then_sync(advice),
        culprits=form.culprits if form else (),
    )


def _detail(error: str, form: Form | None) -> str:
    return sentences(f"It got {quotation(reason_in(error), 300)}.", form.meaning if form else "")


def _then_sync(advice: str) -> str:
    return f"{advice} Then sync again." if advice else "Sync again."
