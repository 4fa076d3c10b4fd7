"""Compares each staged scenario's answers with and without a delay on every render, at default settings."""

import difflib
import queue
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime

from bot.config.source_settings import live_instance
from bot.render.answers import render
from handlers.access import AccessPolicy, Asker
from handlers.answering.answerer import Answerer
from handlers.commands.question import Request
from handlers.commands.replies import Answer, Problem
from handlers.storage.best_effort import BestEffortStore
from tests.lab.layout import ARGO_URL
from tests.lab.scenario import Scenario
from tests.lab.shipped import environment
from tests.support.proxy import Proxy

_ASKER = Asker(user="U1", workspace="T1", channel="C1")
_PARALLEL_SCENARIOS = 6
_TRIES = 3
"""A live app can change between two reads: a pod restarts, or a sync is retried."""


class _OpenWorkspace:
    workspace = _ASKER.workspace

    def is_in_group(self, user: str, group: str) -> bool:
        return False

    def reason_for_privacy(self, channel: str) -> str:
        return ""


class _Listener:
    """Stands where Slack would, and keeps what an answer finally says."""

    def __init__(self) -> None:
        self.said: queue.Queue[str] = queue.Queue()
        self._first: Answer | None = None

    def first_step(self, answer: Answer) -> Callable[[Answer], None]:
        self._first = answer
        return self.answer

    def answer(self, answer: Answer) -> None:
        too_soon = self._first and "🟢" in str(render(self._first, datetime.now(UTC))[0].blocks)
        self.said.put("The first step was green.\n" * bool(too_soon) + answer.report.model_dump_json(indent=1))

    def problem(self, problem: Problem) -> None:
        self.said.put(problem.cause)

    def help(self) -> None:
        self.said.put("help")


def compare(cases: dict[str, Scenario], delay: float, *, kubernetes: bool = True) -> bool:
    env = environment() | {"ARGOCD_PUBLIC_URL": ARGO_URL} | ({} if kubernetes else {"KUBECONFIG": ""})
    with closing(Proxy(ARGO_URL)) as quick, closing(Proxy(ARGO_URL)) as slow:
        slow.delay["/manifests"] = delay
        envs = [env | {"ARGOCD_SERVER": proxy.address} for proxy in (quick, slow)]

        def difference(case: Scenario) -> str:
            for _ in range(_TRIES):
                if not (found := _difference(case.app, envs)):
                    break
            return found

        with ThreadPoolExecutor(_PARALLEL_SCENARIOS) as pool:
            differences = dict(zip(cases, pool.map(difference, cases.values()), strict=True))
        delayed = slow.count("/manifests")
    differing = [name for name in cases if differences[name]]
    for name in differing:
        print(f"{name} ({cases[name].app}):\n{differences[name]}")
    print(f"{len(cases) - len(differing)} of {len(cases)} the same with {delay:g} s added to each of {delayed} renders")
    return not differing


def _difference(app: str, envs: list[dict[str, str]]) -> str:
    """Between what `why` and `fix` finally say in two set-ups, on one clock."""
    now, sides = datetime.now(UTC), []
    with ExitStack() as running:
        for env in envs:
            instance = live_instance(env)
            instance.clock = lambda: now
            running.callback(instance.client.close)
            answerer = Answerer(instance, AccessPolicy(None, _OpenWorkspace()), BestEffortStore.embedded())
            sides.append([_Listener(), _Listener()])
            for verb, listener in zip(("why", "fix"), sides[-1], strict=True):
                answerer.handle(Request(asker=_ASKER, text=f"{verb} {app}", exact=True), listener)
        quick, slow = ("\n".join(each.said.get(timeout=120) for each in side).splitlines() for side in sides)
    return "\n".join(difflib.unified_diff(quick, slow, "without the delay", "with it", lineterm="", n=1))
