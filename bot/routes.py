"""The bot's HTTP routes."""

from collections.abc import Callable

from flask import Flask, Response, request
from slack_bolt import App
from slack_bolt.adapter.flask.handler import to_bolt_request, to_flask_response
from slack_sdk.signature import SignatureVerifier

from handlers.first_sight import FirstSight


def build_routes(bolt: App, signing_secret: str, first_sight: FirstSight, is_ready: Callable[[], bool]) -> Flask:
    routes = Flask(__name__, static_folder=None)

    @routes.get("/healthz")
    def alive() -> Response:
        return text_response(200, "ok")

    @routes.get("/readyz")
    def ready() -> Response:
        return text_response(200, "ok") if is_ready() else text_response(503, "Not connected to Slack.")

    @routes.post("/slack/events")
    def slack_events() -> Response:
        if not signing_secret:
            return text_response(404, "This bot uses Socket Mode. Set SLACK_SIGNING_SECRET to open this route.")
        # Bolt checks the signature too, but only after it has parsed the body.
        signature = request.headers.get("X-Slack-Signature", "")
        if not _is_signed(signing_secret, signature):
            return text_response(
                401, "The signature is absent, wrong or over 5 minutes old. Check SLACK_SIGNING_SECRET."
            )
        if not first_sight(signature):
            return text_response(401, "This request was already received.")
        try:
            parsed = to_bolt_request(request)
        except (ValueError, AttributeError, TypeError):
            return text_response(400, "The body is not a Slack payload.")
        return to_flask_response(bolt.dispatch(parsed))

    return routes


def _is_signed(secret: str, signature: str) -> bool:
    timestamp = request.headers.get("X-Slack-Request-Timestamp", "")
    try:
        return SignatureVerifier(secret).is_valid(request.get_data(), timestamp, signature)
    except (ValueError, TypeError, OverflowError):
        return False


def text_response(status: int, text: str) -> Response:
    return Response(text + "\n", status, mimetype="text/plain")
