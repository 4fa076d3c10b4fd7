"""Finds a commit's author in Slack by e-mail, and mentions them. The address is never shown or logged."""

import logging
import threading
from http.client import HTTPException

from cachetools import TTLCache, cached
from slack_sdk.errors import SlackApiError

from bot.render.reports.commits import to_the_author
from bot.slack import chat
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.directory import SlackDirectory
from bot.slack.people import is_colleague
from bot.slack.permanent_errors import FINAL
from diagnostics.model.doc import Doc
from diagnostics.reports.blamed_commits import BlamedCommit
from handlers.incidents.incident import Thread

_SECONDS = 600
_FAILURES = (*SLACK_FAILURES, HTTPException)
log = logging.getLogger(__name__)


class SlackAuthorMessenger:
    """The AuthorMessenger for Slack. It never waits or retries, so it holds up no answer and doubles no post."""

    def __init__(self, slack: SlackClient, directory: SlackDirectory, organization: str) -> None:
        """The organization is empty for a workspace that is not on Enterprise Grid."""
        self._client = slack.once
        self._directory = directory
        self._organization = organization
        self._user = cached(TTLCache(4096, _SECONDS), condition=threading.Condition())(self._look_up)

    def user_of(self, email: str) -> str:
        try:
            return self._user(email.lower())
        except _FAILURES as error:
            why = error_code(error)
            remedy = " Add the scopes `users:read` and `users:read.email`." * (why == "missing_scope")
            log.warning("A commit's author is not mentioned: Slack answered %s to the look-up.%s", why, remedy)
            return ""

    def mention(self, user: str, blamed: BlamedCommit, thread: Thread) -> bool:
        is_sent = False
        try:
            if not self._directory.is_shared(thread.channel):
                is_sent = True
                chat.post(self._client, thread.channel, to_the_author(user, blamed), thread.root)
        except _FAILURES as error:
            why = error_code(error)
            log.warning("A commit's author may not have been mentioned: Slack answered %s.", why)
            return is_sent and why not in ("ratelimited", *FINAL)
        return is_sent

    def _look_up(self, email: str) -> str:
        try:
            user = Doc(self._client.users_lookupByEmail(email=email).get("user"))
        except SlackApiError as error:
            if error_code(error) == "users_not_found":
                return ""
            raise
        return user.text("id") if is_colleague(user, self._directory.workspace, self._organization) else ""
