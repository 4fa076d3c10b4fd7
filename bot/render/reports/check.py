"""The answer to `check`: a few lines for the channel, and all the rest for their thread."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import footer
from bot.render.block_kit.blocks import Block, Message, fit, section
from bot.render.block_kit.mrkdwn import escape, link, plain
from bot.render.diagnosis.like_findings import LikeFindings, like_findings
from bot.render.diagnosis.short_form import short_form
from bot.render.diagnosis.thread import alike_blocks, patch_blocks, quotation_blocks
from diagnostics.model.check import CheckFinding, CheckReport, Outlook
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.text.words import code, code_list, count, sentences, short
from handlers.commands.question import Question

_MOST_LINES = 10
_Group = tuple[CheckFinding, LikeFindings]


def render_check(report: CheckReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    emoji, outlook = wording.OUTLOOKS[report.outlook]
    if report.existing and report.outlook is Outlook.NO_FAULT_FOUND:
        # Green would be read as "go ahead", and the sync would still fail.
        emoji, outlook = wording.OUTLOOKS[Outlook.MAY_FAIL][0], "no new fault found"
    groups = _grouped(report.findings)
    lines = _first_finding(report, groups[0][0]) if groups else _no_finding(report)
    blocks = [
        section(f"{emoji} {_subject(report)} · *{outlook}*", *lines),
        *footer(question, report.link, wording.age(report.taken_at, now), *_remarks(report, groups)),
    ]
    lead = groups[0][0].cause.summary if groups else report.reason
    text = sentences(f"{plain(report.app.label)} at {_revision(report)}: {outlook}.", escape(lead))
    return Message(text, blocks), _thread(report, groups)


def first_check(report: CheckReport, question: Question, now: datetime) -> Message:
    """It says nothing of the outlook: even a finding may turn out to be one that the app has already."""
    blocks = [
        section(f"⏳ {_subject(report)} · *checking*"),
        *footer(question, report.link, wording.age(report.taken_at, now)),
    ]
    return Message(f"Checking {plain(report.app.label)} at {_revision(report)}", blocks)


def _revision(report: CheckReport) -> str:
    return escape(code(short(report.revision), 80))


def _subject(report: CheckReport) -> str:
    return f"*{plain(report.app.label)}* on {plain(report.cluster)} at {_revision(report)}"


def _cause(finding: CheckFinding) -> Cause:
    """The finding's outlook and doubt take the place of the cause's confidence."""
    return finding.cause.but(detail=sentences(finding.cause.detail, finding.doubt), confidence=Confidence.CONFIRMED)


def _grouped(findings: Sequence[CheckFinding]) -> list[_Group]:
    groups: list[_Group] = []
    for outlook in Outlook:
        own = [each for each in findings if each.outlook is outlook]
        causes = [*map(_cause, own)]
        groups += [(own[causes.index(alike.first)], alike) for alike in like_findings(causes)]
    return groups


def _first_finding(report: CheckReport, finding: CheckFinding) -> list[str]:
    cause = short_form(_cause(finding))
    prefix = "" if finding.outlook is report.outlook else wording.outlook_of(finding)
    return [
        escape(report.reason if report.outlook is Outlook.COULD_NOT_CHECK else ""),
        escape(sentences(f"*{sentences(prefix, cause.summary)}*", cause.explanation)),
        sentences(escape(cause.blame), *(link(address, label) for label, address in finding.cause.links[:1])),
        f"*Do this:* {escape(cause.advice)}" if cause.advice else "",
    ]


def _no_finding(report: CheckReport) -> list[str]:
    existing = (short_form(_cause(each)).summary for each in report.existing[:1])
    return [
        escape(report.reason or wording.object_changes(report)),
        *(f"*A fault that it already has would remain:* {escape(summary)}" for summary in existing),
    ]


def _not_checked(report: CheckReport) -> list[str]:
    return [line for line in report.not_checked if line != report.reason]


def _remarks(report: CheckReport, groups: Sequence[_Group]) -> list[str]:
    others = sum(1 + len(alike.rest) for _, alike in groups) - 1
    existing = len(report.existing) - (not groups)
    return [
        "YAML to paste follows" if any(not each.purpose for _, alike in groups[:1] for each in alike.patches) else "",
        count(others, "other finding") if others > 0 else "",
        f"{count(existing, 'fault' if groups else 'other fault')} that it already has" if existing > 0 else "",
        f"{count(len(gaps), 'thing')} not checked" if (gaps := _not_checked(report)) else "",
    ]


def _thread(report: CheckReport, groups: Sequence[_Group]) -> Message | None:
    existing = [sentences(each.cause.summary, wording.advice(each.cause)) for each in report.existing]
    tail = [
        *_listed(wording.ALREADY_THERE, existing),
        *_listed("What a sync would do", _changes(report)),
        *_listed(wording.NOT_CHECKED, _not_checked(report)),
    ]
    findings = [_finding(*group, is_first=not at) for at, group in enumerate(groups)]
    blocks = fit(findings, "finding", "`argo-why check` shows them all.", tail=tail)
    return Message(f"The check of {plain(report.app.label)} at {_revision(report)}", blocks) if blocks else None


def _finding(finding: CheckFinding, alike: LikeFindings, *, is_first: bool) -> list[Block]:
    """The first does not repeat what the channel has in full."""
    cause, shown = alike.first, short_form(alike.first)
    explanation, advice = wording.explanation(cause), wording.advice(cause)
    lines = [
        f"*{wording.outlook_of(finding)}* {cause.summary} (`{cause.id}`)",
        sentences(
            "" if is_first and explanation == shown.explanation else explanation,
            "" if is_first else wording.blame(cause),
            wording.also_affected(cause),
        ),
        "" if not advice or (is_first and advice == shown.advice) else f"*Do this:* {advice}",
    ]
    return [
        section(*map(escape, lines), " · ".join(link(address, label) for label, address in cause.links)),
        *alike_blocks(alike),
        *patch_blocks(alike),
        *quotation_blocks(cause.evidence if is_first else cause.evidence[:1], 2400 if is_first else 500),
    ]


def _changes(report: CheckReport) -> list[str]:
    verbs = {"create": "Create", "update": "Update", "prune": "With pruning, delete"}
    refs = {verb: [each.ref for each in report.changes if each.action == action] for action, verb in verbs.items()}
    return [f"{verb} {code_list(some, _MOST_LINES)}." for verb, some in refs.items() if some]


def _listed(heading: str, lines: Sequence[str]) -> list[Block]:
    more = f"• And {count(len(lines) - _MOST_LINES, 'other')}." if len(lines) > _MOST_LINES else ""
    return [section(f"*{heading}*", *(f"• {escape(line)}" for line in lines[:_MOST_LINES]), more)] if lines else []
