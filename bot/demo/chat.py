"""The chat page: a channel of the stand-in and a DM with the bot, in a browser."""

import html
import re
from dataclasses import asdict

from flask import Response, jsonify, request

from bot.demo.standin.slack import SlackStandIn, choices_of
from bot.demo.standin.workspace import BOT_USER, CHANNEL, PERSON, Post
from diagnostics.model.doc import Doc

_MENTION = "@argo-why"
_MENTIONED = re.compile(rf"(?<![\w@]){_MENTION}(?![\w-])", re.IGNORECASE)


def add_chat_page(slack: SlackStandIn, examples: list[str]) -> None:
    site, workspace = slack.site, slack.workspace
    direct = workspace.direct_channel(PERSON)
    names = {CHANNEL: "# deploys", direct: "@ argo-why"}

    def channel_in(body: Doc) -> str:
        return direct if body.text("channel") == direct else CHANNEL

    @site.get("/")
    @site.get("/archives/<path:_permalink>")
    def page(_permalink: str = "") -> Response:
        return site.send_static_file("chat.html")

    @site.get("/chat/state")
    def state() -> Response:
        channels = [{"id": each, "name": name, "is_direct": each == direct} for each, name in names.items()]
        posts = [asdict(post) for channel in names for post in workspace.posts(channel)]
        return jsonify(bot=BOT_USER, person=PERSON, channels=channels, examples=examples, posts=posts)

    @site.post("/chat/say")
    def say() -> Response:
        body = Doc(request.get_json())
        type_message(slack, body.text("text"), body.text("thread_ts"), channel=channel_in(body))
        return jsonify(ok=True)

    @site.post("/chat/click")
    def click() -> Response:
        body = Doc(request.get_json())
        if post := workspace.find(channel_in(body), body.text("ts")):
            for choice in choices_of(post):
                value = choice.get("selected_option", choice).get("value", "")
                if choice["action_id"] == body.text("action_id") and body.text("value") in ("", value):
                    slack.click(post, choice)
                    break
        return jsonify(ok=True)

    @site.errorhandler(TimeoutError)
    def no_ack(_: TimeoutError) -> tuple[Response, int]:
        return jsonify(error="The bot did not acknowledge within 3 s."), 504


def type_message(slack: SlackStandIn, typed: str, thread_ts: str = "", *, channel: str = CHANNEL) -> None:
    text = html.escape(typed.strip(), quote=False)
    before, *after = _MENTIONED.split(text, maxsplit=1)
    if text.startswith("/"):
        _type_command(slack, text, thread_ts, channel)
    elif after:
        slack.mention(after[0].strip(), before=before.strip(), channel=channel, thread_ts=thread_ts)
    elif slack.workspace.channels[channel].is_im:
        slack.direct_message(text, thread_ts=thread_ts)
    else:
        slack.workspace.add(Post(channel=channel, user=PERSON, text=text, thread_ts=thread_ts))


def _type_command(slack: SlackStandIn, text: str, thread_ts: str, channel: str) -> None:
    # Slack shows no slash command. The page does, so that the conversation can be followed.
    slack.workspace.add(Post(channel=channel, user=PERSON, text=text, thread_ts=thread_ts))
    name, _, rest = text.partition(" ")
    if name == "/argo" and not thread_ts:
        slack.command(rest, channel=channel)
        return
    hint = f"Slash commands do not work in a thread. Write `{_MENTION} why`." if thread_ts else "Try `/argo help`."
    slack.workspace.add(Post(channel=channel, user="USLACKBOT", text=hint, thread_ts=thread_ts, only_for=PERSON))
