"""The outlook of a revision, for the terminal."""

from rich.text import Text

from bot.render import wording
from bot.render.diagnosis.like_findings import like_findings
from bot.render.terminal import Screen, print_cause
from diagnostics.model.check import CheckReport, CheckRun, Outlook
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.identity import AppId, told_apart
from diagnostics.text.words import code, code_list, count, sentences, short

_COLOURS = {
    Outlook.WILL_FAIL: "red",
    Outlook.COULD_NOT_CHECK: "magenta",
    Outlook.MAY_FAIL: "yellow",
    Outlook.NO_FAULT_FOUND: "green",
}


def print_check(run: CheckRun) -> None:
    screen = Screen()
    apps = [*(each.app for each in run.reports), *(each.app for each in run.unchecked)]
    names: dict[AppId, str] = dict(zip(apps, told_apart(apps, brief=True), strict=True))
    idle = [each for each in run.reports if len(apps) > 1 and _says_nothing(each)]
    shown = [each for each in run.reports if each not in idle]
    # An outage or an unknown revision is the same for every app.
    alike: dict[object, list[CheckReport]] = {}
    for report in shown:
        alike.setdefault(_only_reason(report) or report.app, []).append(report)
    for index, (first, *rest) in enumerate(alike.values()):
        if index:
            screen.show()
        _print_report(screen, names[first.app], first)
        if rest:
            screen.say(f"The same goes for {code_list(names[each.app] for each in rest)}.")
    for each in run.unchecked:
        screen.show()
        _print_title(screen, names[each.app], "", Outlook.COULD_NOT_CHECK)
        screen.say(each.reason)
    closing = [*run.gaps, *wording.passed_over(run), *run.notes]
    if idle:
        listed = code_list((names[each.app] for each in idle), 3)
        closing.insert(0, f"A sync would change no object of {count(len(idle), 'app')}: {listed}.")
    if (shown or run.unchecked) and (closing or len(apps) > 1):
        screen.show()
    for line in closing:
        screen.say(line)
    if len(apps) != 1 or run.gaps:
        screen.say(f"{wording.OUTLOOKS[run.outlook][0]} {wording.check_summary(run)}", "bold")


def _says_nothing(report: CheckReport) -> bool:
    return report.outlook is Outlook.NO_FAULT_FOUND and not (report.changes or report.existing or report.not_checked)


def _only_reason(report: CheckReport) -> str:
    return "" if report.findings or report.changes or report.existing or report.not_checked else report.reason


def _print_title(screen: Screen, name: str, where: str, outlook: Outlook) -> None:
    emoji, words = wording.OUTLOOKS[outlook]
    parts = screen.sentence(name, "bold"), screen.sentence(f"{where} · "), (words, f"bold {_COLOURS[outlook]}")
    screen.show(Text.assemble(f"{emoji} ", *parts))


def _print_report(screen: Screen, name: str, report: CheckReport) -> None:
    _print_title(screen, name, f" on {wording.place(report)} at {code(short(report.revision))}", report.outlook)
    screen.say(sentences(report.reason, wording.object_changes(report)))
    by_outlook: dict[str, list[Cause]] = {}
    for each in report.findings:
        cause = each.cause.but(detail=sentences(each.cause.detail, each.doubt), confidence=Confidence.CONFIRMED)
        by_outlook.setdefault(wording.outlook_of(each), []).append(cause)
    for prefix, causes in by_outlook.items():
        for first, rest in like_findings(causes):
            print_cause(screen, first, prefix=prefix, alike=rest)
    for heading, lines in (
        (wording.ALREADY_THERE, [each.cause.summary for each in report.existing]),
        (wording.NOT_CHECKED, report.not_checked),
    ):
        if lines:
            screen.heading(heading)
        for line in lines:
            screen.say(line, indent=2)
