"""Who made a revision, and why."""

import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from diagnostics.snapshot import Read, Topic
from diagnostics.views.doc import Doc
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of
from diagnostics.words import code, is_commit

_REPOSITORY = re.compile(
    r"(?:(?P<scheme>https?)://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/"
    r"|(?:ssh://)?(?:[^/]*@)?(?P<ssh>[\w.-]+)(?::\d+/|:|/)(?!/))(?P<path>.+?)(?:/?\.git)?/?"
)


@dataclass(frozen=True)
class Commit:
    subject: str
    author: str
    date: datetime | None

    def __str__(self) -> str:
        return f"{code(self.subject, 100)} by {code(self.author, 60)}"


def commit_of(facts: Facts, holder: Doc, source: int | None = None) -> Commit | None:
    """Of this or the first Git source of a history entry, sync result or sync status. A chart has no commit."""
    revisions = revisions_of(holder)
    index = next((i for i, revision in enumerate(revisions) if is_commit(revision) and source in (None, i)), None)
    if index is None:
        return None
    # Sources can be reordered between deploys, so Argo CD needs to know which deploy the index belongs to.
    history_id = holder.number("id") if len(revisions) > 1 and holder["deployedAt"] else None
    found = facts.doc(Read(topic=Topic.COMMIT, revision=revisions[index], source_index=index, history_id=history_id))
    if not found:
        return None
    return Commit(found.text("message").partition("\n")[0], found.text("author"), found.time("date"))


def commit_link(repository: str, revision: str) -> str:
    """The commit's page, where GitHub, GitLab, Gitea, Bitbucket or Azure DevOps would have it."""
    found = _REPOSITORY.fullmatch(repository)
    if not found or not is_commit(revision):
        return ""
    host, path = found["web"] or found["ssh"], found["path"]
    if host == "ssh.dev.azure.com" and path.count("/") == 3:
        host, path = "dev.azure.com", "{1}/{2}/_git/{3}".format(*path.split("/"))
    host = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}.get(host, host)
    page = "commits" if "bitbucket" in host else "commit"
    if page == "commits" and host != "bitbucket.org" and path.removeprefix("scm/").count("/") == 1:
        path = "projects/{}/repos/{}".format(*path.removeprefix("scm/").split("/"))
    return f"{found['scheme'] or 'https'}://{host}/{quote(path, safe='/~%')}/{page}/{revision}"
