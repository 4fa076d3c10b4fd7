"""The kinds of report that an answer can hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from diagnostics.analysis.unseen import unseen_reads
from diagnostics.fleet.status import StatusReport
from diagnostics.model.base import Model
from diagnostics.model.check import CheckReport
from diagnostics.model.diagnosis import Diagnosis, Evidence
from diagnostics.reports.diff import DiffReport
from diagnostics.reports.events import EventsReport
from diagnostics.reports.fixes import FixReport
from diagnostics.reports.history import HistoryReport
from diagnostics.reports.logs import LogReport
from diagnostics.views.facts import Facts
from handlers.commands.mute_service import MuteReport
from handlers.proposals.audit_log import AuditEntry
from handlers.proposals.proposal import now


class TextReport(Model):
    """A report for any command that needs no renderer of its own."""

    title: str
    """Plain text."""
    sentences: tuple[str, ...]
    """One line each. Text from a user, a cluster or Git must be quoted with `code()`."""
    evidence: tuple[Evidence, ...] = ()
    """Shown verbatim, in the thread."""
    unseen: tuple[str, ...] = ()
    """What could not be read, and why."""
    link: str = ""
    """To Argo CD."""
    taken_at: datetime

    @classmethod
    def about(cls, facts: Facts, *sentences: str, evidence: Iterable[Evidence] = ()) -> Self:
        """A report on one app, with its name and link, and the reads that have failed so far."""
        return cls(
            title=facts.snapshot.app.label,
            sentences=sentences,
            evidence=tuple(evidence),
            unseen=unseen_reads(facts),
            link=facts.snapshot.link,
            taken_at=facts.now,
        )


@dataclass(frozen=True)
class AuditReport:
    """The latest entries of the audit log, grouped by fix."""

    subject: str
    stories: tuple[tuple[AuditEntry, ...], ...]
    """The newest first. Each holds the entries of one proposal, oldest first."""
    more: bool
    taken_at: datetime = field(default_factory=now)


Report = (
    Diagnosis
    | DiffReport
    | HistoryReport
    | StatusReport
    | FixReport
    | AuditReport
    | MuteReport
    | LogReport
    | EventsReport
    | CheckReport
    | TextReport
)
