"""An app's sources as `wait` sees them: which move together, where they stand, and how other revisions render."""

from dataclasses import dataclass

from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read, Topic
from diagnostics.rules.source.errors import REVISION_NOT_FOUND, classify
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import is_abbreviated_commit, is_commit
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of

Field = tuple[str, str]
"""An object and one of its fields, or the whole object."""


@dataclass(frozen=True)
class Track:
    """The sources that follow one revision of one repository, as a chart and its `$values` may."""

    source: Doc
    indexes: tuple[int, ...]

    @property
    def target(self) -> str:
        return self.source.text("targetRevision") or "HEAD"

    @property
    def is_git(self) -> bool:
        return not self.source["chart"] and not self.source.text("repoURL").startswith("oci://")

    @property
    def is_pinned(self) -> bool:
        """Without Git, a tag cannot be told from a branch."""
        return not (self.is_git and self.follows_a_name)

    @property
    def follows_a_name(self) -> bool:
        """A branch or a tag, of Git or of an OCI image, which Argo CD resolves to something else."""
        return not (self.source["chart"] or is_commit(self.target) or is_abbreviated_commit(self.target))

    @property
    def key(self) -> tuple[str, str, str]:
        address = self.source.text("repoURL")
        return repository_key(address) or address, self.source.text("chart"), self.target

    def revision_in(self, revisions: list[str]) -> str:
        """Empty unless all its sources are at the same one."""
        own = {revisions[index] if index < len(revisions) else "" for index in self.indexes}
        return own.pop() if len(own) == 1 else ""

    def moved_to(self, revision: str, revisions: list[str]) -> list[str]:
        return [revision if index in self.indexes else each for index, each in enumerate(revisions)]


def tracks_of(app: Application) -> list[Track]:
    found: dict[tuple[str, str, str], list[int]] = {}
    for index, source in enumerate(app.authored_sources):
        found.setdefault(Track(source, ()).key, []).append(index)
    return [Track(app.authored_sources[indexes[0]], tuple(indexes)) for indexes in found.values()]


def targets_of(app: Application) -> list[str]:
    return [source.text("targetRevision") or "HEAD" for source in app.authored_sources]


def synced_revisions(app: Application) -> list[str]:
    """Those that Argo CD compares with. While it cannot resolve them, those of the last deploy. May be empty."""
    resolved = len(app.revisions) == len(app.sources) and all(
        not track.is_git or is_commit(track.revision_in(app.revisions)) or track.is_pinned for track in tracks_of(app)
    )
    if resolved:
        return app.revisions
    last = revisions_of(app.deploys[-1]) if app.deploys else []
    return last if len(last) == len(app.sources) and app.has_settings_of(app.deploys[-1]) else []


def authored_revisions(app: Application, synced: list[str]) -> list[str]:
    """Empty where Argo CD does not say which dry commit a hydrated one comes from."""
    if app.is_hydrated:
        return [app.hydration.last_dry_revision] if synced == [app.hydration.last_hydrated_revision] else []
    return synced


def is_same_revision(wanted: str, revision: str) -> bool:
    return wanted == revision or (is_abbreviated_commit(wanted) and is_commit(revision) and revision.startswith(wanted))


@dataclass(frozen=True)
class RenderMatch:
    """How the renders of two revisions differ."""

    doc: Doc

    @property
    def error(self) -> str:
        return self.doc.text("error")

    @property
    def is_absent(self) -> bool:
        """The repository has no such revision."""
        fault = classify(self.error) if self.error else None
        return fault is not None and fault.id == REVISION_NOT_FOUND.id

    @property
    def is_known(self) -> bool:
        return self.doc.get("fields") is not None

    @property
    def objects(self) -> set[str]:
        """Each as `GROUP/KIND/NAMESPACE/NAME`."""
        return set(self.doc.get("fields") or ())

    @property
    def fields(self) -> set[Field]:
        found = self.doc.get("fields") or {}
        return {(name, path) for name, paths in found.items() for path in paths or [""]}

    @property
    def may_hide_more(self) -> bool:
        return self.doc.flag("hidden")

    @property
    def names_its_commit(self) -> bool:
        return self.doc.flag("ofCommit")

    @property
    def looks_same(self) -> bool:
        return self.is_known and not self.objects and not self.names_its_commit

    @property
    def is_same(self) -> bool:
        return self.looks_same and not self.may_hide_more

    def among(self, fields: set[Field]) -> set[Field]:
        """Those of these fields that differ here."""
        own = self.fields
        return {field for field in fields if field in own or (field[0], "") in own}


def render_match(facts: Facts, before: list[str], after: list[str]) -> RenderMatch:
    return RenderMatch(facts.doc(Read(topic=Topic.RENDER_MATCH, before=tuple(before), after=tuple(after))))
