"""A message that gains what Git has shown, after people may have pressed its buttons."""

from bot.render.blocks import Block, Message
from bot.render.fixes import PREVIEW


def amended(posted: Message, now: Message, whole: Message) -> Message:
    """`whole`, with what fixes have done to the message since it was `posted`: spent buttons go, and news stays."""
    before, present = ({_id(block) for block in each.blocks} for each in (posted, now))
    spent = {each for each in before - present if each.startswith(PREVIEW)}
    proposals = [each.split(":")[1] for each in before if each.startswith(PREVIEW)]
    news = [block for block in now.blocks if _id(block) not in before and any(p in _id(block) for p in proposals)]
    return Message(whole.text, [*(block for block in whole.blocks if _id(block) not in spent), *news])


def _id(block: Block) -> str:
    return str(block.get("block_id", ""))
