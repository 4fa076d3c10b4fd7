"""Every cause is declared once, with its manual text and its scenarios."""

import ast
import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from bot.cli import main
from bot.render.block_kit.mrkdwn import link
from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.linking import UNEXPLAINED
from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.rules import CAUSES
from tests.interface.surface import source_files
from tests.lab.layout import PROJECT
from tests.lab.scenarios import SCENARIOS

# The lab has one way to each of these. The named test reaches it a second way.
SECOND_WAY_ELSEWHERE = {
    "app-too-large": "test_manifests_too_large_to_pass_between_argo_cd_s_parts",
    "argocd-unhealthy": "test_a_repo_server_that_is_down",
    "deploy-in-progress": "test_a_normal_sync_is_in_progress_until_it_is_late",
    "stale-revision": "test_a_push_that_argo_cd_has_not_seen",
}
KNOWN = CAUSES.keys() - {UNEXPLAINED}


@pytest.mark.parametrize("kind", CAUSES.values(), ids=list(CAUSES))
def test_a_cause_has_its_manual_text(kind):
    for text in (kind.meaning, kind.in_argo_cd, kind.in_kubectl):
        assert re.fullmatch(r"\S.{8,}\.", text)
        assert text.count("`") % 2 == 0
    assert link(kind.reference, "Read more")


def test_each_cause_is_reached_in_two_ways():
    ways = Counter(case.cause for case in SCENARIOS.values())
    assert {cause for cause in KNOWN if ways[cause] + (cause in SECOND_WAY_ELSEWHERE) < 2} == set()
    tests = "".join(file.read_text() for file in PROJECT.glob("tests/**/test_*.py"))
    assert [name for name in SECOND_WAY_ELSEWHERE.values() if f"def {name}(" not in tests] == []


def test_each_cause_has_a_look_alike():
    assert {cause for case in SCENARIOS.values() for cause in case.unlike} == KNOWN


def test_the_source_spells_each_id_once():
    """All else uses the declaration, so that no list of ids can fall behind."""
    trees = [ast.parse(file.read_text()) for file in source_files()]
    texts = Counter(node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    assert {cause: texts[cause] for cause in CAUSES if texts[cause] != 1} == {}
    rules = "".join(file.read_text() for file in PROJECT.glob("diagnostics/rules/**/*.py"))
    assert re.findall(r'\bid="[^"]*"', rules) == []


def test_every_trait_and_stage_is_in_use():
    assert {trait for kind in CAUSES.values() for trait in kind.traits} == set(Trait)
    assert {kind.stage for kind in CAUSES.values()} == set(Stage) - {Stage.CHILD_APP}


def test_an_id_cannot_be_declared_twice():
    with pytest.raises(ValueError, match="crash-loop"):
        replace(CAUSES["crash-loop"], meaning="Another.")


def test_a_cause_that_a_newer_release_has_stored_has_no_trait():
    assert not has_trait(Cause(id="not-known-yet", summary="", advice=""), Trait.ROLLBACK_HELPS)


def test_the_command_lists_every_cause(capsys):
    assert main(["causes"]) == 0
    assert set(re.findall(r"^  `([a-z-]+)`: \S", capsys.readouterr().out, re.MULTILINE)) == CAUSES.keys()
    assert main(["causes", "--json"]) == 0
    assert sorted(each["id"] for each in json.loads(capsys.readouterr().out)) == sorted(CAUSES)


def test_the_command_explains_one_cause(capsys):
    assert main(["causes", "oom-killed"]) == 0
    assert "`OOMKilled`" in capsys.readouterr().out
    assert main(["causes", "oom-killed", "--json"]) == 0
    entry = json.loads(capsys.readouterr().out)
    assert (entry["family"], entry["stage"], entry["outage"]) == ("Pods", "container", False)
    assert "rollback-helps" in entry["traits"]
    assert entry.keys() >= {"meaning", "inArgoCd", "inKubectl", "reference"}


@pytest.mark.parametrize(
    ("typed", "hint"),
    [("crashloop", "`crash-loop`"), ("ImagePullBackOff", "`image-pull-auth`"), ("zzz", "lists them"), ("", "lists")],
)
def test_an_unknown_id_gets_a_hint(capsys, typed, hint):
    assert main(["causes", typed]) == 2
    assert hint in capsys.readouterr().err
