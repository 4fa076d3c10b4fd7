"""Remembers the messages that will be edited. Slack edits only a whole message, and gives none back unasked."""

from datetime import timedelta

from pydantic import TypeAdapter

from bot.render.blocks import Message
from bot.render.fixes import PREVIEW
from handlers.store import Store

_KEPT_FOR = timedelta(days=2)
_CODEC = TypeAdapter(Message)


class PostedMessages:
    def __init__(self, store: Store) -> None:
        self._store = store

    def posted(self, channel: str, ts: str, message: Message) -> None:
        if any(block.get("block_id", "").startswith(PREVIEW) for block in message.blocks):
            self.edited(channel, ts, message)

    def edited(self, channel: str, ts: str, message: Message) -> None:
        """With or without buttons, so that an old answer never comes back over a new one."""
        kept = Message(message.text, message.blocks)
        self._store.put(f"posted:{channel}:{ts}", _CODEC.dump_json(kept), _KEPT_FOR.total_seconds())

    def get(self, channel: str, ts: str) -> Message | None:
        stored = self._store.get(f"posted:{channel}:{ts}")
        return _CODEC.validate_json(stored) if stored else None
