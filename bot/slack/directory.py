"""What Slack knows of channels and user groups, remembered for a short while."""

import threading

from cachetools import TTLCache, cached
from slack_sdk import WebClient

from bot.slack.client import SLACK_FAILURES, error_code
from diagnostics.errors import ArgoWhyError
from diagnostics.views.doc import Doc
from diagnostics.words import code
from handlers.access import NOT_A_MEMBER

__all__ = ["NOT_A_MEMBER", "SlackDirectory"]
_SECONDS = 30


class SlackDirectory:
    def __init__(self, client: WebClient, workspace: str) -> None:
        self.workspace = workspace
        self._client = client
        # The condition makes a crowd wait for one look-up.
        self._channel = cached(TTLCache(4096, _SECONDS), condition=threading.Condition())(self._fetch_channel)
        self._group = cached(TTLCache(1024, _SECONDS), condition=threading.Condition())(self._fetch_group)

    def is_in_group(self, user: str, group: str) -> bool:
        try:
            return user in self._group(group)
        except SLACK_FAILURES as error:
            raise ArgoWhyError(
                f"I cannot tell which team you are in: Slack answered {code(error_code(error))} about a user group.",
                "Ask in your team's channel. Whoever runs me should check the group's id and the scope "
                "`usergroups:read`.",
            ) from error

    def members_now(self, group: str) -> frozenset[str]:
        try:
            return self._fetch_group(group)
        except SLACK_FAILURES as error:
            raise ArgoWhyError(
                f"I cannot tell who may approve: Slack answered {code(error_code(error))} about a user group.",
                "Nothing ran. Whoever runs me should check the group's id and the scope `usergroups:read`.",
            ) from error

    def reason_for_privacy(self, channel: str) -> str:
        try:
            shared = self.is_shared(channel)
        except SLACK_FAILURES as error:
            why = error_code(error)
            if why == "channel_not_found":
                return NOT_A_MEMBER
            scopes = " I need the scopes `channels:read`, `groups:read`, `im:read` and `mpim:read`."
            return f"I cannot tell if this channel is shared outside: {code(why)}." + scopes * (why == "missing_scope")
        return "This channel is shared with another workspace." if shared else ""

    def is_shared(self, channel: str) -> bool:
        """Lets Slack's failures through."""
        found = self._channel(channel)
        return any(found.flag(flag) for flag in ("is_ext_shared", "is_pending_ext_shared", "is_org_shared"))

    def _fetch_channel(self, channel: str) -> Doc:
        return Doc(self._client.conversations_info(channel=channel).get("channel"))

    def _fetch_group(self, group: str) -> frozenset[str]:
        return frozenset(Doc(self._client.usergroups_users_list(usergroup=group).get("users")).texts())
