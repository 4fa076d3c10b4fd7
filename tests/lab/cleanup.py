"""Removes the apps of a test that has ended, so that Argo CD stops working on them."""

import httpx

from tests.lab.clients import FROM_CACHE, MERGE_PATCH, kube

_ARGO = "/apis/argoproj.io/v1alpha1"
_NAMES_ONLY = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
_WORKLOADS = (("apps", "deployments"), ("apps", "statefulsets"), ("apps", "daemonsets"), ("batch", "jobs"))


def remove_apps(name: str) -> None:
    """Every ApplicationSet, app and project whose name holds this one, and the workloads in such namespaces.

    The namespaces stay: deleting one costs the API server about a hundred requests.
    """
    with kube() as api:
        for plural in ("applicationsets", "applications", "appprojects"):
            # A parent app or an ApplicationSet can make an app again until it is gone itself.
            while found := _matching(api, f"{_ARGO}/{plural}", name):
                for meta in found:
                    path = f"{_ARGO}/namespaces/{meta['namespace']}/{plural}/{meta['name']}"
                    if meta.get("finalizers"):
                        api.patch(path, json={"metadata": {"finalizers": None}}, headers=MERGE_PATCH)
                    _delete(api, path)
        for meta in _matching(api, "/api/v1/namespaces", name):
            for group, plural in _WORKLOADS:
                _delete(api, f"/apis/{group}/v1/namespaces/{meta['name']}/{plural}")


def _matching(api: httpx.Client, path: str, name: str) -> list[dict]:
    items = api.get(path, params=FROM_CACHE, headers=_NAMES_ONLY).raise_for_status().json()["items"] or []
    return [item["metadata"] for item in items if name in item["metadata"]["name"]]


def _delete(api: httpx.Client, path: str) -> None:
    answer = api.delete(path, params={"propagationPolicy": "Background"})
    if answer.status_code != httpx.codes.NOT_FOUND:
        answer.raise_for_status()
