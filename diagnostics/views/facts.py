"""A snapshot as rules see it."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar, cast

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId, ObjectRef
from diagnostics.model.snapshot import History, Outcome, Read, Reading, Snapshot, Topic
from diagnostics.views.application import Application
from diagnostics.views.event import Event, newest_first
from diagnostics.views.tree import Tree

T = TypeVar("T")
TREE = Read(topic=Topic.TREE)
APP_EVENTS = Read(topic=Topic.APP_EVENTS)


class Facts:
    """A view of a snapshot, which looks things up and notes what was asked for.

    That note is how a rule states its next reads: the collector runs the rules, reads whatever they asked for
    and did not get, and runs them again. What they still lack at the end is reported as unseen.
    """

    def __init__(self, snapshot: Snapshot, earlier: "Facts | None" = None) -> None:
        """`earlier` is a view of the same snapshot when it had fewer readings. What has not changed is not rebuilt."""
        self.snapshot = snapshot
        self.now = snapshot.taken_at
        self.app: Application = earlier.app if earlier else Application(snapshot.application)
        self._trees: dict[Read, Tree] = earlier._trees if earlier else {}
        self.asked: dict[Read, Reading] = {}
        self.needed: set[Read] = set()
        """Those that were asked for other than `optionally`."""
        self._optional_scopes: list[set[Read]] = []
        self._detail_scopes: list[None] = []
        self._decisive: set[Read] = set()
        self.reads_ahead = False
        """Set by a plan that runs the rules for someone who waits: what they will probably ask for is sent for too."""
        self.left_out: list[str] = []
        """What the rules chose not to read, to keep the number of reads bounded."""
        self.broken_rules: list[str] = []
        self.lineage: tuple[AppId, ...] = (snapshot.app,)
        """The apps through which this one was reached, and then itself."""
        self._related: dict[AppId, Facts] = {snapshot.app: self}
        self._readings = {reading.read: reading for reading in snapshot.readings}
        self._derived: dict[object, Any] = {}

    @property
    def wanted(self) -> list[Read]:
        return [read for read in self.asked if read not in self._readings]

    @property
    def lacks_only_details(self) -> bool:
        """Whether no read that is still wanted can change the causes."""
        return self._decisive <= self._readings.keys()

    def knowing(self, history: History | None) -> "Facts":
        """Adds what the bot has learned to the snapshot. It comes before any look-up."""
        self.snapshot = self.snapshot.but(history=history)
        return self

    def recalling(self, readings: Iterable[Reading]) -> "Facts":
        """Adds readings of an earlier snapshot, which are then not made again. It comes before any look-up."""
        self._readings = {reading.read: reading for reading in readings} | self._readings
        return self

    def related(self, app: AppId, application: Json) -> "Facts":
        """Another app in the same snapshot. What is asked about it is noted here too."""
        other = copy.copy(self)
        other.snapshot = self.snapshot.but(app=app, application=application, history=None)
        other.app, other.lineage, other._derived = Application(application), (*self.lineage, app), {}
        self._related.setdefault(app, other)
        return other

    def of(self, app: AppId | None) -> "Facts":
        return self._related.get(app, self) if app else self

    def look(self, read: Read) -> Reading:
        if len(self.lineage) > 1 and read.app is None:
            read = read.but(app=self.snapshot.app)
        if read not in self.asked:
            self.asked[read] = self._readings.get(read) or Reading(read=read, outcome=Outcome.NOT_ASKED)
        for scope in self._optional_scopes or [self.needed]:
            scope.add(read)
        if not self._detail_scopes:
            self._decisive.add(read)
        return self.asked[read]

    @contextmanager
    def optionally(self) -> Iterator[set[Read]]:
        """For a check beyond Argo CD's status, without which the verdict still stands. Gives what it asks for."""
        self._optional_scopes.append(set())
        try:
            yield self._optional_scopes[-1]
        finally:
            self._optional_scopes.pop()

    @contextmanager
    def for_details(self) -> Iterator[None]:
        """For what only adds to causes that have been found, such as the deploy to blame or a fix."""
        self._detail_scopes.append(None)
        try:
            yield
        finally:
            self._detail_scopes.pop()

    def doc(self, read: Read) -> Doc:
        return Doc(self.look(read).data)

    def derived(self, derive: Callable[["Facts"], T]) -> T:
        """`derive(self)`, worked out once however many rules use it."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(T, self._derived[derive])

    def has_derived(self, derive: Callable[["Facts"], object]) -> bool:
        return derive in self._derived

    @property
    def tree(self) -> Tree:
        return self.derived(Facts._tree)

    def _tree(self) -> Tree:
        reading = self.look(TREE)
        if not reading.seen:
            return Tree(self.app.cluster, Doc(reading.data))
        if reading.read not in self._trees:
            self._trees[reading.read] = Tree(self.app.cluster, Doc(reading.data))
        return self._trees[reading.read]

    def live(self, ref: ObjectRef) -> Doc:
        """An object of the app's tree."""
        return self.doc(Read(topic=Topic.OBJECT, target=ref))

    def events(self, ref: ObjectRef) -> list[Event]:
        return newest_first(self.doc(Read(topic=Topic.EVENTS, target=ref)), ref.uid)

    def log(self, pod: ObjectRef, container: str, *, previous: bool) -> Doc:
        """`lines`, and `cut`: whether there was more."""
        return self.doc(Read(topic=Topic.LOG, target=pod, container=container, previous=previous))

    def managed(self, selector: ObjectRef) -> list[Doc]:
        """The app's objects of one kind and namespace, as Git declares them."""
        return self.doc(Read(topic=Topic.MANAGED, target=selector)).each()

    def in_cluster(self, ref: ObjectRef, labels: str = "") -> Reading:
        """An object outside the app, or without a name a list of them, through Kubernetes."""
        return self.look(Read(topic=Topic.CLUSTER, target=ref, matching=labels))

    def listed(self, ref: ObjectRef, labels: str = "") -> list[Doc]:
        return Doc(self.in_cluster(ref, labels).data).each("items")

    def anywhere(self, ref: ObjectRef) -> Reading:
        """Through Argo CD where the object is in the app's tree, and otherwise through Kubernetes."""
        node = self.tree.find(ref)
        if node and node.ref.uid:
            return self.look(Read(topic=Topic.OBJECT, target=node.ref))
        return self.in_cluster(ref.but(uid=""))

    def events_anywhere(self, ref: ObjectRef, uid: str) -> list[Event]:
        node = self.tree.find(ref)
        if node and node.ref.uid:
            return self.events(node.ref)
        target = ref.but(uid=uid)
        return newest_first(self.doc(Read(topic=Topic.CLUSTER_EVENTS, target=target)), uid)

    def transitions(self, aspect: str) -> list[tuple[datetime, str]]:
        """When the app's `sync` or `health` status changed, and to what; oldest first. Events last about an hour."""
        return [
            (event.time("lastTimestamp") or self.now, event.text("message").partition("-> ")[2])
            for event in self.doc(APP_EVENTS).each()
            if event.text("message").startswith(f"Updated {aspect} status")
        ]
