"""Words that Slack and the terminal share."""

from datetime import datetime

from diagnostics.analysis.git_wording import where_it_is_set
from diagnostics.analysis.linking import UNEXPLAINED
from diagnostics.analysis.unseen import NO_BLAME
from diagnostics.context import ALL_WELL
from diagnostics.model.diagnosis import Cause, Confidence, Diagnosis, Verdict
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId, ObjectRef
from diagnostics.text.words import clock, code, code_list, count, sentences, span

VERDICTS = {
    Verdict.HEALTHY: ("🟢", "healthy"),
    Verdict.WAIT: ("🟡", "wait"),
    Verdict.INTERVENE: ("🔴", "step in"),
    Verdict.UNKNOWN: ("⚪", "I can't tell"),
}

RISKS = {"safe": "safe", "confirm": "needs an approver", "destructive": "destructive, needs two approvers"}

_DOUBTS = {
    Confidence.LIKELY: "This is the likely cause, but I could not confirm it.",
    Confidence.POSSIBLE: "This is only a possible cause.",
}


def place(diagnosis: Diagnosis) -> str:
    return "/".join(filter(None, (diagnosis.cluster, diagnosis.namespace)))


def argo_cd(instance: str) -> str:
    return "Argo CD" if instance == DEFAULT_INSTANCE else f"Argo CD {code(instance)}"


def log_in_first(app: AppId) -> str:
    """A pasted command goes wherever the reader's tools point, and an app of this name may be there too."""
    return "" if app.instance == DEFAULT_INSTANCE else f"First point your tools at {argo_cd(app.instance)}."


def state_line(diagnosis: Diagnosis) -> str:
    """Where the verdict disagrees with a green status, say whose word the green is."""
    doubted = diagnosis.state == ALL_WELL and diagnosis.verdict is not Verdict.HEALTHY
    return f"Argo CD says {diagnosis.state}" if doubted else diagnosis.state


def age(taken_at: datetime, now: datetime) -> str:
    """With the time of day too, since a message stays long after "just now" has passed."""
    elapsed = now - taken_at
    return f"checked {'just now' if elapsed.total_seconds() < 1.5 else f'{span(elapsed)} ago'}, {clock(taken_at, now)}"


def explanation(cause: Cause) -> str:
    """Its detail, and any doubt. An unexplained finding claims no cause."""
    return sentences(cause.detail, "" if cause.id == UNEXPLAINED else _DOUBTS.get(cause.confidence, ""))


def also_affected(cause: Cause) -> str:
    others = [workload for workload in cause.workloads[1:] if workload != cause.resource]
    return f"It also holds up {code_list(others)}." if others else ""


def others_hit(diagnosis: Diagnosis) -> str:
    """Names what else has the first cause's fault, so that nobody mends one of two."""
    lead, *rest = diagnosis.causes
    said = sentences(lead.summary, lead.detail)

    def is_new(ref: ObjectRef) -> bool:
        return ref != lead.resource and code(ref) not in said

    same = [ref for ref in lead.workloads[1:] if is_new(ref)]
    similar = []
    for cause in rest:
        is_alike = (cause.id, cause.app, cause.confidence) == (lead.id, lead.app, lead.confidence)
        is_a_fault = not cause.harmless and bool(cause.wait_until) == bool(lead.wait_until)
        if is_alike and is_a_fault and cause.resource and is_new(cause.resource):
            # One id covers many errors, and other advice means another error.
            if cause.advice == lead.advice and cause.id != UNEXPLAINED:
                same.append(cause.resource)
            else:
                similar.append(cause.resource)
    similar = [ref for ref in similar if ref not in same]
    return sentences(
        f"The same goes for {code_list(dict.fromkeys(same), 3)}." if same else "",
        f"See the thread for {code_list(dict.fromkeys(similar), 3)} too." if similar else "",
    )


def more_to_read(diagnosis: Diagnosis) -> list[str]:
    others = len(diagnosis.causes) - 1
    return [
        *(["the change to paste follows"] if any(cause.patches for cause in diagnosis.causes[:1]) else []),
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
