"""One object of a revision that has not been synced."""

from functools import cached_property

from diagnostics.model.doc import Doc
from diagnostics.model.kubernetes_kinds import is_built_in
from diagnostics.rules.order.waves import SyncOrder, turn_of_hook
from diagnostics.views.application import Application
from diagnostics.views.references import object_ref
from diagnostics.views.templates import pod_template

_OPTIONS = "argocd.argoproj.io/sync-options"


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
        self.template = pod_template(self.doc)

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
    def is_applied_server_side(self) -> bool:
        return self.has_option("ServerSideApply=true") and not self.has_option("ServerSideApply=false")

    def has_option(self, option: str) -> bool:
        """Its own, or the app's."""
        own = f"{self.annotations.get(_OPTIONS, '')},{self.entry.text('liveOptions')}"
        return self._app.has_option(option) or option in map(str.strip, own.split(","))

    def changes_at(self, *starts: str) -> bool:
        """Whether an update changes one of these fields, which are named without list items."""
        return any(f"{place}.".startswith(f"{start}.") for place in self.entry.texts("places") for start in starts)

    @cached_property
    def turn(self) -> SyncOrder:
        if self.action == "hook":
            return turn_of_hook(self.annotations)
        return turn_of_hook(self.annotations | {"argocd.argoproj.io/hook": "Sync"})

    @property
    def runs_only_on_failure(self) -> bool:
        return self.annotations.get("argocd.argoproj.io/hook") == "SyncFail"
