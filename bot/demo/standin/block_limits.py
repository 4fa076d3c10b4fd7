"""Block Kit's limits. Written apart from the bot's rendering, so that it can catch that rendering out."""

import json
from collections.abc import Iterator

from bot.demo.standin.block_models import model_fault
from bot.demo.standin.workspace import RefusalError
from diagnostics.model.doc import Doc

_MOST_CHARACTERS = 11_000
"""Slack documents `msg_blocks_too_long` without a figure. People report it from about this size to 13,000."""
_LONGEST_EDITED_TEXT = 4000
_MOST_OPTIONS = {"overflow": 5, "static_select": 100}


def check_message(text: object, blocks: object) -> None:
    if not text and not blocks:
        raise RefusalError("no_text")
    if len(str(text)) > 40_000:
        raise RefusalError("msg_too_long")
    if blocks is not None and not isinstance(blocks, list):
        raise RefusalError("invalid_blocks_format")
    for fault in _faults(Doc(blocks).each()):
        raise RefusalError("invalid_blocks", detail=fault)
    if len(json.dumps(blocks, ensure_ascii=False)) > _MOST_CHARACTERS:
        raise RefusalError("msg_blocks_too_long")
    for fault in filter(None, map(model_fault, blocks or ())):
        raise RefusalError("invalid_blocks", detail=fault)


def check_edit(text: str) -> None:
    """What chat.update refuses and a post does not."""
    if len(text) > _LONGEST_EDITED_TEXT:
        raise RefusalError("msg_too_long")


def _faults(blocks: list[Doc]) -> Iterator[str]:
    yield from _between("blocks", blocks, 0, 50)
    ids = [block.text("block_id") for block in blocks if block["block_id"]]
    if len(set(ids)) < len(ids):
        yield "block_id must be unique in a message"
    for block in blocks:
        yield from _between("block_id", block.text("block_id"), 0, 255)
        elements = block.each("elements")
        match block.text("type"):
            case "section":
                fields = block.each("fields")
                yield from _between("fields", fields, 0, 10)
                yield from (fault for item in fields for fault in _text(item, 2000))
                yield from _text(block["text"], 3000) if block["text"] or not fields else ()
                yield from _element(block["accessory"]) if block["accessory"] else ()
            case "header":
                yield from _text(block["text"], 150, plain_only=True)
            case "context":
                yield from _between("context elements", elements, 1, 10)
                yield from (fault for item in elements for fault in _text(item, 3000))
            case "actions":
                yield from _between("action elements", elements, 1, 25)
                yield from (fault for item in elements for fault in _element(item))
                if len({item.text("action_id") for item in elements}) < len(elements):
                    yield "action_id must be unique in a block"
            case "divider":
                pass
            case other:
                yield f"unsupported block type {other!r}"


def _element(element: Doc) -> Iterator[str]:
    if not (most := _MOST_OPTIONS.get(element.text("type"))):
        yield from _button(element)
        return
    options = element.each("options")
    yield from _between("options", options, 1, most)
    yield from _text(element["placeholder"], 150, plain_only=True) if element["placeholder"] else ()
    if len({option.text("value") for option in options}) < len(options):
        yield "an option's value must be unique in its menu"
    for option in options:
        yield from _text(option["text"], 75, plain_only=True)
        yield from _between("value", option.text("value"), 1, 150)
        if option["url"] and element.text("type") != "overflow":
            yield "only an overflow menu's option may have a url"


def _button(button: Doc) -> Iterator[str]:
    if button.text("type") != "button":
        yield f"unsupported element type {button.text('type')!r}"
    yield from _text(button["text"], 75, plain_only=True)
    for name, most in (("action_id", 255), ("value", 2000), ("url", 3000)):
        yield from _between(name, button.text(name), 1, most) if button.get(name) is not None else ()
    for name, most in (("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)) if button["confirm"] else ():
        yield from _text(button[f"confirm.{name}"], most, plain_only=name != "text")


def _text(text: Doc, most: int, *, plain_only: bool = False) -> Iterator[str]:
    if text.text("type") not in (("plain_text",) if plain_only else ("plain_text", "mrkdwn")):
        yield f"wrong text type {text.text('type')!r}"
    yield from _between("text", text.text("text"), 1, most)


def _between(name: str, value: str | list[Doc], least: int, most: int) -> Iterator[str]:
    if not least <= len(value) <= most:
        yield f"{name} must have a length of {least} to {most}, not {len(value)}"
