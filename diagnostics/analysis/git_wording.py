"""The sentence that names the guilty commit and the line, and advice that names the file."""

import re
from datetime import datetime

from diagnostics.analysis.changed_values import differing_parts, moves_the_target
from diagnostics.model.diagnosis import Cause, Change, ChangedValue
from diagnostics.model.git import FieldOrigin, GitCommit
from diagnostics.text.words import code, sentences, short, span
from diagnostics.views.facts import Facts

_CORRECTION = re.compile(r"(?i)\b(?:correct|raise|lower|change|undo|fix)\b(?:`[^`]{0,200}`|[^.,:`]){0,80}? in Git\b")
"""Advice on a value that is there. What is to be added may belong in another file."""
_NAMED_FIELD = re.compile(r"`([^`]+)`")
_POD_PATH = re.compile(r"^spec\.(?:jobTemplate\.spec\.)?template\.spec\.(?:containers\[[^\]]*\]\.(?=.))?")
_DECLARATION_PATH = re.compile(r"^spec\.(?:generators\[.*\.list\.(?=elements)|(?:template\.spec\.)?source\.)")
_WORD = re.compile(r"[\w./:@+-]*\w")


def in_words(facts: Facts, cause: Cause) -> Cause:
    change, origin = cause.change, cause.origin
    if change and change.commit:
        value = change.traced_value or next(iter(change.values), None)
        was = old_value(cause, value) if value else ""
        whole, brief = (_blame(change, change.commit, origin, facts.now, brief=each) for each in (False, True))
        cause = cause.but(change=change.but(summary=sentences(whole, was), short_summary=sentences(brief, was)))
    is_declared = change.setting and change.sure if change and change.commit else cause.setting
    if is_declared and origin and origin.file and origin.present:
        return cause.but(advice_with_file=_with_declaration(cause, origin))
    if origin and origin.file and origin.confirmed and origin.present and (not change or change.sure):
        return cause.but(advice_with_file=_with_file(cause.advice, origin, change.traced_value if change else None))
    return cause


def is_quoted(cause: Cause, value: str) -> bool:
    """Whether a cause's own sentences hold this value as a word. A digit or two is in many."""
    text = sentences(cause.summary, cause.detail)
    return len(value) > 2 and (f"`{value}`" in text or value in _WORD.findall(text))


def is_named(cause: Cause, path: str) -> bool:
    """Whether they, or its advice, name this field. No path stands for a whole object, which always counts."""
    return path.rpartition(".")[2] in sentences(cause.summary, cause.detail, cause.advice)


def place_in_git(origin: FieldOrigin) -> str:
    """Such as "`values.yaml:5` (`image.tag`)"."""
    if not origin.file:
        return f"the Application's {code(origin.key)}"
    file = code(f"{origin.file}:{origin.line}" if origin.line else origin.file, 300)
    return f"{file} ({code(_brief(origin.key), 80)})" if origin.key else file


def where_it_is_set(cause: Cause) -> str:
    """For a line that no commit is blamed for."""
    origin = cause.origin
    if origin is None or (cause.change and cause.change.commit):
        return ""
    if origin.outside:
        return origin.outside
    if not origin.key and not cause.culprits:
        return "" if code(origin.file) in cause.summary else f"That file is {place_in_git(origin)}."
    if origin.key == "kind" and not cause.culprits:
        return f"It is declared in {place_in_git(origin.but(key=''))}."
    probably = "" if origin.confirmed else "probably "
    verb = f"is {probably}set" if origin.present else f"{probably}belongs"
    if origin.file and origin.key:
        return f"{code(_brief(origin.key), 80)} {verb} in {place_in_git(origin.but(key=''))}."
    return f"It {verb} in {place_in_git(origin)}."


