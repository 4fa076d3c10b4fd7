"""Helpers for sentences. A sentence's only markup is `code`, which is where all foreign text goes."""

import difflib
import re
import shlex
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

_COMMIT_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
CLOCK = re.compile(r"(?P<time>\d\d:\d\d) UTC (?:\((?P<today>\d{4}-\d\d-\d\d)\)|on (?P<day>\d{4}-\d\d-\d\d))")
"""What `clock` writes."""


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def code(value: object, limit: int = 200) -> str:
    """Quote foreign text so that it cannot end its own quotation."""
    text = " ".join(str(value).replace("`", "'").split())
    return f"`{cut(text, limit) or '?'}`"


def printable(text: str) -> str:
    """A path or a key need not be UTF-8."""
    return text.encode(errors="replace").decode()


def error_tail(error: str) -> str:
    """Go wraps an error in `context: context: reason`, so its end says most."""
    return ": ".join(error.split(": ")[-2:])


def quoted_error(error: str, limit: int) -> str:
    """Whole where it fits, and otherwise its end."""
    return code(error if len(error) <= limit else error_tail(error), limit)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], most: int = 5) -> str:
    names = list(items)
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def code_list(items: Iterable[object], most: int = 5) -> str:
    return listing(map(code, items), most)


def span(duration: timedelta) -> str:
    seconds = max(0, round(duration.total_seconds()))
    if seconds < 90:
        return f"{seconds} s"
    if seconds < 90 * 60:
        return f"{round(seconds / 60)} min"
    if seconds < 48 * 3600:
        return f"{round(seconds / 3600)} h"
    return f"{round(seconds / 86400)} days"


def clock(moment: datetime, now: datetime) -> str:
    """Even today's date is written, since a sentence may be stored and shown on another day."""
    moment = moment.astimezone(UTC)
    is_today = moment.date() == now.astimezone(UTC).date()
    return f"{moment:%H:%M} UTC " + (f"({moment:%Y-%m-%d})" if is_today else f"on {moment:%Y-%m-%d}")


def is_commit(revision: str) -> bool:
    return bool(_COMMIT_SHA.fullmatch(revision))


def is_abbreviated_commit(revision: str) -> bool:
    """Argo CD takes seven characters or more."""
    return bool(re.fullmatch(r"[0-9a-f]{7,63}", revision)) and not is_commit(revision)


def short(revision: str) -> str:
    if revision.startswith("sha256:"):
        return revision[: len("sha256:") + 12]
    return revision[:7] if is_commit(revision) else revision


def shell(*words: str) -> str:
    """A command that is safe to paste, whatever the names in it hold."""
    return shlex.join(words)


def inline_command(command: str, limit: int = 200) -> str:
    """A command within a sentence. `code` would turn a backtick into a quote, which would undo the shell's quoting."""
    return code(command.replace("`", "?"), limit)


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def nearest(wanted: str, names: Iterable[str], most: int = 1) -> list[str]:
    """The names most like `wanted`: near spellings first, then those that hold it or that it holds."""
    known = sorted(set(names) - {wanted, ""})
    spelled = difflib.get_close_matches(wanted, known, n=most, cutoff=0.7)
    related = [name for name in known if min(len(name), len(wanted)) > 2 and (wanted in name or name in wanted)]
    return list(dict.fromkeys(spelled + related))[:most]
