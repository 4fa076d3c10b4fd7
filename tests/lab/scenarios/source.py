"""The Source family."""

import json

from tests.lab.app import App
from tests.lab.layout import ADMISSION, CLOSED, GIT_URL
from tests.lab.manifests import (
    RANDOM_PASSWORD,
    chart,
    config_map,
    config_map_yaml,
    deployment,
    obj,
)
from tests.lab.oci import publish
from tests.lab.scenario import scenario


@scenario("repo-auth", "private/shop.git", withholds="sync restart-repo-server")
def repository_wants_credentials(app: App) -> None:
    app.create({"repoURL": f"{GIT_URL}/private/shop.git"})


@scenario("revision-not-found", "master")
def branch_was_renamed(app: App) -> None:
    app.push(deployment())
    app.create({"targetRevision": "master"})


@scenario("path-not-found", "overlays/prod", unlike="revision-not-found render-failed source-empty")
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


@scenario("source-empty", withholds="prune sync", unlike="prune-needed")
def everything_vanished_from_git(app: App) -> None:
    app.push(config_map())
    app.create(syncPolicy={"automated": {"prune": True}})
    app.settle("Synced", "Healthy", "Succeeded")
    app.push(files={"README.md": "moved"}, message="Move the manifests")
    app.refresh()
    app.until("wipe out")


@scenario("repo-unreachable", "connection refused", unlike="destination-unreachable argocd-unhealthy")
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


@scenario("render-failed", "Kustomize", "service.yaml", unlike="path-not-found")
def kustomization_names_an_absent_file(app: App) -> None:
    app.push(files={"kustomization.yaml": "resources: [service.yaml]\n"})
    app.create()


@scenario("render-failed", "settings.yaml", "line")
def yaml_is_malformed(app: App) -> None:
    app.push(files={"settings.yaml": config_map_yaml("a: b: c")})
    app.create()


@scenario("render-failed", "authentication required", unlike="repo-auth repo-unreachable")
def chart_fails_with_the_words_of_a_git_error(app: App) -> None:
    app.push(files=chart(settings='{{ fail "authentication required: connection refused" }}'))
    app.create()


@scenario("render-unstable", "data.password", withholds="sync", unlike="drift-mutated drift-manual")
def chart_makes_a_random_password(app: App) -> None:
    app.push(files=chart(secret=RANDOM_PASSWORD))
    app.create()
    app.sync_and_render_anew()


@scenario("duplicate-resource", "ConfigMap/settings")
def one_object_in_two_files(app: App) -> None:
    app.push(config_map(), files={"copy.json": json.dumps(config_map(mode="test"))})
    app.create()
    app.until("RepeatedResourceWarning")


@scenario("repo-auth", "private/charts")
def chart_repository_wants_credentials(app: App) -> None:
    app.create({"repoURL": f"{GIT_URL}/private/charts", "chart": "shop", "path": "", "targetRevision": "1.x"})


@scenario("repo-unreachable", "certificate")
def git_host_has_an_unknown_certificate(app: App) -> None:
    app.create({"repoURL": f"https://127.0.0.1:{ADMISSION}/shop.git"})


@scenario("revision-not-found", "unpublished", since="3.1")
def artifact_tag_absent(app: App) -> None:
    app.create(publish(app, app.name, config_map()) | {"targetRevision": "unpublished"})


@scenario("image-not-found", "web:next", "It came with", since="3.1")
def artifact_brings_a_bad_image(app: App) -> None:
    app.create(publish(app, f"{app.name}-a", deployment()))
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")
    app.create(publish(app, f"{app.name}-b", deployment(image="registry.example/shop/web:next")))
    app.sync()
    app.until("ImagePullBackOff", events=False)


@scenario("image-not-found", "web:next", "It came with the deploy of")
def values_from_a_second_source_bring_a_bad_image(app: App) -> None:
    values = App(f"{app.name}-values")
    values.push(files={"prod.yaml": "tag: 1.4.0"})
    app.push(files=chart(web=json.dumps(deployment(image="registry.example/shop/web:{{ .Values.tag }}"))))
    helm = {"helm": {"valueFiles": ["$values/k8s/prod.yaml"]}}
    app.create(sources=[app.origin | helm, {"repoURL": values.origin["repoURL"], "ref": "values"}])
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")
    values.push(files={"prod.yaml": "tag: next"}, message="Use the next build")
    app.sync()
    app.until("ImagePullBackOff", events=False)


@scenario("render-unstable", "rolled-at", unlike="drift-mutated")
def chart_stamps_the_time_under_server_side_apply(app: App) -> None:
    web = deployment()
    web["spec"]["template"]["metadata"]["annotations"] = {"rolled-at": "at {{ now | unixEpoch }}{{ randAlpha 4 }}"}
    app.push(files=chart(web=json.dumps(web)))
    app.create(syncPolicy={"syncOptions": ["ServerSideApply=true"]})
    app.sync_and_render_anew()


@scenario("source-empty", "ConfigMap/settings")
def chart_is_switched_off(app: App) -> None:
    app.push(files=chart(settings="{{ if not .Values.off }}\n" + config_map_yaml("a") + "{{ end }}"))
    app.create()
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")
    app.create({"helm": {"parameters": [{"name": "off", "value": "true"}]}})
    app.refresh()
    app.settle("OutOfSync")


@scenario("duplicate-resource", "ServiceAccount/web", verdict="healthy")
def two_templates_make_one_object(app: App) -> None:
    account = json.dumps(obj("v1", "ServiceAccount", "web"))
    app.push(files=chart(web=account, worker=account))
    app.create()
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")
