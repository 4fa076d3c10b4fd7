"""Reads about a revision that has not been synced. None of them changes the app or the cluster."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import DeniedError, RefusedError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Read, Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd import grpc_web
from diagnostics.sources.argocd.app_reads import app_path
from diagnostics.sources.argocd.candidate_objects import Pair, kept_of_pair, paired
from diagnostics.sources.argocd.client import ArgoClient, Query
from diagnostics.sources.argocd.fleet_reads import app_entry, only
from diagnostics.sources.argocd.ownership import ownership
from diagnostics.sources.argocd.renders import Renders
from diagnostics.sources.common.fetchers import Fetchers
from diagnostics.sources.common.trimming import pick
from diagnostics.text.words import is_commit
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.references import object_ref

MOST_DRY_RUNS = 6
_BATCH_BYTES = 900_000
"""ingress-nginx refuses a body of over 1 MB by default."""
_BATCH_OBJECTS = 100
_SERVER_SIDE_DIFF = "/application.ApplicationService/ServerSideDiff"
_ABOUT_AN_OBJECT = re.compile(r"for resource (?P<kind>\w+)/(?P<name>\S+?): (?P<error>.*)", re.DOTALL)
_REFUSED = "error running server side apply in dryrun mode"
_RULES = (
    *("destinations", "clusterResourceWhitelist", "clusterResourceBlacklist"),
    *("namespaceResourceWhitelist", "namespaceResourceBlacklist"),
)
CANDIDATE_FETCHERS: Fetchers["CandidateReads", [Read, Facts, Deadline]] = Fetchers()


class CandidateReads:
    """The reader of unsynced revisions for one answer. All that it returns is redacted."""

    def __init__(self, client: ArgoClient, redactor: Redactor) -> None:
        self._client = client
        self._redactor = redactor
        self._pairs: dict[tuple[AppId, tuple[str, ...]], list[Pair]] = {}

    def perform(self, read: Read, facts: Facts, deadline: Deadline) -> Any:
        return CANDIDATE_FETCHERS.methods[read.topic](self, read, facts, deadline)

    def _get(self, facts: Facts, route: str, query: Query, deadline: Deadline) -> Doc:
        app = facts.snapshot.app
        scope = {"appNamespace": app.namespace, "project": facts.app.project}
        return self._client.get(f"{app_path(app)}/{route}", {**scope, **query}, deadline, redactor=self._redactor)

    @CANDIDATE_FETCHERS.register(Topic.CANDIDATE)
    def _candidate(self, read: Read, facts: Facts, deadline: Deadline) -> Any:
        """Each object of the revision or of the live app. Or, under `error`, why the revision does not render."""
        renew_refs = self._client.connection.renew_refs
        renders = Renders(partial(self._get, facts, "manifests"), facts.app, self._redactor, renew_refs=renew_refs)
        sources = facts.app.authored_sources
        moving = [at for at, each in enumerate(read.after) if not (is_commit(each) or sources[at]["chart"])]
        with ThreadPoolExecutor(1, thread_name_prefix="managed") as pool:
            managed = pool.submit(self._get, facts, "managed-resources", {}, deadline)
            try:
                if moving and renew_refs:
                    renders.refresh_branches(deadline)
                manifests = renders.as_authored([*read.after], deadline)
            except RefusedError as error:
                return {"error": error.message}
            pairs = paired(facts.app, manifests, managed.result().each("items"))
        self._pairs[facts.snapshot.app, read.after] = pairs
        return {"objects": [kept_of_pair(pair, self._redactor) for pair in pairs]}

    @CANDIDATE_FETCHERS.register(Topic.DRY_RUN)
    def _dry_run(self, read: Read, facts: Facts, deadline: Deadline) -> Any:
        """For each object that was tried: Kubernetes' `refusal`, Argo CD's own `failure`, or neither."""
        wanted = {each.object.key[1:] for each in read.suspects}
        # Argo CD's masking of a Secret in this call has had faults.
        waiting = [
            pair
            for pair in self._pairs[facts.snapshot.app, read.after]
            if pair.key in wanted and pair.key[:2] != ("", "Secret")
        ]
        results: list[Json] = []
        for _ in range(MOST_DRY_RUNS):
            if not (batch := _first_batch(waiting)):
                break
            tried = self._tried(facts, batch, deadline)
            results += tried
            waiting = waiting[len(tried) :]
        return results

    def _tried(self, facts: Facts, batch: list[Pair], deadline: Deadline) -> list[Json]:
        """Argo CD goes through them in order, and stops at the first error."""
        results = [dict(zip(("group", "kind", "namespace", "name"), pair.key, strict=True)) for pair in batch]
        for pair in batch:
            self._redactor.learn(pair.manifest.value, pair.key[1])
        try:
            self._client.call(_SERVER_SIDE_DIFF, _request(facts, batch), deadline, self._redactor)
        except RefusedError as error:
            found = _ABOUT_AN_OBJECT.search(error.message)
            names = [(pair.key[1], pair.key[3]) for pair in batch]
            if not found or found.group("kind", "name") not in names:
                return [each | {"failure": error.message} for each in results]
            at = names.index((found["kind"], found["name"]))
            if _REFUSED not in error.message:
                return [*results[:at], results[at] | {"failure": found["error"]}]
            writers = ownership(batch[at].live, Doc(batch[at].placed), self._redactor)
            return [*results[:at], results[at] | {"refusal": found["error"], "ownership": writers}]
        return results

    @CANDIDATE_FETCHERS.register(Topic.PROJECT_RULES)
    def _project_rules(self, _: Read, facts: Facts, deadline: Deadline) -> Any:
        """With those that it inherits from global projects."""
        path = f"/api/v1/projects/{quote(facts.app.project, safe='')}/detailed"
        try:
            found = self._client.get(path, {}, deadline, redactor=self._redactor)
        except DeniedError as error:
            raise DeniedError("The Argo CD token lacks the permission `projects, get, *`.") from error
        specs = [each["spec"] for each in (found["project"], *found.each("globalProjects"))]
        rules = {name: [each.value for spec in specs for each in spec.each(name)] for name in _RULES}
        return self._redactor.field(rules, "", ()) | {"signed": bool(specs[0]["signatureKeys"])}

    @CANDIDATE_FETCHERS.register(Topic.OWNERS)
    def _owners(self, read: Read, facts: Facts, deadline: Deadline) -> Any:
        """Those of the objects that another app on the same cluster declares, each with that app."""
        wanted, own = {each.object.key for each in read.suspects}, facts.snapshot.app
        names = tuple(each.object.name for each in read.suspects)
        query = only(("metadata.name", "metadata.namespace", "spec", "status.resources"))
        return [
            pick(entry, ("group", "kind", "namespace", "name")) | {"apps": [app_entry(*other)]}
            for item in self._client.items("/api/v1/applications", query, deadline)
            if (other := (item.text("metadata.namespace"), item.text("metadata.name"))) != (own.namespace, own.name)
            for entry in item.where("status.resources", "name", names)
            if object_ref(Application(item.value).cluster, entry).key in wanted
            and not (entry.flag("requiresPruning") or entry.flag("hook"))
        ]


def _first_batch(pairs: list[Pair]) -> list[Pair]:
    """An error names only a kind and a name, so a batch holds no two that share both."""
    batch: dict[tuple[str, str], Pair] = {}
    size = 0
    for pair in pairs[:_BATCH_OBJECTS]:
        size += len(json.dumps(pair.manifest.value))
        if batch and (size > _BATCH_BYTES or (pair.key[1], pair.key[3]) in batch):
            break
        batch[pair.key[1], pair.key[3]] = pair
    return list(batch.values())


def _request(facts: Facts, batch: list[Pair]) -> bytes:
    """An `ApplicationServerSideDiffQuery`. Only its error is of use, so a live object's name stands in for it."""

    def live(pair: Pair) -> bytes:
        names = pick(pair.live, ("apiVersion", "kind")) | {
            "metadata": pick(pair.live["metadata"], ("name", "namespace"))
        }
        return grpc_web.message([*enumerate(pair.key, 1), (6, json.dumps(names))])

    app = facts.snapshot.app
    scope = enumerate((app.name, app.namespace, facts.app.project), 1)
    return grpc_web.message(
        [*scope, *((4, live(each)) for each in batch), *((5, json.dumps(each.placed)) for each in batch)]
    )
