"""The bot's own log, with secrets removed on the way out."""

import logging
from collections.abc import Iterable

from diagnostics.redaction.redactor import Redactor

_LONGEST_RECORD = 20_000
# Below these levels, the libraries log whole requests.
_QUIET = {"httpx": logging.WARNING, "httpcore": logging.WARNING, "slack_bolt": logging.WARNING}
_QUIET |= {
    "apscheduler": logging.ERROR,
    "slack_sdk": logging.WARNING,
    "websocket": logging.CRITICAL,
    "websockets": logging.CRITICAL,
    "waitress": logging.ERROR,
}


class RedactingFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._redactor = Redactor(*secrets)

    def format(self, record: logging.LogRecord) -> str:
        return self._redactor.text(super().format(record), _LONGEST_RECORD)


def set_up_logging(level: int, secrets: Iterable[str] = ()) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(secrets))
    logging.basicConfig(level=level, handlers=[handler], force=True)
    for name, floor in _QUIET.items():
        logging.getLogger(name).setLevel(max(floor, level))
