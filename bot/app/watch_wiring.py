"""Wires up the watcher and the incident pipeline, which post automatically, and keeps them running."""

import logging
from contextlib import ExitStack
from functools import partial

from redis import Redis

from bot.app.config_in_force import ConfigInForce
from bot.app.scheduler import POLL, poll_repeatedly, repeat
from bot.config.schema import Config
from diagnostics.sources.instance import Instance, WatchableInstance
from diagnostics.sources.multi_instance import watchable_members
from handlers.access import AccessPolicy
from handlers.alerting.mutes import MuteRepository
from handlers.alerting.private_mutes import MuteAnnouncer, PrivateMutes
from handlers.alerting.routing import Routes
from handlers.alerting.thresholds import ProblemTimers, StuckThreshold
from handlers.apps.deploy_history import DeployHistory
from handlers.apps.reader import AppReader
from handlers.commands.mute_service import MuteService
from handlers.incidents.acknowledge import Acknowledger
from handlers.incidents.argocd_outage import OutageReporter
from handlers.incidents.author_mentions import AuthorMentions
from handlers.incidents.evaluator import Evaluator
from handlers.incidents.ports import Poster
from handlers.incidents.publisher import Publisher
from handlers.incidents.question_threads import QuestionThreads
from handlers.incidents.reminders import Reminders
from handlers.incidents.repository import IncidentRepository
from handlers.intake.dispatcher import JobDispatcher
from handlers.proposals.offers import Offers
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.leader_election import LeaderElection
from handlers.storage.work_queue import Worker
from handlers.watch.leader_loop import LeaderLoop
from handlers.watch.watcher import Watcher

PARALLEL_LOOKS, PARALLEL_POSTS = 4, 8
log = logging.getLogger(__name__)


class WatchService:
    """The parts that post automatically: a watcher for each Argo CD, and the workers that evaluate and publish.

    `books` is the incident repository, `intake` the job dispatcher, `teller` the publisher, `asking` the question
    threads, `responder` the acknowledger and `muting` the mute service.
    """

    def __init__(
        self,
        instance: Instance,
        config: Config,
        redis: Redis,
        store: BestEffortStore,
        *,
        policy: AccessPolicy,
        offers: Offers,
        poster: Poster,
        authors: AuthorMentions | None = None,
        in_force: ConfigInForce | None = None,
        mute_announcer: MuteAnnouncer | None = None,
    ) -> None:
        """With `in_force`, it follows that, and takes from `config` only what needs a restart."""
        follow = (in_force or ConfigInForce(config)).follow
        self._may_change = in_force is not None
        self._is_running = False
        self._members = members = watchable_members(instance)
        clock = members[0].clock
        self._settings = settings = follow(lambda now: now.watch)
        self._lease = config.fixes.takeover_after
        self._routes = routes = follow(lambda now: Routes(now.access, now.watch))
        self._deploy_history = DeployHistory(store)
        self.books = repository = IncidentRepository(redis, clock)
        mutes = MuteRepository(redis)
        evaluator = Evaluator(
            instance=instance,
            reader=AppReader(instance, store, config.answers.cache.total_seconds()),
            books=repository,
            clocks=ProblemTimers(redis, members[0].name) if settings.enabled else None,
            patience=StuckThreshold(settings, self._deploy_history),
            routes=routes,
            mutes=mutes,
            settings=settings,
        )
        self.intake = JobDispatcher(evaluator)
        self.teller = Publisher(
            books=repository,
            poster=poster,
            reminders=Reminders(settings, mutes),
            routes=routes,
            offers=offers,
            workspace=policy.workspace,
            authors=authors,
        )
        self.asking = QuestionThreads(evaluator)
        self.responder = Acknowledger(repository, policy)
        muting = MuteService(instance, mutes, clock, PrivateMutes(routes, mute_announcer) if mute_announcer else None)

        def if_it_posts(_: Config) -> MuteService | None:
            return muting if routes.for_the_bot else None

        self.muting = follow(if_it_posts) if in_force else if_it_posts(config)
        self._redis = redis

    def start(self, running: ExitStack) -> None:
        self._start_once_it_has_a_channel(running)
        if not self._is_running:
            log.info("No team has a channel, and `watch.fallback_channel` is not set, so I post only when asked.")
            if self._may_change:
                repeat(running, partial(self._start_once_it_has_a_channel, running), POLL)

    def _start_once_it_has_a_channel(self, running: ExitStack) -> None:
        if self._is_running or not self._routes.for_the_bot:
            return
        self._is_running = True
        poll_repeatedly(running, Worker(self.books.posts, self.teller, self._lease, PARALLEL_POSTS))
        poll_repeatedly(running, Worker(self.books.looks, self.intake, self._lease, PARALLEL_LOOKS))
        for member in self._members if self._settings.enabled else ():
            self._keep_watching(running, member)

    def new_watcher(self, instance: WatchableInstance | None = None) -> Watcher:
        instance = instance or self._members[0]
        return Watcher(
            instance,
            settings=self._settings,
            routes=self._routes,
            learning=self._deploy_history,
            looks=self.books.looks,
            blindness=OutageReporter(instance.name, self.books, self._routes, self._settings),
        )

    def _keep_watching(self, running: ExitStack, instance: WatchableInstance) -> None:
        """Each Argo CD has a leader and timers of its own, so that one that hangs holds up no other."""
        election = LeaderElection(self._redis, instance.name, self._lease)
        leader_loop = LeaderLoop(election, partial(self.new_watcher, instance))
        election.renew()
        running.callback(election.resign)
        repeat(running, election.renew, POLL)
        running.callback(leader_loop.stop)
        repeat(running, leader_loop.round, self._settings.interval)
