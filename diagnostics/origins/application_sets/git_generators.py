"""The elements of a Git generator: one for each folder, or for each file or item in a file."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache, partial

from diagnostics.errors import RefusedError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.application_sets.elements import Element, GeneratorFile, Spot, flattened
from diagnostics.origins.application_sets.functions import ANY_PARAMETER, normalized
from diagnostics.origins.application_sets.templates import fill
from diagnostics.origins.application_sets.unknowns import filled, has_unknown, solve
from diagnostics.origins.common.inner_values import parsed
from diagnostics.origins.common.paths import matches_glob
from diagnostics.origins.model import Files

MOST_GENERATOR_FILES = 3000
FilesOf = Callable[[str, str], Files | None]
"""By a generator's `repoURL` and `revision`. None where those cannot be read."""


class GitGenerators:
    """Reads each generator's files in one request, also where a matrix asks for them one by one."""

    def __init__(self, files_of: FilesOf, *, go: bool) -> None:
        self._files_of = files_of
        self._go = go
        self._candidates: dict[tuple[Spot, str, str], Mapping[str, str]] = {}

    def elements(self, generator: Spot, outer: Json) -> Iterator[Element]:
        settings = Doc(fill(generator.value, outer, go=self._go) if outer else generator.value)
        address = settings.text("repoURL"), settings.text("revision")
        if any(map(has_unknown, address)) or (files := self._files_of(*address)) is None:
            yield Element(lambda _, __: {ANY_PARAMETER: ""}, outside=("git",))
            return
        if (generator, *address) not in self._candidates:
            self._candidates[generator, *address] = _candidates(files, generator.doc)
        texts, prefix = self._candidates[generator, *address], settings.text("pathParamPrefix")
        if entries := settings.each("directories"):
            for folder, assumed in _chosen(texts, entries, _is_folder_match):
                yield Element(partial(self._build, None, self._path(prefix, folder)), assumed=assumed)
        for path, assumed in () if entries else _chosen(texts, settings.each("files"), _is_file_match):
            whole = Spot(parsed(texts[path]), (), GeneratorFile(files, path, *address))
            for item in whole.items() if isinstance(whole.value, list) else [whole]:
                if isinstance(item.value, dict | None):
                    about = self._path(prefix, posixpath.dirname(path) or ".", posixpath.basename(path))
                    yield Element(partial(self._build, item, about), (item,), assumed=assumed)

    def _build(self, item: Spot | None, about: Json, trial: Spot | None, _: Json) -> Json:
        content = (item.given(trial) if item else None) or {}
        return (content if self._go else flattened(content)) | about

    def _path(self, prefix: str, folder: str, file: str = "") -> Json:
        names = {"basename": posixpath.basename(folder)} | ({"filename": file} if file else {})
        names |= {f"{key}Normalized": normalized(name) for key, name in names.items()}
        if self._go:
            path = {"path": names | {"path": folder, "segments": folder.split("/")}}
            return {prefix: path} if prefix else path
        key = f"{prefix}.path" if prefix else "path"
        segments = {f"{key}[{index}]": segment for index, segment in enumerate(folder.split("/"))}
        return {key: folder} | flattened(names, key) | segments


def _candidates(files: Files, generator: Doc) -> Mapping[str, str]:
    """All that it may choose, whatever a matrix fills into its patterns. Files come with their texts."""
    entries = generator.each("directories") or generator.each("files")
    patterns = [re.sub(r"\{\{[^{}]*\}\}", "*", each.text("path")) for each in entries if not each.flag("exclude")]
    paths = files.paths()
    if generator["directories"]:
        split = {tuple(path.split("/")[:-1]) for path in paths}
        folders = {"/".join(parts[: depth + 1]) for parts in split for depth in range(len(parts))}
        paths = [folder for folder in folders if "/." not in f"/{folder}"]
    chosen = sorted(path for path in paths if any(_is_file_match(pattern, path) for pattern in patterns))
    if len(chosen) > MOST_GENERATOR_FILES:
        raise RefusedError(f"A generator of its ApplicationSet matches more than {MOST_GENERATOR_FILES:,} paths.")
    return dict.fromkeys(chosen, "") if generator["directories"] else files.read(*chosen)


def _chosen(
    paths: Mapping[str, str], entries: list[Doc], matches: Callable[[str, str], bool]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each path, with what it shows of any unknown in its pattern."""
    wanted = [
        (filled(text, {}, "*"), text) for each in entries if not each.flag("exclude") for text in [each.text("path")]
    ]
    excluded = [each.text("path") for each in entries if each.flag("exclude")]
    # A matrix comes here once for each of its first elements, so most paths must cost next to nothing.
    starts = tuple(_fixed_start(glob) for glob, _ in wanted)
    for path in (each for each in paths if each.startswith(starts)):
        pattern = next((text for glob, text in wanted if matches(glob, path)), None)
        if pattern is not None and not any(matches(each, path) for each in excluded):
            pairs = zip(pattern.split("/"), path.split("/"), strict=False)
            found = (solve(part, name) or {} for part, name in pairs if has_unknown(part))
            yield path, {key: value for each in found for key, value in each.items()}


def _is_file_match(pattern: str, path: str) -> bool:
    """By default it is Git's pathspec, where `*` crosses folders. With the newer globbing `**/` may be no folder."""
    pattern = pattern.removeprefix("./")
    if not path.startswith(_fixed_start(pattern)):
        return False
    inside = path.startswith(f"{pattern.rstrip('/')}/")
    return inside or bool(
        matches_glob(pattern, path) or ("**/" in pattern and matches_glob(pattern.replace("**/", ""), path))
    )


@lru_cache(64)
def _fixed_start(pattern: str) -> str:
    return re.split(r"[*?\[{]", pattern.removeprefix("./"), maxsplit=1)[0]


def _is_folder_match(pattern: str, folder: str) -> bool:
    return pattern.count("/") == folder.count("/") and fnmatchcase(folder, pattern)
