"""What an edit of an Application's declaration may touch, and how it is checked. Nothing here is redacted."""

from dataclasses import dataclass, replace

from diagnostics.errors import RefusedError
from diagnostics.model.doc import Doc
from diagnostics.origins.application_sets.elements import Spot
from diagnostics.origins.application_sets.generated import GeneratedApp
from diagnostics.origins.application_sets.provenance import used_leaves
from diagnostics.origins.common.inner_values import leaves
from diagnostics.origins.own_entries import OwnPart
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.declarers import MOST_ANCESTORS, Declared, TrackedBranch, declarer_of
from diagnostics.sources.tracing.declarations.parent_errors import without_details
from diagnostics.text.git_addresses import repository_key

_MOST_FIELDS = 80


@dataclass(frozen=True)
class Declaration:
    """How one branch declares an Application."""

    state: Declared
    tracked: TrackedBranch
    of_ancestor: bool = False
    """It declares a parent, whose settings reach this app and its siblings."""

    @property
    def app(self) -> TracedApp:
        """The one that it declares."""
        return self.state.declarer.app

    @property
    def branch(self) -> str:
        """Empty where a commit is pinned."""
        return self.tracked.name

    @property
    def parent_app(self) -> TracedApp | None:
        """The app whose render checks an edit. None where the branch has only a generator's files."""
        declarer = self.state.declarer
        sources = declarer.parent_app.app.app.sources if declarer.parent_app else []
        return (
            declarer.parent_app.app
            if declarer.parent_app and self.tracked in map(declarer.branch_of, sources)
            else None
        )

    def applications(self, commit: str) -> dict[tuple[str, str], Doc]:
        """The app and its siblings as that commit declares them. Raises RefusedError where it does not render."""
        return self._at(commit).applications

    def own_parts(self, commit: str) -> list[OwnPart]:
        state = self._at(commit)
        parts = self._generated(state, state.generated) if state.generated else []
        if not state.declarer.live_set:
            parts = self._in_parent_app(state, Spot(state.application.get("spec"), ("spec",)))
        return list(dict.fromkeys(OwnPart(p.file, p.document, p.steps, p.shared or self.of_ancestor) for p in parts))

    def _at(self, commit: str) -> Declared:
        self.tracked.clone.fetch(commit)
        return self.state.at(self.tracked, commit)

    def _generated(self, state: Declared, app: GeneratedApp) -> list[OwnPart]:
        uses = [part for member in state.members for part in member.element.parts]
        # An element with an unknown in it stands for many apps.
        many = bool(app.element.outside)
        spots = [(each, many or len(state.members) > 1) for each in app.templates if each.value]
        for part in app.element.parts:
            shared = many or uses.count(part) > 1
            spots += [(each, shared) for each in (used_leaves(app, part) if shared else [part])]
        return [replace(part, shared=shared or part.shared) for spot, shared in spots for part in self._of(state, spot)]

    def _of(self, state: Declared, spot: Spot) -> list[OwnPart]:
        if spot.file:
            return [OwnPart(spot.file.path, 0, spot.steps)] if state.branch_of(spot.file) == self.tracked else []
        # Where the whole ApplicationSet is written out, only this piece of it is the app's.
        found = self._in_parent_app(state, spot)
        return [replace(part, steps=(*part.steps, *spot.steps)) if part.is_object else part for part in found]

    def _in_parent_app(self, state: Declared, spot: Spot) -> list[OwnPart]:
        if (parent_app := state.declarer.parent_app) is None or self.parent_app is None:
            return []
        # A plain manifest has all of its fields in one place.
        most = 1 if set(parent_app.app.app.source_types) == {"Directory"} else _MOST_FIELDS
        paths = [path for path, _ in leaves(spot.value, spot.steps, into_texts=not state.declarer.live_set)]
        settings = (parent_app.setting(state.revisions, path) for path in paths[:most])
        return [
            part
            for setting in settings
            if setting and setting.files and repository_key(setting.files.repository) == self.tracked.repository
            if (part := parent_app.part(state.revisions, setting))
        ]


@without_details()
def declaration_in(app: TracedApp, repository: str, commit: str = "") -> Declaration | None:
    """Given a commit, the nearest declaration that it changed, which may be that of the app's parent."""
    for depth in range(MOST_ANCESTORS):
        if (declarer := declarer_of(app)) is None or (state := next(declarer.recent(), None)) is None:
            return None
        sources = declarer.parent_app.app.app.sources if declarer.parent_app else []
        for branch in dict.fromkeys([*state.generator_files, *map(declarer.branch_of, sources)]):
            if branch and branch.repository == repository_key(repository) and _was_changed(state, branch, commit):
                return Declaration(state, branch, of_ancestor=depth > 0)
        if declarer.parent_app is None:
            return None
        app = declarer.parent_app.app
    return None


def _was_changed(state: Declared, branch: TrackedBranch, commit: str) -> bool:
    if not commit:
        return True
    branch.clone.fetch(commit)
    if branch.clone.merge_base(commit, branch.tip) != commit:
        return False
    try:
        around = [
            state.at(branch, each).application.value for each in (commit, *branch.clone.entry(commit).parents[:1])
        ]
    except RefusedError:
        return False
    return around[:1] != around[1:]
