"""Which files a revert touches, and their new texts."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from diagnostics.errors import NoEditError
from diagnostics.origins.model import Edit, Files, Input
from diagnostics.origins.revert.three_way import MergeConflictError, merge_text
from diagnostics.text.words import code
from diagnostics.text.yaml.values import CannotEditError, Steps

MOST_FILES = 50
_YAML_NAME = re.compile(r"(?:\.(?:ya?ml|json)|(?:^|/)(?:Kustomization|Chart\.lock))$")


class LaterChangeError(Exception):
    """A later commit changed what the revert would change."""

    def __init__(self, file: str, steps: Steps = (), *, is_gone: bool = False) -> None:
        super().__init__("a later commit changed the same thing")
        self.file, self.steps, self.is_gone = file, steps, is_gone


@dataclass(frozen=True)
class Versions:
    """One repository before the guilty commit, at it, and now."""

    parent: Files
    guilty: Files
    tip: Files
    inputs_now: Callable[[], Sequence[Input]] = tuple
    """The app's, at the tip. Only among those is a moved file looked for: a like one may be another app's."""


def is_yaml_file(path: str) -> bool:
    return bool(_YAML_NAME.search(path))


def files_to_revert(
    changed: Sequence[str], versions: Versions, inputs: Sequence[Input], own: Sequence[str]
) -> list[str]:
    """`inputs` are the app's before the commit, and so after the revert. `own` are its sources' folders.

    What it uses only since that commit is no longer read then, and other apps may need it. So that stays, unless it
    is a new file in the app's own folder.
    """
    folders = [Input(versions.parent.repository, folder) for folder in own if folder]
    used = [path for path in changed if any(each.covers(path) for each in inputs)]
    beside = [path for path in changed if path not in used and any(folder.covers(path) for folder in folders)]
    existed = set(versions.parent.paths()) if beside else set()
    return [*used, *(path for path in beside if path not in existed)]


def revert_files(versions: Versions, paths: Sequence[str], instead: Mapping[str, str] | None = None) -> Edit:
    """Without texts where Git has undone it already. Raises LaterChangeError or NoEditError.

    `instead` has the text to go back to, for a file of which only a part is to be undone.
    """
    if len(paths) > MOST_FILES:
        raise NoEditError(f"The commit changed more than {MOST_FILES} of this app's files.")
    parent, guilty, tip = (dict(files.read(*paths)) for files in (versions.parent, versions.guilty, versions.tip))
    if parent == guilty or any(path not in parent and path not in guilty for path in paths):
        raise NoEditError("The commit changed a submodule or a file's mode, which I do not edit.")
    parent |= instead or {}
    removed = {path: text for path, text in parent.items() if path not in guilty and path not in tip}
    texts: dict[str, str | None] = {}
    for path in sorted(guilty.keys() - parent.keys()):
        if path in tip and tip[path] != guilty[path]:
            # Later edits go along to the file's old name.
            if (old := _most_alike(guilty[path], removed)) is None:
                raise LaterChangeError(path)
            texts[old] = merged_file(path, guilty[path], tip[path], removed.pop(old))
        texts |= {path: None} if path in tip else {}
    for path, before in parent.items():
        if path in removed:
            texts[path] = before
        elif path not in guilty:
            if tip.get(path, before) != before:
                raise LaterChangeError(path)
        elif before != guilty[path]:
            now, text = (path, tip[path]) if path in tip else _moved(versions, path, guilty[path])
            if (merged := merged_file(now, guilty[path], text, before)) != text:
                texts[now] = merged
    return Edit(versions.tip, texts)


def merged_file(path: str, guilty: str, tip: str, parent: str) -> str:
    try:
        if "\0" in guilty + tip + parent and tip not in (guilty, parent):
            raise MergeConflictError
        return merge_text(guilty, tip, parent, is_yaml=is_yaml_file(path))
    except MergeConflictError as conflict:
        raise LaterChangeError(path, conflict.steps) from None
    except CannotEditError as error:
        raise cannot_edit(path, error) from None


def cannot_edit(path: str, error: CannotEditError) -> NoEditError:
    return NoEditError(f"I cannot edit {code(path)} safely. {error}")


def _moved(versions: Versions, path: str, text: str) -> tuple[str, str]:
    """Where a later commit has put the file."""
    used = (
        each
        for source in versions.inputs_now()
        for each in {*versions.tip.paths(source.path), source.path}.difference(versions.guilty.paths(source.path))
        if source.covers(each)
    )
    names = sorted(set(used))[: 20 * MOST_FILES]
    existed = versions.guilty.read(*names)
    candidates = versions.tip.read(*(name for name in names if name not in existed))
    if (found := _most_alike(text, candidates)) is None:
        raise LaterChangeError(path, is_gone=True)
    return found, candidates[found]


def _most_alike(text: str, candidates: Mapping[str, str]) -> str | None:
    """The only one that shares most of its lines."""
    lines = set(text.splitlines())
    others = {path: set(other.splitlines()) for path, other in candidates.items()}
    alike = [path for path, other in others.items() if 2 * len(lines & other) > max(len(lines), len(other))]
    return alike[0] if len(alike) == 1 else None
