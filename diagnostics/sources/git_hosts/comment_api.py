"""The requests behind a check's comment and commit status, for each kind of host."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError
from diagnostics.model.doc import Doc
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git_hosts.addresses import HOST_NAMES, api_root, repository_path
from diagnostics.sources.git_hosts.failures import CallPurpose, message_of
from diagnostics.sources.git_hosts.gitea import GiteaRepository
from diagnostics.sources.git_hosts.github import GitHubRepository
from diagnostics.sources.git_hosts.github_app import GitHubApp
from diagnostics.sources.git_hosts.gitlab import GitLabRepository, without_quick_actions
from diagnostics.sources.git_hosts.repository import Scopes
from diagnostics.sources.git_hosts.rest import Query, RestClient
from diagnostics.text.words import code, is_commit
from diagnostics.views.commit import pull_request_link

StatusState = Literal["success", "failure", "error"]


@dataclass(frozen=True)
class CommitStatus:
    """A line among a commit's checks."""

    context: str
    """Its name. A later status of the same name replaces it."""
    state: StatusState
    description: str
    link: str = ""


@dataclass(frozen=True)
class HostCommit:
    """A commit as its host's API gives it."""

    id: str
    parents: tuple[str, ...]


@dataclass(frozen=True)
class PullRequestHead:
    """A pull request, and the commit that it is at."""

    number: int
    commit: str
    base_branch: str
    link: str


@dataclass(frozen=True)
class HostComment:
    """A comment on a pull request. Its text is not redacted."""

    id: int
    author: str
    text: str
    link: str


