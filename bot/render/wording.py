"""Words that Slack and the terminal share."""

from collections import Counter
from datetime import datetime

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.git_wording import where_it_is_set
from diagnostics.analysis.linking import UNEXPLAINED
from diagnostics.analysis.unseen import NO_BLAME
from diagnostics.context import ALL_WELL
from diagnostics.model.check import CheckFinding, CheckReport, CheckRun, Outlook, Unaffected
from diagnostics.model.diagnosis import Cause, Confidence, Diagnosis, Fix, Verdict
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId
from diagnostics.text.asides import without
from diagnostics.text.words import clock, code, code_list, count, listing, sentences, short, span

VERDICTS = {
    Verdict.HEALTHY: ("🟢", "healthy"),
    Verdict.WAIT: ("🟡", "wait"),
    Verdict.INTERVENE: ("🔴", "step in"),
    Verdict.UNKNOWN: ("⚪", "I can't tell"),
}
_ROLLED_BACK = ("⏪", "healthy for now, with a step left")

OUTLOOKS = {
    Outlook.WILL_FAIL: ("🔴", "will fail"),
    Outlook.COULD_NOT_CHECK: ("⚪", "could not be checked"),
    Outlook.MAY_FAIL: ("🟡", "may fail"),
    Outlook.NO_FAULT_FOUND: ("🟢", "no fault found"),
}
_UNAFFECTED = {
    Unaffected.SAME_FILES: "whose files did not change",
    Unaffected.OTHER_REVISION: "on another branch, tag or commit",
}

RISKS = {"safe": "safe", "confirm": "needs an approver", "destructive": "destructive, needs two approvers"}

THE_SAME_FAULT = "The same kind of fault is in"
THE_CHANGE = "The change to make"
NOT_SEEN = "What I could not see"
ALREADY_THERE = "Faults that it has without this change"
NOT_CHECKED = "Not checked"
BY_HAND = "Check it by hand"

_DOUBTS = {
    Confidence.LIKELY: "This is the likely cause, but I could not confirm it.",
    Confidence.POSSIBLE: "This is only a possible cause.",
}


def verdict(diagnosis: Diagnosis) -> tuple[str, str]:
    """Its sign and its words. A rollback that has worked leaves something to do, but is no emergency."""
    is_only_rolled_back = (
        diagnosis.verdict is Verdict.INTERVENE
        and diagnosis.rollback
        and diagnosis.state == "OutOfSync"
        and all(each.harmless or has_trait(each, Trait.EXPECTED_AFTER_ROLLBACK) for each in diagnosis.causes)
    )
    return _ROLLED_BACK if is_only_rolled_back else VERDICTS[diagnosis.verdict]


def place(diagnosis: Diagnosis | CheckReport) -> str:
    return "/".join(filter(None, (diagnosis.cluster, diagnosis.namespace)))


def argo_cd(instance: str) -> str:
    return "Argo CD" if instance == DEFAULT_INSTANCE else f"Argo CD {code(instance)}"


def log_in_first(app: AppId) -> str:
    """A pasted command goes wherever the reader's tools point, and an app of this name may be there too."""
    return "" if app.instance == DEFAULT_INSTANCE else f"First point your tools at {argo_cd(app.instance)}."


def fix_title(fix: Fix) -> str:
    return f"A fix: {fix.label} (`{fix.id}`, {fix.risk})"


def how_to_run(fix: Fix, app: AppId) -> str:
    """Outside Slack, before its command if it has one."""
    return log_in_first(app) if fix.command else f"Its button is in Slack: `/argo why {app.label}`."


def state_line(diagnosis: Diagnosis) -> str:
    """Where the verdict disagrees with a green status, say whose word the green is."""
    doubted = diagnosis.state == ALL_WELL and diagnosis.verdict is not Verdict.HEALTHY
    return f"Argo CD says {diagnosis.state}" if doubted else diagnosis.state


def age(taken_at: datetime, now: datetime) -> str:
    """Always the time of day, since a message stays. Only what came from a cache says how old it was."""
    elapsed = now - taken_at
    return sentences("checked", "" if elapsed.total_seconds() < 1.5 else f"{span(elapsed)} ago,", clock(taken_at, now))


def explanation(cause: Cause) -> str:
    """Its detail, and any doubt. An unexplained finding claims no cause."""
    return sentences(cause.detail, "" if cause.id == UNEXPLAINED else _DOUBTS.get(cause.confidence, ""))


def also_affected(cause: Cause) -> str:
    others = [workload for workload in cause.workloads[1:] if workload != cause.resource]
    return f"It also affects {code_list(others)}." if others else ""


