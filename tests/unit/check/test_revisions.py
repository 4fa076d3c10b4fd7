"""Which source takes a revision, and what counts as the app without it."""

import pytest

from diagnostics.checks.common.revisions import base_revisions, possible_revisions
from diagnostics.errors import InputError
from diagnostics.model.check import CheckQuery
from diagnostics.views.application import Application

NEW, HEAD, DEPLOYED = "a" * 40, "b" * 40, "c" * 40
SHOP = {"repoURL": "https://git.example/team/shop.git", "targetRevision": "main", "path": "k8s"}
VALUES = {"repoURL": "git@git.example:team/shop", "targetRevision": "main", "ref": "values"}
PINNED = SHOP | {"targetRevision": "v1.4.0"}
OTHER = SHOP | {"repoURL": "https://git.example/team/other"}
CHART = {"repoURL": "https://charts.example", "chart": "web", "targetRevision": "2.0.0"}


def application(*sources, history=()):
    revisions = [each["targetRevision"] if each.get("chart") else HEAD for each in sources]
    status = {"sync": {"revisions": revisions}, "history": [{"revisions": [each]} for each in history]}
    return Application({"metadata": {"name": "shop"}, "spec": {"sources": list(sources)}, "status": status})


@pytest.mark.parametrize(
    ("sources", "revision", "repository", "expected"),
    [
        ([CHART, VALUES], NEW, "", [("2.0.0", NEW)]),
        ([CHART, VALUES], "2.1.0", "", [("2.1.0", HEAD)]),
        ([CHART, VALUES], "2.1.0", SHOP["repoURL"], [("2.0.0", "2.1.0")]),
        ([SHOP, VALUES], "topic", "", [("topic", "topic")]),
        ([SHOP, PINNED], NEW, "", [(NEW, HEAD)]),
        ([PINNED], NEW, "", [(NEW,)]),
        ([SHOP, OTHER], NEW, "", [(NEW, HEAD), (HEAD, NEW)]),
        ([SHOP, OTHER], "topic", "ssh://git@git.example/Team/other.git", [(HEAD, "topic")]),
    ],
)
def test_the_sources_that_take_a_revision(sources, revision, repository, expected):
    assert possible_revisions(application(*sources), CheckQuery(revision=revision, repository=repository)) == expected


@pytest.mark.parametrize("revision", ["", "-x", "a b", "main..topic", "a" * 300, "HEAD~1", "a&b=c"])
def test_what_is_no_revision_is_refused(revision):
    with pytest.raises(InputError, match="is not a revision"):
        possible_revisions(application(SHOP), CheckQuery(revision=revision))


def test_a_repository_that_the_app_does_not_use_is_refused():
    with pytest.raises(InputError, match="has no source in"):
        possible_revisions(application(SHOP), CheckQuery(revision=NEW, repository=OTHER["repoURL"]))


@pytest.mark.parametrize(
    ("checked", "history", "base"),
    [
        (NEW, [DEPLOYED], (HEAD,)),
        (HEAD, [DEPLOYED], (DEPLOYED,)),
        (HEAD[:7], [DEPLOYED], (DEPLOYED,)),
        ("main", [DEPLOYED], (DEPLOYED,)),
        (HEAD, [], ()),
    ],
)
def test_the_base_is_the_target_or_else_the_last_deploy(checked, history, base):
    assert base_revisions(application(SHOP, history=history), (checked,)) == base
