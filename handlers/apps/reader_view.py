"""A snapshot as one reader may see it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from diagnostics.analysis.hidden_apps import AppName, named_apps, without_apps
from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Snapshot
from diagnostics.sources.collector import Plan
from diagnostics.sources.instance import Instance, OpenApp
from diagnostics.sources.multi_instance import home_of
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from handlers.apps.visibility import is_visible
from handlers.teams import Projects

_MOST_OPENED = 3
"""A few apps are quicker to read one by one than a large fleet's list."""


class ReaderView:
    """Hides other apps from one reader, for one answer. It looks up each other app once."""

    def __init__(self, instance: Instance, app: OpenApp, visible: Projects, seconds: float) -> None:
        self._home = home_of(instance, app.id)
        self._visible = visible
        self._seconds = seconds
        self._sees_all = visible.has_all_of(app.id.instance)
        self._may_see: dict[AppName, bool] = {}
        self._own_reads = not self._sees_all and _has_relatives(Application(app.application))

    @property
    def audience(self) -> str:
        """Readers with the same one need the same reads."""
        return self._visible.key if self._own_reads else ""

    def of(self, snapshot: Snapshot) -> Snapshot:
        """The same object when nothing in it is hidden."""
        others = set() if self._sees_all else named_apps(snapshot)
        if unknown := others - self._may_see.keys():
            self._may_see = dict.fromkeys(unknown, False) | self._may_see | self._looked_up(unknown)
        return without_apps(snapshot, {app for app in others if not self._may_see[app]})

    def ask_for_its_reads(self, facts: Facts, plan: Plan) -> None:
        """Rules read other things once an app is hidden. A gap there would betray that the hidden app is at fault."""
        if self._own_reads and (shown := self.of(facts.snapshot)) is not facts.snapshot:
            view = Facts(shown)
            plan(view)
            for read in view.wanted:
                if read.app and (about := view.of(read.app)) is not view:
                    facts.related(read.app, about.snapshot.application)
                facts.look(read)

    def _looked_up(self, apps: set[AppName]) -> dict[AppName, bool]:
        """One that cannot be read is not shown."""
        deadline = Deadline(self._seconds)

        def is_shown(app: AppId) -> bool:
            with suppress(SourceError):
                opened = self._home.open(app, deadline)
                return opened is not None and is_visible(opened, self._visible)
            return False

        if len(apps) > _MOST_OPENED:
            shown = {each.app: self._visible.shows(each) for each in self._home.summaries(deadline)}
        else:
            ids = [AppId(instance=self._home.name, namespace=namespace, name=name) for namespace, name in apps]
            with ThreadPoolExecutor(_MOST_OPENED, thread_name_prefix="visibility") as pool:
                shown = dict(zip(ids, pool.map(is_shown, ids), strict=True))
        return {(app.namespace, app.name): may_see for app, may_see in shown.items()}


def _has_relatives(app: Application) -> bool:
    """Whether the rules may look into other apps on its behalf."""
    return bool(app.application_set) or any(ref.is_app or ref.kind == "ApplicationSet" for ref in app.resources)
