"""Argo CD's cache of the cluster, which it rebuilds after an edit of `argocd-cm`.

An event that was queued before a rebuild can be applied after it. Argo CD then shows an old version of that object
until it lists the kind again, up to ten minutes later, and no refresh helps.
"""

import json
import secrets
import time
from collections.abc import Callable

import httpx

from diagnostics.model.base import Json
from tests.lab import clients

_USUAL_LAG_SECONDS = 5


def set_health_check(group_kind: str, script: str) -> None:
    """Starts a rebuild, so a scenario that calls this is marked `edits_settings`."""
    data = {f"resource.customizations.health.{group_kind}": script}
    clients.kubectl("patch", "cm/argocd-cm", "-p", json.dumps({"data": data}))


def rebuild() -> None:
    # Argo CD's own call for this would leave a Secret that registers the cluster.
    set_health_check("lab.example.com_Unused", f"-- {secrets.token_hex(4)}")


def stale_objects(refreshed_nodes: Callable[[], list[Json]]) -> list[str]:
    """The objects in an app's resource tree whose last change Argo CD does not catch up with."""
    # Argo CD drops every change of Endpoints on purpose.
    nodes = [node for node in refreshed_nodes() if "resourceVersion" in node and node["kind"] != "Endpoints"]
    # An object that is deleted during a rebuild stays in the tree, and another rebuild would not remove it.
    behind = [node for node in nodes if _live_version(node) not in ("", node["resourceVersion"])]
    if not behind:
        return []
    time.sleep(_USUAL_LAG_SECONDS)
    shown = {node.get("uid"): node.get("resourceVersion") for node in refreshed_nodes()}
    return [f"{node['kind']}/{node['name']}" for node in behind if shown.get(node["uid"]) == node["resourceVersion"]]


def _live_version(node: Json) -> str:
    try:
        found = clients.get(f"{node['kind']}.{node.get('group', '')}/{node['name']}", node.get("namespace", "default"))
    except httpx.HTTPStatusError as error:
        if error.response.status_code == httpx.codes.NOT_FOUND:
            return ""
        raise
    return found["metadata"]["resourceVersion"]
