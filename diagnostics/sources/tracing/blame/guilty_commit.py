"""The commit that gave a failing field its value, and the line where it did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from diagnostics.model.base import Json
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.clues import FieldClues, Suspicion
from diagnostics.origins.blame.diffs import as_text
from diagnostics.origins.blame.places import GuiltyLine
from diagnostics.origins.blame.search import FaultState
from diagnostics.origins.tools import settings_of
from diagnostics.redaction.allow_list import is_harmless_value
from diagnostics.redaction.fields import dotted
from diagnostics.rules.source.errors import SourceFault
from diagnostics.sources.argocd.stable_changes import abbreviated
from diagnostics.sources.tracing.blame.field_origins import field_origin
from diagnostics.sources.tracing.blame.fields.failing_fields import FailingField, without_digest
from diagnostics.sources.tracing.blame.fields.suspect_fields import suspect_fields
from diagnostics.sources.tracing.blame.fields.ties import Tie, Ties
from diagnostics.sources.tracing.blame.search.render_search import Blame, Rendered, RenderSearch
from diagnostics.sources.tracing.blame.search.results import shown_blame
from diagnostics.sources.tracing.common.dry_source import as_authored, authored_revisions
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.text.quantities import quantity
from diagnostics.text.words import is_commit, short


@dataclass(frozen=True)
class FieldBlame:
    """One commit that changed all the failing fields."""

    blame: Blame
    line: GuiltyLine | None


def read_guilty_commit(app: TracedApp, read: Read) -> Json:
    """`commit`, `confirmed`, the `field` that was traced and its `origin`, each where it is known.

    Nothing, unless the fault's words lead to one of the fields. If they do not prove it at fault, it is `suspected`.
    """
    before, after = (authored_revisions(app, revisions) for revisions in (read.before, read.after))
    if not (before and after):
        return {}
    app = as_authored(app)
    search = RenderSearch(app, before, after)
    sources, redacted = search.deployed, app.tracer.redactor.text
    fields = _stable(search, suspect_fields(search.good, app.render(after), read, redacted))
    ties = [*map(Ties(read, search.good).of, fields)]
    if not (tie := max(ties, default=Tie.NONE)):
        return {}
    fields.insert(0, fields.pop(ties.index(tie)))
    if (found := _one_commit(search, fields)) and _moved_as_described(search, found.blame, fields, read):
        key, path = fields[0].key, dotted(fields[0].path)
        traced = {"kind": key[1], "name": redacted(key[3]), "path": redacted(path)}
        return shown_blame(app, found.blame, found.line) | {"field": traced, "suspected": tie is Tie.SUSPECTED}
    origin = field_origin(app, sources, fields[0].rendered) if len(fields) == 1 else None
    return {"origin": origin.model_dump(mode="json")} if origin else {}


def _stable(search: RenderSearch, fields: list[FailingField]) -> list[FailingField]:
    """Without those that hold the revision, or that a chart makes up at each render."""
    commits = [short(revision) for revision in search.after if is_commit(revision)]

    def holds_the_revision(field: FailingField) -> bool:
        text = as_text(field.rendered.value) if field.path else field.key[3]
        before = as_text(field.value_in(search.good)) if field.path else ""
        was_one = not field.path or any(short(revision) in before for revision in search.before)
        return was_one and any(commit in text for commit in commits)

    fields = [field for field in fields if not holds_the_revision(field)]
    is_free_text = any(not f.path or not is_harmless_value(f.key[1], dotted(f.path), f.rendered.value) for f in fields)
    app = search.app.app
    if not is_free_text or (app.source_types and not app.is_templated):
        return fields
    again = search.render(abbreviated([*search.after]))
    return [] if isinstance(again, SourceFault) else [field for field in fields if field.is_in(again)]


def _one_commit(search: RenderSearch, fields: Sequence[FailingField]) -> FieldBlame | None:
    if not fields:
        return None
    field, clues = fields[0], _clues(search, fields[0])
    if not (blame := search.find(clues, lambda rendered: _state(field, rendered))):
        return None
    if not (_all_began(search, blame, fields) if blame.guilt.confirmed else _all_set(search, blame, fields)):
        return None
    line = blame.places.of_field(clues) if field.path else blame.places.of_object(field.key[3])
    # Where several fields changed at once, the first is only one of them.
    return FieldBlame(blame, line and GuiltyLine(line.setting, line.is_only and len(fields) == 1))


def _clues(search: RenderSearch, field: FailingField) -> FieldClues:
    if not field.path:
        name, came = field.key[3], field.key in field.failing
        return FieldClues((), (), before="" if came else name, after=name if came else "")
    settings = settings_of(search.deployed, field.rendered)
    if field.words:
        return FieldClues(settings, field.path, after=" ".join(sorted(field.words)))
    return FieldClues(settings, field.path, as_text(field.value_in(search.good)), as_text(field.rendered.value))


def _state(field: FailingField, rendered: Rendered) -> FaultState:
    if isinstance(rendered, SourceFault):
        return FaultState.UNKNOWN
    return FaultState.PRESENT if field.is_in(rendered) else FaultState.ABSENT


def _all_began(search: RenderSearch, blame: Blame, fields: Sequence[FailingField]) -> bool:
    parent, own = search.around(blame)
    if any((_state(each, parent), _state(each, own)) != (FaultState.ABSENT, FaultState.PRESENT) for each in fields):
        return False
    if not all(_has_one_author(search, blame, each, parent) for each in fields):
        return False
    # Where no field of a new object is singled out, a later edit of it may be the fault.
    whole = [each for each in fields if not each.path]
    return isinstance(own, dict) and all(each.value_in(own) == each.value_in(each.failing) for each in whole)


def _has_one_author(search: RenderSearch, blame: Blame, field: FailingField, parent: Rendered) -> bool:
    """A list, a file or its digest holds many values. Its last editor need not have set the bad one."""
    value, earlier = field.rendered.value, field.value_in(search.good)
    is_digest = isinstance(value, str) and without_digest(value) != value and field.path[-1].lower().endswith("name")
    if not field.path or field.words or not (is_digest or isinstance(value, list) or "\n" in as_text(value).strip()):
        return True
    is_first = isinstance(parent, dict) and field.value_in(parent) == earlier
    return is_first and blame.guilt.suspicion > Suspicion.COSMETIC


def _all_set(search: RenderSearch, blame: Blame, fields: Sequence[FailingField]) -> bool:
    """Without renders, the commit itself must spell out each new value."""
    return all(
        _clues(search, each).is_in(edit.value for edit in blame.guilt.diff.edits if not edit.removed) for each in fields
    )


def _moved_as_described(search: RenderSearch, blame: Blame, fields: Sequence[FailingField], read: Read) -> bool:
    """Raising a limit brings no fault that lowering it would. For a named field, the rules have seen to that."""
    ways = {culprit.moved for culprit in read.culprits if re.search(culprit.path, dotted(fields[0].path))}
    if all(suspect.path for suspect in read.suspects) or not ways or "" in ways:
        return True
    parent = search.around(blame)[0] if blame.guilt.confirmed else search.good
    old = quantity(as_text(fields[0].value_in(parent))) if isinstance(parent, dict) else None
    new = quantity(as_text(fields[0].rendered.value))
    return old is None or new is None or ("up" if new > old else "down") in ways
