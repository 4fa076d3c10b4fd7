"""A recorded fault, as if it had begun with a deploy of some real commits. The real rules and the real search run."""

from datetime import timedelta

import yaml

from diagnostics.deadline import Deadline
from diagnostics.engine import explain
from diagnostics.errors import AbsentError
from diagnostics.model.git import GitPrefix
from diagnostics.model.snapshot import Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.renders import Renders
from diagnostics.sources.collector import collect
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from tests.support.git.traced_history import TracedHistory


def diagnose_after(recording, server, cache, first, *commits, failing_since=0):
    """Each commit is its author and all of the app's objects. `failing_since` is in seconds after the deploy."""
    application = recording.body["application"]

    def files(objects):
        namespace = {"namespace": application["spec"]["destination"]["namespace"]}
        placed = [each | {"metadata": each["metadata"] | namespace} for each in objects]
        return {"k8s/app.yaml": yaml.safe_dump_all(placed, sort_keys=False)}

    history = TracedHistory(server, cache, files(first))
    history.sources = [history.source("k8s")]
    for author, objects in commits:
        history.commit(files(objects), by=author)
    _deploy(recording, history, failing_since)

    def manifests(query, deadline):
        return history.get("/manifests", query, deadline)

    def perform(read):
        if read.topic is Topic.CHANGE:
            return Renders(manifests, Application(application), Redactor()).change(read, Deadline(30))
        if read.topic in (Topic.GUILTY_COMMIT, Topic.ORIGIN):
            return history.read(**dict(read)).value
        raise AbsentError("It was not recorded.")

    snapshot = recording.snapshot().but(git=(GitPrefix(url=server.url),))
    return explain(Facts(collect(snapshot, explain, lambda read, _: lambda: perform(read), Deadline(60))))


def _deploy(recording, history, failing_since):
    status, source = recording.status, history.sources[0]
    began = Application(recording.body["application"]).health_since - timedelta(seconds=failing_since)
    status["history"] = [
        {"id": number, "revision": revision, "source": source, "deployStartedAt": when, "deployedAt": when}
        for number, revision in enumerate([history.first, history.head])
        for when in [(began - timedelta(days=1 - number)).isoformat()]
    ]
    recording.body["application"]["spec"]["source"] = source
    status["sync"]["revision"] = history.head
    status["operationState"]["syncResult"] |= {"revision": history.head, "source": source}
    for reading in recording.readings("app-events"):
        reading["data"] = []
