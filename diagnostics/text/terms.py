"""The words of an error that could only have come from a setting: its name, a flag, or a quoted value."""

import re

_WORD = re.compile(r"[\w.+-]+")
_PROSE = re.compile(r"[A-Z]?[a-z]+|[\d.+-]+|.{1,2}|ERROR|FATAL|PANIC|WARN(?:ING)?|CRITICAL|SEVERE|INFO|DEBUG")
_QUOTED = re.compile(r"""(?<![=:])["']([\w.+-]{2,80})["'](?!:)""")
"""Not a key or a value of a structured log."""
_COMMON = frozenset(("true", "false", "null", "error", "fatal", "panic", "warn", "warning", "info", "debug"))


def words_of(text: str) -> set[str]:
    return {word.rstrip(".") for word in _WORD.findall(text)} - {""}


def quoted_terms(error: str) -> set[str]:
    return set(_QUOTED.findall(error.replace("\\", "")))


def telling_terms(error: str) -> set[str]:
    quoted = {word for word in quoted_terms(error) if word.lower() not in _COMMON}
    return quoted | {word for word in words_of(error) if not _PROSE.fullmatch(word)}
