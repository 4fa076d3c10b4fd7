"""Turns the times in a message into Slack's date tokens, so that each reader sees their own."""

import re
from datetime import UTC, datetime, timedelta

from diagnostics.text.words import CLOCK

_DAY_IS_PLAIN_WITHIN = timedelta(hours=6)
"""A reader's midnight is unknown, so the distance decides whether the day is said."""
# Code, and what is markup already, is matched only to be passed over.
_TIME_OR_LITERAL = re.compile(rf"```(?s:.*?)(?:```|\Z)|`[^`\n]*`?|<[^<>]*>|{CLOCK.pattern}")


def with_date_tokens(mrkdwn: str, now: datetime | None = None) -> str:
    """Replaces each time that `clock` wrote. Doing it twice changes nothing more."""
    if " UTC " not in mrkdwn:
        return mrkdwn
    return _TIME_OR_LITERAL.sub(lambda found: _token(found, now or datetime.now(UTC)), mrkdwn)


def _token(found: re.Match[str], now: datetime) -> str:
    if not found["time"]:
        return found[0]
    try:
        moment = datetime.fromisoformat(f"{found['today'] or found['day']}T{found['time']}Z")
    except ValueError:
        return found[0]
    if abs(moment - now) <= _DAY_IS_PLAIN_WITHIN:
        return f"<!date^{moment.timestamp():.0f}^{{time}}|{moment:%H:%M} UTC>"
    # With the day last, it reads well after "at", "until" and "since".
    return f"<!date^{moment.timestamp():.0f}^{{time}} {{date_short_pretty}}|{moment:%d %b %H:%M} UTC>"
