"""The answer to "why?". Sentences here use the markup of `diagnostics.words`; evidence is verbatim."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from diagnostics.identity import AppId, ObjectRef
from diagnostics.model import Model


class Verdict(StrEnum):
    HEALTHY = "healthy"
    WAIT = "wait"
    INTERVENE = "intervene"
    UNKNOWN = "unknown"


class Evidence(Model):
    source: str
    text: str


class Cause(Model):
    id: str
    summary: str
    advice: str
    detail: str = ""
    resource: ObjectRef | None = None
    evidence: tuple[Evidence, ...] = ()
    commands: tuple[str, ...] = ()
    wait_until: datetime | None = None
    """Set while time may still mend it."""

    # The rest is for linking.
    subject: str = ""
    """Causes with the same id and subject are one cause."""
    workloads: tuple[ObjectRef, ...] = ()
    """The app's own objects that it holds up."""
    path: tuple[ObjectRef, ...] = ()
    """From the first workload down to where the fault shows."""
    needs: tuple[ObjectRef, ...] = ()
    """Objects whose absence is the fault."""
    condition: str = ""
    """The message of the Argo CD condition that it accounts for."""
    symptom: "Cause | None" = None
    """An earlier finding that this one explains and replaces."""


class Fix(Model):
    id: str
    risk: Literal["safe", "confirm", "destructive"]
    summary: str


class Diagnosis(Model):
    app: AppId
    cluster: str
    namespace: str
    taken_at: datetime
    link: str
    state: str
    verdict: Verdict
    verdict_reason: str = ""
    causes: tuple[Cause, ...] = ()
    fixes: tuple[Fix, ...] = ()
    unseen: tuple[str, ...] = ()
    impact: str = ""
    last_deploy: str = ""
    notes: tuple[str, ...] = ()
    chain: tuple[str, ...] = ()
