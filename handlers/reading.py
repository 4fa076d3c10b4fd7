"""Reads an app as one reader may see it."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from diagnostics.child_apps import child_apps, without_children
from diagnostics.deadline import Deadline
from diagnostics.diagnosis import Diagnosis, Verdict
from diagnostics.instance import Instance, OpenApp
from diagnostics.instances import home_of
from diagnostics.snapshot import Snapshot
from diagnostics.views.facts import Facts
from handlers.access import Projects
from handlers.fixes.offers import plans_in, with_only
from handlers.learning import Learning
from handlers.snapshots import SnapshotCache
from handlers.store import Store
from handlers.visible_apps import only_visible

R = TypeVar("R")


class AppReader:
    def __init__(self, instance: Instance, store: Store, cache_seconds: float) -> None:
        self._instance = instance
        self._learning = Learning(store)
        self._snapshots = SnapshotCache(store, instance.cache_scope, cache_seconds)

    def read(
        self, app: OpenApp, plan: Callable[[Facts], R], visible: Projects, deadline: Deadline, *, fresh: bool = False
    ) -> tuple[Facts, R]:
        last_view: Facts | None = None

        @wraps(plan)
        def keeping_its_view(facts: Facts) -> R:
            nonlocal last_view
            last_view = facts
            return plan(facts)

        whole = self._snapshots.get(app, keeping_its_view, deadline, fresh=fresh, history=self._learning.history(app))
        shown = self._as_seen_by(visible, whole, Deadline(deadline.seconds))
        hides_children = shown is not whole
        # A large app's views take long to build again.
        facts = Facts(shown, None if hides_children else last_view)
        report = plan(facts)
        if hides_children and plans_in(report):
            report = with_only(report, plans_in(plan(Facts(whole))))
        if isinstance(report, Diagnosis) and report.verdict in (Verdict.HEALTHY, Verdict.INTERVENE):
            self._learning.note(app, healthy=report.verdict is Verdict.HEALTHY)
        return facts, report

    def _as_seen_by(self, visible: Projects, snapshot: Snapshot, deadline: Deadline) -> Snapshot:
        children = set() if visible.has_all_of(snapshot.app.instance) else child_apps(snapshot)
        if children:
            summaries = home_of(self._instance, snapshot.app).summaries(deadline)
            children -= {(each.app.namespace, each.app.name) for each in only_visible(summaries, visible)}
        return without_children(snapshot, children)
