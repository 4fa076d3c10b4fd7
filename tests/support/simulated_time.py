"""The whole bot on a test clock, with real Redis and the Slack stand-in. Its apps replay recorded scenarios."""

import json
import re
import threading
from datetime import UTC, datetime, timedelta

from bot.demo.standin.slack import choices_of, words_of
from diagnostics.errors import SourceError
from diagnostics.fleet.app_state import app_state_of
from diagnostics.fleet.status import summarise
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Snapshot
from diagnostics.views.application import Application
from tests.support.conversation import bot_posts
from tests.support.recordings import recorded

TOKEN = "webhook-token"

_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z")


class ReplayedApp:
    def __init__(self, fleet, snapshot):
        self._fleet, self._snapshot = fleet, snapshot
        self.id, self.application = snapshot.app, snapshot.application

    def collect(self, plan, deadline):
        self._fleet.diagnosed.append(self.id.name)
        return self._snapshot.model_copy(update={"taken_at": self._fleet.now})


class ReplayedFleet:
    cache_scope = "replayed"

    def __init__(self, name="default"):
        self.name = name
        self.now = datetime.now(UTC).replace(microsecond=0)
        self.apps, self.opened, self.diagnosed = {}, [], []
        self.down = False
        self.closed = threading.Event()

    def clock(self):
        return self.now

    def set(self, name, scenario, *, ago=timedelta(), edit=None, annotations=None, **spec):
        """As if it had just got into this state."""
        source = recorded(scenario)
        shift = self.now - ago - source.taken_at.replace(microsecond=0)

        def shifted(found):
            moment = datetime.fromisoformat(found[0])
            return f"{moment + shift:%Y-%m-%dT%H:%M:%SZ}" if moment.year > 1970 else found[0]

        text = _MOMENT.sub(shifted, source.model_dump_json()).replace(source.app.name, name)
        text = text.replace('"instance":"default"', f'"instance":"{self.name}"')
        body = json.loads(text.replace(source.application["metadata"]["uid"], f"uid-of-{name}"))
        application, status = body["application"], body["application"]["status"]
        application["spec"] |= spec
        application["metadata"]["annotations"] = annotations or {}
        began = f"{self.now - ago:%Y-%m-%dT%H:%M:%SZ}"
        for timed in (status["health"], *status.get("conditions", ())):
            timed["lastTransitionTime"] = began
        if "finishedAt" in status.get("operationState", {}):
            status["operationState"]["finishedAt"] = began
        if edit:
            edit(body)
        self.apps[name] = ReplayedApp(self, Snapshot.model_validate(body))

    def _all(self):
        if self.down:
            raise SourceError("Cannot reach Argo CD: `refused`.", "Check ARGOCD_SERVER.")
        return list(self.apps.values())

    def app_ids(self, deadline):
        return [app.id for app in self._all()]

    def summaries(self, deadline, *, with_owners=False):
        return [summarise(app.id, Application(app.application)) for app in self._all()]

    def pulses(self, deadline):
        return (app_state_of(app.id, Application(app.application)) for app in self._all())

    def changes(self):
        self.closed.wait()
        yield None

    def open(self, app: AppId, deadline):
        self.opened.append(app.name)
        return next((each for each in self._all() if each.id == app), None)


class Simulation:
    """Does by hand what the timers would: a round of the watcher, and then every job that is due."""

    def __init__(self, fleet, slack, watching, interval):
        self.fleet, self.slack, self.watching, self._interval = fleet, slack, watching, interval
        self.watcher = watching.new_watcher()

    def restart(self):
        self.watcher.close()
        self.watcher = self.watching.new_watcher()

    def passes(self, **delta):
        end = self.fleet.now + timedelta(**delta)
        while self.fleet.now < end:
            self.watcher.round()
            next_round = min(end, self.fleet.now + self._interval)
            while self.fleet.now < next_round:
                self.work()
                self.fleet.now = max(self.fleet.now + timedelta(seconds=1), min(next_round, self._next_job()))
        self.work()

    def work(self):
        books = self.watching.books
        for queue, handle in ((books.looks, self.watching.intake), (books.posts, self.watching.teller)):
            while queue.redis.zcount(f"argo-why:{queue.name}:later", "-inf", self.fleet.now.timestamp()):
                queue.release_due(self.fleet.now)
            for entry, fields in queue.redis.xrange(queue.stream):
                if handle(fields["job"]):
                    queue.redis.xdel(queue.stream, entry)

    def _next_job(self):
        redis = self.watching.books.looks.redis
        times = [
            due
            for name in ("looks", "posts")
            for _, due in redis.zrange(f"argo-why:{name}:later", 0, 0, withscores=True)
        ]
        return datetime.fromtimestamp(min(times, default=self.fleet.now.timestamp() + 3600), UTC)


def threads(slack, channel):
    return [post for post in bot_posts(slack, channel) if not post.thread_ts and not post.only_for]


def replies_to(slack, first):
    return [words_of(post) for post in bot_posts(slack, first.channel) if post.thread_ts == first.ts]


def labels_of(post):
    return [button["text"]["text"] for button in choices_of(post)]
