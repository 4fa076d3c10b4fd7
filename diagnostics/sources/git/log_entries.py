"""A commit as `git log` gives it. Nothing here is redacted."""

from dataclasses import dataclass
from datetime import UTC, datetime

LOG = ("log", "-z", "--format=%H%n%P%n%an%n%ae%n%cI%n%s")


@dataclass(frozen=True)
class LogEntry:
    """A commit as Git has it."""

    revision: str
    parents: tuple[str, ...]
    author: str
    email: str
    date: datetime
    subject: str


def parse_entry(record: str) -> LogEntry:
    revision, parents, author, email, date, subject = record.split("\n", 5)
    try:
        when = datetime.fromisoformat(date)
    except ValueError:  # Git stores any date, such as one in the year 10000.
        when = datetime.fromtimestamp(0, UTC)
    return LogEntry(revision, tuple(parents.split()), author, email, when, subject)
