"""Edits to YAML and JSON leave all the rest of a file as it was."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnostics.text.yaml.nodes import documents
from diagnostics.text.yaml.splicing import append, inside, merge, remove, rewrite, set_value
from diagnostics.text.yaml.values import CannotEditError, same

SAVED_AS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no last newline": lambda text: text.removesuffix("\n"),
    "header": lambda text: text if text[0] in "{[" else "# größe 🚀\tx\n---\n" + text,
}

SET = [
    ("a:\n  tag: 1.4.l  # pinned\nb: 1\n", "a tag", "1.4.0", "a:\n  tag: 1.4.0  # pinned\nb: 1\n"),
    ("tag: 'v1'\n", "tag", "it's", "tag: 'it''s'\n"),
    ('tag: "v1"\n', "tag", "v2", 'tag: "v2"\n'),
    ("tag: v1\n", "tag", "1.10", 'tag: "1.10"\n'),
    ("tag: v1\n", "tag", "on", 'tag: "on"\n'),
    ("tag: v1\n", "tag", "1234e56", 'tag: "1234e56"\n'),
    ("tag: v1\n", "tag", "2024-01-02", 'tag: "2024-01-02"\n'),
    ("tag: '1'\n", "tag", 2, "tag: 2\n"),
    ("tag: &t v1\n", "tag", "v2", "tag: &t v2\n"),
    ("tag: !!str 1\n", "tag", "2", 'tag: "2"\n'),
    ("a: &t v1\nb: *t\n", "b", "v2", "a: &t v1\nb: v2\n"),
    ("a: &t {x: 1}\nb:\n  <<: *t\n", "b x", 2, "a: &t {x: 1}\nb:\n  <<: *t\n  x: 2\n"),
    ("a:\nb: 1\n", "a", 5, "a: 5\nb: 1\n"),
    ("a: # why\nb: 1\n", "a x", 5, "a: # why\n  x: 5\nb: 1\n"),
    ("a: {} # why\n# on b\nb: 1\n", "a x", 5, "a: # why\n  x: 5\n# on b\nb: 1\n"),
    ("a: {x: 1}\n", "a z", "p, q", 'a: {x: 1, z: "p, q"}\n'),
    ("a:\n    x: 1\n\n# on b\nb: 1\n", "a w z", 2, "a:\n    x: 1\n    w:\n        z: 2\n\n# on b\nb: 1\n"),
    ("a:\n  x: 1\n  # w: 2\n", "b", 2, "a:\n  x: 1\n  # w: 2\nb: 2\n"),
    ("a: |\n  one\n\nb: 1\n", "a", "two\n", "a: |\n  two\n\nb: 1\n"),
    ("a: >- # why\n  one\nb: 1\n", "a", "two", "a: two # why\nb: 1\n"),
    ("a:\n  s: |\n    one\n\nb: 1\n", "a t", 1, "a:\n  s: |\n    one\n  t: 1\n\nb: 1\n"),
    ("c:\n- name: web\n  port: 1\n- name: db\n", "c [web] port", 2, "c:\n- name: web\n  port: 2\n- name: db\n"),
    ("c:\n- name: web\n", "c [db] port", 2, "c:\n- name: web\n- name: db\n  port: 2\n"),
    ("# nothing yet\n", "a b", 1, "# nothing yet\na:\n  b: 1\n"),
    ('{\n\t"a": 1\n}\n', "b c", "x", '{\n\t"a": 1,\n\t"b": {\n\t\t"c": "x"\n\t}\n}\n'),
    ('{"a":{}}\n', "a b", "x", '{"a":{"b": "x"}}\n'),
]


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_value_is_set_in_the_files_own_style(saved):
    for before, steps, value, after in SET:
        assert set_value(saved(before), 0, steps.split(), value) == saved(after)


@pytest.mark.parametrize(
    ("before", "steps", "after"),
    [
        ("a: 1 # gone\n# on b\nb: 2\n", "a", "# on b\nb: 2\n"),
        ("a: # why\n  x: 1\nb: 2\n", "a x", "a: {} # why\nb: 2\n"),
        ("- a: 1\n  b: 2\n", "[0] a", "- b: 2\n"),
        ("- a: 1\n  # on b\n  b: 2\n", "[0] a", "-\n  # on b\n  b: 2\n"),
        ("l:\n  - name: x\n    v: |\n      t\n  - name: z\n", "l [x]", "l:\n  - name: z\n"),
        ("l: [a, b, c]\n", "l [1]", "l: [a, c]\n"),
        ("l: [a, b]\n", "l [1]", "l: [a]\n"),
        ('{\n  "a": 1,\n  "b": 2\n}\n', "b", '{\n  "a": 1\n}\n'),
        ("a: 1\n", "b c", "a: 1\n"),
    ],
)
def test_a_key_or_an_item_is_removed(before, steps, after):
    for saved in SAVED_AS.values():
        assert remove(saved(before), 0, steps.split()) == saved(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("l: []\n", "l:\n  - new\n"),
        ("k:\n- a\nl: []\n", "k:\n- a\nl:\n- new\n"),
        ("l: ['a']\n", "l: ['a', 'new']\n"),
        ("l: [\n  a, # one\n]\n", "l: [\n  a, # one\n  new,\n]\n"),
        ("l: &l\n  - a # one\nm: 1\n", "l: &l\n  - a # one\n  - new\nm: 1\n"),
        ("", "l:\n  - new\n"),
    ],
)
def test_an_item_is_appended(before, after):
    assert append(before, 0, ["l"], "new") == after


def test_a_patch_merges_items_by_name_and_adds_nothing_twice():
    before = "a: 1\n---\nc:\n  - name: web # main\n    old: 1\no: [A]\n---\n"
    patch = {"c": [{"name": "web", "old": None, "probe": {"port": 80}}], "o": ["A", "B"]}
    after = "a: 1\n---\nc:\n  - name: web # main\n    probe:\n      port: 80\no: [A, B]\n---\n"
    assert merge(before, 1, (), patch) == after == merge(after, 1, (), patch)
    assert merge(before, 2, (), {"z": 1}) == before + "z: 1\n"


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_yaml_in_a_block_scalar_is_edited_in_place(saved):
    before = "helm:\n  values: | # inline\n      # pinned\n      image:\n        tag: v1\n\n      x: 1\n  name: a\n"
    edited = inside(saved(before), 0, ["helm", "values"], lambda values: set_value(values, 0, ["image", "tag"], "v2"))
    assert edited == saved(before.replace("v1", "v2"))


@pytest.mark.parametrize(
    ("text", "steps", "reason"),
    [
        ("a: &t hunter2\nb: *t\n", "a", "Line 2 shares that value"),
        ("a: &t {x: hunter2}\nb:\n  <<: *t\n", "a x", "Line 3 shares that value"),
        ("a: &t {x: hunter2}\nb:\n  <<: [*t]\n", "a x", "Line 3 shares that value"),
        ("a: hunter2\na: 2\n", "a", "there twice"),
        ("a: !vault hunter2\n", "a", "has a tag"),
        ("a: hunter2\n", "a b", "another type"),
        ("a: [hunter2]\n", "a [5]", "no such item"),
        ("a: {{ .Values.hunter2 }}\n", "a", "cannot be read as YAML"),
    ],
)
def test_an_edit_that_is_not_certain_is_refused_without_quoting_the_file(text, steps, reason):
    with pytest.raises(CannotEditError, match=reason) as refusal:
        set_value(text, 0, steps.split(), "new")
    assert "hunter2" not in str(refusal.value)


def test_a_key_that_a_merge_key_brings_cannot_be_removed():
    with pytest.raises(CannotEditError, match="merge key"):
        remove("a: &t {x: 1}\nb:\n  <<: *t\n  z: 1\n", 0, ["b", "x"])


KEYS = st.sampled_from(["a", "b", "name", "on", "a b", "x/y.z", "1"])
TEXTS = st.sampled_from(["1.10", "on", "~", "0x1F", "a: b", "- x", "l1\nl2\n", "l\n\n"]) | st.text(
    " \n\t#:-'\"\\{},&*!|>%é🚀\x85ab", max_size=6
)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 99) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
MAPS = st.dictionaries(KEYS, DATA, max_size=4)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(MAPS, MAPS, st.sampled_from([False, None, True]), st.sampled_from([2, 4]), st.sampled_from(["clean", "crlf"]))
def test_any_data_becomes_any_other_for_another_reader_too(old, new, flow, indent, saved):
    body = yaml.safe_dump(json.loads(json.dumps(old)), default_flow_style=flow, indent=indent, width=30)
    edited = rewrite(SAVED_AS[saved](f"first: 1 # kept\n---\n{body}---\n# last\nz: 1\n"), 1, new)
    assert same(list(yaml.safe_load_all(edited)), [{"first": 1}, new, {"z": 1}])
    assert edited.startswith("first: 1 # kept") and "# last" in edited


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(MAPS, MAPS, st.sampled_from([None, 2, "\t"]))
def test_json_stays_json(old, new, indent):
    edited = rewrite(json.dumps(old, indent=indent, ensure_ascii=False).replace("\x85", ""), 0, new)
    assert same(json.loads(edited), new) and same(documents(edited)[0].value, new)
