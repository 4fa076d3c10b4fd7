"""Ways into a running lab."""

import itertools
import json
import ssl
import subprocess
import time
from collections.abc import Callable
from typing import Any

import httpx

from diagnostics.model.base import Json
from diagnostics.sources.argocd.transport import ArgoTransport
from tests.lab.layout import ARGO, ARGO_URL, CERT, KUBE_URL, KUBECONFIG, REDIS, STATE, TOOLS, LabError
from tests.lab.routes import route_of, route_of_kind

MERGE_PATCH = {"Content-Type": "application/merge-patch+json"}
FROM_CACHE = {"resourceVersion": "0"}
"""Otherwise the API server decodes every object of the kind from etcd, whichever of them a list asks for."""
UNCOMPRESSED = {"Accept-Encoding": "identity"}
"""Compression is a third of the CPU time that Argo CD's server spends on a read."""
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 1.0
_KUBECTL_SECONDS = 180
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def client(url: str, token: str = "") -> httpx.Client:
    trust = ssl.create_default_context(cafile=str(CERT))
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # httpx's own would close a socket beneath its reader, which then reads from the descriptor's next owner.
    transport = ArgoTransport(verify=trust, limits=httpx.Limits(max_connections=None), proxy="")
    return httpx.Client(base_url=url, transport=transport, timeout=60, headers=headers, trust_env=False)


def token(name: str) -> str:
    return (STATE / f"{name}.token").read_text()


def kube() -> httpx.Client:
    return client(KUBE_URL, token("kube"))


def argo(account: str = "admin") -> httpx.Client:
    return client(ARGO_URL, token(account))


def kubectl(*args: str, stdin: str | None = None) -> str:
    options = ["--kubeconfig", str(KUBECONFIG), "--cache-dir", str(STATE / "tmp")]
    command = [TOOLS / "bin/kubectl", *options, *args]
    done = subprocess.run(command, input=stdin, text=True, capture_output=True, timeout=_KUBECTL_SECONDS)
    if done.returncode:
        raise LabError(done.stderr)
    return done.stdout


def apply(*objects: Json, namespace: str = "argocd") -> bool:
    """As `kubectl apply`, which is started only if it must be: it takes 0.2 s of CPU time. True, for `wait`."""
    with kube() as api:
        rest = list(itertools.dropwhile(lambda item: _create(api, item, namespace), objects))
    if rest:
        # With -n, kubectl would refuse an object that names another namespace.
        options = [] if namespace == "argocd" else ["-n", namespace]
        kubectl(*options, "apply", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": rest}))
    return True


def _create(api: httpx.Client, item: Json, namespace: str) -> bool:
    """Whether it was new and accepted. It gets what a later `kubectl apply` needs to remove a field."""
    namespace = item["metadata"].get("namespace", namespace)
    if (found := route_of_kind(api, item, namespace)) is None:
        return False
    route, namespaced = found
    meta = {"annotations": {}} | item["metadata"] | ({"namespace": namespace} if namespaced else {})
    # To the letter as kubectl writes it, so that applying the object again changes nothing.
    applied = json.dumps(item | {"metadata": meta}, sort_keys=True, separators=(",", ":"), ensure_ascii=False) + "\n"
    return api.post(
        route,
        params={"fieldManager": "kubectl-client-side-apply", "fieldValidation": "Strict"},
        json=item | {"metadata": meta | {"annotations": meta["annotations"] | {_LAST_APPLIED: applied}}},
    ).is_success


def get(target: str, namespace: str = "argocd") -> Json:
    """As `kubectl get TARGET -o json`, with the object's `managedFields`."""
    with kube() as api:
        return api.get(route_of(api, target, namespace)).raise_for_status().json()


def patch_status(target: str, namespace: str, status: Json) -> Json:
    """As `kubectl patch --subresource=status --type=merge`."""
    with kube() as api:
        route, manager = f"{route_of(api, target, namespace)}/status", {"fieldManager": "kubectl-patch"}
        return api.patch(route, params=manager, json={"status": status}, headers=MERGE_PATCH).raise_for_status().json()


def wait(what: str, probe: Callable[[], Any], seconds: float = 90) -> Any:
    """Polls, ever less often, until the probe gives something true."""
    deadline, pause, error = time.monotonic() + seconds, _FIRST_PAUSE_SECONDS, None
    while time.monotonic() < deadline:
        try:
            if result := probe():
                return result
        except (httpx.HTTPError, LabError, KeyError, IndexError) as caught:
            error = caught
        time.sleep(pause)
        pause = min(1.5 * pause, _LONGEST_PAUSE_SECONDS)
    raise LabError(f"{what}: not within {seconds} s ({error!r}); the logs are in {STATE / 'logs'}")


def environment() -> dict[str, str]:
    """What the bot needs to reach the lab, with a token that can only read. Argo CD uses Redis database 0."""
    return {
        "ARGOCD_SERVER": f"127.0.0.1:{ARGO}",
        "ARGOCD_AUTH_TOKEN": token("bot"),
        "ARGOCD_CA_FILE": str(CERT),
        "KUBECONFIG": str(KUBECONFIG),
        "REDIS_URL": f"redis://127.0.0.1:{REDIS}/5",
    }