class CommentApi(ABC):
    """One repository. The requests here are those that GitHub and Gitea share."""

    scopes: ClassVar[Scopes]
    needs_to_comment: ClassVar[str]
    needs_to_set_status: ClassVar[str]
    needs_to_know_user: ClassVar[str]
    _page: ClassVar[Query] = {"per_page": 100}
    _open_and_recent: ClassVar[Query]
    _pulls_name: ClassVar[str] = "pulls"
    _anchor: ClassVar[str] = "issuecomment-"
    _author: ClassVar[str] = "user.login"

    def __init__(self, host: ListedHost, address: str) -> None:
        self._host = host
        self._address = address
        self._path = repository_path(host, address)
        self._pulls = f"{self._path}/{self._pulls_name}"
        self._rest = RestClient(host, api_root(host, address), self._token)
        self._reading = CallPurpose("read the commit", self.scopes.read)
        self._listing = CallPurpose("read the pull request", self.scopes.read_pull_requests)
        self._reading_comments = CallPurpose("read the pull request's comments", self.needs_to_comment)
        self._commenting = CallPurpose("comment on the pull request", self.needs_to_comment)
        self._setting_status = CallPurpose("set the commit's status", self.needs_to_set_status)
        self._identifying = CallPurpose("find out which comments are mine", self.needs_to_know_user)

    def commit(self, revision: str, deadline: Deadline) -> HostCommit:
        """The one that a commit id, a branch or a tag names now."""
        try:
            found = self._commit(revision, deadline)
        except AbsentError as error:
            raise AbsentError(
                f"{HOST_NAMES[self._host.prefix.kind]} has no {code(revision)} in {code(self._address)}, "
                "or hides the repository from me.",
                f"Push it first. My token needs {self.scopes.read}.",
            ) from error
        if not is_commit(found.id):
            raise self._rest.failures.not_its_api()
        return found

    def is_on_branch(self, commit: str, branch: str, deadline: Deadline) -> bool:
        path = f"{self._path}/compare/{quote(branch)}...{commit}"
        return bool(self._rest.get(path, self._reading, deadline).body.get("total_commits") == 0)

    def pull_request(self, number: int, deadline: Deadline) -> PullRequestHead:
        return self._head(self._pull_request(number, deadline))

    def open_pull_requests(self, deadline: Deadline) -> Iterator[PullRequestHead]:
        """Those that changed last, first."""
        query = {**self._open_and_recent, **self._page}
        return map(self._head, self._rest.pages(self._pulls, query, self._listing, deadline))

    def commits_of(self, number: int, deadline: Deadline) -> Iterator[str]:
        found = self._rest.pages(f"{self._pulls}/{number:d}/commits", self._page, self._listing, deadline)
        return (each.text("sha") or each.text("id") for each in found)

    def own_user(self, deadline: Deadline) -> str:
        """As `HostComment.author` has it."""
        if not (name := self._own_user(deadline)):
            raise self._rest.failures.not_its_api()
        return name

    def comments(self, number: int, deadline: Deadline) -> list[HostComment]:
        found = self._rest.pages(self._comments(number), self._page, self._reading_comments, deadline)
        return [self._comment(number, each) for each in found]

    def add_comment(self, number: int, text: str, deadline: Deadline) -> HostComment:
        made = self._rest.post(self._comments(number), {"body": text}, self._commenting, deadline)
        return self._comment(number, made)

    def edit_comment(self, number: int, comment: int, text: str, deadline: Deadline) -> None:
        self._rest.patch(self._one_comment(number, comment), {"body": text}, self._commenting, deadline)

    def delete_comment(self, number: int, comment: int, deadline: Deadline) -> None:
        self._rest.delete(self._one_comment(number, comment), self._commenting, deadline)

    def set_status(self, commit: str, status: CommitStatus, deadline: Deadline) -> None:
        body = {"state": self._state(status.state), "context": status.context, "description": status.description}
        link = {"target_url": status.link} if status.link else {}
        self._rest.post(f"{self._path}/statuses/{commit}", body | link, self._setting_status, deadline)

    def shows_statuses_of(self, number: int, merge_commit: str, deadline: Deadline) -> bool:
        """Whether the pull request's page has the statuses of this trial merge in place of its head's."""
        return False

    def _token(self, deadline: Deadline) -> str:
        return self._host.credentials.token(self._address, deadline) if self._host.credentials else ""

    def _pull_request(self, number: int, deadline: Deadline) -> Doc:
        return self._rest.get(f"{self._pulls}/{number:d}", self._listing, deadline).body

    def _link(self, number: int) -> str:
        return pull_request_link(self._address, number, self._host.prefix.kind)

    def _head(self, found: Doc) -> PullRequestHead:
        number = found.number("number")
        return PullRequestHead(number, found.text("head.sha"), found.text("base.ref"), self._link(number))

    def _comments(self, number: int) -> str:
        return f"{self._path}/issues/{number:d}/comments"

    def _one_comment(self, number: int, comment: int) -> str:
        return f"{self._path}/issues/comments/{comment:d}"

    def _comment(self, number: int, found: Doc) -> HostComment:
        # `Doc.number` stops at 32 bits, which GitHub's and GitLab's ids have passed.
        if not isinstance(comment := found.get("id"), int):
            raise self._rest.failures.not_its_api()
        link = f"{self._link(number)}#{self._anchor}{comment}"
        return HostComment(comment, found.text(self._author), found.text("body"), link)

    def _state(self, state: StatusState) -> str:
        return state

    @abstractmethod
    def _commit(self, revision: str, deadline: Deadline) -> HostCommit: ...

    @abstractmethod
    def _own_user(self, deadline: Deadline) -> str: ...


class GitHubComments(CommentApi):
    """With a person's token, an App's or that of GitHub Actions."""

    scopes = GitHubRepository.scopes
    needs_to_comment = "`Pull requests: write` (in GitHub Actions `pull-requests: write`; for a classic token, `repo`)"
    needs_to_set_status = "`Commit statuses: write` (in GitHub Actions `statuses: write`; for a classic token, `repo`)"
    needs_to_know_user = "access to the GraphQL API"
    _open_and_recent: ClassVar[Query] = {"state": "open", "sort": "updated", "direction": "desc"}

    def _token(self, deadline: Deadline) -> str:
        if isinstance(app := self._host.credentials, GitHubApp):
            return app.commenting_token(self._address, deadline)
        return super()._token(deadline)

    def _commit(self, revision: str, deadline: Deadline) -> HostCommit:
        """From the log, since the route for one commit sends its whole diff."""
        log = self._rest.get(f"{self._path}/commits", self._reading, deadline, {"sha": revision, "per_page": 1})
        return _with_parents(next(iter(log.body.each()), Doc()))

    def _own_user(self, deadline: Deadline) -> str:
        """`/user` refuses the token of an App or of Actions. GraphQL answers for every kind."""
        graphql = RestClient(self._host, api_root(self._host, self._address).removesuffix("/v3"), self._token)
        found = graphql.post("/graphql", {"query": "{ viewer { login } }"}, self._identifying, deadline)
        if message := message_of(found):
            raise graphql.failures.refused(message, self._identifying, self._token(deadline))
        return found.text("data.viewer.login")


