"""The Web API methods that the bot uses, and response URLs."""

import json
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from flask import Blueprint, Response, jsonify, request

from bot.demo.standin.block_limits import check_edit, check_message
from bot.demo.standin.rate_limits import RateLimits
from bot.demo.standin.scopes import MANIFEST_SCOPES, MissingScopeError, scopes_needed
from bot.demo.standin.workspace import BOT_USER, SIBLING_TEAM, TEAM, Channel, Post, RefusalError, Workspace
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc


@dataclass
class _ResponseUrl:
    channel: str
    user: str
    source: Post | None
    expires: float
    uses_left: int = 5


class WebApi:
    """The stand-in's Web API, which enforces tokens, scopes and rate limits."""

    def __init__(self, workspace: Workspace, socket_url: str) -> None:
        self.bot_token = _new_token("xoxb")
        self.app_token = _new_token("xapp")
        self.scopes = set(MANIFEST_SCOPES)
        """Of the bot token."""
        self.app_scopes = {"connections:write"}
        self.longest_page = 200
        """Of a list of channels or users. Slack may give fewer than were asked for."""
        self.planned_refusals: dict[str, list[RefusalError | None]] = defaultdict(list)
        """What the next calls of a method get; None lets one through."""
        self.refusals: list[tuple[str, str]] = []
        """Each refused call's method and error."""
        self.calls: Counter[str] = Counter()
        """How often each method was called."""
        self.socket_url = socket_url
        self._workspace = workspace
        self._limits = RateLimits(lambda: workspace.clock())
        self._response_urls: dict[str, _ResponseUrl] = {}
        self._methods: dict[str, Callable[[Doc], Json]] = {
            "auth.test": self._identity,
            "apps.connections.open": lambda _: {"url": self.socket_url},
            "chat.postMessage": self._post_message,
            "chat.postEphemeral": self._post_ephemeral,
            "chat.update": self._update,
            "chat.getPermalink": self._permalink,
            "conversations.info": self._channel_info,
            "conversations.list": self._channel_list,
            "conversations.history": self._history,
            "conversations.replies": self._history,
            "usergroups.list": self._group_list,
            "usergroups.users.list": self._group_members,
            "users.list": self._user_list,
            "users.lookupByEmail": self._user_by_email,
        }
        self.routes = Blueprint("slack", __name__)
        self.routes.add_url_rule("/api/<method>", "call", self._call, methods=["GET", "POST"])
        self.routes.add_url_rule("/respond/<key>", "respond", self._respond, methods=["POST"])

    def response_path(self, channel: str, user: str, source: Post | None = None) -> str:
        key = secrets.token_hex(12)
        self._response_urls[key] = _ResponseUrl(channel, user, source, time.monotonic() + 30 * 60)
        return f"/respond/{key}"

    def replace_bot_token(self) -> str:
        """Returns the new token. The old one is refused from now on."""
        self.bot_token = _new_token("xoxb")
        return self.bot_token

    def replace_app_token(self) -> str:
        """Returns the new token. The old one is refused from now on; connections that are open stay so."""
        self.app_token = _new_token("xapp")
        return self.app_token

    def _call(self, method: str) -> Response:
        arguments = Doc(request.get_json(silent=True) or request.values.to_dict())
        token = request.headers.get("Authorization", "").removeprefix("Bearer ") or arguments.text("token")
        self.calls[method] += 1
        granted = {self.bot_token: self.scopes, self.app_token: self.app_scopes}.get(token)
        try:
            self._authorize(method, token, arguments)
            response = jsonify({"ok": True, **self._carry_out(method, arguments)})
        except RefusalError as refusal:
            self.refusals.append((method, refusal.error))
            response = _refused(refusal)
        if granted is not None:
            response.headers["x-oauth-scopes"] = ",".join(sorted(granted))
        return response

    def _authorize(self, method: str, token: str, arguments: Doc) -> None:
        if method not in self._methods:
            raise RefusalError("unknown_method")
        if token not in (self.bot_token, self.app_token):
            raise RefusalError("invalid_auth" if token else "not_authed")
        is_for_app = method == "apps.connections.open"
        if is_for_app != (token == self.app_token):
            raise RefusalError("not_allowed_token_type")
        granted = self.app_scopes if is_for_app else self.scopes
        channel = self._workspace.channels.get(arguments.text("channel"))
        if missing := scopes_needed(method, channel, _listed_types(arguments)) - granted:
            raise MissingScopeError(missing, granted)

    def _carry_out(self, method: str, arguments: Doc) -> Json:
        planned = self.planned_refusals[method].pop(0) if self.planned_refusals[method] else None
        if planned and not planned.too_late:
            raise planned
        self._limits.take(method, arguments.text("channel"))
        result = self._methods[method](arguments)
        if planned:
            raise planned
        return result

    def _respond(self, key: str) -> Response:
        target, body = self._response_urls.get(key), Doc(request.get_json(silent=True))
        if not target or not target.uses_left or time.monotonic() > target.expires:
            return Response("used_url" if target and not target.uses_left else "expired_url", 404)
        target.uses_left -= 1
        try:
            if body.flag("delete_original") and target.source:
                self._workspace.remove(target.source)
            # For a click, Slack replaces the clicked message unless told not to.
            elif target.source and body.get("replace_original") is not False:
                self._workspace.edit(target.source, *_content(body))
            else:
                only_for = "" if body.text("response_type") == "in_channel" else target.user
                self._add(target.channel, body, only_for)
        except RefusalError as refusal:
            self.refusals.append(("response_url", refusal.error))
            return Response(refusal.error, 400)
        return Response("ok")

    def _add(self, channel: str, arguments: Doc, only_for: str = "") -> Post:
        text, blocks = _content(arguments)
        thread_ts = arguments.text("thread_ts")
        post = Post(channel=channel, user=BOT_USER, text=text, blocks=blocks, thread_ts=thread_ts, only_for=only_for)
        post.broadcast, post.metadata = _is_set(arguments, "reply_broadcast"), arguments.get("metadata") or {}
        return self._workspace.add(post)

    def _identity(self, _: Doc) -> Json:
        identity = {"team_id": TEAM, "user_id": BOT_USER, "bot_id": "B0ARGOWHY", "user": "argo-why"}
        grid = {"enterprise_id": self._workspace.organization} if self._workspace.organization else {}
        return identity | grid | {"is_enterprise_install": False}

    def _post_message(self, arguments: Doc) -> Json:
        channel = arguments.text("channel")
        if self._workspace.visible_channel(channel).is_archived:
            raise RefusalError("is_archived")
        self._workspace.joined_channel(channel)
        return {"channel": channel, "ts": self._add(channel, arguments).ts}

    def _post_ephemeral(self, arguments: Doc) -> Json:
        self._workspace.joined_channel(arguments.text("channel"))
        return {"message_ts": self._add(arguments.text("channel"), arguments, arguments.text("user")).ts}

    def _update(self, arguments: Doc) -> Json:
        self._workspace.visible_channel(arguments.text("channel"))
        post = self._workspace.find(arguments.text("channel"), arguments.text("ts"))
        if not post or post.only_for:
            raise RefusalError("message_not_found")
        if post.user != BOT_USER:
            raise RefusalError("cant_update_message")
        check_edit(arguments.text("text"))
        self._workspace.edit(post, *_content(arguments))
        return {"channel": post.channel, "ts": post.ts}

    def _permalink(self, arguments: Doc) -> Json:
        channel = arguments.text("channel")
        self._workspace.visible_channel(channel)
        post = self._workspace.find(channel, arguments.text("message_ts"))
        if not post or post.only_for:
            raise RefusalError("message_not_found")
        reply = f"?thread_ts={post.thread_ts}&cid={channel}" if post.thread_ts else ""
        address = f"{request.host_url}archives/{channel}/p{post.ts.replace('.', '')}"
        return {"channel": channel, "permalink": address + reply}

    def _channel_info(self, arguments: Doc) -> Json:
        channel = arguments.text("channel")
        return {"channel": _described(channel, self._workspace.visible_channel(channel))}

    def _channel_list(self, arguments: Doc) -> Json:
        """Slack drops archived channels after it has cut the page, so an empty page need not be the last."""
        types = _listed_types(arguments)
        channels = [
            _described(channel_id, channel)
            for channel_id, channel in list(self._workspace.channels.items())
            if channel.is_visible and channel.kind in types
        ]
        cursor = arguments.text("cursor") or "0"
        if not cursor.isdecimal():
            raise RefusalError("invalid_cursor")
        end = int(cursor) + min(self.longest_page, arguments.number("limit", 100))
        hides_archived = _is_set(arguments, "exclude_archived")
        return {
            "channels": [item for item in channels[int(cursor) : end] if not (hides_archived and item["is_archived"])],
            "response_metadata": {"next_cursor": str(end) if end < len(channels) else ""},
        }

    def _history(self, arguments: Doc) -> Json:
        """Of a channel, newest first; or with `ts` of a thread, oldest first."""
        channel, thread_ts = arguments.text("channel"), arguments.text("ts")
        self._workspace.joined_channel(channel)
        posts = [
            post
            for post in self._workspace.posts(channel)
            if not post.only_for and float(post.ts) > float(arguments.text("oldest") or 0)
            if (thread_ts in (post.ts, post.thread_ts) if thread_ts else not post.thread_ts or post.broadcast)
        ]
        start = arguments.number("cursor")
        end = start + min(999, arguments.number("limit", 100))
        shown = ("ts", "user", "text", "blocks", *["metadata"] * _is_set(arguments, "include_all_metadata"))
        return {
            "messages": [
                {key: getattr(post, key) for key in shown} for post in posts[:: 1 if thread_ts else -1][start:end]
            ],
            "response_metadata": {"next_cursor": str(end) if end < len(posts) else ""},
        }

    def _group_list(self, arguments: Doc) -> Json:
        groups = [
            {
                "id": group,
                "team_id": TEAM,
                "handle": self._workspace.handles.get(group, group.lower()),
                "date_delete": 0,
            }
            | ({"users": users} if _is_set(arguments, "include_users") else {})
            | ({"user_count": len(users)} if _is_set(arguments, "include_count") else {})
            for group, users in list(self._workspace.groups.items())
            if group not in self._workspace.unlisted_groups
        ]
        return {"usergroups": groups}

    def _group_members(self, arguments: Doc) -> Json:
        if arguments.text("usergroup") not in self._workspace.groups:
            raise RefusalError("no_such_subteam")
        return {"users": self._workspace.groups[arguments.text("usergroup")]}

    def _user_list(self, arguments: Doc) -> Json:
        """Of this workspace alone, with its guests and deactivated accounts."""
        emails = [email for email, user in list(self._workspace.users.items()) if user.team_id == TEAM]
        start = arguments.number("cursor")
        end = start + min(self.longest_page, arguments.number("limit", len(emails)))
        return {
            "members": [self._user(email) for email in emails[start:end]],
            "response_metadata": {"next_cursor": str(end) if end < len(emails) else ""},
        }

    def _user_by_email(self, arguments: Doc) -> Json:
        email = arguments.text("email").lower()
        if email not in self._workspace.users:
            raise RefusalError("users_not_found")
        return {"user": self._user(email)}

    def _user(self, email: str) -> Json:
        user = self._workspace.users[email]
        is_on_grid = self._workspace.is_of_the_organization(user.team_id)
        grid = {"enterprise_user": {"enterprise_id": self._workspace.organization}} if is_on_grid else {}
        return asdict(user) | grid | {"profile": {"email": email} if "users:read.email" in self.scopes else {}}


