"""The Prometheus metrics. Every label has few values: none names an app, a channel or a person.

The label for an Argo CD is `argocd`, since Prometheus sets `instance` itself.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from prometheus_client import Counter, Gauge, Histogram

from diagnostics.errors import ArgoWhyError, SourceError

QUESTIONS = Counter("argo_why_questions", "Questions, by how they ended.", ["verb", "outcome"])
QUESTION_SECONDS = Histogram(
    "argo_why_question_seconds",
    "From the start of work on a question until Slack has the answer.",
    ["verb"],
    buckets=(0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 60),
)
REQUESTS_IN_HAND = Gauge("argo_why_requests_in_hand", "Questions and clicks that were acknowledged and are not done.")
SLACK_CALLS = Counter("argo_why_slack_calls", "Calls to Slack, each with its retries.", ["method", "outcome"])
SLACK_RATE_LIMITS = Counter("argo_why_slack_rate_limits", "Times that Slack answered 429.")
WEBHOOKS = Counter("argo_why_webhooks", "Requests to a webhook, by HTTP status.", ["source", "status"])
FIXES = Counter("argo_why_fixes", "Fixes, by how they ended.", ["outcome"])
AUTOMATIC_POSTS = Counter("argo_why_automatic_posts", "What Slack took of an incident's news.", ["kind"])
JOB_FAILURES = Counter("argo_why_job_failures", "Tries of a job that failed, other than in an outage.", ["queue"])
UNKNOWN_CHANNELS = Gauge("argo_why_unknown_channels", "Channel names under `teams` unknown to Slack at their look-up.")
UNKNOWN_PEOPLE = Gauge("argo_why_unknown_people", "E-mail addresses and handles under `teams` that grant nothing.")
CONFIG_RELOADS = Counter("argo_why_config_reloads", "Changes of the config file, by what came of them.", ["outcome"])
CONFIG_IS_CURRENT = Gauge("argo_why_config_last_reload_successful", "0 while the config file is refused.")
SETTINGS_AWAITING_RESTART = Gauge("argo_why_config_settings_awaiting_restart", "Changed settings that need a restart.")
LEADER = Gauge("argo_why_watcher_leader", "1 on the replica that watches this Argo CD.", ["argocd"])
APPS_WATCHED = Gauge("argo_why_watcher_apps", "Apps in the last good round. Only the leader has it.", ["argocd"])
LAST_ROUND = Gauge(
    "argo_why_watcher_last_round_timestamp_seconds",
    "When the last good round ended. Only the leader has it.",
    ["argocd"],
)


@contextmanager
def question(verb: Callable[[], str]) -> Iterator[None]:
    """Counts and times one question. The verb is asked for at the end, when the question has been parsed."""
    start, outcome = time.monotonic(), "broke"
    try:
        yield
        outcome = "answered"
    except ArgoWhyError as error:
        outcome = "source_failed" if isinstance(error, SourceError) else "declined"
        raise
    finally:
        QUESTIONS.labels(verb(), outcome).inc()
        QUESTION_SECONDS.labels(verb()).observe(time.monotonic() - start)


def leads(instance: str, held: bool) -> None:
    """Records whether this replica is the leader for an Argo CD."""
    LEADER.labels(instance).set(held)
    if not held:
        # A former leader's figures would pass for those of a watcher that hangs.
        for gauge in (APPS_WATCHED, LAST_ROUND):
            with suppress(KeyError):
                gauge.remove(instance)


def watched(instance: str, apps: int) -> None:
    """Records a good round of the watcher."""
    APPS_WATCHED.labels(instance).set(apps)
    LAST_ROUND.labels(instance).set_to_current_time()
