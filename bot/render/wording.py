"""Words that Slack and the terminal share."""

from datetime import datetime

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.git_wording import where_it_is_set
from diagnostics.analysis.linking import UNEXPLAINED
from diagnostics.analysis.unseen import NO_BLAME
from diagnostics.context import ALL_WELL
from diagnostics.model.diagnosis import Cause, Confidence, Diagnosis, Fix, Verdict
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId
from diagnostics.text.asides import without
from diagnostics.text.words import clock, code, code_list, count, listing, sentences, span

VERDICTS = {
    Verdict.HEALTHY: ("🟢", "healthy"),
    Verdict.WAIT: ("🟡", "wait"),
    Verdict.INTERVENE: ("🔴", "step in"),
    Verdict.UNKNOWN: ("⚪", "I can't tell"),
}
_ROLLED_BACK = ("⏪", "healthy for now, with a step left")

RISKS = {"safe": "safe", "confirm": "needs an approver", "destructive": "destructive, needs two approvers"}

THE_SAME_FAULT = "The same kind of fault is in"
THE_CHANGE = "The change to make"
NOT_SEEN = "What I could not see"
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


def place(diagnosis: Diagnosis) -> str:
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
