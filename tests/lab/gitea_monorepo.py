"""The monorepo on real Gitea, with pull requests."""

from diagnostics.model.base import Json
from tests.lab import clients, gitea
from tests.lab.monorepo import Monorepo

TOKEN_VARIABLE = "GITEA_TOKEN"


class GiteaMonorepo(Monorepo):
    """Commits are pushed by `push`, which `release`, `create` and `catch_up` call: each push costs Gitea a second."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.url = gitea.create_repository(name)
        self._route, self._pushed = f"/repos/{gitea.ORGANIZATION}/{name}", ""
        self.git("remote", "add", "origin", self.url.replace("://", f"://maintainer:{gitea.token('maintainer')}@"))

    @property
    def git_entry(self) -> Json:
        return {"url": gitea.PREFIX, "kind": "gitea", "token_variable": TOKEN_VARIABLE, "pull_requests": True}

    @property
    def variables(self) -> dict[str, str]:
        return {TOKEN_VARIABLE: gitea.token()}

    def push(self) -> None:
        if self._pushed != (head := self.head):
            self.git("push", "-q", "origin", "main")
            self._pushed = head

    def pull_requests(self, state: str = "all") -> list[Json]:
        with gitea.api() as host:
            return host.get(f"{self._route}/pulls", params={"state": state, "limit": 50}).raise_for_status().json()

    def open_pull_request(self, branch: str, title: str) -> int:
        """From a local branch."""
        self.push()
        self.git("push", "-q", "origin", branch)
        with gitea.api() as host:
            body = {"head": branch, "base": "main", "title": title}
            return clients.wait(title, lambda: host.post(f"{self._route}/pulls", json=body).json()["number"])

    def comments(self, number: int) -> list[Json]:
        with gitea.api() as host:
            return host.get(f"{self._route}/issues/{number}/comments").raise_for_status().json()

    def statuses(self, commit: str) -> dict[str, Json]:
        """The newest of each name."""
        with gitea.api() as host:
            found = host.get(f"{self._route}/commits/{commit}/status").raise_for_status().json()
        return {each["context"]: each for each in found["statuses"] or ()}

    def as_html(self, comment: str) -> str:
        """As Gitea shows it on a pull request of this repository."""
        with gitea.api() as host:
            body = {"Text": comment, "Mode": "comment", "Context": f"/{gitea.ORGANIZATION}/{self.name}"}
            return host.post(f"{self._route}/markup", json=body).raise_for_status().text

    def merge(self, number: int, style: str = "merge") -> str:
        """Or `squash` or `rebase`. Gives the branch's new head."""
        self.push()
        with gitea.api() as host:
            # It refuses until it has checked for conflicts.
            path = f"{self._route}/pulls/{number}/merge"
            clients.wait("the merge", lambda: host.post(path, json={"Do": style}).raise_for_status())
        self.git("pull", "-q", "--ff-only", "origin", "main")
        self._pushed = self.head
        return self._pushed

    def close(self, number: int) -> None:
        with gitea.api() as host:
            host.patch(f"{self._route}/pulls/{number}", json={"state": "closed"}).raise_for_status()
