"""Buttons folded into a menu. An option's value holds its button's action and value.

An option has no dialog of its own, so no button that runs a fix may be one.
"""

from collections.abc import Sequence

from bot.render.block_kit.blocks import Block

MENU = "menu"
_LONGEST_VALUE = 150
_MOST_IN_OVERFLOW = 5
_MOST_IN_SELECT = 100


def overflow(buttons: Sequence[Block]) -> list[Block]:
    """The menu behind "⋯". What Slack would not take as an option stays a button."""
    folded = [each for each in buttons if _fits(each)][:_MOST_IN_OVERFLOW]
    options = [_option(each) | ({"url": each["url"]} if "url" in each else {}) for each in folded]
    menu = [{"type": "overflow", "action_id": MENU, "options": options}] if options else []
    return [*(each for each in buttons if each not in folded), *menu]


def select(placeholder: str, buttons: Sequence[Block], index: int = 0) -> list[Block]:
    """A drop-down list. `index` tells it from the others in its block."""
    folded = [each for each in buttons if _fits(each)][:_MOST_IN_SELECT]
    menu = {
        "type": "static_select",
        "action_id": f"{MENU}:{index}",
        "placeholder": {"type": "plain_text", "text": placeholder},
        "options": [_option(each) for each in folded],
    }
    return [*[each for each in buttons if not _fits(each)][:_MOST_IN_OVERFLOW], *([menu] if folded else [])]


def unfolded(option_value: str) -> Block:
    action_id, _, value = option_value.partition(" ")
    return {"action_id": action_id, "value": value}


def _option(button: Block) -> Block:
    return {"text": button["text"], "value": f"{button['action_id']} {button.get('value', '')}".rstrip()}


def _fits(button: Block) -> bool:
    return "confirm" not in button and len(_option(button)["value"]) <= _LONGEST_VALUE
