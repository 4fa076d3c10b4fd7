"""Posts, edits and ephemeral messages. Slack's failures to send are let through."""

from typing import Any

from slack_sdk import WebClient

from bot.render.block_kit.blocks import Message
from bot.slack.client import SLACK_FAILURES

INERT: dict[str, Any] = {"unfurl_links": False, "unfurl_media": False}
"""The options that keep Slack from unfurling links."""


def post(client: WebClient, channel: str, message: Message, thread_ts: str = "", **options: Any) -> str:
    """Posts a message and returns its ts."""
    posted = client.chat_postMessage(
        channel=channel,
        thread_ts=thread_ts or None,
        text=message.text,
        blocks=message.blocks or None,
        **INERT,
        **options,
    )
    return str(posted["ts"])


def edit(client: WebClient, channel: str, ts: str, message: Message) -> None:
    client.chat_update(channel=channel, ts=ts, text=message.text, blocks=message.blocks, parse="none")


def permalink(client: WebClient, channel: str, ts: str) -> str:
    """Empty when Slack does not give it."""
    try:
        return str(client.chat_getPermalink(channel=channel, message_ts=ts).get("permalink", ""))
    except SLACK_FAILURES:
        return ""


def post_ephemeral(client: WebClient, channel: str, user: str, message: Message, thread_ts: str = "") -> None:
    """Posts an ephemeral message, which only this user sees."""
    client.chat_postEphemeral(
        channel=channel, user=user, thread_ts=thread_ts or None, text=message.text, blocks=message.blocks
    )
