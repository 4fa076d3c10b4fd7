"""`make demo`: a small shop on the lab, and the real bot to ask about it and fix it."""

import tempfile
from pathlib import Path

from bot import cli
from bot.config.source_settings import live_instance
from bot.demo.tour import DemoFault, DemoRevert, run_tour
from diagnostics.fleet.app_state import STUCK_AFTER
from tests.lab.app import App
from tests.lab.boot import running_lab
from tests.lab.clients import environment, kubectl, token
from tests.lab.gitea_monorepo import GiteaMonorepo
from tests.lab.histories.files import PROD, TAG_TYPO, helm_app
from tests.lab.histories.history import bystander, guilty
from tests.lab.layout import LabError
from tests.lab.manifests import argo, config_map, deployment, job, probe
from tests.lab.node.image import Image
from tests.lab.resource_tree import until_the_tree_catches_up
from tests.lab.scenario import Scenario, stage_all


def _image(app: App, tag: str, **behaviour: object) -> str:
    return Image(**behaviour).publish(f"registry.example/shop/{app.name}:{tag}")


def _release(app: App, message: str, *objects: dict) -> None:
    app.deploy_healthy(deployment(image=_image(app, "1.4.0")))
    app.push(*objects, message=message)
    app.sync()


def checkout(app: App) -> None:
    _release(app, "Bump checkout to 1.4.1", deployment(image="registry.example/shop/checkout:1.4.l"))
    app.until_pods("Degraded", 1)
    app.settle("Synced", "Progressing", "Succeeded")


def payments(app: App) -> None:
    logs = [
        "connecting to postgres://payments:demo-only-password@db:5432/payments",
        'FATAL: password authentication failed for user "payments"',
        "shutting down",
    ]
    _release(app, "Use the new database", deployment(image=_image(app, "1.5.0", exit_code=1, logs=logs)))
    app.until_pods("Degraded", 1)
    app.settle("Synced", "Progressing", "Succeeded")


def catalog(app: App) -> None:
    logs = ["applying 0042_add_sku", 'ERROR: column "sku" already exists']
    hook = job("migrate", argo(hook="PreSync"), image=_image(app, "migrate", exit_code=1, logs=logs))
    _release(app, "Add SKUs to products", deployment(image=_image(app, "1.5.0")), hook, config_map())
    app.settle("OutOfSync", "Healthy", "Failed")


def emails(app: App) -> None:
    app.push(deployment())
    app.create({"targetRevision": "master"})


def search(app: App) -> None:
    image = _image(app, "2.0.0", startup_seconds=1500, logs=["loading the index: 10%", "loading the index: 20%"])
    slow = deployment(
        spec={"progressDeadlineSeconds": 3600}, image=image, readinessProbe=probe(initialDelaySeconds=1500)
    )
    _release(app, "Index reviews too", slow)
    app.until('"value":"Running"},{"name":"Node","value":"node-1"},{"name":"Containers","value":"0/1"')
    app.settle("Synced", "Progressing", "Succeeded")


def storefront(app: App) -> None:
    app.deploy_healthy(deployment(image=_image(app, "3.2.0")))


def _starved_storefront() -> DemoFault:
    app = App("storefront", new=False)

    def begin() -> None:
        kubectl("annotate", "--overwrite", "application", app.name, f"{STUCK_AFTER}=10s")
        hungry = _image(app, "3.3.0", memory_mi=300)
        app.push(deployment(image=hungry, resources={"limits": {"memory": "128Mi"}}), message="Cache the catalog")
        app.sync()

    def end() -> None:
        app.git("revert", "--no-edit", "HEAD")
        app.sync()

    return DemoFault("A bad release of `storefront` goes out, whose annotation allows a deploy 10 s.", begin, end)


def _basket_on_gitea(repo: GiteaMonorepo) -> DemoRevert:
    repo.under_a_set(app := helm_app(repo))
    app.until_healthy()

    def begin() -> None:
        guilty(repo, (PROD, *TAG_TYPO))
        bystander(repo, (PROD, "cpu: 10m", "cpu: 20m"))
        app.until_a_pod_fails()
        until_the_tree_catches_up(app.name)

    def merge() -> str:
        before = repo.head
        repo.merge(repo.pull_requests("open")[0]["number"])
        # As the Git host's webhook would.
        app.catch_up()
        return repo.git("diff", "--unified=2", before)

    story = f"An ApplicationSet deploys `{app.name}` from a monorepo on Gitea. Eight commits go out, and one is bad."
    return DemoRevert(app.name, story, begin, merge)


SHOP = [
    Scenario(build=build, app=build.__name__) for build in (checkout, payments, catalog, emails, search, storefront)
]


def run_demo() -> int:
    try:
        with running_lab(), tempfile.TemporaryDirectory() as clones:
            print(f"Deploying {len(SHOP) + 1} apps, and breaking most of them", flush=True)
            stage_all(SHOP)
            revert = _basket_on_gitea(repo := GiteaMonorepo("basket"))
            print("Starting the bot against a local stand-in for Slack", flush=True)
            repositories = repo.repositories(Path(clones))
            instance = live_instance(environment() | {"ARGOCD_AUTH_TOKEN": token("fixer")}, repositories=repositories)
            instance.warm_up()
            run_tour(instance, mishap=_starved_storefront(), revert=revert)
            repositories.close()
            print("Cleaning up", flush=True)
    except LabError as error:
        print(f"The lab cannot run here: {error}.\nRunning `argo-why demo` instead.", flush=True)
        return cli.main(["demo"])
    return 0
