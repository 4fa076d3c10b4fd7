"""`/argo audit`: the audit log, with the entries of each fix together."""

from diagnostics.errors import InputError
from diagnostics.sources.multi_instance import members_of
from handlers.apps.names import PastedName, read_name, split_instance
from handlers.commands.arguments import optional_name
from handlers.commands.command import NAMES_PEOPLE, Command, Invocation, Reply
from handlers.commands.replies import Answer
from handlers.commands.reports import AuditReport
from handlers.language.cues import Cues
from handlers.proposals.audit_log import AuditEntry, AuditEvent, AuditLog
from handlers.teams import Projects

MOST_STORIES = 20


def report_audit(audit: AuditLog, app: PastedName | None, visible: Projects, instance: str = "") -> AuditReport:
    def wanted(entry: AuditEntry) -> bool:
        if entry.app is None:
            # A click on a button that was never offered belongs to no team.
            return visible.is_everything
        is_meant = instance in ("", entry.app.instance) and (not app or app.namespace in ("", entry.app.namespace))
        return is_meant and visible.has_app(entry.app.scoped(entry.project), entry.labels)

    stories: dict[str, list[AuditEntry]] = {}
    more = False
    for entry in audit.newest_first(app.name if app else "", wanted):
        key = entry.proposal or f"{AuditEvent.REFUSED} {entry.user} {entry.detail}"
        if key in stories or len(stories) < MOST_STORIES:
            stories.setdefault(key, []).append(entry)
        else:
            more = True
    return AuditReport(app.name if app else "", tuple(tuple(reversed(story)) for story in stories.values()), more)


def _answer(call: Invocation) -> Reply:
    question, services, visible = call.question, call.services, call.grant.to_asker
    if services.offers is None:
        raise InputError("No fix can run here, so there is no audit log.")
    instance, subject = split_instance(question.subject, [member.name for member in members_of(services.instance)])
    name = read_name(subject) if subject else None
    # By its name first, since the app may have been deleted.
    report = report_audit(services.offers.audit, name, visible, instance)
    if name and not report.stories:
        app = services.finder.find(question.subject, call.deadline, visible).id
        report = report_audit(services.offers.audit, PastedName(app.name, app.namespace), visible, app.instance)
    return Reply(Answer(report=report, question=question, privacy_reason="" if call.request.share else NAMES_PEOPLE))


_CUES = Cues(
    without_app="audit ... all|every|everything",
    sure="""
        audit log|logs|trail|history|record~, paper trail, who ... approve~|authorize~|authorise~|signed_off|reject~
        who ... press~|click~|trigger~|request~|restarted|bounced|synced
        who ... reverted|rolled_back|rolled_IT_back|ran|run|fixed|asked_for
        who did|made|started|initiated the|that|this rollback|restart|sync|fix|revert, who did what, by whom
        fix already? applied|approved|tried, who ... said_yes|okayed|greenlit|hit|executed|applied|muted
        fixes|actions|rollbacks|restarts ... run|ran|applied|taken|approved|done|tried|executed|made|performed
        what have|did|has you|the_bot ... done|do|change~|run
        what has|have|is|was ... been|already tried|done|attempted
        history|log|record|list of ... fixes|approvals|actions|rollbacks|restarts, fix|approval|action history|log
        anyone|someone|anybody|somebody already? approve~|restart~|rolled|roll|tried|try|press~
        anyone|someone|anybody|somebody already? click~|run|ran|applied|apply|synced|reverted|bounced
        anyone|someone|anybody|somebody already? do|done anything|something, when ... rolled_back|restarted|approved
        compliance|auditors
    """,
    likely="approvals|approver, past|previous|earlier|recent fixes|actions",
)

COMMAND = Command(
    word="audit",
    arguments="[APP]",
    help="who ran which fix",
    manual="The audit log: who requested and approved each fix, and its outcome",
    parse=optional_name,
    answer=_answer,
    resembles_app_names=True,
    cues=_CUES,
)
