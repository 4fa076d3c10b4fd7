"""Puts together what speaks first, and keeps it running."""

import logging
from contextlib import ExitStack

from redis import Redis

from bot.config import Config
from bot.timers import POLL, keep_working, repeat
from diagnostics.instance import WatchableInstance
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
        instance: WatchableInstance,
        config: Config,
        redis: Redis,
        store: Store,
        *,
        policy: AccessPolicy,
        offers: Offers,
        poster: Poster,
    ) -> None:
        self._instance = instance
        self._settings = settings = config.watch
        self._lease = config.fixes.takeover_after
        self._routes = routes = Routes(config.access, settings)
        self._learning = Learning(store)
        self.books = books = Books(redis, instance.clock)
        mutes = Mutes(redis)
        looker = Looker(
            instance=instance,
            reader=AppReader(instance, store, config.answers.cache.total_seconds()),
            books=books,
            clocks=Clocks(redis, instance.name) if settings.enabled else None,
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
        self.muting = Muting(instance, mutes, instance.clock) if routes.for_the_bot else None
        self._leadership = Leadership(redis, instance.name, self._lease)
        self._watcher: Watcher | None = None

    def start(self, running: ExitStack) -> None:
        if not self._routes.for_the_bot:
            log.info("No team has a channel, and `watch.fallback_channel` is not set, so I post only when asked.")
            return
        keep_working(running, Worker(self.books.posts, self.teller, self._lease, PARALLEL_POSTS))
        keep_working(running, Worker(self.books.looks, self.intake, self._lease, PARALLEL_LOOKS))
        if self._settings.enabled:
            self._leadership.renew()
            running.callback(self._leadership.resign)
            repeat(running, self._leadership.renew, POLL)
            running.callback(self._stop_watching)
            repeat(running, self._round, self._settings.interval)

    def new_watcher(self) -> Watcher:
        return Watcher(
            self._instance,
            settings=self._settings,
            routes=self._routes,
            learning=self._learning,
            looks=self.books.looks,
            blindness=Blindness(self._instance.name, self.books, self._routes, self._settings),
        )

    def _round(self) -> None:
        if not self._leadership.held:
            return self._stop_watching()
        self._watcher = self._watcher or self.new_watcher()
        return self._watcher.round()

    def _stop_watching(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None
