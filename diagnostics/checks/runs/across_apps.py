"""Each app is judged against today's cluster. What the same change does to other apps may spare it that fault."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from diagnostics.checks.objects.refusals import POLICIES
from diagnostics.model.check import CheckFinding, CheckReport, ObjectChange, Outlook
from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import ARGO_GROUP, AppId, ObjectRef
from diagnostics.rules.apply.admission import ADMISSION_DENIED
from diagnostics.rules.apply.fields import INVALID_MANIFEST
from diagnostics.rules.argo_cd.projects import PROJECT_DENIED
from diagnostics.rules.argo_cd.sharing import SHARED_RESOURCE
from diagnostics.rules.pods.creation import POD_SECURITY, QUOTA_EXCEEDED
from diagnostics.rules.source.errors import PATH_NOT_FOUND
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.application import IN_CLUSTER

_DECLARATIONS = ("Application", "ApplicationSet")
_TODAYS_SETTINGS = "Argo CD can render this app only with the settings that it has today."


@dataclass(frozen=True)
class CheckedApp:
    """A report, with what is needed to set it beside the others."""

    report: CheckReport
    project: str = ""
    application_set: str = ""


@dataclass(frozen=True)
class _Elsewhere:
    """What the change does to an object of another app."""

    app: CheckReport
    change: ObjectChange

    @property
    def doubt(self) -> str:
        verb = "creates" if self.change.action == "create" else "changes"
        owner = code(self.app.app.label)
        return f"{owner} {verb} {code(self.change.ref)} in this same change. Sync {owner} first."


class AppsOfAChange:
    """The checked apps of one run."""

    def __init__(self, apps: Sequence[CheckedApp], followed: Collection[AppId], regenerated: Collection[AppId]) -> None:
        """`followed` are children whose new settings were checked. `regenerated` are sets whose input has changed."""
        self._apps, self._followed, self._regenerated = apps, followed, regenerated
        self._changes = [_Elsewhere(each.report, change) for each in apps for change in each.report.changes]
        self._pruned: dict[tuple[str, ...], list[_Elsewhere]] = {}
        for each in self._changes:
            if each.change.action == "prune":
                self._pruned.setdefault(each.change.ref.key, []).append(each)

    def reports(self) -> list[CheckReport]:
        return [self._judged_again(each) for each in self._apps]

    def moves(self) -> Iterator[str]:
        """A sentence for the objects that pass from one app to another."""
        for report in (each.report for each in self._apps):
            moved: dict[AppId, list[ObjectRef]] = {}
            for change in (each for each in report.changes if each.action == "create"):
                if giver := self._giver(report, change.ref):
                    moved.setdefault(giver, []).append(change.ref)
            for giver, refs in moved.items():
                old, new = code(giver.label), code(report.app.label)
                yield f"{new} takes {code_list(refs, 3)} over from {old}. Sync {new} before {old} prunes."

    def _judged_again(self, app: CheckedApp) -> CheckReport:
        report = app.report
        left = (kept for each in report.findings if (kept := self._without_moves(report, each)))
        findings = [_doubted(each, self._doubt(app, each.cause)) for each in left]
        findings.sort(key=lambda each: each.outlook is not Outlook.WILL_FAIL)
        own = Outlook.COULD_NOT_CHECK if report.reason else Outlook.NO_FAULT_FOUND
        outlook = min([own, *(each.outlook for each in findings)], key=list(Outlook).index)
        return report.but(findings=tuple(findings), outlook=outlook)

    def _beside(self, report: CheckReport, changes: Sequence[_Elsewhere]) -> Iterator[_Elsewhere]:
        """`in-cluster` is another cluster for each Argo CD."""
        for each in changes:
            is_near = each.app.app.instance == report.app.instance or each.change.ref.cluster != IN_CLUSTER
            if is_near and each.app.app != report.app:
                yield each

    def _giver(self, report: CheckReport, ref: ObjectRef) -> AppId | None:
        return next((each.app.app for each in self._beside(report, self._pruned.get(ref.key, ()))), None)

    def _without_moves(self, report: CheckReport, finding: CheckFinding) -> CheckFinding | None:
        cause = finding.cause
        if cause.id != SHARED_RESOURCE.id or not cause.workloads:
            return finding
        if shared := [ref for ref in cause.workloads if not self._giver(report, ref)]:
            summary = cause.summary.replace(code(cause.resource), code(shared[0]))
            evidence = cause.evidence if shared[0] == cause.resource else ()
            rest = cause.but(summary=summary, resource=shared[0], workloads=tuple(shared), evidence=evidence)
            return finding.but(cause=rest if shared[0] == cause.resource else rest.but(origin=None))
        if finding.outlook is Outlook.MAY_FAIL:
            return None
        old = code(cause.subject)
        return _doubted(
            finding, f"{old} gives it up in this same change, but this sync fails until {old} has pruned it."
        )

    def _doubt(self, app: CheckedApp, cause: Cause) -> str:
        if doubt := self._of_its_settings(app, cause):
            return doubt
        if cause.id == SHARED_RESOURCE.id:
            return ""
        applied = [each for each in self._beside(app.report, self._changes) if each.change.action != "prune"]
        if decisive := next((each for each in applied if _decides(each, app, cause)), None):
            return decisive.doubt
        for need in cause.needs:
            if maker := next((each.app.app for each in applied if _makes_the_namespace(each, need)), None):
                return f"{code(maker.label)} creates that namespace in this same change. Sync it first."
        unrendered = (each for each in applied if self._is_unchecked_declaration(each))
        if cause.needs and (new := next(unrendered, None)):
            return sentences(new.doubt, "What that deploys may bring what this app lacks.")
        return ""

    def _of_its_settings(self, app: CheckedApp, cause: Cause) -> str:
        own, owner = app.report.app, app.report.app.but(name=app.application_set)
        for each in self._changes:
            ref = each.change.ref
            declared = {"Application": own, "ApplicationSet": owner}.get(ref.kind)
            if declared == ref.as_app(each.app.app.instance) and self._is_unchecked_declaration(each):
                parent, verb = code(each.app.app.label), "removes" if each.change.action == "prune" else "changes"
                return f"{parent} {verb} {code(ref)} in this same change, and {_TODAYS_SETTINGS}"
        if owner in self._regenerated:
            return f"The change edits a file from which its ApplicationSet generates apps, and {_TODAYS_SETTINGS}"
        if owner.name and cause.id == PATH_NOT_FOUND.id:
            return f"The ApplicationSet {code(owner.name)} may remove this app, once its folder is gone."
        return ""

    def _is_unchecked_declaration(self, other: _Elsewhere) -> bool:
        ref = other.change.ref
        is_followed = ref.is_app and ref.as_app(other.app.app.instance) in self._followed
        return ref.group == ARGO_GROUP and ref.kind in _DECLARATIONS and not is_followed


def _doubted(finding: CheckFinding, doubt: str) -> CheckFinding:
    return finding.but(outlook=Outlook.MAY_FAIL, doubt=sentences(doubt, finding.doubt)) if doubt else finding


def _decides(other: _Elsewhere, app: CheckedApp, cause: Cause) -> bool:
    """Whether it is what the app lacks, or the rule that refuses it."""
    ref, defined = other.change.ref, other.change.defines
    if cause.id == PROJECT_DENIED.id:
        return (ref.kind, ref.name) == ("AppProject", app.project)
    subjects = [
        each for each in (*cause.needs, cause.resource, *cause.workloads) if each and each.cluster == ref.cluster
    ]
    namespaces = {each.namespace for each in subjects}
    if any(ref.key == each.key or (not each.name and ref.key[:4] == each.key[:4]) for each in subjects):
        return True
    if defined:
        is_of_the_kind = cause.needs or cause.id == INVALID_MANIFEST.id
        return bool(is_of_the_kind) and any(defined == (each.group, each.kind) for each in subjects)
    if ref.kind in ("ResourceQuota", "LimitRange"):
        return cause.id == QUOTA_EXCEEDED.id and ref.namespace in namespaces
    if ref.kind == "Namespace":
        return cause.id in (POD_SECURITY.id, ADMISSION_DENIED.id) and ref.name in namespaces
    return cause.id == ADMISSION_DENIED.id and bool(subjects and POLICIES.search(ref.group))


def _makes_the_namespace(other: _Elsewhere, need: ObjectRef) -> bool:
    """With `CreateNamespace=true`: it deploys there, and does not lack it."""
    report = other.app
    is_there = (need.kind, need.cluster, need.name) == ("Namespace", report.cluster, report.namespace)
    lacked = {ref.key for each in (*report.findings, *report.existing) for ref in each.cause.needs}
    return is_there and other.change.ref.namespace == need.name and need.key not in lacked
