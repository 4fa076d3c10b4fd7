"""A stand-in for GitHub's REST API, with tokens and one App."""

import base64
import secrets
from typing import ClassVar

import jwt

from tests.support.git_hosts.standin import AnswerError, StandIn, blob_id, object_id

APP_ID, INSTALLATION = "1234", 5_000_000_001
_REPOSITORY = "/repos/{owner}/{repo}"


def error(status, message, **more):
    return AnswerError(status, {"message": message, "documentation_url": "https://docs.example.com/rest", **more})


class GitHubStandIn(StandIn):
    kind, api_path = "github", "/api/v3"
    push_status = 200
    scopes = None
    """Of a classic token."""
    app_key = None
    """The public one."""
    installed: ClassVar = {"contents": "write", "pull_requests": "write", "issues": "write", "metadata": "read"}

    def __post_init__(self):
        self.objects, self.app_tokens = {}, {}
        self.about = {"node_id": "R_1", "private": True, "archived": False}
        super().__post_init__()

    def authorize(self, route, call, arguments):
        assert call.headers["User-Agent"] and call.headers["X-GitHub-Api-Version"] == "2022-11-28"
        if "installation" in route:
            try:
                claims = jwt.decode(
                    call.token,
                    self.app_key,
                    ["RS256"],
                    issuer=APP_ID,
                    options={"verify_exp": False, "verify_iat": False},
                )
            except jwt.PyJWTError:
                raise error(401, "A JSON web token could not be decoded") from None
            assert claims["exp"] - claims["iat"] <= 600
        elif call.token and call.token not in (self.token, self.reader_token, *self.app_tokens):
            raise error(401, "Bad credentials")
        elif call.method != "GET" and call.token == self.reader_token:
            raise error(403, "Resource not accessible by personal access token")
        elif call.method != "GET" and call.token in self.app_tokens:
            needed = "statuses" if "/statuses/" in route else "contents" if "/git/" in route else "pull_requests"
            if self.app_tokens[call.token]["permissions"].get(needed) != "write":
                raise error(403, "Resource not accessible by integration")
        if not call.token or (
            "owner" in arguments and f"{arguments.pop('owner')}/{arguments.pop('repo')}" != self.name
        ):
            raise error(404, "Not Found")
        return arguments

    def repository(self, call):
        permissions = {"admin": False, "pull": True, "push": call.token == self.token}
        headers = {} if self.scopes is None else {"X-OAuth-Scopes": self.scopes}
        return 200, self.about | {"permissions": permissions}, headers

    def installation(self, call):
        return 200, {"id": INSTALLATION, "permissions": self.installed}

    def access_token(self, call, installation_id):
        assert installation_id == str(INSTALLATION)
        wanted = call.body["permissions"]
        if any(self.installed.get(name) not in (level, "write") for name, level in wanted.items()):
            raise error(422, "The permissions requested are not granted to this installation.")
        self.app_tokens[token := f"ghs_{secrets.token_hex(18)}"] = call.body
        return 201, {"token": token, "permissions": wanted}

    def get_ref(self, call, ref):
        if not (head := self.heads.get(ref.removeprefix("heads/"))):
            raise error(404, "Not Found")
        return 200, {"ref": f"refs/{ref}", "object": {"type": "commit", "sha": head}}

    def create_ref(self, call):
        if (branch := call.body["ref"].removeprefix("refs/heads/")) in self.heads:
            raise error(422, "Reference already exists")
        self.heads[branch] = call.body["sha"]
        return 201, *self.get_ref(call, f"heads/{branch}")[1:]

    def delete_ref(self, call, ref):
        if not self.heads.pop(ref.removeprefix("heads/"), None):
            raise error(422, "Reference does not exist")
        return 204, None

    def get_commit(self, call, commit_sha):
        if commit_sha not in self.commits:
            raise error(404, "Not Found")
        return 200, {"sha": commit_sha, "tree": {"sha": self._tree(self.commits[commit_sha][1])}}

    def create_blob(self, call):
        content = call.body["content"].encode()
        content = base64.b64decode(content) if call.body.get("encoding") == "base64" else content
        self.objects[blob_id(content)] = content
        return 201, {"sha": blob_id(content)}

    def create_tree(self, call):
        files = dict(self.objects.get(call.body.get("base_tree"), {}))
        for entry in call.body["tree"]:
            if entry["sha"] is None:
                del files[entry["path"]]
            else:
                files[entry["path"]] = (entry["mode"] == "100755", self.objects[entry["sha"]])
        return 201, {"sha": self._tree(files)}

    def create_commit(self, call):
        return 201, {"sha": self.commit(call.body["parents"], self.objects[call.body["tree"]], call.body["message"])}

    def list_pulls(self, call):
        """The forks here are the owner's own, which `head` does not tell apart."""
        state, owner = call.query.get("state", "open"), self.name.split("/")[0]
        found = [pull for pull in self.pulls if call.query.get("head") in (None, f"{owner}:{pull.branch}")]
        return self.page(call, [self._pull(pull) for pull in found[::-1] if state in ("all", pull.state)])

    def get_pull(self, call, pull_number):
        if int(pull_number) > len(self.pulls):
            raise error(404, "Not Found")
        return 200, self._pull(self.pulls[int(pull_number) - 1])

    def create_pull(self, call):
        branch, resource = call.body["head"], {"resource": "PullRequest"}
        for field in ("head", "base"):
            if call.body[field] not in self.heads:
                raise error(422, "Validation Failed", errors=[resource | {"field": field, "code": "invalid"}])
        if any(pull.branch == branch and pull.state == "open" and not pull.from_fork for pull in self.pulls):
            exists = {"code": "custom", "message": f"A pull request already exists for shop:{branch}."}
            raise error(422, "Validation Failed", errors=[resource | exists])
        return 201, self._pull(self.add_pull(branch, title=call.body["title"], text=call.body["body"]))

    def pulls_of_commit(self, call, commit_sha):
        if commit_sha not in self.commits:
            raise error(422, f"No commit found for SHA: {commit_sha}")
        return self.page(
            call, [self._pull(pull) for pull in self.pulls if commit_sha in (pull.head, pull.merge_commit)]
        )

    def log(self, call):
        if (commit := self.heads.get(call.query["sha"], call.query["sha"])) not in self.commits:
            raise error(404, "Not Found")
        return 200, [{"sha": commit, "parents": [{"sha": each} for each in self.commits[commit][0]]}]

    def compare(self, call, basehead):
        branch, commit = basehead.split("...")
        return 200, {"total_commits": len(self.ahead(commit, branch))}

    def commits_of_pull(self, call, pull_number):
        return self.page(call, [{"sha": each} for each in self.ahead(self.pulls[int(pull_number) - 1].head)[::-1]])

    def list_comments(self, call, issue_number):
        return self.page(call, [self._comment(each) for each in self.comments if each.number == int(issue_number)])

    def create_comment(self, call, issue_number):
        return 201, self._comment(self.comment_as(self._login(call), int(issue_number), self._text(call)))

    def edit_comment(self, call, comment_id):
        """Whoever may write can edit anyone's."""
        (comment,) = (each for each in self.comments if each.id == int(comment_id))
        comment.text = self._text(call)
        return 200, self._comment(comment)

    def delete_comment(self, call, comment_id):
        self.comments = [each for each in self.comments if each.id != int(comment_id)]
        return 204, None

    def create_status(self, call, sha):
        if len(call.body["description"]) > 140 or max(call.body["description"]) > "\uffff":
            raise error(422, "Validation Failed", errors=[{"field": "description", "code": "custom"}])
        self.statuses[sha, call.body["context"]] = call.body
        return 201, {"state": call.body["state"]}

    def _answer(self, call):
        """GraphQL has an address of its own, and no place in the description. There is no `/user`, as for an App."""
        if (call.method, call.path) != ("POST", "/api/graphql"):
            return super()._answer(call)
        assert call.body == {"query": "{ viewer { login } }"}
        return 200, {"data": {"viewer": {"login": self._login(call)}}}, {}

    def _login(self, call):
        return "argo-why[bot]" if call.token in self.app_tokens else "pipeline"

    def _text(self, call):
        if len(call.body["body"]) > 65_536:
            raise error(422, "Validation Failed", errors=[{"field": "body", "code": "custom"}])
        return call.body["body"]

    def _comment(self, comment):
        return {"id": comment.id, "user": {"login": comment.author}, "body": comment.text}

    def _tree(self, files):
        self.objects[object_id(files)] = files
        return object_id(files)

    def _pull(self, pull):
        own, fork = {"id": 1, "full_name": self.name}, {"id": 2, "full_name": f"{self.name}-fork"}
        return {
            "number": pull.number,
            "state": "open" if pull.state == "open" else "closed",
            "merged_at": f"2026-01-01T00:{pull.number:02}:00Z" if pull.state == "merged" else None,
            # Until it is merged, that of a trial merge.
            "merge_commit_sha": pull.merge_commit or object_id(pull.number),
            "head": {"ref": pull.branch, "sha": pull.head, "repo": fork if pull.from_fork else own},
            "base": {"ref": pull.base, "repo": own},
        }

    routes: ClassVar = {
        f"GET {_REPOSITORY}": repository,
        f"GET {_REPOSITORY}/installation": installation,
        "POST /app/installations/{installation_id}/access_tokens": access_token,
        f"GET {_REPOSITORY}/git/ref/{{ref}}": get_ref,
        f"POST {_REPOSITORY}/git/refs": create_ref,
        f"DELETE {_REPOSITORY}/git/refs/{{ref}}": delete_ref,
        f"GET {_REPOSITORY}/git/commits/{{commit_sha}}": get_commit,
        f"POST {_REPOSITORY}/git/blobs": create_blob,
        f"POST {_REPOSITORY}/git/trees": create_tree,
        f"POST {_REPOSITORY}/git/commits": create_commit,
        f"GET {_REPOSITORY}/pulls": list_pulls,
        f"POST {_REPOSITORY}/pulls": create_pull,
        f"GET {_REPOSITORY}/pulls/{{pull_number}}": get_pull,
        f"GET {_REPOSITORY}/commits/{{commit_sha}}/pulls": pulls_of_commit,
        f"GET {_REPOSITORY}/commits": log,
        f"GET {_REPOSITORY}/compare/{{basehead}}": compare,
        f"GET {_REPOSITORY}/pulls/{{pull_number}}/commits": commits_of_pull,
        f"GET {_REPOSITORY}/issues/{{issue_number}}/comments": list_comments,
        f"POST {_REPOSITORY}/issues/{{issue_number}}/comments": create_comment,
        f"PATCH {_REPOSITORY}/issues/comments/{{comment_id}}": edit_comment,
        f"DELETE {_REPOSITORY}/issues/comments/{{comment_id}}": delete_comment,
        f"POST {_REPOSITORY}/statuses/{{sha}}": create_status,
    }
