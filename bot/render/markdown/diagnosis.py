"""A diagnosis, one cause or an error as Markdown."""

from collections.abc import Iterator, Sequence

from bot.render import wording
from bot.render.diagnosis.like_findings import LikeFindings, like_findings
from bot.render.markdown.blocks import bullets, document, fenced, folded, heading, links, paragraph
from diagnostics.errors import ArgoWhyError
from diagnostics.model.diagnosis import Cause, Diagnosis, Verdict
from diagnostics.model.identity import told_apart
from diagnostics.text.words import clock, code, sentences
from handlers.apps.finder import WhichAppError


def diagnosis_as_markdown(diagnosis: Diagnosis) -> str:
    return document(_diagnosis(diagnosis))


def cause_as_markdown(cause: Cause, *, prefix: str = "", alike: Sequence[Cause] = (), level: int = 3) -> str:
    """Its summary as a heading after `prefix`, then its detail, advice, patches and evidence.

    `alike` is the rest of its `LikeFindings`.
    """
    return document(_cause(LikeFindings(cause, list(alike)), prefix, level, None))


def problem_as_markdown(error: ArgoWhyError) -> str:
    emoji, verdict = wording.VERDICTS[Verdict.UNKNOWN]
    choices = told_apart(error.choices) if isinstance(error, WhichAppError) else ()
    title = heading(f"{emoji} {verdict}", 2)
    return document((title, paragraph(sentences(error.cause, error.remedy)), bullets(map(code, choices))))


def _diagnosis(diagnosis: Diagnosis) -> Iterator[str]:
    emoji, verdict = wording.VERDICTS[diagnosis.verdict]
    is_known = diagnosis.verdict is not Verdict.UNKNOWN
    yield heading(f"{emoji} {code(diagnosis.app.label)} on {code(wording.place(diagnosis))} · {verdict}", 2)
    yield paragraph(f"{wording.state_line(diagnosis)} · checked {clock(diagnosis.taken_at, diagnosis.taken_at)}")
    yield paragraph(sentences(diagnosis.live, diagnosis.checked, "" if is_known else diagnosis.verdict_reason))
    for index, findings in enumerate(like_findings(diagnosis.causes)):
        leads = index == 0 and is_known
        yield from _cause(findings, "" if leads else "Also:", 3, diagnosis if leads else None)
    yield from _fixes(diagnosis)
    if diagnosis.unseen:
        yield heading(wording.NOT_SEEN, 3)
        yield bullets(diagnosis.unseen)
    if commands := dict.fromkeys(command for cause in diagnosis.causes for command in cause.commands):
        yield folded(
            wording.BY_HAND, [paragraph(wording.log_in_first(diagnosis.app)), fenced("\n".join(commands), "sh")]
        )
    yield links([("Open in Argo CD", diagnosis.link)])


def _fixes(diagnosis: Diagnosis) -> Iterator[str]:
    for fix in diagnosis.fixes:
        yield heading(wording.fix_title(fix), 3)
        yield paragraph(fix.summary)
        yield bullets(fix.changes)
        yield paragraph(sentences(*fix.warnings, wording.how_to_run(fix, diagnosis.app)))
        yield fenced(fix.command, "sh")
    for each in diagnosis.withheld:
        yield paragraph(f"Not `{each.id}`: {each.reason}")


def _cause(findings: LikeFindings, prefix: str, level: int, led: Diagnosis | None) -> Iterator[str]:
    """`led` is the diagnosis, when this cause leads it."""
    cause = findings.first
    yield heading(sentences(prefix, cause.summary), level)
    yield paragraph(sentences(wording.explanation(cause), wording.also_affected(cause), led.impact if led else ""))
    yield paragraph(wording.origin(led, cause) if led else wording.blame(cause))
    yield links(findings.links)
    yield from map(paragraph, led.notes if led else ())
    yield paragraph(sentences(led.verdict_reason if led else "", wording.advice(cause)), "Do this:")
    if findings.rest:
        yield paragraph(f"{wording.THE_SAME_FAULT}:")
        yield bullets(line.removeprefix("• ") for line in findings.lines())
    for patch in findings.patches:
        yield heading(patch.purpose or wording.THE_CHANGE, level + 1)
        yield paragraph(patch.where)
        yield links([("File", patch.link)])
        yield fenced(patch.to_paste, "yaml")
    quotations = (
        block for text, sources in findings.evidence.items() for block in (*map(paragraph, sources), fenced(text))
    )
    explained = paragraph(f"`argo-why causes {cause.id}` explains this cause.")
    yield folded("Evidence", [paragraph(" → ".join(led.chain) if led else ""), *quotations, explained])
