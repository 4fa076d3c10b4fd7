"""Registers the node, serves its logs, and keeps its pods' status up to date."""

import time
from urllib.parse import parse_qs, urlsplit

import httpx

from tests.lab.clients import kube, kubectl
from tests.lab.layout import NODE
from tests.lab.node.image import Image
from tests.lab.node.pod import NAME, Pod, patch
from tests.lab.serving import Handler, serve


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
        prefix = pod["metadata"]["creationTimestamp"] + " " if "timestamps=true" in self.path else ""
        image = Image.pull(status["image"])
        noise = ["cache entry loaded " * (image.noise_bytes // 100 // 19)] * 100 if image.noise_bytes else []
        tail = int(parse_qs(urlsplit(self.path).query).get("tailLines", [0])[0])
        return self.reply(200, "".join(f"{prefix}{line}\n" for line in [*noise, *image.logs][-tail:]).encode())


def register(api: httpx.Client) -> None:
    labels = {"kubernetes.io/hostname": NAME, "kubernetes.io/os": "linux"}
    api.post("/api/v1/nodes", json={"metadata": {"name": NAME, "labels": labels}})
    room = {"cpu": "16", "memory": "64Gi", "pods": "2000"}
    patch(
        api,
        f"/api/v1/nodes/{NAME}/status",
        {
            "capacity": room,
            "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": NODE}},
        },
    )
    kubectl("taint", "node", NAME, "node.kubernetes.io/not-ready-")


if __name__ == "__main__":
    API = kube()
    register(API)
    serve(NODE, Logs, tls=True)
    while True:
        try:
            for item in API.get("/api/v1/pods", params={"fieldSelector": f"spec.nodeName={NAME}"}).json()["items"]:
                Pod(API, item).sync()
        except (httpx.HTTPError, KeyError, ValueError) as error:
            print(repr(error), flush=True)
        time.sleep(1)
