"""What an incident adds above and below a diagnosis, kept apart so that either can change without the other."""

from collections.abc import Sequence

from bot.render.block_kit.blocks import Block, Message
from diagnostics.model.doc import Doc

_ABOVE, _BELOW, _MARK = "above:", "below:", "#"


def framed(text: str, above: Sequence[Block], inner: Sequence[Block], below: Sequence[Block]) -> Message:
    def named(side: str, blocks: Sequence[Block]) -> list[Block]:
        return [block | {"block_id": f"{side}{index}"} for index, block in enumerate(blocks)]

    return Message(text, [*named(_ABOVE, above), *inner, *named(_BELOW, below)])


def unframed(message: Message) -> list[Block]:
    return [block for block in message.blocks if not _is_on(block, _ABOVE, _BELOW)]


def in_the_frame_of(earlier: Message, answer: Message) -> Message:
    above, below = ([block for block in earlier.blocks if _is_on(block, side)] for side in (_ABOVE, _BELOW))
    return framed(answer.text, above, answer.blocks, below)


def marked(message: Message, mark: str) -> Message:
    """Besides the metadata, which Slack may drop: a block's id always comes back with the history."""
    first, *rest = message.blocks
    return Message(message.text, [first | {"block_id": f"{first.get('block_id', '')}{_MARK}{mark}"}, *rest])


def marks_in(message: Doc) -> list[str]:
    return [block.text("block_id").partition(_MARK)[2] for block in message.each("blocks")[:1]]


def _is_on(block: Block, *sides: str) -> bool:
    return str(block.get("block_id", "")).startswith(sides)
