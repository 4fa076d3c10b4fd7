"""The real answerer on a made-up fleet, and what it does with one message."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from types import SimpleNamespace

from bot.demo.recorded import RecordedInstance
from diagnostics.model.snapshot import Snapshot
from handlers.access import AccessPolicy, Asker
from handlers.alerting.mutes import Mute, MuteScope
from handlers.answering.answerer import Answerer
from handlers.apps.names import read_name
from handlers.commands.mute_service import MuteService
from handlers.commands.question import Request
from handlers.commands.replies import Answer, Problem
from handlers.incidents.incident import Thread
from handlers.incidents.thread_topics import ThreadTopic, ThreadTopics, TopicApp
from handlers.proposals.offers import Offer
from handlers.storage.best_effort import BestEffortStore
from tests.support.recordings import recorded

CHANNEL = "C0TEAM"
NOW = datetime(2030, 1, 1, tzinfo=UTC)


@cache
def _template():
    source = recorded("healthy")
    return source.app.name, source.model_dump_json()


def made_up(name, *, project="default", cluster="", namespace="", workload="", urls=(), application_set=""):
    """A healthy app's recording, under another name."""
    recorded_name, text = _template()
    body = json.loads(text.replace(recorded_name, name))
    application = body["application"]
    application["spec"]["project"] = project
    application["spec"]["destination"] |= {"namespace": namespace or name} | ({"name": cluster} if cluster else {})
    application["status"].setdefault("summary", {})["externalURLs"] = list(urls)
    for resource in application["status"]["resources"]:
        resource["name"] = workload or name
    if application_set:
        application["metadata"]["ownerReferences"] = [{"kind": "ApplicationSet", "name": application_set}]
    return Snapshot.model_validate(body)


class CountingInstance(RecordedInstance):
    """Notes each list that is read. As in Argo CD, only the full one names ApplicationSets."""

    def __init__(self, snapshots):
        super().__init__(snapshots)
        self.lists = []
        self._summaries = super().summaries(None)

    def summaries(self, deadline, *, with_owners=False):
        self.lists.append("full" if with_owners else "short")
        return [app if with_owners else app.but(application_set="") for app in self._summaries]


@dataclass
class Heard:
    """What came of one message. It is the notifier, and the mutes' repository."""

    command: str = ""
    app: str = ""
    answer_given: Answer | None = None
    told: Problem | None = None
    writes: list = field(default_factory=list)
    """The command, the app and the minutes of each."""

    def answer(self, answer):
        self.answer_given, self.command, self.app = (
            answer,
            answer.question.verb,
            read_name(answer.question.subject).name,
        )

    def problem(self, problem):
        self.told = problem

    def help(self):
        self.command = "help"

    def acknowledge(self):
        self.command = "thanks"


class _StandingMutes:
    """Every app has a mute, so that a wrong `unmute` has one to end. Changes are noted and not made."""

    def __init__(self, apps):
        until = NOW + timedelta(hours=1)
        self._mutes = [
            Mute(reach=MuteScope.APP, name=app.address, projects=("default",), by="U1", until=until) for app in apps
        ]
        self.writes = []

    def active(self, now):
        return self._mutes

    def add(self, mute, now):
        self.writes.append(("mute", read_name(mute.name).name, (mute.until - now) / timedelta(minutes=1)))

    def remove(self, mute):
        self.writes.append(("unmute", read_name(mute.name).name, None))


class Listener:
    """Has a thread for each app. Close it after use."""

    def __init__(self, snapshots, teams=None):
        self.instance, store = CountingInstance(snapshots), BestEffortStore.embedded()
        self._mutes = _StandingMutes([each.app for each in snapshots])
        policy = AccessPolicy(teams, SimpleNamespace(workspace="T1", reason_for_privacy=lambda _: ""))
        muting = MuteService(self.instance, self._mutes, lambda: NOW)
        offers = SimpleNamespace(
            audit=SimpleNamespace(newest_first=lambda *_: ()), make=lambda plans, *_: map(Offer, plans)
        )
        self._answerer = Answerer(
            self.instance, policy, store, deadline_seconds=60, cache_seconds=600, muting=muting, offers=offers
        )
        for each in snapshots:
            topic = TopicApp(app=each.app, project=each.application["spec"]["project"])
            ThreadTopics(store).set(Thread(channel=CHANNEL, ts=each.app.name), ThreadTopic(apps=(topic,)))

    def hear(self, text, thread="", **flags):
        """`thread` is the app in whose thread it is said."""
        heard = Heard()
        self._mutes.writes, self.instance.lists = heard.writes, []
        asker = Asker(user="U1", workspace="T1", channel=CHANNEL)
        self._answerer.handle(Request(asker=asker, text=text, thread_ts=thread, **flags), heard)
        if heard.writes:
            heard.command, heard.app, _ = heard.writes[0]
        return heard

    def close(self):
        self._answerer.close()
