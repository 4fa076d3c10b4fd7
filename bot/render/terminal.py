"""A diagnosis for the terminal."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from bot.render import wording
from bot.render.diagnosis.like_findings import LikeFindings, like_findings
from diagnostics.errors import ArgoWhyError
from diagnostics.model.diagnosis import Cause, Diagnosis, Verdict
from diagnostics.model.identity import told_apart
from diagnostics.redaction.text import without_terminal_codes
from diagnostics.text.words import sentences
from handlers.apps.finder import WhichAppError

_COLOURS = {Verdict.HEALTHY: "green", Verdict.WAIT: "yellow", Verdict.INTERVENE: "red", Verdict.UNKNOWN: "magenta"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """The reader, such as `head`, has left: go on unheard. Rich would exit with 1, which reads as "step in"."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


class Screen:
    """Terminal output. It wraps to a terminal's width, and leaves lines whole for a pipe, where they get searched."""

    def __init__(self, *, stderr: bool = False) -> None:
        stream = sys.stderr if stderr else sys.stdout
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
        self._console = _Console(stderr=stderr, highlight=False)

    def sentence(self, text: str, style: str = "") -> Text:
        """Colour takes the place of the backticks where there is colour."""
        if not self._console.is_terminal or self._console.no_color:
            return Text(without_terminal_codes(text), style)
        parts = without_terminal_codes(text).split("`")
        return Text.assemble(*((part, "cyan" if index % 2 else "") for index, part in enumerate(parts)), style=style)

    def show(self, text: Text | str = "", indent: int = 0, *, wrap: bool = True) -> None:
        line = Text(without_terminal_codes(text)) if isinstance(text, str) else text
        if line and wrap and self._console.is_terminal:
            self._console.print(Padding(line, (0, 0, 0, indent), expand=False), width=min(self._console.width, 110))
        else:
            for row in line.split(allow_blank=True):
                self._console.print(Text(" " * indent) + row, soft_wrap=True)

    def say(self, text: str, style: str = "", indent: int = 0) -> None:
        if text:
            self.show(self.sentence(text, style), indent)

    def heading(self, text: str) -> None:
        self.show()
        self.say(text, "bold")


@contextmanager
def progress_line(text: str) -> Iterator[Callable[[str], None]]:
    """A spinner with a line that can be replaced. It leaves no trace, and shows only if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    screen = Screen(stderr=True)
    with _Console(stderr=True).status(screen.sentence(text)) as status:
        yield lambda line: status.update(screen.sentence(line))


def print_verbatim(text: str) -> None:
    _Console().out(text, highlight=False)


def print_problem(error: ArgoWhyError) -> None:
    screen = Screen(stderr=True)
    screen.say(error.cause, "bold red")
    screen.say(error.remedy)
    for name in told_apart(error.choices) if isinstance(error, WhichAppError) else ():
        screen.show(name, 2)


def print_diagnosis(diagnosis: Diagnosis) -> None:
    screen = Screen()
    emoji, verdict = wording.VERDICTS[diagnosis.verdict]
    age = wording.age(diagnosis.taken_at, datetime.now(UTC))
    screen.show(
        Text.assemble(
            f"{emoji} ",
            screen.sentence(diagnosis.app.label, "bold"),
            screen.sentence(f" on {wording.place(diagnosis)} · "),
            (verdict, f"bold {_COLOURS[diagnosis.verdict]}"),
            f" · {wording.state_line(diagnosis)}",
            (f" · {age}", "dim"),
        )
    )
    screen.say(sentences(diagnosis.live, diagnosis.checked))
    if diagnosis.verdict is Verdict.UNKNOWN:
        screen.heading(diagnosis.verdict_reason)
    for index, findings in enumerate(like_findings(diagnosis.causes)):
        leads = index == 0 and diagnosis.verdict is not Verdict.UNKNOWN
        _print_findings(screen, findings, "" if leads else "Also:", diagnosis if leads else None)
    _print_fixes(screen, diagnosis)
    if diagnosis.unseen:
        screen.heading(wording.NOT_SEEN)
        for line in diagnosis.unseen:
            screen.say(line, indent=2)
    if diagnosis.causes:
        screen.heading(wording.BY_HAND)
        screen.say(wording.log_in_first(diagnosis.app), indent=2)
        for command in dict.fromkeys(command for cause in diagnosis.causes for command in cause.commands):
            screen.show(command, 2, wrap=False)
        screen.show(diagnosis.link, 2, wrap=False)


def _print_fixes(screen: Screen, diagnosis: Diagnosis) -> None:
    for fix in diagnosis.fixes:
        screen.heading(wording.fix_title(fix))
        for line in (fix.summary, *fix.changes, sentences(*fix.warnings)):
            screen.say(line, indent=2)
        screen.say(wording.how_to_run(fix, diagnosis.app), indent=2)
        if fix.command:
            screen.show(fix.command, 2, wrap=False)
    for each in diagnosis.withheld:
        screen.heading(f"Not `{each.id}`")
        screen.say(each.reason, indent=2)


def print_cause(screen: Screen, cause: Cause, *, prefix: str = "", alike: Sequence[Cause] = ()) -> None:
    """Its summary as a heading after `prefix`, then its detail, advice, patches and evidence.

    `alike` is the rest of its `LikeFindings`.
    """
    _print_findings(screen, LikeFindings(cause, list(alike)), prefix, None)


def _print_findings(screen: Screen, findings: LikeFindings, prefix: str, led: Diagnosis | None) -> None:
    """`led` is the diagnosis, when this cause leads it."""
    cause = findings.first
    screen.heading(sentences(prefix, cause.summary))
    screen.say(sentences(wording.explanation(cause), wording.also_affected(cause), led.impact if led else ""))
    screen.say(wording.origin(led, cause) if led else wording.blame(cause))
    for label, address in findings.links:
        screen.show(f"{label}: {address}", wrap=False)
    for line in led.notes if led else ():
        screen.say(line)
    advice = sentences(led.verdict_reason if led else "", wording.advice(cause))
    screen.show(Text.assemble(("Do this: ", "bold"), screen.sentence(advice)))
    if findings.rest:
        screen.heading(wording.THE_SAME_FAULT)
        for line in findings.lines():
            screen.say(line, indent=2)
    for patch in findings.patches:
        screen.heading(patch.purpose or wording.THE_CHANGE)
        screen.say(patch.where, indent=2)
        if patch.link:
            screen.show(patch.link, wrap=False)
        screen.show(patch.to_paste.rstrip(), wrap=False)
    screen.heading(f"Evidence for `{cause.id}` (explained by `argo-why causes {cause.id}`)")
    screen.say(" → ".join(led.chain) if led else "", indent=2)
    for text, sources in findings.evidence.items():
        screen.say("\n".join(sources), "dim", 2)
        screen.show(text, 4)
