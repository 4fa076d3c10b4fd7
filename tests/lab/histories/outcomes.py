"""Waits for the ways in which a history's last deploy fails."""

from tests.lab.monorepo import MonorepoApp
from tests.lab.node.image import Image


def until_it_shows(app: MonorepoApp, text: str) -> None:
    """In a deploy that is applied, and never gets healthy."""
    app.catch_up()
    app.until(text)
    app.wait("the sync's end", lambda: app.state()[::2] == ("Synced", "Succeeded"))


def until_the_render_fails(app: MonorepoApp) -> None:
    app.monorepo.push()
    app.refresh()
    app.until("ComparisonError", events=False)


def start_without_auto_sync(app: MonorepoApp) -> None:
    """An automatic sync that fails is retried for minutes."""
    app.create()
    app.sync()
    app.until_healthy()


def until_the_sync_is_refused(app: MonorepoApp) -> None:
    app.catch_up()
    app.sync()
    app.until_the_sync_fails()


def own_image(app_name: str) -> str:
    return Image().publish(f"registry.example/{app_name}/api:2.8.1")


def until_it_crashes(app: MonorepoApp, image: str, *logs: str) -> None:
    """The lab's containers read no settings, so the image turns bad once `Recreate` has replaced the old pod."""
    app.until_healthy()
    Image(exit_code=1, logs=list(logs)).publish(image)
    app.until("CrashLoopBackOff", events=False)
    app.settle("Synced", "Progressing", "Succeeded")
