"""Puts the bot together, starts it and stops it."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self

from slack_bolt import App
from slack_bolt.adapter.socket_mode.websocket_client import SocketModeHandler

from bot.config import Config
from bot.fixing import start_fixing
from bot.http_server import HttpServer
from bot.routes import build_routes
from bot.settings import ServeSettings
from bot.slack.announcer import SlackAnnouncer
from bot.slack.client import SlackClient, plain_words
from bot.slack.directory import SlackDirectory
from bot.slack.listeners import Listeners
from bot.slack.posted import PostedMessages
from bot.slack.poster import SlackPoster
from bot.watching import Watching
from bot.webhooks import webhook_routes
from diagnostics.instance import Instance, WatchableInstance, WritableInstance
from handlers.access import AccessPolicy
from handlers.answering import Answerer
from handlers.durable import connect
from handlers.first_sight import FirstSight
from handlers.fixes.announcing import Reporter
from handlers.fixes.approvers import Approvers
from handlers.fixes.desk import Desk
from handlers.fixes.ledger import Ledger
from handlers.fixes.offers import Offers
from handlers.fixes.recheck import Recheck
from handlers.learning import Learning
from handlers.store import Store

WORKERS = 32
log = logging.getLogger(__name__)


class Service:
    """Runs for the length of a `with` block. On leaving, it takes no new question and finishes those it has."""

    def __init__(self, instance: Instance, settings: ServeSettings, config: Config) -> None:
        self._instance = instance
        self._settings = settings
        self._config = config
        self._socket: SocketModeHandler | None = None
        self.port: int | None = None

    def __enter__(self) -> Self:
        with ExitStack() as running:
            self._start(running)
            self._running = running.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _start(self, running: ExitStack) -> None:
        settings = self._settings
        store = self._store()
        if self._config.access is None:
            log.info("No `teams` are configured, so everyone in the workspace may ask about every app.")
        slack = SlackClient(settings.bot_token, settings.slack_api_url)
        with plain_words("SLACK_BOT_TOKEN"):
            directory = SlackDirectory(slack.prompt, slack.patient.auth_test()["team_id"])
            bolt = App(
                client=slack.patient,
                signing_secret=settings.signing_secret or None,
                request_verification_enabled=bool(settings.signing_secret),
                # The listeners only hand over, so they can run in line and spare Bolt's polling for their ack.
                process_before_response=True,
                logger=logging.getLogger("slack_bolt"),
            )
        posted = PostedMessages(store)
        answerer, desk, watching = self._use_cases(running, store, slack, directory, posted)
        first_sight = FirstSight(store)
        pool = running.enter_context(ThreadPoolExecutor(WORKERS, thread_name_prefix="question"))
        responder = watching.responder if watching else None
        Listeners(answerer, slack, pool, first_sight, desk=desk, posted=posted, responder=responder).register(bolt)

        if settings.app_token:
            # Not Bolt's built-in client, which is deaf for up to 3 s each time Slack recycles the connection.
            self._socket = SocketModeHandler(bolt, settings.app_token)
            running.callback(self._socket.close)
            with plain_words("SLACK_APP_TOKEN"):
                self._socket.client.connect()
            log.info("Connected to Slack in Socket Mode.")
        if settings.listen:
            routes = build_routes(bolt, settings.signing_secret, first_sight, self._ready)
            routes.register_blueprint(webhook_routes(settings.webhook_token, watching.intake if watching else None))
            server = HttpServer(routes, *settings.listen)
            running.callback(server.close)
            self.port = server.port
            log.info("Listening on %s:%s.", settings.listen[0], server.port)

    def _use_cases(
        self, running: ExitStack, store: Store, slack: SlackClient, directory: SlackDirectory, posted: PostedMessages
    ) -> tuple[Answerer, Desk | None, Watching | None]:
        config, instance = self._config, self._instance
        writable = instance if isinstance(instance, WritableInstance) else None
        policy = AccessPolicy(config.access, directory)
        approvers = Approvers(config.access, directory, read_only=config.fixes.read_only or not writable)
        redis = running.enter_context(connect(self._settings.redis_url))
        ledger = Ledger(redis)
        offers = Offers(ledger, approvers, config.fixes.expire_after)
        watching = None
        if isinstance(instance, WatchableInstance) and (config.watch.enabled or self._settings.webhook_token):
            poster = SlackPoster(slack, directory, posted)
            watching = Watching(instance, config, redis, store, policy=policy, offers=offers, poster=poster)
            watching.start(running)
        answerer = Answerer(
            instance,
            policy,
            store,
            deadline_seconds=config.answers.deadline.total_seconds(),
            cache_seconds=config.answers.cache.total_seconds(),
            offers=offers,
            asking=watching.asking if watching else None,
            muting=watching.muting if watching else None,
        )
        if not writable:
            return answerer, None, watching
        desk = start_fixing(
            running,
            policy=policy,
            approvers=approvers,
            recheck=Recheck(writable, Learning(store)),
            reporter=Reporter(SlackAnnouncer(slack, posted), ledger, answerer),
            settings=config.fixes,
        )
        return answerer, desk, watching

    def _store(self) -> Store:
        if self._settings.redis_url:
            return Store.at(self._settings.redis_url)
        log.info(
            "REDIS_URL is not set, so an embedded Redis is used: "
            "it keeps no approval, running fix, audit entry, alert or incident over a restart, "
            "and replicas share nothing."
        )
        return Store.embedded()

    def _ready(self) -> bool:
        return self._socket is None or self._socket.client.is_connected()
