"""Tries the YAML edits on public values files. They are not in the repository, so CI does not run this.

.venv/bin/python -m tests.integration.git.edits.public_yaml_edits FOLDER...

An edit is right if PyYAML's own loader sees only that change, and no line outside the entry has changed.
"""

import random
import sys
from collections import Counter
from pathlib import Path

import yaml

from diagnostics.origins.revert.lines import hunks, split_lines
from diagnostics.origins.revert.three_way import merge_text
from diagnostics.text.yaml import nodes, splicing
from diagnostics.text.yaml.values import ABSENT, CannotEditError, updated

EDITS_A_FILE = 3
PROBE = {"httpGet": {"path": "/", "port": 80}}


def edits_of(root, steps, leaf):
    """Each with its name, the steps that it sets, and their value."""
    yield "set a value", steps, "1.10"
    yield "remove a key", steps, ABSENT
    if isinstance(root.at(steps[:-1]).value, dict):
        yield "add a map", (*steps[:-1], "addedProbe"), PROBE
    if leaf.value == []:
        yield "fill an empty list", steps, [{"name": "A", "value": "on"}]


def judged(text, leaf, steps, value):
    try:
        edited = splicing.remove(text, 0, steps) if value is ABSENT else splicing.set_value(text, 0, steps, value)
    except CannotEditError:
        return "refused"
    before, after = (yaml.load(each, yaml.CSafeLoader) for each in (text, edited))
    # An entry's own lines, and that of a key above it which is left empty.
    own_lines = text.count("\n", leaf.start, leaf.end) + 2
    lost = sum(hunk.end - hunk.start for hunk in hunks(split_lines(text), split_lines(edited)))
    later = "laterKey: 1\n"
    is_undone = merge_text(edited, later + edited.removeprefix("---\n"), text) == later + text.removeprefix("---\n")
    if updated(before, steps, lambda _: value) != after or lost > own_lines:
        return "wrong"
    return "right" if is_undone else "right, but not reverted byte for byte"


def main(folders):
    files = sorted({file for folder in folders for file in Path(folder).rglob("values*.yaml")})
    chance, tally = random.Random(0), Counter()
    for file in files:
        text = file.read_bytes().decode()
        try:
            roots = nodes.documents(text)
        except nodes.UnreadableYamlError as error:
            print(file, error)
            tally["unreadable files"] += 1
            continue
        if len(roots) != 1 or not isinstance(roots[0].value, dict) or not roots[0].value:
            continue
        tally["files"] += 1
        leaves = [*roots[0].leaves()]
        for steps, leaf in chance.sample(leaves, min(EDITS_A_FILE, len(leaves))):
            for name, place, value in edits_of(roots[0], steps, leaf):
                tally[verdict := judged(text, leaf, place, value)] += 1
                if verdict != "right":
                    print(f"{file}:{leaf.line} {name}: {verdict}")
    print(dict(tally))


if __name__ == "__main__":
    main(sys.argv[1:])
