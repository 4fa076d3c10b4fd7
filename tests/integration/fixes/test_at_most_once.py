"""Racing clicks, crashes, lost answers and refusals in mid-fix."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.demo.standin.slack import words_of
from bot.demo.standin.workspace import RefusalError
from tests.lab import clients
from tests.lab.manifests import argo, config_map, deployment, job
from tests.support.fix_channel import (
    APPROVER,
    AUTO_SYNC,
    GROUP_APPROVER,
    FixChannel,
    application,
    audit_entries,
    bad_release,
    grown_database,
    head,
    running_database,
    settings,
    through,
    uids,
    unsynced_commit,
    window,
)
from tests.support.proxy import act_at, is_write

HEALTHY, NO_SIGN = "is healthy after", "see no sign that it happened"
SKIP_RECONCILE = "argocd.argoproj.io/skip-reconcile"


@pytest.fixture
def start_replica(start_process, slack, proxy):
    """Gives its process, and the way to deliver to it."""
    return lambda: (start_process(settings(projects=["default"]), **through(proxy, "destroyer")), slack.delivery)


def events(redis, *kinds):
    return [entry for entry in audit_entries(redis) if entry["event"] in kinds]


def test_100_racing_clicks_over_two_replicas_run_a_fix_once(app, slack, start_replica, proxy, redis):
    unsynced_commit(app)
    deliveries, channel = [start_replica()[1], start_replica()[1]], FixChannel(slack)
    button = channel.previewed(channel.button(f"why {app.name}", "sync"))
    start = threading.Barrier(100)

    def click(number):
        payload = slack.click_payload(button.post, button.spec, user=(APPROVER, GROUP_APPROVER)[number // 2 % 2])
        start.wait()
        deliveries[number % 2].send("interactive", payload)

    with ThreadPoolExecutor(100) as pool:
        list(pool.map(click, range(100)))
    assert HEALTHY in channel.result()
    assert proxy.writes == [("POST", f"{app.path}/sync")]
    assert len(app.status()["history"]) == 2
    assert (len(events(redis, "approved")), len(events(redis, "refused"))) == (1, 99)
    assert "Refused 99 clicks" in channel.ask("audit")


def test_an_app_has_one_fix_at_a_time(app, start_fix_bot, proxy):
    unsynced_commit(app)
    channel = start_fix_bot()
    sync = channel.previewed(channel.button(f"fix {app.name}", "sync"))
    restart, held, release = channel.choose("restart-workload"), threading.Event(), threading.Event()
    proxy.before = lambda method, _: method == "GET" or held.set() or release.wait(30)
    channel.click(sync)
    assert held.wait(30)
    assert "Another fix, `sync`, is running" in channel.refusal(restart, APPROVER)
    release.set()
    channel.until("Watching what the app does")
    assert "still watching" in channel.refusal(restart, APPROVER)
    assert HEALTHY in channel.result()
    assert len(proxy.writes) == 1


def test_terminate_need_not_wait_for_the_sync_that_it_ends(app, start_fix_bot):
    unsynced_commit(app, deployment(spec={"replicas": 3}), job("migrate", argo(hook="PreSync")))
    channel = start_fix_bot()
    first = channel.button(f"fix {app.name}", "sync")
    channel.click(first)
    app.until("waiting for completion of hook")
    terminate = channel.button(f"fix {app.name}", "terminate")
    assert "The running hook `Job/migrate` is deleted" in channel.words
    channel.click(terminate)
    channel.until("still not in order")
    assert app.status()["operationState"]["message"].startswith("Operation terminated")


MOMENTS = [("reading", 0), ("sending", 0), ("sent", 1), ("reading", 1), ("sending", 1), ("sent", 2), ("watching", 2)]
TWO_STEP_FIXES = {
    "rollback": lambda app: bad_release(app, AUTO_SYNC),
    "recreate-orphan": grown_database,
    "recreate-app": running_database,
}


@pytest.mark.parametrize("moment", MOMENTS, ids=lambda moment: f"{moment[0]}-{moment[1]}")
@pytest.mark.parametrize("fix", TWO_STEP_FIXES)
def test_killed_at_each_step(app, slack, start_replica, proxy, redis, fix, moment):
    TWO_STEP_FIXES[fix](app)
    kept, channel = uids(app, "pods,pvc"), FixChannel(slack)
    process, _ = start_replica()
    button, approvers = channel.button(f"fix {app.name}", fix), [APPROVER]
    if fix != "rollback":
        channel.click(button, GROUP_APPROVER)
        button, approvers = channel.card_button("approve"), [GROUP_APPROVER, APPROVER]
    killed = act_at(proxy, moment, process.kill)
    try:
        channel.click(button)
    except Exception:
        # It can be killed before its acknowledgement has left.
        assert killed.is_set()
    assert killed.wait(60)
    start_replica()
    result = channel.result()

    # A write that was recorded and never arrived is not sent again, unless a second could do nothing.
    lost = moment[0] == "sending" and (fix, moment[1]) != ("recreate-app", 1)
    assert (NO_SIGN if lost else HEALTHY) in result
    assert len(proxy.writes) == len(set(proxy.writes)) == (moment[1] if lost else 2)
    assert [entry["user"] for entry in events(redis, "approved")] == approvers
    assert [entry["result"] for entry in events(redis, "sent")] == ["done"] * len(proxy.writes) + ["unknown"] * lost
    assert len({entry["detail"] for entry in events(redis, "sending")}) == len(proxy.writes) + lost
    assert len(events(redis, "ended")) == 1
    if fix != "rollback":
        assert uids(app, "pods,pvc") == kept
    if lost and fix == "recreate-orphan":
        assert f"--resource apps:StatefulSet:{app.name}/db` creates it again" in result


def test_a_replica_that_wakes_after_a_takeover_sends_nothing(app, slack, start_replica, proxy, redis):
    bad_release(app, AUTO_SYNC)
    channel = FixChannel(slack)
    frozen, _ = start_replica()
    button = channel.button(f"why {app.name}", "rollback")
    stopped = act_at(proxy, ("reading", 1), lambda: frozen.send_signal(signal.SIGSTOP) or True)
    channel.click(button)
    try:
        assert stopped.wait(60)
        start_replica()
        assert HEALTHY in channel.result()
    finally:
        frozen.send_signal(signal.SIGCONT)
    # It finishes what it has in hand before it exits.
    frozen.terminate()
    frozen.wait(60)
    assert len(proxy.writes) == 2
    assert len(events(redis, "ended")) == 1


@pytest.mark.parametrize(("moment", "words", "writes"), [(("sent", 1), HEALTHY, 1), (("sending", 0), NO_SIGN, 0)])
def test_a_write_without_an_answer(app, start_fix_bot, proxy, moment, words, writes):
    unsynced_commit(app)
    channel = start_fix_bot()
    button = channel.button(f"why {app.name}", "sync")
    act_at(proxy, moment, lambda: False)
    channel.click(button)
    assert words in channel.result()
    assert len(proxy.writes) == writes


def test_argo_cd_is_reminded_of_a_sync_that_it_has_overlooked(app, start_fix_bot, proxy):
    unsynced_commit(app)
    channel = start_fix_bot()
    button = channel.previewed(channel.button(f"why {app.name}", "sync"))

    def overlook_until_a_refresh(method, path):
        if is_write(method, path):
            clients.kubectl("annotate", "application", app.name, f"{SKIP_RECONCILE}=true")
        elif proxy.writes and "refresh=normal" in path:
            clients.kubectl("annotate", "application", app.name, f"{SKIP_RECONCILE}-")
        return True

    proxy.before = overlook_until_a_refresh
    channel.click(button)
    assert HEALTHY in channel.result()
    assert len(proxy.writes) == 1


def test_redis_stalls_in_mid_fix(app, start_fix_bot, proxy, redis):
    bad_release(app, AUTO_SYNC)
    channel = start_fix_bot()
    button = channel.button(f"why {app.name}", "rollback")

    def stall():
        redis.process.send_signal(signal.SIGSTOP)
        threading.Timer(6, redis.process.send_signal, [signal.SIGCONT]).start()
        return True

    act_at(proxy, ("sent", 1), stall)
    channel.click(button)
    assert HEALTHY in channel.result()
    assert len(proxy.writes) == 2


def close_the_window(app):
    app.own_project(syncWindows=window())
    clients.wait("the window", lambda: not app.argo.get(f"{app.path}/syncwindows").json()["canSync"])
    return True


def in_own_project(app):
    app.own_project()
    return {"project": app.name}


def test_a_window_that_closed_since_the_preview_stops_a_fix_before_its_first_write(app, start_fix_bot, proxy):
    grown_database(app, **in_own_project(app))
    channel = start_fix_bot("destroyer")
    channel.click(channel.button(f"why {app.name}", "recreate-orphan"))
    approve = channel.card_button("approve")
    close_the_window(app)
    channel.click(approve, GROUP_APPROVER)
    assert "Nothing ran. A sync window of its project forbids a sync now" in channel.result()
    assert proxy.writes == []


def test_a_window_that_closes_in_mid_fix_leaves_the_way_to_restore(app, start_fix_bot, proxy):
    grown_database(app, **in_own_project(app))
    kept, channel = uids(app, "pods,pvc"), start_fix_bot("destroyer")
    act_at(proxy, ("sending", 1), lambda: close_the_window(app))
    result = channel.run(f"why {app.name}", "recreate-orphan")
    assert "A sync window of its project forbids a sync now." in result
    assert "*To restore:* Its pods and claims are still there." in result
    assert (uids(app, "statefulsets"), uids(app, "pods,pvc")) == ({}, kept)


def test_a_refused_rollback_turns_auto_sync_back_on(app, start_fix_bot, proxy):
    bad_release(app, AUTO_SYNC)

    def sync_first():
        app.push(job("migrate", argo(hook="PreSync")), deployment())
        app.sync()
        return True

    channel = start_fix_bot()
    act_at(proxy, ("sending", 1), sync_first)
    assert "Another sync has just started" in channel.run(f"why {app.name}", "rollback")
    assert application(app)["spec"]["syncPolicy"] == AUTO_SYNC
    assert "turn auto-sync back on: done" in channel.words


def test_a_refused_create_leaves_the_saved_copy(app, start_fix_bot, proxy):
    app.deploy_healthy(config_map(), **in_own_project(app))
    channel = start_fix_bot("destroyer")

    def forbid_the_repository():
        app.own_project(sourceRepos=["https://git.example/other"])
        clients.wait("the project", lambda: "git.example" in app.argo.get(f"/api/v1/projects/{app.name}").text)
        return True

    act_at(proxy, ("sending", 1), forbid_the_repository)
    result = channel.run(f"fix {app.name}", "recreate-app")
    assert "is not permitted in project" in result
    app.own_project()
    clients.kubectl("apply", "-f", "-", stdin=result.split("```")[1])
    app.settle("Synced", "Healthy")


@pytest.mark.parametrize(
    ("account", "fix", "right", "attempts"),
    [
        ("bot", "rollback", "sync", 0),
        ("bot", "restart-workload", "action/apps/Deployment/restart", 1),
        ("bot", "delete-pod", "delete//Pod/", 1),
        ("fixer", "recreate-app", "create", 0),
        ("fixer", "recreate-orphan", "delete/apps/StatefulSet/", 1),
    ],
)
def test_a_lesser_role_is_told_which_permission_it_lacks(app, start_fix_bot, proxy, account, fix, right, attempts):
    TWO_STEP_FIXES.get(fix, TWO_STEP_FIXES["rollback"])(app)
    before = uids(app, "pods,statefulsets"), application(app)["spec"]
    result = start_fix_bot(account).run(f"fix {app.name}", fix)
    assert "Nothing ran." in result
    assert f"My Argo CD token lacks the permission `applications, {right}" in result
    assert (len(proxy.writes), (uids(app, "pods,statefulsets"), application(app)["spec"])) == (attempts, before)


def test_a_push_at_the_last_moment_under_auto_sync_is_terminated(app, start_fix_bot, proxy):
    app.deploy_healthy(config_map(), syncPolicy={"automated": {}})
    app.kubectl("patch", "configmap/settings", "-p", '{"data":{"mode":"edited"}}')
    app.settle("OutOfSync")
    shown, channel = head(app), start_fix_bot()
    act_at(
        proxy, ("sending", 0), lambda: app.push(config_map(mode="unseen"), job("migrate", argo(hook="PreSync"))) or True
    )
    result = channel.run(f"why {app.name}", "sync")
    assert f"began to sync `{head(app)[:7]}`, and not `{shown[:7]}`" in result
    # Its record may be gone: auto-sync goes on by itself.
    app.wait("its end", lambda: f"{head(app)} failed: Operation terminated" in app.argo.get(f"{app.path}/events").text)
    assert app.kubectl("get", "configmap/settings", "-ojsonpath={.data.mode}") != "unseen"


def test_the_result_waits_out_a_slack_outage(app, start_fix_bot, slack):
    unsynced_commit(app)
    channel = start_fix_bot()
    button = channel.button(f"why {app.name}", "sync")
    channel.until("Check it by hand")
    slack.api.planned_refusals["chat.postMessage"] += [RefusalError("internal_error")] * 4
    channel.click(button)
    assert HEALTHY in channel.result()
    assert HEALTHY in words_of(button.post)


def test_a_fix_whose_argo_cd_is_no_longer_configured_runs_on_no_other(app, slack, start_replica, start_process, proxy):
    unsynced_commit(app)
    first, channel = start_replica()[0], FixChannel(slack)
    button, held = channel.previewed(channel.button(f"why {app.name}", "sync")), threading.Event()
    proxy.before = lambda *_: held.set() or first.kill()
    channel.click(button)
    assert held.wait(30)
    first.wait()
    proxy.before = lambda *_: True
    renamed = {key.replace("ARGOCD_", "ARGOCD_EU_"): value for key, value in through(proxy, "destroyer").items()}
    without_default = {"ARGOCD_SERVER": None, "ARGOCD_AUTH_TOKEN": None, "ARGOCD_CA_FILE": None}
    start_process(settings(watch_for="2s"), ARGO_WHY_INSTANCES="eu", **renamed, **without_default)
    assert "Nothing ran. I am no longer set up for Argo CD `default`." in channel.result()
    assert proxy.writes == []
