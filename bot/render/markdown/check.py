"""The outlook of a revision as Markdown, which fits a comment on a pull request."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from enum import IntEnum, auto

from bot.render import wording
from bot.render.diagnosis.like_findings import LikeFindings, like_findings
from bot.render.markdown.blocks import bullets, document, fenced, heading, links, paragraph
from bot.render.markdown.size_limit import Fold, Passage, fitted
from diagnostics.errors import ArgoWhyError
from diagnostics.model.check import CheckFinding, CheckRun, Outlook
from diagnostics.model.diagnosis import Cause, Confidence, Patch
from diagnostics.model.git import FieldOrigin
from diagnostics.model.identity import AppId, told_apart
from diagnostics.redaction.redactor import Redactor
from diagnostics.text.words import clock, code, code_list, count, cut, listing, sentences, short

MOST_UNFOLDED = 10
"""Findings, or apps that could not be checked."""
_MOST_NAMED = 5
_LONGEST_ERROR = 4000
_Names = Mapping[AppId, str]
_Folds = tuple[Fold, ...]


class _Rank(IntEnum):
    """The most important first."""

    VERDICT = auto()
    FINDING = auto()
    UNCHECKED_APP = auto()
    ADVICE = auto()
    PATCH = auto()
    FOLDED_FINDING = auto()
    FOLDED_UNCHECKED_APP = auto()
    SAME_FAULT = auto()
    FOLDED_ADVICE = auto()
    FOLDED_PATCH = auto()
    NOT_CHECKED = auto()
    APP = auto()
    ALREADY_THERE = auto()
    EVIDENCE = auto()


_LEFT_OUT = {
    "findings": (_Rank.FINDING, _Rank.FOLDED_FINDING, _Rank.SAME_FAULT),
    "apps": (_Rank.UNCHECKED_APP, _Rank.FOLDED_UNCHECKED_APP, _Rank.APP),
    "advice": (_Rank.ADVICE, _Rank.FOLDED_ADVICE),
    "patches": (_Rank.PATCH, _Rank.FOLDED_PATCH),
    "what was not checked": (_Rank.VERDICT, _Rank.NOT_CHECKED),
    "older faults": (_Rank.ALREADY_THERE,),
    "evidence": (_Rank.EVIDENCE,),
}


def check_as_markdown(run: CheckRun, *, strict: bool = False) -> str:
    return fitted(_parts(run, strict), _left_out)


def check_problem_as_markdown(revision: str, error: ArgoWhyError) -> str:
    """An error may quote an argument, such as an address with a login."""
    redactor = Redactor()
    title = _title(Outlook.COULD_NOT_CHECK, not_checked_summary(redactor.text(revision)))
    return document([title, paragraph(cut(redactor.text(str(error)), _LONGEST_ERROR))])


def comment_footer(name: str, began: datetime, commit: str, head: str) -> str:
    """Tells the comments of several pipelines apart, and explains a commit that the pull request does not list."""
    merge = f"{code(short(commit))} is the CI's trial merge of {code(short(head))}." if commit != head else ""
    return f"<sub>{paragraph(sentences(f'Checked by {code(name, 300)} at {clock(began, began)}.', merge))}</sub>"


def not_checked_summary(revision: str) -> str:
    return f"{code(short(revision), 60)} {wording.OUTLOOKS[Outlook.COULD_NOT_CHECK][1]}."


def _title(outlook: Outlook, summary: str) -> str:
    return heading(sentences(wording.OUTLOOKS[outlook][0], summary.removesuffix(".")), 2)


def _left_out(parts: list[Passage]) -> str:
    ranks = {part.rank for part in parts}
    what = listing((words for words, own in _LEFT_OUT.items() if ranks.intersection(own)), len(_LEFT_OUT))
    return paragraph(f"{what}. The output without `--markdown` has it all.", "Cut to fit a comment:")


def _parts(run: CheckRun, strict: bool) -> Iterator[Passage]:
    apps = [*(each.app for each in run.reports), *(each.app for each in run.unchecked)]
    names = dict(zip(apps, told_apart(apps, brief=True), strict=True))
    yield Passage(_Rank.VERDICT, _title(run.outlook, wording.check_summary(run)))
    if len(names) == 1 and run.reports:
        (report,) = run.reports
        where = paragraph(sentences(f"On {code(wording.place(report))}.", wording.object_changes(report)))
        yield Passage(_Rank.VERDICT, sentences(where, links([("Open in Argo CD", report.link)])))
    if strict and run.outlook is not Outlook.WILL_FAIL and any(report.findings for report in run.reports):
        yield Passage(_Rank.VERDICT, paragraph('With `--strict`, "may fail" fails the check.'))
    yield from (Passage(_Rank.VERDICT, paragraph(gap)) for gap in run.gaps)
    yield from _findings(run, names)
    yield from _unchecked(run, names)
    existing = (
        (report.app, sentences(each.cause.summary, wording.blame(each.cause)))
        for report in run.reports
        for each in report.existing
    )
    yield from _listed(_by_sentence(existing, names), _Rank.ALREADY_THERE, wording.ALREADY_THERE)
    yield from (Passage(_Rank.NOT_CHECKED, paragraph(note)) for note in run.notes)
    yield from _not_checked(run, names)
    yield from _apps(run, names)


def _findings(run: CheckRun, names: _Names) -> Iterator[Passage]:
    """One fault in many apps, as from a shared base, is said once."""
    by_outlook: dict[str, list[Cause]] = {}
    found = ((each, report.app) for report in run.reports for each in report.findings)
    for finding, app in sorted(found, key=lambda pair: pair[0].outlook is not Outlook.WILL_FAIL):
        named = app.but(name=names[app]) if len(names) > 1 else None
        by_outlook.setdefault(wording.outlook_of(finding), []).append(_cause_of(finding, named))
    groups = [(prefix, alike) for prefix, causes in by_outlook.items() for alike in like_findings(causes)]
    more = Fold(count(len(groups) - MOST_UNFOLDED, "more finding"))
    for index, (prefix, alike) in enumerate(groups):
        yield from _finding(prefix, alike, index, (more,) if index >= MOST_UNFOLDED else ())


def _cause_of(finding: CheckFinding, app: AppId | None) -> Cause:
    """Its outlook and its doubt take the place of its confidence."""
    cause = finding.cause
    return cause.but(
        detail=sentences(cause.detail, finding.doubt), confidence=Confidence.CONFIRMED, app=app or cause.app
    )


def _finding(prefix: str, alike: LikeFindings, index: int, folds: _Folds) -> Iterator[Passage]:
    cause = alike.first
    apps = dict.fromkeys(each.app.name for each in (cause, *alike.rest) if each.app)
    place = _with_link(
        sentences(f"In {code_list(apps, _MOST_NAMED)}." if apps else "", wording.blame(cause)), cause.origin
    )
    title = [heading(sentences(prefix, cause.summary), 3), place]
    yield Passage(_Rank.FOLDED_FINDING if folds else _Rank.FINDING, document(title), folds)
    detail = paragraph(sentences(cause.detail, wording.also_affected(cause)))
    advice = paragraph(wording.advice(cause), "Do this:")
    yield Passage(_Rank.FOLDED_ADVICE if folds else _Rank.ADVICE, document([detail, advice]), folds)
    own = dict.fromkeys(map(_patch, cause.patches))
    yield from (Passage(_Rank.FOLDED_PATCH if folds else _Rank.PATCH, each, folds) for each in own)

    is_named = len(apps) <= _MOST_NAMED
    rest = [each for each in alike.rest if not (is_named and _is_copy(each, cause))]
    same = (*folds, Fold(f"{wording.THE_SAME_FAULT} {count(len(rest), 'more place')}", index))
    for other, line in zip(rest, LikeFindings(cause, rest).lines(), strict=True):
        own_line = other.origin if other.origin != cause.origin else None
        yield Passage(_Rank.SAME_FAULT, f"- {_with_link(line.removeprefix('• '), own_line)}", same)
    others = (each for each in dict.fromkeys(map(_patch, alike.patches)) if each not in own)
    yield from (Passage(_Rank.FOLDED_PATCH, each, same) for each in others)

    for text, sources in alike.evidence.items():
        quotation = document([paragraph(listing(sources, 3)), fenced(text)])
        yield Passage(_Rank.EVIDENCE, quotation, (*folds, Fold("Evidence", index)))


def _is_copy(one: Cause, other: Cause) -> bool:
    """Whether only their apps differ."""
    mine, theirs = ((each.summary, each.detail, each.advice, each.origin) for each in (one, other))
    return one.app != other.app and mine == theirs


def _patch(patch: Patch) -> str:
    where = _with_link(sentences(f"{patch.purpose or wording.THE_CHANGE}:", patch.where), patch.origin)
    return document([where, fenced(patch.to_paste, "yaml")])


def _with_link(sentence: str, origin: FieldOrigin | None) -> str:
    """The file and line become the link where the sentence names them. Otherwise it follows."""
    text = paragraph(sentence)
    if not (origin and origin.file):
        return text
    place = code(f"{origin.file}:{origin.line}" if origin.line else origin.file, 300)
    for name in (place, code(origin.file, 300)):
        if paragraph(name) in text:
            return text.replace(paragraph(name), links([(name, origin.link)]) or paragraph(name), 1)
    link = links([(place, origin.link)])
    return sentences(text, link and f"See {link}.")


def _unchecked(run: CheckRun, names: _Names) -> Iterator[Passage]:
    reasons = [(each.app, each.reason) for each in run.reports if each.reason]
    lines = _by_sentence([*reasons, *((each.app, each.reason) for each in run.unchecked)], names)
    if lines and (len(names) > 1 or run.outlook is not Outlook.COULD_NOT_CHECK):
        yield Passage(_Rank.UNCHECKED_APP, heading(wording.OUTLOOKS[Outlook.COULD_NOT_CHECK][1].capitalize(), 3))
    yield from (Passage(_Rank.UNCHECKED_APP, paragraph(line)) for line in lines[:MOST_UNFOLDED])
    rest = lines[MOST_UNFOLDED:]
    yield from _listed(rest, _Rank.FOLDED_UNCHECKED_APP, count(len(rest), "more reason"))


def _not_checked(run: CheckRun, names: _Names) -> Iterator[Passage]:
    """Beside a green verdict, it takes no click."""
    lines = _by_sentence(((report.app, line) for report in run.reports for line in report.not_checked), names)
    if lines and run.outlook is Outlook.NO_FAULT_FOUND:
        yield Passage(_Rank.NOT_CHECKED, f"**{wording.NOT_CHECKED}**")
        yield from (Passage(_Rank.NOT_CHECKED, bullets([line])) for line in lines[:MOST_UNFOLDED])
        rest = lines[MOST_UNFOLDED:]
        yield from _listed(rest, _Rank.NOT_CHECKED, f"{len(rest):,} more")
    else:
        yield from _listed(lines, _Rank.NOT_CHECKED, wording.NOT_CHECKED)


def _apps(run: CheckRun, names: _Names) -> Iterator[Passage]:
    folds = (Fold("Which apps were checked"),) if names else ()
    for report in run.reports if len(names) > 1 else ():
        emoji, outlook = wording.OUTLOOKS[report.outlook]
        line = f"{emoji} {code(names[report.app])} on {code(wording.place(report))}: {outlook}."
        row = bullets([sentences(line, wording.object_changes(report))])
        yield Passage(_Rank.APP, sentences(row, links([("Argo CD", report.link)])), folds)
    for each in run.unchecked if len(names) > 1 else ():
        emoji, outlook = wording.OUTLOOKS[Outlook.COULD_NOT_CHECK]
        yield Passage(_Rank.APP, bullets([f"{emoji} {code(names[each.app])}: {outlook}."]), folds)
    for line in wording.passed_over(run):
        yield Passage(_Rank.NOT_CHECKED, paragraph(line), folds)


def _by_sentence(said: Iterable[tuple[AppId, str]], names: _Names) -> list[str]:
    """Each sentence once, after the apps of which it is said, unless that is all of them."""
    apps: dict[str, dict[str, None]] = {}
    for app, sentence in said:
        apps.setdefault(sentence, {})[names[app]] = None
    return [line if len(own) == len(names) else f"{code_list(own, 3)}: {line}" for line, own in apps.items()]


def _listed(lines: Iterable[str], rank: _Rank, title: str) -> Iterator[Passage]:
    return (Passage(rank, bullets([line]), (Fold(title),)) for line in lines)
