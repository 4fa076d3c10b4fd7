"""The use case of a question: check who asks, find the app, read it, answer."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from diagnostics.child_apps import child_apps, without_children
from diagnostics.deadline import Deadline
from diagnostics.diagnosis import Diagnosis
from diagnostics.engine import diagnose, explain
from diagnostics.errors import ArgoWhyError
from diagnostics.identity import AppId
from diagnostics.instance import Instance
from diagnostics.reports.diff import report_diff
from diagnostics.reports.history import report_history
from diagnostics.snapshot import Snapshot
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from handlers.access import AccessPolicy, Asker, Grant, Projects
from handlers.cache import Cache
from handlers.finder import Finder, WhichAppError
from handlers.fleet_status import fleet_status, with_causes
from handlers.questions import Question, Verb, parse
from handlers.replies import Answer, Notifier, Problem, Report
from handlers.snapshots import SnapshotCache
from handlers.store import Store

PLANS: dict[Verb, Callable[[Facts], Report]] = {Verb.WHY: explain, Verb.DIFF: report_diff, Verb.HISTORY: report_history}
_UNCACHED = "Redis is down, so answers are not cached. Tell whoever runs me."
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    asker: Asker
    text: str
    fresh: bool = False
    """Bypass the cache."""
    share: bool = False
    """The asker chose to show the channel what only they may see."""


class Answerer:
    def __init__(
        self,
        instance: Instance,
        policy: AccessPolicy,
        store: Store,
        *,
        deadline_seconds: float = 5.0,
        cache_seconds: float = 15.0,
    ) -> None:
        self._instance = instance
        self._policy = policy
        self._store = store
        self._deadline_seconds = deadline_seconds
        self._snapshots = SnapshotCache(store, instance.cache_scope, cache_seconds)
        self._names = Cache(store, list[AppId], lambda _: cache_seconds)
        self._finder = Finder(instance, self._app_ids)

    def handle(self, request: Request, notifier: Notifier) -> None:
        """Always says something."""
        question = Question(verb=Verb.HELP)
        try:
            self._policy.check_workspace(request.asker)
            question = parse(request.text)
            if question.verb is Verb.HELP:
                notifier.help()
            else:
                notifier.answer(self._answer(question, request))
        except ArgoWhyError as error:
            choices = tuple(error.choices) if isinstance(error, WhichAppError) else ()
            notifier.problem(Problem(cause=error.cause, remedy=error.remedy, verb=question.verb, choices=choices))
        except Exception:
            log.exception("Could not answer a `%s` question", question.verb)
            remedy = "Try again, and tell whoever runs me: my log has the details."
            notifier.problem(Problem(cause="Something broke inside me, so I have no answer.", remedy=remedy))

    def _answer(self, question: Question, request: Request) -> Answer:
        grant = self._policy.grant(request.asker)
        deadline = Deadline(self._deadline_seconds)
        report: Report
        if question.verb is Verb.STATUS:
            report, for_channel = self._about_fleet(question, grant, deadline, fresh=request.fresh)
        else:
            report, question, for_channel = self._about_app(question, grant, deadline, fresh=request.fresh)
        return Answer(
            report=report,
            question=question,
            privacy_reason="" if for_channel or request.share else grant.privacy_reason,
            remarks=(_UNCACHED,) if self._store.down else (),
        )

    def _about_fleet(self, question: Question, grant: Grant, deadline: Deadline, *, fresh: bool) -> tuple[Report, bool]:
        report, for_channel = fleet_status(self._instance, question.subject, grant, deadline)
        visible = grant.to_channel if for_channel else grant.to_asker
        patience = Deadline(deadline.remaining / 2)

        def diagnose_one(app_id: AppId) -> Diagnosis | None:
            app = self._instance.open(app_id, deadline)
            if app is None:
                return None
            return diagnose(self._as_seen_by(visible, self._snapshots.get(app, explain, deadline, fresh=fresh)))

        return with_causes(report, diagnose_one, patience), for_channel

    def _about_app(
        self, question: Question, grant: Grant, deadline: Deadline, *, fresh: bool
    ) -> tuple[Report, Question, bool]:
        app = self._finder.find(question.subject, deadline, grant.to_asker)
        for_channel = Application(app.application).project in grant.to_channel
        plan = PLANS[question.verb]
        snapshot = self._snapshots.get(app, plan, deadline, fresh=fresh)
        snapshot = self._as_seen_by(grant.to_channel if for_channel else grant.to_asker, snapshot)
        return plan(Facts(snapshot)), Question(verb=question.verb, subject=app.id.qualified), for_channel

    def _as_seen_by(self, visible: Projects, snapshot: Snapshot) -> Snapshot:
        children = set() if visible.is_everything else child_apps(snapshot)
        if children:
            summaries = self._instance.summaries(Deadline(self._deadline_seconds))
            children -= {(each.app.namespace, each.app.name) for each in summaries if each.project in visible}
        return without_children(snapshot, children)

    def _app_ids(self, deadline: Deadline) -> list[AppId]:
        key = f"names:{self._instance.name}:{self._instance.cache_scope}"
        return self._names.get(key, lambda: self._instance.app_ids(deadline), deadline)
