"""Real Git repositories behind `git http-backend` on a loopback port, which counts requests and can misbehave."""

import base64
import os
import subprocess
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from tests.lab.serving import Handler, serve

_ISOLATED = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


class ServedRepository:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        self._commits = 0
        folder.mkdir(parents=True)
        self.git("init", "-q", "--bare", "--template=", "-b", "main")
        with (folder / "config").open("a") as config:
            config.write("[uploadpack]\nallowFilter = true\n")

    def git(self, *arguments, stdin=b""):
        done = subprocess.run(["git", "-C", self.folder, *arguments], input=stdin, env=_ISOLATED, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def commit(self, files, subject="Change", **how):
        return self.commits([files], subject, **how)[0]

    def commits(self, changes, subject="Change", *, branch="main", parent=None):
        """Each maps a path to its content, to (mode, content), or to None. An empty `parent` starts a new history."""
        known = (self.folder / "refs/heads" / branch).exists()
        parent = f"refs/heads/{branch}^0" if parent is None and known else parent
        script = bytearray(f"reset refs/heads/{branch}\n".encode() if parent == "" else b"")
        for number, files in enumerate(changes, 1):
            self._commits += 1
            script += f"commit refs/heads/{branch}\nmark :{number}\n".encode()
            script += f"committer Shop Team <shop@example.com> {1_700_000_000 + self._commits} +0100\n".encode()
            script += _data(subject) + (f"from {parent}\n".encode() if parent and number == 1 else b"")
            script += b"".join(_change(path, content) for path, content in files.items())
            script += f"\nget-mark :{number}\n".encode()
        return self.git("fast-import", "--quiet", "--force", stdin=bytes(script)).split()


def _data(content):
    content = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(content), content)


def _change(path, content):
    name = b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
    if content is None:
        return b"D %s\n" % name
    mode, content = content if isinstance(content, tuple) else ("100644", content)
    if mode == "160000":
        return b"M 160000 %s %s\n" % (content.encode(), name)
    return b"M %s inline %s\n%s" % (mode.encode(), name, _data(content))


class GitServer:
    def __init__(self, root, *, tls=False):
        self.root = root
        self.requests = []
        self.fetches = 0
        """Requests for objects."""
        self.login = ""
        """The `user:token` that it demands, if any."""
        self.old_protocol = False
        """Version 0, in which a host serves only what its branches and tags point to."""
        self.answer = lambda path: None
        """May give (status, body, headers) to answer with instead."""
        self.open = threading.Event()
        """While it is cleared, requests for objects wait."""
        self.waiting = threading.Event()
        self.open.set()
        host = self

        class Backend(Handler):
            def do_GET(self):
                with suppress(OSError):
                    self.reply(*host._respond(self))

            def do_POST(self):
                self.do_GET()

        self._server = serve(0, Backend, tls=tls)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def repository(self, path="shop/apps.git"):
        return ServedRepository(self.root / path, f"{self.url}/{path}")

    def close(self):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, request):
        url, body, headers = urlsplit(request.path), request.body(), request.headers
        self.requests.append(request.path)
        if self.login and headers["Authorization"] != f"Basic {base64.b64encode(self.login.encode()).decode()}":
            return 401, b"", {"WWW-Authenticate": 'Basic realm="git"'}
        if own := self.answer(url.path):
            return own
        if request.command == "POST" and b"ls-refs" not in body:
            self.fetches += 1
            if not self.open.is_set():
                self.waiting.set()
                self.open.wait(60)
        env = _ISOLATED | {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
            "HTTP_GIT_PROTOCOL": "" if self.old_protocol else headers.get("Git-Protocol", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(fields.pop("Status", "200")[:3]), content, fields
