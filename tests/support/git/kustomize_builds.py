"""Checks what is said of a Kustomize source against the real `kustomize build`."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import yaml

from diagnostics.model.doc import Doc
from diagnostics.origins.tools import placement_of
from diagnostics.text.yaml.nodes import documents
from diagnostics.text.yaml.values import item_steps, merged, name_of
from tests.lab.programs import lab_programs
from tests.support.git.source_trees import settings_at, used_files, value_at

_HASH = re.compile(r"-[245-9bcdfghkmt]{10}\b")


def build(app, edits=()):
    """From the app's inputs alone, so that it also proves them complete. None if Kustomize refuses."""
    source = app.sources[0]
    texts = {path: source.files.texts[path] for path in used_files(app)} | dict(edits)
    with tempfile.TemporaryDirectory() as root:
        for path, text in texts.items():
            Path(root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(root, path).write_bytes(text.encode(errors="surrogateescape"))
        folder = Path(root, source.settings.text("path"))
        if not folder.is_dir():
            return None
        _override(folder, source.settings["kustomize"])
        return build_folder(folder)


def build_folder(folder):
    built = _kustomize(folder, "build", "--load-restrictor=LoadRestrictionsNone")
    return None if built.returncode else [root.value for root in documents(built.stdout) if root.value]


def _kustomize(folder, *arguments):
    # With no PATH it finds no `git`, and so fetches no base.
    program = lab_programs() / "bin/kustomize"
    return subprocess.run([program, *arguments], cwd=folder, env={"PATH": ""}, capture_output=True, text=True)


def _override(folder, options):
    """As Argo CD does."""
    commands = [
        *(("set", key.lower(), "--", options.text(key)) for key in ("namePrefix", "namespace") if options[key]),
        *[("set", "image", *options.texts("images"))] * bool(options["images"]),
        *(("set", "replicas", f"{each.text('name')}={each.text('count')}") for each in options.each("replicas")),
        *(("add", "label", f"{key}:{value}") for key, value in options.mapping("commonLabels").items()),
        *(("add", "component", each) for each in options.texts("components")),
    ]
    for command in commands:
        _kustomize(folder, "edit", *command).check_returncode()
    if options["patches"]:
        own = yaml.safe_load((file := folder / "kustomization.yaml").read_text())
        file.write_text(yaml.safe_dump(own | {"patches": [*own.get("patches", ()), *options.get("patches")]}))


def scalar_paths(value, above=()):
    if isinstance(value, dict | list):
        for step, below in value.items() if isinstance(value, dict) else zip(item_steps(value), value, strict=True):
            yield from scalar_paths(below, (*above, step))
    elif value not in (None, "") and above not in (("kind",), ("apiVersion",)):
        yield above


def judge_line(app, objects, manifest, path):
    """Changes the line that is named first. `right` if the field then changes; `unproven` if the build then fails."""
    if not (found := settings_at(app, manifest, path)):
        return "no answer"
    if not found[0].present or (text := _altered(found[0])) is None:
        return "wrong"
    if (after := build(app, {found[0].file: text})) is None:
        return "unproven"
    twin = _twin(objects, after, manifest)
    # Once an item is renamed, a patch may add another of its old name.
    path = path[:-2] if path[-1] == "name" and path[-2] == f"[{value_at(manifest, path)}]" else path
    return "right" if twin is None or value_at(twin, path) != value_at(manifest, path) else "wrong"


def judge_edit(app, objects, manifest, patch):
    """`right` if the build differs by the patch, and by nothing else."""
    placement = placement_of(app, Doc(manifest), patch)
    if placement is None or placement.edit is None:
        return "no answer"
    expected = [merged(each, patch) if each is manifest else each for each in objects]
    after = build(app, placement.edit.texts)
    return (
        "right" if after and _comparable(after, manifest, patch) == _comparable(expected, manifest, patch) else "wrong"
    )


def _comparable(objects, manifest, patch):
    """Without hashes, and wherever in its list a new item went."""
    new = {
        step[1:-1]
        for path in scalar_paths(patch)
        for at, step in enumerate(path)
        if not value_at(manifest, path[: at + 1])
    }

    def ordered(value):
        if isinstance(value, list):
            return sorted(map(ordered, value), key=lambda item: name_of(item) in new)
        return {key: ordered(each) for key, each in value.items()} if isinstance(value, dict) else value

    return sorted(_HASH.sub("", json.dumps(ordered(each), sort_keys=True)) for each in objects)


def _altered(setting):
    """Knows only the line and the value, as a person would."""
    lines, value = setting.files.texts[setting.file].split("\n"), setting.value
    line, index = lines[setting.line - 1], setting.line - 1
    if re.search(r"[|>][-+]?\d?\s*(#.*)?$", line) and str(value) not in line:
        index = next(at for at in range(index + 1, len(lines)) if lines[at].strip())
        lines[index] += "x"
        return "\n".join(lines)
    if isinstance(value, bool):
        old, new = ("true", "false") if value else ("false", "true")
    elif isinstance(value, int) and f" 0{value:o}" in line:
        old, new = f"0{value:o}", str(value + 1)
    else:
        words = str(value).split()
        old = str(value) if str(value) in line else next((word for word in words[:1] if word in line), None)
        new = str(value + 1) if isinstance(value, int | float) else f"{old}x"
    if old is None or old not in line:
        pieces = [piece for piece in re.findall(r"\w+", str(value))[:1] if piece in line]
        old, new = (pieces[0], f"{pieces[0]}x") if pieces else (None, None)
    if old is None:
        return None
    code, *comment = re.split(r"(?=\s#)", line, maxsplit=1) if old in line.partition(" #")[0] else [line]
    lines[index] = new.join(code.rsplit(old, 1)) + "".join(comment)
    return "\n".join(lines)


def _twin(before, after, manifest):
    """The same object in the other build, even if it was renamed."""

    def identity(each):
        return each["kind"], each["metadata"].get("name"), each["metadata"].get("namespace")

    known = set(map(identity, before)) - {identity(manifest)}
    candidates = [each for each in after if each["kind"] == manifest["kind"] and identity(each) not in known]
    values = [(path, value_at(manifest, path)) for path in scalar_paths(manifest)] if len(candidates) > 1 else []
    return max(candidates, key=lambda each: sum(value_at(each, path) == value for path, value in values), default=None)
