"""A Helm app whose files are in memory, and its render by the real Helm with Argo CD's arguments."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from diagnostics.model.doc import Doc
from diagnostics.origins.helm.tool import HelmTool
from diagnostics.origins.model import AppSource, AppSources, RenderedField
from diagnostics.text.yaml import nodes
from diagnostics.text.yaml.values import ABSENT, merged, position
from tests.lab.programs import lab_programs


@dataclass(frozen=True, eq=False)
class TextFiles:
    texts: dict
    repository: str = "https://git.example.com/deploy"
    revision: str = "0123456789" * 4

    def paths(self, folder=""):
        return sorted(path for path in self.texts if not folder or path.startswith(f"{folder}/"))

    def read(self, *paths):
        return {path: self.texts[path] for path in paths if path in self.texts}


def field_at(manifest, path):
    for step in path:
        if isinstance(manifest, list):
            manifest = ABSENT if (index := position(manifest, step)) is None else manifest[index]
        else:
            manifest = manifest.get(step, ABSENT) if isinstance(manifest, dict) else ABSENT
    return None if manifest is ABSENT else manifest


@dataclass(frozen=True)
class HelmApp:
    """Its chart is in `chart/`. Packed, the tool sees it as from a Helm repository, with `$values` files."""

    texts: dict
    helm: dict = field(default_factory=dict)
    packed: bool = False
    hidden: tuple = ()
    """Folders that only Helm sees, as if `helm dependency build` had fetched them."""

    def with_texts(self, texts):
        return replace(self, texts=self.texts | dict(texts))

    def with_placement(self, placement):
        if placement.edit:
            return self.with_texts(placement.edit.texts)
        spec = placement.application_patch["spec"]
        return replace(self, helm=merged(self.helm, (spec.get("source") or spec["sources"][0])["helm"]))

    @property
    def sources(self):
        files = TextFiles({path: text for path, text in self.texts.items() if not path.startswith(self.hidden)})
        if self.packed:
            name = yaml.safe_load(self.texts["chart/Chart.yaml"])["name"]
            helm = self.helm | {"valueFiles": [f"$values{path}" for path in self.helm.get("valueFiles", ())]}
            spec = {"sources": [{"chart": name, "targetRevision": "1.0.0", "helm": helm}, {"ref": "values"}]}
            pairs = enumerate(zip(spec["sources"], (None, files), strict=True))
            sources = [AppSource(Doc(each), ("spec", "sources", f"[{at}]"), seen) for at, (each, seen) in pairs]
        else:
            spec = {"source": {"path": "chart", "helm": self.helm}}
            sources = [AppSource(Doc(spec["source"]), ("spec", "source"), files)]
        spec |= {"destination": {"namespace": "shop"}}
        return AppSources(Doc({"metadata": {"name": "shop"}, "spec": spec}), sources)

    def inputs(self):
        app = self.sources
        return HelmTool().inputs(app, app.sources[0])

    def settings(self, manifest, *path):
        app = self.sources
        return HelmTool().settings(app, app.sources[0], RenderedField(Doc(manifest), path, field_at(manifest, path)))

    def place(self, manifest, patch):
        app = self.sources
        return HelmTool().place(app, app.sources[0], Doc(manifest), patch)

    def render(self):
        """Its objects by kind and name. Raises CalledProcessError."""
        with tempfile.TemporaryDirectory() as folder:
            inline = json.dumps(self.helm["valuesObject"]) if "valuesObject" in self.helm else self.helm.get("values")
            for path, text in (self.texts | {"inline.yaml": inline or ""}).items():
                (file := Path(folder, path)).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text.encode())
            arguments = ["template", "shop", "chart", "--namespace=shop", "--kube-version=1.34.3", "--skip-tests"]
            for each in self.helm.get("parameters", ()):
                arguments.append(f"--set{'-string' * each.get('forceString', False)}={each['name']}={each['value']}")
            arguments += [
                f"--set-file={each['name']}=chart/{each['path']}" for each in self.helm.get("fileParameters", ())
            ]
            for path in (*self.helm.get("valueFiles", ()), "/inline.yaml"):
                arguments.append(f"--values={path[1:] if path.startswith('/') else f'chart/{path}'}")
            helm = lab_programs() / "bin/helm"
            output = subprocess.run([helm, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout
        objects = [node.value for node in nodes.documents(output) if node.value]
        return {(each["kind"], each["metadata"]["name"]): each for each in objects}
