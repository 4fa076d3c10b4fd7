"""Turns the `#name` of a channel in the config into its id."""

from collections.abc import Collection

from slack_sdk import WebClient

from bot.config.schema import Config
from bot.slack.client import SLACK_FAILURES, error_code
from diagnostics.errors import InputError
from diagnostics.model.doc import Doc
from diagnostics.text.words import code, code_list, nearest

LookedUp = dict[str, str | InputError]
"""Each name's id, or why it has none."""
_PUBLIC, _PRIVATE = "public_channel", "private_channel"
_SCOPES = {_PUBLIC: "channels:read", _PRIVATE: "groups:read"}
_BY_ID = "or give the channel's id, which is at the foot of its About tab"


def resolve_channels(config: Config, web_client: WebClient) -> Config:
    """The config with ids for its names. Raises InputError for any name that is not found."""
    ids, faults = _look_up(config.channels, web_client)
    for fault in faults.values():
        raise fault
    return config.with_channel_ids(ids) if ids else config


def resolve_known_channels(
    config: Config, web_client: WebClient, looked_up: LookedUp
) -> tuple[Config, dict[str, InputError]]:
    """The same, but a team's channel that is not found is only disabled. Also gives each such name's fault.

    It adds to `looked_up`, and asks Slack about no name in there, which another channel may have taken since.
    """
    new = [channel for channel in config.channels if channel not in looked_up]
    found, unknown = _look_up(new, web_client)
    looked_up |= {name: found[name] for name in new if name in found} | unknown
    ids = {name: each for name, each in looked_up.items() if isinstance(each, str)}
    faults = {name: each for name, each in looked_up.items() if isinstance(each, InputError)}
    for name in (config.watch.fallback_channel, config.watch.trial_channel):
        if name in faults:
            raise faults[name]
    if faults:
        teams = tuple(team.without_channels(faults, ids) for team in config.teams)
        config = config.model_copy(update={"teams": teams})
    return config.with_channel_ids(ids) if ids else config, faults


def _look_up(channels: Collection[str], client: WebClient) -> tuple[dict[str, str], dict[str, InputError]]:
    """Slack is asked only if a name is used, and only until each is found."""
    wanted = {channel for channel in channels if channel.startswith("#")}
    known: dict[str, str] = {}
    # One kind at a time, so that a workspace with only public channels needs no scope for private ones.
    for kind in _SCOPES:
        missing = sorted(wanted - known.keys())
        try:
            known |= _listed(client, kind, missing) if missing else {}
        except SLACK_FAILURES as error:
            why = error_code(error)
            if (kind, why) != (_PRIVATE, "missing_scope"):
                raise _not_listed(why, kind, missing) from error
            return known, {name: _not_listed(why, kind, [name]) for name in missing}
    return known, {name: _not_found(name, known) for name in sorted(wanted - known.keys())}


def _not_found(name: str, known: Collection[str]) -> InputError:
    return InputError(
        f"The config names {code(name)}, but I see no such channel in Slack.",
        "".join(f"Did you mean {code(near)}? " for near in nearest(name, known)[:1])
        + "I see a private channel only once I am invited to it, and no archived one.",
    )


def _listed(client: WebClient, kind: str, wanted: Collection[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    cursor = None
    while True:
        # The SDK's own paging bypasses `api_call`, which follows the token and counts the calls.
        page = Doc(client.conversations_list(types=kind, exclude_archived=True, limit=1000, cursor=cursor).data)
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
