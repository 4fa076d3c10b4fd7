"""Charts in Git and from a Helm repository, with one source or several."""

from tests.lab.histories.files import PROD, TAG_TYPO, VALUES, helm_app, published_chart
from tests.lab.histories.history import bystander, guilty, history, truth
from tests.lab.monorepo import AUTO, CHART, Monorepo

UNTAGGED = VALUES.replace('  tag: "1.4.0"\n', "  pullPolicy: Always\n")


@history
def tag_in_the_values_file_among_edits_to_that_file(repo):
    (app := helm_app(repo)).start()
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    commit = guilty(repo, (PROD, *TAG_TYPO), (PROD, "MODE: live", "MODE: live\n  REGION: eu"))
    bystander(repo, (PROD, "# Production.", "# Production.\n# Owned by the shop.\n#"))
    bystander(repo, (f"{CHART}/values-staging.yaml", *TAG_TYPO))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")


@history
def later_values_file_wins_over_the_same_tag_in_an_earlier_one(repo):
    region = f"{CHART}/regions/eu.yaml"
    repo.commit({region: '# Europe\n\nimage: {tag: "1.4.0"}\n'}, "Add a region")
    (app := helm_app(repo, valueFiles=["values-prod.yaml", "regions/eu.yaml"])).start()
    commit = guilty(repo, (region, *TAG_TYPO))
    bystander(repo, (PROD, *TAG_TYPO))
    app.until_a_pod_fails()
    return truth(app, commit, region, "1.4.l")


@history
def tag_from_app_version(repo):
    (app := helm_app(repo, UNTAGGED)).start()
    commit = guilty(repo, (f"{CHART}/Chart.yaml", *TAG_TYPO))
    bystander(repo, (f"{CHART}/Chart.yaml", "version: 1.0.0", "description: The shop\nversion: 1.0.1"))
    app.until_a_pod_fails()
    return truth(app, commit, f"{CHART}/Chart.yaml", "appVersion")


@history
def repository_in_the_charts_defaults(repo):
    (app := helm_app(repo)).start()
    commit = guilty(repo, (f"{CHART}/values.yaml", "shop/web", "shop/wbe"))
    bystander(repo, (PROD, "cpu: 10m", "cpu: 15m"))
    app.until_a_pod_fails()
    return truth(app, commit, f"{CHART}/values.yaml", "shop/wbe")


@history
def image_of_a_subchart(repo):
    values = VALUES.replace("enabled: false", "enabled: true\n  image: registry.example/shop/web:1.4.0")
    (app := helm_app(repo, values)).start()
    commit = guilty(repo, (PROD, "shop/web:1.4.0", "shop/cache:7"))
    bystander(repo, (f"{CHART}/charts/cache/values.yaml", "web:1.4.0", "cache:7"))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "cache:7")


@history
def memory_limit_in_a_chart_that_never_renders_the_same(repo):
    app = helm_app(repo, f"{VALUES}alwaysRestart: true\n")
    app.create()
    app.sync()
    app.until_healthy_after_a_sync()
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    commit = guilty(repo, (PROD, "256Mi", "16Mi"))
    bystander(repo, (PROD, "cpu: 20m", "cpu: 30m"))
    app.catch_up()
    app.sync()
    app.until_pods("Degraded", 1)
    app.refresh("hard")
    app.settle("OutOfSync", "Progressing", "Succeeded")
    return truth(app, commit, PROD, "16Mi")


@history
def literal_in_a_template(repo):
    template = f"{CHART}/templates/deployment.yaml"
    (app := helm_app(repo)).start()
    commit = guilty(repo, (template, "      containers:", "      nodeSelector:\n        pool: gpu\n      containers:"))
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    app.catch_up()
    app.until("FailedScheduling")
    app.settle("Synced", "Progressing", "Succeeded")
    return truth(app, commit, template, "pool: gpu")


@history
def values_source_in_the_same_repository(repo):
    path = "envs/prod/values.yaml"
    app = repo.values_app()
    repo.commit({path: "\ufeff" + VALUES.replace("\n", "\r\n")}, "Set up production")
    app.start()
    bystander(repo, (f"{CHART}/values.yaml", 'tag: ""', 'tag: "1.4.l"'))
    commit = guilty(repo, (path, *TAG_TYPO))
    app.until_a_pod_fails()
    return truth(app, commit, path, "1.4.l")


@history
def values_source_in_another_repository_while_both_move(repo):
    path, other = "envs/prod/values.yaml", Monorepo(f"{repo.name}-values")
    app = repo.values_app(values_in=other)
    other.commit({path: VALUES}, "Set up production")
    app.start(syncPolicy=AUTO)
    bystander(repo, (f"{CHART}/Chart.yaml", "version: 1.0.0", "version: 1.0.1"))
    commit = guilty(other, (path, *TAG_TYPO))
    bystander(other, (path, "cpu: 10m", "cpu: 20m"))
    app.until_a_pod_fails()
    return truth(app, commit, path, "1.4.l", other)


@history
def published_chart_with_a_values_source(repo):
    path = "envs/prod/values.yaml"
    repo.commit({path: VALUES}, "Set up production")
    chart = published_chart(repo) | {"helm": {"valueFiles": [f"$values/{path}"]}}
    (app := repo.app("", chart, repo.source(ref="values"))).start()
    commit = guilty(repo, (path, "256Mi", "16Mi"), (path, "MODE: live", "MODE: 16Mi-test"))
    bystander(repo, (path, "cpu: 10m", "cpu: 20m"))
    app.until_a_pod_fails()
    return truth(app, commit, path, "memory: 16Mi")


@history
def values_file_that_no_longer_parses(repo):
    (app := helm_app(repo)).start()
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    commit = guilty(repo, (PROD, "    memory: 256Mi", "    memory: 256Mi: 1"))
    bystander(repo, (f"{CHART}/values.yaml", "MODE: live", "MODE: test"))
    app.refresh()
    app.until("ComparisonError", events=False)
    return truth(app, commit, PROD, "256Mi")


@history
def first_deploy_with_a_bad_tag_blames_nobody(repo):
    app = helm_app(repo, VALUES.replace(*TAG_TYPO))
    bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
    app.create(syncPolicy=AUTO)
    app.until_a_pod_fails()
    return truth(app, "", PROD, "1.4.l")
