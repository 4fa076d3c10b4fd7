"""Upgrades of unmodified public charts, checked and then synced. CI does not run this: it lacks the charts.

PUBLIC_UPGRADES=folder-of-upgrades .venv/bin/python -m pytest -s tests/integration/check/public_upgrades.py

An upgrade is a folder with the charts `before` and `after`. It may have `values.yaml` for both, and `outside.yaml` with
volumes, or objects that the chart's Jobs would make. In those two, `$APP` is the name of the app and of its namespace.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from diagnostics.model.check import Outlook
from tests.lab.cleanup import remove_apps
from tests.lab.good_changes.chain import ChangingApp
from tests.lab.good_changes.trial import Sight, open_readers, try_change
from tests.lab.layout import TOOLS
from tests.support.public_stand_ins import publish_images_of, stand_in_for_the_cloud

UPGRADES = sorted(chart.parent for chart in Path(os.environ["PUBLIC_UPGRADES"]).glob("*/after"))


@pytest.fixture
def app(fresh_name):
    """What it installs is removed afterwards, since a chart's cluster-scoped objects would reach other apps."""
    app = ChangingApp(fresh_name)
    app.installed = []
    yield app
    remove_apps(app.name)
    app.kubectl("delete", "persistentvolumeclaims", "--all", "--wait=false")
    listed = {"apiVersion": "v1", "kind": "List", "items": app.installed}
    (app.repo / "installed.json").write_text(json.dumps(listed))
    app.kubectl("delete", "--ignore-not-found", "--wait=false", "-f", str(app.repo / "installed.json"))


def optional_text(app, file):
    return file.read_text().replace("$APP", app.name) if file.exists() else ""


def use_chart(app, chart, values):
    app.files = {str(file.relative_to(chart)): file.read_text() for file in chart.rglob("*") if file.is_file()}
    command = [TOOLS / "bin/helm", "template", app.name, chart, "-n", app.name, "--include-crds", "-f", "-"]
    manifests = list(filter(None, yaml.safe_load_all(subprocess.check_output(command, input=values, text=True))))
    app.installed += manifests
    publish_images_of(manifests)
    app.operators.append(lambda: stand_in_for_the_cloud(app) or app.state()[1:] == ("Healthy", "Succeeded"))


@pytest.mark.parametrize("folder", UPGRADES, ids=lambda folder: folder.name)
def test_only_an_upgrade_that_fails_is_said_to(app, folder):
    values = optional_text(app, folder / "values.yaml")
    app.installed += yaml.safe_load_all(optional_text(app, folder / "outside.yaml"))
    app.apply(*app.installed)
    use_chart(app, folder / "before", values)
    app.start(automated=False, source={"helm": {"values": values}})

    use_chart(app, folder / "after", values)
    with open_readers() as readers:
        trial = try_change(readers, app, "upgrade")
    print(f"\n{folder.name}: {trial}")
    if trial.failure:
        assert trial.reports[Sight.FULL].outlook in (Outlook.WILL_FAIL, Outlook.MAY_FAIL)
    else:
        assert {each.outlook for each in trial.reports.values()} <= {Outlook.NO_FAULT_FOUND, Outlook.MAY_FAIL}
