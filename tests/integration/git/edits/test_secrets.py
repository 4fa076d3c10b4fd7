"""Secrets as people commit them, and odd names, on their way through a blame and a preview."""

import json

import pytest

from diagnostics.model.snapshot import ObjectField, Read, Topic
from diagnostics.sources.tracing.reads import GIT_FETCHERS
from tests.support.git.planned_edits import CHART, DEPLOYMENT, IMAGE, WEB, manifest

OLD, NEW = "Tr0ub4dorOld99", "c0rrectHorse42"
PROBE = "probe: {port: 81}\n"
VALUES = PROBE + "image:\n  tag: 1.4.0\n"
READS_ALL = {"chart/templates/all.yaml": manifest("Secret", "all", "stringData: {a: {{ toJson .Values | quote }} }\n")}
KUSTOMIZATION = "resources: [web.yaml]\nsecretGenerator:\n- name: db\n  "
COMMITTED = {
    "values": {"chart/values.yaml": VALUES + "db:\n  password: SECRET\n"},
    "flow map": {"chart/values.yaml": PROBE + "image: {tag: 1.4.0, pullPassword: SECRET}\n"},
    "address": {"chart/values.yaml": VALUES + "database: postgres://shop:SECRET@db/shop\n"},
    "block": {"chart/values.yaml": VALUES + "tls:\n  privateKey: |\n    password = SECRET\n    more\n"},
    "env": {"k/web.yaml": DEPLOYMENT + "          env:\n            - {name: DB_PASSWORD, value: SECRET}\n"},
    "manifest": {"k/web.yaml": f"{DEPLOYMENT}---\n" + manifest("Secret", "db", "stringData:\n  db: SECRET\n")},
    "literal": {"k/web.yaml": DEPLOYMENT, "k/kustomization.yaml": KUSTOMIZATION + "literals: [DB_PASSWORD=SECRET]\n"},
    "env file": {
        "k/web.yaml": DEPLOYMENT,
        "k/kustomization.yaml": KUSTOMIZATION + "envs: [.env]\n",
        "k/.env": "DB_PASSWORD=SECRET\n",
    },
}


def traced(shop, good, bad, subject="Change"):
    """All that a snapshot would hold of that commit, and its preview."""
    before, after = shop.commit(good), shop.served.commit(bad, subject)
    shop.argocd.add("web", shop.source(next(iter(good)).partition("/")[0]))
    suspects = (ObjectField(object=WEB, path=IMAGE.text),)
    read = Read(topic=Topic.GUILTY_COMMIT, before=(before,), after=(after,), suspects=suspects)
    blame = GIT_FETCHERS.methods[read.topic](shop.argocd.traced("web"), read)
    assert blame["commit"]["revision"] == after
    preview = shop.preview(shop.revert_read(after, IMAGE))
    return json.dumps([blame, preview], ensure_ascii=False).encode().decode(), preview


@pytest.mark.parametrize("place", COMMITTED)
def test_a_rotated_secret_is_never_shown_and_the_preview_says_that_it_comes_back(shop, place):
    files = COMMITTED[place]
    files = CHART | READS_ALL | files if "chart/values.yaml" in files else files
    good = {path: text.replace("SECRET", OLD) for path, text in files.items()}
    bad = {path: text.replace("SECRET", NEW).replace("1.4.0", "1.4.l") for path, text in files.items()}
    kept, preview = traced(shop, good, bad, f"Release, and switch to {NEW}")
    assert OLD not in kept and NEW not in kept
    assert "If that commit took out a secret, this puts it back." in preview["warnings"][-1]


@pytest.mark.parametrize(
    "removed", [{"k/web.yaml": f"{DEPLOYMENT}# login: {OLD}\n"}, {"k/db.yaml": manifest("Secret", "db", f"# {OLD}\n")}]
)
def test_a_comment_or_a_file_that_comes_back_is_warned_of(shop, removed):
    bad = dict.fromkeys(removed) | {"k/web.yaml": DEPLOYMENT.replace("1.4.0", "1.4.l")}
    kept, preview = traced(shop, {"k/web.yaml": DEPLOYMENT} | removed, bad)
    assert OLD not in kept
    assert "this puts it back" in preview["warnings"][-1]


@pytest.mark.parametrize("name", ["-rf `x` <!channel> #12 é", "two\nlines", "caf\udce9"])
def test_an_odd_file_name_stays_text(shop, name):
    file = f"k/{name}.yaml"
    _, preview = traced(shop, {file: DEPLOYMENT}, {file: DEPLOYMENT.replace("1.4.0", "1.4.l")}, "--all `@team`\x1b[2J")
    [line] = preview["lines"]
    assert line.count("`") == 8 and line.isprintable()
    assert preview["warnings"] == []
