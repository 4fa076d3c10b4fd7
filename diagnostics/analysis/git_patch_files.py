"""Gives each of a cause's patches its real file, and the form in which that file takes it."""

from collections.abc import Sequence

from diagnostics.analysis.phases import MOST_BLAMED, reported
from diagnostics.model.diagnosis import Cause, Patch
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin
from diagnostics.model.snapshot import Read, Topic
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import code, count, sentences
from diagnostics.views.edits import MOST_PATCHES, asked_patch, may_be_in_git
from diagnostics.views.facts import Facts


def placed_causes(facts: Facts, causes: Sequence[Cause]) -> tuple[Cause, ...]:
    """The same causes where Git is off, or cannot be read."""
    placed = list(causes)
    with reported(facts, placed_causes.__name__):
        placed[:MOST_BLAMED] = [_with_files(facts.of(cause.app), cause) for cause in causes[:MOST_BLAMED]]
    return tuple(placed)


def _with_files(facts: Facts, cause: Cause) -> Cause:
    if not (in_git := [patch for patch in cause.patches[:MOST_PATCHES] if may_be_in_git(facts, patch)]):
        return cause
    read = Read(topic=Topic.PATCH_PLACES, asked=tuple(map(asked_patch, in_git)), after=tuple(facts.app.revisions))
    with facts.optionally():
        places = dict(zip(in_git, facts.doc(read).each(), strict=False))
    return cause.but(patches=tuple(_placed(facts, patch, places.get(patch, Doc())) for patch in cause.patches))


def _placed(facts: Facts, patch: Patch, place: Doc) -> Patch:
    if not place:
        return patch
    origin, others = FieldOrigin.model_validate(place.get("origin")), place.number("others")
    tool = "Helm values" if "Helm" in facts.app.source_types else "settings"
    part = f"the app's {tool} in " if place.flag("inApplication") else ""
    where = sentences(
        f"Merge this into {part}{_name(facts, origin)}. Keep what is there.",
        f"That changes {count(others, 'other app')} too." if others else "",
    )
    return patch.but(origin=origin, text_in_file=place.text("text"), where=where)


def _name(facts: Facts, origin: FieldOrigin) -> str:
    if not origin.file:
        return f"the Application {code(facts.app.name)}"
    own = {repository_key(source.text("repoURL")) for source in facts.app.sources if not source["chart"]}
    repository = "" if own == {repository_key(origin.repository)} else f" in {code(origin.repository)}"
    return code(origin.file) + repository + (f", near line {origin.line}" if origin.line else "")
