"""Tells a team's channel of a mute that was set in private."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from bot.render.reports.mutes import private_mute_notice
from bot.slack import chat
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.directory import SlackDirectory
from diagnostics.model.identity import AppId
from handlers.alerting.mutes import Mute

log = logging.getLogger(__name__)


class SlackMuteAnnouncer:
    """The MuteAnnouncer for Slack."""

    def __init__(self, slack: SlackClient, directory: SlackDirectory) -> None:
        self._client = slack.prompt
        self._directory = directory

    def announce(self, channel: str, mute: Mute, apps: Sequence[AppId]) -> bool:
        try:
            if self._directory.is_shared(channel):
                return False
            chat.post(self._client, channel, private_mute_notice(mute, apps, datetime.now(UTC)))
        except SLACK_FAILURES as error:
            log.warning("%s was not told of a mute by %s: Slack answered %s.", channel, mute.by, error_code(error))
            return False
        return True
