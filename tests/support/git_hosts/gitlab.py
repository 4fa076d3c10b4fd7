"""A stand-in for GitLab's REST API."""

import base64
import re
from typing import ClassVar

from tests.support.git_hosts.standin import AnswerError, StandIn

_PROJECT = "/projects/{id}"
_NOTES = f"{_PROJECT}/merge_requests/{{merge_request_iid}}/notes"


def error(status, message):
    return AnswerError(status, {"message": message})


class GitLabStandIn(StandIn):
    kind, api_path = "gitlab", "/api/v4"
    role = 30
    pipeline_commit = None
    """That of each merge request's pipeline, where it has one."""

    def __post_init__(self):
        self.about = {"path_with_namespace": self.name, "archived": False, "merge_requests_access_level": "enabled"}
        super().__post_init__()

    def authorize(self, route, call, arguments):
        if call.token and call.token not in (self.token, self.reader_token):
            raise error(401, "401 Unauthorized")
        if call.method != "GET" and call.token == self.reader_token:
            why = "The request requires higher privileges than provided by the access token."
            raise AnswerError(403, {"error": "insufficient_scope", "error_description": why, "scope": "api"})
        if not call.token or arguments.pop("id", self.name) != self.name:
            raise error(404, "404 Project Not Found")
        return arguments

    def page(self, call, items):
        status, page, more = super().page(call, items)
        return status, page, {"X-Next-Page": str(int(call.query["page"]) + 1) if more else ""}

    def project(self, call):
        return 200, self.about | {"permissions": {"group_access": {"access_level": self.role}} if self.role else {}}

    def own_token(self, call):
        return 200, {"scopes": ["api"] if call.token == self.token else ["read_api", "read_repository"]}

    def get_branch(self, call, branch):
        if branch not in self.heads:
            raise error(404, "404 Branch Not Found")
        return 200, {"name": branch, "commit": {"id": self.heads[branch]}}

    def delete_branch(self, call, branch):
        self.get_branch(call, branch)
        del self.heads[branch]
        return 204, None

    def create_commit(self, call):
        branch, parent = call.body["branch"], call.body["start_sha"]
        if branch in self.heads and not call.body.get("force"):
            raise error(
                400, f"A branch called '{branch}' already exists. Switch to that branch in order to make changes"
            )
        if parent not in self.commits:
            raise error(400, f"Cannot find start_sha '{parent}'")
        files = dict(self.commits[parent][1])
        for action in call.body["actions"]:
            path = action["file_path"]
            if (path in files) == (action["action"] == "create"):
                raise error(400, f"A file with this name {'already exists' if path in files else 'does not exist'}")
            executable, content = files.pop(path, (False, b""))
            if action["action"] == "chmod":
                files[path] = (action["execute_filemode"], content)
            elif action["action"] != "delete":
                assert action["encoding"] == "base64"
                files[path] = (executable, base64.b64decode(action["content"]))
        self.heads[branch] = self.commit([parent], files, call.body["commit_message"])
        return 201, {"id": self.heads[branch], "parent_ids": [parent]}

    def list_requests(self, call):
        found = [self._request(pull) for pull in self.pulls if call.query.get("source_branch") in (None, pull.branch)]
        return self.page(call, [each for each in found[::-1] if call.query["state"] in ("all", each["state"])])

    def get_request(self, call, merge_request_iid):
        if int(merge_request_iid) > len(self.pulls):
            raise error(404, "404 Not found")
        pipeline = {"head_pipeline": {"sha": self.pipeline_commit}} if self.pipeline_commit else {}
        return 200, self._request(self.pulls[int(merge_request_iid) - 1]) | pipeline

    def create_request(self, call):
        branch, text = call.body["source_branch"], call.body["description"]
        if not {branch, call.body["target_branch"]} <= self.heads.keys():
            raise error(400, {"target_branch": ["does not exist"]})
        if any(pull.branch == branch and pull.state == "open" and not pull.from_fork for pull in self.pulls):
            raise error(409, ["Another open merge request already exists for this source branch: !1"])
        return 201, self._request(self.add_pull(branch, title=call.body["title"], text=self._only_text(text)))

    def requests_of_commit(self, call, sha):
        if sha not in self.commits:
            raise error(404, "404 Commit Not Found")
        return self.page(call, [self._request(pull) for pull in self.pulls if sha in (pull.head, pull.merge_commit)])

    def get_commit(self, call, sha):
        if (commit := self.heads.get(sha, sha)) not in self.commits:
            raise error(404, "404 Commit Not Found")
        return 200, {"id": commit, "parent_ids": self.commits[commit][0]}

    def compare(self, call):
        return 200, {"commits": [{"id": each} for each in self.ahead(call.query["to"], call.query["from"])]}

    def commits_of_request(self, call, merge_request_iid):
        return self.page(call, [{"id": each} for each in self.ahead(self.pulls[int(merge_request_iid) - 1].head)])

    def own_user(self, call):
        return 200, {"username": "pipeline"}

    def list_notes(self, call, merge_request_iid):
        notes = [self._note(each) for each in self.comments if each.number == int(merge_request_iid)]
        return self.page(call, notes[::-1])

    def create_note(self, call, merge_request_iid):
        return 201, self._note(self.comment_as("pipeline", int(merge_request_iid), self._only_text(call.body["body"])))

    def edit_note(self, call, merge_request_iid, note_id):
        (note,) = (each for each in self.comments if (each.number, each.id) == (int(merge_request_iid), int(note_id)))
        note.text = self._only_text(call.body["body"])
        return 200, self._note(note)

    def delete_note(self, call, merge_request_iid, note_id):
        self.comments = [each for each in self.comments if each.id != int(note_id)]
        return 204, None

    def create_status(self, call, sha):
        self.statuses[sha, call.body["context"]] = call.body
        return 201, {"status": call.body["state"]}

    def _only_text(self, text):
        if re.search(r"(?m)^/\w", text.replace("\r", "")):
            self.violations.append("the text runs a quick action")
        return text

    def _note(self, comment):
        return {"id": comment.id, "author": {"username": comment.author}, "body": comment.text}

    def _request(self, pull):
        return {
            "id": 9000 + pull.number,
            "iid": pull.number,
            "state": "opened" if pull.state == "open" else pull.state,
            "merged_at": f"2026-01-01T00:{pull.number:02}:00Z" if pull.state == "merged" else None,
            "source_branch": pull.branch,
            "target_branch": pull.base,
            "source_project_id": 2 if pull.from_fork else 1,
            "target_project_id": 1,
            "sha": pull.head,
            "merge_commit_sha": pull.merge_commit,
            "squash_commit_sha": None,
        }

    routes: ClassVar = {
        f"GET {_PROJECT}": project,
        "GET /personal_access_tokens/self": own_token,
        f"GET {_PROJECT}/repository/branches/{{branch}}": get_branch,
        f"DELETE {_PROJECT}/repository/branches/{{branch}}": delete_branch,
        f"POST {_PROJECT}/repository/commits": create_commit,
        f"GET {_PROJECT}/repository/commits/{{sha}}/merge_requests": requests_of_commit,
        f"GET {_PROJECT}/merge_requests": list_requests,
        f"POST {_PROJECT}/merge_requests": create_request,
        f"GET {_PROJECT}/merge_requests/{{merge_request_iid}}": get_request,
        f"GET {_PROJECT}/repository/commits/{{sha}}": get_commit,
        f"GET {_PROJECT}/repository/compare": compare,
        f"GET {_PROJECT}/merge_requests/{{merge_request_iid}}/commits": commits_of_request,
        f"POST {_PROJECT}/statuses/{{sha}}": create_status,
        "GET /user": own_user,
        f"GET {_NOTES}": list_notes,
        f"POST {_NOTES}": create_note,
        f"PUT {_NOTES}/{{note_id}}": edit_note,
        f"DELETE {_NOTES}/{{note_id}}": delete_note,
    }
    undescribed: ClassVar = tuple(route for route in routes if "/notes" in route or route == "GET /user")
