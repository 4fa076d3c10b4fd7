"""A small cluster whose logs and events are read as the bot reads them, for `logs` and `events`."""

from bot.demo.standin.block_limits import check_message
from bot.demo.standin.slack import choices_of, words_of
from bot.render.answers import render
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.app_reads import LOG_LINES
from diagnostics.sources.argocd.pod_logs import kept_of_log
from diagnostics.views.facts import Facts
from handlers.commands.question import Question
from handlers.commands.replies import Answer
from tests.support.small_cluster import SmallCluster


class TalkingCluster(SmallCluster):
    """`logs` may also be keyed by (pod, container, previous). `failures` gives a topic another outcome."""

    def __init__(self, *own):
        super().__init__(*own)
        self.events, self.failures, self.reads = {}, {}, []

    def event(self, name, reason, message, ago=60, kind="Warning", **more):
        """Of the object with this name, or of the Application."""
        event = {"reason": reason, "message": message, "type": kind, "lastTimestamp": self.edit.ago(ago)}
        self.events.setdefault(name, []).append(event | more)
        return self

    def _data(self, read):
        if read.topic is Topic.LOG:
            name = read.target.name
            lines = self.logs.get((name, read.container, read.previous), self.logs.get(name, []))
            entries = [Doc({"content": line, "timeStampStr": self.edit.ago(20)}) for line in lines]
            return kept_of_log(entries, read.tail or LOG_LINES, Redactor())
        if read.topic in (Topic.EVENTS, Topic.OWN_EVENTS):
            own = "Application", self.edit.body["application"]["metadata"]["uid"]
            name, uid = (read.target.name, read.target.uid) if read.target else own
            return [event | {"involvedObject": {"uid": uid}} for event in self.events.get(name, [])]
        return super()._data(read)

    def _reading(self, read):
        self.reads.append(read)
        return super()._reading(read).but(**self.failures.get(read.topic, {}))

    def report(self, plan, **changes):
        self.reads.clear()
        snapshot = self.snapshot().but(**changes)
        while True:
            report = plan(facts := Facts(snapshot))
            if not facts.wanted:
                return report
            snapshot = snapshot.but(readings=(*snapshot.readings, *map(self._reading, facts.wanted)))


def messages(report, verb="logs", **answer):
    """As Slack would take them."""
    question = Question(verb=verb, subject=report.app.address)
    found = list(filter(None, render(Answer(report=report, question=question, **answer), report.taken_at)))
    for message in found:
        check_message(message.text, message.blocks)
    return found


def said(report, verb="logs", **answer):
    return "\n".join(map(words_of, messages(report, verb, **answer)))


def choices(report, verb="logs"):
    """The labels of its buttons and menu options."""
    return [each["text"]["text"] for message in messages(report, verb) for each in choices_of(message)]
