"""One object of a revision that has not been synced."""

import re
from functools import cached_property

from diagnostics.model.doc import Doc
from diagnostics.model.kubernetes_kinds import is_built_in
from diagnostics.rules.order.waves import SyncOrder, turn_of_hook
from diagnostics.views.application import Application
from diagnostics.views.references import object_ref
from diagnostics.views.templates import pod_template

_OPTIONS = "argocd.argoproj.io/sync-options"
_STEP = re.compile(r"[A-Za-z][\w-]*")
_NO_STEP = re.compile(r"select\([^|]*\)|~1")


class Manifest:
    """A view of one object, and of what a sync would do with it. One that is pruned has the live object as `doc`."""

    def __init__(self, app: Application, entry: Doc) -> None:
        self._app = app
        self.entry = entry
        self.ref = object_ref(app.cluster, entry)
        self.doc = entry["manifest"]
        self.action = entry.text("action")
        """create, update, same, prune or hook."""
        self.annotations = entry.mapping("annotations")
        self.template = Doc() if self.is_partial else pod_template(self.doc)

    @property
    def is_applied(self) -> bool:
        return self.action in ("create", "update", "hook")

    @property
    def is_custom(self) -> bool:
        return not is_built_in(self.ref.group)

    @property
    def is_made_anew(self) -> bool:
        """With `Force`, a sync deletes what it cannot update."""
        return self.action in ("create", "hook") or (self.action == "update" and self.has_option("Force=true"))

    @property
    def is_always_made_anew(self) -> bool:
        """`Force` alone first tries an ordinary update."""
        return self.is_made_anew and (self.action != "update" or self.has_option("Replace=true"))

    @property
    def is_partial(self) -> bool:
        """Some fields for a workload that exists, which server-side apply merges into it."""
        return self.ref.group == "apps" and not self.doc["spec.selector"] and self.is_applied_server_side

    @property
    def is_applied_server_side(self) -> bool:
        return self.has_option("ServerSideApply=true") and not self.has_option("ServerSideApply=false")

    def has_option(self, option: str) -> bool:
        """Its own, or the app's."""
        own = f"{self.annotations.get(_OPTIONS, '')},{self.entry.text('liveOptions')}"
        return self._app.has_option(option) or option in map(str.strip, own.split(","))

    def changes_at(self, *starts: str) -> bool:
        """Whether an update changes one of these fields, which are named without list items."""
        return any(f"{place}.".startswith(f"{start}.") for place in self.entry.texts("places") for start in starts)

    def may_be_ignored_at(self, place: str) -> bool:
        """By the app's `ignoreDifferences`. The field is named without list items."""
        entries, steps = self._app.ignore_entries(self.ref), _STEP.findall(place)
        rules = (rule for each in entries for rule in (*each.texts("jsonPointers"), *each.texts("jqPathExpressions")))
        starts = (_STEP.findall(_NO_STEP.sub(" ", rule)) for rule in rules)
        return any(each["managedFieldsManagers"] for each in entries) or any(steps[: len(e)] == e for e in starts)

    @cached_property
    def turn(self) -> SyncOrder:
        if self.action == "hook":
            return turn_of_hook(self.annotations)
        return turn_of_hook(self.annotations | {"argocd.argoproj.io/hook": "Sync"})

    @property
    def runs_only_on_failure(self) -> bool:
        return self.annotations.get("argocd.argoproj.io/hook") == "SyncFail"
