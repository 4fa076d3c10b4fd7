"""Finds the guilty commit in a large monorepo on Gitea. See docs/performance.md."""

import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import yaml
from redis import Redis

from bot.demo.standin.slack import SlackStandIn, words_of
from tests.benchmarks.bars import Bars
from tests.lab import clients
from tests.lab.boot import running_lab
from tests.lab.gitea_monorepo import GiteaMonorepo
from tests.lab.histories.files import VALUES
from tests.lab.layout import ARGO_URL
from tests.lab.monorepo import BYSTANDERS, CHART, OWNER, MonorepoApp
from tests.lab.resource_tree import until_the_tree_catches_up
from tests.support.bot_process import serving
from tests.support.conversation import is_first_step, new_channel
from tests.support.own_apps import own_name
from tests.support.proxy import Proxy

COMMITS, APPS, RANGE = 20_000, 500, 200
OWN_SHARE = 0.2
"""Of a range's commits, those that edit the failing app's own values file."""
FAULTS, ROUNDS = 7, 21
MOST_SECONDS, MOST_RENDERS = 2.0, 8
NOISE = 1.1
"""What the comparison of two medians allows for noise."""


class Fleet:
    """One chart, and a values file for each app. Argo CD deploys the first app, and only lists the others."""

    def __init__(self, name):
        self.repo, self._random, self._edition = GiteaMonorepo(name), random.Random(16), itertools.count()
        self._tag = "1.4.0"
        self._import([self._edit(number) for number in range(APPS)])
        self._import([self._edit(self._random.randrange(APPS)) for _ in range(COMMITS - APPS)])
        self.app = self.repo.app("", *self._sources(0))
        self.app.start()
        for number in range(1, APPS):
            other = MonorepoApp(f"{name}-{number}", self.repo, self._sources(number)).manifest()
            other["metadata"]["annotations"] = {"argocd.argoproj.io/skip-reconcile": "true"}
            clients.apply(other)

    def break_it(self):
        """Deploys a good revision, and then a range with one bad commit in it. Gives that commit."""
        self._import([self._edit(0, tag="1.4.0")])
        self.app.until_healthy()
        time.sleep(1)
        guilty = self._random.randrange(RANGE)
        apps = [0 if self._random.random() < OWN_SHARE else self._random.randrange(1, APPS) for _ in range(RANGE)]
        self._import(
            self._edit(0, f"1.4.{guilty}l") if at == guilty else self._edit(app) for at, app in enumerate(apps)
        )
        self.app.until_a_pod_fails()
        until_the_tree_catches_up(self.app.name)
        return self.repo.git("rev-parse", f"HEAD~{RANGE - 1 - guilty}")

    def _sources(self, number):
        chart = self.repo.source(CHART, helm={"valueFiles": [f"$values/apps/{number}/values.yaml"]})
        return chart, self.repo.source(ref="values")

    def _edit(self, number, tag=""):
        self._tag, edition = tag or self._tag, next(self._edition)
        text = VALUES.replace("1.4.0", "1.4.0" if number else self._tag) + f"  EDITION: '{edition}'\n"
        person = f"{OWNER if tag else self._random.choice(BYSTANDERS)} <team@example.com> {int(time.time())} +0000"
        message = f"Update app {number}"
        head = f"commit refs/heads/main\ncommitter {person}\ndata {len(message)}\n{message}\n"
        return head, f"M 100644 inline apps/{number}/values.yaml\ndata {len(text)}\n{text}\n"

    def _import(self, commits):
        (head, files), *rest = commits
        stream = f"{head}from {self.repo.head}\n{files}" + "".join(map("".join, rest))
        subprocess.run(["git", "-C", self.repo.folder, "fast-import", "--quiet"], input=stream, text=True, check=True)


class Bot:
    """`argo-why serve` as a process, behind a proxy that counts its renders."""

    def __init__(self, stack, folder, config, variables):
        folder.mkdir()
        (folder / "bot.yaml").write_text(yaml.safe_dump(config | {"watch": {"enabled": False}}))
        self._slack, self._proxy = stack.enter_context(SlackStandIn()), Proxy(ARGO_URL)
        stack.callback(self._proxy.close)
        own = {"ARGO_WHY_CONFIG": folder / "bot.yaml", "ARGO_WHY_GIT_CACHE": folder / "clones"}
        env = clients.environment() | variables | own | {"ARGOCD_SERVER": self._proxy.address}
        self._redis = Redis.from_url(env["REDIS_URL"])
        stack.enter_context(serving(self._slack, env, folder / "bot.log", over_http=False))

    def ask(self, app, commit=""):
        """The seconds until the first message and until the commit shows, and the renders of the whole answer."""
        self._redis.flushdb()
        self._proxy.paths.clear()
        time.sleep(0.3)
        workspace, channel = self._slack.workspace, new_channel(self._slack)
        started = time.perf_counter()
        self._slack.command(f"why {app}", channel=channel)
        post = workspace.wait_for(lambda: workspace.posts(channel), 90)[0]
        first = time.perf_counter() - started
        workspace.wait_for(lambda: (commit and commit[:7] in words_of(post)) or not is_first_step(post), 180)
        blamed = time.perf_counter() - started
        workspace.wait_for(lambda: not is_first_step(post), 180)
        assert not commit or (f"Set by `{OWNER}`" in words_of(post) and commit[:7] in words_of(post)), words_of(post)
        return first, blamed, self._proxy.count("/manifests")


def spread(seconds):
    return f"{1000 * statistics.median(seconds):.0f} ms ({1000 * min(seconds):.0f} to {1000 * max(seconds):.0f})"


def main():
    bars = Bars(f"A repository of {COMMITS:,} commits and {APPS} apps, with {RANGE} commits in the range")
    with running_lab(), own_name() as name, tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        fleet = Fleet(name)
        commit = fleet.break_it()
        with_git = Bot(stack, Path(folder, "with"), {"git": [fleet.repo.git_entry]}, fleet.repo.variables)
        without = Bot(stack, Path(folder, "without"), {}, {})
        without.ask(name)
        first, blamed, _ = with_git.ask(name, commit)
        bars.note(f"with no clone: the first message after {first:.2f} s, the commit after {blamed:.1f} s")
        # In turns, so that a noisy moment hits both.
        turns = [(with_git.ask(name, commit), without.ask(name)) for _ in range(ROUNDS)]
        ours, plain = ([each[0] for each in side] for side in zip(*turns, strict=True))
        held = statistics.median(ours) <= NOISE * statistics.median(plain)
        bars.check(held, f"the first message: {spread(ours)} with Git, {spread(plain)} without")
        bars.note(f"the commit, asked again: {spread([each[1] for each, _ in turns])}")
        _, seconds, renders = zip(*(with_git.ask(name, fleet.break_it()) for _ in range(FAULTS)), strict=True)
        bars.check(statistics.median(seconds) <= MOST_SECONDS, f"the commit of a new range: {spread(seconds)}")
        bars.check(max(renders) <= MOST_RENDERS, f"renders for a whole answer: {min(renders)} to {max(renders)}")
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
