"""Reads from Argo CD about what surrounds an app: its project, its ApplicationSet and other apps."""

import hmac
import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, RefusedError, SourceError
from diagnostics.fleet.status import STATUS_FIELDS, troubles_of
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ARGO_GROUP, AppId
from diagnostics.model.snapshot import Read, Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.app_reads import app_path, target_of
from diagnostics.sources.argocd.client import ArgoClient, Query, embedded
from diagnostics.sources.argocd.field_diffs import differing_paths
from diagnostics.sources.argocd.sync_records import SyncRecords
from diagnostics.sources.common.fetchers import Fetchers
from diagnostics.sources.common.read_ahead import ReadAhead
from diagnostics.sources.common.trimming import pick, trim_events
from diagnostics.text.words import code
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import SEAL, sources_of
from diagnostics.views.tracking import tracking_app

MOST_PEERS = 6
_APPS = "/api/v1/applications"
_STATE = ("metadata.name", "metadata.namespace", "status.sync.status", "status.health", "status.operationState.phase")
FLEET_FETCHERS: Fetchers["FleetReads", [Read, Facts, Deadline]] = Fetchers()


def only(fields: tuple[str, ...]) -> Query:
    return {"fields": ",".join(f"items.{field}" for field in fields)}


def _read_by(holder: Doc) -> Iterator[str]:
    """The repositories from whose files an ApplicationSet's generators take parameters."""
    for generator in holder.each("generators"):
        if generator["git.files"]:
            yield generator.text("git.repoURL")
        yield from _read_by(generator["matrix"] or generator["merge"])


def fetch_application(client: ArgoClient, app: AppId, deadline: Deadline) -> Doc | None:
    """None when it is absent or may not be read: Argo CD does not say which."""
    scope = {"appNamespace": app.namespace} if app.namespace else {}
    try:
        return client.get(app_path(app), scope, deadline)
    except (AbsentError, DeniedError):
        return None
    except RefusedError:
        # Argo CD will not serve an app whose project is gone, but still lists it.
        return next(iter(client.get(_APPS, {"name": app.name, **scope}, deadline).each("items")), None)


def redacted_application(found: Doc, redactor: Redactor, key: str) -> Json:
    """Its seals are keyed with a secret, so that no hidden value can be guessed from them."""

    def digest(value: Any) -> str:
        return hmac.new(key.encode(), json.dumps(value, sort_keys=True).encode(), "sha256").hexdigest()

    key_id = digest(None)[:6]

    def seal(holder: Doc) -> str:
        return f"{key_id}.{digest([source.value for source in sources_of(holder)])[:12]}"

    def syncs(app: Doc) -> list[Doc]:
        state = app["status.operationState"]
        return [*app.each("status.history"), state["syncResult"], state["operation.sync"], app["operation.sync"]]

    redacted = Doc(redactor.document(found.value))
    for whole, kept in zip(syncs(found), syncs(redacted), strict=True):
        if sources_of(whole):
            kept.value[SEAL] = seal(whole)
    return {**redacted.value, SEAL: seal(found["spec"])}


def read_application(
    client: ArgoClient, app: AppId, redactor: Redactor, records: SyncRecords, deadline: Deadline, seal_key: str = ""
) -> Json | None:
    """Redacted and sealed, and with its last real sync. None when it is absent or may not be read."""
    found = fetch_application(client, app, deadline)
    return None if found is None else _kept_application(found, client, app, redactor, records, deadline, seal_key)


def _kept_application(
    found: Doc, client: ArgoClient, app: AppId, redactor: Redactor, records: SyncRecords, deadline: Deadline, key: str
) -> Json:
    if not found.text("metadata.name"):
        raise SourceError("The answer from Argo CD holds no application.", "Check ARGOCD_SERVER.")

    def traces(route: str) -> Doc:
        query = {"appNamespace": found.text("metadata.namespace")}
        answer = client.get(f"{app_path(app)}/{route}", query, deadline, redactor=redactor)
        kept = {"items": trim_events(answer), "nodes": [each.value for each in answer.each("nodes") if _failed(each)]}
        return Doc(redactor.field(kept, "", ()))

    return records.completed(redacted_application(found, redactor, key or client.connection.current_token), traces)


def _failed(node: Doc) -> bool:
    return node.text("health.status") == "Degraded"


def listed_applications(
    client: ArgoClient, items: Iterable[Doc], records: SyncRecords, deadline: Deadline
) -> Iterator[Doc]:
    """The items of a list of Applications, each with the phase of its last real sync."""

    def reread(item: Doc) -> Json | None:
        app = AppId(
            instance=records.instance, namespace=item.text("metadata.namespace"), name=item.text("metadata.name")
        )
        return read_application(client, app, Redactor(*client.connection.secrets), records, deadline)

    return records.listed(items, reread)


def watched_application(client: ArgoClient, app: Application, records: SyncRecords) -> Application:
    """An item of the watch stream or of a full list, with its last real sync. It may not be redacted."""
    connection = client.connection
    return records.watched(
        app,
        lambda: redacted_application(app.doc, Redactor(*connection.secrets), connection.current_token),
    )


