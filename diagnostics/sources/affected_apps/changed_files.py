"""The files that a revision changes, and whether an app is rendered from any of them. Nothing here is redacted."""

from collections.abc import Collection, Iterable
from functools import cached_property

from diagnostics.origins.model import AppSource, AppSources, Input
from diagnostics.origins.tools import gaps_of
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.tracing.common.inputs import inputs_with_links
from diagnostics.views.application import Application

_READ_FOR_INPUTS = (".yaml", ".yml", ".tpl", "Kustomization")


class ChangedFiles:
    """Of one commit, since any earlier one."""

    def __init__(self, clone: Clone, commit: str) -> None:
        self._clone = clone
        self._files = clone.at(commit)

    def since(self, start: str) -> list[str]:
        return self._clone.changed_paths(start, self._files.revision)

    def new_folders(self, start: str) -> list[str]:
        added = _folders(self._paths.intersection(self.since(start)))
        return sorted(added and added - _folders(self._clone.at(start).paths()))

    def prefetch(self) -> None:
        """In one request, and not in several for each app."""
        self._clone.prefetch([self._files.revision], (path for path in self._paths if path.endswith(_READ_FOR_INPUTS)))

    def may_change(self, app: Application, positions: Collection[int], start: str) -> bool:
        """`positions` are those of its sources that take the commit."""
        if not (changed := self.since(start)):
            return False
        sources = AppSources(
            app.doc,
            [
                AppSource(source, app.source_steps(at), self._files if at in positions else None)
                for at, source in enumerate(app.authored_sources)
            ],
        )
        if gaps_of(sources, [sources.sources[at] for at in positions]):
            return True
        submodules = self._submodules(changed, start)
        return any(
            each.covers(path) or (path in submodules and _overlap(each, path))
            for each in inputs_with_links(sources)
            for path in changed
        )

    @cached_property
    def _paths(self) -> frozenset[str]:
        return frozenset(self._files.paths())

    def _submodules(self, changed: list[str], start: str) -> set[str]:
        """Git lists one as changed, though it is a file at neither commit."""
        unlisted = set(changed) - self._paths if ".gitmodules" in self._paths else set()
        return unlisted and unlisted.difference(self._clone.at(start).paths())


def _folders(paths: Iterable[str]) -> set[str]:
    innermost = {path.rpartition("/")[0] for path in paths}
    return {
        "/".join(parts[:end])
        for each in innermost
        if each and (parts := each.split("/"))
        for end in range(1, len(parts) + 1)
    }


def _overlap(read: Input, folder: str) -> bool:
    return read.path.startswith(f"{folder}/") or Input(read.repository, read.path).covers(folder)
