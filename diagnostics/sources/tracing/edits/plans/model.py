"""An edit that is ready to commit, and the branch that it is for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from diagnostics.errors import NoEditError
from diagnostics.model.doc import Doc
from diagnostics.origins.model import Edit, Files
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.edits.plans.changed_lines import EditedLine, Shown, digest_of, edited_lines
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import code, is_commit, short


@dataclass(frozen=True)
class Branch:
    """A branch that Argo CD tracks, and the commit of it on which an edit is made."""

    clone: Clone
    name: str
    tip: str

    def is_same(self, other: "Branch") -> bool:
        return (repository_key(self.clone.address), self.name) == (repository_key(other.clone.address), other.name)

    def at(self, commit: str) -> "Branch":
        """As it was at that commit, if one is given."""
        self.clone.fetch(commit or self.tip)
        return Branch(self.clone, self.name, commit or self.tip)

    def has(self, commit: str) -> bool:
        self.clone.fetch(commit)
        return self.clone.merge_base(commit, self.tip) == commit


@dataclass(frozen=True, kw_only=True)
class PlannedEdit:
    """New texts for files of a branch. They are not redacted."""

    base: Branch
    edit: Edit
    holder: TracedApp | None
    """The app that is rendered from these files. None for a generator's file."""
    purpose: str
    """The guilty commit, or the patches. With the changed keys, it determines each hidden value."""
    checks: tuple[Callable[[str], None], ...]
    """Each takes the commit that holds the edit, and raises NoEditError."""
    check: str
    """A sentence on what they prove."""
    of_settings: bool = False
    warnings: tuple[str, ...] = ()
    shown: Shown = ()

    @property
    def branch(self) -> str:
        return self.base.name

    @cached_property
    def lines(self) -> list[EditedLine]:
        return edited_lines(self.edit, self.shown)

    @property
    def digest(self) -> str:
        return digest_of([repository_key(self.base.clone.address), self.branch, self.purpose], self.lines)


def _branch(clone: Clone, target_revision: str) -> Branch:
    if is_commit(target_revision) or (found := clone.branch(target_revision)) is None:
        raise no_branch(target_revision)
    return Branch(clone, *found)


class TrackedSources:
    """The branch that each of an app's sources tracks. Each is looked up once."""

    def __init__(self, app: TracedApp) -> None:
        if app.app.is_hydrated:
            raise NoEditError("The app uses the source hydrator, which writes the branch that it syncs.")
        self._app = app
        self._found: dict[tuple[str, str], Branch | NoEditError | None] = {}

    def branch_in(self, repository: str, at: str, having: str) -> Branch:
        """The one that the app tracks there, or of several the first that has that commit."""
        found = [self._of(source) for source in self._app.app.sources if _is_in(source, repository)]
        branches = [each for each in found if isinstance(each, Branch)]
        if branch := next((each for each in branches if each.has(having)), None):
            return branch.at(at)
        if pinned := next((each for each in found if isinstance(each, NoEditError)), None):
            raise pinned
        if branches:
            raise not_on_branch(having, branches[0])
        raise NoEditError("The app no longer has a source in that repository.")

    def branch_at(self, files: Files) -> Branch:
        """The one whose newest commit these files are of."""
        found = [self._of(source) for source in self._app.app.sources if _is_in(source, files.repository)]
        if branch := next((each for each in found if isinstance(each, Branch) and each.tip == files.revision), None):
            return branch
        raise next((each for each in found if isinstance(each, NoEditError)), no_branch(files.revision))

    def revisions(self, branch: Branch | None = None, commit: str = "") -> list[str]:
        """That commit for the sources that track the branch, and the newest revision for the others."""
        app = self._app.app
        known: Iterable[str] = app.revisions if len(app.revisions) == len(app.sources) else [""] * len(app.sources)
        revisions = []
        for source, revision in zip(app.sources, known, strict=True):
            if isinstance(tracked := self._of(source), Branch):
                revisions.append(commit if branch and branch.is_same(tracked) else tracked.tip)
            else:
                revisions.append(revision or source.text("targetRevision") or "HEAD")
        return revisions

    def _of(self, source: Doc) -> Branch | NoEditError | None:
        key = source.text("repoURL"), source.text("targetRevision")
        if key not in self._found:
            try:
                self._found[key] = _branch(clone, key[1]) if (clone := self._app.clone(source)) else None
            except NoEditError as pinned:
                self._found[key] = pinned
        return self._found[key]


def no_branch(target_revision: str) -> NoEditError:
    tracked = code(short(target_revision))
    return NoEditError(f"The source tracks {tracked}, which is no branch, so a pull request would not reach it.")


def not_on_branch(commit: str, branch: Branch) -> NoEditError:
    return NoEditError(
        f"I do not find commit {code(short(commit))} on {code(branch.name)}, which may have been rewritten."
    )


def _is_in(source: Doc, repository: str) -> bool:
    return not source["chart"] and repository_key(source.text("repoURL")) == repository_key(repository)
