"""Compares renders, to prove that an edit does what it should and nothing else. Reasons name fields, never values."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from diagnostics.errors import NoEditError, RefusedError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.edits import AskedChange
from diagnostics.model.identity import ObjectRef
from diagnostics.origins.model import RenderedField
from diagnostics.redaction.fields import Path, dotted
from diagnostics.redaction.redactor import Redactor
from diagnostics.rules.source.errors import classify
from diagnostics.sources.argocd.field_diffs import differing_paths, value_at
from diagnostics.sources.argocd.stable_changes import Key, Manifests, stable_changes
from diagnostics.sources.tracing.edits.plans.line_wording import key_in_words
from diagnostics.text.words import code
from diagnostics.text.yaml.values import merged

Changes = dict[Key, list[Path]]
"""No paths for an object that comes or goes."""
_CONTENT_HASH = re.compile(r"-[bcdfghkmt2456789]{10}$")
_NO_EFFECT = "It would change nothing in what Argo CD renders."


@dataclass(frozen=True)
class Renderer:
    """What one branch's commits render to."""

    render: Callable[[str], Manifests]
    redactor: Redactor
    render_again: Callable[[str], Manifests] | None = None
    """Past Argo CD's cache. Only for a source that may make up values."""
    own: Key | None = None
    """In the render of a parent, this app's Application. Nothing else there may be named."""
    sharers: Callable[[Key], bool] = lambda _: False
    """In the render of a parent, which other objects may change."""

    def at(self, commit: str) -> Manifests | None:
        """None where the source is at fault. An outage is raised."""
        try:
            return _unhashed(self.render(commit))
        except NoEditError:
            raise
        except RefusedError as error:
            if (fault := classify(error.message)) and not fault.kind.outage:
                return None
            raise

    def require(self, commit: str, otherwise: str = "Argo CD could not render the app with it.") -> Manifests:
        if (manifests := self.at(commit)) is None:
            raise NoEditError(otherwise)
        return manifests

    def judge(self, base: str, commit: str, objection: Callable[[Changes], str]) -> None:
        """What a chart makes up takes two more renders to tell, so they are made only after an objection."""
        old, new = self.require(base, "The app does not render as it is, so I cannot compare."), self.require(commit)

        def fault(changes: Changes) -> str:
            if self.own is None:
                return objection(changes)
            if any(not paths or (key != self.own and not self.sharers(key)) for key, paths in changes.items()):
                return "It would also change what is declared beside this app."
            return objection(changes if self.own in changes else {})

        reason = fault(stable_changes(old, new, [], [commit]))
        if reason and self.render_again:
            repeats = [(old, _unhashed(self.render_again(base))), (new, _unhashed(self.render_again(commit)))]
            reason = fault(stable_changes(old, new, repeats, [commit]))
        if reason:
            raise NoEditError(reason)

    def name(self, key: Key, path: Path = ()) -> str:
        if self.own not in (None, key):
            return "another app"
        whole = code(self.redactor.text(f"{key[1]}/{key[3]}"))
        return f"{key_in_words(path, self.redactor)} of {whole}" if path else whole


def check_revert(
    renderer: Renderer,
    parent: str,
    guilty: str,
    base: str,
    commit: str,
    fields: Sequence[AskedChange],
    *,
    whole: bool = False,
) -> None:
    """Each field is as before the guilty commit, and nothing changes that it did not change.

    With `whole`, for an edit that spares some keys as other apps', so is all else that still has that commit's value.
    """
    good, bad = renderer.require(parent), renderer.require(guilty)
    old, new = renderer.require(base), renderer.require(commit)
    undone = stable_changes(bad, good, [], [])
    # A later commit may have put the same setting to use in another place.
    moves = [_move(bad, good, key, path) for key, path in _each(undone) if path]

    def is_expected(key: Key, path: Path) -> bool:
        if key in undone and (not undone[key] or any(path and _are_related(path, other) for other in undone[key])):
            return True
        return bool(path) and (_move(old, new, key, path) in moves or _is_checksum(path))

    def is_undone(key: Key, path: Path) -> bool:
        before, broken, now, after = (_value(side, key, path) for side in (good, bad, old, new))
        return bool(after == before if now in (broken, before) else after != now)

    def objection(changes: Changes) -> str:
        if extra := next((each for each in _each(changes) if not is_expected(*each)), None):
            return f"It would also change {renderer.name(*extra)}, which that commit did not."
        noise = {*_each(stable_changes(old, new, [], []))} - {*_each(changes)}
        failing = [
            each for each in _each(undone) if each not in noise and any(_names(field, *each) for field in fields)
        ]
        if whole:
            kept = (each for each in _each(undone) if each not in noise and _value(old, *each) == _value(bad, *each))
            failing += [each for each in kept if not _is_checksum(each[1])]
        failing = [each for each in failing if renderer.own in (None, each[0])]
        if left := next((each for each in failing if not is_undone(*each)), None):
            return f"It would not put {renderer.name(*left)} right."
        return "" if changes else _NO_EFFECT

    renderer.judge(base, commit, objection)


