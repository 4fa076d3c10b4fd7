"""Who made a revision and why, and its pages on the Git host."""

import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from diagnostics.model.doc import Doc
from diagnostics.model.git import HostKind
from diagnostics.model.snapshot import Read, Topic
from diagnostics.text.words import code, is_commit, short
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revisions_of

_REPOSITORY = re.compile(
    r"(?:(?P<scheme>https?)://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/"
    r"|(?:ssh://)?(?:[^/]*@)?(?P<ssh>[\w.-]+)(?::\d+/|:|/)(?!/))(?P<path>.+?)(?:/?\.git)?/?"
)
_PUBLIC_HOSTS = {
    "github.com": HostKind.GITHUB,
    "gitlab.com": HostKind.GITLAB,
    "gitea.com": HostKind.GITEA,
    "codeberg.org": HostKind.GITEA,
}
_FILE_PAGES = {HostKind.GITHUB: "blob", HostKind.GITLAB: "-/blob", HostKind.GITEA: "src/commit"}
_PULL_REQUEST_PAGES = {HostKind.GITHUB: "pull", HostKind.GITLAB: "-/merge_requests", HostKind.GITEA: "pulls"}


@dataclass(frozen=True)
class Commit:
    """A Git commit's metadata, from Argo CD."""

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


def commits_of(facts: Facts, holder: Doc) -> str:
    """The commit of each Git source, with its revision where there are several."""
    revisions = revisions_of(holder)
    firsts = [revisions.index(revision) for revision in dict.fromkeys(revisions) if is_commit(revision)]
    commits = {short(revisions[index]): commit for index in firsts if (commit := commit_of(facts, holder, index))}
    several = len(set(revisions)) > 1
    return "; ".join(
        f"{code(revision)} is {commit}" if several else str(commit) for revision, commit in commits.items()
    )


def commit_link(repository: str, revision: str, kind: HostKind = HostKind.PLAIN) -> str:
    """The commit's page, where GitHub, GitLab, Gitea, Bitbucket or Azure DevOps would have it."""
    host, home = _web_page(repository)
    page = "-/commit" if kind is HostKind.GITLAB else "commits" if "bitbucket" in host else "commit"
    return f"{home}/{page}/{revision}" if home and is_commit(revision) else ""


def file_link(repository: str, revision: str, path: str, line: int = 0, kind: HostKind = HostKind.PLAIN) -> str:
    """The page of a file at a commit. Hosts differ too much for a guess, so it is empty for one of no known kind."""
    host, home = _web_page(repository)
    if not home or not is_commit(revision) or {"", ".", ".."} & set(path.split("/")):
        return ""
    file = quote(path, errors="surrogateescape")
    if pages := _FILE_PAGES.get(_known_kind(host, kind)):
        page, mark = f"{pages}/{revision}/{file}", f"#L{line}"
    elif host == "bitbucket.org":
        page, mark = f"src/{revision}/{file}", f"#lines-{line}"
    elif "bitbucket" in host and f"{host}/projects/" in home:
        page, mark = f"browse/{file}?at={revision}", f"#{line}"
    elif "/_git/" in home:
        mark = f"&line={line}&lineEnd={line + 1}&lineStartColumn=1&lineEndColumn=1"
        return f"{home}?path=/{file}&version=GC{revision}{mark if line else ''}"
    else:
        return ""
    return f"{home}/{page}{mark if line else ''}"


def pull_request_link(repository: str, number: int, kind: HostKind = HostKind.PLAIN) -> str:
    """Empty for a host of no known kind."""
    host, home = _web_page(repository)
    pages = _PULL_REQUEST_PAGES.get(_known_kind(host, kind))
    return f"{home}/{pages}/{number}" if home and pages else ""


def compare_link(repository: str, commit: str, later: str) -> str:
    """The page on those hosts that lists what came after a commit, up to another one or to a branch."""
    host, home = _web_page(repository)
    if not home or not is_commit(commit) or not later:
        return ""
    end = quote(later, safe="/")
    if host == "bitbucket.org":
        return f"{home}/branches/compare/{end}%0D{commit}"
    if "bitbucket" in host:
        return f"{home}/compare/commits?sourceBranch={end}&targetBranch={commit}"
    if "/_git/" in home:
        return f"{home}/branchCompare?baseVersion=GC{commit}&targetVersion={'GC' if is_commit(later) else 'GB'}{end}"
    return f"{home}/{'-/' if 'gitlab' in host else ''}compare/{commit}...{end}"


def _known_kind(host: str, stated: HostKind) -> HostKind:
    return _PUBLIC_HOSTS.get(host, stated) if stated is HostKind.PLAIN else stated


def _web_page(repository: str) -> tuple[str, str]:
    """Its host and its address. Both are empty for what is no Git address."""
    if not (found := _REPOSITORY.fullmatch(repository)):
        return "", ""
    host, path = found["web"] or found["ssh"], found["path"]
    if host == "ssh.dev.azure.com" and path.count("/") == 3:
        host, path = "dev.azure.com", "{1}/{2}/_git/{3}".format(*path.split("/"))
    host = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}.get(host, host)
    if "bitbucket" in host and host != "bitbucket.org" and path.removeprefix("scm/").count("/") == 1:
        path = "projects/{}/repos/{}".format(*path.removeprefix("scm/").split("/"))
    return host, f"{found['scheme'] or 'https'}://{host}/{quote(path, safe='/~%')}"
