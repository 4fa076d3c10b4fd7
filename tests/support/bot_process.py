"""The real `argo-why` command, as a process."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx

from bot.config.serve_settings import ServeSettings
from bot.demo.standin.delivery import SignedHttp
from tests.lab.clients import wait
from tests.support.ports import free_port

COMMAND = [sys.executable, "-m", "bot"]
SIGNING_SECRET = "test-signing-secret"


def clean_env(**settings):
    """Nothing of the developer's own Argo CD, cluster or Slack leaks into a test."""
    ours = ("ARGOCD_", "ARGO_WHY_", "SLACK_", "KUBE", "REDIS_", "PYTHONPATH", "FORCE_COLOR")
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(ours)}
    return inherited | {key: str(value) for key, value in settings.items() if value is not None}


def is_ready(port):
    # Loading the certificates, which plain HTTP has no use for, would cost more than the request.
    return httpx.get(f"http://127.0.0.1:{port}/readyz", verify=False).is_success


def _run_serve(env, log):
    return subprocess.Popen([*COMMAND, "serve"], env=env, stdout=log, stderr=log)


@contextmanager
def serving(slack, settings, log_path, *, over_http, launch=_run_serve):
    """Runs `argo-why serve` against the stand-in, and points the stand-in at it. A `NAME_FILE` replaces `NAME`."""
    port = free_port()
    own = {"SLACK_BOT_TOKEN": slack.api.bot_token, "SLACK_API_URL": slack.api_url}
    own |= {"SLACK_SIGNING_SECRET": SIGNING_SECRET} if over_http else {"SLACK_APP_TOKEN": slack.api.app_token}
    own = {name: value for name, value in own.items() if f"{name}_FILE" not in settings}
    env = clean_env(**settings, **own, ARGO_WHY_LISTEN=f"127.0.0.1:{port}")
    with log_path.open("w") as log, launch(env, log) as process:
        try:
            wait("the bot", lambda: process.poll() or is_ready(port))
            assert process.poll() is None, log_path.read_text()
            if over_http:
                slack.delivery = SignedHttp(f"http://127.0.0.1:{port}/slack/events", SIGNING_SECRET)
            process.port = port
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            try:
                process.wait(30)
            finally:
                process.kill()


def socket_mode(slack, redis, **more):
    tokens = {"bot_token": slack.api.bot_token, "app_token": slack.api.app_token}
    return ServeSettings(**tokens, slack_api_url=slack.api_url, redis_url=redis.url, **more)
