"""Argo CD's source hydrator has not turned the dry source into the commit that the app syncs."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from diagnostics.analysis.allowance import grace
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.source.errors import PATH_NOT_FOUND, RENDER_FAILED, REVISION_NOT_FOUND, classify, innermost
from diagnostics.rules.source.pushes import STALE_REVISION
from diagnostics.text.asides import aside
from diagnostics.text.words import code, error_tail, quoted_error, sentences, span
from diagnostics.views.facts import Facts
from diagnostics.views.hydration import Hydration
from diagnostics.views.revisions import revision_label

HYDRATION_FAILED = CauseKind(
    "hydration-failed",
    Family.SOURCE,
    Stage.HYDRATION,
    traits={Trait.OF_ONE_REVISION},
    meaning="The source hydrator cannot render the dry source, or cannot push the result.",
    in_argo_cd="The hydration is Failed, and the app can still be Synced and Healthy.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/source-hydrator/",
)

_PATIENCE = timedelta(minutes=5)
_WRAPPERS = re.compile(
    r"Failed to hydrate(?: revision \S+| app)?: |failed to (?:get manifests|commit hydrated manifests): "
    r"|failed to get (?:manifests|repo objects)(?: for app \S+)?: "
)
_OTHER_APP = re.compile(r"cannot hydrate because application \S+ ")
_SAME_FOLDER = re.compile(r"app \S+ hydrator use the same destination")
_PUSH = re.compile(r"failed to commit hydrated manifests|commit service|hydrator credentials")
_NO_COMMIT_SERVER = re.compile(r"code = Unavailable|failed to create commit service")


@Detector
def failed_hydration(facts: Facts) -> Iterator[Cause]:
    app, hydration = facts.app, facts.app.hydration
    if not hydration.failed:
        return
    error, detail, advice = _reason(hydration)
    what = f"commit {revision_label([hydration.dry_revision])}" if hydration.dry_revision else "the dry source"
    stays = revision_label([hydration.last_dry_revision]) if hydration.last_dry_revision else ""
    yield Cause(
        id=HYDRATION_FAILED.id,
        summary=f"Argo CD's source hydrator cannot bring {what} to the branch {code(hydration.branch)}.",
        detail=sentences(
            detail,
            "Nothing new can be deployed.",
            stays and aside(f"The last commit that it hydrated is {stays}."),
        ),
        advice=advice,
        evidence=(Evidence(source="The hydration", text=error),),
        commands=(argocd_app(facts, "get"),),
        condition=_absent_branch(facts) if not app.deploys else "",
    )


def _reason(hydration: Hydration) -> tuple[str, str, str]:
    """The error, what it means, and the advice. Another app goes unnamed, since the reader may not see it."""
    message, source = hydration.message, hydration.dry_source
    error = innermost(_WRAPPERS.sub("", message))
    place = (
        f"{code(source.text('path') or '.')} on {code(source.text('targetRevision') or 'HEAD')} "
        f"of {code(source.text('repoURL'))}"
    )
    if _OTHER_APP.search(message):
        return (
            _OTHER_APP.sub("cannot hydrate because application … ", error),
            f"Another app that hydrates to {code(hydration.branch)} has an error, and Argo CD hydrates all or none.",
            "Have that app fixed. This app's page in Argo CD names it.",
        )
    if _SAME_FOLDER.search(message):
        return (
            _SAME_FOLDER.sub("app … hydrator use the same destination", error),
            "Another app hydrates to the same folder of that branch.",
            "Give each app a `syncSource.path` of its own.",
        )
    if _PUSH.search(message):
        advice = (
            "Check that `argocd-commit-server` is running."
            if _NO_COMMIT_SERVER.search(message)
            else "Check that Argo CD has write credentials for the repository (a Secret of the type "
            f"`repository-write`), and that no branch protection keeps it from pushing to {code(hydration.branch)}."
        )
        return error, f"It rendered the manifests, and could not push: {code(error_tail(error))}.", advice
    fault = classify(error)
    if fault and fault.id == RENDER_FAILED.id:
        said = quoted_error(fault.error.removeprefix("Error: ").strip().partition("\n")[0], 200)
        return fault.error, f"{fault.tool} says {said}.", f"Correct that in {place}. A sync will not help."
    return (
        error,
        f"It says {quoted_error(error, 200)}.",
        f"Check the Application's `sourceHydrator`, and that Argo CD can read {place}.",
    )


@Detector
def awaited_first_hydration(facts: Facts) -> Iterator[Cause]:
    """Until then the branch that it syncs may not exist, which is no fault of its own."""
    if facts.app.hydration.pending and not facts.app.hydration.last_hydrated_revision:
        yield _pending(facts).but(condition=_absent_branch(facts), stage=Stage.HYDRATION)


def pending_hydration(facts: Facts, _: Sequence[Cause]) -> Iterator[Cause]:
    hydration = facts.app.hydration
    if hydration.pending and hydration.last_hydrated_revision:
        yield _pending(facts)
    elif hydration.branch != hydration.sync_branch and [hydration.last_hydrated_revision] != facts.app.revisions:
        facts.left_out.append(
            f"I cannot tell whether the newest hydrated commit on {code(hydration.branch)} has been merged into "
            f"{code(hydration.sync_branch)}, which the app syncs."
        )


def _pending(facts: Facts) -> Cause:
    hydration = facts.app.hydration
    since = hydration.started or facts.app.created
    until = grace(facts, since, _PATIENCE)
    if hydration.never_ran:
        summary = "Argo CD's source hydrator has not started on this app."
        advice = "Check that it is turned on: `hydrator.enabled` in the ConfigMap `argocd-cmd-params-cm`."
    else:
        summary = (
            f"Argo CD's source hydrator has been at work on this app for {span(facts.now - (since or facts.now))}."
        )
        advice = "Look at the logs of `argocd-commit-server` and of the application controller."
    return Cause(
        id=STALE_REVISION.id,
        summary=summary,
        detail=f"Until it has pushed to {code(hydration.branch)}, the app's status says nothing of the newest commit.",
        advice="Let it finish." if until else advice,
        evidence=(Evidence(source="The hydration", text="Hydrating" if hydration.running else "None is on record"),),
        commands=(argocd_app(facts, "get"),),
        wait_until=until,
    )


def _absent_branch(facts: Facts) -> str:
    """The condition that says that the hydrated branch or folder does not exist, if there is one."""
    messages = (condition.text("message") for condition in facts.app.conditions("ComparisonError"))
    absent = (REVISION_NOT_FOUND.id, PATH_NOT_FOUND.id)
    return next((message for message in messages if (fault := classify(message)) and fault.id in absent), "")
