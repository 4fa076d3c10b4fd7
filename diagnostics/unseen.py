"""What an answer asked for and did not get."""

from collections import defaultdict

from diagnostics.snapshot import Read, Topic
from diagnostics.views.facts import Facts
from diagnostics.words import code, listing, short

_SUBJECTS = {
    Topic.TREE: "the app's resource tree",
    Topic.OBJECT: "{target}",
    Topic.EVENTS: "the events of {target}",
    Topic.LOG: "the log of {target}",
    Topic.MANAGED: "the app's {target} objects",
    Topic.DIFF: "the diff",
    Topic.RENDERED: "the rendered manifests",
    Topic.PENDING_RENDER: "whether the source holds newer manifests",
    Topic.COMMIT: "commit {revision}",
    Topic.CHANGE: "what the deploy changed",
    Topic.APPLICATION: "the app {app}",
    Topic.APP_EVENTS: "the app's own events",
    Topic.APP_STATES: "the states of the child apps",
    Topic.APPLICATION_SET: "{target}",
    Topic.PROJECT: "{target}",
    Topic.WINDOWS: "the sync windows",
    Topic.PEERS: "whether other apps drift alike",
    Topic.CLUSTER: "{target}",
    Topic.CLUSTER_EVENTS: "the events of {target}",
    Topic.CLUSTER_LOG: "the log of {target}",
    Topic.CLUSTER_KINDS: "which kinds the cluster has",
}


def unseen_reads(facts: Facts) -> tuple[str, ...]:
    """One sentence for each reason."""
    subjects: dict[str, list[str]] = defaultdict(list)
    for reading in facts.asked.values():
        if not reading.seen:
            subjects[reading.detail or "It is not in this snapshot."].append(_subject(reading.read))
    return tuple(f"Could not read {listing(dict.fromkeys(found), 3)}. {why}" for why, found in subjects.items())


def _subject(read: Read) -> str:
    if read.topic is Topic.CLUSTER and read.target and not read.target.name:
        return f"the cluster's {code(read.target)} objects"
    app = code(read.app.name if read.app else "")
    subject = _SUBJECTS[read.topic].format(target=code(read.target), revision=code(short(read.revision)), app=app)
    return f"{subject} in {app}" if read.app and read.topic is not Topic.APPLICATION else subject
