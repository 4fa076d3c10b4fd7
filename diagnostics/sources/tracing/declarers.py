"""What declares an Application, and what it declares at some revisions. Nothing here is redacted."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import quote

from diagnostics.errors import AbsentError, DeniedError, NoEditError, RefusedError, SourceError, TooSlowError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ARGO_GROUP
from diagnostics.origins.application_sets.elements import GeneratorFile
from diagnostics.origins.application_sets.generated import GeneratedApp, generated_apps, own_app
from diagnostics.origins.model import Files
from diagnostics.sources.git.cache import OutgrownError
from diagnostics.sources.git.clone import Clone, LogEntry
from diagnostics.sources.git.failures import GitHostError
from diagnostics.sources.tracing.holders import Holder, Revisions, holder_of
from diagnostics.sources.tracing.traced_app import TracedApp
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
    holder: Holder | None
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
        """For a source of the holder."""
        clone = self.holder.app.clone(source) if self.holder else None
        return self.branch(source.text("repoURL"), source.text("targetRevision")) if clone else None

    def recent(self) -> Iterator["Declared"]:
        """The states that may be live and that declare this app, newest first."""
        for revisions in self.holder.recent if self.holder else [()]:
            state = self.state(revisions, {})
            try:
                found = state.application
            except RefusedError:
                if self.holder is None or revisions == self.holder.recent[-1]:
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
    """The holder's. Without them the ApplicationSet is the live one."""
    commits: Mapping[TrackedBranch, str] = field(default_factory=dict)
    """For the generators. Any other branch is read at its tip."""

    @cached_property
    def document(self) -> Doc:
        """The Application or the ApplicationSet."""
        holder = self.declarer.holder
        return holder.manifest(self.revisions) if holder and self.revisions else self.declarer.live_set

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
        own, holder = self.declarer.app.id, self.declarer.holder
        if holder and not self.declarer.live_set:
            rendered = holder.app.render(self.revisions).items()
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

    def with_holder_at(self, revisions: Revisions) -> "Declared":
        return self.declarer.state(revisions, self.commits)

    def at(self, branch: TrackedBranch, commit: str) -> "Declared":
        """With all that follows this branch at that commit."""
        holder = self.declarer.holder
        pairs = zip(holder.app.app.sources if holder else (), self.revisions, strict=False)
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


@contextmanager
def without_details() -> Iterator[None]:
    """An error about a parent may name it or quote its files, which the reader may not be allowed to see."""
    try:
        yield
    except (NoEditError, GitHostError):
        raise
    except TooSlowError:
        raise TooSlowError("Git or Argo CD did not answer in time.") from None
    except DeniedError:
        raise DeniedError("I may not read the repository that declares this app, or it is gone.") from None
    except OutgrownError:
        raise SourceError("The repository that declares this app is too large for my cache.") from None
    except SourceError:
        raise RefusedError("Its parent app, its ApplicationSet or their repository gave an error.") from None


def declarer_of(app: TracedApp) -> Declarer | None:
    """None for an Application that was made by hand, or whose maker cannot be read."""
    live = app.app.doc
    if not app.app.application_set:
        holder = holder_of(app, "Application", live)
        return Declarer(app, holder, Doc()) if holder and _is_listed(holder) else None
    path = f"/api/v1/applicationsets/{quote(app.app.application_set, safe='')}"
    try:
        found = app.tracer.client.get(path, {"appsetNamespace": app.id.namespace}, app.deadline)
    except (AbsentError, DeniedError):
        return None
    app.tracer.redactor.learn(found.value, "ApplicationSet")
    owner, members = live.find("metadata.ownerReferences", "kind", "ApplicationSet"), found["status.resources"]
    if owner.text("uid") != found.text("metadata.uid") or (members and not members.find("", "name", app.id.name)):
        return None
    holder = holder_of(app, "ApplicationSet", found)
    return Declarer(app, holder if holder and _is_listed(holder) else None, found)


def _is_listed(holder: Holder) -> bool:
    """Its values may be in Git though its chart is not."""
    repositories = holder.app.tracer.repositories
    return any(each["chart"] or repositories.host_of(each.text("repoURL")) for each in holder.app.app.sources)
