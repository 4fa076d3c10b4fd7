"""Where the API server keeps the objects of a kind, by any name that kubectl takes for it."""

from collections.abc import Iterator

import httpx

from diagnostics.model.base import Json
from tests.lab.layout import LabError

_WHOLE_DISCOVERY = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}


def route_of_kind(api: httpx.Client, item: Json, namespace: str) -> tuple[str, bool] | None:
    """The route that creates this object, and whether it is namespaced. None if its kind is not served."""
    base = f"/{'apis' if '/' in item['apiVersion'] else 'api'}/{item['apiVersion']}"
    served = api.get(base)
    for each in served.json()["resources"] if served.is_success else ():
        if each["kind"] == item["kind"] and "/" not in each["name"]:
            return f"{base}{f'/namespaces/{namespace}' * each['namespaced']}/{each['name']}", each["namespaced"]
    return None


def route_of(api: httpx.Client, target: str, namespace: str) -> str:
    """For a target such as `cm/settings` or `queue.example.com/orders`."""
    kind, _, name = target.partition("/")
    kind, _, wanted_group = kind.lower().partition(".")
    for group, base, resource in _resources(api):
        names = (resource["resource"], resource.get("singularResource"), *resource.get("shortNames", ()))
        if kind in names and wanted_group in ("", group):
            place = f"/namespaces/{namespace}" if resource["scope"] == "Namespaced" else ""
            return f"{base}{place}/{resource['resource']}/{name}"
    raise LabError(f"the API server has no kind for {target}")


def _resources(api: httpx.Client) -> Iterator[tuple[str, str, Json]]:
    """With its group and its version's route, in the server's order of preference."""
    for root in ("/api", "/apis"):
        for group in api.get(root, headers=_WHOLE_DISCOVERY).raise_for_status().json()["items"]:
            name = group["metadata"].get("name", "")
            for version in group["versions"]:
                base = "/".join(filter(None, (root, name, version["version"])))
                yield from ((name, base, resource) for resource in version.get("resources", ()))
