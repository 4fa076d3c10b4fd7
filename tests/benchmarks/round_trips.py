"""Counts the round trips before a cause is posted, with Argo CD and Kubernetes far away. See docs/performance.md."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from redis import Redis

from bot.demo.standin.slack import SlackStandIn, words_of
from tests.benchmarks.bars import Bars
from tests.benchmarks.staging import bot_settings, temporary_apps
from tests.lab.boot import kubeconfig, running_lab
from tests.lab.layout import ARGO_URL, KUBE_URL, KUBECONFIG
from tests.lab.manifests import deployment
from tests.lab.resource_tree import until_the_tree_catches_up
from tests.lab.scenario import stage_all
from tests.lab.scenarios import SCENARIOS
from tests.support.bot_process import serving
from tests.support.conversation import bot_posts, is_first_step, new_channel
from tests.support.proxy import Proxy

HANDSHAKES = 2
"""The round trips that a new connection costs: TCP's, and that of TLS 1.3."""


class Case(NamedTuple):
    title: str
    scenario: str
    """Empty for the app that is staged here."""
    cause: str
    """The words that name it."""
    most: int | None


CASES = (
    Case("bad image", "image_tag_typo", "does not exist", 3),
    Case("crash loop", "crash_with_a_password_in_the_log", "password authentication failed", 4),
    Case("out of memory", "memory_limit_too_low", "OOMKilled", 3),
    Case("missing Secret", "", "`db-login` does not exist", 3),
    Case("missing key", "secret_key_absent", "has no key", 3),
    Case("unschedulable", "no_node_is_big_enough", "No node", 3),
    Case("readiness probe", "readiness_on_the_wrong_port", "readiness probe", 4),
    Case("liveness probe", "liveness_on_the_wrong_port", "liveness probe", 4),
    Case("healthy", "healthy", "🟢", None),
    Case("app of apps", "child_app_is_the_one_that_fails", "OOMKilled", None),
)


class Sample(NamedTuple):
    chain: int
    first_ms: float
    whole_ms: float
    requests: int
    in_two_steps: bool


def lack_a_secret(app):
    password = {"secretKeyRef": {"name": "db-login", "key": "password"}}
    app.deploy(deployment(env=[{"name": "PASSWORD", "valueFrom": password}]))
    app.until("CreateContainerConfigError", events=False)
    until_the_tree_catches_up(app.name)


def longest_chain(exchanges):
    """The most requests of which each started after the one before it had ended."""
    lengths = {}
    for each in sorted(exchanges, key=lambda each: each.start):
        lengths[each] = 1 + max((length for other, length in lengths.items() if other.end <= each.start), default=0)
    return max(lengths.values(), default=0)


class Bot:
    """The bot's process, and the proxies that stand for its distance."""

    def __init__(self, slack, cache, proxies):
        self._slack, self._cache, self._proxies = slack, cache, proxies

    def ask(self, app, cause, delay, *, connected=True):
        """With nothing in Redis, so that neither the names nor a snapshot are cached."""
        self._cache.flushdb()
        for proxy in self._proxies:
            proxy.delay[""], proxy.connect_delay = delay, 0 if connected else HANDSHAKES * delay
            proxy.exchanges.clear()
            if not connected:
                proxy.drop_connections()
        slack, channel, found = self._slack, new_channel(self._slack), []

        def note_the_cause():
            # Here, since the stand-in cannot edit the post while this runs.
            posts = (post for post in slack.workspace.posts(channel) if not post.thread_ts)
            found.extend((time.monotonic(), is_first_step(post)) for post in posts if cause in words_of(post))
            return found

        asked = time.monotonic()
        slack.command(f"why {app}", channel=channel)
        posted, in_two_steps = slack.workspace.wait_for(note_the_cause)[0]
        whole = slack.workspace.wait_for(lambda: bot_posts(slack, channel))[0]
        ended = time.monotonic()
        assert cause in words_of(whole), words_of(whole)
        # For a guess that no rule has waited for.
        time.sleep(2 * delay)
        exchanges = [each for proxy in self._proxies for each in proxy.exchanges]
        chain = longest_chain(each for each in exchanges if each.end <= posted)
        return Sample(chain, 1000 * (posted - asked), 1000 * (ended - asked), len(exchanges), in_two_steps)


def measure(bars, bot, case, app, options):
    def median(**how):
        samples = [bot.ask(app, case.cause, **how) for _ in range(options.rounds)]
        return Sample(*map(statistics.median_high, zip(*samples, strict=True)))

    far = median(delay=options.delay)
    unconnected = median(delay=options.delay, connected=False)
    figures = (
        f"{case.title:16} {far.chain} in a row, posted after {far.first_ms:4.0f} ms, whole after {far.whole_ms:4.0f} "
        f"ms, {far.requests:2} requests; with new connections posted after {unconnected.first_ms:4.0f} ms"
    )
    if case.most:
        bars.check(far.chain <= case.most, figures)
    else:
        bars.note(figures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=0.1, help="seconds to add to each request")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    bars = Bars(f"{1000 * options.delay:.0f} ms added to each request. Bars: 3 in a row, and 4 with the log")
    with (
        running_lab(),
        temporary_apps("secretless") as (own,),
        tempfile.TemporaryDirectory() as name,
        closing(Proxy(ARGO_URL, keep_alive=True)) as argo,
        closing(Proxy(KUBE_URL, keep_alive=True)) as kube,
    ):
        stage_all(SCENARIOS[case.scenario] for case in CASES if case.scenario)
        lack_a_secret(own)
        apps = {case: SCENARIOS[case.scenario].app if case.scenario else own.name for case in CASES}
        folder, token = Path(name), json.loads(KUBECONFIG.read_text())["users"][0]["user"]["token"]
        (folder / "kubeconfig").write_text(kubeconfig(f"https://{kube.address}", token))
        for title, access in (("With Kubernetes access", folder / "kubeconfig"), ("Without", "")):
            print(title, flush=True)
            settings = bot_settings(argo.address, folder, 13, {"watch": {"enabled": False}}) | {"KUBECONFIG": access}
            argo.delay[""] = options.delay
            with SlackStandIn() as slack, serving(slack, settings, folder / "bot.log", over_http=False):
                bot = Bot(slack, Redis.from_url(settings["REDIS_URL"]), (argo, kube))
                for case, app in apps.items():
                    measure(bars, bot, case, app, options)
                near = [bot.ask(app, case.cause, 0) for case, app in apps.items()]
            single = sum(not sample.in_two_steps for sample in near)
            bars.check(single == len(near), f"with no delay, {single} of {len(near)} answers are one post")
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
