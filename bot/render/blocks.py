"""Block Kit, within Slack's limits."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.render.mrkdwn import clip
from diagnostics.words import count, cut

Block = dict[str, Any]

LONGEST_SECTION = 3000
LONGEST_BUTTON_LABEL = 75
# Slack allows 50 blocks. The rest is room for a headline when both halves of an answer go in one message.
MOST_BLOCKS = 40
MOST_CHARACTERS = 10_000


@dataclass(frozen=True)
class Message:
    text: str
    """For notifications and screen readers."""
    blocks: list[Block]
    sequel: "Message | None" = None
    """What does not fit, and must not be cut."""


def _mrkdwn(lines: Sequence[str], separator: str) -> Block:
    return {"type": "mrkdwn", "text": clip(separator.join(filter(None, lines)), LONGEST_SECTION), "verbatim": True}


def section(*lines: str, accessory: Block | None = None) -> Block:
    return {"type": "section", "text": _mrkdwn(lines, "\n")} | ({"accessory": accessory} if accessory else {})


def context(*parts: str) -> Block:
    return {"type": "context", "elements": [_mrkdwn(parts, " · ")]}


def actions(*buttons: Block) -> Block:
    return {"type": "actions", "elements": list(buttons)}


def button(label: str, action_id: str, **more: Any) -> Block:
    text = {"type": "plain_text", "text": cut(label, LONGEST_BUTTON_LABEL), "emoji": False}
    return {"type": "button", "text": text, "action_id": action_id, **more}


def confirmation(title: str, text: str, confirm: str, deny: str) -> Block:
    parts = {"title": cut(title, 100), "text": cut(text, 300), "confirm": confirm, "deny": deny}
    return {part: {"type": "plain_text", "text": words} for part, words in parts.items()}


def pages(text: str, groups: Sequence[list[Block]]) -> Message | None:
    """All of the groups, over as many messages as they take."""
    blocks: list[Block] = []
    for index, group in enumerate(groups):
        if blocks and _overflows([*blocks, *group]):
            return Message(text, blocks, pages(text, groups[index:]))
        blocks += group
    return Message(text, blocks) if blocks else None


def _overflows(blocks: list[Block]) -> bool:
    return len(blocks) >= MOST_BLOCKS or len(json.dumps(blocks, ensure_ascii=False)) > MOST_CHARACTERS


def fit(
    groups: Sequence[list[Block]], noun: str, whole: str, *, total: int = 0, tail: Sequence[Block] = ()
) -> list[Block]:
    """As many groups as fit, a line on how many of `total` were cut and where they are, and then the tail."""
    blocks: list[Block] = []
    shown = 0
    for group in groups:
        if shown and _overflows([*blocks, *group, *tail]):
            break
        blocks += group
        shown += 1
    if left := max(total, len(groups)) - shown:
        blocks.append(context(f"Cut to fit Slack: {count(left, f'more {noun}')}. {whole}"))
    return [*blocks, *tail]
