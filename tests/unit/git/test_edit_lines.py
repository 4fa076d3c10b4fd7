"""A preview names each key and line, and shows no value that may be a secret."""

import pytest

from diagnostics.origins.model import Edit
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.tracing.edits.plans.changed_lines import digest_of, edited_lines
from diagnostics.sources.tracing.edits.plans.line_wording import in_words


class OneFile:
    def __init__(self, path, text):
        self.texts = {} if text is None else {path: text}

    def read(self, *paths):
        return self.texts


def lines(path, before, after):
    return edited_lines(Edit(OneFile(path, before), {path: after}))


def preview(path, before, after):
    return in_words(lines(path, before, after), Redactor())


APPLICATION = "kind: Application\nspec:\n  source:\n    helm:\n      values: |\n        image:\n          tag: 1.4.l\n"


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("values.yaml", "# c\nimage:\n  tag: 1.4.l\n", "`values.yaml:3` `image.tag`"),
        (
            "kustomization.yaml",
            "images:\n- name: web\n  newTag: 1.4.l\n",
            "`kustomization.yaml:3` `images[web].newTag`",
        ),
        ("app.yaml", APPLICATION, "`app.yaml:7` `spec.source.helm.values.image.tag`"),
    ],
)
def test_a_harmless_value_is_shown(path, text, expected):
    assert preview(path, text, text.replace("1.4.l", "1.4.0")) == [f"{expected}: `1.4.l` → `1.4.0`"]


SECRETS = [
    ("values.yaml", "db:\n  password: @\n"),
    ("values.yaml", "auth:\n  token:\n    tag: @\n"),
    ("values.yaml", "dsn: postgres://app:@-x/db\n"),
    ("values.yaml", "config: |\n  pw@: x\n  b: 1\n"),
    ("values.yaml", "extra:\n- kind: Secret\n  stringData:\n    port: @\n"),
    ("values.yaml", "env:\n- key: PASSWORD\n  value: @\n"),
    ("secrets.yaml", "port: @\n"),
    ("s.yaml", "kind: Secret\nmetadata: {name: s}\nstringData:\n  port: '@'\n"),
    ("s.yaml", "kind: Secret\nmetadata: {name: s}\nstringData:\n  helm:\n    values: |\n      pw@: x\n"),
    ("d.yaml", "kind: Deployment\nspec:\n  containers:\n  - name: web\n    args: [--password, '@']\n"),
    ("kustomization.yaml", "secretGenerator:\n- name: s\n  literals: [PIN=@]\n"),
    ("kustomization.yaml", "patches:\n- patch: |\n    - op: add\n      path: /data/pin\n      value: @\n"),
    ("app.yaml", APPLICATION + "        password: @\n"),
    ("app.env", "PIN=@\n"),
    ("users.txt", "@: admin\n"),
    ("templates/s.yaml", "a: {{ .Values.a }}\nport: @\n"),
]


@pytest.mark.parametrize(("path", "text"), SECRETS)
def test_a_secret_is_in_neither_the_preview_nor_the_digest(path, text):
    first, second, third = (text.replace("@", pin) for pin in ("4711", "4712", "4713"))
    for before, after in ((first, second), (first, "x: 1\n"), ("x: 1\n", first), (None, first), (first, None)):
        assert (shown := " ".join(preview(path, before, after))) and "471" not in shown
    assert digest_of([], lines(path, first, second)) == digest_of([], lines(path, second, third))


def test_the_digest_follows_the_change_and_not_its_place():
    def digest(above, tag):
        return digest_of([], lines("v.yaml", f"l:\n{above}- tag: b\n", f"l:\n{above}- tag: {tag}\n"))

    assert digest("", "a") == digest("# c\n- tag: z\n", "a") != digest("", "c")


def test_a_long_edit_is_cut_and_other_files_are_counted_in_lines():
    before, after = ("".join(f"k{n}: {value}\n" for n in range(20)) for value in (1, 2))
    assert preview("v.yaml", before, after)[-2:] == ["`v.yaml:7` `k6`: `1` → `2`", "and 13 more changes"]
    assert preview("t.tpl", "a\nb\nc\n", "a\n") == ["`t.tpl:2`: 2 lines removed"]


def test_a_part_of_a_value_that_the_answer_shows_is_shown_under_any_key():
    edit = Edit(OneFile("v.yaml", "build: 1.4.l\npass: web\n"), {"v.yaml": "build: 1.4.0\npass: shop\n"})
    assert in_words(edited_lines(edit, [("shop/web:1.4.l", "shop/web:1.4.0")]), Redactor()) == [
        "`v.yaml:1` `build`: `1.4.l` → `1.4.0`",
        "`v.yaml:2` `pass`: a hidden value changes",
    ]
