"""An app's sources at one moment, and what a tool can say of them. Nothing here is redacted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.redaction.fields import Path


class Files(Protocol):
    """One repository at one commit. Paths are from its root, with no leading slash."""

    @property
    def repository(self) -> str:
        """Its address, the same for all sources of one app. Between apps, compare `repository_key` of it."""

    @property
    def revision(self) -> str: ...

    def paths(self, folder: str = "") -> Sequence[str]:
        """Of all files in it, at any depth."""

    def read(self, *paths: str) -> Mapping[str, str]:
        """Those that exist. Ask for many at once: each call may be a request to the Git host."""


@dataclass(frozen=True)
class AppSource:
    """One of an Application's sources."""

    settings: Doc
    at: Path
    """Of those settings in the Application: `spec.source`, or an item of `spec.sources`."""
    files: Files | None
    """None for a chart from a Helm repository, or a repository that is not listed."""


@dataclass(frozen=True)
class AppSources:
    """All that Argo CD renders one app from."""

    application: Doc
    sources: Sequence[AppSource]


@dataclass(frozen=True)
class Input:
    """A file that an app is rendered from, or a folder all of whose files count. It need not exist."""

    repository: str
    path: str
    except_for: tuple[str, ...] = ()
    """Files in that folder that this app does not use, such as another environment's values."""
    recurse: bool = True
    """Whether the files in its sub-folders count."""
    suffixes: tuple[str, ...] = ("",)
    """Only files whose names end so count."""

    def covers(self, path: str) -> bool:
        inside = not self.path or path == self.path or path.startswith(f"{self.path}/")
        near = self.recurse or path.rpartition("/")[0] == self.path
        return inside and near and path.endswith(self.suffixes) and path not in self.except_for


@dataclass(frozen=True)
class RenderedField:
    """A field of an object as Argo CD renders it."""

    manifest: Doc
    path: Path
    """Empty for the whole object."""
    value: Any
    """None where the object lacks the field."""


@dataclass(frozen=True)
class Setting:
    """A key that gives a rendered field its value."""

    key: str
    """For people, such as `image.tag`."""
    files: Files | None = None
    file: str = ""
    line: int = 0
    """From 1: the value's, or for an absent key that of the nearest one above it."""
    value: Any = None
    in_application: Path = ()
    """In place of a file: the field of the Application that holds it, such as a Helm parameter's value."""
    present: bool = True
    literal: bool = False
    """The file spells out this very field of this very object, and nothing overrides it."""


@dataclass(frozen=True)
class Edit:
    """New texts for some files of one commit."""

    files: Files
    texts: Mapping[str, str | None]
    """By path. None deletes the file."""


@dataclass(frozen=True)
class PatchPlacement:
    """Where a patch to a rendered object belongs, and what it is there."""

    setting: Setting
    text: str
    """YAML to paste there. For a chart it holds the chart's own values, and nothing from the file."""
    edit: Edit | None = None
    """None where it cannot be made with certainty."""
    application_patch: Json = field(default_factory=dict)
    """In place of an edit: what to merge into the Application, whose own settings win over every file."""


class SourceTool(Protocol):
    """Helm, Kustomize or a plain directory."""

    def inputs(self, app: AppSources, source: AppSource) -> Sequence[Input]:
        """All that could change the source's render. Too much costs renders; too little blames a bystander."""

    def settings(self, app: AppSources, source: AppSource, wanted: RenderedField) -> Sequence[Setting]:
        """The keys that may set it, likeliest first, each where it wins. Empty if this source does not render it."""

    def place(self, app: AppSources, source: AppSource, manifest: Doc, patch: Json) -> PatchPlacement | None:
        """For a patch to that rendered object, whose lists hold only what is added or changed."""
