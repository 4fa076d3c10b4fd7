"""What the thread of an answer is about."""

from diagnostics.fleet.status import StatusReport
from handlers.alerting.mutes import Mute, MuteScope
from handlers.commands.mute_service import MuteReport
from handlers.commands.replies import Answer
from handlers.commands.reports import AuditReport
from handlers.incidents.thread_topics import ThreadTopic, TopicApp
from handlers.teams import split_scope

_MOST_OF_A_STATUS = 100
"""A large fleet's list would fill Redis, and nobody chooses from so many."""


def topic_of_answer(answer: Answer) -> ThreadTopic:
    """Without apps for an answer that is about none in particular."""
    apps = answer.apps
    match answer.report:
        case StatusReport(troubled=troubled):
            return ThreadTopic(apps=tuple(map(TopicApp.of, troubled[:_MOST_OF_A_STATUS])), is_list=True)
        case MuteReport(added=Mute(reach=MuteScope.APP) as mute, apps=[app]):
            # An app's mute is limited to that app's project, or to the labels by which its team has it.
            parts = [(each.projects, each.labels) for each in mute.selections]
            projects, labels = (mute.projects, {}) if mute.projects else parts[0]
            apps = (TopicApp(app=app, project=split_scope(projects[0])[1], labels=labels),)
        case AuditReport(subject=subject, stories=[[entry, *_], *_]) if subject and entry.app:
            apps = (TopicApp(app=entry.app, project=entry.project, labels=entry.labels),)
    return ThreadTopic(apps=apps)