class FleetReads:
    """The reader of AppProjects, ApplicationSets and other apps. All that it returns is redacted."""

    def __init__(
        self,
        client: ArgoClient,
        redactor: Redactor,
        seal_key: str = "",
        records: SyncRecords | None = None,
        *,
        ahead: ReadAhead | None = None,
    ) -> None:
        self._ahead = ahead or ReadAhead()
        self._seal_key = seal_key
        self._records = records or SyncRecords("")
        self._client = client
        self._redactor = redactor
        self.readers = FLEET_FETCHERS.bound_to(self)

    def perform(self, read: Read, facts: Facts, deadline: Deadline) -> Any:
        try:
            return self.readers[read.topic](read, facts, deadline)
        except DeniedError as error:
            right = FLEET_FETCHERS.permissions.get(read.topic, "applications, get")
            raise DeniedError(f"The Argo CD token lacks the permission {code(right)}.") from error

    def read_ahead(self, read: Read, deadline: Deadline) -> None:
        if read.topic is Topic.APP_STATES:
            self._ahead.start(read, partial(self._request_states, deadline))
        elif read.topic is Topic.APPLICATION and read.app:
            self._ahead.start(read, partial(self._request_application, read.app, deadline))

    def _request_application(self, app: AppId, deadline: Deadline) -> Doc:
        if (found := fetch_application(self._client, app, deadline)) is None:
            raise DeniedError("Argo CD does not show it.")
        return found

    def _request_states(self, deadline: Deadline) -> list[Doc]:
        return self._get(_APPS, only((*_STATE, *STATUS_FIELDS)), deadline).each("items")

    def _get(self, path: str, query: Query, deadline: Deadline) -> Doc:
        return self._client.get(path, query, deadline, redactor=self._redactor)

    @FLEET_FETCHERS.register(Topic.APPLICATION)
    def _application(self, read: Read, facts: Facts, deadline: Deadline) -> Any:
        app = read.app or facts.snapshot.app
        found = self._ahead.response(read, partial(self._request_application, app, deadline))
        return _kept_application(found, self._client, app, self._redactor, self._records, deadline, self._seal_key)

    @FLEET_FETCHERS.register(Topic.APP_STATES)
    def _child_states(self, read: Read, facts: Facts, deadline: Deadline) -> Any:
        children = {(ref.namespace, ref.name) for ref in facts.app.resources if ref.is_app}
        children |= {(node.ref.namespace, node.ref.name) for node in facts.tree.nodes if node.ref.is_app}
        items = self._ahead.response(read, partial(self._request_states, deadline))
        return [
            app_entry(*key) | {"troubles": list(troubles_of(Application(item.value)))}
            for item in listed_applications(self._client, items, self._records, deadline)
            if (key := (item.text("metadata.namespace"), item.text("metadata.name"))) in children
        ]

    @FLEET_FETCHERS.register(Topic.APPLICATION_SET, permission="applicationsets, get, */*")
    def _application_set(self, read: Read, _: Facts, deadline: Deadline) -> Any:
        ref = target_of(read)
        path = f"/api/v1/applicationsets/{quote(ref.name, safe='')}"
        found = self._get(path, {"appsetNamespace": ref.namespace}, deadline)
        members = [
            app_entry(ref.namespace, member.text("application"))
            | pick(member, ("step", "status", "lastTransitionTime"))
            for member in found.each("status.applicationStatus")
        ]
        kept = {"strategy": found.text("spec.strategy.type"), "status": pick(found["status"], ("conditions",))}
        of_git = {"generatorRepositories": [*_read_by(found["spec"])], "hasParent": bool(tracking_app(found))}
        of_git = {key: value for key, value in of_git.items() if value}
        return self._redactor.field({**kept, **of_git, "members": members}, "", ())

    @FLEET_FETCHERS.register(Topic.PROJECT, permission="projects, get, *")
    def _project(self, read: Read, _: Facts, deadline: Deadline) -> Any:
        """Its sync windows or, without a name, the names of all projects."""
        if name := target_of(read).name:
            found = self._get(f"/api/v1/projects/{quote(name, safe='')}", {}, deadline)
            windows = [
                pick(each, ("kind", "schedule", "duration", "timeZone")) for each in found.each("spec.syncWindows")
            ]
            return self._redactor.field({"syncWindows": windows}, "", ())
        return [item.text("metadata.name") for item in self._get("/api/v1/projects", {}, deadline).each("items")]

    @FLEET_FETCHERS.register(Topic.PEERS)
    def _peers(self, read: Read, facts: Facts, deadline: Deadline) -> Any:
        """How many other apps, of a few that might, differ from Git in this field of this kind after a good sync."""
        ref, own = target_of(read), facts.snapshot.app
        alike = 0
        candidates = [
            AppId(instance=own.instance, namespace=app.doc.text("metadata.namespace"), name=app.name)
            for item in self._get(_APPS, only((*_STATE, "status.resources")), deadline).each("items")
            if (app := Application(item.value)).operation.phase == "Succeeded"
            and any((other.group, other.kind) == (ref.group, ref.kind) for other in app.out_of_sync)
        ]
        for peer in [candidate for candidate in candidates if candidate != own][:MOST_PEERS]:
            query = {"appNamespace": peer.namespace, "group": ref.group, "kind": ref.kind}
            alike += any(
                read.matching in (".".join(path[:depth]) for depth in range(len(path) + 1))
                for item in self._get(f"{app_path(peer)}/managed-resources", query, deadline).each("items")
                for path in differing_paths(embedded(item, "normalizedLiveState"), embedded(item, "predictedLiveState"))
            )
        return {"alike": alike}


def app_entry(namespace: str, name: str) -> dict[str, Any]:
    """In the form in which an app is found, and removed for a reader who may not see it."""
    return {"group": ARGO_GROUP, "kind": "Application", "namespace": namespace, "name": name}
