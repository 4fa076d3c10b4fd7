"""What a cause itself says of its fault. A commit's author is named only if that leads to what they changed."""

import re
from datetime import timedelta

from diagnostics.model.diagnosis import Cause
from diagnostics.model.snapshot import FaultWords
from diagnostics.text.terms import quoted_terms, telling_terms
from diagnostics.text.words import sentences
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of

_CODE = re.compile(r"`([^`]+)`")
_LOGGED = re.compile(r"(?:says|logs|ends with) `([^`]+)`")
_PATH_OR_NUMBER = re.compile(r"(?<![\w./])/[\w./@+-]*\w|(?<![\w.])(?<!\d[:-])\d{2,5}(?![\w.:-])|(?<=:)\d{3,5}\b")
_OF_SOMETHING_ELSE = re.compile(
    r"(?i)connect\w* (?:attempt |was |is )?(?:refused|reset|failed|timed out|closed|error)|ECONN|ETIMEDOUT|ENOTFOUND"
    r"|(?:not|n't|unable to|failed to) (?:connect|reach|resolve|translate|dial)|\bdial (?:tcp|udp)|timed? ?out"
    r"|no route to host|unreachable|unavailable|no such host|UnknownHost|name or service not known|name resolution"
    r"|authentication failed|access ?denied|WRONGPASS|unauthori[sz]ed|forbidden|login failed|expired|x509|PKIX"
    r"|invalid (?:credentials|password|api.?key|token)|certificate.verify|no space left|quota|rate.?limit"
    r"|too many (?:connections|clients|requests)|(?:database|role|bucket|topic) \S+ does not exist|communications link"
    r"|permission denied for|no such bucket"
)
"""In a log: a dependency, a credential or a disk. Any restart would have met it."""
_UNAVAILABLE = re.compile(r"The probe gets `[^`]*\b5\d\d\b")
"""Health checks often test a database."""
_CLOCKS_DIFFER = timedelta(seconds=2)


def fault_words(facts: Facts, cause: Cause) -> FaultWords:
    said = _CODE.findall(sentences(cause.summary, cause.detail))
    # Whatever belongs to a workload may bear its name.
    own = {*map(str, cause.workloads), *(culprit.container for culprit in cause.culprits)}
    values = {word for text in said if text not in own for word in _values_in(text)}
    names = {name for text in (*said, *_CODE.findall(cause.advice)) for name in _names_in(text.partition(": ")[0])}
    if not _LOGGED.search(cause.detail):
        names.update(name for each in cause.evidence[:1] for name in _names_in(each.text))
    return FaultWords(
        values=tuple(sorted(values)), names=tuple(sorted(names)), point_elsewhere=_points_elsewhere(facts, cause)
    )


def _values_in(text: str) -> set[str]:
    is_prose = " " in text.replace(": ", ":").replace(", ", ",")
    # The folders of a path, or of an image, are in many others.
    parts = {text, *re.split(r"[:=,] ?", text), *([] if text.startswith("/") else [text.rpartition("/")[2]])}
    words = telling_terms(text) | quoted_terms(text) if is_prose else parts
    return words | set(_PATH_OR_NUMBER.findall(text))


def _names_in(text: str) -> set[str]:
    """Such as `securityContext.fsGroup`, and no words of a sentence."""
    return {name for word in ([text] if " " not in text else telling_terms(text)) for name in {word, *word.split(".")}}


def _points_elsewhere(facts: Facts, cause: Cause) -> bool:
    in_another_object = cause.symptom and cause.resource and cause.resource.key not in {r.key for r in cause.workloads}
    logged = " ".join(_LOGGED.findall(cause.detail))
    is_outside = _OF_SOMETHING_ELSE.search(logged) or _UNAVAILABLE.search(cause.detail)
    return bool(in_another_object or is_outside or _was_failing_already(facts, cause))


def _was_failing_already(facts: Facts, cause: Cause) -> bool:
    """The app has not been well since before the blamed deploy began."""
    app, after = facts.app, [*cause.change.after] if cause.change else facts.app.revisions
    deploys = [each for each in app.deploys if revisions_of(each) == after]
    began = deploys[0].time("deployStartedAt") if deploys else None
    return bool(app.health != "Healthy" and began and app.health_since and app.health_since < began - _CLOCKS_DIFFER)
