"""A proxy in front of the lab's Argo CD that counts calls. It runs as a process of its own, and unpacks nothing."""

import ssl
from contextlib import contextmanager, suppress
from http.client import HTTPSConnection

from tests.benchmarks.own_process import SHARED, serving_apart
from tests.lab.layout import ARGO, CERT
from tests.lab.serving import Handler


class CountingProxy:
    def __init__(self):
        self.calls, self.peak = SHARED.Value("q"), SHARED.Value("q")
        self._under_way = SHARED.Value("q")

    def running(self):
        return serving_apart(self._handler)

    def reset(self):
        self.calls.value = self.peak.value = 0

    @contextmanager
    def _counted(self):
        with self._under_way.get_lock():
            self.calls.value += 1
            self._under_way.value += 1
            self.peak.value = max(self.peak.value, self._under_way.value)
        try:
            yield
        finally:
            with self._under_way.get_lock():
                self._under_way.value -= 1

    def _handler(self):
        counted, trust = self._counted, ssl.create_default_context(cafile=CERT)

        class Forward(Handler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def setup(self):
                super().setup()
                self.upstream = HTTPSConnection("127.0.0.1", ARGO, context=trust)

            def do_GET(self):
                with counted():
                    self.upstream.request("GET", self.path, headers=dict(self.headers))
                    answer = self.upstream.getresponse()
                    body = answer.read()
                headers = {name: text for name, text in answer.getheaders() if name.startswith("Content-")}
                with suppress(OSError):
                    self.reply(answer.status, body, headers)

        return Forward
