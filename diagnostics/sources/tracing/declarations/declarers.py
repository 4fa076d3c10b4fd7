"""What declares an Application, and what it declares at some revisions. Nothing here is redacted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote

from diagnostics.errors import AbsentError, DeniedError, RefusedError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ARGO_GROUP
from diagnostics.origins.application_sets.elements import GeneratorFile
from diagnostics.origins.application_sets.generated import GeneratedApp, generated_apps, own_app
from diagnostics.origins.model import Files
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.log_entries import LogEntry
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.parent_apps import ParentApp, Revisions, parent_app_of
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import is_commit

MOST_ANCESTORS = 4
_MOST_FILE_VERSIONS = 20


@dataclass(frozen=True)
class TrackedBranch:
    """What a source or a generator follows, however it spells that."""

    repository: str
    name: str
    """Empty for a commit."""
    tip: str
    clone: Clone = field(compare=False)


@dataclass(frozen=True, eq=False)
class Declarer:
    """A parent app, an ApplicationSet, or an ApplicationSet in a parent app."""

    app: TracedApp
    parent_app: ParentApp | None
    live_set: Doc
    known: dict[str, str] = field(default_factory=dict)
    """What the live app has shown of its parameters that are not in Git."""
    _branches: dict[tuple[str, str], TrackedBranch | None] = field(default_factory=dict)
    _states: dict[object, "Declared"] = field(default_factory=dict)

    def state(self, revisions: Revisions, commits: Mapping[TrackedBranch, str]) -> "Declared":
        """Each is worked out once."""
        return self._states.setdefault((revisions, frozenset(commits.items())), Declared(self, revisions, commits))

    def branch(self, repository: str, target_revision: str) -> TrackedBranch | None:
        """None for a tag, or a repository that is not listed. No project limits what a generator reads."""
        key, repositories = (repository_key(repository), target_revision), self.app.tracer.repositories
        if key not in self._branches:
            clone = repositories.open(repository, self.app.deadline) if repositories.host_of(repository) else None
            found = None
            if clone and is_commit(target_revision):
                clone.fetch(target_revision)
                found = "", target_revision
            elif clone:
                found = clone.branch(target_revision)
            self._branches[key] = TrackedBranch(key[0], *found, clone) if clone and found else None
        return self._branches[key]

    def branch_of(self, source: Doc) -> TrackedBranch | None:
        """For a source of the parent app."""
        clone = self.parent_app.app.clone(source) if self.parent_app else None
        return self.branch(source.text("repoURL"), source.text("targetRevision")) if clone else None

    def recent(self) -> Iterator["Declared"]:
        """The states that may be live and that declare this app, newest first."""
        for revisions in self.parent_app.recent if self.parent_app else [()]:
            state = self.state(revisions, {})
            try:
                found = state.application
            except RefusedError:
                if self.parent_app is None or revisions == self.parent_app.recent[-1]:
                    raise
                continue
            if state.generated and not self.known:
                self.known.update(state.generated.element.assumed)
            if found:
                yield state


@dataclass(frozen=True)
class Declared:
    """A declarer's sources at one moment."""

    declarer: Declarer
    revisions: Revisions
    """The parent app's. Without them the ApplicationSet is the live one."""
    commits: Mapping[TrackedBranch, str] = field(default_factory=dict)
    """For the generators. Any other branch is read at its tip."""

    @cached_property
    def document(self) -> Doc:
        """The Application or the ApplicationSet."""
        parent_app = self.declarer.parent_app
        return parent_app.manifest(self.revisions) if parent_app and self.revisions else self.declarer.live_set

    @cached_property
    def members(self) -> list[GeneratedApp]:
        return generated_apps(self.document, self.files_of) if self.declarer.live_set else []

    @cached_property
    def generated(self) -> GeneratedApp | None:
        return own_app(self.members, self.declarer.app.app.doc, self.declarer.known)

    @property
    def application(self) -> Doc:
        """Empty where this app is not declared."""
        if not self.declarer.live_set:
            return self.document
        return self.generated.manifest if self.generated else Doc()

    @property
    def applications(self) -> dict[tuple[str, str], Doc]:
        """This one and its siblings, by namespace and name."""
        own, parent_app = self.declarer.app.id, self.declarer.parent_app
        if parent_app and not self.declarer.live_set:
            rendered = parent_app.app.render(self.revisions).items()
            return {key[2:]: each for key, each in rendered if key[:2] == (ARGO_GROUP, "Application")}
        siblings = {(own.namespace, each.name): each.manifest for each in self.members}
        return siblings | ({(own.namespace, own.name): self.application} if self.generated else {})

    @property
    def generator_files(self) -> dict[TrackedBranch, list[str]]:
        """Those that this app's element is read from."""
        found: dict[TrackedBranch, list[str]] = {}
        for part in self.generated.element.parts if self.generated else ():
            if part.file and (branch := self.branch_of(part.file)):
                found.setdefault(branch, []).append(part.file.path)
        return found

    def branch_of(self, file: GeneratorFile) -> TrackedBranch | None:
        return self.declarer.branch(file.repository, file.target_revision)

    def with_generators_at(self, branch: TrackedBranch, commit: str) -> "Declared":
        return self.declarer.state(self.revisions, {**self.commits, branch: commit})

    def with_parent_app_at(self, revisions: Revisions) -> "Declared":
        return self.declarer.state(revisions, self.commits)

    def at(self, branch: TrackedBranch, commit: str) -> "Declared":
        """With all that follows this branch at that commit."""
        parent_app = self.declarer.parent_app
        pairs = zip(parent_app.app.app.sources if parent_app else (), self.revisions, strict=False)
        revisions = tuple(commit if self.declarer.branch_of(source) == branch else own for source, own in pairs)
        return self.declarer.state(revisions, {**self.commits, branch: commit})

    def file_versions(self, branch: TrackedBranch) -> list[LogEntry]:
        """The commits of the branch itself that changed this app's generator files, newest first."""
        paths = self.generator_files.get(branch)
        if not paths:
            return []
        return branch.clone.log(branch.tip, paths=paths, first_parent=True, most=_MOST_FILE_VERSIONS)

    def files_of(self, repository: str, target_revision: str) -> Files | None:
        if (branch := self.declarer.branch(repository, target_revision)) is None:
            return None
        return branch.clone.at(self.commits.get(branch, branch.tip))


def declarer_of(app: TracedApp) -> Declarer | None:
    """None for an Application that was made by hand, or whose maker cannot be read."""
    live = app.app.doc
    if not app.app.application_set:
        parent_app = parent_app_of(app, "Application", live)
        return Declarer(app, parent_app, Doc()) if parent_app and _is_listed(parent_app) else None
    path = f"/api/v1/applicationsets/{quote(app.app.application_set, safe='')}"
    try:
        found = app.tracer.client.get(path, {"appsetNamespace": app.id.namespace}, app.deadline)
    except (AbsentError, DeniedError):
        return None
    app.tracer.redactor.learn(found.value, "ApplicationSet")
    owner, members = live.find("metadata.ownerReferences", "kind", "ApplicationSet"), found["status.resources"]
    if owner.text("uid") != found.text("metadata.uid") or (members and not members.find("", "name", app.id.name)):
        return None
    parent_app = parent_app_of(app, "ApplicationSet", found)
    return Declarer(app, parent_app if parent_app and _is_listed(parent_app) else None, found)


def _is_listed(parent_app: ParentApp) -> bool:
    """Its values may be in Git though its chart is not."""
    repositories = parent_app.app.tracer.repositories
    return any(each["chart"] or repositories.host_of(each.text("repoURL")) for each in parent_app.app.app.sources)
