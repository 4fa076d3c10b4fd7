"""The lines that lead from an answer to another thread."""

from dataclasses import replace
from datetime import UTC, datetime

from bot.render.block_kit.blocks import Message, context
from bot.render.block_kit.mrkdwn import link
from diagnostics.text.words import clock


def pointer_to_thread(
    headline: Message, channel: str, thread_ts: str, *, address: str = "", label: str = "its incident's thread"
) -> Message:
    """For the asker, where the answer went into another thread."""
    gist = {key: value for key, value in headline.blocks[0].items() if key != "accessory"}
    thread = _thread(channel, thread_ts, address, label)
    return Message(headline.text, [gist, context(f"Only you see this. The whole answer is in {thread}.")])


def with_incident_link(headline: Message, channel: str, thread_ts: str, address: str) -> Message:
    thread = _thread(channel, thread_ts, address, "its incident's thread")
    return replace(headline, blocks=[*headline.blocks, context(f"Updates go to {thread}.")])


def _thread(channel: str, thread_ts: str, address: str, label: str) -> str:
    """Without an address, it says where to look. A thread's first message is found without the query."""
    posted = clock(datetime.fromtimestamp(float(thread_ts), UTC), datetime.now(UTC))
    return link(address.partition("?")[0], label) or f"{label}, which began at {posted} in <#{channel}>"
