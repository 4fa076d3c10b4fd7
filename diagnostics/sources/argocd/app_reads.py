"""Reads about one app from Argo CD: the route that each takes, and what is kept of the response."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, OutOfReachError, RefusedError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId, ObjectRef
from diagnostics.model.snapshot import LOGS_ARE_OFF, Read, Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.redaction.service_addresses import addresses_in
from diagnostics.sources.argocd.client import ArgoClient, Query, embedded
from diagnostics.sources.argocd.field_diffs import changes_of
from diagnostics.sources.argocd.live_state import applied_state, timestamps
from diagnostics.sources.argocd.mistyped_fields import mistyped_fields
from diagnostics.sources.argocd.ownership import ownership
from diagnostics.sources.argocd.pod_logs import LEAD_IN_LINES, kept_of_log
from diagnostics.sources.argocd.renders import RENDER_FETCHERS, RenderMemo, Renders
from diagnostics.sources.common import trimming
from diagnostics.sources.common.fetchers import Fetchers
from diagnostics.sources.common.read_ahead import ReadAhead
from diagnostics.sources.common.trimming import (
    SYNC_OPTIONS,
    pick,
    sync_options_annotation,
    trim_events,
    trim_object,
    without_termination_logs,
)
from diagnostics.text.words import code
from diagnostics.views.application import Application

LOG_LINES = 200
MOST_EVENTS = trimming.MOST_EVENTS
MOST_DIFFED_OBJECTS = 50
MOST_LABELLED_NODES = 1000
"""A larger tree is kept without its labels and selectors, which would take too long to redact."""
_LONGEST_LOG_ENTRY = 256 * 1024
_MOST_EARLY_LOG_ENTRIES = 1000
_STATUS_CHANGE = re.compile(r"Updated (?:sync|health) status: \w* -> \w+")
_IDENTITY = ("group", "version", "kind", "namespace", "name")
_NODE = (*_IDENTITY, "uid", "parentRefs", "info", "images", "health", "createdAt", "resourceVersion")
APP_FETCHERS: Fetchers["ArgoReads", [Read, Deadline]] = Fetchers()
_REQUESTS: Fetchers["ArgoReads", [Read, Deadline]] = Fetchers()
"""Of the topics that can be read ahead. Unlike the fetchers, these give the response as it came."""


def app_path(app: AppId) -> str:
    return f"/api/v1/applications/{quote(app.name, safe='')}"


def object_query(ref: ObjectRef) -> Json:
    return {"resourceName": ref.name} | ref.model_dump(include={"namespace", "group", "version", "kind"})


def fetch_object(get: Callable[[Json], Doc], ref: ObjectRef) -> Doc:
    """An object of an app's tree, not yet redacted. `get` asks that app's route `resource`."""
    try:
        return embedded(get(object_query(ref)), "manifest")
    except RefusedError as error:
        if "not found" in error.cause:
            raise AbsentError(error.cause) from error
        raise


class ArgoReads:
    """The reader of one app's routes in Argo CD. All that it returns is redacted."""

    def __init__(
        self,
        client: ArgoClient,
        app_id: AppId,
        app: Application,
        redactor: Redactor,
        *,
        log_excerpts: bool,
        renders: RenderMemo | None = None,
        ahead: ReadAhead | None = None,
        on_tree: Callable[[list[Doc]], None] = lambda _: None,
    ) -> None:
        """`on_tree` gets the tree's nodes before they are redacted, which in a large app takes long."""
        self._on_tree = on_tree
        self._ahead = ahead or ReadAhead()
        self._client = client
        self._id = app_id
        self._app = app
        self._redactor = redactor
        self._log_excerpts = log_excerpts
        self._scope = {"appNamespace": app_id.namespace, "project": app.project}
        self._renders = Renders(
            partial(self._get, "manifests"), app, redactor, renew_refs=client.connection.renew_refs, memo=renders
        )

    def perform(self, read: Read, deadline: Deadline) -> Any:
        readers = APP_FETCHERS.bound_to(self) | RENDER_FETCHERS.bound_to(self._renders)
        try:
            return readers[read.topic](read, deadline)
        except DeniedError as error:
            lacking = f"{APP_FETCHERS.permissions.get(read.topic, 'applications, get')}, {self._app.project}/*"
            if "permission denied" not in error.cause:
                raise
            raise DeniedError(f"The Argo CD token lacks the permission {code(lacking)}.") from error
        except AbsentError as error:
            if read.topic in (Topic.OBJECT, Topic.TIMESTAMPS):
                raise
            raise RefusedError(error.cause) from error

    def read_ahead(self, read: Read, deadline: Deadline) -> None:
        request = ArgoReads._whole_log if read.topic is Topic.LOG else _REQUESTS.methods[read.topic]
        if self._log_excerpts or read.topic is not Topic.LOG:
            self._ahead.start(read, partial(request, self, read, deadline))

    def _response(self, read: Read, deadline: Deadline) -> Any:
        return self._ahead.response(read, partial(_REQUESTS.methods[read.topic], self, read, deadline))

    def _get(self, route: str, query: Query, deadline: Deadline) -> Doc:
        path = f"{app_path(self._id)}/{route}"
        return self._client.get(path, {**self._scope, **query}, deadline, redactor=self._redactor)

    @APP_FETCHERS.register(Topic.TREE)
    def _tree(self, _: Read, deadline: Deadline) -> Any:
        found = self._get("resource-tree", {}, deadline).each("nodes")
        self._on_tree(found)
        labelled = len(found) <= MOST_LABELLED_NODES and any(node.text("kind") == "Service" for node in found)
        nodes = [pick(node, _NODE) | (_labels(node) if labelled else {}) for node in found]
        if not self._log_excerpts:
            # A failed pod's health message is its termination message, which can be the end of its log.
            for pod in (node for node in nodes if node.get("kind") == "Pod" and "health" in node):
                pod["health"] = pick(Doc(pod["health"]), ("status",))
        return {"nodes": self._redactor.field(nodes, "", ())}

    @_REQUESTS.register(Topic.OBJECT)
    def _request_object(self, read: Read, deadline: Deadline) -> Doc:
        return fetch_object(lambda query: self._get("resource", query, deadline), target_of(read))

    @APP_FETCHERS.register(Topic.OBJECT)
    def _object(self, read: Read, deadline: Deadline) -> Any:
        found = self._response(read, deadline)
        kept = self._keep(found if self._log_excerpts else without_termination_logs(found))
        addresses = addresses_in(found)
        return kept | ({"addresses": self._redactor.field(addresses, "", ())} if addresses else {})

    @_REQUESTS.register(Topic.EVENTS)
    def _request_events(self, read: Read, deadline: Deadline) -> Doc:
        ref = target_of(read)
        query = {"resourceNamespace": ref.namespace, "resourceName": ref.name, "resourceUID": ref.uid}
        return self._get("events", query, deadline)

    @APP_FETCHERS.register(Topic.EVENTS)
    def _events(self, read: Read, deadline: Deadline) -> Any:
        return self._redactor.field(trim_events(self._response(read, deadline)), "", ())

    @APP_FETCHERS.register(Topic.APP_EVENTS)
    def _app_events(self, _: Read, deadline: Deadline) -> Any:
        events = self._get("events", {}, deadline).each("items")
        # Their names end in a time that is finer than a second.
        events.sort(key=lambda event: (event.text("lastTimestamp"), event.text("metadata.name")))
        # Since 3.6 the objects that caused a change of health follow it, as free text.
        changes = [(event, found[0]) for event in events if (found := _STATUS_CHANGE.match(event.text("message")))]
        return [pick(event, ("lastTimestamp",)) | {"message": change} for event, change in changes[-MOST_EVENTS:]]

    @APP_FETCHERS.register(Topic.OWN_EVENTS)
    def _own_events(self, _: Read, deadline: Deadline) -> Any:
        events = trim_events(self._get("events", {}, deadline))
        for event in events:
            if change := _STATUS_CHANGE.match(Doc(event).text("message")):
                event["message"] = change[0]
        return self._redactor.field(events, "", ())

    @APP_FETCHERS.register(Topic.WINDOWS)
    def _windows(self, _: Read, deadline: Deadline) -> Any:
        return self._redactor.field(self._get("syncwindows", {}, deadline).value, "", ())

    @_REQUESTS.register(Topic.LOG)
    def _request_log(self, read: Read, deadline: Deadline) -> Iterable[Doc | None]:
        pod = target_of(read)
        path = f"{app_path(self._id)}/pods/{quote(pod.name, safe='')}/logs"
        query = {"namespace": pod.namespace, "container": read.container, "previous": read.previous}
        lines = (read.tail or LOG_LINES) + LEAD_IN_LINES
        return self._client.stream(
            path, {**self._scope, **query, "tailLines": lines}, deadline, longest=_LONGEST_LOG_ENTRY
        )

    def _whole_log(self, read: Read, deadline: Deadline) -> list[Doc | None] | None:
        """None for one that is too long to hold: Argo CD makes an entry of each step of a progress bar."""
        entries = list(islice(self._request_log(read, deadline), _MOST_EARLY_LOG_ENTRIES))
        return entries if len(entries) < _MOST_EARLY_LOG_ENTRIES else None

    @APP_FETCHERS.register(Topic.LOG, permission="logs, get")
    def _log(self, read: Read, deadline: Deadline) -> Any:
        if not self._log_excerpts:
            raise OutOfReachError(LOGS_ARE_OFF)
        return kept_of_log(self._response(read, deadline), read.tail or LOG_LINES, self._redactor)

    @_REQUESTS.register(Topic.MANAGED)
    @_REQUESTS.register(Topic.OWNERSHIP)
    def _request_managed(self, read: Read, deadline: Deadline) -> list[Doc]:
        query = target_of(read).model_dump(include={"namespace", "group", "kind", "name"})
        return self._get("managed-resources", query, deadline).each("items")

    @APP_FETCHERS.register(Topic.MANAGED)
    def _managed(self, read: Read, deadline: Deadline) -> Any:
        declared = (embedded(item, "targetState") for item in self._response(read, deadline))
        return [self._keep(target) for target in declared if target]

    @APP_FETCHERS.register(Topic.OWNERSHIP)
    def _ownership(self, read: Read, deadline: Deadline) -> Any:
        item = next(iter(self._response(read, deadline)), Doc())
        return ownership(embedded(item, "liveState"), embedded(item, "targetState"), self._redactor)

    @APP_FETCHERS.register(Topic.DIFF)
    def _diff(self, _: Read, deadline: Deadline) -> Any:
        differing = {ref.key[1:] for ref in self._app.out_of_sync}
        managed = {
            tuple(item.text(field) for field in ("group", "kind", "namespace", "name")): item
            for item in self._get("managed-resources", {}, deadline).each("items")
        }
        items = [item for key, item in managed.items() if key in differing]
        annotated = (
            (key, embedded(item, side))
            for key, item in managed.items()
            for side in ("targetState", "liveState")
            if SYNC_OPTIONS in item.text(side)
        )
        # What is merely absent or left over says least, and is listed in the Application anyway.
        items.sort(key=lambda item: "null" in (item.text("liveState"), item.text("targetState")))
        objects = [
            pick(item, _IDENTITY)
            | changes_of(
                live=embedded(item, "normalizedLiveState"),
                desired=embedded(item, "predictedLiveState") if embedded(item, "targetState") else Doc(),
                as_stored=embedded(item, "liveState"),
                declared=embedded(item, "targetState"),
                redactor=self._redactor,
            )
            for item in items[:MOST_DIFFED_OBJECTS]
        ]
        for item, kept in zip(items, objects, strict=False):
            if mistyped := mistyped_fields(embedded(item, "targetState"), self._redactor):
                kept["mistyped"] = mistyped
        return {
            "objects": objects,
            "total": len(items),
            "options": self._redactor.field(sync_options_annotation(annotated), "", ()),
        }

    @APP_FETCHERS.register(Topic.APPLIED)
    def _applied(self, _: Read, deadline: Deadline) -> Any:
        return applied_state(self._get("managed-resources", {}, deadline).each("items"), self._redactor)

    @APP_FETCHERS.register(Topic.TIMESTAMPS)
    def _timestamps(self, read: Read, deadline: Deadline) -> Any:
        return self._redactor.field(timestamps(self._request_object(read, deadline)), "", ())

    @APP_FETCHERS.register(Topic.COMMIT)
    def _commit(self, read: Read, deadline: Deadline) -> Any:
        query: Json = {"sourceIndex": read.source_index} if len(self._app.sources) > 1 else {}
        if read.history_id is not None:
            query["versionId"] = read.history_id
        found = self._get(f"revisions/{quote(read.revision, safe='')}/metadata", query, deadline)
        return {
            "author": self._redactor.text(found.text("author").partition(" <")[0], 100),
            "message": self._redactor.text(found.text("message").partition("\n")[0], 300),
            "date": found.text("date"),
        } | ({"tags": [self._redactor.text(tag) for tag in tags]} if (tags := found.texts("tags")) else {})

    def _keep(self, found: Doc) -> Any:
        return self._redactor.document(trim_object(found))


def _labels(node: Doc) -> Json:
    """A pod's labels, or a Service's selector."""
    kind, info = node.text("kind"), node["networkingInfo"]
    if kind == "Service":
        return {"selector": info.mapping("targetLabels")}
    return {"labels": info.mapping("labels")} if kind == "Pod" else {}


def target_of(read: Read) -> ObjectRef:
    if read.target is None:
        raise ValueError(f"a {read.topic} read needs a target")
    return read.target
