"""An app's sources and files as each of its deploys had them. Nothing here is redacted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from diagnostics.errors import AbsentError
from diagnostics.model.doc import Doc
from diagnostics.origins.model import AppSource, AppSources, Input
from diagnostics.origins.tools import inputs_of
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.objects.commit_files import CommitFiles
from diagnostics.sources.tracing.common.dry_source import as_authored, authored_revisions
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.text.words import is_commit


@dataclass(frozen=True)
class _SourceFiles(CommitFiles):
    """Named after their source, since two sources may follow different branches of one repository."""

    index: int

    @property
    def repository(self) -> str:
        return str(self.index)


@dataclass(frozen=True)
class DeployState:
    """What a deploy was rendered from, or the next one would be."""

    app: TracedApp
    sources: Sequence[Doc]
    revisions: Sequence[str]

    @cached_property
    def clones(self) -> list[Clone | None]:
        """None for a repository that the app no longer uses, and may no longer be allowed to."""
        app, same = self.app, self.app.tracer.repositories.same
        in_use = [each.text("repoURL") for each in app.app.sources]
        return [
            app.clone(each) if any(same(each.text("repoURL"), own) for own in in_use) else None for each in self.sources
        ]

    @cached_property
    def files(self) -> list[_SourceFiles | None]:
        """None where the revision is gone, too."""
        pairs = enumerate(zip(self.clones, self.revisions, strict=True))
        return [
            _SourceFiles(clone, at, index) if clone and has_commit(clone, at) else None for index, (clone, at) in pairs
        ]

    @cached_property
    def as_sources(self) -> AppSources:
        app, pairs = self.app.app, enumerate(zip(self.sources, self.files, strict=True))
        return AppSources(app.doc, [AppSource(each, app.source_steps(index), files) for index, (each, files) in pairs])

    @cached_property
    def inputs(self) -> list[list[Input]]:
        """For each source."""
        found = inputs_of(self.as_sources)
        for files in filter(None, self.files):
            own = [each.path for each in found if each.repository == files.repository]
            found += [Input(files.repository, path) for path in files.linked(own)]
        return [[each for each in found if each.repository == str(index)] for index in range(len(self.sources))]

    def revision_of(self, source: Doc, index: int) -> str:
        """Sources can be reordered, added and moved to another folder."""
        same, address = self.app.tracer.repositories.same, source.text("repoURL")
        alike = [
            (each.text("path") == source.text("path"), at == index, self.revisions[at])
            for at, each in enumerate(self.sources)
            if each.text("chart") == source.text("chart")
            and (each.text("repoURL") == address or same(each.text("repoURL"), address))
        ]
        return max(alike)[2] if alike else ""


def has_commit(clone: Clone, revision: str) -> bool:
    with suppress(AbsentError):
        if is_commit(revision):
            clone.fetch(revision)
            return True
    return False


def deploy_state(app: TracedApp, sources: Sequence[Doc], revisions: Sequence[str]) -> DeployState:
    if app.app.is_hydrated:
        try:
            revisions = authored_revisions(app, revisions) if revisions else []
        except AbsentError:
            revisions = []
        app = as_authored(app)
        sources = app.app.sources
    sources = sources or app.app.sources
    return DeployState(app, sources, revisions if len(revisions) == len(sources) else [""] * len(sources))


def is_whole(state: DeployState) -> bool:
    return all(files or not clone for clone, files in zip(state.clones, state.files, strict=True))


def prefetch_files(states: Sequence[DeployState]) -> None:
    """The files of all states in one request for each source, since they are mostly those of the newest."""
    if newest := next(filter(is_whole, states), None):
        for clone, inputs in zip(newest.clones, newest.inputs, strict=True):
            if clone and inputs:
                pairs = (pair for state in states for pair in zip(state.clones, state.files, strict=True))
                commits = {files.revision for its, files in pairs if its and files and its.address == clone.address}
                clone.prefetch(sorted(commits), [each.path for each in inputs if each.path])
