"""An app with its files and its renders, for one read. Nothing here is redacted."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from diagnostics.deadline import Deadline
from diagnostics.errors import DeniedError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Read, Topic
from diagnostics.origins.model import AppSource, AppSources
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.app_reads import app_path
from diagnostics.sources.argocd.client import ArgoClient, Query
from diagnostics.sources.argocd.fleet_reads import fetch_application
from diagnostics.sources.argocd.renders import RenderMemo, Renders
from diagnostics.sources.argocd.slow_reads import SlowReads
from diagnostics.sources.argocd.stable_changes import Manifests
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.objects.commit_files import CommitFiles
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.tracing.common.source_repos import is_permitted, source_repos
from diagnostics.text.words import is_commit
from diagnostics.views.application import Application


@dataclass(frozen=True, kw_only=True)
class Tracer:
    """What all Git reads of one answer share."""

    client: ArgoClient
    repositories: Repositories
    slow_reads: SlowReads
    redactor: Redactor
    renders: dict[AppId, RenderMemo] = field(default_factory=dict)
    source_repos: dict[str, list[str]] = field(default_factory=dict)
    """By project."""

    def renders_of(self, app: AppId) -> RenderMemo:
        return self.renders.setdefault(app, {})


@dataclass(frozen=True)
class TracedApp:
    """One app. Revisions are given one for each source."""

    tracer: Tracer
    id: AppId
    deadline: Deadline

    @cached_property
    def app(self) -> Application:
        """Read again, since a snapshot's has its Helm values hidden."""
        if (found := fetch_application(self.tracer.client, self.id, self.deadline)) is None:
            raise DeniedError("The Application is gone, or I may not read it.")
        self.tracer.redactor.learn(found.value, "Application")
        return Application(found.value)

    def other(self, app: AppId) -> "TracedApp":
        return replace(self, id=app)

    def clone(self, source: Doc) -> Clone | None:
        """None for a chart from a Helm repository, or a repository that is not listed.

        Raises DeniedError for one that the app's project does not permit.
        """
        repositories, address = self.tracer.repositories, source.text("repoURL")
        if source["chart"] or not repositories.host_of(address):
            return None
        self._require_permitted(address)
        # Two sources may spell one repository differently, and their files must be seen to belong together.
        spellings = (each.text("repoURL") for each in self.app.sources)
        first = next((each for each in spellings if repositories.same(each, address)), address)
        return repositories.open(first, self.deadline)

    def sources(self, revisions: Sequence[str]) -> AppSources:
        several = bool(self.app.doc["spec.sources"])
        sources = [
            AppSource(source, ("spec", "sources", f"[{index}]") if several else ("spec", "source"), files)
            for index, (source, revision) in enumerate(zip(self.app.sources, revisions, strict=False))
            for files in [self._files(source, revision)]
        ]
        return AppSources(self.app.doc, sources)

    def render(self, revisions: Sequence[str]) -> Manifests:
        """Raises RefusedError where the source does not render."""
        tracer, memo = self.tracer, self.tracer.renders_of(self.id)
        if not self.has_rendered(revisions):
            renders = Renders(self._get_manifests, self.app, tracer.redactor, memo=memo)
            tracer.slow_reads.perform(
                Read(topic=Topic.CHANGE), lambda: renders.remembered(revisions, self.deadline), self.deadline
            )
        return memo[tuple(revisions)]

    def has_rendered(self, revisions: Sequence[str]) -> bool:
        return tuple(revisions) in self.tracer.renders_of(self.id)

    def _require_permitted(self, repository: str) -> None:
        known, project = self.tracer.source_repos, self.app.project
        if project not in known:
            known[project] = source_repos(self.tracer.client, project, self.deadline)
        if not is_permitted(known[project], repository):
            raise DeniedError("Its project does not permit that repository.")

    def _files(self, source: Doc, revision: str) -> CommitFiles | None:
        if not is_commit(revision) or (clone := self.clone(source)) is None:
            return None
        clone.fetch(revision)
        return clone.at(revision)

    def _get_manifests(self, query: Query, deadline: Deadline) -> Doc:
        scope = {"appNamespace": self.id.namespace, "project": self.app.project}
        path = f"{app_path(self.id)}/manifests"
        return self.tracer.client.get(path, {**scope, **query}, deadline, redactor=self.tracer.redactor)
