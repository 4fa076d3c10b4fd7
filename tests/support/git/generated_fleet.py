"""Generated apps without a cluster: real Git, Helm and Kustomize behind a stand-in for Argo CD."""

import json
import subprocess
from datetime import UTC, datetime
from urllib.parse import unquote

import yaml

from diagnostics.deadline import Deadline
from diagnostics.errors import DeniedError, RefusedError
from diagnostics.model.doc import Doc
from diagnostics.model.git import GitPrefix
from diagnostics.model.identity import AppId
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.slow_reads import SlowReads
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.tracing.common.traced_app import TracedApp, Tracer
from diagnostics.views.revisions import sources_of
from tests.lab.programs import lab_programs
from tests.support.git.rendering_argocd import project
from tests.support.git.source_trees import tree

HERE = {"server": "https://kubernetes.default.svc", "namespace": "argocd"}
TRACKING = "argocd.argoproj.io/tracking-id"


class GeneratedFleet:
    """An app deploys only when a test says so."""

    def __init__(self, server, folder):
        self.repository, self._folder = server.repository(f"{folder.name}.git"), folder
        self._repositories = Repositories([ListedHost(GitPrefix(url=f"{server.url}/"))], folder / "cache")
        self.objects, self.texts, self.head, self._renders = {}, {}, "", {}

    def commit(self, listing="", *swaps):
        """Files as for `tree`, and then each swap of a text in a file for another."""
        files = {path: text.replace("REPO", self.repository.url) for path, text in tree(listing).texts.items()}
        for path, old, new in swaps:
            assert old in (self.texts | files)[path], old
            files[path] = (self.texts | files)[path].replace(old, new, 1)
        self.texts |= files
        self.head = self.repository.commit(files)
        return self.head

    def root(self, path, **source):
        source = {"repoURL": self.repository.url, "path": path, "targetRevision": "main"} | source
        self.apply(
            {"kind": "Application", "metadata": {"name": "root"}, "spec": {"source": source, "destination": HERE}}
        )

    def apply(self, manifest, **metadata):
        key = manifest["kind"], manifest["metadata"]["name"]
        own = {"namespace": "argocd", "uid": "/".join(key)} | manifest["metadata"] | metadata
        status = self.objects.get(key, {}).get("status", {"history": [], "controllerNamespace": "argocd"})
        self.objects[key] = json.loads(json.dumps(manifest | {"metadata": own, "status": status}))

    def generate(self, application_set, name, spec):
        """The test says what the controller makes of it."""
        owner = {"kind": "ApplicationSet", "name": application_set, "uid": f"ApplicationSet/{application_set}"}
        self.apply({"kind": "Application", "metadata": {"name": name}, "spec": spec}, ownerReferences=[owner])

    def deploy(self, *names):
        for name in names:
            app = self.objects["Application", name]
            spec, status = app["spec"], app["status"]
            revisions = [
                self.repository.git("rev-parse", each.text("targetRevision")) for each in sources_of(Doc(spec))
            ]
            at = {"revisions": revisions} if "sources" in spec else {"revision": revisions[0]}
            now = datetime.fromtimestamp(int(self.repository.git("log", "-1", "--format=%ct", "main")), UTC).isoformat()
            times = {"id": len(status["history"]), "deployStartedAt": now, "deployedAt": now}
            status["history"].append({key: spec[key] for key in ("source", "sources") if key in spec} | at | times)
            held = [each for each in self._render(app, revisions) if each["kind"].startswith("Application")]
            status["sync"], status["resources"] = at, []
            for each in held:
                names = {"namespace": each["metadata"].get("namespace", "argocd"), "name": each["metadata"]["name"]}
                status["resources"].append({"group": "argoproj.io", "kind": each["kind"]} | names)
                mark = f"{name}:argoproj.io/{each['kind']}:{names['namespace']}/{names['name']}"
                self.apply(each, annotations={TRACKING: mark})

    def traced(self, name):
        tracer = Tracer(client=self, repositories=self._repositories, slow_reads=SlowReads(8), redactor=Redactor())
        namespace = self.objects["Application", name]["metadata"]["namespace"]
        return TracedApp(tracer, AppId(instance="default", namespace=namespace, name=name), Deadline(60))

    def line(self, file, number, revision="main"):
        return self.repository.git("show", f"{revision}:{file}").split("\n")[number - 1].strip()

    def get(self, path, query, deadline, redactor=None):
        """As `ArgoClient.get`."""
        group, name, *route = unquote(path).split("/")[3:]
        if group == "projects":
            return project("*")
        if not (found := self.objects.get(("Application" if group == "applications" else "ApplicationSet", name))):
            raise DeniedError("permission denied")
        if not route:
            return Doc(json.loads(json.dumps(found)))
        manifests = self._render(found, query.get("revisions") or [query["revision"]])
        return Doc({"manifests": [json.dumps(each) for each in manifests]})

    def _render(self, app, revisions):
        pairs = zip(sources_of(Doc(app["spec"])), revisions, strict=True)
        texts = [self._text(source, revision) for source, revision in pairs if source["path"]]
        return [each for text in texts for each in yaml.safe_load_all(text) if each]

    def _text(self, source, revision):
        key = json.dumps(source.value), revision
        if key not in self._renders:
            checkout = self._folder / revision
            if not checkout.exists():
                checkout.mkdir()
                self.repository.git(f"--work-tree={checkout}", "restore", f"--source={revision}", ".")
            self._renders[key] = _rendered(checkout / source.text("path"), source)
        return self._renders[key]


def _rendered(folder, source):
    if not folder.is_dir():
        raise RefusedError("It does not render.", message=f"{source.text('path')}: app path does not exist")
    if (folder / "Chart.yaml").exists():
        files = [f"--values={name}" for name in source.texts("helm.valueFiles")]
        parameters = [f"--set={each.text('name')}={each.text('value')}" for each in source.each("helm.parameters")]
        inline = (
            json.dumps(source.get("helm.valuesObject")) if source["helm.valuesObject"] else source.text("helm.values")
        )
        return _run(folder, ["helm", "template", "web", ".", *files, "--values=-", *parameters], inline)
    if (folder / "kustomization.yaml").exists():
        text = _run(folder, ["kustomize", "build"])
        for image in source.texts("kustomize.images"):
            name = image.rpartition(":")[0]
            text = "\n".join(f"{line.partition(name)[0]}{image}" if name in line else line for line in text.split("\n"))
        return text
    return "\n---\n".join(file.read_text() for file in sorted(folder.glob("*.yaml")))


def _run(folder, command, stdin=""):
    done = subprocess.run(
        [lab_programs() / "bin" / command[0], *command[1:]], cwd=folder, input=stdin, text=True, capture_output=True
    )
    if done.returncode:
        raise RefusedError(
            "It does not render.", message=f"`{' '.join(command[:2])}` failed exit status 1: {done.stderr}"
        )
    return done.stdout
