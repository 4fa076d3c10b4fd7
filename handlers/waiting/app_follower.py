"""Reads one app again and again for `wait`, and remembers what need not be read each time."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError, RefusedError, SourceError
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Read, Reading, Topic
from diagnostics.rules.source.pushes import POLLING_PERIOD
from diagnostics.sources.instance import Instance, OpenApp, WritableInstance
from diagnostics.sources.multi_instance import home_of, members_of, survey
from diagnostics.text.words import code
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import SEAL
from diagnostics.waiting.arrival import parent_of
from diagnostics.waiting.model import Goal, Progress, Relation
from diagnostics.waiting.progress import Depth, progress_of
from diagnostics.waiting.sources import targets_of
from handlers.apps.finder import Finder, UnknownAppError, WhichAppError
from handlers.apps.names import read_name, split_instance

KEPT_SECONDS = 20
"""For how long a read of a branch, or one that failed, is not made again."""
_OF_REVISIONS = (Topic.RENDER_MATCH, Topic.COMMIT)
_OF_BRANCHES = (Topic.ANCESTRY, Topic.GENERATED_SPEC, Topic.PENDING_RENDER)
_HYDRATE = "argocd.argoproj.io/hydrate"
log = logging.getLogger(__name__)


class NoSuchAppError(ArgoWhyError):
    """The app does not exist, or not yet."""


class AppFollower:
    """One app and the revision that is awaited in it."""

    def __init__(
        self,
        instance: Instance,
        name: str,
        revision: str,
        *,
        refresh: bool,
        deadline: Callable[[], Deadline],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.id: AppId | None = None
        self._instance = instance
        self.name = name
        self.revision = revision
        self._goal = Goal(revision=revision)
        self._refresh = refresh
        self._deadline = deadline
        self._clock = clock
        self._has_asked = self._refreshed = False
        self._first: tuple[datetime, list[str], str] | None = None
        self._kept: dict[Read, tuple[Reading, float]] = {}
        self._kept_for: object = None

    def open(self) -> OpenApp:
        opened = self._instance.open(self.id, self._deadline()) if self.id else self._find()
        if opened is None:
            raise NoSuchAppError(f"The app {code(self.name, 80)} is gone, or I may no longer read it.")
        self.id = opened.id
        app = Application(opened.application)
        # A refresh that someone else has asked for may have begun before the push.
        if self._refresh and not app.skips_reconcile and (self._has_asked or not app.awaits_refresh):
            self._ask_for_a_refresh(opened)
            return self.open()
        return opened

    def progress(self, opened: OpenApp, depth: Depth) -> Progress:
        app, now = Application(opened.application), self._clock()
        if (target := (app.uid, app.revisions, app.doc.text(SEAL), app.hydration.message)) != self._kept_for:
            self._kept, self._kept_for = {}, target
        self._kept = {read: kept for read, kept in self._kept.items() if now < kept[1]}
        recalled = [reading for reading, _ in self._kept.values()]

        def plan(facts: Facts) -> Progress:
            return progress_of(facts.recalling(recalled), self._goal_in(facts), depth)

        snapshot = opened.collect(plan, self._deadline())
        self._kept |= {each.read: (each, until) for each in snapshot.readings if (until := self._kept_until(each))}
        progress = plan(Facts(snapshot))
        if progress.arrival.match is Relation.NEWEST and not self._goal.reached:
            self._goal = self._goal.but(reached=progress.arrival)
        return progress

    def _kept_until(self, reading: Reading) -> float:
        if reading.read.topic not in (*_OF_REVISIONS, *_OF_BRANCHES):
            return 0
        is_final = reading.read.topic in _OF_REVISIONS and reading.seen and "error" not in reading.data
        return float("inf") if is_final else self._clock() + KEPT_SECONDS

    def _goal_in(self, facts: Facts) -> Goal:
        app = facts.app
        began, targets, seal = self._first = self._first or (facts.now, targets_of(app), app.doc.text(SEAL))
        is_looking = app.awaits_refresh or app.hydration.running or _HYDRATE in app.doc.mapping("metadata.annotations")
        # Argo CD answers a poll from a list of branches that may be a whole period old.
        has_polled = bool(app.reconciled and app.reconciled > began + POLLING_PERIOD)
        return self._goal.but(
            looked=(self._refreshed or has_polled) and not is_looking,
            moved=targets != targets_of(app),
            edited=seal != app.doc.text(SEAL),
            waited=facts.now - began,
        )

    def _find(self) -> OpenApp:
        """Only by its own name: a workload of that name may belong to another app, whose health says nothing."""
        members = [member.name for member in members_of(self._instance)]
        name = read_name(split_instance(self.name, members)[1])
        absent = NoSuchAppError(f"I find no app named {code(name.name, 80)}.", "Check its name in Argo CD.")
        try:
            opened = Finder(self._instance).find(self.name, self._deadline())
        except SourceError:
            raise
        except ArgoWhyError as error:
            is_ambiguous = isinstance(error, WhichAppError) and not isinstance(error, UnknownAppError)
            if not name.could_be_an_app or (is_ambiguous and name.name in _names_in(error)):
                raise
            if self._one_does_not_answer():
                raise SourceError(error.cause) from error
            raise absent if is_ambiguous else _as_absent(error) from error
        if opened.id.name != name.name:
            raise NoSuchAppError(absent.cause, f"A workload of that name belongs to the app {code(opened.id.label)}.")
        return opened

    def _one_does_not_answer(self) -> bool:
        """Of several Argo CDs. It may be the one that has the app."""
        members, deadline = members_of(self._instance), self._deadline()
        return len(members) > 1 and bool(survey(members, lambda member: member.app_ids(deadline), deadline).missed)

    def _ask_for_a_refresh(self, opened: OpenApp) -> None:
        """The parent first, since it may change the app itself."""
        if parent := parent_of(Facts(opened.collect(parent_of, self._deadline()))):
            with suppress(SourceError):
                self._refresh_app(parent.snapshot.app, parent.app)
        # Argo CD holds the call open until it has compared. A request that timed out is still on the Application.
        self._has_asked = True
        try:
            if not (app := Application(opened.application)).awaits_refresh:
                self._refresh_app(opened.id, app)
            self._refreshed = True
        except RefusedError as error:
            # As for an app whose project is gone, which only a diagnosis will explain.
            log.warning("I go on without a refresh. %s", error)
        self._refresh = False

    def _refresh_app(self, app_id: AppId, app: Application) -> None:
        if not isinstance(home := home_of(self._instance, app_id), WritableInstance):
            raise ArgoWhyError("This Argo CD cannot be refreshed.", "Leave out `--refresh`.")
        home.controls(app_id, app.project).application(refresh="normal")


def _names_in(error: ArgoWhyError) -> list[str]:
    return [app.name for app in error.choices] if isinstance(error, WhichAppError) else []


def _as_absent(error: ArgoWhyError) -> NoSuchAppError:
    alike = _names_in(error)
    return NoSuchAppError(error.cause, f"Did you mean {code(alike[0])}?" if alike else error.remedy)
