"""Puts together what speaks first, and keeps it running."""

import logging
from contextlib import ExitStack
from functools import partial

from redis import Redis

from bot.config import Config
from bot.timers import POLL, keep_working, repeat
from diagnostics.instance import Instance, WatchableInstance
from diagnostics.instances import watchable_members
from handlers.access import AccessPolicy
from handlers.fixes.offers import Offers
from handlers.incidents.asking import Asking
from handlers.incidents.blindness import Blindness
from handlers.incidents.books import Books
from handlers.incidents.intake import Intake
from handlers.incidents.looking import Looker
from handlers.incidents.posting import Poster
from handlers.incidents.reminders import Reminders
from handlers.incidents.responding import Responder
from handlers.incidents.telling import Teller
from handlers.learning import Learning
from handlers.reading import AppReader
from handlers.store import Store
from handlers.watch.clocks import Clocks, Patience
from handlers.watch.lead import Lead
from handlers.watch.leadership import Leadership
from handlers.watch.mutes import Mutes
from handlers.watch.muting import Muting
from handlers.watch.routing import Routes
from handlers.watch.watcher import Watcher
from handlers.work_queue import Worker

PARALLEL_LOOKS, PARALLEL_POSTS = 4, 8
log = logging.getLogger(__name__)


class Watching:
    def __init__(
        self,
        instance: Instance,
        config: Config,
        redis: Redis,
        store: Store,
        *,
        policy: AccessPolicy,
        offers: Offers,
        poster: Poster,
    ) -> None:
        self._members = members = watchable_members(instance)
        clock = members[0].clock
        self._settings = settings = config.watch
        self._lease = config.fixes.takeover_after
        self._routes = routes = Routes(config.access, settings)
        self._learning = Learning(store)
        self.books = books = Books(redis, clock)
        mutes = Mutes(redis)
        looker = Looker(
            instance=instance,
            reader=AppReader(instance, store, config.answers.cache.total_seconds()),
            books=books,
            clocks=Clocks(redis, members[0].name) if settings.enabled else None,
            patience=Patience(settings, self._learning),
            routes=routes,
            mutes=mutes,
            settings=settings,
        )
        self.intake = Intake(looker)
        self.teller = Teller(
            books=books,
            poster=poster,
            reminders=Reminders(settings, mutes),
            routes=routes,
            offers=offers,
            workspace=policy.workspace,
        )
        self.asking = Asking(looker)
        self.responder = Responder(books, policy)
        self.muting = Muting(instance, mutes, clock) if routes.for_the_bot else None
        self._redis = redis

    def start(self, running: ExitStack) -> None:
        if not self._routes.for_the_bot:
            log.info("No team has a channel, and `watch.fallback_channel` is not set, so I post only when asked.")
            return
        keep_working(running, Worker(self.books.posts, self.teller, self._lease, PARALLEL_POSTS))
        keep_working(running, Worker(self.books.looks, self.intake, self._lease, PARALLEL_LOOKS))
        for member in self._members if self._settings.enabled else ():
            self._keep_watching(running, member)

    def new_watcher(self, instance: WatchableInstance | None = None) -> Watcher:
        instance = instance or self._members[0]
        return Watcher(
            instance,
            settings=self._settings,
            routes=self._routes,
            learning=self._learning,
            looks=self.books.looks,
            blindness=Blindness(instance.name, self.books, self._routes, self._settings),
        )

    def _keep_watching(self, running: ExitStack, instance: WatchableInstance) -> None:
        """Each Argo CD has a leader and timers of its own, so that one that hangs holds up no other."""
        leadership = Leadership(self._redis, instance.name, self._lease)
        lead = Lead(leadership, partial(self.new_watcher, instance))
        leadership.renew()
        running.callback(leadership.resign)
        repeat(running, leadership.renew, POLL)
        running.callback(lead.stop)
        repeat(running, lead.round, self._settings.interval)
