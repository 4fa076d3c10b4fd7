"""Installs CustomResourceDefinitions."""

from diagnostics.model.base import Json
from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import crd

_installed: set[str] = set()
_applied: list[Json] = []
"""Many scenarios install the same ones."""


def install(group: str, *kinds: str, version: str = "v1", namespaced: bool = True) -> str:
    """Gives their apiVersion."""
    return install_definitions(*(crd(group, kind, version, namespaced=namespaced) for kind in kinds))


def install_definitions(*definitions: Json) -> str:
    """Gives the first one's apiVersion, once Kubernetes serves them all. Argo CD catches up by itself."""
    specs = [definition["spec"] for definition in definitions]
    kinds = [(f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["kind"]) for spec in specs]
    if new := [each for each in definitions if each not in _applied]:
        clients.wait("a CRD", lambda: clients.apply(*new))
        _applied.extend(new)

    def is_served(api: str, kind: str) -> bool:
        return any(each["kind"] == kind for each in kube.get(f"/apis/{api}").raise_for_status().json()["resources"])

    with clients.kube() as kube:
        clients.wait("its kinds", lambda: all(is_served(*each) for each in kinds))
    _installed.update(f"{api}/{kind}" for api, kind in kinds)
    return kinds[0][0]


def until_argo_cd_knows_them() -> None:
    """Every kind that this process has installed. Argo CD publishes what it knows only every 10 to 20 s."""

    def known() -> list[str]:
        clusters = argo.get("/api/v1/clusters").json()["items"]
        return next(each for each in clusters if each["name"] == "in-cluster")["info"].get("apiVersions", [])

    with clients.argo() as argo:
        clients.wait("the new kinds in Argo CD", lambda: _installed.issubset(known()))


def own_group(app: App) -> str:
    """So that a change to its kinds or their checks reaches no other app."""
    return f"{app.name}.example.com"
