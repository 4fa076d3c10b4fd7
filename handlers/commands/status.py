"""`/argo status`: the apps that are in trouble, with the cause for each, and those that deploy or wait."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from diagnostics.analysis.allowance import DEFAULT_DEADLINE
from diagnostics.deadline import Deadline
from diagnostics.errors import InputError
from diagnostics.fleet.status import AppSummary, StatusReport, report_status
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId
from diagnostics.reports.brief import explain_briefly
from diagnostics.reports.triage import with_diagnoses
from diagnostics.sources.collector import SLOW_SECONDS
from diagnostics.sources.instance import Instance
from diagnostics.text.words import code, code_list, nearest, sentences
from handlers.access import Grant
from handlers.apps.reader import InProgress
from handlers.apps.visibility import only_visible, visible_apps
from handlers.commands.arguments import optional_name
from handlers.commands.command import Command, CommandServices, Invocation, Reply
from handlers.commands.replies import Answer
from handlers.concurrency.background import Background
from handlers.concurrency.second_steps import AnswerStep
from handlers.language.cues import Cues
from handlers.storage.records import StorageError

MOST_DIAGNOSED = 30
PARALLEL_DIAGNOSES = 4
log = logging.getLogger(__name__)


def fleet_status(
    instance: Instance,
    subject: str,
    grant: Grant,
    deadline: Deadline,
    now: datetime | None = None,
    stuck_after: timedelta = DEFAULT_DEADLINE,
) -> tuple[StatusReport, bool]:
    """The apps that `subject` covers, without causes, and whether the channel may see them all."""
    if not subject:
        # In a team's channel, a bare `status` means that team's apps.
        for_channel = not grant.to_channel.is_empty
        listed = visible_apps(instance, grant.to_channel if for_channel else grant.to_asker, deadline)
        return report_status("", listed.found, now, stuck_after).but(unseen=listed.remarks), for_channel
    wanted = subject.lower()
    listed = visible_apps(instance, grant.to_asker, deadline)
    apps = [app for app in listed.found if wanted in _groups(app)]
    if not apps and (failure := listed.missed.get(wanted.partition(":")[0])):
        raise failure
    if not apps:
        listed = visible_apps(instance, grant.to_asker, deadline, with_owners=True)
        apps = [app for app in listed.found if wanted in _groups(app)]
        apps = apps or [app for app in listed.found if wanted in (app.app.name, app.app.scoped(app.app.name))]
    if not apps:
        near = nearest(wanted[:253], (group for app in listed.found for group in _groups(app, scoped=False)), 3)
        raise InputError(
            sentences(f"I find no project, cluster or ApplicationSet named {code(subject, 80)}.", *listed.remarks),
            f"The nearest I know: {code_list(near)}." if near else "`status` alone covers all that you may see.",
        )
    for_channel = only_visible(apps, grant.to_channel) == apps and all(map(grant.to_channel.has_any_of, listed.missed))
    return report_status(subject, apps, now, stuck_after).but(unseen=listed.remarks), for_channel


def _groups(app: AppSummary, *, scoped: bool = True) -> tuple[str, ...]:
    """`default` is a project before it is an Argo CD."""
    names = (app.project.lower(), app.cluster.lower(), app.application_set)
    home = () if app.app.instance == DEFAULT_INSTANCE else (app.app.instance,)
    return *names, *home, *(map(app.app.scoped, names) if scoped else ())


def with_causes(
    report: StatusReport,
    diagnose: Callable[[AppId], Diagnosis | None],
    deadline: Deadline,
    *,
    known: Mapping[AppId, Diagnosis] | None = None,
    progress: Callable[[StatusReport], None] = lambda _: None,
) -> StatusReport:
    """The worst apps that are not `known` are diagnosed, as many as the time allows. The rest get no cause."""
    found: dict[AppId, Diagnosis | None] = dict(known or {})

    def so_far() -> StatusReport:
        return with_diagnoses(report, found)

    pool = ThreadPoolExecutor(PARALLEL_DIAGNOSES, thread_name_prefix="status")
    unknown = [each.app for _, each in report.listed if each.app not in found]
    started = {pool.submit(diagnose, app): app for app in unknown[:MOST_DIAGNOSED]}
    with suppress(TimeoutError):
        progress(so_far())
        for future in as_completed(started, deadline.remaining):
            if error := future.exception():
                log.warning("Could not diagnose %s for a status: %s", started[future].address, error)
            else:
                found[started[future]] = future.result()
                progress(so_far())
    pool.shutdown(wait=False, cancel_futures=True)
    return so_far()


def _with_mutes(report: StatusReport, services: CommandServices) -> StatusReport:
    if not services.mutes or not report.listed or services.store.down:
        return report
    try:
        mutes = services.mutes.mutes.active(services.mutes.clock())
    except StorageError:
        return report
    return report.listing(
        (attention, app.but(muted=any(mute.covers(app) for mute in mutes))) for attention, app in report.listed
    )


def _answer(call: Invocation) -> InProgress[Reply]:
    services, grant, fresh = call.services, call.grant, call.request.fresh
    watch = services.threads.looker if services.threads else None
    now, limit = (watch.books.clock(), watch.settings.stuck_after) if watch else (datetime.now(UTC), DEFAULT_DEADLINE)
    listed, for_channel = fleet_status(services.instance, call.question.subject, grant, call.deadline, now, limit)
    visible = grant.to_channel if for_channel else grant.to_asker
    reads = Background[StatusReport]()

    def diagnose_one(app_id: AppId) -> Diagnosis | None:
        deadline = Deadline(services.deadline_seconds)
        app = None if services.shutting_down.is_set() else services.instance.open(app_id, deadline)
        return services.reader.read(app, explain_briefly, visible, deadline, fresh=fresh)[1] if app else None

    def fill_in_causes() -> StatusReport:
        progress = partial(reads.report, worth_showing=True)
        progress(listed)
        report = _with_mutes(listed, services)
        reuses = not (fresh or services.store.down)
        watched = (*report.troubled, *report.deploying)
        known = services.threads.diagnosed(watched, visible) if services.threads and reuses else {}
        return with_causes(report, diagnose_one, Deadline(SLOW_SECONDS), known=known, progress=progress)

    def at(step: AnswerStep) -> Reply:
        answer = Answer(
            report=reads.result.result() if step is AnswerStep.WHOLE else reads.so_far or listed,
            question=call.question,
            privacy_reason=call.privacy_reason(for_channel=for_channel),
            remarks=services.cache_remarks(),
            still_reading=("the causes",) if step is AnswerStep.FIRST else (),
        )
        return Reply(answer)

    reads.start(fill_in_causes)
    return InProgress(reads, at)


_CUES = Cues(
    of_fleet=True,
    without_app="""
        anything|what|something|who else ... broken|down|failing|wrong|red
        anything|what|something|who else ... stuck|affected|degraded|unhealthy|on_fire|sync
        other apps|applications|services|deploys|deployments|things|stuff|teams, others, the only one|app|thing|service
        rest of the fleet|apps|cluster
        ^ anything else $, everything else, widespread, ^ everything $, more than one|APP
    """,
    sure="""
        all|every|which|what|any|many|list the|our|my|of_the|of_our? app|apps|applications|services, overview
        which|what|any deployments|deploys|things|ones are|is, fleet, overall
        anything|something|everything is? broken|down|failing|red|stuck|degraded|unhealthy|on_fire|burning|out_of_sync
        big picture, across the board|cluster|clusters, whole|entire cluster|system|platform|estate, cluster|system wide
        broken|failing|failed|unhealthy apps|applications|services|deploys|deployments|stuff
        degraded|stuck|red|troubled|unsynced apps|applications|services|deploys|deployments|stuff
        status|state|health of everything|all|things|the_cluster|the_platform
        cluster|global|general|system status|health
    """,
    likely="""
        sitrep|summary|dashboard|rundown, health check
        what|which is|are ... broken|down|failing|red|stuck|degraded|unhealthy $
        what is|are broken|down|failing|red|stuck|degraded|unhealthy|on_fire|burning|not, what is out of sync $
        anything|everything|all ... ok|fine|good|healthy|green|wrong|well|quiet|working|up|know|worry|attention|alright
        any ... problems|issues|incidents|failures|fires|outages|trouble|alerts|failing|failed|stuck|broken
        how is|are things|everything|we|it_going|the_deploys|the_apps|our
        need~ attention|a_look, what is going_on|happening|up|wrong|the_situation now|today|tonight? $
        are? we good|ok|green, damage, needs fixing
        how is|does|are ... look~, what ... i|we ... look~|worry|know|aware|focus, state of, what did i miss
        catch me up, where do we stand
    """,
    faint="""
        everything|anything|things|cluster|clusters|platform|apps|applications|services|health
        situation|prod|production|fires|outages|incidents|overnight|shift|on_call|environment|infra
    """,
)

COMMAND = Command(
    word="status",
    arguments="[PROJECT, CLUSTER or APPLICATIONSET]",
    help="the apps that need a look",
    manual="The apps that [need a look, deploy or wait](#status), by cause. It also takes the name of an Argo CD",
    parse=optional_name,
    answer=_answer,
    cues=_CUES,
)
