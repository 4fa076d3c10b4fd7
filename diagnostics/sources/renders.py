"""Reads that have Argo CD render an app's source at some revision."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.errors import RefusedError
from diagnostics.redaction.redactor import Redactor
from diagnostics.snapshot import Read
from diagnostics.sources.argocd_client import Query, embedded
from diagnostics.sources.changes import changes_of
from diagnostics.sources.trimming import pick, sync_options
from diagnostics.views.application import Application
from diagnostics.views.doc import Doc

MOST_CHANGED_OBJECTS = 50
_NO_SUCH_REF = "refs/argo-why/list-the-branches-anew"

Manifests = dict[tuple[str, str, str, str], Doc]
"""By group, kind, namespace and name."""


class Renders:
    def __init__(self, get: Callable[[Query, Deadline], Doc], app: Application, redactor: Redactor) -> None:
        self._get = get
        self._app = app
        self._redactor = redactor

    def hooks(self, _: Read, deadline: Deadline) -> Any:
        """Those of the revision being synced. Argo CD lists one nowhere else until it has been created."""
        hooks = []
        for manifest in self._render(self._app.operation.revisions, deadline).values():
            annotations = manifest.mapping("metadata.annotations")
            order = {key: value for key, value in annotations.items() if "/hook" in key or key.endswith("/sync-wave")}
            if any(key.endswith("/hook") for key in order):
                names = pick(manifest["metadata"], ("namespace", "name"))
                hooks.append(names | {"kind": manifest.text("kind"), "order": order})
        return self._redactor.field(hooks, "", ())

    def unseen_change(self, _: Read, deadline: Deadline) -> Any:
        """Which objects differ between the revision that Argo CD knows and the one that the source holds now."""

        def latest() -> Manifests:
            self._list_branches_anew(deadline)
            return self._render([], deadline)

        known, now = _both(lambda: self._render(self._app.revisions, deadline), latest)
        if _differing(known, now):
            # Two first renders of one revision can race, and differ in a random value. Its cache now holds only one.
            known, now = _both(lambda: self._render(self._app.revisions, deadline), lambda: self._render([], deadline))
        return [f"{kind}/{name}" for _, kind, _, name in _differing(known, now)]

    def change(self, read: Read, deadline: Deadline) -> Any:
        """What differs between two revisions, in the form of a diff."""
        old, new = _both(lambda: self._render([*read.before], deadline), lambda: self._render([*read.after], deadline))
        keys = _differing(old, new)
        # Those that the app has trouble with come first, since the rest may be cut.
        ailing = {ref.key[1:] for ref, entry in self._app.resources.items() if entry.text("health.status") != "Healthy"}
        keys.sort(key=lambda key: (key not in ailing, key[0] not in ("apps", "batch", "argoproj.io")))
        objects = [
            dict(zip(("group", "kind", "namespace", "name"), key, strict=True))
            | changes_of(
                live=old.get(key, Doc()), desired=new.get(key, Doc()), as_stored=Doc(), redactor=self._redactor
            )
            for key in keys[:MOST_CHANGED_OBJECTS]
        ]
        options = self._redactor.field(sync_options([*old.items(), *new.items()]), "", ())
        return {"objects": objects, "total": len(keys), "options": options}

    def _list_branches_anew(self, deadline: Deadline) -> None:
        """Argo CD answers from its cached list of branches. `noCache` (since 3.2) renews that list.

        On a real revision it would also render anew, and so could start a sync of a chart with random values.
        On one that does not exist it stops after the list.
        """
        several = len(self._app.sources) > 1
        query: Query = {"revisions": [_NO_SUCH_REF], "sourcePositions": [1]} if several else {"revision": _NO_SUCH_REF}
        first = next(iter(self._app.sources), Doc())
        if first["path"] and not first["chart"] and not first.text("repoURL").startswith("oci://"):
            with suppress(RefusedError):
                self._get({**query, "noCache": True}, deadline)

    def _render(self, revisions: list[str], deadline: Deadline) -> Manifests:
        query: Query = {"revision": revisions[0]} if len(revisions) == 1 else {}
        if len(revisions) > 1:
            query = {"revisions": revisions, "sourcePositions": list(range(1, len(revisions) + 1))}
        manifests = (embedded(item, "") for item in self._get(query, deadline).each("manifests"))
        without_namespace = {(ref.group, ref.kind) for ref in self._app.resources if not ref.namespace}
        return {self._key(manifest, without_namespace): manifest for manifest in manifests}

    def _key(self, manifest: Doc, without_namespace: set[tuple[str, str]]) -> tuple[str, str, str, str]:
        kind = manifest.text("apiVersion").rpartition("/")[0], manifest.text("kind")
        namespace = manifest.text("metadata.namespace") or self._app.destination_namespace
        name = manifest.text("metadata.name") or manifest.text("metadata.generateName")
        return *kind, "" if kind in without_namespace else namespace, name


def _both(one: Callable[[], Manifests], other: Callable[[], Manifests]) -> tuple[Manifests, Manifests]:
    with ThreadPoolExecutor(1, thread_name_prefix="render") as pool:
        first, second = pool.submit(one), other()
        return first.result(), second


def _differing(old: Manifests, new: Manifests) -> list[tuple[str, str, str, str]]:
    return sorted(key for key in old.keys() | new.keys() if old.get(key, Doc()).value != new.get(key, Doc()).value)
