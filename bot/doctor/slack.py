"""Checks the Slack app: its tokens and their scopes."""

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from bot.config import environment
from bot.config.environment import Env
from bot.config.schema import Config
from bot.config.serve_settings import SLACK_API
from bot.doctor.results import CheckResult, CheckResults, Status, failure, guarded, ok, unchecked
from bot.doctor.slack_directory import check_channels, check_people
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code, through_proxy
from diagnostics.errors import InputError
from diagnostics.text.words import code, code_list

# Scope: what is lost without it.
SCOPES = {
    "commands": "`/argo` does not reach me",
    "app_mentions:read": "I do not hear a mention",
    "chat:write": "I cannot post",
    "channels:read": "I cannot tell if a public channel is shared outside, and answer there only in private",
    "groups:read": "I cannot tell if a private channel is shared outside, and answer there only in private",
    "im:read": "I cannot tell if a direct message is with an outsider",
    "im:history": "I do not hear a direct message",
    "mpim:read": "I cannot tell if a group message is with an outsider",
    "channels:history": "a post in a public channel may be doubled after an error of Slack's",
    "groups:history": "a post in a private channel may be doubled after an error of Slack's",
    "usergroups:read": "I cannot tell who is in a user group",
}
MENTION_SCOPES = ("users:read", "users:read.email")
"""To find people by e-mail. Slack grants the second only with the first."""
_ESSENTIAL = {"commands", "app_mentions:read", "chat:write", "channels:read", "groups:read"}
_REMEDIES = {
    "im:history": "Add `im:history` and the bot event `message.im`, turn on App Home, Messages Tab, and reinstall the "
    "app. The current manifest has all three."
}
_BOT_TOKEN_PAGE = "Copy the `xoxb-` token from the Slack app's page OAuth & Permissions."
_APP_TOKEN_PAGE = "Under Basic Information, App-Level Tokens, make an `xapp-` token with the scope `connections:write`."


def check_slack(env: Env, config: Config | None) -> CheckResults:
    api_url = environment.url("SLACK_API_URL", environment.value(env, "SLACK_API_URL") or SLACK_API) + "/"
    yield from guarded("the scopes, channels and user groups", _bot(env, api_url, config))
    yield from guarded("how Slack reaches me", _inbound(env, api_url))


def _bot(env: Env, api_url: str, config: Config | None) -> CheckResults:
    token, _ = environment.token(env, "SLACK_BOT_TOKEN")
    if not token:
        raise InputError("SLACK_BOT_TOKEN is not set.", _BOT_TOKEN_PAGE)
    client = SlackClient(token, api_url).prompt
    try:
        identity = client.auth_test()
    except SLACK_FAILURES as error:
        raise _as_input_error(error, client, "SLACK_BOT_TOKEN", _BOT_TOKEN_PAGE) from error
    if not identity.get("bot_id"):
        raise InputError("SLACK_BOT_TOKEN is not the token of a bot.", _BOT_TOKEN_PAGE)
    if identity.get("is_enterprise_install"):
        raise InputError("The Slack app is installed for a whole organization.", "Install it in one workspace.")
    name = str(identity.get("user") or "argo-why")
    yield ok(f"SLACK_BOT_TOKEN is that of {code(f'@{name}')} in {code(identity.get('team') or identity['team_id'])}.")
    granted = next((value for key, value in identity.headers.items() if key.lower() == "x-oauth-scopes"), None)
    yield from _scopes(granted)
    if config and config.answers.mention_authors:
        yield from _mentions(granted, config)
    if config is None:
        yield unchecked("the channels and user groups", "They are in the config file.")
    else:
        yield from check_channels(client, config, name)
        yield from check_people(client, config)


def _scopes(header: str | None) -> CheckResults:
    if header is None:
        yield unchecked("the scopes", "Slack's answer lacks the header `x-oauth-scopes`; a proxy may have dropped it.")
        return
    granted = {scope.strip() for scope in header.split(",")}
    for scope, lost in SCOPES.items():
        if scope not in granted:
            yield CheckResult(
                Status.FAILED if scope in _ESSENTIAL else Status.WARNING,
                f"The scope `{scope}` is missing, so {lost}.",
                _REMEDIES.get(
                    scope, f"Add `{scope}` under OAuth & Permissions, Bot Token Scopes, and reinstall the app."
                ),
            )
    if granted >= SCOPES.keys():
        yield ok(f"It has all {len(SCOPES)} scopes of the manifest.")
    elif optional := code_list(scope for scope in MENTION_SCOPES if scope not in granted):
        yield CheckResult(
            Status.WARNING,
            f"Without the optional {optional}, I cannot find people by e-mail.",
            "Add what is missing if a team lists e-mail addresses, or for `answers.mention_authors`.",
        )


def _mentions(header: str | None, config: Config) -> CheckResults:
    if not config.git:
        yield CheckResult(
            Status.WARNING,
            "`answers.mention_authors` is on, but without `git` I blame no commit.",
            "List your repositories under `git`.",
        )
    if header is None:
        return
    granted = {scope.strip() for scope in header.split(",")}
    if missing := code_list(scope for scope in MENTION_SCOPES if scope not in granted):
        yield CheckResult(
            Status.WARNING,
            f"`answers.mention_authors` is on, but without {missing} I cannot find a commit's author.",
            f"Add {missing} under OAuth & Permissions, Bot Token Scopes, and reinstall the app.",
        )
    else:
        yield ok("It may find a commit's author by e-mail.")


def _inbound(env: Env, api_url: str) -> CheckResults:
    app_token, signing_secret = (
        environment.token(env, name)[0] for name in ("SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET")
    )
    if not app_token and not signing_secret:
        yield failure(
            "Slack has no way to reach me.", "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
        )
    if app_token:
        yield from guarded("", _socket_mode(SlackClient(app_token, api_url).prompt, app_token))
    if signing_secret:
        yield unchecked(
            "SLACK_SIGNING_SECRET, and whether Slack reaches `/slack/events`",
            "Only a request from Slack can show that: start me, and type `/argo help`.",
        )


def _socket_mode(client: WebClient, token: str) -> CheckResults:
    try:
        # The address is not used: a connection would take commands away from the running bot.
        client.apps_connections_open(app_token=token)
    except SLACK_FAILURES as error:
        raise _as_input_error(error, client, "SLACK_APP_TOKEN", _APP_TOKEN_PAGE) from error
    yield ok("SLACK_APP_TOKEN may open a Socket Mode connection.")


def _as_input_error(error: Exception, client: WebClient, variable: str, remedy: str) -> InputError:
    why = error_code(error)
    if not isinstance(error, SlackApiError) or why == "not_a_slack_answer":
        return InputError(
            f"Cannot reach Slack{through_proxy(client.base_url)} to try {variable}: "
            f"{code(getattr(error, 'reason', why))}.",
            "Check the network, HTTPS_PROXY, and SLACK_API_URL if it is set.",
        )
    if why == "ratelimited" or error.response.status_code >= 500:
        return InputError(f"Slack could not try {variable} now: {code(why)}.", "Run this again in a minute.")
    return InputError(f"Slack did not accept {variable}: {code(why)}.", remedy)
