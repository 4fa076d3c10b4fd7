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

MERGE_PATCH = {"Content-Type": "application/merge-patch+json"}
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 1.0
_KUBECTL_SECONDS = 180
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_COMMON_KINDS = {
    "Namespace": "/api/v1/namespaces",
    "Application": "/apis/argoproj.io/v1alpha1/namespaces/{}/applications",
    "CustomResourceDefinition": "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    "AppProject": "/apis/argoproj.io/v1alpha1/namespaces/{}/appprojects",
}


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


def apply(*objects: Json) -> str:
    """As `kubectl apply`, which is started only if it must be: it takes 0.2 s of CPU time."""
    created = list(itertools.takewhile(_create, objects))
    said = "".join(f"{item['kind'].lower()}/{item['metadata']['name']} created\n" for item in created)
    if rest := objects[len(created) :]:
        said += kubectl("apply", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "List", "items": rest}))
    return said


def _create(item: Json) -> bool:
    """Whether it was new and of a common kind. It gets what a later `kubectl apply` needs to remove a field."""
    if (route := _COMMON_KINDS.get(item["kind"])) is None:
        return False
    meta = item["metadata"]
    annotations = meta.get("annotations", {}) | {_LAST_APPLIED: json.dumps(item)}
    with kube() as api:
        return api.post(
            route.format(meta.get("namespace", "argocd")),
            params={"fieldManager": "kubectl-client-side-apply", "fieldValidation": "Strict"},
            json=item | {"metadata": meta | {"annotations": annotations}},
        ).is_success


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