def _new_token(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(12)}"


def _refused(refusal: RefusalError) -> Response:
    scopes = refusal.fields if isinstance(refusal, MissingScopeError) else {}
    response = jsonify(ok=False, error=refusal.error, response_metadata={"messages": [refusal.detail]}, **scopes)
    response.status_code = refusal.status
    if refusal.retry_after:
        response.status_code, response.headers["Retry-After"] = 429, str(refusal.retry_after)
    return response


def _described(channel_id: str, channel: Channel) -> Json:
    own_teams = [TEAM, *[SIBLING_TEAM] * channel.is_org_shared]
    return {
        "id": channel_id,
        **asdict(channel),
        "name": channel.name or channel_id.lower(),
        "is_shared": channel.is_ext_shared or channel.is_org_shared,
        "context_team_id": TEAM,
        "shared_team_ids": own_teams,
        **({"internal_team_ids": own_teams} if channel.is_ext_shared else {}),
    }


def _listed_types(arguments: Doc) -> list[str]:
    return (arguments.text("types") or "public_channel").split(",")


def _is_set(arguments: Doc, name: str) -> bool:
    return arguments.get(name) in (True, "1", "true")


def _content(arguments: Doc) -> tuple[str, list[Json]]:
    blocks: Any = arguments.get("blocks")
    try:
        blocks = json.loads(blocks) if isinstance(blocks, str) else blocks
    except ValueError as error:
        raise RefusalError("invalid_blocks_format") from error
    check_message(arguments.text("text"), blocks)
    return arguments.text("text"), blocks or []
