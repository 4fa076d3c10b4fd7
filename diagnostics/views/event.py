"""Kubernetes events."""

from dataclasses import dataclass
from datetime import UTC, datetime

from diagnostics.model.diagnosis import Evidence
from diagnostics.model.doc import Doc

COMBINED = "(combined from similar events): "
"""The recorder puts this before an event that stands for several."""


@dataclass(frozen=True)
class Event:
    """A view of a Kubernetes event."""

    reason: str
    message: str
    warning: bool
    last_seen: datetime
    field_path: str
    count: int = 1

    def concerns(self, container: str) -> bool:
        return not self.field_path or self.field_path.endswith(f"{{{container}}}")

    @property
    def evidence(self) -> Evidence:
        return Evidence(source=f"Kubernetes event ({self.reason})", text=self.message)


def newest_first(items: Doc, uid: str) -> list[Event]:
    """Events outlive their objects, and a StatefulSet's pods reuse names: only the uid says whose they are."""
    events = [
        Event(
            reason=item.text("reason"),
            message=item.text("message").removeprefix(COMBINED),
            warning=item.text("type") == "Warning",
            last_seen=_last_seen(item),
            field_path=item.text("involvedObject.fieldPath"),
            count=max(item.number("series.count"), item.number("count"), 1),
        )
        for item in items.each()
        if item.text("involvedObject.uid") == uid
    ]
    return sorted(events, key=lambda event: event.last_seen, reverse=True)


def _last_seen(item: Doc) -> datetime:
    moments = (item.time(path) for path in ("series.lastObservedTime", "lastTimestamp", "eventTime"))
    return max(filter(None, moments), default=datetime.fromtimestamp(0, UTC))
