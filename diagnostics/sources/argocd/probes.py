"""Reads that tell how an Argo CD, the way to it and the token are set up."""

import queue
import threading
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.model.doc import Doc
from diagnostics.sources.argocd.client import ArgoClient
from diagnostics.sources.argocd.fleet_reads import only
from diagnostics.sources.argocd.project_labels import read_project_labels
from diagnostics.sources.argocd.transport import ArgoTransport, Until
from diagnostics.sources.argocd.watch_stream import WATCH_PATH
from diagnostics.views.revisions import sources_of

READ_SECONDS = 10
LIST_SECONDS = 30
_APPS = "/api/v1/applications"
_USER = "/api/v1/session/userinfo"


@dataclass(frozen=True)
class ListedApp:
    """An app's project, namespace and name, as Argo CD lists it."""

    project: str
    namespace: str
    name: str
    repositories: tuple[str, ...] = ()
    """The Git addresses of its sources."""
    labels: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class RawAnswer:
    """A summary of an HTTP response that came in place of the API's, such as a login page."""

    status: int
    redirect: str
    """Without its query, which may hold a login's state."""
    is_web_page: bool
    is_argo_cd_page: bool


class ArgoProbe:
    """The doctor's read-only checks of one Argo CD."""

    def __init__(self, client: ArgoClient) -> None:
        self.connection = client.connection
        self._client = client
        self._listing = threading.Lock()
        self._apps: list[ListedApp] | None = None

    def user(self) -> str:
        """Empty when the token is not accepted: this route refuses nobody."""
        found = self._get(_USER)
        return (found.text("username") or "?") if found.flag("loggedIn") else ""

    def raw_answer(self) -> RawAnswer | None:
        """What comes in place of the API's answer, if anything does."""
        connection = self.connection
        headers = httpx.Headers({"Authorization": f"Bearer {connection.current_token}"})
        headers.update(connection.headers)
        try:
            transport = ArgoTransport(verify=connection.trust(), limits=httpx.Limits(), proxy=connection.proxy)
            with httpx.Client(transport=transport, timeout=Until(Deadline(READ_SECONDS))) as http:
                answer = http.get(connection.url + _USER, headers=headers)
            target = answer.url.join(answer.headers["location"]) if answer.has_redirect_location else None
        except (httpx.HTTPError, httpx.InvalidURL):
            return None
        return RawAnswer(
            status=answer.status_code,
            redirect=str(target.copy_with(query=None, fragment=None, userinfo=b"")) if target else "",
            is_web_page="html" in answer.headers.get("content-type", ""),
            is_argo_cd_page=b"<title>Argo CD</title>" in answer.content,
        )

    def version(self) -> str:
        return self._get("/api/version").text("Version")

    def own_namespace(self) -> str:
        return self._get("/api/v1/settings").text("controllerNamespace")

    def can(self, resource: str, action: str, target: str) -> bool:
        if "/" in action:
            # Argo CD would cut it at the slash, and answer another question.
            raise ValueError(f"can-i takes no fine-grained action such as {action}")
        return self._get(f"/api/v1/account/can-i/{resource}/{action}/{quote(target)}").text("value") == "yes"

    def apps(self) -> list[ListedApp]:
        with self._listing:
            if self._apps is None:
                query = only(("metadata.name", "metadata.namespace", "metadata.labels", "spec"))
                self._apps = [_listed(item) for item in self._client.items(_APPS, query, Deadline(LIST_SECONDS))]
            return self._apps

    def projects(self) -> set[str]:
        """Those that the token may read, or of which it sees an app."""
        return self.project_labels().keys() | {app.project for app in self.apps()}

    def project_labels(self) -> dict[str, dict[str, str]]:
        return read_project_labels(self._client, Deadline(READ_SECONDS))

    def is_listed(self, app: ListedApp, seconds: float) -> bool:
        query = {"name": app.name, "appNamespace": app.namespace, **only(("metadata.name",))}
        return bool(self._client.get(_APPS, query, Deadline(seconds)).each("items"))

    def stream_delivers(self, app: ListedApp, seconds: float) -> bool:
        """A watch of one app begins with an event at once. Cut to its type, that is too small to fill any buffer."""
        query = {"name": app.name, "appNamespace": app.namespace, "fields": "error,result.type"}
        outcome: queue.SimpleQueue[SourceError | None] = queue.SimpleQueue()

        def listen() -> None:
            try:
                delivered = any(self._client.events(WATCH_PATH, query))
                outcome.put(None if delivered else SourceError("The stream ended before its first event."))
            except SourceError as error:
                outcome.put(error)

        threading.Thread(target=listen, name="stream-probe", daemon=True).start()
        try:
            if error := outcome.get(timeout=seconds):
                raise error
        except queue.Empty:
            return False
        return True

    def _get(self, path: str) -> Doc:
        return self._client.get(path, {}, Deadline(READ_SECONDS))


def _listed(item: Doc) -> ListedApp:
    sources = [*sources_of(item["spec"]), item["spec.sourceHydrator.drySource"]]
    addresses = dict.fromkeys(source.text("repoURL") for source in sources if not source.text("chart"))
    return ListedApp(
        item.text("spec.project") or "default",
        item.text("metadata.namespace"),
        item.text("metadata.name"),
        tuple(address for address in addresses if address and not address.startswith("oci://")),
        item.mapping("metadata.labels"),
    )
