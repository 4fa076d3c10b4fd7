"""The Delete family."""

from tests.lab.app import App
from tests.lab.manifests import config_map, obj
from tests.lab.scenario import scenario


@scenario("prune-needed", "legacy", meanwhile="unexplained")
def removed_from_git_but_not_pruned(app: App) -> None:
    app.deploy_healthy(config_map(), config_map("legacy"), syncPolicy={"automated": {}})
    app.push(config_map(), message="Drop the legacy settings")
    app.refresh()
    app.settle("OutOfSync")


@scenario("finalizer-stuck", "backup.example.com/snapshot", meanwhile="unexplained")
def finalizer_blocks_the_prune(app: App) -> None:
    legacy = obj("v1", "ConfigMap", "legacy", metadata={"finalizers": ["backup.example.com/snapshot"]})
    app.deploy_healthy(config_map(), legacy)
    app.push(config_map())
    app.sync(prune=True)
    app.until("Pending deletion")
