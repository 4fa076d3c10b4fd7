"""Registers the first node, and for every node serves logs and keeps the pods' status up to date."""

import itertools
import json
import queue
import threading
import time
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import httpx

from diagnostics.model.base import Json
from tests.lab.clients import kube
from tests.lab.layout import NODE
from tests.lab.node.container import log_of
from tests.lab.node.image import Image
from tests.lab.node.machine import NAME, Machine, register
from tests.lab.node.pod import Pod
from tests.lab.serving import Handler, serve

_ROUND_SECONDS = 1
_SETTLED_SECONDS, _ROUNDS_WHEN_SETTLED = 60, 5
"""A pod that has not changed for this long is synced only in one of this many rounds."""


class Logs(Handler):
    def do_GET(self) -> None:
        namespace, name, wanted = urlsplit(self.path).path.split("/")[2:5]
        pod = API.get(f"/api/v1/namespaces/{namespace}/pods/{name}").json()
        statuses = pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", [])
        status = next((status for status in statuses if status["name"] == wanted), None)
        which = f'container "{wanted}" in pod "{name}"'
        if "previous=true" in self.path and not (status and status["lastState"]):
            return self.reply(400, f"previous terminated {which} not found".encode())
        if not status or ("waiting" in status["state"] and not status["lastState"]):
            return self.reply(400, f"{which} is waiting to start".encode())
        image = Image.pull(status["image"])
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        written = now if image.keeps_logging else pod["metadata"]["creationTimestamp"]
        prefix = f"{written} " if "timestamps=true" in self.path else ""
        spec = next(c for c in pod["spec"].get("initContainers", []) + pod["spec"]["containers"] if c["name"] == wanted)
        lines = log_of(spec, image, Machine.named(API, pod["spec"]["nodeName"]))
        tail = int(parse_qs(urlsplit(self.path).query).get("tailLines", [0])[0])
        return self.reply(200, "".join(f"{prefix}{line}\n" for line in lines[-tail:]).encode())


def sync(api: httpx.Client, pod: Json) -> None:
    try:
        Pod(api, pod).sync()
    except (httpx.HTTPError, KeyError, ValueError) as error:
        print(repr(error), flush=True)


def watch(api: httpx.Client, changes: queue.SimpleQueue[Json]) -> None:
    """Each watch begins with every pod that exists."""
    # Without a version, the API server would wait for its cache to catch up, which takes a change to some pod.
    query = {"fieldSelector": "spec.nodeName!=,spec.schedulerName!=by-hand", "watch": "true", "resourceVersion": "0"}
    while True:
        changes.put({"type": "RESTARTED"})
        with (
            suppress(httpx.HTTPError),
            api.stream("GET", "/api/v1/pods", params=query, timeout=None) as stream,
        ):
            for line in stream.raise_for_status().iter_lines():
                changes.put(json.loads(line))
        time.sleep(1)


def run_pods(api: httpx.Client) -> None:
    """Syncs a pod when it changes, and all of them now and then, for what time or another object changes."""
    changes: queue.SimpleQueue[Json] = queue.SimpleQueue()
    threading.Thread(target=watch, args=(kube(), changes), daemon=True).start()
    pods: dict[str, tuple[Json, float]] = {}
    for number in itertools.count():
        next_round = time.monotonic() + _ROUND_SECONDS
        with suppress(queue.Empty):
            while (left := next_round - time.monotonic()) > 0 or not changes.empty():
                change = changes.get(timeout=max(left, 0))
                if change["type"] in ("ADDED", "MODIFIED"):
                    pods[change["object"]["metadata"]["uid"]] = change["object"], time.monotonic()
                    sync(api, change["object"])
                elif change["type"] == "DELETED":
                    pods.pop(change["object"]["metadata"]["uid"], None)
                else:
                    pods.clear()
        for pod, changed_at in pods.values():
            if number % _ROUNDS_WHEN_SETTLED == 0 or time.monotonic() - changed_at < _SETTLED_SECONDS:
                sync(api, pod)


if __name__ == "__main__":
    API = kube()
    register(NAME, "amd64", {"cpu": "16", "memory": "64Gi", "pods": "2000"}, {}, {"taints": None})
    serve(NODE, Logs, tls=True)
    run_pods(API)
