"""Checks the Helm tool against the real Helm on public charts. They are not in the repository, so CI does not run this.

.venv/bin/python -m tests.integration.git.origins.public_helm_origins CHART_FOLDER...

Each chart gets a values file that turns on its ingress, persistence and the like, and overrides a sample of its values.
A key is right if changing it changes the field. An edit is right if it changes exactly the patch's fields.
"""

import copy
import random
import re
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import CalledProcessError

from diagnostics.analysis.patches import as_yaml
from diagnostics.origins.helm.placing.trials import differences
from diagnostics.origins.helm.values.keys import as_text, leaves, steps_of, value_at, with_value
from diagnostics.redaction.fields import dotted
from diagnostics.text.yaml import nodes
from diagnostics.text.yaml.values import merged
from tests.support.git.helm_releases import HelmApp, field_at

VALUES = "envs/prod.yaml"
FIELDS = re.compile(
    r"\.image$|Probe\.|resources\.|replicas$|[pP]ort$|env\[.*\.value$|storageClassName|secretName|secretKeyRef\.name"
    r"|\.host$|ingressClassName|nodeSelector|selector\.|imagePullSecrets|serviceAccountName"
)
OVERRIDDEN = re.compile(r"tag|repository|replica|probe|port|cpu|memory|size|host", re.IGNORECASE)
TYPICAL = {
    "resources": {"requests": {"cpu": "150m", "memory": "96Mi"}, "limits": {"memory": "96Mi"}},
    "nodeSelector": {"pool": "general"},
    "tag": "9.8.7",
    "storageClass": "fast-ssd",
    "ingressClassName": "nginx",
    "className": "nginx",
    "extraEnvVars": [{"name": "MODE", "value": "live"}],
    "extraEnvs": [{"name": "MODE", "value": "live"}],
}
FIELDS_A_CHART = 12


