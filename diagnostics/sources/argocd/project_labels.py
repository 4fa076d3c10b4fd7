"""Reads the labels of Argo CD's projects."""

from diagnostics.deadline import Deadline
from diagnostics.sources.argocd.client import ArgoClient


def read_project_labels(client: ArgoClient, deadline: Deadline) -> dict[str, dict[str, str]]:
    """Argo CD leaves out the projects that the token may not read, with no error."""
    projects = client.get("/api/v1/projects", {}, deadline).each("items")
    return {project.text("metadata.name"): project.mapping("metadata.labels") for project in projects}
