"""The Kubernetes client, for objects outside an app's tree. It cannot read a Secret, and only a restart writes."""

import json
import re
import threading
from typing import Any, Literal
from urllib.parse import quote, urlencode

from cachetools import TTLCache

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, OutOfReachError, SourceError, TooSlowError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.kubernetes_kinds import KINDS
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.common.proxies import bypass_advice, through
from diagnostics.text.words import code

# Kind: (API path, resource). Beyond these only custom kinds can be read, and no Secret is one.
READABLE = {row.kind: (row.api_path, row.resource) for row in KINDS if row.version}
_MOST_LISTED = 500
_KEPT_CONNECTIONS = 64
"""For several apps at once. The default goes by the number of cores, and each call beyond it logs a warning."""
_LOG_LINES = 2000
_LOG_BYTES = 2_000_000
_GROUP = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_VERSION = re.compile(r"[a-z0-9]*")
_CONTENT_TYPES = {"PATCH": "application/merge-patch+json", "POST": "application/json"}
Review = Literal["SelfSubjectReview", "SelfSubjectAccessReview"]


class Kubernetes:
    """A client for one cluster."""

    def __init__(self, kubeconfig: str | None, context: str = "") -> None:
        """Without a kubeconfig, it uses the pod's service account. Without a context, the current one."""
        self.name = context or ("current" if kubeconfig else "in-cluster")
        self._kubeconfig = kubeconfig
        self._context = context or None
        self._lock = threading.Lock()
        self._api: Any = None
        self._transport: Any = None
        self._served: TTLCache[tuple[str, str], Doc] = TTLCache(500, 600)

    def connect(self) -> Any:
        """The import alone takes a second or two, so it waits for the first read or for a warm-up."""
        with self._lock:
            if self._api is None:
                from kubernetes import client, config

                from diagnostics.sources.kubernetes.transport import KubernetesTransport

                settings = client.Configuration()
                try:
                    if self._kubeconfig:
                        config.load_kube_config(self._kubeconfig, self._context, settings, persist_config=False)
                    else:
                        config.load_incluster_config(client_configuration=settings)
                except Exception as error:
                    # Only its own errors are quoted: a YAML error would quote the file, credentials and all.
                    why = str(error) if isinstance(error, config.ConfigException) else type(error).__name__
                    raise SourceError(f"The Kubernetes settings cannot be used: {code(why)}.", _CHECK) from error
                settings.retries, settings.connection_pool_maxsize = False, _KEPT_CONNECTIONS
                try:
                    api = client.ApiClient(settings)
                except Exception:
                    if not settings.proxy:
                        raise
                    # Without its cause, which may quote the proxy's password.
                    raise SourceError(
                        f"Cannot reach Kubernetes{through(settings.proxy)}: I cannot use the proxy's address.",
                        f"Write it as `http://host:port`. {bypass_advice(settings.host)}",
                    ) from None
                self._api, self._transport = api, KubernetesTransport(api.rest_client.pool_manager)
            return self._api

    def get(self, ref: ObjectRef, deadline: Deadline, **selectors: str) -> Doc:
        """One object or, without a name, a list. A custom kind without a version is read in the preferred one."""
        prefix, resource, namespace = self._locate(ref, deadline)
        place = f"/namespaces/{_segment(namespace)}" if namespace else ""
        which = f"/{_segment(ref.name)}" if ref.name else "?" + urlencode({"limit": _MOST_LISTED, **selectors})
        right = f"`{'get' if ref.name else 'list'} {resource}`" + (f" in {code(namespace)}" if namespace else "")
        return _parsed(self._read(f"/{prefix}{place}/{resource}{which}", code(ref), right, deadline))

    def patch(self, ref: ObjectRef, merge: Json, deadline: Deadline) -> None:
        prefix, resource, namespace = self._locate(ref, deadline)
        path = f"/{prefix}/namespaces/{_segment(namespace)}/{resource}/{_segment(ref.name)}"
        self._read(path, code(ref), f"`patch {resource}` in {code(namespace)}", deadline, merge)

    def log(self, pod: ObjectRef, container: str, deadline: Deadline) -> list[str]:
        query = urlencode({"container": container, "tailLines": _LOG_LINES, "limitBytes": _LOG_BYTES})
        path = f"/api/v1/namespaces/{_segment(pod.namespace)}/pods/{_segment(pod.name)}/log?{query}"
        body = self._read(path, code(pod), f"`get pods/log` in {code(pod.namespace)}", deadline)
        return body.decode(errors="replace").splitlines()

    def kinds(self, group: str, version: str, deadline: Deadline) -> Doc:
        """The `groupVersion` and `resources` of a custom API group."""
        if not _GROUP.fullmatch(group) or not _VERSION.fullmatch(version):
            raise OutOfReachError(f"I read nothing of the API group {code(group)} through Kubernetes.")
        found = self.discover(group, version, deadline)
        with self._lock:
            self._served[group, version] = found
        return found

    def discover(self, group: str, version: str, deadline: Deadline) -> Doc:
        """The same of any group. Without a version, of the preferred one."""

        def listed(*steps: str) -> Doc:
            path = "/".join(("/apis" if group else "/api", *map(_segment, filter(None, steps))))
            return _parsed(self._read(path, f"The API group {code('/'.join(steps))}", "API discovery", deadline))

        return listed(group, version or (listed(group).text("preferredVersion.version") if group else "v1"))

    def api_groups(self, deadline: Deadline) -> tuple[int, bytes]:
        return self._send("GET", "/apis", deadline, None)

    def review(self, area: str, kind: Review, spec: Json, deadline: Deadline) -> tuple[int, bytes]:
        """Asks about the bot's own account. A POST, but Kubernetes stores no review."""
        version = f"{area}.k8s.io/v1"
        body = {"apiVersion": version, "kind": kind, **({"spec": spec} if spec else {})}
        return self._send("POST", f"/apis/{version}/{kind.lower()}s", deadline, body)

    def _locate(self, ref: ObjectRef, deadline: Deadline) -> tuple[str, str, str]:
        """The API path, resource and namespace."""
        if ref.kind in READABLE and (not ref.group or READABLE[ref.kind][0].startswith(f"apis/{ref.group}/")):
            return *READABLE[ref.kind], ref.namespace
        if not _GROUP.fullmatch(ref.group):
            raise OutOfReachError(f"I never read a {code(ref.kind)} through Kubernetes.")
        with self._lock:
            served = self._served.get((ref.group, ref.version), Doc())
        if not _resource_of(served, ref.kind):
            served = self.kinds(ref.group, ref.version, deadline)
        if not (resource := _resource_of(served, ref.kind)):
            raise AbsentError(f"The cluster has no kind {code(ref.kind)}.")
        namespace = ref.namespace if resource.flag("namespaced") else ""
        return f"apis/{served.text('groupVersion')}", _segment(resource.text("name")), namespace

    def _read(self, path: str, what: str, right: str, deadline: Deadline, patch: Json | None = None) -> bytes:
        status, body = self._send("PATCH" if patch else "GET", path, deadline, patch)
        if status == 200:
            return body
        # A proxy's 404 proves no absence.
        if status == 404 and (b'"NotFound"' in body or body.startswith(b"404 page not found")):
            raise AbsentError(f"{what} does not exist.")
        if status == 403:
            raise DeniedError(f"My Kubernetes account lacks {right}.")
        if status == 401:
            raise SourceError("Kubernetes did not accept my credentials.", _CHECK)
        raise SourceError(f"Kubernetes answered HTTP {status}.")

    def _send(self, method: str, path: str, deadline: Deadline, sent: Json | None) -> tuple[int, bytes]:
        import urllib3

        settings = self.connect().configuration
        # Read for each request, because that is when the library refreshes a token.
        headers = {auth["key"]: auth["value"] for auth in settings.auth_settings().values() if auth["value"]}
        headers |= {"Content-Type": _CONTENT_TYPES[method]} if sent else {}
        body = json.dumps(sent) if sent else None
        try:
            answer: tuple[int, bytes] = self._transport.request(method, settings.host + path, body, headers, deadline)
        except urllib3.exceptions.HTTPError as error:
            route = through(self._transport.proxy)
            bypass = bypass_advice(settings.host) if route else ""
            # A proxy's failure and a broken connection wrap the error that says why.
            cause = error.args[-1] if error.args and isinstance(error.args[-1], Exception) else error
            refused = isinstance(cause, urllib3.exceptions.NewConnectionError)
            if isinstance(cause, urllib3.exceptions.TimeoutError | TimeoutError) and not refused:
                raise TooSlowError(f"Kubernetes did not answer{route} within {deadline}.", bypass) from error
            reason = Redactor().text(str(cause)).rpartition(": ")[2]
            raise SourceError(f"Cannot reach Kubernetes{route}: {code(reason)}.", bypass or _CHECK) from error
        return answer


def _resource_of(served: Doc, kind: str) -> Doc:
    whole = (entry for entry in served.each("resources") if "/" not in entry.text("name"))
    return next((entry for entry in whole if entry.text("kind") == kind), Doc())


def _segment(name: str) -> str:
    if name in (".", ".."):
        raise OutOfReachError(f"{code(name)} is not the name of an object.")
    return quote(name, safe="")


def _parsed(body: bytes) -> Doc:
    try:
        return Doc(json.loads(body))
    except ValueError as error:
        raise SourceError("Kubernetes answered with something that is not JSON.", _CHECK) from error


_CHECK = "Check KUBECONFIG."
