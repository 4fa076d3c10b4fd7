"""Stands in for Argo CD's client: it renders a served repository with the real Helm and Kustomize."""

import io
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

import yaml

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, RefusedError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.slow_reads import SlowReads
from diagnostics.sources.tracing.common.traced_app import TracedApp, Tracer
from tests.lab.programs import lab_programs

IN_CLUSTER = "https://kubernetes.default.svc"


def project(*source_repos):
    return Doc({"project": {"spec": {"sourceRepos": list(source_repos)}}})


class RenderingArgoCd:
    def __init__(self, repositories, *served):
        self.repositories, self.served = repositories, {each.url: each for each in served}
        self.apps, self.sets, self._renders = {}, {}, {}
        self.source_repos = ["*"]

    def add(self, name, *sources, metadata=None, prune=True):
        """As if it had just synced its branches' newest commits."""
        spec = {"project": "default", "destination": {"server": IN_CLUSTER, "namespace": "shop"}}
        spec |= {"sources": list(sources)} if len(sources) > 1 else {"source": sources[0]}
        revisions = [self.served[each["repoURL"]].git("rev-parse", each["targetRevision"]) for each in sources]
        sync = {"revisions": revisions} if len(sources) > 1 else {"revision": revisions[0]}
        self.apps[name] = {
            "metadata": {"name": name, "namespace": "argocd"} | (metadata or {}),
            "spec": spec | {"syncPolicy": {"automated": {"prune": prune}}},
            "status": {"sync": sync, "resources": []},
        }
        try:
            self.apps[name]["status"]["resources"] = [_resource(each) for each in self.render(name, revisions)]
        except RefusedError:
            sync.clear()

    def traced(self, name):
        tracer = Tracer(client=self, repositories=self.repositories, slow_reads=SlowReads(8), redactor=Redactor())
        return TracedApp(tracer, AppId(instance="default", namespace="argocd", name=name), Deadline(120))

    def get(self, path, query, deadline, *, redactor=None):
        collection, name, *rest = path.removeprefix("/api/v1/").split("/")
        if collection == "projects":
            return project(*self.source_repos)
        if (found := (self.apps if collection == "applications" else self.sets).get(name)) is None:
            raise AbsentError("not found")
        if not rest:
            return Doc(found)
        manifests = self.render(name, query.get("revisions") or [query["revision"]])
        return Doc({"manifests": [json.dumps(each) for each in manifests]})

    def render(self, name, revisions):
        """Cached under the revisions as they are given, as in Argo CD."""
        spec = self.apps[name]["spec"]
        sources = spec.get("sources") or [spec["source"]]
        if (key := json.dumps([sources, revisions])) not in self._renders:
            with tempfile.TemporaryDirectory() as folder:
                roots = [Path(folder, str(index)) for index in range(len(sources))]
                for source, revision, root in zip(sources, revisions, roots, strict=True):
                    archive = subprocess.check_output(
                        ["git", "-C", self.served[source["repoURL"]].folder, "archive", revision]
                    )
                    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                        files.extractall(root, filter="data")
                self._renders[key] = _manifests(sources[0], roots[0] / sources[0]["path"], roots[-1])
        return self._renders[key]


def _manifests(source, folder, values_root):
    try:
        if (folder / "Chart.yaml").exists():
            files = [name.replace("$values", str(values_root)) for name in source.get("helm", {}).get("valueFiles", ())]
            texts = [_run(folder, "helm", "template", "shop", ".", *(f"--values={name}" for name in files))]
        elif (folder / "kustomization.yaml").exists():
            texts = [_run(folder, "kustomize", "build")]
        else:
            texts = [file.read_text() for file in sorted(folder.glob("*.yaml"))]
        return [each for text in texts for each in yaml.safe_load_all(text) if each]
    except (subprocess.CalledProcessError, yaml.YAMLError) as error:
        message = f'rpc error: code = FailedPrecondition desc = Failed to unmarshal "app.yaml": {type(error).__name__}'
        raise RefusedError("Argo CD could not render it.", message=message) from None


def _run(folder, program, *arguments):
    command = [lab_programs() / "bin" / program, *arguments]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, check=True).stdout


def _resource(manifest):
    group, _, version = manifest["apiVersion"].rpartition("/")
    names = {"namespace": manifest["metadata"].get("namespace", "shop"), "name": manifest["metadata"]["name"]}
    return {"group": group, "version": version, "kind": manifest["kind"], "status": "Synced"} | names
