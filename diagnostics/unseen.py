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
    Topic.CLUSTER: "{target}",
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
    return _SUBJECTS[read.topic].format(target=code(read.target), revision=code(short(read.revision)))
