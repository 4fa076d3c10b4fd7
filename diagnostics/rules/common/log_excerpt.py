"""The lines of a log that explain a failure, which are seldom just the last ones."""

import re
import weakref
from dataclasses import dataclass

from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Reading, Topic
from diagnostics.rules.common.commands import kubectl
from diagnostics.text.logs.entries import entries
from diagnostics.text.logs.quoting import account
from diagnostics.text.logs.ranking import LogSummary, summarize
from diagnostics.text.logs.shortening import shortened
from diagnostics.text.words import count
from diagnostics.views.facts import Facts
from diagnostics.views.pod import Container

MOST_LINES = 8
_LONGEST_SHOWN = 600
_SOURCE = re.compile(r"Log of container (?P<container>\S+) in pod (?P<pod>[^\s,]+)")
_NOTHING = LogSummary((), (), ())


@dataclass(frozen=True)
class Excerpt:
    """The lines of one container's log that are worth quoting."""

    lines: list[str]
    telling: str
    """The error that says most, if there is one, short enough for a message."""
    evidence: tuple[Evidence, ...]
    command: str
    readable: bool
    pod: ObjectRef | None = None
    errors: tuple[str, ...] = ()
    """Its distinct errors that may bear on the failure, the most telling first."""
    recurring: tuple[str, ...] = ()
    """Those errors that it keeps repeating, up to its end."""
    account: str = ""
    """For a container that failed: a sentence that quotes its error, or else how its log ends."""
    summary: LogSummary = _NOTHING


@dataclass(frozen=True)
class _ParsedLog:
    """What can be said of a log without knowing whose it is."""

    lines: list[str]
    summary: LogSummary
    account: str


_PARSED: dict[int, _ParsedLog] = {}
"""By the id of the reading, and for as long as that lives. Several rules ask for one log, after each read."""


def _parsed(reading: Reading) -> _ParsedLog:
    if (known := _PARSED.get(id(reading))) is None:
        lines = [line for line in Doc(reading.data).texts("lines") if line.strip()]
        summary = summarize(lines)
        known = _PARSED[id(reading)] = _ParsedLog(lines, summary, account(summary, lines))
        weakref.finalize(reading, _PARSED.pop, id(reading), None)
    return known


def excerpt(facts: Facts, pod: ObjectRef, container: Container, *, of_last_end: bool = True) -> Excerpt:
    """From the run that last ended, or from the one that is under way."""
    previous = of_last_end and _has_restarted(container)
    reading = facts.look(Read(topic=Topic.LOG, target=pod, container=container.name, previous=previous))
    log, parsed = Doc(reading.data), _parsed(reading)
    lines, summary = parsed.lines, parsed.summary
    chosen = _worth_showing(summary, len(lines))
    extent = f", {len(chosen)} of its last {count(len(lines), 'line')}" if len(chosen) < len(lines) else ""
    source = (
        f"Log of container {container.name} in pod {pod.name}{extent}{' (the rest was cut)' if log.flag('cut') else ''}"
    )
    shown = [("…\n" if i != chosen[0] and i - 1 not in chosen else "") + _shown(lines[i]) for i in chosen]
    return Excerpt(
        lines=lines,
        telling=shortened(summary.errors[0].text) if summary.errors else "",
        evidence=(Evidence(source=source, text="\n".join(shown)),) if shown else (),
        command=log_command(pod, container, of_last_end=of_last_end),
        readable=bool(log),
        pod=pod,
        # A program's last words may be an error in words that are not known here.
        errors=tuple(entry.text for entry in summary.errors or summary.entries[-1:]),
        recurring=tuple(entry.text for entry in summary.recurring),
        account=parsed.account if log else "",
        summary=summary,
    )


def rendered(line: str) -> str:
    """What one line says, without its time, level or JSON: the form in which a message quotes it."""
    entry = next(entries([line]), None)
    return shortened(entry.text if entry and entry.text else line.strip())


def _shown(line: str) -> str:
    return line if len(line) <= _LONGEST_SHOWN else f"{line[:_LONGEST_SHOWN]} … (cut)"


def _worth_showing(summary: LogSummary, length: int) -> list[int]:
    errors = [entry.at for entry in summary.errors]
    around = [index for index in (errors[0] - 1, errors[0] + 1) if 0 <= index < length] if errors else []
    return sorted(list(dict.fromkeys([*errors, *around, *reversed(range(length))]))[:MOST_LINES])


def logs_quoted_by(cause: Cause) -> list[str]:
    return [each.text for each in cause.evidence if each.source.startswith("Log of container")]


def quoted_container(cause: Cause) -> tuple[str, str] | None:
    """The names of the pod and the container whose log it quotes."""
    found = next(filter(None, (_SOURCE.match(each.source) for each in cause.evidence)), None)
    return (found["pod"], found["container"]) if found else None


def log_command(pod: ObjectRef, container: Container, *, of_last_end: bool) -> str:
    previous = ["--previous"] if of_last_end and _has_restarted(container) else []
    return kubectl(pod, "logs", pod.name, "-c", container.name, *previous)


def _has_restarted(container: Container) -> bool:
    return bool(container.last_end) and not container.status["state.terminated"]


def weight(line: str) -> int:
    """How much a line sounds like the reason for a failure; 0 is not at all."""
    entry = next(entries([line]), None)
    return 0 if entry is None else min(entry.severity, 1) if entry.boilerplate else int(entry.severity)
