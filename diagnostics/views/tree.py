"""An app's resource tree: its objects, and all that they own."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.views.references import object_ref


class Node:
    """One object of an app's resource tree."""

    def __init__(self, cluster: str, doc: Doc) -> None:
        self.doc = doc
        self.ref = object_ref(cluster, doc)
        health = doc["health"]
        self.health = health.text("status")
        self.message = health.text("message")
        self.is_pod = self.ref.kind == "Pod" and not self.ref.group and bool(self.ref.uid)

    def info(self, name: str) -> Doc:
        return next(iter(self.doc.where("info", "name", (name,))), Doc())["value"]

    @property
    def deleting(self) -> bool:
        return self.message == "Pending deletion"

    @cached_property
    def status_reason(self) -> str:
        """The STATUS column of `kubectl get pods`."""
        return self.info("Status Reason").text()

    @cached_property
    def age_order(self) -> tuple[int, str]:
        """Sorts oldest first. A rollback reuses an old ReplicaSet, so its revision outranks its birth."""
        return Doc(self.info("Revision").text().removeprefix("Rev:")).number(), self.doc.text("createdAt")


class Tree:
    """A view of an app's resource tree."""

    def __init__(self, cluster: str, doc: Doc) -> None:
        self.nodes = [Node(cluster, node) for node in doc.each("nodes")]
        self._by_key = {node.ref.key: node for node in self.nodes}
        by_uid = {node.ref.uid: node for node in self.nodes if node.ref.uid}
        self._owners: dict[Node, Node] = {}
        self._children: dict[Node, list[Node]] = defaultdict(list)
        for node in (each for each in self.nodes if each.doc.get("parentRefs")):
            owners = (by_uid.get(parent.text("uid")) for parent in node.doc.each("parentRefs"))
            if owner := next(filter(None, owners), None):
                self._owners[node] = owner
                self._children[owner].append(node)

    def find(self, ref: ObjectRef) -> Node | None:
        return self._by_key.get(ref.key)

    def owner(self, node: Node) -> Node | None:
        return self._owners.get(node)

    def children(self, node: Node, kind: str) -> list[Node]:
        return [child for child in self._children.get(node, ()) if child.ref.kind == kind]

    def path(self, node: Node) -> list[Node]:
        """From the topmost owner down to this node."""
        path = [node]
        while (owner := self.owner(path[0])) and owner not in path:
            path.insert(0, owner)
        return path

    def chain(self, node: Node) -> tuple[ObjectRef, ...]:
        """Its path, as a cause holds it."""
        return tuple(step.ref for step in self.path(node))

    def descendants(self, node: Node) -> Iterator[Node]:
        """Nearest first."""
        queue = [node]
        for owner in queue:
            # Each node has one owner here, so only a cycle through the start can repeat.
            children = [child for child in self._children.get(owner, ()) if child is not node]
            queue += children
            yield from children

    def of_kind(self, *kinds: str) -> list[Node]:
        """Those that exist, and are not on their way out."""
        return [node for node in self.nodes if node.ref.kind in kinds and node.ref.uid and not node.deleting]

    @cached_property
    def roots(self) -> list[Node]:
        return [node for node in self.nodes if node not in self._owners]

    @cached_property
    def judged_roots(self) -> list[Node]:
        """Without those that have no health and own nothing, which are most of a large app."""
        return [node for node in self.roots if node.health or node in self._children]

    @cached_property
    def superseded(self) -> set[Node]:
        """Old ReplicaSets and a CronJob's earlier Jobs, with all that they own."""
        old: set[Node] = set()
        for owner in self._children:
            generations = self.children(owner, "Job") if owner.ref.kind == "CronJob" else []
            generations += [child for child in self.children(owner, "ReplicaSet") if child.info("Revision")]
            for earlier in sorted(generations, key=lambda child: child.age_order)[:-1]:
                old.update([earlier], self.descendants(earlier))
        return old
