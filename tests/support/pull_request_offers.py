"""Recorded apps, as they would have been read with their repository listed for pull requests."""

from diagnostics.engine import explain
from diagnostics.model.snapshot import THROUGH_GIT
from diagnostics.views.facts import Facts
from tests.lab.layout import GIT_URL
from tests.support.recordings import Edit

TYPO = "image_tag_typo"
REPOSITORY = f"{GIT_URL}/shop/deploy"
NO_OTHERS = {"apps": [], "total": 0, "unchecked": 0}


def git_answers(
    *,
    pull_requests=True,
    repository=REPOSITORY,
    refused="",
    confirmed=True,
    suspected=False,
    shared=NO_OTHERS,
    **outcomes,
):
    """An edit of a recording. `revert="pending"` gives the reads of that topic another outcome."""
    commit = {"repository": REPOSITORY, "revision": "c" * 40, "subject": "Release 1.4.1", "author": "Checkout Team"}
    preview = {
        "repository": repository,
        "branch": "main",
        "files": ["web.yaml"],
        "digest": "d1",
        "check": "It renders.",
    }
    preview["lines"] = ["`web.yaml:5` `image.tag`: `1.4.l` → `1.4.0`"]
    planned = {"refused": refused} if refused else {"preview": preview}
    data = {"guilty-commit": {"commit": commit, "confirmed": confirmed, "suspected": suspected}}
    data |= {"shared-files": shared, "revert": planned, "patch": planned}

    def answer(edit):
        edit.body["git"] = [{"url": f"{GIT_URL}/", "kind": "gitea", "pull_requests": pull_requests}]
        while reads := _git_reads(edit.snapshot()):
            for read in reads:
                outcome = outcomes.get(read.topic.name.lower(), "found")
                found = {"data": data.get(read.topic)} if outcome == "found" else {"detail": "No answer came."}
                edit.body["readings"].append({"read": read.model_dump(mode="json"), "outcome": outcome} | found)

    return answer


def with_git(scenario, **answers):
    git_answers(**answers)(edit := Edit(scenario))
    return edit


def _git_reads(snapshot):
    explain(facts := Facts(snapshot))
    return [read for read in facts.wanted if read.topic in THROUGH_GIT]
