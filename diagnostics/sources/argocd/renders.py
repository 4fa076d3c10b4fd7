"""Reads that have Argo CD render an app's source at some revision."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.errors import OutOfReachError, RefusedError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read, Topic
from diagnostics.redaction.fields import Path
from diagnostics.redaction.redactor import Redactor
from diagnostics.rules.source.errors import classify
from diagnostics.sources.argocd.client import Query, embedded
from diagnostics.sources.argocd.field_diffs import changes_of
from diagnostics.sources.argocd.render_match import render_match
from diagnostics.sources.argocd.stable_changes import Key, Manifests, abbreviated, stable_changes
from diagnostics.sources.common.fetchers import Fetchers
from diagnostics.sources.common.trimming import pick, sync_options_annotation
from diagnostics.views.application import Application
from diagnostics.views.hooks import is_resource, is_sync_hook, unknown_hook_type

MOST_CHANGED_OBJECTS = 50
_NO_SUCH_REF = "refs/argo-why/list-the-branches-anew"
RenderMemo = dict[tuple[str, ...], Manifests]
"""One app's renders within one answer, by their revisions."""
RENDER_FETCHERS: Fetchers["Renders", [Read, Deadline]] = Fetchers()


class _BrokenSourceError(Exception):
    """The source was reached, and what it holds does not render."""


