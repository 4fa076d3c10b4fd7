"""Parses Slack's payloads into requests, and the places to answer them."""

import re
from dataclasses import dataclass, field

from bot.render.block_kit.actions import AGAIN, SHARE
from bot.render.block_kit.blocks import Message
from bot.render.block_kit.menus import unfolded
from diagnostics.model.doc import Doc
from handlers.access import Asker
from handlers.commands.question import Request
from handlers.fixes.approvals import Action, Click

_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a question came from."""

    asker: Asker
    response_url: str = field(default="", repr=False)
    thread_ts: str = ""
    """The thread that it was asked in."""
    mention_ts: str = ""
    """The mention itself, under which a new thread can start."""
    clicked_ts: str = ""
    """The channel message whose button asks, and in whose thread the answer belongs."""
    replace_ts: str = ""
    """The posted answer that is to be brought up to date."""
    replaced: Message | None = field(default=None, repr=False)
    """That answer, as it was at the click."""
    from_private: bool = False
    """A click on a message that only the asker sees."""


def typed_text(text: str) -> str:
    """What the person typed, before Slack marked it up."""

    def unmark(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target.startswith(("@", "!")):
            return " "
        # Slack makes a link of any name with a dot in it.
        return target if "/applications/" in target or not label else label

    return _MARKUP.sub(unmark, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def from_command(body: Doc) -> tuple[Request, Origin]:
    asker = Asker(
        user=body.text("user_id"),
        workspace=body.text("team_id"),
        channel=body.text("channel_id"),
        organization=body.text("enterprise_id"),
        is_out_of_guests_reach=True,
    )
    request = Request(asker=asker, text=typed_text(body.text("text")))
    return request, Origin(asker=asker, response_url=body.text("response_url"))


def from_mention(body: Doc, bot_user: str) -> tuple[Request, Origin]:
    """Also of a direct message, which needs no mention."""
    event = body["event"]
    # The envelope's team is the installing one, even when an outsider wrote.
    workspace = event.text("user_team") or event.text("team")
    if not workspace and not body.flag("is_ext_shared_channel"):
        workspace = body.text("team_id")
    asker = Asker(
        user=event.text("user"),
        workspace=workspace,
        channel=event.text("channel"),
        organization=body.text("enterprise_id"),
    )
    thread_ts = event.text("thread_ts")
    sides = re.split(rf"<@{re.escape(bot_user)}(?:\|[^>]*)?>", event.text("text"), maxsplit=1)
    request = Request(asker=asker, text=" ".join(filter(None, map(typed_text, sides))), thread_ts=thread_ts)
    # A direct message is answered below it, as a person would.
    mention_ts = "" if asker.is_direct and not thread_ts else event.text("ts")
    return request, Origin(asker=asker, thread_ts=thread_ts, mention_ts=mention_ts)


def is_new_direct_message(event: Doc) -> bool:
    """An edit, a deletion and a link's preview are messages too, each with a subtype."""
    is_written = event.text("subtype") in ("", "file_share", "thread_broadcast")
    return event.text("channel_type") == "im" and is_written and bool(event.text("user"))


def pressed_button(body: Doc) -> Doc:
    """For a menu, the button that the chosen option stands for."""
    action = body.each("actions")[0]
    return Doc(unfolded(action.text("selected_option.value"))) if action["selected_option"] else action


def from_click(body: Doc) -> tuple[Request, Origin]:
    """The request behind a button. Its value is only a question, and who may ask it is checked again."""
    action = pressed_button(body)
    kind = action.text("action_id")
    private = body.flag("container.is_ephemeral")
    asker = Asker(
        user=body.text("user.id"),
        workspace=body.text("user.team_id") or body.text("team.id"),
        channel=body.text("channel.id") or body.text("container.channel_id"),
        organization=body.text("enterprise.id") or body.text("team.enterprise_id"),
        is_out_of_guests_reach=private,
    )
    message_ts = _clicked_ts(body)
    thread_ts = body.text("container.thread_ts") or body.text("message.thread_ts")
    # A thread's first message carries its own ts as thread_ts.
    thread_ts = thread_ts if thread_ts != message_ts else ""
    replaces = kind == AGAIN and not private
    clicked_ts = "" if thread_ts or replaces or private or asker.is_direct else message_ts
    request = Request(
        asker=asker,
        text=action.text("value"),
        fresh=kind == AGAIN,
        share=kind == SHARE,
        exact=True,
        thread_ts=thread_ts or clicked_ts,
    )
    blocks = body.get("message.blocks")
    return request, Origin(
        asker=asker,
        response_url=body.text("response_url"),
        thread_ts=thread_ts,
        clicked_ts=clicked_ts,
        replace_ts=message_ts if replaces else "",
        replaced=Message(body.text("message.text"), blocks) if replaces and isinstance(blocks, list) else None,
        from_private=private,
    )


def from_fix_click(body: Doc) -> tuple[Click, Origin]:
    origin, button = from_click(body)[1], body.each("actions")[0]
    action, _, tag = button.text("action_id").partition(":")
    click = Click(
        asker=origin.asker,
        user_name=re.sub(r"[^\w.@-]", "", body.text("user.username") or body.text("user.name"))[:80],
        action=Action(action),
        tag=tag,
        proposal_id=button.text("value"),
        # No approver and no colleague would see a direct message.
        message_ts="" if origin.from_private or origin.asker.is_direct else _clicked_ts(body),
        thread_ts=origin.thread_ts,
    )
    return click, origin


def _clicked_ts(body: Doc) -> str:
    return body.text("container.message_ts") or body.text("message.ts")
