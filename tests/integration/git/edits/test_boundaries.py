"""What a team may have the bot read, and what it is told when Git fails."""

import pytest

from diagnostics.errors import DeniedError, RefusedError, SourceError
from diagnostics.model.snapshot import ObjectField, Read, Topic
from diagnostics.sources.tracing.reads import GIT_FETCHERS
from tests.integration.git.edits.test_settings import HEAD, PATH, spec, tracked, under_a_parent
from tests.support.git.planned_edits import DEPLOYMENT, IMAGE, PORT, WEB, patch_read


def perform(shop, read):
    return GIT_FETCHERS.methods[read.topic](shop.argocd.traced("web"), read)


def test_a_repository_that_the_project_does_not_permit_is_not_contacted(shop, server):
    good, bad = shop.commit({"web/web.yaml": DEPLOYMENT}), shop.swap("web/web.yaml", "1.4.0", "1.4.l")
    shop.argocd.add("web", shop.source("web"))
    shop.argocd.source_repos = [f"{server.url}/shop/own-*"]
    suspects = (ObjectField(object=WEB, path=IMAGE.text),)
    for read in (
        Read(topic=Topic.GUILTY_COMMIT, before=(good,), after=(bad,), suspects=suspects),
        Read(topic=Topic.BREAKING_COMMIT, before=(good,), after=("main",)),
        Read(topic=Topic.ORIGIN, after=(bad,), suspects=suspects),
        patch_read(PORT).but(topic=Topic.PATCH_PLACES, after=(bad,)),
        patch_read(PORT),
        shop.revert_read(bad, IMAGE),
    ):
        with pytest.raises(DeniedError, match="project does not permit"):
            perform(shop, read)
    assert server.requests == []


@pytest.fixture
def declared(shop):
    shop.commit({"apps/web.yaml": HEAD.format("Application", "web") + spec(shop, "web/v1")})
    read = shop.revert_read(shop.swap("apps/web.yaml", "web/v1", "web/v2"), PATH, of_settings=True)
    under_a_parent(shop)
    return read


def test_a_parent_is_bound_by_its_project_too(shop, server, declared):
    shop.argocd.source_repos = []
    with pytest.raises(DeniedError, match="the repository that declares this app"):
        perform(shop, declared)
    assert server.requests == []


def test_a_mark_that_names_another_apps_parent_reads_nothing(shop, server, declared):
    shop.argocd.add("search", shop.source("web/v2"), metadata=tracked("Application", "web"))
    assert "I find no branch" in shop.preview(declared, "search")
    assert server.requests == []


@pytest.mark.parametrize(
    ("status", "words"), [(401, "may not read the repository"), (404, "or it is gone"), (503, r"is failing \(HTTP 503")]
)
def test_why_a_parents_repository_fails_is_said_without_its_name(shop, server, declared, status, words):
    server.answer = lambda path: (status, b"", {})
    with pytest.raises(SourceError, match=words) as error:
        perform(shop, declared)
    assert "apps.git" not in str(error.value)


def test_an_error_of_the_parents_render_is_not_quoted(shop, declared, monkeypatch):
    tip, render = shop.commit({"README.md": "Shop\n"}), shop.argocd.render

    def failing(name, revisions):
        if revisions == [tip]:
            raise RefusedError("The plugin failed in apps/billing.yaml.", message="apps/billing.yaml")
        return render(name, revisions)

    monkeypatch.setattr(shop.argocd, "render", failing)
    with pytest.raises(SourceError) as error:
        shop.checked(declared)
    assert "billing" not in str(error.value)
