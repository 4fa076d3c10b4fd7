"""Times an answer about a 2,000-resource app with 500 failing pods, on the lab. See docs/performance.md."""

import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from redis import Redis

from bot.demo.standin.slack import SlackStandIn
from diagnostics.sources.collector import MOST_READS
from tests.benchmarks.bars import Bars
from tests.benchmarks.counting_proxy import CountingProxy
from tests.benchmarks.staging import APPLICATIONS, CRASH, bot_settings, crashing_image, temporary_apps
from tests.lab import clients
from tests.lab.boot import running_lab
from tests.lab.manifests import config_map, deployment
from tests.support.bot_process import serving
from tests.support.conversation import ask

RESOURCES, WORKLOADS, REPLICAS = 2000, 50, 10
ROUNDS, MOST_OF_FLOOR = 21, 2.5


def stage(app):
    """Argo CD would take minutes to apply so many objects, so they are created as its sync would leave them."""
    image = crashing_image(app)
    workloads = [deployment(f"web-{n}", spec={"replicas": REPLICAS}, image=image) for n in range(WORKLOADS)]
    settings = [config_map(f"settings-{n}") for n in range(RESOURCES - WORKLOADS)]
    app.push(*workloads, *settings)
    with clients.kube() as kube, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda item: create(kube, app, item), [*workloads, *settings]))
    app.create()
    app.sync(resources=[{"group": "apps", "kind": "Deployment", "name": "web-0", "namespace": app.name}])
    app.wait("the sync", lambda: app.state()[::2] == ("Synced", "Succeeded"))
    record_a_whole_sync(app, [*workloads, *settings])
    app.wait("the crashes", lambda: crashing_pods(app) == WORKLOADS * REPLICAS)


def create(kube, app, item):
    group, kind = item["apiVersion"].rpartition("/")[0], item["kind"]
    tracking = {"argocd.argoproj.io/tracking-id": f"{app.name}:{group}/{kind}:{app.name}/{item['metadata']['name']}"}
    item = item | {"metadata": item["metadata"] | {"namespace": app.name, "annotations": tracking}}
    applied = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(item)}
    item["metadata"]["annotations"] = tracking | applied
    path = f"/{'apis' if group else 'api'}/{item['apiVersion']}/namespaces/{app.name}/{kind.lower()}s"
    kube.post(path, json=item).raise_for_status()


def record_a_whole_sync(app, objects):
    """A sync's result has an entry for each object, which is most of a large Application."""
    status = app.status()
    result = status["operationState"]["syncResult"]
    first = result["resources"][0]
    steps = [
        {key: value for key, value in first.items() if key != "images" or item["kind"] == "Deployment"}
        | {"group": item["apiVersion"].rpartition("/")[0], "kind": item["kind"], "name": item["metadata"]["name"]}
        | {"message": f"{item['kind'].lower()}/{item['metadata']['name']} created"}
        for item in objects
    ]
    operation = status["operationState"]
    deploy = {"id": 0, "revision": result["revision"], "source": result["source"]}
    deploy |= {"deployStartedAt": operation["startedAt"], "deployedAt": operation["finishedAt"]}
    whole = {"operation": {"sync": {"resources": None}}, "syncResult": {"resources": steps}}
    with clients.kube() as kube:
        kube.patch(
            f"{APPLICATIONS}/{app.name}",
            json={"status": {"operationState": whole, "history": [deploy]}},
            headers={"Content-Type": "application/merge-patch+json"},
        ).raise_for_status()


def crashing_pods(app):
    time.sleep(1)
    nodes = app.argo.get(f"{app.path}/resource-tree").json()["nodes"]
    return sum({"name": "Status Reason", "value": "CrashLoopBackOff"} in node.get("info", ()) for node in nodes)


def floor(app, argo):
    """Its tree and its resources, fetched and parsed once on a warm connection."""
    tree, resources = (argo.get(f"{app.path}/{route}").json() for route in ("resource-tree", "managed-resources"))
    assert len(tree["nodes"]) > len(resources["items"]) == RESOURCES


def one_log(app, argo, pod):
    query = {"namespace": app.name, "container": pod.rsplit("-", 2)[0], "previous": True, "tailLines": 200}
    assert "FATAL" in argo.get(f"{app.path}/pods/{pod}/logs", params=query).text


def measure(app, folder):
    """The times of each contender, and each answer with its number of calls to Argo CD."""
    proxy, answers = CountingProxy(), []
    pod = next(node for node in app.argo.get(f"{app.path}/resource-tree").json()["nodes"] if node["kind"] == "Pod")
    with proxy.running() as address, SlackStandIn() as slack:
        settings = bot_settings(address, folder, 14, {})
        cache, argo = Redis.from_url(settings["REDIS_URL"]), clients.client(f"https://{address}", clients.token("bot"))
        contenders = {
            "tree and resources": lambda: floor(app, argo),
            "one log": lambda: one_log(app, argo, pod["name"]),
            "the bot": lambda: answers.append((ask(slack, f"why {app.name}", 2).words, proxy.calls.value)),
        }
        times = {name: [] for name in contenders}
        with serving(slack, settings, folder / "bot.log", over_http=False):
            # In turns, so that a noisy moment hits them all. The first round opens connections and is not counted.
            for _ in range(ROUNDS + 1):
                for name, work in contenders.items():
                    cache.flushdb()
                    proxy.reset()
                    started = time.perf_counter()
                    work()
                    times[name].append(1000 * (time.perf_counter() - started))
    return {name: samples[1:] for name, samples in times.items()}, answers[1:]


def report(bars, times, answers):
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    for name, samples in times.items():
        bars.note(f"{name}: median {medians[name]:.0f} ms ({min(samples):.0f} to {max(samples):.0f})")
    ratio = medians["the bot"] / medians["tree and resources"]
    bars.check(ratio < MOST_OF_FLOOR, f"the bot takes {ratio:.2f} times as long as the tree and resources")
    right = sum("`crash-loop`" in words and CRASH in words and "Could not read" not in words for words, _ in answers)
    bars.check(right == ROUNDS, f"{right} of {ROUNDS} answers name the crash and quote its log")
    calls = max(calls for _, calls in answers)
    bars.check(0 < calls <= MOST_READS, f"at most {calls} calls to Argo CD for one answer")


def main():
    pods = WORKLOADS * REPLICAS
    bars = Bars(f"{RESOURCES:,} resources, {pods} failing pods. Bars: {MOST_OF_FLOOR:g} times, {MOST_READS} reads")
    with running_lab(), temporary_apps("large") as (app,), tempfile.TemporaryDirectory() as folder:
        stage(app)
        report(bars, *measure(app, Path(folder)))
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
