"""Spares what a commit did for other apps in a file that they share with this one. In doubt, a change is this app's."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.blame.diffs import is_data
from diagnostics.origins.helm.values.reach import ValuesReach
from diagnostics.origins.helm.values.release import HelmRelease
from diagnostics.origins.model import AppSources, RenderedField, Setting
from diagnostics.origins.revert.files import Versions
from diagnostics.origins.revert.images import is_kustomization
from diagnostics.origins.revert.three_way import with_documents
from diagnostics.origins.tools import inputs_of, settings_of, source_type
from diagnostics.redaction.fields import dotted
from diagnostics.text.yaml.changes import KeyChange, changed_keys, identity
from diagnostics.text.yaml.nodes import UnreadableYamlError, documents
from diagnostics.text.yaml.values import ABSENT, CannotEditError, Steps, item_steps, paired, same

_MOST_FIELDS = 12
_MOST_KEYS = 2000
_ANCHOR = re.compile(r"[:-] {1,9}&\w")
_NOT_DEPLOYED = re.compile(r"builtin|config\.(?:kubernetes|k8s)\.io")


@dataclass(frozen=True)
class GuiltyChange:
    """What a commit did to one app."""

    versions: Versions
    before: AppSources
    after: AppSources
    objects: Collection[tuple[str, str]]
    """The kind and name of each that the app renders, before or after."""
    fields: Sequence[RenderedField]
    """Those that the commit changed."""

    def texts_to_go_back_to(self, paths: Sequence[str]) -> dict[str, str]:
        """For the files in which some change is known not to be this app's."""
        names = [path for path in paths if is_data(path) and not is_kustomization(path)]
        old, new = self.versions.parent.read(*names), self.versions.guilty.read(*names)
        texts = {}
        for path in old.keys() & new.keys():
            with suppress(UnreadableYamlError, CannotEditError):
                was, now = ([root.value for root in documents(side[path]) if root.value] for side in (old, new))
                if len(was) == len(now) == 1 and self._reaches(path):
                    wanted = [_undone(was[0], now[0], (), self._others_keys(path, old[path], new[path]))]
                else:
                    wanted = self._with_others_objects(path, was, now)
                # An anchor carries a value from a key that nothing reads to one that is read.
                if not same(wanted, was) and not _ANCHOR.search(old[path] + new[path]):
                    texts[path] = with_documents(new[path], wanted, old[path])
        return texts

    def _others_keys(self, path: str, old: str, new: str) -> set[Steps]:
        if len(changes := changed_keys(old, new)) > _MOST_KEYS:
            return set()
        reaches = self._reaches(path)
        unread = {each.steps for each in changes if not any(has(each.steps) for has in reaches)}
        lost = [each for each in changes if each.removed and each.steps not in unread]
        # A key that was misspelt or wrongly indented is read by nobody, and must go.
        strays = {each.steps for each in changes if each.added and any(_is_moved(one, each) for one in lost)}
        return (unread | self._twins(path, changes)) - strays

    def _reaches(self, path: str) -> list[Callable[[Steps], bool]]:
        """One for each use of the file as Helm values."""

        def under(prefix: tuple[str | int, ...], reach: ValuesReach) -> Callable[[Steps], bool]:
            return lambda steps: reach.has((*prefix, *steps))

        return [
            under(layer.prefix, reach)
            for release, reach in self._releases
            for layer in release.layers
            if layer.file == path and not layer.at and not layer.is_parameter
        ]

    @cached_property
    def _releases(self) -> list[tuple[HelmRelease, ValuesReach]]:
        sides = ((app, source) for app in (self.before, self.after) for source in app.sources)
        releases = (HelmRelease.of(app, source) for app, source in sides if source_type(app, source) == "Helm")
        return [(release, ValuesReach(release)) for release in releases]

    def _twins(self, path: str, changes: Sequence[KeyChange]) -> set[Steps]:
        """Such as `apps.search.tag` beside `apps.web.tag`, where this app's keys explain all that changed in it."""
        if len(changes) < 2 or not 0 < len(self.fields) <= _MOST_FIELDS:
            return set()
        own = [{each.steps for each in changes if _is_among(each, path, found)} for found in self._settings]
        if not all(own):
            return set()
        used = {steps for each in own for steps in each}
        return {each.steps for each in changes if any(_are_twins(each.steps, steps) for steps in used)} - used

    @cached_property
    def _settings(self) -> list[list[Setting]]:
        return [settings_of(self.after, field) for field in self.fields]

    def _with_others_objects(self, path: str, was: list[Any], now: list[Any]) -> list[Any]:
        """Those of a base that this app's overlay deletes stay as they are."""
        if not all(map(identity, (*was, *now))) or not self._is_only_a_resource(path):
            return was
        written = {(Doc(each).text("kind"), Doc(each).text("metadata.name")) for each in (*was, *now)}
        changed = {(each.manifest.text("kind"), each.manifest.text("metadata.name")) for each in self.fields}
        # A patch may have given it a name that is nothing like the written one.
        renamed = {each[0] for each in changed if not any(_may_be(one, each) for one in written)}

        def is_others(document: Any) -> bool:
            head = Doc(document)
            own = head.text("kind"), head.text("metadata.name")
            is_config = _NOT_DEPLOYED.search(f"{head.text('apiVersion')} {head.get('metadata.annotations')}")
            return not (is_config or own[0] in renamed or any(_may_be(own, each) for each in self.objects))

        pairs = [
            (ABSENT if one is None else was[one], ABSENT if other is None else now[other])
            for one, other in paired(was, now, identity)
        ]
        kept = (new if is_others(old if new is ABSENT else new) else old for old, new in pairs)
        return [each for each in kept if each is not ABSENT]

    def _is_only_a_resource(self, path: str) -> bool:
        """A patch's own name says nothing of its target, and a replacement may read from a deleted object."""
        names = [each.path for each in inputs_of(self.after) if is_kustomization(each.path)]
        texts = self.versions.guilty.read(*names).values()
        found = [Doc(root.value) for text in texts for root in documents(text)]
        name = path.rpartition("/")[2]
        keys = {key for each in found for key, value in (each.value or {}).items() if name in str(value)}
        return keys == {"resources"} and not any(each["replacements"] or each["vars"] for each in found)


