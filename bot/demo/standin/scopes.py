"""The OAuth scopes that Slack asks of each method and event."""

from collections.abc import Collection

from bot.demo.standin.workspace import Channel, RefusalError

MANIFEST_SCOPES = frozenset(
    {"commands", "app_mentions:read", "chat:write", "usergroups:read", "channels:history", "groups:history"}
    | {"channels:read", "groups:read", "im:read", "mpim:read", "im:history"}
)
EVENT_SCOPES = {"app_mention": "app_mentions:read", "message.im": "im:history"}
"""The events of the manifest, each with the scope without which Slack does not send it."""
_FAMILIES = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}


class MissingScopeError(RefusalError):
    """Slack's answer to a token that lacks a scope."""

    def __init__(self, needed: Collection[str], provided: Collection[str]) -> None:
        super().__init__("missing_scope")
        self.fields = {"needed": ",".join(sorted(needed)), "provided": ",".join(sorted(provided))}


def scopes_needed(method: str, channel: Channel | None, listed_types: Collection[str]) -> set[str]:
    family = _FAMILIES[channel.kind] if channel else "channels"
    match method:
        case "apps.connections.open":
            return {"connections:write"}
        case "chat.postMessage" | "chat.postEphemeral" | "chat.update":
            return {"chat:write"}
        case "conversations.info":
            return {f"{family}:read"}
        case "conversations.history" | "conversations.replies":
            return {f"{family}:history"}
        case "conversations.list":
            return {f"{_FAMILIES[kind]}:read" for kind in listed_types if kind in _FAMILIES}
        case "usergroups.list" | "usergroups.users.list":
            return {"usergroups:read"}
        case "users.list":
            return {"users:read"}
        case "users.lookupByEmail":
            return {"users:read.email"}
    return set()
