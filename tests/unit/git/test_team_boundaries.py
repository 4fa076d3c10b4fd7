"""Which repositories a project permits, and what Git shows a reader who may not see a child app."""

import pytest

from diagnostics.analysis.hidden_apps import named_apps, without_apps
from diagnostics.fixes.plan import branch_name
from diagnostics.fixes.steps.pull_requests import ProposedEdit
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Outcome, Read, Reading, Topic
from diagnostics.sources.tracing.common.source_repos import is_permitted
from tests.support.recordings import recorded

SHOP = "https://git.example.com/shop/apps.git"


@pytest.mark.parametrize(
    ("patterns", "repository", "permitted"),
    [
        (["*"], SHOP, True),
        ([], SHOP, False),
        (["https://git.example.com/Shop/Apps"], SHOP, True),
        (["https://git.example.com/shop/*"], SHOP, True),
        (["https://git.example.com/*"], SHOP, False),
        (["https://git.example.com/**"], SHOP, True),
        (["https://git.example.com/{shop,search}/app?"], SHOP, True),
        (["https://git.example.com/shop/app"], SHOP, False),
        (["git@git.example.com:shop/*"], "ssh://git@git.example.com/shop/apps.git", True),
        (["git@git.example.com:shop/*"], SHOP, False),
        (["*", "!https://git.example.com/shop/*"], SHOP, False),
        (["!https://git.example.com/billing/*"], SHOP, True),
        (["*a" * 500], "a" * 499, False),
    ],
)
def test_source_repos_match_as_in_argo_cd(patterns, repository, permitted):
    assert is_permitted(patterns, repository) is permitted


@pytest.mark.parametrize(
    ("found", "is_shown"),
    [
        ({"origin": {"file": "apps/NAME.yaml"}}, False),
        ({"origin": {"file": "values.yaml", "key": "elements[NAME].tag"}}, False),
        ({"preview": {"lines": ["`values.yaml:3` `apps.NAME.tag`: `1` → `2`"]}}, False),
        ({"refused": "A later commit has changed `apps/NAME.yaml` since."}, False),
        ({"origin": {"file": "values.yaml", "key": "tag"}}, True),
    ],
)
def test_a_parents_files_name_no_child_that_is_hidden(found, is_shown):
    snapshot = recorded("child_app_is_the_one_that_fails")
    child = min(named_apps(snapshot))
    reading = Reading(read=Read(topic=Topic.REVERT), outcome=Outcome.FOUND, data=_named(found, child[1]))
    shown = without_apps(snapshot.but(readings=(*snapshot.readings, reading)), {child}).readings[-1]
    assert (shown == reading) is is_shown
    assert child[1] not in shown.model_dump_json()


def _named(value, name):
    if isinstance(value, dict):
        return {key: _named(item, name) for key, item in value.items()}
    return [_named(item, name) for item in value] if isinstance(value, list) else value.replace("NAME", name)


def test_an_app_that_tracks_one_of_the_bots_branches_gets_another():
    app = AppId(instance="default", namespace="argocd", name="web")
    edit = ProposedEdit(read=Read(topic=Topic.REVERT), repository=SHOP, base="main", digest="d1")
    tracked = branch_name(app, edit)
    assert not tracked.startswith(branch_name(app, edit.but(base=tracked)))
