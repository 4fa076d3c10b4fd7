"""Bolt, set up only to route Slack's requests to the listeners."""

import logging

from slack_bolt import App
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.logger.messages import warning_client_prioritized_and_token_skipped
from slack_sdk import WebClient

from bot.slack.client import Token, current
from diagnostics.model.doc import Doc


def bolt_app(identity: Doc, bot_token: Token, api_url: str) -> App:
    """`identity` is Slack's answer to auth.test. The caller checks signatures."""

    def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=identity.text("enterprise_id") or None,
            team_id=identity.text("team_id"),
            bot_id=identity.text("bot_id"),
            bot_user_id=identity.text("user_id"),
            bot_token=current(bot_token),
        )

    logger = logging.getLogger("slack_bolt")
    logger.addFilter(_is_worth_logging)
    return App(
        # Without a name, Bolt looks through every imported module for its caller's.
        name="argo-why",
        client=WebClient(base_url=api_url),
        authorize=authorize,
        request_verification_enabled=False,
        # The listeners only hand over, so they can run in line and spare Bolt's polling for their ack.
        process_before_response=True,
        logger=logger,
    )


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Bolt reads SLACK_BOT_TOKEN unasked, and then warns that it will not use it."""
    return bool(record.msg != warning_client_prioritized_and_token_skipped())
