import logging
import sys

from bot.logs import RedactingFormatter


def test_no_secret_reaches_the_log_even_in_a_traceback():
    try:
        raise ValueError("signed with 0a1b2c3d for redis://:hunter2@cache")
    except ValueError:
        record = logging.LogRecord("a", logging.ERROR, "", 0, "token=%s", ("abcdef",), sys.exc_info())
    line = RedactingFormatter(["0a1b2c3d"]).format(record)
    assert "ValueError: signed with [hidden] for redis://[hidden]@cache" in line
    assert not [secret for secret in ("0a1b2c3d", "hunter2", "abcdef") if secret in line]