def changed_fields(good: Manifests, bad: Manifests) -> list[RenderedField]:
    """As the guilty commit has them, but for the digests that only follow another."""
    return [
        RenderedField(bad.get(key) or good[key], path, _value(bad, key, path))
        for key, path in _each(stable_changes(good, bad, [], []))
        if not _is_checksum(path)
    ]


def is_put_right(good: Manifests, bad: Manifests, now: Manifests, fields: Sequence[AskedChange]) -> bool:
    """Each of these fields that the guilty commit changed is as it was before."""
    failing = [
        each for each in _each(stable_changes(bad, good, [], [])) if any(_names(field, *each) for field in fields)
    ]
    return bool(failing) and all(_value(now, *each) == _value(good, *each) for each in failing)


def check_unchanged(renderer: Renderer, base: str, commit: str) -> None:
    def objection(changes: Changes) -> str:
        return next((f"It would also change {renderer.name(*each)}." for each in _each(changes)), "")

    renderer.judge(base, commit, objection)


def check_patches(
    renderer: Renderer, base: str, commit: str, patches: Mapping[Key, Json], also: Sequence[Path] = ()
) -> None:
    """Each object holds its patch, and nothing else changes but what lies under `also`."""
    old, new = renderer.require(base), renderer.require(commit)
    patches = {_without_hash(key): patch for key, patch in patches.items()}

    def lacking(manifests: Manifests, key: Key) -> list[Path]:
        return differing_paths(manifests[key], Doc(merged(manifests[key].value, patches[key])))

    def is_expected(key: Key, path: Path) -> bool:
        patched = renderer.own or key
        wanted = [*also, *(lacking(old, patched) if patched in patches and patched in old else [])]
        if key != patched:
            wanted = [each[:2] for each in wanted]  # Its lists may be of another length.
        # A chart fills in the rest of a probe that is new.
        probes = [each[: at + 1] for each in wanted for at, step in enumerate(each) if step.endswith("Probe")]
        wanted += [probe for probe in probes if _value(old, key, probe) is None]
        return bool(path) and (_is_checksum(path) or any(_are_related(path, other) for other in wanted))

    def objection(changes: Changes) -> str:
        for key in patches:
            if left := lacking(new, key) if key in new else [()]:
                return f"It would not set {renderer.name(key, left[0])} as it should."
        if extra := next((each for each in _each(changes) if not is_expected(*each)), None):
            return f"It would also change {renderer.name(*extra)}."
        return "" if changes else _NO_EFFECT

    renderer.judge(base, commit, objection)


def key_of(ref: ObjectRef) -> Key:
    return _without_hash((ref.group, ref.kind, ref.namespace, ref.name))


def _each(changes: Changes) -> Iterator[tuple[Key, Path]]:
    return ((key, path) for key, paths in changes.items() for path in paths or [()])


def _value(manifests: Manifests, key: Key, path: Path) -> object:
    """Of a whole object, only whether it is there."""
    return value_at(manifests.get(key, Doc()).value, path) if path else key in manifests


def _move(old: Manifests, new: Manifests, key: Key, path: Path) -> tuple[object, ...]:
    return path[-1], _value(old, key, path), _value(new, key, path)


def _are_related(one: Path, other: Path) -> bool:
    return one[: len(other)] == other or other[: len(one)] == one


def _is_checksum(path: Path) -> bool:
    """A chart's digest of another of its objects, which follows that object."""
    return path[-2:-1] == ("annotations",) and "checksum" in path[-1].lower()


def _names(field: AskedChange, key: Key, path: Path) -> bool:
    is_its_object = key[1] == "Application" if field.target is None else key_of(field.target)[1::2] == key[1::2]
    place = dotted(path)
    return is_its_object and (place == field.text or place.startswith((f"{field.text}.", f"{field.text}[")))


def _without_hash(key: Key) -> Key:
    return (*key[:3], _CONTENT_HASH.sub("", key[3])) if key[1] in ("ConfigMap", "Secret") else key


def _unhashed(manifests: Manifests) -> Manifests:
    """Kustomize names a generated object after its content. It is the same object under each of those names."""
    renamed = {_without_hash(key): manifest for key, manifest in manifests.items()}
    return renamed if len(renamed) == len(manifests) else manifests
