"""What all commands about one app share: finding it, access, the cache, its steps, and buttons for fixes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVarTuple

from diagnostics.analysis.unseen import pending_reads
from diagnostics.fixes.plan import FixPlan
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.reports.blamed_commits import blamed_commits
from diagnostics.views.facts import Facts
from handlers.access import NOT_A_MEMBER
from handlers.apps.reader import InProgress
from handlers.apps.visibility import is_visible
from handlers.commands.arguments import one_app
from handlers.commands.command import Command, Invocation, Reply
from handlers.commands.replies import Answer
from handlers.commands.reports import Report
from handlers.concurrency.second_steps import AnswerStep
from handlers.incidents.question_threads import ThreadTarget
from handlers.incidents.thread_topics import TopicApp
from handlers.language.cues import Cues
from handlers.proposals.offers import REDIS_IS_DOWN, Offer, plans_in

_NOT_IN_CHANNEL = "I am not in this channel, so I could not report back."
_Arguments = TypeVarTuple("_Arguments")


def app_command(
    *,
    word: str,
    help: str,
    manual: str,
    plan: Callable[[Facts], Report],
    deadline_factor: int = 1,
    resembles_app_names: bool = False,
    cues: Cues | None = None,
) -> Command:
    """Declares `/argo WORD APP`. The name of `plan` is part of the cache key, so no other plan may have it."""
    return Command(
        word=word,
        arguments="APP",
        help=help,
        manual=manual,
        parse=one_app,
        answer=partial(answer_about_app, plan),
        plan=plan,
        deadline_factor=deadline_factor,
        resembles_app_names=resembles_app_names,
        cues=cues or Cues(),
    )


def plan_with(report: Callable[[Facts, *_Arguments], Report], *arguments: *_Arguments) -> Callable[[Facts], Report]:
    """Snapshots are shared by their plan's name, so this one's holds its arguments."""

    def plan(facts: Facts) -> Report:
        return report(facts, *arguments)

    plan.__name__ = f"{report.__name__}{arguments!r}"
    return plan


def answer_about_app(plan: Callable[[Facts], Report], call: Invocation) -> InProgress[Reply]:
    question, request, grant, services = call.question, call.request, call.grant, call.services
    app, unsearched = services.finder.search(
        question.subject, call.deadline, grant.to_asker, exact=request.exact, to_channel=grant.to_channel
    )
    for_channel = is_visible(app, grant.to_channel)
    visible = grant.to_channel if for_channel else grant.to_asker
    reading = services.reader.start(app, plan, visible, call.deadline, fresh=request.fresh)

    settled: Reply | None = None

    def at(step: AnswerStep) -> Reply:
        nonlocal settled
        facts, report = reading.at(step)
        if settled:
            target = settled.target
        else:
            target = _thread_target(call, facts, report, step) if for_channel else ThreadTarget()
        is_first, pending = step is AnswerStep.FIRST, pending_reads(facts) or ("the last details",)
        answer = Answer(
            report=report,
            question=question.but(subject=app.id.address),
            privacy_reason=call.privacy_reason(for_channel=for_channel),
            remarks=(*unsearched, *services.cache_remarks(), *target.remarks),
            offers=() if is_first else _offers(call, report, settled.answer.offers if settled else ()),
            incident_ts=target.thread_ts,
            incident_is_old=target.is_old,
            in_thread=bool(request.thread_ts),
            still_reading=pending if is_first else (),
            still_in_git=pending if step is AnswerStep.SETTLED else (),
            apps=(TopicApp(app=app.id, project=facts.app.project, labels=facts.app.labels),),
        )
        # An author would not see a mention in someone else's direct messages.
        is_public = for_channel and not request.asker.is_direct
        blamed = blamed_commits(facts, report) if is_public and isinstance(report, Diagnosis) else ()
        reply = Reply(answer, target, blamed)
        settled = reply if step is AnswerStep.SETTLED else settled
        return reply

    return InProgress(reading.reads, at)


def _thread_target(call: Invocation, facts: Facts, report: Report, step: AnswerStep) -> ThreadTarget:
    threads, channel = call.services.threads, call.request.asker.channel
    if not threads or not isinstance(report, Diagnosis) or call.services.store.down:
        return ThreadTarget()
    # Another app's thread is no home for this one's incident.
    if step in (AnswerStep.SETTLED, AnswerStep.WHOLE) and (call.topic is None or report.app in call.topic):
        return threads.seat(facts, report, channel)
    return threads.existing_thread(report.app, facts.app.project, channel, facts.app.labels)


def _offers(call: Invocation, report: Report, earlier: Sequence[Offer]) -> tuple[Offer, ...]:
    """A fix that is on show already keeps its button, which someone may be pressing."""
    plans = plans_in(report)
    shown = [next((offer for offer in earlier if offer.plan.does_the_same_as(plan)), None) for plan in plans]
    new = iter(_new_offers(call, [plan for plan, offer in zip(plans, shown, strict=True) if offer is None]))
    return tuple(replace(offer, plan=plan) if offer else next(new) for plan, offer in zip(plans, shown, strict=True))


def _new_offers(call: Invocation, plans: Sequence[FixPlan]) -> tuple[Offer, ...]:
    services = call.services
    if services.offers is None:
        return tuple(map(Offer, plans))
    obstacle = _NOT_IN_CHANNEL if call.grant.privacy_reason == NOT_A_MEMBER else ""
    return services.offers.make(plans, call.request.asker, REDIS_IS_DOWN if services.store.down else obstacle)
