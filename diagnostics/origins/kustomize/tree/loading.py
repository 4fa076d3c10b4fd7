"""The kustomizations that a build reaches, and the files that they name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from diagnostics.origins.common.paths import resolve
from diagnostics.origins.common.places import YamlPlace, in_file, objects_in
from diagnostics.origins.kustomize.tree.references import (
    files_of,
    files_of_chart,
    files_of_plugin,
    inline_documents,
    is_builtin,
    is_inline,
    is_remote,
    unparsed_files_of,
)
from diagnostics.origins.model import Files
from diagnostics.text.yaml.nodes import UnreadableYamlError

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
MOST_FILES = 3000
MOST_LEVELS = 30
PLUGIN_LISTS = ("generators", "transformers", "validators")
_SUFFIXES = (".yaml", ".yml", ".json")
_REMOTE_BASE = "a kustomization reads from another address"
_UNREADABLE = "a kustomization cannot be read"
_TOO_LARGE = f"its kustomizations go past {MOST_FILES:,} files or {MOST_LEVELS} levels"
_PLUGIN = "a Kustomize plugin may read any file"


@dataclass(frozen=True)
class _Visit:
    path: str
    plugin_of: str | None = None
    """It holds plugins' settings for the kustomization in this folder, from which their paths start."""


@dataclass
class KustomizeTree:
    """Read level by level, one request each. Manifests and patches are only listed until `read_all`."""

    files: Files
    kustomizations: dict[str, YamlPlace] = field(default_factory=dict)
    """By folder."""
    named: dict[str, None] = field(default_factory=dict)
    """The files that a build parses. They need not exist."""
    other_inputs: dict[str, None] = field(default_factory=dict)
    """Files and folders that only Kustomize itself need read."""
    gaps: dict[str, None] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    _parsed: dict[tuple[str, str], list[YamlPlace] | None] = field(default_factory=dict)

    def load(self, folder: str, components: Sequence[YamlPlace]) -> None:
        """`components` are those that the Application adds."""
        level, seen = [_Visit(folder), *self._visits(folder, components)], set()
        for _ in range(MOST_LEVELS):
            level = [visit for visit in dict.fromkeys(level) if visit not in seen]
            seen.update(level)
            if not level:
                return
            if len(seen) + len(self.named) > MOST_FILES:
                break
            documents = {
                visit for visit in level if visit.path.endswith(_SUFFIXES) and not self.files.paths(visit.path)
            }
            folders = [visit for visit in level if visit not in documents]
            configs = [visit for visit in level if visit in documents and visit.plugin_of is not None]
            self._read([*(path for visit in folders for path in _candidates(visit.path)), *(v.path for v in configs)])
            self.named.update((visit.path, None) for visit in level if visit in documents)
            for visit in configs:
                self._note_plugins(visit.plugin_of or "", self.documents(visit.path))
            level = [below for visit in folders for below in self._enter(visit)]
        self.gaps[_TOO_LARGE] = None

    @property
    def is_too_large(self) -> bool:
        return _TOO_LARGE in self.gaps or len(self.named) > MOST_FILES

    def read_all(self) -> None:
        self._read([*self.named])

    def text(self, path: str) -> str:
        self._read([path])
        return self.texts[path]

    def documents(self, path: str | None) -> list[YamlPlace] | None:
        """None for a file that is absent, or no YAML."""
        if path is None or (text := self.texts.get(path)) is None:
            return None
        if (path, text) not in self._parsed:
            try:
                self._parsed[path, text] = in_file(self.files, path, text)
            except UnreadableYamlError:
                self._parsed[path, text] = None
        return self._parsed[path, text]

    def documents_of(self, folder: str, entry: YamlPlace) -> list[YamlPlace] | None:
        """Those of an entry that is either a path or YAML."""
        return inline_documents(entry) if is_inline(entry) else self.documents(resolve(folder, entry.doc.text()))

    def with_texts(self, texts: dict[str, str]) -> "KustomizeTree":
        """After an edit that names no other file."""
        tree = KustomizeTree(self.files, texts=self.texts | texts, _parsed=self._parsed)
        for folder, old in self.kustomizations.items():
            tree.kustomizations[folder] = _in_any_case((tree.documents(old.written.file) or [old])[0])
        return tree

    def _read(self, paths: list[str]) -> None:
        if unread := [path for path in paths if path not in self.texts]:
            self.texts |= self.files.read(*unread)

    def _enter(self, visit: _Visit) -> Iterator[_Visit]:
        folder, names = visit.path, _candidates(visit.path)
        if (file := next((name for name in names if name in self.texts), None)) is None:
            # It is absent, or a manifest with an unusual name.
            self.named[folder] = None
            if visit.plugin_of is not None:
                self.gaps[_PLUGIN] = None
            return
        self.other_inputs.update(dict.fromkeys(names))
        if not (documents := self.documents(file)) or not isinstance(documents[0].value, dict):
            self.other_inputs[folder], self.gaps[_UNREADABLE] = None, None
            return
        own = self.kustomizations[folder] = _in_any_case(documents[0])
        for key in ("resources", "bases", "components"):
            yield from self._visits(folder, own[key].each(), visit.plugin_of)
        for entry in (entry for key in PLUGIN_LISTS for entry in own[key].each()):
            if is_inline(entry):
                self._note_plugins(folder, inline_documents(entry))
            else:
                yield from self._visits(folder, [entry], folder)
        self._note(self.named, folder, files_of(own))
        self._note(self.other_inputs, folder, unparsed_files_of(own))

    def _note_plugins(self, folder: str, documents: list[YamlPlace] | None) -> None:
        if documents is None:
            self.gaps[_UNREADABLE] = None
        for config in objects_in(documents or []):
            self._note(self.named, folder, files_of_plugin(config))
            if config.doc.text("kind") == "HelmChartInflationGenerator":
                self._note(self.other_inputs, folder, files_of_chart(config, config["chartHome"]))
            elif not is_builtin(config):
                self.other_inputs[folder], self.gaps[_PLUGIN] = None, None

    def _visits(self, folder: str, entries: Sequence[YamlPlace], plugin_of: str | None = None) -> list[_Visit]:
        paths: dict[str, None] = {}
        self._note(paths, folder, (entry.doc.text() for entry in entries))
        return [_Visit(path, plugin_of) for path in paths]

    def _note(self, paths: dict[str, None], folder: str, references: Iterator[str]) -> None:
        for reference in filter(None, references):
            if is_remote(reference):
                self.gaps[_REMOTE_BASE] = None
            elif (path := resolve(folder, reference)) is not None:
                paths[path] = None


def _in_any_case(kustomization: YamlPlace) -> YamlPlace:
    return replace(kustomization, written=replace(kustomization.written, any_case=True))


def _candidates(folder: str) -> list[str]:
    return [f"{folder}/{name}".lstrip("/") for name in KUSTOMIZATION_NAMES]
