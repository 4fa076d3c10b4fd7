"""From a read's suspects to the fields whose commit is looked for, likeliest first. Nothing here is redacted."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.diffs import as_text
from diagnostics.redaction.fields import Path, dotted
from diagnostics.sources.argocd.field_diffs import differing_paths
from diagnostics.sources.argocd.stable_changes import Key, Manifests
from diagnostics.sources.tracing.blame.fields.failing_fields import (
    FailingField,
    counterpart,
    fitting_fields,
    is_position,
    key_of,
    parts_of,
    without_digest,
)
from diagnostics.text.terms import words_of

_MOST_PARTS = 10
"""Of one value. With more, all of it is suspected."""


def suspect_fields(old: Manifests, new: Manifests, read: Read, redacted: Callable[[str], str]) -> list[FailingField]:
    """`read.matching` has the terms of the fault's own words. If they point to some fields, the others do not count."""
    found = [*_changed(old, new, read, redacted)]
    suspected = {key_of(each.object, new) for each in read.suspects}
    fields = {(each.key, each.path): each for field in found for each in _behind_a_digest(field, old, suspected)}
    terms = set(read.matching.split())
    mentioned = [each for field in fields.values() for each in _mentioned(field, old, terms)]

    def rank(field: FailingField) -> tuple[int, bool]:
        fits = (at for at, culprit in enumerate(read.culprits) if re.search(culprit.path, dotted(field.path)))
        # Of a replaced item, the new one is to be corrected.
        return next(fits, len(read.culprits)), field.rendered.value is None

    return sorted(mentioned or fields.values(), key=rank)


def _changed(old: Manifests, new: Manifests, read: Read, redacted: Callable[[str], str]) -> Iterator[FailingField]:
    for ref in dict.fromkeys(suspect.object for suspect in read.suspects):
        key, named = key_of(ref, old | new), {each.path for each in read.suspects if each.object == ref}
        before, after = old.get(counterpart(key, old), Doc()), new.get(key, Doc())
        if "" not in named:
            paths = [path for path in differing_paths(before, after) if redacted(dotted(path)) in named]
            paths = [at for at in paths if not (any(map(is_position, at)) and FailingField(key, at, new).is_in(old))]
        elif before and after and key[1] in ("ConfigMap", "Secret"):
            fitting = {field.path for side in (before, after) for field in fitting_fields(side, read.culprits)}
            paths = [path for path in differing_paths(before, after) if path in fitting - {("metadata", "name")}]
        else:
            # An object may have been sound when it came.
            paths = [field.path for field in fitting_fields(after, read.culprits)] or [()]
            paths = [path for path in paths if (not FailingField(key, path, new).is_in(old) if old else path)]
        yield from (FailingField(key, path, new) for path in _telling(paths))


def _telling(paths: list[Path]) -> list[Path]:
    paths = [path for path in paths if path[-1:] != ("(order)",)] or paths
    # An item's name is as old as the item, and its value may be newer.
    names = {(*path[:depth], "name") for path in paths for depth in range(len(path)) if path[depth:] != ("name",)}
    items = {path for path in names if path[-2:-1] and path[-2].startswith("[")}
    return [path for path in paths if path not in items]


def _behind_a_digest(field: FailingField, old: Manifests, suspected: set[Key]) -> list[FailingField]:
    """A reference to a generated ConfigMap changes with each of its keys, so the keys stand for it."""
    name, earlier = field.rendered.value, field.value_in(old)
    if not (isinstance(name, str) and isinstance(earlier, str) and without_digest(name) == without_digest(earlier)):
        return [field]
    key, former = (("", "ConfigMap", field.key[2], each) for each in (name, earlier))
    if key not in field.failing or former not in old:
        return [field]
    paths = [] if key in suspected else differing_paths(old[former], field.failing[key])
    return [FailingField(key, path, field.failing) for path in paths if path[0] != "metadata"]


def _mentioned(field: FailingField, old: Manifests, terms: set[str]) -> Iterator[FailingField]:
    """A variable or a key that the error names, or the lines of a file and the arguments that it quotes."""
    is_key = field.key[1] == "ConfigMap" and field.path[:1] == ("data",)
    if not (is_key or {"env", "args", "command"} & {*field.path}):
        return
    value, earlier = field.rendered.value, field.value_in(old)
    known, fresh = words_of(as_text(earlier)), []
    if isinstance(value, list) or "\n" in as_text(value).strip():
        kept = set(parts_of(earlier))
        fresh = [part for part in dict.fromkeys(parts_of(value)) if part & terms and part not in kept]
        # Whoever else edited that line has not written the word that the error quotes.
        yield from (replace(field, words=frozenset((part & terms) - known or part)) for part in fresh[:_MOST_PARTS])
    variables = [step.strip("[]") for above, step in pairwise(field.path) if above in ("env", "data")]
    if len(fresh) > _MOST_PARTS or (not fresh and terms & {*variables, *(words_of(as_text(value)) - known)}):
        yield field
