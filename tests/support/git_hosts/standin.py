"""What the stand-ins for GitHub and GitLab share: a repository in memory, and a server that checks each call."""

import hashlib
import itertools
import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from diagnostics.model.git import GitPrefix
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.access.tokens import StaticToken
from diagnostics.sources.git_hosts.clients import host_api
from tests.lab.serving import Handler, serve

FILES = {"values.yaml": (False, b"tag: 1.4.0\n"), "hook.sh": (True, b"#!/bin/sh\n"), "old.yaml": (False, b"old: 1\n")}
"""By path: whether it is executable, and its content."""
PAGE_SIZE = 2
_WITH_SLASHES = ("ref", "basehead")
"""The only parameters, both GitHub's, that may hold a slash."""


def object_id(*parts):
    return hashlib.sha1(repr(parts).encode()).hexdigest()


def blob_id(content):
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: object
    body: object

    @property
    def token(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")


@dataclass
class StoredPull:
    number: int
    branch: str
    head: str
    title: str = ""
    text: str = ""
    from_fork: bool = False
    state: str = "open"
    merge_commit: str | None = None
    base: str = "main"


@dataclass
class StoredComment:
    id: int
    number: int
    author: str
    text: str


class AnswerError(Exception):
    """Ends a route with a status, a body and any headers."""


@dataclass
class Fault:
    """Given in place of the answer to the next calls whose method and path match."""

    pattern: str
    answer: tuple | None
    """A status, a body and headers. None closes the connection."""
    times: int = 1
    after_the_work: bool = False


@dataclass
class StandIn:
    """A subclass has `kind`, `routes` and `authorize`."""

    undescribed: ClassVar = ()
    """The routes that the host's description leaves out."""

    description: object
    name: str = "shop/deploy"
    sub_path: str = ""
    calls: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    violations: list = field(default_factory=list)
    pulls: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    statuses: dict = field(default_factory=dict)
    """The requests' bodies, by commit and name."""

    def __post_init__(self):
        self.token, self.reader_token = secrets.token_hex(20), secrets.token_hex(20)
        self.commenting_token, self._comment_ids = self.token, itertools.count(5_000_000_001)
        self.commits = {}
        self.parent = self.commit([], FILES, "Start")
        self.heads = {"main": self.commit([self.parent], FILES | {"later.txt": (False, b"later\n")}, "Move on")}
        standin = self

        class Serve(Handler):
            def do_GET(self):
                with suppress(OSError):
                    standin._handle(self)

            do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

        self._server = serve(0, Serve, tls=False)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.address = f"{self.origin}{self.sub_path}/{self.name}.git"

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        assert self.violations == []

    def listed(self, token=None, pull_requests=True):
        prefix = GitPrefix(url=f"{self.origin}{self.sub_path}/shop/", kind=self.kind, pull_requests=pull_requests)
        api_url = f"{self.origin}{self.sub_path}{self.api_path}" if self.sub_path else ""
        return ListedHost(prefix, None if token == "" else StaticToken(token or self.token), api_url)

    def api(self, token=None):
        return host_api(self.listed(token), self.address)

    def fail(self, pattern, status, body=b"", headers=None, **how):
        self.faults.append(Fault(pattern, (status, body, headers or {}) if status else None, **how))

    def count(self, pattern):
        return sum(bool(re.search(pattern, f"{call.method} {call.path}")) for call in self.calls)

    def commit(self, parents, files, message):
        made = object_id(parents, files, message)
        self.commits[made] = (parents, files, message)
        return made

    def read_commit(self, commit):
        return self.commits[commit]

    def branches(self):
        return dict(self.heads)

    def read_pull(self, number):
        return self.pulls[number - 1].title, self.pulls[number - 1].text

    def add_pull(self, branch, **fields):
        self.pulls.append(StoredPull(len(self.pulls) + 1, branch, self.heads.get(branch, self.parent), **fields))
        return self.pulls[-1]

    def open_from_fork(self, branch):
        return self.add_pull(branch, from_fork=True).number

    def close(self, number):
        self.pulls[number - 1].state = "closed"

    def merge(self, number):
        pull = self.pulls[number - 1]
        files = self.commits[self.heads["main"]][1] | self.commits[pull.head][1]
        pull.merge_commit = self.heads["main"] = self.commit([self.heads["main"], pull.head], files, "Merge")
        pull.state = "merged"
        return pull.merge_commit

    def push(self, branch, *parents):
        """A commit on these parents, or on the branch's head. Without a branch, only its id reaches it."""
        made = self.commit(list(parents) or [self.heads.get(branch, self.parent)], FILES, secrets.token_hex(4))
        if branch:
            self.heads[branch] = made
        for pull in self.pulls:
            pull.head = made if pull.branch == branch else pull.head
        return made

    def open_from(self, branch):
        return self.add_pull(branch).number

    def comment_as(self, author, number, text):
        self.comments.append(StoredComment(next(self._comment_ids), number, author, text))
        return self.comments[-1]

    def read_comments(self, number):
        return [each.text for each in self.comments if each.number == number]

    def read_statuses(self, commit):
        return {name: body["state"] for (its, name), body in self.statuses.items() if its == commit}

    def ahead(self, commit, branch="main"):
        """The commits that the branch lacks."""
        behind = self._history(self.heads[branch])
        return [each for each in self._history(commit) if each not in behind]

    def _history(self, commit):
        return [commit, *(each for parent in self.commits[commit][0] for each in self._history(parent))]

    def page(self, call, items):
        """Shorter than was asked for, as a host may make it."""
        number = int(call.query.get("page", 1))
        link = f'<{self.origin}/by-id?{urlencode(call.query | {"page": number + 1})}>; rel="next"'
        more = {"Link": link} if len(items) > number * PAGE_SIZE else {}
        return 200, items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], more

    def _handle(self, request):
        url, content = urlsplit(request.path), request.body()
        call = Call(
            request.command, url.path, dict(parse_qsl(url.query)), request.headers, json.loads(content or "null")
        )
        self.calls.append(call)
        matching = (
            each for each in self.faults if each.times and re.search(each.pattern, f"{call.method} {call.path}")
        )
        if fault := next(matching, None):
            fault.times -= 1
        answer = self._answer(call) if not fault or fault.after_the_work else None
        if answer := fault.answer if fault else answer:
            status, body, headers = answer
            encoded = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
            request.reply(status, encoded, headers)

    def _answer(self, call):
        if call.query.get("service") == "git-receive-pack":
            return self.push_status, b"", {}
        for route, work in self.routes.items():
            pattern = re.sub(
                r"\{(\w+)\}", lambda name: f"(?P<{name[1]}>{'.+' if name[1] in _WITH_SLASHES else '[^/]+'})", route
            )
            path = call.path.removeprefix(self.sub_path + self.api_path)
            if path != call.path and (found := re.fullmatch(pattern, f"{call.method} {path}")):
                return self._checked(
                    route, work, call, {name: unquote(text) for name, text in found.groupdict().items()}
                )
        self.violations.append(f"{call.method} {call.path} is no route")
        return 404, b"", {}

    def _checked(self, route, work, call, arguments):
        description = None if route in self.undescribed else self.description
        if description:
            self.violations += description.request_faults(route, arguments, call.query, call.body)
        try:
            status, body, *headers = work(self, call, **self.authorize(route, call, arguments))
        except AnswerError as error:
            status, body, *headers = error.args
        if description:
            body = description.completed(route, status, body)
            self.violations += description.response_faults(route, status, body)
        return status, body, headers[0] if headers else {}
