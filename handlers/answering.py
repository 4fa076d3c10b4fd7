"""The use case of a question: check who asks, find the app, read it, answer."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from diagnostics.child_apps import child_apps, without_children
from diagnostics.collector import Plan
from diagnostics.deadline import Deadline
from diagnostics.diagnosis import Diagnosis, Verdict
from diagnostics.engine import diagnose, explain
from diagnostics.errors import ArgoWhyError, InputError
from diagnostics.identity import AppId
from diagnostics.instance import Instance, OpenApp
from diagnostics.reports.diff import report_diff
from diagnostics.reports.fixes import report_fixes
from diagnostics.reports.history import report_history
from diagnostics.snapshot import Snapshot
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from handlers.access import NOT_A_MEMBER, AccessPolicy, Asker, Grant, Projects
from handlers.app_names import PastedName, read_name
from handlers.cache import Cache
from handlers.finder import Finder, WhichAppError
from handlers.fixes.audit_report import AuditReport, report_audit
from handlers.fixes.offers import REDIS_IS_DOWN, Offer, Offers, plans_in, with_only
from handlers.fleet_status import fleet_status, with_causes
from handlers.learning import Learning
from handlers.questions import Question, Verb, parse
from handlers.replies import Answer, Notifier, Problem, Report
from handlers.snapshots import SnapshotCache
from handlers.store import Store

PLANS: dict[Verb, Callable[[Facts], Report]] = {
    Verb.WHY: explain,
    Verb.DIFF: report_diff,
    Verb.HISTORY: report_history,
    Verb.FIX: report_fixes,
}
_UNCACHED = "Redis is down, so answers are not cached. Tell whoever runs me."
_NAMES_PEOPLE = "It names people, and a post would notify them all."
_FIX_DEADLINES = 3
"""`fix` reads far more than `why`, and may have to wait for the render of an old revision."""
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
        offers: Offers | None = None,
    ) -> None:
        self._instance = instance
        self._policy = policy
        self._store = store
        self._offers = offers
        self._learning = Learning(store)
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
        deadline = Deadline(self._deadline_seconds * (_FIX_DEADLINES if question.verb is Verb.FIX else 1))
        report: Report
        if question.verb is Verb.AUDIT:
            report = self._audit(question, grant, deadline)
            return Answer(report=report, question=question, privacy_reason="" if request.share else _NAMES_PEOPLE)
        if question.verb is Verb.STATUS:
            report, for_channel = self._about_fleet(question, grant, deadline, fresh=request.fresh)
        else:
            report, question, for_channel = self._about_app(question, grant, deadline, fresh=request.fresh)
        return Answer(
            report=report,
            question=question,
            privacy_reason="" if for_channel or request.share else grant.privacy_reason,
            remarks=(_UNCACHED,) if self._store.down else (),
            offers=self._offered(report, request.asker, grant),
        )

    def _offered(self, report: Report, asker: Asker, grant: Grant) -> tuple[Offer, ...]:
        plans = plans_in(report)
        if self._offers is None:
            return tuple(map(Offer, plans))
        unheard = (
            "I am not in this channel, so I could not report back." if grant.privacy_reason == NOT_A_MEMBER else ""
        )
        return self._offers.make(plans, asker, REDIS_IS_DOWN if self._store.down else unheard)

    def _audit(self, question: Question, grant: Grant, deadline: Deadline) -> AuditReport:
        if self._offers is None:
            raise InputError("No fix can run here, so there is no audit log.")
        name = read_name(question.subject) if question.subject else None
        # By its name first, since the app may have been deleted.
        report = report_audit(self._offers.audit, name, grant.to_asker)
        if name and not report.stories:
            app = self._finder.find(question.subject, deadline, grant.to_asker).id
            return report_audit(self._offers.audit, PastedName(app.name, app.namespace), grant.to_asker)
        return report

    def _about_fleet(self, question: Question, grant: Grant, deadline: Deadline, *, fresh: bool) -> tuple[Report, bool]:
        report, for_channel = fleet_status(self._instance, question.subject, grant, deadline)
        visible = grant.to_channel if for_channel else grant.to_asker
        patience = Deadline(deadline.remaining / 2)

        def diagnose_one(app_id: AppId) -> Diagnosis | None:
            app = self._instance.open(app_id, deadline)
            if app is None:
                return None
            return diagnose(self._as_seen_by(visible, self._snapshot(app, explain, deadline, fresh=fresh)))

        return with_causes(report, diagnose_one, patience), for_channel

    def _about_app(
        self, question: Question, grant: Grant, deadline: Deadline, *, fresh: bool
    ) -> tuple[Report, Question, bool]:
        app = self._finder.find(question.subject, deadline, grant.to_asker)
        for_channel = Application(app.application).project in grant.to_channel
        plan = PLANS[question.verb]
        whole = self._snapshot(app, plan, deadline, fresh=fresh)
        snapshot = self._as_seen_by(grant.to_channel if for_channel else grant.to_asker, whole)
        report = plan(Facts(snapshot))
        if snapshot is not whole and plans_in(report):
            report = with_only(report, plans_in(plan(Facts(whole))))
        if isinstance(report, Diagnosis) and report.verdict in (Verdict.HEALTHY, Verdict.INTERVENE):
            self._learning.note(app, healthy=report.verdict is Verdict.HEALTHY)
        return report, Question(verb=question.verb, subject=app.id.qualified), for_channel

    def _snapshot(self, app: OpenApp, plan: Plan, deadline: Deadline, *, fresh: bool) -> Snapshot:
        return self._snapshots.get(app, plan, deadline, fresh=fresh, history=self._learning.history(app))

    def _as_seen_by(self, visible: Projects, snapshot: Snapshot) -> Snapshot:
        children = set() if visible.is_everything else child_apps(snapshot)
        if children:
            summaries = self._instance.summaries(Deadline(self._deadline_seconds))
            children -= {(each.app.namespace, each.app.name) for each in summaries if each.project in visible}
        return without_children(snapshot, children)

    def _app_ids(self, deadline: Deadline) -> list[AppId]:
        key = f"names:{self._instance.name}:{self._instance.cache_scope}"
        return self._names.get(key, lambda: self._instance.app_ids(deadline), deadline)
