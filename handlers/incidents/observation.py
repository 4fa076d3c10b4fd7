"""The result of evaluating one app."""

from dataclasses import dataclass
from datetime import datetime

from diagnostics.analysis.verdict import is_well_but_for_hidden_children
from diagnostics.fleet.app_state import AppState
from diagnostics.model.diagnosis import Cause, Verdict
from diagnostics.reports.finding import Finding
from handlers.incidents.incident import Member


@dataclass(frozen=True, kw_only=True)
class Observation:
    """An app's state (`pulse`) and diagnosis at one moment, and whether they count as failing or as well."""

    pulse: AppState
    finding: Finding
    complete: bool
    """No read timed out or failed."""
    at: datetime
    since: datetime
    channel: str
    old: bool = False
    remarks: tuple[str, ...] = ()
    fingerprint: str = ""
    paused_at: datetime | None = None
    """When a rollback turned its auto-sync off, if that is still off."""

    @property
    def unreadable(self) -> bool:
        diagnosis = self.finding.diagnosis
        return diagnosis.verdict is Verdict.UNKNOWN and not is_well_but_for_hidden_children(diagnosis)

    @property
    def sick(self) -> bool:
        """Whether it is failing. An app can be neither failing nor well: one that is worth waiting for, say."""
        if self.pulse.ailments:
            return self.unreadable or self.finding.diagnosis.verdict is Verdict.INTERVENE
        return any(cause.wait_until is None for cause in self.finding.concealed)

    @property
    def well(self) -> bool:
        if self.pulse.ailments:
            diagnosis = self.finding.diagnosis
            return diagnosis.verdict is Verdict.HEALTHY or is_well_but_for_hidden_children(diagnosis)
        all_seen = self.complete or not self.pulse.has_custom_resources
        return all_seen and not self.unreadable and not self.finding.concealed

    @property
    def _lead(self) -> Cause | None:
        return None if self.unreadable else self.finding.lead

    @property
    def cause(self) -> str:
        return self._lead.id if self._lead else ""

    @property
    def keys(self) -> list[str]:
        """Under which its incident is found, the widest first."""
        app, finding = self.pulse.app, self.finding
        # A flapping app changes its cause, but not its revision.
        same_deploy = [] if finding.outage else [f"deploy {app.instance} {app.qualified} {self.pulse.revisions}"]
        return [*(common.key for common in finding.commons), *same_deploy]

    @property
    def outage_key(self) -> str:
        return self.finding.outage.key if self.finding.outage else ""

    @property
    def news(self) -> str:
        """A key that is the same for observations of which a thread needs only one."""
        return f"{self.cause} {self.keys[0]}"

    @property
    def _traced(self) -> str:
        if (cause := self._lead) is None:
            return ""
        commit = cause.change and cause.change.commit
        files = [origin.file for origin in (cause.origin, *(patch.origin for patch in cause.patches)) if origin]
        return commit.revision if commit else " ".join(files)

    def as_member(self, *, was_sick: bool) -> Member:
        return Member(
            app=self.pulse.app,
            project=self.pulse.project,
            cluster=self.pulse.cluster,
            labels=self.pulse.labels,
            since=self.since,
            cause=self.cause,
            summary=self._lead.summary if self._lead else self.finding.diagnosis.verdict_reason,
            was_sick=was_sick,
            traced=self._traced,
        )
