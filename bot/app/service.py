"""Wires up the bot, starts it and stops it."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Self

from redis import Redis
from slack_bolt import App

from bot.app.config_keeper import ConfigKeeper
from bot.app.fix_wiring import start_fix_worker
from bot.app.known_people import KnownPeople
from bot.app.shutdown import Shutdown
from bot.app.watch_wiring import WatchService
from bot.config.config_file import ConfigFile
from bot.config.schema import Config
from bot.config.serve_settings import ServeSettings
from bot.http.metrics import metrics_route
from bot.http.routes import build_routes, reject_requests_when
from bot.http.server import HttpServer
from bot.http.webhooks import webhook_routes
from bot.slack.author_messenger import SlackAuthorMessenger
from bot.slack.bolt_app import bolt_app
from bot.slack.client import SlackClient, explained_errors
from bot.slack.directory import SlackDirectory
from bot.slack.fix_announcer import SlackAnnouncer
from bot.slack.incident_poster import SlackPoster
from bot.slack.listeners import Listeners
from bot.slack.message_store import MessageStore
from bot.slack.mute_announcer import SlackMuteAnnouncer
from bot.slack.organization import SlackOrganization
from bot.slack.people import PeopleFinder
from bot.slack.socket_mode import SocketConnection
from diagnostics.model.doc import Doc
from diagnostics.sources.instance import Instance, WritableInstance
from diagnostics.sources.live import LiveInstance
from diagnostics.sources.multi_instance import is_watchable, members_of
from handlers.access import AccessPolicy
from handlers.alerting.mutes import MuteRepository
from handlers.answering.answerer import Answerer
from handlers.apps.deploy_history import DeployHistory
from handlers.apps.reader import AppReader
from handlers.fixes.approvals import Approvals
from handlers.fixes.progress import ProgressReporter
from handlers.fixes.recheck import Recheck
from handlers.fixes.sync_checks import SyncChecks
from handlers.incidents.author_mentions import AuthorMentions
from handlers.proposals.approvers import Approvers
from handlers.proposals.offers import Offers
from handlers.proposals.repository import ProposalRepository
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.deduplication import Deduplicator
from handlers.storage.records import connect
from handlers.storage.work_queue import WorkQueue

WORKERS = 32
log = logging.getLogger(__name__)


class Service:
    """The running bot, as a context manager. On leaving, it takes no new question and finishes those it has."""

    def __init__(
        self, instance: Instance, settings: ServeSettings, config: Config, file: ConfigFile | None = None
    ) -> None:
        """With the `file` from which `config` was loaded, it follows that file's changes."""
        self._file = file
        self._instance = instance
        self._settings = settings
        self._config = config
        self._socket: SocketConnection | None = None
        self._shutdown = Shutdown()
        self._queues: list[WorkQueue] = []
        self.port: int | None = None

    def __enter__(self) -> Self:
        with ExitStack() as running:
            self._start(running)
            self._running = running.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        log.info("Shutting down: I take no new work, and finish what I have.")
        with self._running:
            self._shutdown.finish()
        log.info("Stopped.")

    @property
    def unfinished(self) -> list[str]:
        """The kinds of work that outlasted the shutdown."""
        return self._shutdown.unfinished

    def _start(self, running: ExitStack) -> None:
        settings, shutdown = self._settings, self._shutdown
        self._config.check_instances([member.name for member in members_of(self._instance)])
        store = self._store()
        for member in members_of(self._instance):
            if isinstance(member, LiveInstance):
                member.sync_records.memory = store
        redis = running.enter_context(connect(settings.redis_url))
        # For a start that fails half-way.
        running.callback(shutdown.finish)
        if self._config.access is None:
            log.info("No `teams` are configured, so everyone in the workspace may ask about every app.")
        slack = SlackClient(settings.following("bot_token"), settings.slack_api_url)
        with explained_errors("SLACK_BOT_TOKEN", slack.api_url):
            identity = Doc(slack.starting.auth_test().data)
        people = KnownPeople(PeopleFinder(slack.patient, identity), store)
        self._keeper = ConfigKeeper(
            self._config, self._file, instance=self._instance, slack=slack.starting, people=people
        )
        self._keeper.start(running)
        directory = SlackDirectory(slack.prompt, identity.text("team_id"))
        organization = SlackOrganization(slack.prompt, identity.text("enterprise_id"))
        policy = self._keeper.in_force.follow(lambda now: AccessPolicy(now.access, directory, organization))
        messages, deduplicator = MessageStore(store), Deduplicator(store)
        authors = self._author_mentions(
            redis, store, SlackAuthorMessenger(slack, directory, identity.text("enterprise_id"))
        )
        answerer, approvals, watch_service = self._build_handlers(
            redis, store, slack, directory, messages, policy, authors
        )
        # Closed after the pool, whose last questions may yet start a second step.
        shutdown.answers.callback(answerer.close)
        pool = shutdown.answers.enter_context(ThreadPoolExecutor(WORKERS, thread_name_prefix="question"))
        acknowledger = watch_service.responder if watch_service else None
        bolt = bolt_app(identity, settings.following("bot_token"), settings.slack_api_url)
        Listeners(
            answerer, slack, pool, deduplicator, desk=approvals, posted=messages, responder=acknowledger
        ).register(bolt)
        if settings.app_token:
            self._connect(bolt, slack)
        if settings.listen:
            routes = build_routes(bolt, settings.following("signing_secret"), deduplicator, self._ready)
            dispatcher = watch_service.intake if watch_service else None
            routes.register_blueprint(webhook_routes(settings.following("webhook_token"), dispatcher))
            routes.register_blueprint(metrics_route(redis, self._queues))
            reject_requests_when(routes, shutdown.begun.is_set)
            server = HttpServer(routes, *settings.listen)
            running.callback(server.close)
            self.port = server.port
            log.info("Listening on %s.", server.address)

    def _connect(self, bolt: App, slack: SlackClient) -> None:
        opener = slack.socket_opener(self._settings.following("app_token"))
        self._socket = SocketConnection(bolt, self._settings.app_token, opener)
        self._shutdown.answers.callback(self._socket.close)
        with explained_errors("SLACK_APP_TOKEN", slack.api_url):
            self._socket.open()
        log.info("Connected to Slack in Socket Mode.")

    def _build_handlers(
        self,
        redis: Redis,
        store: BestEffortStore,
        slack: SlackClient,
        directory: SlackDirectory,
        messages: MessageStore,
        policy: AccessPolicy,
        authors: AuthorMentions | None,
    ) -> tuple[Answerer, Approvals | None, WatchService | None]:
        config, instance, in_force = self._config, self._instance, self._keeper.in_force
        writable = instance if isinstance(instance, WritableInstance) else None
        approvers = in_force.follow(
            lambda now: Approvers(
                now.access,
                directory,
                read_only=now.fixes.read_only or not writable,
                read_groups=directory.groups_now,
                read_projects=self._keeper.read_projects,
            )
        )
        proposals = ProposalRepository(redis)
        self._queues.append(proposals.queue)
        offers = in_force.follow(lambda now: Offers(proposals, approvers, now.fixes.expire_after))
        watch_service = None
        if is_watchable(instance) and (config.watch.enabled or self._settings.webhook_token):
            poster = SlackPoster(slack, directory, messages)
            watch_service = WatchService(
                instance,
                config,
                redis,
                store,
                policy=policy,
                offers=offers,
                poster=poster,
                authors=authors,
                in_force=in_force,
                mute_announcer=SlackMuteAnnouncer(slack, directory),
            )
            watch_service.start(self._shutdown.watching)
            self._queues += [watch_service.books.looks, watch_service.books.posts]
        answerer = Answerer(
            instance,
            policy,
            store,
            deadline_seconds=config.answers.deadline.total_seconds(),
            cache_seconds=config.answers.cache.total_seconds(),
            offers=offers,
            asking=watch_service.asking if watch_service else None,
            muting=watch_service.muting if watch_service else None,
            authors=authors,
        )
        if not writable:
            return answerer, None, watch_service
        approvals = start_fix_worker(
            self._shutdown.fixes,
            policy=policy,
            approvers=approvers,
            recheck=Recheck(writable, DeployHistory(store)),
            reporter=ProgressReporter(SlackAnnouncer(slack, messages), proposals, answerer, workspace=policy.workspace),
            settings=in_force.follow(lambda now: now.fixes),
            sync_checks=SyncChecks(instance, AppReader(instance, store, config.answers.cache.total_seconds())),
        )
        return answerer, approvals, watch_service

    def _author_mentions(
        self, redis: Redis, store: BestEffortStore, messenger: SlackAuthorMessenger
    ) -> AuthorMentions | None:
        if not self._config.answers.mention_authors:
            return None
        return self._keeper.in_force.follow(
            lambda now: AuthorMentions(
                messenger=messenger,
                store=store,
                mutes=MuteRepository(redis),
                clock=lambda: datetime.now(UTC),
                trial_channel=now.watch.trial_channel,
            )
        )

    def _store(self) -> BestEffortStore:
        if self._settings.redis_url:
            return BestEffortStore.at(self._settings.redis_url)
        log.info(
            "REDIS_URL is not set, so an embedded Redis is used: "
            "it keeps no approval, running fix, audit entry, alert or incident over a restart, "
            "and replicas share nothing."
        )
        return BestEffortStore.embedded()

    def _ready(self) -> bool:
        return self._socket is None or self._socket.is_alive
