"""The teams, channels and alerts that the tests on a test clock share."""

from datetime import timedelta

from bot.demo.standin.slack import choices_of, words_of
from tests.support.conversation import bot_posts
from tests.support.simulated_time import labels_of, threads

SHOP, PROD, OTHER, OPS = "C0SHOP", "C0PROD", "C0OTHER", "C0OPS"
TYPO, CRASH, WELL = "image_tag_typo", "crash_with_a_password_in_the_log", "healthy"
FAILED, GIT_DOWN, CLAIM = "migration_fails", "git_host_is_down", "cloud_refuses_the_provider_while_argo_says_healthy"
TEAMS = [
    {"projects": ["default"], "channels": [SHOP, PROD], "cluster_channels": {"prod-*": PROD}, "approvers": ["U0BOSS"]},
    {"projects": ["other"], "channels": [OTHER]},
]


def only_thread(slack, channel=SHOP):
    (first,) = threads(slack, channel)
    return first


def press(slack, post, label, **who):
    slack.click(post, choices_of(post)[labels_of(post).index(label)], **who)


def alert(name="HighErrorRate", status="firing", summary="5% of requests fail", **labels):
    return {"status": status, "labels": {"alertname": name} | labels, "annotations": {"summary": summary}}


def send(simulation, *alerts, seconds=10, **more):
    simulation.fleet.now += timedelta(seconds=1)
    simulation.http.post("/alertmanager", json={"version": "4", "alerts": alerts} | more).raise_for_status()
    simulation.passes(seconds=seconds)


def reminders(slack):
    return [post for post in bot_posts(slack, SHOP) if "still in trouble" in words_of(post)]
