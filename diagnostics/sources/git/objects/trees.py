"""Finds paths in a commit as a checkout would, through symlinks that stay inside the repository."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from diagnostics.errors import SourceError
from diagnostics.sources.git.objects.store import Objects
from diagnostics.text.words import code

MOST_LINKS = 16
MOST_ENTRIES = 200_000
_FOLDER, _LINK, _SUBMODULE = b"40000", b"120000", b"160000"


class TreeEntry(NamedTuple):
    """A file, folder or symlink, under the path that Git has it at."""

    path: str
    mode: bytes
    id: str

    @property
    def is_folder(self) -> bool:
        return self.mode.lstrip(b"0") == _FOLDER

    @property
    def is_link(self) -> bool:
        return self.mode == _LINK

    @property
    def is_file(self) -> bool:
        return self.mode.startswith(b"100")


def clean_path(path: str) -> str | None:
    """From the root, which is the empty path. None for what can be no path in a repository."""
    path = posixpath.normpath(path.lstrip("/"))
    if path.partition("/")[0] == ".." or "\0" in path:
        return None
    return "" if path == "." else path


def find(objects: Objects, commit: str, path: str, links: list[str] | None = None) -> TreeEntry | None:
    """Never a symlink or a submodule. The symlinks on the way are added to `links`."""
    trail = [TreeEntry("", _FOLDER, f"{commit}^{{tree}}")]
    steps, followed = path.split("/")[::-1], 0
    while steps:
        step, here = steps.pop(), trail[-1]
        if not here.is_folder or (step == ".." and len(trail) == 1):
            return None
        if step == "..":
            trail.pop()
        elif step not in ("", "."):
            found = objects.tree(here.id).entries.get(step.encode(errors="surrogateescape"))
            if found is None or found[0] == _SUBMODULE:
                return None
            entry = TreeEntry(posixpath.join(here.path, step), found[0], found[1].hex())
            if not entry.is_link:
                trail.append(entry)
                continue
            if links is not None:
                links.append(entry.path)
            target = objects.blobs([entry.id])[entry.id]
            # Argo CD, too, refuses a link that leaves the repository.
            if (followed := followed + 1) > MOST_LINKS or not target or target.startswith(b"/") or len(target) > 4096:
                return None
            steps += target.decode(errors="surrogateescape").split("/")[::-1]
    return trail[-1]


def below(objects: Objects, folder: TreeEntry) -> Iterator[TreeEntry]:
    """The files and symlinks at any depth, in no order."""
    folders, seen = [folder], 0
    while folders:
        here = folders.pop()
        entries, start = objects.tree(here.id).entries, f"{here.path}/" if here.path else ""
        if (seen := seen + len(entries)) > MOST_ENTRIES:
            where = code(folder.path) if folder.path else "The repository"
            raise SourceError(f"{where} has more than the {MOST_ENTRIES:,} files that I list.")
        for name, (mode, its_id) in entries.items():
            entry = TreeEntry(start + name.decode(errors="surrogateescape"), mode, its_id.hex())
            if entry.is_folder:
                folders.append(entry)
            elif mode != _SUBMODULE:
                yield entry
