"""Where each value of a YAML or JSON file stands, and which keys differ between two versions."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnostics.text.yaml.changes import changed_keys
from diagnostics.text.yaml.nodes import MOST_CHARACTERS, UnreadableYamlError, documents
from diagnostics.text.yaml.splicing import set_value
from diagnostics.text.yaml.values import CannotEditError, same

FILE = """\
# größe 🚀
defaults: &defaults
  tag: &tag "1.4.0"
web:
  <<: *defaults
  also: *tag
  env:
    - name: A
      value: a
    - name: A
    - name: B
  values: |
    # inner
    image:
      tag: v2
---
---
last: {}
"""


@pytest.mark.parametrize("text", [FILE, FILE.replace("\n", "\r\n"), "\ufeff" + FILE, FILE.rstrip()])
def test_each_value_has_the_line_on_which_it_is_written(text):
    first, empty, last = documents(text)
    lines = {".".join(steps): node.line for steps, node in first.at(["web"]).leaves()}
    assert lines == {
        "tag": 3,
        "also": 3,
        "values": 12,
        "env.[0].name": 8,
        "env.[0].value": 9,
        "env.[1].name": 10,
        "env.[B].name": 11,
    }
    assert (empty.value, last.index, last.at(["last"]).line) == (None, 2, 18)
    assert first.at(["web", "env", "[C]"]) is None and first.nearest(["web", "env", "[C]", "value"]).line == 7
    inner = first.at(["web", "values"]).embedded()[0].at(["image", "tag"])
    assert (inner.value, inner.line) == ("v2", 15)


def test_scalars_are_read_as_go_reads_them():
    expected = {"1.10": 1.1, "on": True, "n": False, "~": None, "0755": 493, "0o17": 15, "1_000": 1000, "1e3": 1000.0}
    expected |= {text: text for text in ("1:30", "2024-01-02", "1.2.3", "1234e567", "=")}
    expected |= {"'on'": "on", "!!str 1": "1", "!!int '1'": 1}
    assert same({text: documents(f"a: {text}")[0].value["a"] for text in expected}, expected)


def test_the_last_of_a_repeated_key_wins_and_a_file_of_comments_has_no_document():
    assert documents("a: 1\na: 2\n")[0].at(["a"]).line == 2
    assert documents("") == documents("# nothing\n") == []


def chain(link):
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} {link.replace('*', f'*a{n}')}\n" for n in range(150))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: chain("[*, *, *, *]"), "stand for too much"),
        (lambda: f"a: &a {'x' * 100_000}\nb: [{'*a,' * 300}]", "stand for too much"),
        (lambda: chain("[*]"), "more than 100 levels"),
        (lambda: "[" * 200, "more than 100 levels"),
        (lambda: "[" * 100_000, "levels|depth"),
        (lambda: "#" * (MOST_CHARACTERS + 1), "more than 5,000,000 characters"),
        (lambda: "a: &a [*a]", "alias without an anchor at line 1"),
        (lambda: "a: 1\nb: hunter2: x\n", "not allowed in this context at line 2"),
        (lambda: "a: \udcff", "a character that YAML does not allow"),
    ],
)
def test_what_is_broken_or_past_a_limit_is_refused_with_its_cause(make, reason):
    with pytest.raises(UnreadableYamlError, match=reason) as refusal:
        documents(make())
    assert "hunter2" not in str(refusal.value)


PIECES = [
    "a:",
    "b: ",
    " ",
    "\n",
    "\r\n",
    "- ",
    "? ",
    "&x ",
    "*x",
    "<<: ",
    "|",
    ">+",
    "[",
    "]",
    "{",
    "}",
    ",",
    "#",
    "---",
    "'",
    "1",
]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.sampled_from([["a"], ["a", "b"], ["[0]"]]))
def test_any_text_is_edited_as_asked_or_refused(text, steps):
    with contextlib.suppress(CannotEditError):
        assert documents(set_value(text, 0, steps, "new"))[0].at(steps).value == "new"


def changes(before, after):
    return [(c.document, ".".join(c.steps), c.line, c.before, c.after) for c in changed_keys(before, after)]


def test_only_data_counts_as_a_change():
    assert changes("a: 1\nb: 'x'\n", "# new\nb: x\na: 1\n") == []
    assert changes("a: '1.10'\nb: 1\n", "a: 1.10\nb: true\n") == [(0, "a", 1, "1.10", 1.1), (0, "b", 2, 1, True)]


def test_items_and_documents_are_followed_when_they_move():
    assert changes("l:\n- x\n- z\n", "l:\n- w\n- x\n- z\n") == [(0, "l.[0]", 2, None, "w")]
    assert changes("k: 0\nm:\n  a: 1\n  b: 2\n", "k: 0\nm:\n  b: 2\n") == [(0, "m.a", 2, 1, None)]
    one, other = (f"kind: K\nmetadata: {{name: {name}}}\nv: 1\n" for name in "ab")
    assert changes(f"{one}---\n{other}", f"{other.replace('1', '2')}---\n{one}") == [(0, "v", 3, 1, 2)]
