"""A check of blocks by slack_sdk's own models, which share no assumption with the bot or the stand-in."""

import json
from functools import lru_cache

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block


def model_fault(block: object) -> str:
    """What the models hold against a block, or nothing."""
    return _fault(json.dumps(block))


# The models are slow, and most blocks come again.
@lru_cache(maxsize=4096)
def _fault(encoded: str) -> str:
    try:
        model = Block.parse(json.loads(encoded))
        rebuilt = model.to_dict() if model else None
    except (SlackObjectFormationError, TypeError, AttributeError) as error:
        return f"slack_sdk refuses the block: {error}"
    # The models drop a field that they do not know, where Slack refuses it.
    return "" if rebuilt == json.loads(encoded) else f"slack_sdk reads the block as {json.dumps(rebuilt)}"
