"""Checks origins and edits on checkouts of Kustomize repositories, against the real `kustomize build`.

python -m tests.integration.git.origins.public_kustomize_origins CHECKOUT... [--apps 15] [--fields 8] [--seed 1]
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from diagnostics.origins.kustomize.tree.loading import KUSTOMIZATION_NAMES
from diagnostics.origins.tools import gaps_of
from diagnostics.text.yaml.values import updated
from tests.support.git.kustomize_builds import build, build_folder, judge_edit, judge_line, scalar_paths
from tests.support.git.source_trees import TreeFiles, app_of, settings_at, used_files, value_at

LARGEST_APP = 400_000
"""In characters. A larger one takes seconds for each build."""


def patches_for(manifest):
    """Of the kinds that answers give."""
    yield {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": "-1"}}}
    if containers := value_at(manifest, ("spec", "template", "spec", "containers")):
        last = containers[-1]
        for fields in (
            {"startupProbe": {"periodSeconds": 7, "failureThreshold": 31}},
            {"readinessProbe": {"httpGet": {"port": 8123}}},
            {"image": f"{last.get('image', 'web').partition(':')[0]}:9.9.9"},
            {"env": [{"name": "ADDED", "value": "1"}]},
        ):
            yield updated(
                None, ("spec", "template", "spec", "containers", f"[{last['name']}]"), lambda old, new=fields: old | new
            )
        yield {"spec": {"replicas": 17}}


def check(app, checkout, options, tally):
    folder, chance = app.sources[0].settings.text("path"), random.Random(options.seed)
    if not (objects := build_folder(checkout / folder)):
        return False

    def note(kind, verdict, *about):
        tally[kind, verdict] += 1
        if verdict in ("wrong", "no answer"):
            print(kind, verdict, checkout.name, folder, *about, flush=True)

    note("inputs", "right" if build(app) == objects else "wrong")
    fields = [
        (each, path) for each in objects if each["kind"] != "CustomResourceDefinition" for path in scalar_paths(each)
    ]
    fields = chance.sample(fields, min(len(fields), 8 * options.fields))
    # Most fields are a base's own. Those that were overridden, or have no answer, tell more.
    kinds = {}
    for manifest, path in fields:
        found = settings_at(app, manifest, path)
        kinds.setdefault((found[0].file, len(found), found[0].literal) if found else (), []).append((manifest, path))
    ranked = sorted((at, index, each) for index, group in enumerate(kinds.values()) for at, each in enumerate(group))
    for _, _, (manifest, path) in ranked[: options.fields]:
        note("line", judge_line(app, objects, manifest, path), manifest["kind"], manifest["metadata"]["name"], path)
    manifest = max(chance.sample(objects, len(objects)), key=lambda each: len([*patches_for(each)]))
    patches = [*patches_for(manifest)]
    for patch in chance.sample(patches, min(len(patches), 3)):
        note("edit", judge_edit(app, objects, manifest, patch), manifest["kind"], manifest["metadata"]["name"], patch)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    for name, default in (("apps", 15), ("fields", 8), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options, tally = parser.parse_args(), Counter()
    for checkout in options.checkouts:
        paths = sorted(path for path in checkout.rglob("*") if path.is_file() and ".git" not in path.parts)
        files = TreeFiles(
            {str(path.relative_to(checkout)): path.read_bytes().decode(errors="surrogateescape") for path in paths}
        )
        folders = [str(path.parent.relative_to(checkout)) for path in paths if path.name in KUSTOMIZATION_NAMES]
        left = options.apps
        for folder in random.Random(options.seed).sample(folders, len(folders)):
            app = app_of(files, folder)
            # One with gaps would reach for the network, or run a plugin.
            if left and not gaps_of(app) and sum(len(files.texts[path]) for path in used_files(app)) < LARGEST_APP:
                left -= check(app, checkout, options, tally)
    for (kind, verdict), times in sorted(tally.items()):
        print(f"{kind}: {times} {verdict}")


if __name__ == "__main__":
    main()
