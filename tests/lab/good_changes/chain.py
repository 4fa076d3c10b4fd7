"""A chain is one app and a series of changes to it, each of which starts from the one before."""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from diagnostics.model.base import Json
from tests.lab import clients, manifests
from tests.lab.app import App
from tests.lab.manifests import obj
from tests.lab.node.image import Image

FINITE = "registry.example/shop/migrate"
RBAC = "rbac.authorization.k8s.io"


class ChangingApp(App):
    """Its objects and files are edited in place, and then committed."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.objects: list[Json] = []
        self.files: dict[str, str | Json] = {}
        self.operators: list[Callable[[], object]] = []
        """Stand-ins for what the lab does not run. Each is called during the next sync, until it returns true."""
        self.expected_cause = ""
        """What `why` rightly says of the app from now on, though it has deployed."""
        self.stays_out_of_sync = False
        """Set while Git has a field that Kubernetes drops."""

    def add(self, *objects: Json) -> Json:
        self.objects += objects
        return objects[0]

    def remove(self, *objects: Json) -> None:
        self.objects = [each for each in self.objects if each not in objects]

    def commit(self, message: str) -> str:
        files = {name: text if isinstance(text, str) else yaml.safe_dump(text) for name, text in self.files.items()}
        if self.objects:
            files["manifests.yaml"] = yaml.safe_dump_all(self.objects)
        self.push(files=files, message=message)
        return self.git("rev-parse", "HEAD")

    def start(self, *options: str, automated: bool = True, **spec: Any) -> None:
        """Deploys what the first change starts from."""
        revision = self.commit("Add the app")
        policy = {"syncOptions": list(options)} | ({"automated": {"prune": True}} if automated else {})
        self.create(syncPolicy=policy, **spec)
        self.until_deployed(revision)

    def until_deployed(self, revision: str) -> None:
        """Until a sync of this commit has succeeded, and the app is Synced and Healthy."""

        def is_deployed() -> bool:
            found = self.argo.get(self.path).json()
            status, operation = found["status"], found["status"].get("operationState", {})
            if operation.get("syncResult", {}).get("revision") != revision:
                is_automatic = (
                    "automated" in found["spec"].get("syncPolicy", {}) and status["sync"]["status"] != "Synced"
                )
                if status["sync"].get("revision") == revision and not is_automatic and "operation" not in found:
                    self.argo.post(f"{self.path}/sync", json={"prune": True})
                return False
            self.operators = [operator for operator in self.operators if not operator()]
            assert operation["phase"] not in ("Failed", "Error"), operation["message"]
            is_synced = status["sync"]["status"] == "Synced" or self.stays_out_of_sync
            is_healthy = (status["health"]["status"], operation["phase"]) == ("Healthy", "Succeeded")
            return is_synced and is_healthy and not self.operators

        self.refresh()
        self.wait(f"deployed at {revision:.7}", is_deployed)

    def when_created(self, target: str, *objects: Json, status: Json | None = None) -> None:
        """Once the sync has made the target, its operator makes these objects and gives it this status."""

        def operate() -> bool:
            clients.get(target, self.name)
            self.apply(*objects)
            if status:
                self.set_status(target, status)
            return True

        self.operators.append(operate)

    def provision(self, claim: str) -> None:
        """Once the sync has made this claim in the app's own class, it gets a volume."""
        spec = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}
        spec |= {"storageClassName": self.name, "claimRef": {"namespace": self.name, "name": claim}}
        self.when_created(f"pvc/{claim}", obj("v1", "PersistentVolume", f"{self.name}-{claim}", spec=spec))
        # The scheduler can miss the binding, and then waits five minutes unless the claim changes again.
        self.operators.append(
            lambda: (
                clients.get(f"pvc/{claim}", self.name)["status"]["phase"] == "Bound"
                and self.kubectl("annotate", "--overwrite", f"pvc/{claim}", "example.com/bound=true")
            )
        )


Chain = Callable[[ChangingApp], Iterator[str]]
"""It starts the app, and then yields the name of each change once it has made the edits."""

CHAINS: dict[str, Chain] = {}
"""By the name of each change."""


def chain(changes: Chain) -> Chain:
    # The names are needed before any chain has run.
    for name in re.findall(r'yield "(\w+)"', inspect.getsource(changes)):
        if CHAINS.setdefault(name, changes) is not changes:
            raise ValueError(f"Two changes are named {name}.")
    return changes


def workload(name: str = "web", annotations: Json | None = None, **settings: Any) -> Json:
    """A Deployment of one replica."""
    return manifests.deployment(name, annotations, {"replicas": 1} | settings.pop("spec", {}), **settings)


def finite_job(name: str, annotations: Json | None = None, **container: Any) -> Json:
    return manifests.job(name, annotations, image=finite_image("1.0"), **container)


def finite_image(tag: str) -> str:
    return Image(exit_code=0).publish(f"{FINITE}:{tag}")


def web_image(tag: str) -> str:
    return Image(logs=["started"], more_ports=[9090]).publish(f"registry.example/shop/storefront:{tag}")


def secret(name: str, annotations: Json | None = None, **data: str) -> Json:
    return obj("v1", "Secret", name, annotations, stringData=data or {"password": "example"})


def account_with(app: App, name: str, rule: Json) -> list[Json]:
    """A ServiceAccount with one right, in time for any hook."""
    early = manifests.argo(hook="PreSync", sync_wave=-1)
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": app.name}],
    }
    return [
        obj("v1", "ServiceAccount", name, early),
        obj(f"{RBAC}/v1", "Role", name, early, rules=[rule]),
        obj(f"{RBAC}/v1", "RoleBinding", name, early, **binding),
    ]


def from_secret(name: str, key: str = "password", **reference: Any) -> Json:
    variable = f"{name}_{key}".upper().replace("-", "_").replace(".", "_")
    return {"name": variable, "valueFrom": {"secretKeyRef": {"name": name, "key": key} | reference}}


def from_config_map(name: str, key: str = "mode", **reference: Any) -> Json:
    variable = f"{name}_{key}".upper().replace("-", "_")
    return {"name": variable, "valueFrom": {"configMapKeyRef": {"name": name, "key": key} | reference}}


def pod_of(item: Json) -> Json:
    return item["spec"]["template"]["spec"]


def container_of(item: Json) -> Json:
    return pod_of(item)["containers"][0]


def annotate(item: Json, **annotations: object) -> None:
    item["metadata"]["annotations"] = item["metadata"].get("annotations", {}) | manifests.argo(**annotations)
