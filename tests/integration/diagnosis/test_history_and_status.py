"""What `status` and `history` make of a real Argo CD's records."""

from datetime import UTC, datetime, timedelta

from bot.config.source_settings import live_instance
from diagnostics.deadline import Deadline
from diagnostics.fleet.status import report_status
from diagnostics.reports.history import report_history
from diagnostics.views.facts import Facts
from tests.lab.manifests import argo, config_map, job
from tests.support.direct_diagnosis import collect, why


def test_a_sync_in_its_hook_is_deploying_and_the_rollback_after_it_is_no_re_sync(app, bare_lab, stack):
    instance = live_instance(bare_lab)
    stack.callback(instance.client.close)

    def status():
        own = [each for each in instance.summaries(Deadline(30)) if each.app.name == app.name]
        return report_status("", own, datetime.now(UTC), timedelta(minutes=10))

    def newest():
        return report_history(Facts(collect(instance, app.name, report_history))).deploys[0]

    app.deploy_healthy(config_map())
    app.push(config_map(mode="new"), job("migrate", argo(hook="PreSync")))
    app.sync()
    app.until_pods("Progressing", 1)
    assert (len(status().deploying), why(instance, app.name).verdict, newest().state) == (1, "wait", "syncing now")

    app.argo.delete(f"{app.path}/operation", headers={"Content-Type": "application/json"}).raise_for_status()
    app.until_the_sync_fails()
    assert newest().state == "terminated, no object applied"

    app.argo.post(f"{app.path}/rollback", json={"id": 0}).raise_for_status()
    app.settle("OutOfSync", "Healthy", "Succeeded")
    assert (newest().repeat.kind, len(status().waiting)) == ("rollback", 1)