def another(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + 1
    return re.sub(r"\d+|$", lambda found: str(int(found[0] or 6) + 1), value or "", count=1)


def realistic_app(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix not in (".png", ".tgz", ".md"))
    texts = {f"chart/{file.relative_to(folder)}": file.read_text() for file in files}
    defaults, values, extras = nodes.documents(texts["chart/values.yaml"])[0].value, {}, {}
    chance = random.Random(0)
    for key, value in leaves(defaults):
        if key[0] == "global" or not all(isinstance(part, str) for part in key):
            continue
        if key[-1] == "enabled" and key[-2:-1] in (("ingress",), ("persistence",), ("persistentVolume",)):
            extras = with_value(extras, key, True)
        elif not value and key[-1] in TYPICAL and isinstance(value, type(TYPICAL[key[-1]])):
            extras = with_value(extras, key, copy.deepcopy(TYPICAL[key[-1]]))
        elif value and OVERRIDDEN.search(".".join(key)) and chance.random() < 0.5:
            values = with_value(values, key, value)
    for tried in (merged(values, extras), values):
        tried |= (
            {"global": {"security": {"allowInsecureImages": True}}} if "security" in defaults.get("global", {}) else {}
        )
        app = HelmApp(texts | {VALUES: as_yaml(tried)}, {"valueFiles": [f"/{VALUES}"]})
        with suppress(CalledProcessError):
            return app, app.render()
    raise SystemExit(f"{folder} does not render")


def changed(app, setting):
    """The app with another value at that very file and line. None if the value is not there."""
    lines = app.texts[setting.file].split("\n")
    old, new = (as_text(each) for each in (setting.value, another(setting.value)))
    head, found, tail = lines[setting.line - 1].partition(" #")[0].rpartition(old or "\n")
    lines[setting.line - 1] = head + new + tail
    return app.with_texts({setting.file: "\n".join(lines)}) if found else None


class Check:
    def __init__(self, folder):
        self.name, self.counts = folder.name, Counter()
        self.app, self.objects = realistic_app(folder)
        self._renders = {}

    def render(self, app):
        key = (*(text for path, text in app.texts.items() if text != self.app.texts.get(path)), str(app.helm))
        if key not in self._renders:
            self._renders[key] = None
            with suppress(CalledProcessError):
                self._renders[key] = app.render()
        return self._renders[key]

    def note(self, what, outcome, *details):
        self.counts[what, outcome] += 1
        if outcome in ("wrong", "missed"):
            print(f"  {self.name}: {what}: {outcome}:", *details)

    def verdict(self, name, path, setting):
        if setting.in_application:
            return "right" if setting.value in field_at(self.objects[name], path) else "wrong"
        other = changed(self.app, setting)
        if other and (after := self.render(other)) is None:
            return "refused by the chart"
        return "right" if other and field_at(after.get(name), path) != field_at(self.objects[name], path) else "wrong"

    def fields(self):
        paths = [(name, steps_of(each, key)) for name, each in self.objects.items() for key, _ in leaves(each)]
        paths = [(name, path) for name, path in paths if FIELDS.search(dotted(path))]
        paths = [(name, path) for name, path in paths if field_at(self.objects[name], path) not in (None, {}, [])]
        images = [each for each in paths if each[1][-1] == "image"][:2]
        for name, path in images + random.Random(0).sample(paths, min(len(paths), FIELDS_A_CHART)):
            where, manifest = f"{name[0]} {name[1]} {dotted(path)}", self.objects[name]
            found = self.app.settings(manifest, *path)
            outcome = self.verdict(name, path, found[0]) if found else "missed"
            self.note("key, templates in view", outcome, where, [(each.key, each.line) for each in found[:3]])
            is_ours = outcome == "right" and found[0].file == VALUES
            blind = [each for each in replace(self.app, packed=True).settings(manifest, *path) if each.file]
            outcome = self.verdict(name, path, blind[0]) if blind else "missed" if is_ours else "rightly none"
            self.note("key, values alone", outcome, where, [each.key for each in blind[:3]], is_ours and found[0].key)

    def patches(self):
        wave = {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": "1"}}}
        workloads = [name for name in self.objects if name[0] in ("Deployment", "StatefulSet", "DaemonSet")][:1]
        yield from ((name, wave) for name in [*workloads, *[name for name in self.objects if name[0] == "Service"][:1]])
        for name in workloads:
            container = self.objects[name]["spec"]["template"]["spec"]["containers"][0]
            probe = container.get("readinessProbe") or container.get("livenessProbe") or {}
            check = {key: probe[key] for key in ("httpGet", "tcpSocket", "exec") if key in probe}
            changes = [{"image": container["image"].partition("@")[0].rpartition(":")[0] + ":7.7.7"}]
            changes += [{"startupProbe": check | {"periodSeconds": 10, "failureThreshold": 31}}] if check else []
            for handler in {"httpGet", "tcpSocket"} & set(container.get("readinessProbe", ())):
                changes.append({"readinessProbe": {handler: {"port": 8123}}})
            changes += [{"readinessProbe": {"timeoutSeconds": 17}}] if "readinessProbe" in container else []
            for change in changes:
                yield name, {"spec": {"template": {"spec": {"containers": [{"name": container["name"]} | change]}}}}

    def placements(self):
        noise = set(differences(self.objects, self.app.render()))
        for name, patch in self.patches():
            wanted = self.objects | {name: merged(self.objects[name], patch)}
            for what, app in (("templates in view", self.app), ("values alone", replace(self.app, packed=True))):
                placement = app.place(self.objects[name], patch)
                if not placement or not placement.edit:
                    self.note(f"edit, {what}", "the line alone" if placement else "none")
                    continue
                after = self.render(self.app.with_placement(placement))
                left = set(differences(after, wanted)) - noise
                in_values = VALUES in placement.edit.texts
                if in_values and not placement.text.startswith("#"):
                    # Pasting the text must do the same.
                    pasted = nodes.documents(placement.text)[0].value
                    edited = nodes.documents(placement.edit.texts[VALUES])[0].value
                    left |= {key for key, value in leaves(pasted) if value_at(edited, key) != value}
                right = "right, in the values" if in_values else "right, in the template"
                self.note(f"edit, {what}", "wrong" if left else right, name, repr(placement.text), [*left][:3])


def main(folders):
    total = Counter()
    for folder in folders:
        check = Check(Path(folder))
        check.fields()
        check.placements()
        total += check.counts
    for (what, outcome), count in sorted(total.items()):
        print(f"{what}: {outcome}: {count}")
    return any(outcome == "wrong" and what.startswith("edit") for what, outcome in total)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
