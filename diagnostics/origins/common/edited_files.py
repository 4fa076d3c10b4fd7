"""An app's sources as they would be after an edit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from diagnostics.origins.model import AppSources, Edit, Files


@dataclass(frozen=True, eq=False)
class EditedFiles:
    """The `Files` of a commit, with an edit's texts in place of its own."""

    edit: Edit

    @property
    def repository(self) -> str:
        return self.edit.files.repository

    @property
    def revision(self) -> str:
        return self.edit.files.revision

    def paths(self, folder: str = "") -> Sequence[str]:
        inside = [path for path in self.edit.texts if not folder or path.startswith(f"{folder}/")]
        return [
            path
            for path in sorted({*self.edit.files.paths(folder), *inside})
            if self.edit.texts.get(path, "") is not None
        ]

    def read(self, *paths: str) -> Mapping[str, str]:
        texts = {**self.edit.files.read(*paths), **self.edit.texts}
        return {path: text for path in paths if (text := texts.get(path)) is not None}


def with_edit(app: AppSources, edit: Edit) -> AppSources:
    def edited(files: Files | None) -> Files | None:
        return EditedFiles(Edit(files, edit.texts)) if files and files.revision == edit.files.revision else files

    return replace(app, sources=[replace(source, files=edited(source.files)) for source in app.sources])