def what_it_hit(cause: Cause) -> str:
    """Its object, its child app, or both. Empty if it has neither."""
    hit = cause.resource or next(iter(cause.workloads), None)
    return " in ".join(code(each) for each in (hit, cause.app and cause.app.name) if each)


def others_hit(diagnosis: Diagnosis) -> str:
    """Names what else has the first cause's fault, so that nobody mends one of two."""
    lead, *rest = diagnosis.causes
    said = sentences(lead.summary, without(lead.detail, lead.asides))
    same = [code(ref) for ref in lead.workloads[1:] if ref != lead.resource]
    similar: list[str] = []
    for cause in rest:
        is_alike = (cause.id, cause.confidence) == (lead.id, lead.confidence)
        is_a_fault = not cause.harmless and bool(cause.wait_until) == bool(lead.wait_until)
        hit = cause.app.name if cause.app and cause.app != lead.app else cause.resource
        if is_alike and is_a_fault and hit and (hit != lead.resource or cause.app != lead.app):
            # One id covers many errors, and other advice means another error.
            (same if cause.advice == lead.advice and cause.id != UNEXPLAINED else similar).append(code(hit))
    same = [name for name in dict.fromkeys(same) if name not in said]
    similar = [name for name in dict.fromkeys(similar) if name not in said and name not in same]
    return sentences(
        f"The same goes for {listing(same, 3)}." if same else "",
        f"See the thread for {listing(similar, 3)} too." if similar else "",
    )


def more_to_read(diagnosis: Diagnosis) -> list[str]:
    # "I can't tell" shows no cause.
    shown = diagnosis.causes[:1] if diagnosis.verdict is not Verdict.UNKNOWN else ()
    others = len(diagnosis.causes) - len(shown)
    return [
        *(["YAML to paste follows"] if any(not patch.purpose for cause in shown for patch in cause.patches) else []),
        *([count(others, "other finding")] if others > 0 else []),
        *(["some things could not be read"] if diagnosis.unseen else []),
    ]


def manual_entry(cause: Cause) -> str:
    return f"docs/causes.md#{cause.id}"


def origin(diagnosis: Diagnosis, cause: Cause) -> str:
    """What brought the leading cause or, where nothing is to blame, its line or the last deploy, and why."""
    if cause.change:
        return blame(cause)
    unread = (line for line in diagnosis.unseen if line.endswith(NO_BLAME))
    return sentences(where_it_is_set(cause) or diagnosis.last_deploy, *unread)


def blame(cause: Cause) -> str:
    """The commit or the deploy that brought it, and its line."""
    return sentences(cause.change.summary if cause.change else "", where_it_is_set(cause))


def advice(cause: Cause) -> str:
    return cause.advice_with_file or cause.advice


def outlook_of(finding: CheckFinding) -> str:
    """Goes before its summary: "Will fail:" or "May fail:"."""
    return f"{OUTLOOKS[finding.outlook][1].capitalize()}:"


def object_changes(report: CheckReport) -> str:
    """What a sync would do. Empty where that is not known."""
    actions = Counter(each.action for each in report.changes)
    if not actions:
        is_known = report.outlook is Outlook.NO_FAULT_FOUND and not report.reason
        return "A sync would change no object." if is_known else ""
    steps = (f"{verb} {count(actions[verb], 'object')}" for verb in ("create", "update", "prune") if actions[verb])
    return f"A sync would {listing(steps)}."


def check_summary(run: CheckRun) -> str:
    """One line, which also fits a commit status."""
    revision = code(short(run.commit or run.revision), 60)
    outlooks = Counter([*(each.outlook for each in run.reports), *(Outlook.COULD_NOT_CHECK for _ in run.unchecked)])
    total = outlooks.total()
    if run.gaps and run.outlook is Outlook.COULD_NOT_CHECK and not outlooks[Outlook.COULD_NOT_CHECK]:
        return f"{revision} could not be checked for all apps."
    if not total:
        return f"{revision} changes no app."
    subject = code((run.reports or run.unchecked)[0].app.label, 60) if total == 1 else count(total, "app")
    if run.outlook is Outlook.NO_FAULT_FOUND:
        return f"No fault found in {subject} at {revision}."
    if total == 1:
        return f"{subject} {OUTLOOKS[run.outlook][1]} at {revision}."
    failing = (each for each in Outlook if outlooks[each] and each is not Outlook.NO_FAULT_FOUND)
    return f"Of {subject} at {revision}, {listing(f'{outlooks[each]:,} {OUTLOOKS[each][1]}' for each in failing)}."


def passed_over(run: CheckRun) -> list[str]:
    """A sentence for each reason."""
    return [
        f"Passed over {count(len(each.apps), 'app')} {_UNAFFECTED[each.reason]}: "
        f"{code_list((app.label for app in each.apps), 3)}."
        for each in run.passed_over
    ]