class Renders:
    """The reader of one app's rendered manifests. All that it returns is redacted."""

    def __init__(
        self,
        get: Callable[[Query, Deadline], Doc],
        app: Application,
        redactor: Redactor,
        *,
        renew_refs: bool = True,
        memo: RenderMemo | None = None,
    ) -> None:
        self._memo = {} if memo is None else memo
        self._renew_refs = renew_refs
        self._get = get
        self._app = app
        self._redactor = redactor

    @RENDER_FETCHERS.register(Topic.RENDERED)
    def hooks(self, _: Read, deadline: Deadline) -> Any:
        """The hooks of the revision being synced. Argo CD lists one nowhere else until it has been created."""
        hooks = []
        for manifest in self.render(self._app.operation.revisions, deadline).values():
            annotations = manifest.mapping("metadata.annotations")
            order = {key: value for key, value in annotations.items() if "/hook" in key or key.endswith("/sync-wave")}
            if any(key.endswith("/hook") for key in order):
                names = pick(manifest["metadata"], ("namespace", "name"))
                hooks.append(names | {"kind": manifest.text("kind"), "order": order})
        return self._redactor.field(hooks, "", ())

    @RENDER_FETCHERS.register(Topic.PENDING_RENDER)
    def unseen_change(self, _: Read, deadline: Deadline) -> Any:
        """Which objects differ between the revision that Argo CD knows and the one that the source holds now.

        Or, under `error`, why the source no longer renders. Hooks do not count, since they start no sync.
        If some hook annotation names no type, those objects are under `unknownHooks`, and the others under `objects`.
        """
        newest: Manifests = {}

        def known() -> Manifests:
            return _only(is_resource, self.render(self._app.revisions, deadline))

        def latest(*, refresh: bool) -> Manifests:
            nonlocal newest
            if refresh:
                self.refresh_branches(deadline)
            try:
                newest = self.render([], deadline)
                return _only(is_resource, newest)
            except RefusedError as error:
                fault = classify(error.message)
                raise _BrokenSourceError(error.message) if fault and not fault.kind.outage else error from None

        try:
            differing = _differing(*_both(known, lambda: latest(refresh=self._renew_refs)))
            if differing:
                # Two first renders of one revision can race, and differ in a random value. Its cache now holds one.
                differing = _differing(*_both(known, lambda: latest(refresh=False)))
        except _BrokenSourceError as error:
            return {"error": self._redactor.text(str(error))}
        objects = [f"{kind}/{name}" for _, kind, _, name in differing]
        unknown = [_names(key) | {"hook": hook} for key, each in newest.items() if (hook := unknown_hook_type(each))]
        if not unknown:
            return objects
        return {"objects": objects, "unknownHooks": self._redactor.field(unknown[:MOST_CHANGED_OBJECTS], "", ())}

    @RENDER_FETCHERS.register(Topic.CHANGE)
    def change(self, read: Read, deadline: Deadline) -> Any:
        """What differs between two revisions, in the form of a diff. The hooks have a diff of their own."""
        both = _both(lambda: self.remembered(read.before, deadline), lambda: self.remembered(read.after, deadline))
        old, new = (_only(is_resource, side) for side in both)
        options = self._redactor.field(sync_options_annotation([*old.items(), *new.items()]), "", ())
        hooks = self._diff(*(_only(is_sync_hook, side) for side in both))
        return self._diff(old, new) | {"options": options, "hooks": hooks}

    @RENDER_FETCHERS.register(Topic.COMPARISON)
    def comparison(self, read: Read, deadline: Deadline) -> Any:
        """Like `change`, but without the values that a chart makes up at each render. Empty if one does not render."""
        before, after = [*read.before], [*read.after]
        try:
            old, new = self._render_both(before, after, deadline)
        except RefusedError as error:
            if (fault := classify(error.message)) and not fault.kind.outage:
                return {}
            raise
        again = old, new
        if self._app.is_templated and _differing(old, new):
            again = self._render_both(abbreviated(before), abbreviated(after), deadline)
        changes = stable_changes(old, new, [(old, again[0]), (new, again[1])], after)
        return {
            "objects": self._fields(changes, _only(is_resource, old), _only(is_resource, new)),
            "hooks": {"objects": self._fields(changes, _only(is_sync_hook, old), _only(is_sync_hook, new))},
            "stable": not self._app.is_templated or abbreviated(before) != before,
        }

    @RENDER_FETCHERS.register(Topic.RENDER_MATCH)
    def render_match(self, read: Read, deadline: Deadline) -> Any:
        """Every field that differs between two revisions of the authored sources, without the values.

        If `after` does not render, only its `error`. Without `before`, nothing is compared.
        """

        def render(revisions: list[str]) -> Manifests:
            manifests = self._by_key(self.as_authored(revisions, deadline))
            return _only(lambda each: is_resource(each) or is_sync_hook(each), manifests)

        before, after = [*read.before], [*read.after]
        try:
            # Abbreviated, since under `manifest-generate-paths` Argo CD carries an older render over to a commit.
            new = render(abbreviated(after))
        except RefusedError as error:
            if (fault := classify(error.message)) and not fault.kind.outage:
                return {"error": self._redactor.text(error.message)}
            raise
        if not before:
            return {}
        old, repeats = render(before), []
        if self._app.is_templated and _differing(old, new):
            repeats = [(old, render(abbreviated(before))), (new, render(abbreviated(after, shorter=True)))]
        return render_match((before, old), (after, new), repeats)

    @RENDER_FETCHERS.register(Topic.FRESH_RENDER)
    def fresh_render(self, _: Read, deadline: Deadline) -> Any:
        """How the compared revision really renders, as a diff against what Argo CD has cached for it."""
        revisions = self._app.revisions
        cached, fresh = self._render_both(revisions, abbreviated(revisions), deadline)
        again = fresh
        if self._app.is_templated and _differing(cached, fresh):
            again = self.render(abbreviated(revisions, shorter=True), deadline)
        changes = stable_changes(cached, fresh, [(fresh, again)], revisions)
        return {"objects": self._fields(changes, _only(is_resource, cached), _only(is_resource, fresh))}

    def _render_both(self, one: list[str], other: list[str], deadline: Deadline) -> tuple[Manifests, Manifests]:
        return _both(lambda: self.render(one, deadline), lambda: self.render(other, deadline))

    def _fields(self, changes: dict[Key, list[Path]], old: Manifests, new: Manifests) -> list[Json]:
        return [
            _names(key)
            | changes_of(
                live=old.get(key, Doc()),
                desired=new.get(key, Doc()),
                as_stored=Doc(),
                redactor=self._redactor,
                only=changes[key],
            )
            for key in [key for key in changes if key in old or key in new][:MOST_CHANGED_OBJECTS]
        ]

    def _diff(self, old: Manifests, new: Manifests) -> Json:
        keys = _differing(old, new)
        # Unhealthy objects come first, since the rest may be cut.
        unhealthy = {
            ref.key[1:] for ref, entry in self._app.resources.items() if entry.text("health.status") != "Healthy"
        }
        keys.sort(key=lambda key: (key not in unhealthy, key[0] not in ("apps", "batch", "argoproj.io")))
        objects = [
            _names(key)
            | changes_of(
                live=old.get(key, Doc()), desired=new.get(key, Doc()), as_stored=Doc(), redactor=self._redactor
            )
            for key in keys[:MOST_CHANGED_OBJECTS]
        ]
        return {"objects": objects, "total": len(keys)}

    def refresh_branches(self, deadline: Deadline) -> None:
        """Argo CD answers from its cached list of branches. `noCache` (since 3.2) renews that list.

        On a real revision it would also render again, and so could start a sync of a chart with random values.
        On one that does not exist it stops after the list.
        """
        sources = self._app.authored_sources
        first = next(iter(sources), Doc())
        # The first source's own revision is resolved, then those of its values files, and then it is rendered.
        refs = {f"${each.text('ref')}": position for position, each in enumerate(sources, 1) if each["ref"]}
        used = [refs[ref] for name in first.texts("helm.valueFiles") if (ref := name.partition("/")[0]) in refs]
        if not used and (not first or first["chart"] or first.text("repoURL").startswith("oci://")):
            return
        query: Query = {"revision": _NO_SUCH_REF}
        if self._app.doc["spec.sources"]:
            query = {"revisions": [_NO_SUCH_REF], "sourcePositions": used[-1:] or [1]}
        with suppress(RefusedError):
            self._get({**query, "noCache": True}, deadline)

    def remembered(self, revisions: Sequence[str], deadline: Deadline) -> Manifests:
        if (key := tuple(revisions)) not in self._memo:
            self._memo[key] = self.render([*revisions], deadline)
        return self._memo[key]

    def render(self, revisions: list[str], deadline: Deadline) -> Manifests:
        if (authored := self._app.authored_revisions(revisions)) is None:
            raise OutOfReachError("It uses the source hydrator, and Argo CD cannot show an earlier hydrated commit.")
        return self._by_key(self.as_authored(authored, deadline))

    def as_authored(self, revisions: list[str], deadline: Deadline) -> list[Doc]:
        """At revisions of the sources that people edit, and with any repeats."""
        query: Query = {"revision": revisions[0]} if revisions else {}
        # With `sources`, even of one item, Argo CD ignores `revision`.
        if revisions and (len(revisions) > 1 or self._app.doc["spec.sources"]):
            query = {"revisions": revisions, "sourcePositions": list(range(1, len(revisions) + 1))}
        return [embedded(item, "") for item in self._get(query, deadline).each("manifests")]

    def _by_key(self, manifests: list[Doc]) -> Manifests:
        without_namespace = {(ref.group, ref.kind) for ref in self._app.resources if not ref.namespace}
        return {self._key(manifest, without_namespace): manifest for manifest in manifests}

    def _key(self, manifest: Doc, without_namespace: set[tuple[str, str]]) -> Key:
        kind = manifest.text("apiVersion").rpartition("/")[0], manifest.text("kind")
        namespace = manifest.text("metadata.namespace") or self._app.destination_namespace
        name = manifest.text("metadata.name") or manifest.text("metadata.generateName")
        return *kind, "" if kind in without_namespace else namespace, name


def _names(key: Key) -> Json:
    return dict(zip(("group", "kind", "namespace", "name"), key, strict=True))


def _only(wanted: Callable[[Doc], bool], manifests: Manifests) -> Manifests:
    return {key: manifest for key, manifest in manifests.items() if wanted(manifest)}


def _both(one: Callable[[], Manifests], other: Callable[[], Manifests]) -> tuple[Manifests, Manifests]:
    with ThreadPoolExecutor(1, thread_name_prefix="render") as pool:
        first, second = pool.submit(one), other()
        return first.result(), second


def _differing(old: Manifests, new: Manifests) -> list[Key]:
    return sorted(key for key in old.keys() | new.keys() if old.get(key, Doc()).value != new.get(key, Doc()).value)
