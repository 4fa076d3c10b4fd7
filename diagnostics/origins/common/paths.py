"""Paths in a repository, as Argo CD and its tools resolve and match them."""

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from diagnostics.origins.model import AppSource

_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_EXPANSIONS = 256
_LONGEST_PATTERN = 4096


def resolve(folder: str, path: str) -> str | None:
    """From the repository's root, which is the empty path. None for one that is absolute, or climbs out of it."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    if joined == ".." or joined.startswith(("../", "/")):
        return None
    return "" if joined == "." else joined


def source_folder(source: AppSource) -> str | None:
    """None where Argo CD refuses its `path`."""
    return resolve("", source.settings.text("path"))


def matches_glob(pattern: str, path: str, fits: Callable[[str, str], bool] = fnmatchcase) -> bool | None:
    """As in `directory.include`: `*` crosses folders, and `{a,b}` is either. None for a pattern that is too large."""
    pending, expansions = [pattern], 0
    while pending:
        if expansions > _MOST_EXPANSIONS or len(pattern) > _LONGEST_PATTERN:
            return None
        current = pending.pop()
        if braces := _INNERMOST_BRACES.search(current):
            choices = braces[1].split(",")
            expansions += len(choices)
            pending += (current[: braces.start()] + choice + current[braces.end() :] for choice in choices)
        elif fits(path, current):
            return True
    return False
