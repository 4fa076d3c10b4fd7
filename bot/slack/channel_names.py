"""Turns the `#name` of a channel in the config into its id."""

from collections.abc import Collection

from slack_sdk import WebClient

from bot.config import Config
from bot.slack.client import SLACK_FAILURES, error_code
from diagnostics.errors import InputError
from diagnostics.views.doc import Doc
from diagnostics.words import code, code_list, nearest

_PUBLIC, _PRIVATE = "public_channel", "private_channel"
_SCOPES = {_PUBLIC: "channels:read", _PRIVATE: "groups:read"}
_BY_ID = "or give the channel's id, which is at the foot of its About tab"


def resolve_channels(config: Config, web_client: WebClient) -> Config:
    """Slack is asked only if a name is used, and only until each is found."""
    wanted = {channel for channel in config.channels if channel.startswith("#")}
    known: dict[str, str] = {}
    # One kind at a time, so that a workspace with only public channels needs no scope for private ones.
    for kind in _SCOPES:
        if missing := wanted - known.keys():
            known |= _listed(web_client, kind, missing)
    if missing := wanted - known.keys():
        near = [name for wrong in sorted(missing) for name in nearest(wrong, known)[:1]]
        raise InputError(
            f"The config names {code_list(sorted(missing))}, but I see no such channel in Slack.",
            (f"Did you mean {code_list(near)}? " if near else "")
            + "I see a private channel only once I am invited to it, and no archived one.",
        )
    return config.with_channel_ids(known) if wanted else config


def _listed(client: WebClient, kind: str, wanted: Collection[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    cursor = None
    while True:
        try:
            # The SDK's own paging bypasses `api_call`, which follows the token and counts the calls.
            page = Doc(client.conversations_list(types=kind, exclude_archived=True, limit=1000, cursor=cursor).data)
        except SLACK_FAILURES as error:
            raise _not_listed(error_code(error), kind, wanted) from error
        found |= {f"#{channel.text('name').lower()}": channel.text("id") for channel in page.each("channels")}
        cursor = page.text("response_metadata.next_cursor")
        if not cursor or all(name in found for name in wanted):
            return found


def _not_listed(why: str, kind: str, wanted: Collection[str]) -> InputError:
    names = code_list(sorted(wanted))
    if why != "missing_scope":
        return InputError(f"I cannot look up {names}: Slack answered {code(why)}.", f"Try again, {_BY_ID}.")
    among = " among the private channels (no public one has that name)" if kind == _PRIVATE else ""
    return InputError(
        f"I cannot look up {names}{among} without the scope `{_SCOPES[kind]}`.",
        f"Add it to the Slack app and reinstall the app, {_BY_ID}.",
    )
