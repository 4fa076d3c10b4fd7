"""An Argo CD with any number of apps, each a copy of one on the lab. It runs as a process of its own.

Each kind of request goes to the lab once, as it was asked, so `fields` is applied by the real Argo CD.
"""

import json
import re
import time
import zlib
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from urllib.parse import parse_qsl, urlsplit

from tests.benchmarks.own_process import SHARED, serving_apart
from tests.lab import clients
from tests.lab.manifests import stamp
from tests.lab.serving import Handler

LIST, STREAM = "/api/v1/applications", "/api/v1/stream/applications"
RECONCILE_SECONDS = 180
"""Argo CD rewrites `status.reconciledAt` of every app this often."""
_KEEPALIVE_SECONDS = 15
_COPY = re.compile(r"(bench-\w+-[a-z]+)-(\d{5})")
_JSON = {"Content-Type": "application/json"}


@dataclass(frozen=True)
class Request:
    at: float
    path: str
    query: dict

    @property
    def app(self):
        found = _COPY.search(self.path)
        return found[0] if found else ""


class Replay:
    """`originals` names, for each app of the fleet, the lab's app of which it is a copy."""

    def __init__(self, originals):
        self.originals = originals
        self._reconciles, self._lap_is_over = SHARED.Value("q"), SHARED.Event()
        self._events, self._breaks = SHARED.Value("q"), SHARED.Value("q")
        self._log = SHARED.Queue()
        self._requests = []

    def running(self):
        return serving_apart(self._handler)

    def name(self, number):
        return f"{self.originals[number]}-{number:05}"

    def break_the_stream(self):
        self._breaks.value += 1

    def skip_the_first_lap(self):
        """As if the stream had been open for long enough to tell of each app once."""
        self._lap_is_over.set()

    @property
    def counts(self):
        """How many apps were reconciled, and how many of those events were sent."""
        return self._reconciles.value, self._events.value

    @property
    def requests(self):
        while not self._log.empty():
            self._requests.append(self._log.get())
        return self._requests

    def _handler(self):
        replay = self

        class Answer(Handler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                url = urlsplit(self.path)
                request = Request(time.monotonic(), url.path, dict(parse_qsl(url.query)))
                replay._log.put(request)
                with suppress(OSError):
                    {LIST: replay._list, STREAM: replay._stream}.get(url.path, replay._read)(self, request)

        return Answer

    def _read(self, handler, request):
        original, _, number = request.app.rpartition("-")
        status, body = _recorded(handler.path.replace(request.app, original))
        handler.reply(status, _copied(body, original, int(number)) if original else body, _JSON)

    def _list(self, handler, request):
        """Compressed, as Argo CD sends it."""
        packer = zlib.compressobj(1, wbits=31)
        with _chunked(handler, _JSON | {"Content-Encoding": "gzip"}) as send:
            for number, original in enumerate(self.originals):
                item = _copied(_list_item(original, request.query.get("fields", "")), original, number)
                send(packer.compress((b"," if number else b'{"metadata":{},"items":[') + item))
            send(packer.compress(b"]}") + packer.flush())

    def _stream(self, handler, request):
        """Like Argo CD, it leaves out an event that says the same as that app's last."""
        breaks, last_said, last_sent = self._breaks.value, {}, time.monotonic()
        size, fields = len(self.originals), request.query.get("fields", "")
        due = time.monotonic()

        def event(number):
            return _copied(_event(self.originals[number], fields), self.originals[number], number)

        with _chunked(handler, {"Content-Type": "text/event-stream"}) as send:
            for number in cycle(range(size)):
                due += RECONCILE_SECONDS / size
                time.sleep(max(0, due - time.monotonic()))
                if self._breaks.value != breaks:
                    return
                if self._lap_is_over.is_set():
                    self._lap_is_over.clear()
                    last_said = {each: hash(event(each)) for each in range(size)}
                self._reconciles.value += 1
                if last_said.get(number) != hash(data := event(number)):
                    last_said[number] = hash(data)
                    send(b"data: " + data + b" \n\n\n")
                    self._events.value += 1
                if time.monotonic() - last_sent > _KEEPALIVE_SECONDS:
                    last_sent = time.monotonic()
                    send(b":\n")


@contextmanager
def _chunked(handler, headers):
    handler.send_response(200)
    for name, value in (headers | {"Transfer-Encoding": "chunked"}).items():
        handler.send_header(name, value)
    handler.end_headers()
    yield lambda data: data and handler.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
    handler.wfile.write(b"0\r\n\r\n")


@cache
def _lab():
    return clients.argo("bot")


@cache
def _recorded(path):
    answer = _lab().get(path)
    return answer.status_code, answer.content


@cache
def _list_item(original, fields):
    (item,) = _lab().get(LIST, params={"name": original, "fields": fields}).json()["items"]
    return _as_template(item)


@cache
def _event(original, fields):
    with _lab().stream("GET", STREAM, params={"name": original, "fields": fields}) as stream:
        return _as_template(json.loads(next(stream.iter_lines()))).replace(b'"ADDED"', b'"MODIFIED"')


def _as_template(value):
    text = json.dumps(value, separators=(",", ":")).encode()
    return re.sub(rb'"(resourceVersion|reconciledAt)":"[^"]*"', rb'"\1":"<\1>"', text)


@cache
def _uid(original):
    return json.loads(_recorded(f"{LIST}/{original}")[1])["metadata"]["uid"].encode()


def _copied(body, original, number):
    uid, now = _uid(original), time.time()
    body = body.replace(original.encode(), f"{original}-{number:05}".encode())
    body = body.replace(uid, b"%b%05d" % (uid[:-5], number))
    return body.replace(b"<resourceVersion>", b"%d" % (1000 * now)).replace(b"<reconciledAt>", stamp(now).encode())
