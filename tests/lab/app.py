"""An app in the lab, with a Git repository and a namespace of its own."""

import base64
import hashlib
import itertools
import json
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import httpx

from diagnostics.model.base import Json
from diagnostics.model.check import CheckQuery
from diagnostics.views.application import REFRESH
from tests.lab import clients, cluster_cache
from tests.lab.clients import wait
from tests.lab.layout import ADMISSION, CERT, GIT_URL, KUBE_URL, STATE, LabError
from tests.lab.manifests import WEB, deployment, obj, stamp, template
from tests.lab.node.image import Image

_NUDGE_SECONDS = 7
_REFRESH_SECONDS = 20
BEFORE_A_SYNC: ContextVar[Callable[[str, CheckQuery], None] | None] = ContextVar("before_a_sync", default=None)
"""While it is set, it is called with an app's name and each revision that the app has yet to sync."""


class App:
    def __init__(self, name: str, *, new: bool = True) -> None:
        self.name, self.argo = name, clients.argo()
        self.argo.headers.update(clients.UNCOMPRESSED)
        self.path, self.repo = f"/api/v1/applications/{name}", STATE / "git" / name
        self.origin = {"repoURL": f"{GIT_URL}/{name}/.git", "path": "k8s", "targetRevision": "main"}
        if new:
            self._set_up()

    def _set_up(self) -> None:
        self.repo.mkdir()
        self.git("init", "-qb", "main")
        Image().publish(WEB)
        clients.apply(obj("v1", "Namespace", self.name, metadata={"labels": {"app": self.name}}))

    def git(self, *args: str) -> str:
        identity = [
            "-c",
            "user.name=Example Author",
            "-c",
            "user.email=author@example.com",
            "-c",
            "commit.gpgsign=false",
        ]
        return subprocess.check_output(["git", "-C", self.repo, *identity, *args], text=True).strip()

    def push(self, *objects: Json, files: dict[str, str] | None = None, message: str = "Update manifests") -> None:
        """Commit these as the repository's whole content."""
        self.git("rm", "-rq", "--ignore-unmatch", ".")
        manifests = {f"{o['kind']}-{o['metadata']['name']}.json".lower(): json.dumps(o, indent=1) for o in objects}
        for name, text in (manifests | (files or {})).items():
            (self.repo / "k8s" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / "k8s" / name).write_text(text)
        self.git("add", "-A")
        if not (look := BEFORE_A_SYNC.get()) or not self.argo.get(self.path).is_success:
            self.git("commit", "-qm", message)
            return
        self.git("checkout", "-qB", "change")
        self.git("commit", "-qm", message)
        look(self.name, CheckQuery(revision=self.git("rev-parse", "HEAD")))
        self.git("checkout", "-qB", "main")

    def manifest(self, source: Json | None = None, **spec: Any) -> Json:
        destination = {"server": "https://kubernetes.default.svc", "namespace": self.name}
        spec = {"project": "default", "source": self.origin | (source or {}), "destination": destination} | spec
        if "sources" in spec:
            del spec["source"]
        meta = {"name": self.name, "namespace": "argocd"}
        return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": meta, "spec": spec}

    def create(self, source: Json | None = None, **spec: Any) -> None:
        self.declare(self.manifest(source, **spec))

    def declare(self, manifest: Json) -> None:
        """Creates the Application. For `BEFORE_A_SYNC`, auto-sync is off until its first revision has been seen."""
        look, spec = BEFORE_A_SYNC.get(), manifest["spec"]
        by_hand = {key: value for key, value in spec.get("syncPolicy", {}).items() if key != "automated"}
        held = look and "automated" in spec.get("syncPolicy", {})
        clients.apply(manifest | {"spec": spec | {"syncPolicy": by_hand}} if held else manifest)
        self.until("reconciledAt", "conditions")
        self.announce((spec.get("sources") or [spec["source"]])[0])
        if held:
            clients.apply(manifest)

    def announce(self, source: Json) -> None:
        """Tells `BEFORE_A_SYNC` of a new app's first revision."""
        if look := BEFORE_A_SYNC.get():
            look(self.name, CheckQuery(revision=source.get("targetRevision") or "HEAD", repository=source["repoURL"]))

    def sync(self, **options: Any) -> None:
        self.refresh()
        wait("sync", lambda: self.argo.post(f"{self.path}/sync", json=options).raise_for_status())
        # Argo CD can overlook a sync that is asked for during a comparison, until the next one.
        self.wait("the sync's start", self._has_no_waiting_sync)

    def _has_no_waiting_sync(self) -> bool:
        found = self.argo.get(self.path).raise_for_status().json()
        return "operation" not in found or found["status"].get("operationState", {}).get("phase") == "Running"

    def refresh(self, kind: str = "normal") -> None:
        """Argo CD can overlook the request, or its own answer, and then keeps the call open until its next poll."""

        def answered() -> httpx.Response:
            try:
                return self.argo.get(self.path, params={"refresh": kind}, timeout=_REFRESH_SECONDS)
            except httpx.ReadTimeout:
                self._withdraw_refresh()
                raise

        wait(f"{self.name} refreshed", answered, 240)

    def _withdraw_refresh(self) -> None:
        """A request is an annotation. While it is there, asking again changes nothing that Argo CD would notice."""
        path = f"/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/{self.name}"
        without = {"metadata": {"annotations": {REFRESH: None}}}
        with clients.kube() as kube:
            kube.patch(path, json=without, headers=clients.MERGE_PATCH)

    def deploy(self, *objects: Json, **spec: Any) -> None:
        self.push(*objects)
        self.create(**spec)
        self.sync()

    def deploy_healthy(self, *objects: Json, **spec: Any) -> None:
        self.deploy(*objects, **spec)
        self.settle("Synced", "Healthy", "Succeeded")

    def sync_and_render_anew(self) -> None:
        """For a chart that never renders the same twice. It is Synced for a moment, and then OutOfSync.

        A new CRD anywhere in the cluster makes Argo CD render every chart again, which can take that moment away.
        """

        def matches_after_a_sync() -> bool:
            self.sync()
            self.wait("the sync's end", lambda: "operation" not in self.argo.get(self.path).json())
            self.refresh()
            return self.state()[0] == "Synced"

        wait(f"{self.name} Synced", matches_after_a_sync, 480)
        self.refresh("hard")
        self.settle("OutOfSync", "Healthy", "Succeeded")

    def status(self) -> Json:
        return self.argo.get(self.path).json()["status"]

    def refreshed_nodes(self) -> list[Json]:
        self.refresh()
        return self.argo.get(f"{self.path}/resource-tree").json().get("nodes") or []

    def state(self) -> tuple[str, str, str]:
        status = self.status()
        phase = status.get("operationState", {}).get("phase", "")
        return status["sync"].get("status", ""), status["health"].get("status", ""), phase

    def settle(self, *state: str) -> None:
        """Wait for this sync status, health and operation phase (the last ones may be left out)."""
        self.wait(str(state), lambda: self.state()[: len(state)] == state)

    def until_healthy_after_a_sync(self) -> None:
        """Whatever the sync status: some apps are OutOfSync again at once."""
        self.wait("health", lambda: self.state()[1:] == ("Healthy", "Succeeded"))

    def until_the_sync_fails(self) -> None:
        """Whatever the health: Argo CD's versions differ on that of an app whose objects are all absent."""
        self.wait("a failed sync", lambda: self.state()[::2] == ("OutOfSync", "Failed"))

    def wait(self, what: str, probe: Callable[[], object]) -> None:
        """Under load Argo CD can miss a change, so a long wait is helped by a refresh or a rebuilt cache."""
        nudges, last_nudge = itertools.count(1), time.monotonic()

        def nudge() -> None:
            nonlocal last_nudge
            if time.monotonic() - last_nudge < _NUDGE_SECONDS:
                return
            self.refresh()
            last_nudge = time.monotonic()
            if next(nudges) % 4 == 0 and cluster_cache.stale_objects(self.refreshed_nodes):
                cluster_cache.rebuild()

        try:
            wait(f"{self.name} {what}", lambda: probe() or nudge(), 240)
        except LabError as error:
            with suppress(httpx.HTTPError, KeyError):
                error.add_note(f"Its state is now {self.state()}")
            raise

    def until(self, *texts: str, events: bool = True) -> None:
        """Wait until one of these shows in the app, its resource tree or its namespace's events."""

        def seen() -> bool:
            sources = [self.argo.get(self.path), self.argo.get(f"{self.path}/resource-tree")]
            sources += [kube.get(f"/api/v1/namespaces/{self.name}/events")] if events else []
            return any(text in source.text for source in sources for text in texts)

        with clients.kube() as kube:
            self.wait(str(texts), seen)

    def until_pods(self, health: str, number: int) -> None:
        def counted() -> bool:
            nodes = self.argo.get(f"{self.path}/resource-tree").json()["nodes"]
            return sum(node["kind"] == "Pod" and node["health"]["status"] == health for node in nodes) == number

        self.wait(f"{number} {health} pods", counted)

    def own_project(self, **spec: object) -> None:
        """An AppProject with this app's name."""
        base = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
        clients.apply(
            obj("argoproj.io/v1alpha1", "AppProject", self.name, metadata={"namespace": "argocd"}, spec=base | spec)
        )

    def kubectl(self, *args: str) -> str:
        return clients.kubectl("-n", self.name, *args)

    def apply(self, *objects: Json) -> None:
        """Create objects that Git does not hold."""
        for item in objects:
            wait("apply", partial(clients.apply, item, namespace=self.name))

    def set_status(self, target: str, status: Json) -> None:
        """Stand in for a controller that the lab does not run."""
        if "conditions" in status:
            # A shared one was made at import, which in a long run is beyond a rule's patience by now.
            now = {"lastTransitionTime": stamp(time.time())}
            timed = [each | now if "lastTransitionTime" in each else each for each in status["conditions"]]
            status = status | {"conditions": timed}
        wait(target, lambda: clients.patch_status(target, self.name, status))

    def image(self, **behaviour: Any) -> str:
        tag = hashlib.sha256(json.dumps(behaviour).encode()).hexdigest()[:7]
        return Image(**behaviour).publish(f"registry.example/shop/web:{tag}")

    def event(self, target: str, reason: str, message: str, kind: str = "Warning") -> None:
        """Stand in for a controller that the lab does not run."""
        found = wait(target, lambda: clients.get(target, self.name))
        meta = {key: value for key, value in found["metadata"].items() if key in ("name", "namespace", "uid")}
        subject = {"apiVersion": found["apiVersion"], "kind": found["kind"], **meta}
        body = {"involvedObject": subject, "reason": reason, "message": message, "type": kind}
        body |= {"metadata": {"generateName": "event-"}, "lastTimestamp": stamp(time.time())}
        with clients.kube() as kube:
            kube.post(f"/api/v1/namespaces/{meta.get('namespace', 'default')}/events", json=body).raise_for_status()

    def owned_by(self, target: str) -> Json:
        """The metadata of an object that a controller made for this one."""
        found = wait(target, lambda: clients.get(target, self.name))
        owner = {key: found[key] for key in ("apiVersion", "kind")} | {k: found["metadata"][k] for k in ("name", "uid")}
        return {"ownerReferences": [owner | {"controller": True}]}

    def own_cluster(self, token: str, server: str = KUBE_URL, **settings: str) -> Json:
        """Register the lab's cluster again, with other credentials. Gives the destination."""
        trust = {"caData": base64.b64encode(CERT.read_bytes()).decode()}
        config = json.dumps({"bearerToken": token, "tlsClientConfig": trust})
        # Argo CD tells clusters apart by their address alone.
        self.register("cluster", name=self.name, server=f"{server}?{self.name}", config=config, **settings)
        return {"name": self.name, "namespace": self.name}

    def register(self, kind: str, **settings: str) -> None:
        meta = {"namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": kind}}
        clients.apply(obj("v1", "Secret", f"{kind}-{self.name}", metadata=meta, stringData=settings))
        time.sleep(1)

    def webhook(self, kind: str, name: str, route: str, port: int = ADMISSION, resource: str = "deployments") -> None:
        rule = {
            "apiGroups": ["apps", ""],
            "apiVersions": ["v1"],
            "resources": [resource],
            "operations": ["CREATE", "UPDATE"],
        }
        target = {"url": f"https://127.0.0.1:{port}{route}", "caBundle": base64.b64encode(CERT.read_bytes()).decode()}
        hook = {
            "name": name,
            "clientConfig": target,
            "rules": [rule],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
            "namespaceSelector": {"matchLabels": {"app": self.name}},
        }
        self.apply(obj("admissionregistration.k8s.io/v1", f"{kind}WebhookConfiguration", self.name, webhooks=[hook]))
        self.until_admission_says("mirror.example/" if route == "/mutate" else name, resource)

    def until_admission_says(self, text: str, resource: str = "deployments", **container: Any) -> None:
        """Waits until the API server's answer to a dry run holds this text: a new policy takes a moment to count."""
        group, item = {
            "deployments": ("apis/apps", deployment(**container)),
            "pods": ("api", obj("v1", "Pod", "web", **template("web", **container))),
        }[resource]
        item["metadata"]["name"] = "admission-probe"
        path = f"/{group}/v1/namespaces/{self.name}/{resource}?dryRun=All"
        with clients.kube() as kube:
            wait(f"{self.name} admission", lambda: text in kube.post(path, json=item).text)
