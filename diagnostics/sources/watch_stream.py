"""How Argo CD's watch stream is asked for."""

from diagnostics.reports.pulse import PULSE_FIELDS

WATCH_PATH = "/api/v1/stream/applications"
WATCH_QUERY = {
    # With any version at all, Argo CD does not begin by sending every app.
    "resourceVersion": "1",
    # Unlike a list, the stream takes any path. Argo CD keeps each app's last event in memory, so this spares it too.
    "fields": ",".join(["error", "result.type", *(f"result.application.{field}" for field in PULSE_FIELDS)]),
}