def _blame(change: Change, commit: GitCommit, origin: FieldOrigin | None, now: datetime, *, brief: bool) -> str:
    """`brief` leaves out the key that its line shows, and the numbers that a link to the commit shows."""
    value = change.traced_value or next(iter(change.values), None)
    is_removal = not origin.present if origin else bool(value and value.action == "removed")
    verb = "removed" if is_removal else "set" if value else "broken"
    place = ""
    if origin:
        doubt = ", probably" if change.commit_confirmed and not origin.confirmed else ""
        line_says_it = brief and origin.file and origin.line and not (is_removal or change.setting)
        place = (
            f"{doubt} {'from' if is_removal else 'in'} {place_in_git(origin.but(key='') if line_says_it else origin)}"
        )
        if is_removal and not origin.key and not origin.line:
            verb, place = "broken", f", who removed or moved {code(origin.file, 300)}"
    who = f"{verb} by {code(commit.author, 60)}"
    if not change.sure and value:
        # Only the field's change is proven, and not that the field is at fault.
        lead = f"It probably came with {_subject_of(value)}, {who}"
    else:
        lead = who[0].upper() + who[1:] if change.commit_confirmed else f"Probably {who}"
    ago = f", {span(now - commit.date)} ago" if commit.date else ""
    return f"{lead}{place}, {_named(commit, numbered=not (brief and commit.link))}{ago}."


def old_value(cause: Cause, value: ChangedValue, lead: str = "It was") -> str:
    """Empty where the cause's own sentences give it."""
    said = sentences(cause.summary, cause.detail)
    # A setting may hold only the tag of an image that has been named.
    if not value.before or code(value.before) in said or f":{value.before}`" in said:
        return ""
    return f"{lead} {code(differing_parts(value)[0], 100)}."


def _subject_of(value: ChangedValue) -> str:
    """The fault's own words do not name a field that is only suspected."""
    if not value.path:
        return code(value.object)
    field = code(_brief(value.path).removesuffix(".value").removeprefix("data."))
    return f"{field} {code(short(value.after), 100)}" if value.after else field


def _brief(key: str) -> str:
    """The line says which container or generator it is."""
    return _POD_PATH.sub("", _DECLARATION_PATH.sub("", key))


def _named(commit: GitCommit, *, numbered: bool) -> str:
    """A squash's subject ends with its pull request's number."""
    marks, subject = [code(short(commit.revision))], commit.subject
    if request := commit.pull_request:
        subject = subject.removesuffix(f" (#{request.number})")
        marks.append(f"{'!' if '/merge_requests/' in request.link else '#'}{request.number}")
    return f"{code(subject, 80)} ({', '.join(marks)})" if numbered else code(subject, 80)


def _with_declaration(cause: Cause, origin: FieldOrigin) -> str:
    """For one of the Application's own settings, which a parent app or an ApplicationSet would put back."""
    file, value = code(origin.file.rpartition("/")[2]), cause.change.traced_value if cause.change else None
    if not cause.culprits:
        return sentences(cause.advice, f"That setting comes from {file}, so change it there.")
    if value and moves_the_target(value):
        return sentences(cause.advice, f"Or go back to the earlier revision in {file}.")
    # Without Git the advice can only say that the Application overrides the value.
    plain = cause.symptom if cause.symptom and cause.symptom.id == cause.id else cause
    return _with_file(plain.advice, origin, value)


def _with_file(advice: str, origin: FieldOrigin, value: ChangedValue | None) -> str:
    """Empty where the advice does not say "in Git" of this field."""
    found = _CORRECTION.search(advice)
    if not found:
        return ""
    known = f"{origin.key} {value.path if value else ''}"
    if any(name.rpartition(".")[2] not in known for name in _NAMED_FIELD.findall(found[0])):
        return ""
    file = code(origin.file.rpartition("/")[2])
    key = f" ({code(_brief(origin.key), 80)})" if _brief(origin.key) not in found[0] else ""
    return f"{advice[: found.end()].removesuffix('Git')}{file}{key}{advice[found.end() :]}"
