"""The diffs of many commits to an app's files, with one `git log` and one request for their contents."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diagnostics.origins.blame.diffs import CommitDiff, FileDiff
from diagnostics.origins.model import Input
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.objects.trees import clean_path
from diagnostics.text.git_addresses import repository_key

MOST_BLOBS = 1000
"""Of the newest commits. Any older one is only known to touch the app's files."""
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames")
_ARCHIVES = (".tgz", ".gz", ".zip", ".jar", ".png", ".jpg")
_SUBMODULE = "160000"


class _BlobChange(NamedTuple):
    path: str
    old: str
    new: str
    """Blob ids. Empty where there is no file."""
    old_path: str


def first_parent_diffs(clone: Clone, span: str, inputs: Sequence[Input], most: int) -> dict[str, CommitDiff]:
    """By commit, for those in the span that touch the inputs. A merge is compared with its first parent."""
    options = ("--first-parent", "-m", "--format=%H", f"--max-count={most}")
    return _diffs(clone, ("log", *options, *_RAW, "--end-of-options", span), inputs)


def diff_between(clone: Clone, before: str, after: str, inputs: Sequence[Input]) -> CommitDiff:
    found = _diffs(clone, ("diff-tree", "-r", *_RAW, "--end-of-options", before, after), inputs)
    return next(iter(found.values()), CommitDiff())


def _diffs(clone: Clone, command: Sequence[str], inputs: Sequence[Input]) -> dict[str, CommitDiff]:
    own = [each for each in inputs if repository_key(each.repository) == repository_key(clone.address)]
    if not (paths := {path or "." for each in own if (path := clean_path(each.path)) is not None}):
        return {}
    output = clone.git(*command, "--", *sorted(paths))
    by_commit: dict[str, list[_BlobChange]] = {}
    for commit, change in _changes(output.decode(errors="surrogateescape")):
        if any(each.covers(change.path) for each in own):
            by_commit.setdefault(commit, []).append(change)
    by_commit = {commit: _with_moves(changes) for commit, changes in by_commit.items()}
    edited = [c for changes in by_commit.values() for c in changes if c.old != c.new and not c.path.endswith(_ARCHIVES)]
    ids = [*dict.fromkeys(blob for change in edited for blob in (change.old, change.new) if blob)]
    texts = {"": ""} | {blob: _text(data) for blob, data in clone.blobs(ids[:MOST_BLOBS]).items()}

    def file_diff(change: _BlobChange) -> FileDiff:
        is_read = change.old in texts and change.new in texts
        before, after = (texts[change.old], texts[change.new]) if is_read else ("", "")
        return FileDiff(change.path, before, after, change.old_path)

    return {commit: CommitDiff([*map(file_diff, changes)]) for commit, changes in by_commit.items()}


def _changes(output: str) -> Iterator[tuple[str, _BlobChange]]:
    commit, records = "", iter(output.split("\0"))
    for record in map(str.strip, records):
        if not record.startswith(":"):
            commit = record
            continue
        old_mode, new_mode, old, new, _ = record[1:].split()
        old, new = (blob if blob.strip("0") and _SUBMODULE not in (old_mode, new_mode) else "" for blob in (old, new))
        path = next(records)
        yield commit, _BlobChange(path, old, new, path)


def _with_moves(changes: list[_BlobChange]) -> list[_BlobChange]:
    """Git's own search for renames would fetch blobs one by one."""
    gone = [change for change in changes if change.old and not change.new]
    by_blob, by_name = {c.old: c for c in gone}, {c.path.rpartition("/")[2]: c for c in gone}
    moves = {}
    for change in changes:
        source = by_blob.get(change.new) or by_name.get(change.path.rpartition("/")[2])
        if source and change.new and not change.old:
            moves[change] = change._replace(old=source.old, old_path=source.path)
    moved = {change.old_path for change in moves.values()}
    return [moves.get(change, change) for change in changes if change.path not in moved]


def _text(data: bytes) -> str:
    text = data.decode(json.detect_encoding(data), "replace")
    return "" if "\0" in text else text