def _undone(old: Any, new: Any, steps: Steps, spared: set[Steps]) -> Any:
    if steps in spared:
        return new
    if not (below := {each for each in spared if each[: len(steps)] == steps}):
        return old
    if all(side is ABSENT or isinstance(side, dict) for side in (old, new)):
        was, now = (dict[str, Any]() if side is ABSENT else side for side in (old, new))
        values = {key: _undone(was.get(key, ABSENT), now.get(key, ABSENT), (*steps, key), below) for key in now | was}
        kept = {key: value for key, value in values.items() if value is not ABSENT}
        return kept if kept or ABSENT not in (old, new) else ABSENT
    if isinstance(old, list) and isinstance(new, list) and item_steps(old) == item_steps(new):
        return [_undone(old[at], new[at], (*steps, step), below) for at, step in enumerate(item_steps(new))]
    return old


def _is_moved(removed: KeyChange, added: KeyChange) -> bool:
    return removed.steps[:-1] == added.steps[:-1] or same(removed.before, added.after)


def _is_among(change: KeyChange, path: str, settings: Sequence[Setting]) -> bool:
    keys = {dotted(change.steps[:depth]) for depth in range(1, len(change.steps) + 1)}
    return any(each.file == path and (each.key in keys or each.line == change.line) for each in settings)


def _are_twins(one: Steps, other: Steps) -> bool:
    differing = [left != right for left, right in zip(one, other, strict=False)]
    return len(one) == len(other) and sum(differing) == 1 and not differing[-1]


def _may_be(written: tuple[str, str], rendered: tuple[str, str]) -> bool:
    """Kustomize may put a prefix or a suffix to a name."""
    return written[0] == rendered[0] and written[1] in rendered[1]
