"""The stand-in as a whole, and what people can do in it."""

import re
import secrets
from typing import Self

from flask import Flask

from bot.demo.standin.delivery import Delivery, SocketMode
from bot.demo.standin.scopes import EVENT_SCOPES
from bot.demo.standin.web_api import WebApi
from bot.demo.standin.workspace import BOT_USER, CHANNEL, PERSON, TEAM, Post, RefusalError, Workspace
from bot.http.server import HttpServer
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc


class SlackStandIn:
    """A local Slack that serves for the length of a `with` block. Routes can be added to `site` before that.

    A person's `team` is their workspace. On Enterprise Grid, clicks and mentions name those of `TEAM` by the
    organization's id, as Slack may.
    """

    def __init__(self, port: int = 0) -> None:
        self.workspace = Workspace()
        self.socket_mode = SocketMode()
        self.delivery: Delivery = self.socket_mode
        self.api = WebApi(self.workspace, self.socket_mode.url)
        self.events = set(EVENT_SCOPES)
        """Those that the app has subscribed to."""
        self.has_messages_tab = True
        self.site = Flask("bot.demo")
        self.site.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
        self.site.register_blueprint(self.api.routes)
        self._port = port

    def __enter__(self) -> Self:
        self._server = HttpServer(self.site, "127.0.0.1", self._port, threads=16)
        self.url = f"http://127.0.0.1:{self._server.port}"
        self.api_url = f"{self.url}/api/"
        return self

    def __exit__(self, *_: object) -> None:
        self.socket_mode.close()
        self._server.close()

    def install(self, manifest: Json) -> None:
        """Gives the app the scopes, events and messages tab of this manifest, in place of the current one's."""
        app = Doc(manifest)
        self.api.scopes = set(app.texts("oauth_config.scopes.bot"))
        self.events = set(app.texts("settings.event_subscriptions.bot_events"))
        home = app["features.app_home"]
        self.has_messages_tab = home.flag("messages_tab_enabled") and not home.flag("messages_tab_read_only_enabled")

    def command(self, text: str, *, channel: str = CHANNEL, user: str = PERSON, team: str = TEAM) -> None:
        self.delivery.send("slash_commands", self.command_payload(text, channel=channel, user=user, team=team))

    def command_payload(self, text: str, *, channel: str = CHANNEL, user: str = PERSON, team: str = TEAM) -> Json:
        return {
            "command": "/argo",
            "text": text,
            "team_id": team,
            **({"enterprise_id": organization} if (organization := self._envelope(team, channel)) else {}),
            "is_enterprise_install": "false",
            "channel_id": channel,
            "user_id": user,
            "trigger_id": secrets.token_hex(8),
            "response_url": self.url + self.api.response_path(channel, user),
        }

    def mention(
        self,
        text: str,
        *,
        channel: str = CHANNEL,
        user: str = PERSON,
        team: str = TEAM,
        thread_ts: str = "",
        before: str = "",
    ) -> Json:
        """`before` comes ahead of the mention. Returns the payload, which Slack sends again when it misses the ack."""
        whole = f"{before} <@{BOT_USER}> {text}".strip()
        if channel in self.workspace.channels and self.workspace.channels[channel].is_im:
            # There, a mention is a message like any other.
            return self.direct_message(whole, user=user, team=team, thread_ts=thread_ts)
        post = self.workspace.add(Post(channel=channel, user=user, text=whole, thread_ts=thread_ts))
        return self._send_event("app_mention", post, team, {"type": "app_mention"})

    def direct_message(self, text: str, *, user: str = PERSON, team: str = TEAM, thread_ts: str = "") -> Json:
        """Writes to the bot, in `workspace.direct_channel(user)`. Returns the event's payload."""
        if not self.has_messages_tab:
            raise RefusalError("messages_tab_disabled")
        channel = self.workspace.direct_channel(user)
        post = self.workspace.add(Post(channel=channel, user=user, text=text, thread_ts=thread_ts))
        return self._send_event("message.im", post, team, {"type": "message", "channel_type": "im"})

    def _send_event(self, name: str, post: Post, team: str, event: Json) -> Json:
        channel = post.channel
        event = event | {"user": post.user, "team": team, "channel": channel, "text": post.text, "ts": post.ts}
        event |= {"thread_ts": post.thread_ts} if post.thread_ts else {}
        organization, is_ext_shared = self._envelope(team, channel), self.workspace.is_ext_shared(channel)
        if self.workspace.is_of_the_organization(team):
            event |= dict.fromkeys(("user_team", "source_team"), self.workspace.organization)
        elif is_ext_shared:
            # Only `user_team` gives a guest away.
            event |= {"team": TEAM, "user_team": team, "source_team": team}
        installation = {"enterprise_id": self.workspace.organization or None, "team_id": TEAM, "user_id": BOT_USER}
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            **({"enterprise_id": organization} if organization else {}),
            "authorizations": [installation | {"is_bot": True, "is_enterprise_install": False}],
            "is_ext_shared_channel": is_ext_shared,
            "event_id": f"Ev{secrets.token_hex(6)}",
            "event": event,
        }
        if name in self.events and EVENT_SCOPES[name] in self.api.scopes:
            self.delivery.send("events_api", payload)
        return payload

    def click(self, post: Post, button: Json, *, user: str = PERSON, team: str = TEAM) -> None:
        self.delivery.send("interactive", self.click_payload(post, button, user=user, team=team))

    def click_payload(self, post: Post, button: Json, *, user: str = PERSON, team: str = TEAM) -> Json:
        container = {"type": "message", "message_ts": post.ts, "is_ephemeral": bool(post.only_for)}
        container |= {"thread_ts": post.thread_ts} if post.thread_ts else {}
        organization = self._envelope(team, post.channel)
        home = organization if organization and team == TEAM else team
        return {
            "type": "block_actions",
            "team": {"id": TEAM} | ({"enterprise_id": organization} if organization else {}),
            "enterprise": {"id": organization} if organization else None,
            "is_enterprise_install": False,
            "user": {"id": user, "username": user[2:].lower(), "team_id": home},
            "channel": {"id": post.channel},
            "container": container,
            **({} if post.only_for else {"message": {"ts": post.ts, "text": post.text, "blocks": post.blocks}}),
            "trigger_id": secrets.token_hex(8),
            "response_url": self.url + self.api.response_path(post.channel, user, post),
            "actions": [button | {"block_id": "b"}],
        }

    def _envelope(self, team: str, channel: str) -> str:
        """The organization that a payload names. In Slack Connect it is the host's, for a guest too."""
        is_hosted = self.workspace.is_of_the_organization(team) or self.workspace.is_ext_shared(channel)
        return self.workspace.organization if is_hosted else ""


def buttons_of(post: Post) -> list[Json]:
    return [element for element in _elements(post) if element.get("type") == "button"]


def choices_of(post: Post) -> list[Json]:
    """The buttons, and then the options of the menus. Each has a `text`, and can be given to `click`."""
    options = [
        {"type": menu["type"], "action_id": menu["action_id"], "text": option["text"], "selected_option": option}
        for menu in _elements(post)
        for option in menu.get("options", ())
    ]
    return [*buttons_of(post), *options]


def _elements(post: Post) -> list[Json]:
    return [item for block in post.blocks for item in (*block.get("elements", ()), block.get("accessory", {}))]


def words_of(post: Post) -> str:
    """The mrkdwn that a reader is shown."""
    parts = [item for block in post.blocks for item in (block.get("text", {}), *block.get("elements", ()))]
    return with_plain_dates("\n".join(part["text"] for part in parts if part.get("type") == "mrkdwn") or post.text)


def with_plain_dates(mrkdwn: str) -> str:
    """Each date token as its fallback text."""
    return re.sub(r"<!date\^\d+\^[^|<>]+\|([^<>]+)>", r"\1", mrkdwn)
