"""A revert undoes one commit's change, and keeps what later commits did."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnostics.origins.own_entries import OwnPart
from diagnostics.origins.revert.parts import own_parts_undone
from diagnostics.origins.revert.three_way import MergeConflictError, merge_text


def revert(parent, guilty, tip, **options):
    return merge_text(guilty, tip, parent, **options)


def manifest(name, value=1):
    return f"kind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  v: {value}\n"


def joined(*documents):
    return "---\n".join(documents)


REVERTS = {
    "a later edit on the next line": ("t: a\nr: 1\n", "t: b\nr: 1\n", "t: b\nr: 2\n", "t: a\nr: 2\n"),
    "a later comment on the same line": ("t: a\n", "t: b\n", "t: b # pinned\n", "t: a # pinned\n"),
    "a later edit in the same flow map": (
        "i: {t: a, r: 1}\n",
        "i: {t: b, r: 1}\n",
        "i: {t: b, r: 2}\n",
        "i: {t: a, r: 2}\n",
    ),
    "keys sorted since": ("z: 1\nt: a\n", "z: 1\nt: b\n", "t: b\nz: 1\n", "t: a\nz: 1\n"),
    "indented anew since": ("i:\n  t: a\n", "i:\n  t: b\n", "i:\n    t: b\n", "i:\n    t: a\n"),
    "a removed key comes back with its comment": (
        "a: 1\n# why\nt: 1.10\nb: 1\n",
        "a: 1\nb: 1\n",
        "a: 2\nb: 2\n",
        "a: 2\n# why\nt: 1.10\nb: 2\n",
    ),
    "a map that it added has grown": (
        "a: 1\n",
        "a: 1\nm:\n  x: 1\n",
        "a: 1\nm:\n  x: 1\n  z: 2\n",
        "a: 1\nm:\n  z: 2\n",
    ),
    "a list has grown": ("l:\n- a\n", "l:\n- a\n- b\n", "l:\n- a\n- b\n- c\n", "l:\n- a\n- c\n"),
    "a named item has moved": (
        "l:\n- name: a\n  v: 1\n- name: b\n  v: 2\n",
        "l:\n- name: a\n  v: 2\n- name: b\n  v: 2\n",
        "l:\n- name: b\n  v: 2\n- name: a\n  v: 2\n",
        "l:\n- name: b\n  v: 2\n- name: a\n  v: 1\n",
    ),
    "an anchor": (
        "t: &t a\nu: *t\nr: 1\n",
        "t: &t b\nu: *t\nr: 1\n",
        "t: &t b\nu: *t\nr: 2\n",
        "t: &t a\nu: *t\nr: 2\n",
    ),
    "values in a block": (
        "v: |\n  t: a\n  r: 1\n",
        "v: |\n  t: b\n  r: 1\n",
        "v: |\n  r: 2\n  t: b\n",
        "v: |\n  r: 2\n  t: a\n",
    ),
    "broken syntax": ("t: a\nr: 1\n", "t: a: b\nr: 1\n", "t: a: b\nr: 2\n", "t: a\nr: 2\n"),
    "a repeated key": ("t: a\nr: 1\n", "t: a\nt: a\nr: 1\n", "t: a\nt: a\nr: 2\n", "t: a\nr: 2\n"),
    "documents reordered since": (
        joined(manifest("a"), manifest("b", 2)),
        joined(manifest("a", 2), manifest("b", 2)),
        joined(manifest("b", 2), manifest("a", 2)),
        joined(manifest("b", 2), manifest("a")),
    ),
    "a document that it added": (
        manifest("a"),
        joined(manifest("a"), manifest("b")),
        joined(manifest("a"), manifest("b"), manifest("c")),
        joined(manifest("a"), manifest("c")),
    ),
    "a document that it removed": (
        joined(manifest("a"), manifest("b")),
        manifest("a"),
        joined(manifest("a", 2), manifest("c")),
        joined(manifest("a", 2), manifest("b"), manifest("c")),
    ),
    "half undone": ("t: a\nu: a\n", "t: b\nu: b\n", "t: a\nu: b\nr: 1\n", "t: a\nu: a\nr: 1\n"),
    "undone in another spelling": ("t: a # old\n", "t: b\n", "t: 'a'\n", "t: 'a'\n"),
}


@pytest.mark.parametrize(("parent", "guilty", "tip", "expected"), REVERTS.values(), ids=REVERTS)
def test_later_edits_survive(parent, guilty, tip, expected):
    assert revert(parent, guilty, tip) == expected
    for saved in (lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.removesuffix("\n")):
        assert revert(saved(parent), saved(guilty), saved(tip)) == saved(expected)


def test_a_file_saved_with_other_line_endings_since_keeps_them():
    assert revert("{{ a }}\nr\n", "{{ b }}\nr\n", "{{ b }}\r\ns\r\n", is_yaml=False) == "{{ a }}\r\ns\r\n"


@pytest.mark.parametrize(
    ("parent", "guilty", "tip", "steps"),
    [
        ("i:\n  t: a\n", "i:\n  t: b\n", "i:\n  t: c\n", ("i", "t")),
        ("t: a\nr: 1\n", "t: b\nr: 1\n", "r: 1\n", ("t",)),
        ("r: 1\nt: a\n", "r: 1\n", "t: c\nr: 1\n", ("t",)),
        # The same line, now under another key.
        ("web:\n  t: a\n", "web:\n  t: b\n", "db:\n  t: b\n", ("web",)),
        ("l:\n- c: a\n  t: 1\n", "l:\n- c: a\n  t: 2\n", "l:\n- c: z\n  t: 2\n- c: a\n  t: 2\n  r: 1\n", ("l",)),
        (manifest("a"), joined(manifest("a"), manifest("b")), joined(manifest("a"), manifest("b", 2)), ()),
        ("{{ a }}\n", "{{ b }}\n", "{{ c }}\n", ()),
    ],
)
def test_a_later_change_to_the_same_thing_is_a_conflict(parent, guilty, tip, steps):
    with pytest.raises(MergeConflictError) as conflict:
        revert(parent, guilty, tip)
    assert conflict.value.steps == steps


SETTINGS = st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 1) | st.lists(st.integers(0, 1), max_size=2))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(SETTINGS, SETTINGS, SETTINGS, SETTINGS, st.booleans())
def test_changes_to_different_keys_never_conflict(good, bad, other, later, reordered):
    def file(own, rest, sort=False):
        return yaml.safe_dump({"x": own, "w": rest}, sort_keys=sort)

    assert yaml.safe_load(revert(file(good, other), file(bad, other), file(bad, later, reordered))) == {
        "x": good,
        "w": later,
    }


def undone(parent, guilty, before, after=None):
    parts = [[OwnPart("f", document, tuple(steps))] for document, *steps in (before, after or before)]
    return own_parts_undone("f", parent, guilty, *parts)


def test_only_the_apps_own_document_is_undone():
    guilty = joined(manifest("new"), manifest("a", 2), manifest("b", 2))
    expected = joined(manifest("new"), manifest("a"), manifest("b", 2))
    assert undone(joined(manifest("a"), manifest("b")), guilty, [0], [1]) == expected


def test_only_the_apps_own_item_is_undone_though_all_have_changed_and_moved():
    parent = "l:\n- c: a\n  t: 1\n- c: b\n  t: 1\n"
    guilty = "l:\n- c: new\n  t: 2\n- c: a\n  t: 2 # own\n- c: b\n  t: 2\n"
    assert undone(parent, guilty, [0, "l", "[0]"], [0, "l", "[1]"]) == guilty.replace("2 # own", "1 # own")


def test_an_entry_that_the_commit_added_for_the_app_goes_and_anothers_stays():
    parent, guilty = "t: 1\n", "t: 1\napps:\n  a:\n    t: 2\n  b:\n    t: 2\n"
    assert undone(parent, guilty, [0, "t"], [0, "apps", "a"]) == "t: 1\napps:\n  b:\n    t: 2\n"
