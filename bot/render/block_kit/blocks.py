"""Block Kit, within Slack's limits."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.render.block_kit.dates import with_date_tokens
from bot.render.block_kit.mrkdwn import clip
from diagnostics.text.words import count, cut

Block = dict[str, Any]

LONGEST_SECTION = 3000
LONGEST_BUTTON_LABEL = 75
# Slack allows 50 blocks. The rest is room for a headline when both halves of an answer go in one message.
MOST_BLOCKS = 40
MOST_CHARACTERS = 10_000
LONGEST_MESSAGE = 11_000
"""Of its blocks, as JSON. Slack publishes no figure, and has refused messages from about this size."""
_LONGEST_TEXT = 4000
"""chat.update refuses more."""
_MOST_BLOCKS_IN_A_MESSAGE = 50
_SHORTEST_CUT = 200


@dataclass(frozen=True)
class Message:
    """One Slack message. Slack refuses one that is too large, so it is shortened as it is made."""

    text: str
    """For notifications and screen readers."""
    blocks: list[Block]
    sequel: "Message | None" = None
    """What does not fit, and must not be cut."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", clip(with_date_tokens(self.text), _LONGEST_TEXT))
        object.__setattr__(self, "blocks", _shortened(self.blocks))


def is_one_message(blocks: Sequence[Block]) -> bool:
    return len(blocks) <= _MOST_BLOCKS_IN_A_MESSAGE and _size(blocks) <= LONGEST_MESSAGE


def _size(blocks: Sequence[Block]) -> int:
    return len(json.dumps(blocks, ensure_ascii=False))


def _shortened(blocks: list[Block]) -> list[Block]:
    """The longest texts are cut first, and then blocks go from the end. What has a button is spared longest."""
    if is_one_message(blocks):
        return blocks
    for spare_buttons in (True, False):
        for limit in range(LONGEST_SECTION, _SHORTEST_CUT - 1, -100):
            kept = [block if spare_buttons and _has_button(block) else _clipped(block, limit) for block in blocks]
            if is_one_message(kept):
                return kept
    notice = context("Cut to fit Slack.")
    while not is_one_message([*kept, notice]):
        del kept[max(range(1, len(kept)), key=lambda index: (not _has_button(kept[index]), index), default=0)]
    return [*kept, notice]


def _has_button(block: Block) -> bool:
    return "accessory" in block or block.get("type") == "actions"


def _clipped(block: Block, limit: int) -> Block:
    if block.get("type") == "mrkdwn":
        return block | {"text": clip(block["text"], limit)}
    if "elements" in block:
        return block | {"elements": [_clipped(element, limit) for element in block["elements"]]}
    return block | {"text": _clipped(block["text"], limit)} if isinstance(block.get("text"), dict) else block


def _mrkdwn(lines: Sequence[str], separator: str) -> Block:
    text = with_date_tokens(separator.join(filter(None, lines)))
    return {"type": "mrkdwn", "text": clip(text, LONGEST_SECTION), "verbatim": True}


def section(*lines: str, accessory: Block | None = None) -> Block:
    # Without `expand`, Slack folds a tall section behind "Show more", and the advice with it.
    block = {"type": "section", "text": _mrkdwn(lines, "\n"), "expand": True}
    return block | ({"accessory": accessory} if accessory else {})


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
    return len(blocks) >= MOST_BLOCKS or _size(blocks) > MOST_CHARACTERS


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
        plural = noun + ("es" if noun.endswith("x") else "s")
        blocks.append(context(f"Cut to fit Slack: {count(left, f'more {noun}', f'more {plural}')}. {whole}"))
    return [*blocks, *tail]
