"""What is kept of a pod's log, as Argo CD streams it."""

from collections import deque
from collections.abc import Iterable

from diagnostics.errors import RefusedError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.redaction.redactor import LONGEST_LOG_LINE, Redactor
from diagnostics.text.words import code

LEAD_IN_LINES = 20
"""Read before the lines that are kept, since one of them may name a secret that follows."""


def kept_of_log(entries: Iterable[Doc | None], tail: int, redactor: Redactor) -> Json:
    """Its last `tail` lines. `older` says that lines came before them, and `cut` that anything at all is lacking."""
    lines: deque[str] = deque(maxlen=tail + LEAD_IN_LINES)
    skipped, written = False, None
    for entry in entries:
        if entry is None:
            skipped = True
        elif entry.text("content") and not entry.time("timeStampStr") and not entry.time("timeStamp"):
            # Kubernetes' own errors arrive as a log line without a time.
            raise RefusedError(f"Kubernetes answered {code(redactor.text(entry.text('content')))}.")
        elif not entry.flag("last"):
            lines.append(entry.text("content"))
            written = entry.time("timeStamp") or entry.time("timeStampStr") or written
    older = len(lines) > tail
    return {
        "lines": redactor.lines(list(lines))[-tail:],
        "cut": skipped or older or any(len(line) > LONGEST_LOG_LINE for line in lines),
        "older": older,
        "written": written and written.isoformat(),
    }
