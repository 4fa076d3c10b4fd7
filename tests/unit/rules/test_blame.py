"""Which deploy is blamed for a fault, and which is not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.render import as_json
from diagnostics.engine import diagnose
from diagnostics.views.commit import commit_link, compare_link
from tests.support.recordings import NAMES, Edit, recorded

SHA = "a1" * 20


def test_the_deploy_that_changed_the_field_is_blamed_and_not_the_last():
    diagnosis = diagnose(snapshot := recorded("harmless_commit_follows_the_harmful_one"))
    first, harmful, last = (each["revision"][:7] for each in snapshot.application["status"]["history"])
    assert f"`{first}..{harmful}`" in diagnosis.causes[0].change.summary
    assert f"`{harmful}..{last}`" in diagnosis.last_deploy


@pytest.mark.parametrize("name", ["config_deleted_and_the_last_commit_is_innocent", "hand_edit_breaks_the_pods"])
def test_a_deploy_that_changed_something_else_is_not_blamed(name):
    assert [cause.change for cause in diagnose(recorded(name)).causes if cause.change] == []


def test_a_raised_limit_does_not_explain_a_lack_of_memory():
    edit = Edit("harmless_commit_follows_the_harmful_one")
    for reading in edit.readings("change"):
        for change in reading["data"]["objects"][0].get("changes", []):
            change["live"] = "0.1Gi"
    assert edit.first().change is None


def test_a_deploy_after_which_the_app_was_healthy_is_not_blamed():
    edit = Edit("image_tag_typo").later(seconds=60)
    event = {"message": "Updated health status: Progressing -> Healthy", "lastTimestamp": edit.ago(30)}
    edit.readings("app-events")[0]["data"].append(event)
    assert edit.first().change is None


def test_a_healthy_rollout_clears_no_deploy_of_a_fault_that_argo_cd_does_not_see():
    edit = Edit("selector_is_misspelt").later(seconds=60)
    event = {"message": "Updated health status: Progressing -> Healthy", "lastTimestamp": edit.ago(30)}
    edit.readings("app-events")[0]["data"].append(event)
    assert [value.path for value in edit.first().change.values] == ["spec.selector.app"]


@pytest.mark.parametrize(("name", "is_blamed"), [("flags", True), ("unused", False)])
def test_a_healthy_spell_clears_no_deploy_that_pruned_what_new_pods_miss(name, is_blamed):
    edit = Edit("config_deleted_and_the_last_commit_is_innocent")
    event = {"message": "Updated health status: Progressing -> Healthy", "lastTimestamp": edit.ago(30)}
    edit.readings("app-events")[0]["data"].append(event)
    pruned = {"kind": "ConfigMap", "namespace": edit.first().needs[0].namespace, "name": name}
    edit.status["operationState"]["syncResult"]["resources"].append(pruned | {"status": "Pruned"})
    edit.readings("change")[0]["data"]["objects"].append(pruned | {"action": "prune"})
    change = edit.first().change
    assert "removed `ConfigMap/flags`" in change.summary if is_blamed else change is None


def test_a_deploy_long_before_the_trouble_began_is_not_blamed():
    edit = Edit("image_tag_typo").later(days=2)
    assert edit.first().change
    edit.status["health"]["lastTransitionTime"] = edit.ago(60)
    assert edit.first().change is None


def test_one_with_other_settings_is_only_probable_since_argo_cd_renders_it_with_today_s():
    edit = Edit("image_tag_typo")
    edit.status["history"][0]["source"]["helm"] = {"releaseName": "old"}
    assert edit.first().change.summary.startswith("It probably came with the deploy of")
    summary = edit.lose("change").first().change.summary
    assert "a change to the Application itself" in summary
    assert "removed `helm.releaseName`. That deploy also brought `" in summary


@pytest.mark.parametrize("name", NAMES)
def test_no_answer_names_an_author_or_advises_reverting_commits(name):
    answer = as_json.diagnosis(diagnose(recorded(name)))
    assert [words for words in ("Example Author", "git revert") if words in answer] == []


@pytest.mark.parametrize(
    ("repository", "page"),
    [
        ("https://github.com/shop/web.git", "https://github.com/shop/web/compare/{}...release/1"),
        ("git@gitlab.example:shop/team/web.git", "https://gitlab.example/shop/team/web/-/compare/{}...release/1"),
        ("https://bitbucket.org/shop/web/", "https://bitbucket.org/shop/web/branches/compare/release/1%0D{}"),
        (
            "https://bitbucket.example/scm/shop/web.git",
            "https://bitbucket.example/projects/shop/repos/web/compare/commits?sourceBranch=release/1&targetBranch={}",
        ),
        (
            "git@ssh.dev.azure.com:v3/org/shop/web",
            "https://dev.azure.com/org/shop/_git/web/branchCompare?baseVersion=GC{}&targetVersion=GBrelease/1",
        ),
    ],
)
def test_compare_links(repository, page):
    assert compare_link(repository, SHA, "release/1") == page.format(SHA)


@pytest.mark.parametrize(
    ("repository", "page"),
    [
        ("https://github.com/shop/web.git", "https://github.com/shop/web/commit"),
        ("git@gitlab.example:shop/team/web.git", "https://gitlab.example/shop/team/web/commit"),
        ("ssh://git@git.example:2222/shop/web", "https://git.example/shop/web/commit"),
        ("https://[hidden]@bitbucket.org/shop/web/", "https://bitbucket.org/shop/web/commits"),
        ("https://bitbucket.example/scm/shop/web.git", "https://bitbucket.example/projects/shop/repos/web/commits"),
        ("git@ssh.dev.azure.com:v3/org/shop/web", "https://dev.azure.com/org/shop/_git/web/commit"),
        ("https://git.example/a|b><!channel>", "https://git.example/a%7Cb%3E%3C%21channel%3E/commit"),
    ],
)
def test_commit_links(repository, page):
    assert commit_link(repository, SHA) == f"{page}/{SHA}"


@given(st.sampled_from(["", "https://", "git@", "javascript:", "file://"]), st.text(max_size=40))
def test_a_link_is_a_web_address_or_nothing(start, rest):
    for link in (commit_link(start + rest, SHA), compare_link(start + rest, SHA, rest)):
        assert not link or (link.startswith(("https://", "http://")) and not set(link) & set("<>| \n"))