class GiteaComments(CommentApi):
    """Also on Forgejo."""

    scopes = GiteaRepository.scopes
    needs_to_comment = needs_to_know_user = "the scopes `write:issue` and `read:user`"
    needs_to_set_status = scopes.push
    _page: ClassVar[Query] = {"limit": 50}
    _open_and_recent: ClassVar[Query] = {"state": "open", "sort": "recentupdate"}

    def _commit(self, revision: str, deadline: Deadline) -> HostCommit:
        path = f"{self._path}/git/commits/{quote(revision, safe='')}"
        query = dict.fromkeys(("stat", "files", "verification"), "false")
        return _with_parents(self._rest.get(path, self._reading, deadline, query).body)

    def _own_user(self, deadline: Deadline) -> str:
        return self._rest.get("/user", self._identifying, deadline).body.text("login")


class GitLabComments(CommentApi):
    """GitLab calls a comment a note, and keeps a status as a job of the commit's newest pipeline."""

    scopes = GitLabRepository.scopes
    needs_to_comment = needs_to_set_status = needs_to_know_user = scopes.push
    _open_and_recent: ClassVar[Query] = {"state": "opened", "order_by": "updated_at"}
    _pulls_name = "merge_requests"
    _anchor = "note_"
    _author = "author.username"
    _states: ClassVar[Mapping[StatusState, str]] = {"success": "success", "failure": "failed", "error": "failed"}

    def is_on_branch(self, commit: str, branch: str, deadline: Deadline) -> bool:
        query = {"from": branch, "to": commit}
        found = self._rest.get(f"{self._path}/repository/compare", self._reading, deadline, query).body
        return bool(found.get("commits") == [])

    def add_comment(self, number: int, text: str, deadline: Deadline) -> HostComment:
        return super().add_comment(number, without_quick_actions(text), deadline)

    def edit_comment(self, number: int, comment: int, text: str, deadline: Deadline) -> None:
        body = {"body": without_quick_actions(text)}
        self._rest.put(self._one_comment(number, comment), body, self._commenting, deadline)

    def shows_statuses_of(self, number: int, merge_commit: str, deadline: Deadline) -> bool:
        """Beside a merged results pipeline, a status on the head would start another, which hides that one's result."""
        return self._pull_request(number, deadline).text("head_pipeline.sha") == merge_commit

    def _commit(self, revision: str, deadline: Deadline) -> HostCommit:
        path = f"{self._path}/repository/commits/{quote(revision, safe='')}"
        found = self._rest.get(path, self._reading, deadline).body
        return HostCommit(found.text("id"), tuple(found.texts("parent_ids")))

    def _head(self, found: Doc) -> PullRequestHead:
        number = found.number("iid")
        return PullRequestHead(number, found.text("sha"), found.text("target_branch"), self._link(number))

    def _comments(self, number: int) -> str:
        return f"{self._pulls}/{number:d}/notes"

    def _one_comment(self, number: int, comment: int) -> str:
        return f"{self._comments(number)}/{comment:d}"

    def _state(self, state: StatusState) -> str:
        return self._states[state]

    def _own_user(self, deadline: Deadline) -> str:
        return self._rest.get("/user", self._identifying, deadline).body.text("username")


def _with_parents(commit: Doc) -> HostCommit:
    return HostCommit(commit.text("sha"), tuple(each.text("sha") for each in commit.each("parents")))
