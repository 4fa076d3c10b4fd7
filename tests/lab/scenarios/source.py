"""The Source family."""

import json

from tests.lab.app import App
from tests.lab.layout import CLOSED, GIT_URL
from tests.lab.manifests import (
    chart,
    config_map,
    config_map_yaml,
    deployment,
)
from tests.lab.scenario import scenario


@scenario("repo-auth", "private/shop.git", withholds="sync restart-repo-server")
def repository_wants_credentials(app: App) -> None:
    app.create({"repoURL": f"{GIT_URL}/private/shop.git"})


@scenario("revision-not-found", "master")
def branch_was_renamed(app: App) -> None:
    app.push(deployment())
    app.create({"targetRevision": "master"})


@scenario("path-not-found", "overlays/prod")
def path_absent(app: App) -> None:
    app.push(deployment())
    app.create({"path": "overlays/prod"})


@scenario("render-failed", "templates/settings.yaml")
def helm_value_absent(app: App) -> None:
    app.push(files=chart(settings=config_map_yaml("{{ .Values.db.host }}")))
    app.create()


@scenario("app-too-large")
def manifests_over_the_size_limit(app: App) -> None:
    app.push(*[config_map(f"page-{n}", text="x" * 200_000) for n in range(60)])
    app.create()


@scenario("source-empty", withholds="prune sync")
def everything_vanished_from_git(app: App) -> None:
    app.push(config_map())
    app.create(syncPolicy={"automated": {"prune": True}})
    app.settle("Synced", "Healthy", "Succeeded")
    app.push(files={"README.md": "moved"}, message="Move the manifests")
    app.refresh()
    app.until("wipe out")


@scenario("repo-unreachable", "connection refused")
def git_host_is_down(app: App) -> None:
    app.create({"repoURL": f"http://127.0.0.1:{CLOSED}/shop.git"})


@scenario("revision-not-found", "2.0.0")
def chart_version_absent(app: App) -> None:
    app.create({"repoURL": f"{GIT_URL}/charts", "chart": "shop", "path": "", "targetRevision": "2.0.0"})


@scenario("revision-not-found", "0123456789abcdef")
def pinned_commit_absent(app: App) -> None:
    app.push(config_map())
    app.create({"targetRevision": "0123456789abcdef" * 2 + "01234567"})


@scenario("path-not-found", "k8s/extras", "source 2 of 2")
def second_source_has_no_path(app: App) -> None:
    app.push(config_map())
    app.create(sources=[app.origin, app.origin | {"path": "k8s/extras"}])


@scenario("render-failed", "Kustomize", "service.yaml")
def kustomization_names_an_absent_file(app: App) -> None:
    app.push(files={"kustomization.yaml": "resources: [service.yaml]\n"})
    app.create()


@scenario("render-failed", "settings.yaml", "line")
def yaml_is_malformed(app: App) -> None:
    app.push(files={"settings.yaml": config_map_yaml("a: b: c")})
    app.create()


@scenario("render-failed", "authentication required")
def chart_fails_with_the_words_of_a_git_error(app: App) -> None:
    app.push(files=chart(settings='{{ fail "authentication required: connection refused" }}'))
    app.create()


@scenario("render-unstable", "data.password", withholds="sync")
def chart_makes_a_random_password(app: App) -> None:
    secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  password: {{ randAlpha 16 | b64enc }}\n"
    app.push(files=chart(secret=secret))
    app.create()
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")
    app.refresh("hard")
    app.settle("OutOfSync")


@scenario("duplicate-resource", "ConfigMap/settings")
def one_object_in_two_files(app: App) -> None:
    app.push(config_map(), files={"copy.json": json.dumps(config_map(mode="test"))})
    app.create()
    app.until("RepeatedResourceWarning")
