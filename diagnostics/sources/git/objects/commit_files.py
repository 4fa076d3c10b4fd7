"""The files of one commit. Nothing here is redacted."""

import codecs
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol, TypeVar

from diagnostics.errors import AbsentError, SourceError
from diagnostics.sources.git.objects.store import LARGEST_FILE, Objects
from diagnostics.sources.git.objects.trees import TreeEntry, below, clean_path, find
from diagnostics.text.quantities import size_in_words
from diagnostics.text.words import code, is_commit, short

T = TypeVar("T")
MOST_FILES = 5000
"""In one request to the host."""
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class ObjectSource(Protocol):
    """What the files need of their `Clone`."""

    @property
    def address(self) -> str: ...

    def with_objects(self, commits: Sequence[str], use: Callable[[Objects], T]) -> T: ...


@dataclass(frozen=True)
class CommitFiles:
    """The `Files` of one commit. A symlink stands for its target, and a submodule has no files."""

    clone: ObjectSource
    revision: str

    @property
    def repository(self) -> str:
        return self.clone.address

    def paths(self, folder: str = "") -> Sequence[str]:
        """Symlinks within it are listed, and not entered."""

        def listed(objects: Objects) -> list[str]:
            name = clean_path(folder)
            if name is None or not (found := find(objects, self.revision, name)) or not found.is_folder:
                return []
            rests = (entry.path.removeprefix(found.path).lstrip("/") for entry in below(objects, found))
            return sorted(f"{name}/{rest}" if name else rest for rest in rests)

        return self._with_objects(listed)

    def read(self, *paths: str) -> Mapping[str, str]:
        return {path: _decoded(blob)[0] for path, blob in self._raw(paths).items()}

    def encoded(self, path: str, text: str) -> bytes:
        """A new text for this file, in the encoding that it has."""
        _, mark, encoding = _decoded(self._raw([path]).get(path, b""))
        return mark + text.encode(encoding, "surrogateescape")

    def blob_id(self, path: str) -> str:
        """Empty for a file that is not there."""
        return entry.id if (entry := self._file(path)) else ""

    def real_path(self, path: str) -> str:
        """Where a file's content is, which differs from `path` behind a symlink."""
        return entry.path if (entry := self._file(path)) else path

    def is_executable(self, path: str) -> bool:
        return bool((entry := self._file(path)) and entry.mode == b"100755")

    def linked(self, paths: Iterable[str]) -> list[str]:
        """What else these files and folders depend on through symlinks. `log` follows none by itself."""
        names = [name for path in paths if (name := clean_path(path)) is not None]

        def reached(objects: Objects) -> list[str]:
            found: list[str] = []
            waiting, seen = list(names), set(names)
            while waiting and len(seen) < MOST_FILES:
                entry = find(objects, self.revision, path := waiting.pop(), found)
                if entry and entry.path != path:
                    found.append(entry.path)
                if entry and entry.is_folder:
                    links = [each for each in below(objects, entry) if each.is_link and each.path not in seen]
                    objects.download(link.id for link in links)
                    waiting += [link.path for link in links]
                    seen.update(waiting)
            return sorted(set(found) - set(names))

        return self._with_objects(reached)

    def _file(self, path: str) -> TreeEntry | None:
        return self._with_objects(lambda objects: self._files(objects, [path])).get(path)

    def _files(self, objects: Objects, paths: Iterable[str]) -> dict[str, TreeEntry]:
        found = {path: find(objects, self.revision, name) for path in paths if (name := clean_path(path))}
        return {path: entry for path, entry in found.items() if entry and entry.is_file}

    def _raw(self, paths: Sequence[str]) -> dict[str, bytes]:
        def contents(objects: Objects) -> dict[str, bytes | None]:
            if len(files := self._files(objects, paths)) > MOST_FILES:
                raise SourceError(f"The app has more than the {MOST_FILES:,} files that I read.")
            blobs = objects.blobs(entry.id for entry in files.values())
            return {path: blobs[entry.id] for path, entry in files.items()}

        found = self._with_objects(contents)
        for path, blob in found.items():
            if blob is None:
                raise SourceError(f"{code(path)} is larger than the {size_in_words(LARGEST_FILE)} that I read.")
        return {path: blob or b"" for path, blob in found.items()}

    def _with_objects(self, use: Callable[[Objects], T]) -> T:
        if not is_commit(self.revision):
            raise AbsentError(f"{code(short(self.revision))} is no commit.")
        return self.clone.with_objects([self.revision], use)


def _decoded(blob: bytes) -> tuple[str, bytes, str]:
    """The text, its byte order mark and its encoding, which together give the same bytes again."""
    for mark, encoding in _MARKS.items():
        if blob.startswith(mark):
            with suppress(UnicodeError):
                return blob[len(mark) :].decode(encoding), mark, encoding
    return blob.decode(errors="surrogateescape"), b"", "utf-8"
