"""From what people call a revision to its commit."""

import re

from diagnostics.sources.git.clone import Clone
from diagnostics.text.words import is_commit

ABBREVIATED = re.compile(r"[0-9a-f]{7,39}")
_NEWEST_COMMITS = 1000


def commit_named(clone: Clone, revision: str) -> str:
    """Fetched. Empty where the name fits none, or several. Raises AbsentError for a whole id that the host lacks."""
    found = {revision} if is_commit(revision) else _by_ref(clone, revision) or _by_abbreviation(clone, revision)
    if len(found) != 1:
        return ""
    clone.fetch(commit := found.pop())
    return commit


def _refs(clone: Clone, patterns: list[str]) -> dict[str, str]:
    """An annotated tag's second row, which has its commit, replaces its first."""
    rows = map(str.split, clone.downloads.refs([], patterns, clone.deadline).decode(errors="replace").splitlines())
    return {row[1].removesuffix("^{}"): row[0] for row in rows if len(row) == 2 and is_commit(row[0])}


def _by_ref(clone: Clone, name: str) -> set[str]:
    names = [name] if name == "HEAD" or name.startswith("refs/") else [f"refs/heads/{name}", f"refs/tags/{name}"]
    refs = _refs(clone, [*names, f"{names[-1]}^{{}}"])
    return {refs[each] for each in names if each in refs}


def _by_abbreviation(clone: Clone, start: str) -> set[str]:
    """A host serves none, so it is looked for among the tips and in the default branch."""
    if not ABBREVIATED.fullmatch(start):
        return set()
    refs = _refs(clone, [])
    if tips := {commit for commit in refs.values() if commit.startswith(start)}:
        return tips
    newest = clone.log(refs["HEAD"], most=_NEWEST_COMMITS) if "HEAD" in refs else []
    return {entry.revision for entry in newest if entry.revision.startswith(start)}
