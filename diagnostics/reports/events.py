"""The Kubernetes events of an app and of its objects."""

import re
from collections import defaultdict
from datetime import datetime

from diagnostics.analysis.unseen import unseen_reads
from diagnostics.model.base import Model
from diagnostics.model.identity import ARGO_GROUP, AppId, ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.reports.log_choice import ranked_pods
from diagnostics.reports.logs import MOST_CHOICES, child_apps
from diagnostics.rules.common.suspects import failing_pods
from diagnostics.text.logs.shortening import shortened
from diagnostics.text.words import count, sentences
from diagnostics.views.event import Event, newest_first
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

MOST_OBJECTS = 16
MOST_ROWS = 20
_MOST_FAILING_PODS = 6
_LONGEST_MESSAGE = 300
_OWN_EVENTS = Read(topic=Topic.OWN_EVENTS)
_SILENT_KINDS = frozenset(
    {"ConfigMap", "Secret", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}
    | {"Namespace", "NetworkPolicy", "ControllerRevision", "EndpointSlice", "Endpoints", "CustomResourceDefinition"}
)
"""Kubernetes seldom or never reports on these, and they are most of a large app."""
_POD_ADDRESS = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")
_COMMIT = re.compile(r"(?:(?<= to )|(?<=\())([0-9a-f]{7})[0-9a-f]{33}\b")
_POD_SUFFIX = re.compile(r"(?<=-)[b-df-hj-np-tv-xz24-9]{5}(?![a-z0-9-])")


class EventRow(Model):
    """Like events, in the words of the newest."""

    warning: bool
    reason: str
    message: str
    objects: tuple[ObjectRef, ...]
    count: int
    last_seen: datetime


class EventsReport(Model):
    """The answer to `events`."""

    app: AppId
    taken_at: datetime
    link: str
    summary: str
    rows: tuple[EventRow, ...] = ()
    """Warnings first, and then the newest first."""
    omitted: int = 0
    unseen: tuple[str, ...] = ()
    children: tuple[AppId, ...] = ()
    """Their events are not among these."""


def report_events(facts: Facts) -> EventsReport:
    nodes = _worth_reading(facts)
    found = _own_events(facts) + [
        (node.ref, event) for node in nodes[:MOST_OBJECTS] for event in facts.events(node.ref)
    ]
    rows = sorted(_merged(found), key=_urgency, reverse=True)
    unseen = unseen_reads(facts)
    if len(nodes) > MOST_OBJECTS:
        unseen += (f"I read the events of {MOST_OBJECTS} of its {len(nodes):,} objects, those in trouble first.",)
    return EventsReport(
        app=facts.snapshot.app,
        taken_at=facts.now,
        link=facts.snapshot.link,
        summary=_summary(rows, partial=bool(unseen)),
        rows=tuple(rows[:MOST_ROWS]),
        omitted=len(rows[MOST_ROWS:]),
        unseen=unseen,
        children=tuple(child_apps(facts)[:MOST_CHOICES]),
    )


def _urgency(row: EventRow) -> tuple[bool, datetime, int]:
    """The kubelet reports a reason and then a bare `Error: …`, within one second."""
    return row.warning, row.last_seen, len(row.message) * row.warning


def _summary(rows: list[EventRow], *, partial: bool) -> str:
    scope = " in what I could read" if partial else ""
    if not rows:
        return sentences(f"No events{scope}.", "Kubernetes keeps them for about an hour.")
    if not (warnings := sum(row.warning for row in rows)):
        return f"No warnings{scope}, and {count(len(rows), 'normal event')}."
    normal = f" and {count(len(rows) - warnings, 'normal event')}" if len(rows) > warnings else ""
    return f"{count(warnings, 'warning')}{normal}."


def _worth_reading(facts: Facts) -> list[Node]:
    """Argo CD gives the events of one object at a time, so their order decides what a large app's answer holds."""
    tree = facts.tree
    failing = [step for pod in failing_pods(facts)[:_MOST_FAILING_PODS] for step in reversed(tree.path(pod))]
    current = [node for node in tree.nodes if node not in tree.superseded and not node.is_pod]
    unhealthy = [node for node in current if node.health not in ("", "Healthy")]
    # A ReplicaSet that may not create pods can pass for healthy, while its Deployment does not.
    beneath = [each for node in unhealthy for each in tree.children(node, "ReplicaSet") if each not in tree.superseded]
    pods = facts.derived(ranked_pods)
    one_of_each = {tree.owner(pod): pod for pod in reversed(pods)}
    roots = sorted(tree.roots, key=lambda node: not node.health)
    leading = [pod for pod in pods if one_of_each[tree.owner(pod)] is pod]
    ordered = dict.fromkeys([*failing, *unhealthy, *beneath, *leading[:_MOST_FAILING_PODS], *roots, *current, *pods])
    return [node for node in ordered if node.ref.uid and node.ref.kind not in _SILENT_KINDS and not node.ref.is_app]


def _own_events(facts: Facts) -> list[tuple[ObjectRef, Event]]:
    app = facts.snapshot.app
    ref = ObjectRef(cluster="", group=ARGO_GROUP, kind="Application", namespace=app.namespace, name=app.name)
    events = newest_first(facts.doc(_OWN_EVENTS), facts.app.doc.text("metadata.uid"))
    if facts.snapshot.hides_children:
        # The others may name a hidden child, in more forms than can be recognized.
        events = [event for event in events if event.message.startswith(("Updated sync", "Updated health"))]
    return [(ref, event) for event in events]


def _merged(found: list[tuple[ObjectRef, Event]]) -> list[EventRow]:
    groups: dict[tuple[object, ...], list[tuple[ObjectRef, Event]]] = defaultdict(list)
    # Of two in the same second, the later was listed last.
    for ref, event in sorted(found, key=lambda pair: pair[1].last_seen)[::-1]:
        words = event.message.replace(ref.uid, "").replace(ref.name, "")
        words = _POD_SUFFIX.sub("", _POD_ADDRESS.sub("", words))
        groups[event.warning, event.reason, ref.kind, words].append((ref, event))
    return [_row(alike) for alike in groups.values()]


def _row(alike: list[tuple[ObjectRef, Event]]) -> EventRow:
    newest = alike[0][1]
    return EventRow(
        warning=newest.warning,
        reason=newest.reason,
        message=shortened(" ".join(_COMMIT.sub(r"\1", newest.message).split()), _LONGEST_MESSAGE),
        objects=tuple(dict.fromkeys(ref for ref, _ in alike)),
        count=sum(event.count for _, event in alike),
        last_seen=newest.last_seen,
    )
