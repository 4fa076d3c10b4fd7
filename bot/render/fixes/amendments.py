"""Edits of a message whose fix buttons may have been pressed: spent buttons go, and status lines stay."""

from collections.abc import Collection

from bot.render.block_kit.blocks import Block, Message
from bot.render.fixes.previews import LASTING, PREVIEW
from diagnostics.fixes.catalogue import FIX_KINDS
from diagnostics.fixes.kinds.pull_requests import PullRequestKind
from handlers.fixes.approvals import Action

STATUS = "status:"
"""Begins the id of the line that says how a fix stands."""
_MOST_STATUS_LINES = 3


def amended(posted: Message, now: Message, whole: Message) -> Message:
    """`whole`, with what fixes have done to the message since it was `posted`."""
    return keeping_status(now, without_fixes(whole, offered_in(posted).keys() - offered_in(now).keys()))


def keeping_status(earlier: Message, answer: Message) -> Message:
    """A new answer that takes the place of `earlier`, with the lines on how that one's fixes stand."""
    present = set(map(_id, answer.blocks))
    lines = [block for block in earlier.blocks if _id(block).startswith(STATUS) and _id(block) not in present]
    return Message(answer.text, [*answer.blocks, *lines[-_MOST_STATUS_LINES:]])


def offered_in(message: Message) -> dict[str, bool]:
    """The id of each proposal that it offers, and whether that opens a pull request."""
    previews = [_id(block) for block in message.blocks if _id(block).startswith(PREVIEW)]
    buttons = [each for block in message.blocks for each in block.get("elements", ()) if _is_fix_button(each)]
    return {each.split(":")[1]: each.endswith(LASTING) for each in previews} | {
        each["value"]: isinstance(FIX_KINDS.get(each["action_id"].split(":")[1]), PullRequestKind) for each in buttons
    }


def without_fixes(message: Message, proposal_ids: Collection[str]) -> Message:
    """A preview goes with its button. A row keeps its other buttons."""
    previews = tuple(PREVIEW + each for each in proposal_ids)
    blocks = []
    for block in message.blocks:
        if block.get("type") == "actions":
            kept = [each for each in block["elements"] if not (_is_fix_button(each) and each["value"] in proposal_ids)]
            blocks += [block | {"elements": kept}] if kept else []
        elif not _id(block).startswith(previews):
            blocks.append(block)
    return Message(message.text, blocks)


def _is_fix_button(element: Block) -> bool:
    return str(element.get("action_id", "")).startswith(f"{Action.PRESS}:")


def _id(block: Block) -> str:
    return str(block.get("block_id", ""))
