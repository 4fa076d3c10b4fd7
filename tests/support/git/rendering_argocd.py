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
                self._renders[key] = render_source(sources[0], roots[0], roots[-1], "shop")
        return self._renders[key]


def render_source(source, root, values_root, release):
    """Its manifests. A failure is worded as Argo CD words it."""
    return [each for each in yaml.safe_load_all(_output(source, root, values_root, release)) if each]


def _output(source, root, values_root, release):
    folder = root / source["path"]
    if not folder.exists():
        raise refusal(f"{source['path']}: app path does not exist")
    if (folder / "Chart.yaml").exists():
        names = source.get("helm", {}).get("valueFiles", ())
        files = [name.replace("$values", str(values_root)) if "$" in name else str(folder / name) for name in names]
        command = ["helm", "template", release, ".", *(f"--values={file}" for file in files)]
    elif (folder / "kustomization.yaml").exists():
        command = ["kustomize", "build", "."]
    else:
        return "\n---\n".join(map(_plain, sorted(folder.glob("*.yaml"))))
    program = lab_programs() / "bin" / command[0]
    done = subprocess.run(
        [program, *command[1:]], cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True
    )
    if done.returncode:
        error = done.stderr.replace(str(root), "<path to cached source>")
        raise refusal(f"`{' '.join(command[:2])} .` failed exit status 1: {error}")
    return done.stdout


def _plain(file):
    try:
        list(yaml.safe_load_all(file.read_text()))
    except yaml.MarkedYAMLError as error:
        reason = f"yaml: line {error.problem_mark.line + 1}: {error.problem}"
        raise refusal(f'Failed to unmarshal "{file.name}": error converting YAML to JSON: {reason}') from None
    return file.read_text()


def refusal(message):
    return RefusedError("Argo CD refused.", message=f"rpc error: code = Unknown desc = {message}")


def _resource(manifest):
    group, _, version = manifest["apiVersion"].rpartition("/")
    names = {"namespace": manifest["metadata"].get("namespace", "shop"), "name": manifest["metadata"]["name"]}
    return {"group": group, "version": version, "kind": manifest["kind"], "status": "Synced"} | names
