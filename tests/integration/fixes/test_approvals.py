"""Clicks that must change nothing, and the way from asking to approval."""

import dataclasses
import json

import pytest

from bot.demo.standin.slack import words_of
from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import config_map, deployment, stateful_set
from tests.lab.scenarios import SCENARIOS
from tests.lab.scenarios.hostile import PLANTED
from tests.support.conversation import bot_posts, new_channel, replies
from tests.support.dialogue import Dialogue
from tests.support.fix_channel import (
    APPROVER,
    CHANNEL,
    DEVELOPER,
    GROUP,
    GROUP_APPROVER,
    OTHER_APPROVER,
    OTHER_CHANNEL,
    Button,
    FixChannel,
    application,
    audit_entries,
    bad_release,
    refresh_to_head,
    settings,
    through,
    uids,
    unsynced_commit,
)


def cluster_state(app):
    found = application(app)
    objects = json.loads(app.kubectl("get", "deployments,configmaps", "-ojson"))["items"]
    versions = {item["metadata"]["uid"]: item["metadata"].get("generation") or item["data"] for item in objects}
    return found["metadata"]["uid"], found["spec"], found["status"].get("operationState"), versions


@pytest.fixture
def untouched(app, proxy, stack):
    """Call it once the app is set up, and call what it gives at the end."""

    def note():
        before = cluster_state(app)

        def check():
            # The bot finishes whatever it has in hand before it stops.
            stack.close()
            assert proxy.writes == []
            assert cluster_state(app) == before

        return check

    return note


def prunable(app):
    app.deploy_healthy(config_map(), config_map("legacy"))
    app.push(config_map())
    refresh_to_head(app)


def refusals(redis):
    return [(entry["user"], entry["detail"]) for entry in audit_entries(redis) if entry["event"] == "refused"]


@pytest.mark.parametrize("user", [DEVELOPER, OTHER_APPROVER])
def test_whoever_may_not_approve_only_asks(app, start_fix_bot, redis, untouched, user):
    unsynced_commit(app)
    check, channel = untouched(), start_fix_bot()
    button = channel.button(f"why {app.name}", "sync")
    channel.click(button, user)
    approve = channel.card_button("approve")
    assert approve.post.thread_ts == button.post.ts
    assert f"<@{APPROVER}> <!subteam^{GROUP}> please approve" in approve.post.text
    assert "You may not approve" in channel.refusal(approve, user)
    assert "You may not approve" in channel.refusal(button, user)
    assert [entry["event"] for entry in audit_entries(redis)] == ["asked", "refused", "refused"]
    check()


def test_an_approver_in_a_user_group_answers_a_request(app, start_fix_bot):
    unsynced_commit(app)
    channel = start_fix_bot()
    channel.click(channel.button(f"why {app.name}", "sync"), DEVELOPER)
    channel.click(channel.card_button("approve"), GROUP_APPROVER)
    assert channel.result().startswith(f"<@{DEVELOPER}> <@{GROUP_APPROVER}> 🟢")
    assert channel.buttons() == channel.buttons("approve") == []


def test_a_preview_that_outgrows_a_dialog_is_shown_first_and_its_fix_goes_on_in_the_thread(app, start_fix_bot, proxy):
    unsynced_commit(app, deployment(), *(config_map(f"{letter * 60}-settings") for letter in "abc"))
    channel = start_fix_bot()
    button = channel.button(f"fix {app.name}", "sync")
    channel.until("By hand")
    assert "only people of the workspace" in channel.refusal(button, APPROVER, team="T0ELSEWHERE")
    preview = replies(channel.slack, CHANNEL, lambda: channel.slack.click(button.post, button.spec, user=APPROVER))
    assert preview.private
    assert all(words in preview.words for words in ("c-settings` is created", "If it has hooks, they run."))
    assert proxy.writes == []
    channel.click(Button(preview.first, preview.button(button.spec["text"]["text"])))
    assert "is healthy after" in channel.result()
    assert (channel.posts[-1].thread_ts, channel.posts[-1].only_for) == (button.post.ts, "")
    assert "is healthy after" in words_of(button.post)
    assert channel.buttons() == []
    assert "spent" in channel.refusal(button, APPROVER)


def test_one_person_cannot_approve_twice(app, start_fix_bot, untouched):
    prunable(app)
    check, channel = untouched(), start_fix_bot("destroyer")
    button = channel.button(f"why {app.name}", "prune")
    channel.click(button)
    approve = channel.card_button("approve")
    assert "second, different approver" in channel.refusal(approve, APPROVER)
    assert "second, different approver" in channel.refusal(button, APPROVER)
    assert "You may not approve" in channel.refusal(approve, OTHER_APPROVER)
    check()


def test_the_right_to_approve_counts_at_the_click(app, start_fix_bot, slack, untouched):
    prunable(app)
    check, channel = untouched(), start_fix_bot("destroyer")
    channel.click(channel.button(f"why {app.name}", "prune"), GROUP_APPROVER)
    approve = channel.card_button("approve")
    slack.workspace.groups[GROUP] = []
    channel.click(approve, APPROVER)
    channel.until(f"approved by <@{APPROVER}>")
    assert "You may not approve" in channel.refusal(approve, GROUP_APPROVER)
    del slack.workspace.groups[GROUP]
    assert "cannot tell who may approve" in channel.refusal(approve, GROUP_APPROVER)
    check()


def test_forged_clicks(app, start_fix_bot, redis, untouched):
    unsynced_commit(app)
    check, channel = untouched(), start_fix_bot()
    button = channel.button(f"fix {app.name}", "sync")
    other, value = channel.choose("restart-workload"), button.spec["value"]
    assert "only people of the workspace" in channel.refusal(button, APPROVER, team="T0ELSEWHERE")
    forged = [
        *(button.spec | {"value": each} for each in ("0" * 32, value[:-1], f"{value} ", "*", other.spec["value"])),
        button.spec | {"action_id": other.spec["action_id"]},
        button.spec | {"action_id": "approve"},
    ]
    for spec in forged:
        assert "I do not know this button" in channel.refusal(Button(button.post, spec), APPROVER)
    elsewhere = Button(dataclasses.replace(button.post, channel=OTHER_CHANNEL), button.spec)
    assert "I do not know this button" in channel.refusal(elsewhere, APPROVER)
    assert len(refusals(redis)) == len(forged) + 2
    check()


def test_an_expired_button_runs_nothing_and_gives_a_fresh_diagnosis(app, start_fix_bot, untouched):
    unsynced_commit(app)
    check, channel = untouched(), start_fix_bot(config=settings(expire_after="1ms"))
    button = channel.button(f"why {app.name}", "sync")
    channel.slack.click(button.post, button.spec, user=APPROVER)
    channel.until("It has expired, so nothing ran.")
    fresh = channel.slack.workspace.wait_for(
        lambda: [each for each in channel.buttons() if each.post is not button.post]
    )
    assert fresh[0].post.thread_ts == button.post.ts
    assert "spent" in channel.refusal(button, APPROVER)
    check()


def test_a_request_expires_by_itself(app, start_fix_bot, redis, untouched):
    unsynced_commit(app)
    check, channel = untouched(), start_fix_bot(config=settings(expire_after="4s"))
    channel.click(channel.button(f"why {app.name}", "sync"), DEVELOPER)
    approve = channel.card_button("approve")
    channel.slack.workspace.wait_for(lambda: "It has expired" in words_of(approve.post))
    assert channel.buttons("approve") == []
    assert "spent" in channel.refusal(approve, APPROVER)
    assert ("ended", "expired") in [(entry["event"], entry["result"]) for entry in audit_entries(redis)]
    check()


def test_an_approver_can_reject_and_a_bystander_cannot(app, start_fix_bot, untouched):
    prunable(app)
    check, channel = untouched(), start_fix_bot("destroyer")
    channel.click(channel.button(f"why {app.name}", "prune"))
    approve, reject = channel.card_button("approve"), channel.card_button("reject")
    assert "Only an approver" in channel.refusal(reject, OTHER_APPROVER)
    channel.click(reject, GROUP_APPROVER)
    channel.until(f"It was rejected, so nothing ran. (<@{GROUP_APPROVER}>)")
    assert "spent" in channel.refusal(approve, GROUP_APPROVER)
    check()


@pytest.mark.parametrize("seen_by_argo_cd", [True, False])
def test_a_commit_pushed_since_the_preview(app, start_fix_bot, untouched, seen_by_argo_cd):
    unsynced_commit(app)
    check, channel = untouched(), start_fix_bot()
    button = channel.button(f"why {app.name}", "sync")
    app.push(deployment(spec={"replicas": 9}))
    if seen_by_argo_cd:
        refresh_to_head(app)
    channel.click(button)
    assert "Nothing ran. Git has moved on" in channel.result()
    channel.until("`2` → `9`")
    check()


@pytest.mark.parametrize("fix", ["rollback", "sync", "restart-workload"])
def test_a_commit_pushed_under_auto_sync_is_noticed_without_deploying_it(app, start_fix_bot, untouched, fix):
    bad_release(app, {"automated": {}})
    check, channel = untouched(), start_fix_bot()
    button = channel.button(f"fix {app.name}", fix)
    app.push(deployment(spec={"replicas": 9}))
    channel.click(button)
    assert "Nothing ran. Git has moved on" in channel.result()
    # Once Argo CD has seen the commit by itself, it deploys it.
    if app.status()["sync"]["revision"] != app.git("rev-parse", "HEAD"):
        check()


def recreate(app):
    clients.kubectl("delete", "application", app.name)
    app.create()


def sync_again(app):
    app.sync(dryRun=True)
    app.wait("the dry run", lambda: app.status()["operationState"]["operation"]["sync"].get("dryRun"))
    app.settle("OutOfSync", "Healthy", "Succeeded")


def edit_the_object(app):
    app.kubectl("scale", "deployment/web", "--replicas=1")
    app.until_pods("Healthy", 1)
    app.refresh()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (recreate, "deleted and created again"),
        (sync_again, "A sync has started or ended"),
        (edit_the_object, "objects that it would touch have changed"),
        (lambda app: app.create(syncPolicy={"syncOptions": ["Replace=true"]}), "settings have changed"),
    ],
)
def test_anything_else_that_changed_since_the_preview(app, start_fix_bot, untouched, change, words):
    unsynced_commit(app)
    channel = start_fix_bot()
    button = channel.button(f"why {app.name}", "sync")
    change(app)
    check = untouched()
    channel.click(button)
    assert words in channel.result()
    check()


def test_a_pod_that_only_has_the_same_name_is_not_deleted(app, start_fix_bot, proxy):
    app.deploy_healthy(stateful_set())
    channel = start_fix_bot()
    button = channel.button(f"fix {app.name}", "delete-pod")
    old = uids(app, "pods")["db-0"]
    # kubectl could take the new pod for the old one, and wait for ever.
    app.kubectl("delete", "pod/db-0", "--wait=false")
    app.wait("another pod", lambda: uids(app, "pods")["db-0"] != old)
    app.wait("the new pod", lambda: uids(app, "pods")["db-0"] in app.argo.get(f"{app.path}/resource-tree").text)
    channel.click(button)
    assert "Nothing ran." in channel.result()
    assert proxy.writes == []


@pytest.mark.parametrize(
    ("config", "offered", "words"),
    [
        ({}, ["refresh", "hard-refresh"], "No approvers are set for the project `default`."),
        (settings(destructive=False), ["refresh", "hard-refresh", "sync", "dry-run"], "Destructive fixes are off"),
        (settings(read_only=True), [], "I am set to read-only."),
    ],
)
def test_what_is_not_enabled_has_no_button(app, start_fix_bot, config, offered, words):
    prunable(app)
    channel = start_fix_bot("destroyer", {"fixes": {}} | config)
    assert words in channel.ask(f"fix {app.name}")
    assert channel.offered() == offered
    assert "--resource :ConfigMap:" in channel.ask(f"why {app.name}")


def test_a_button_from_before_read_only_mode(app, start_bare_bot, slack, proxy, start_fix_bot, untouched):
    unsynced_commit(app)
    check, earlier = untouched(), start_bare_bot(settings(), **through(proxy, "fixer"))
    button = FixChannel(slack).button(f"why {app.name}", "sync")
    earlier.__exit__()
    assert "read-only" in start_fix_bot(config=settings(read_only=True)).refusal(button, APPROVER)
    check()


def test_with_redis_down_no_fix_runs(app, start_fix_bot, redis, untouched, caplog):
    caplog.set_level("INFO", "argo_why.audit")
    unsynced_commit(app)
    check, channel = untouched(), start_fix_bot()
    button = channel.button(f"why {app.name}", "sync")
    redis.stop()
    assert "Redis is not working, so no fix can run." in channel.refusal(button, APPROVER)
    assert '"event":"refused"' in caplog.text
    assert "No button: Redis is down" in channel.ask(f"why {app.name}")
    channel.ask("audit")
    channel.until("cannot read the audit log")
    check()


def test_a_fix_from_a_private_answer_is_reported_in_the_team_s_channel(app, start_fix_bot, slack):
    unsynced_commit(app)
    config = settings()
    config["teams"][0]["members"] = [DEVELOPER]
    home, private = start_fix_bot(config=config), FixChannel(slack, new_channel(slack))
    private.click(private.button(f"why {app.name}", "sync"), DEVELOPER)
    private.until(f"I go on in <#{CHANNEL}>")
    approve = home.card_button("approve")
    home.click(approve)
    assert "is healthy after" in home.result()
    assert home.posts[-1].thread_ts == approve.post.ts
    assert all(post.only_for for post in bot_posts(slack, private.channel))


def test_a_fix_from_a_direct_message_waits_for_approval_in_a_thread_that_knows_its_app(app, start_fix_bot, slack):
    unsynced_commit(app)
    config = settings()
    config["teams"][0]["members"] = [DEVELOPER]
    home, direct = start_fix_bot(config=config), FixChannel(slack, slack.workspace.direct_channel(DEVELOPER))
    direct.click(direct.button(f"why {app.name}", "sync"), DEVELOPER)
    direct.until(f"I go on in <#{CHANNEL}>")
    card = home.card_button("approve")
    assert "You may not approve" in home.refusal(card, DEVELOPER)
    assert direct.buttons("approve") == []
    assert app.name in Dialogue(slack, CHANNEL).say("history", card.post).first.text


def test_the_audit_log_hides_other_teams_apps(app, start_fix_bot, slack):
    unsynced_commit(app)
    channel = start_fix_bot()
    channel.click(channel.button(f"why {app.name}", "sync"), DEVELOPER)
    channel.card_button("approve")
    assert app.name in channel.ask("audit")
    assert channel.posts[0].only_for == DEVELOPER
    other = FixChannel(slack, OTHER_CHANNEL)
    assert "is empty" in other.ask("audit", OTHER_APPROVER)
    assert "I find no app named" in other.ask(f"audit {app.name}", OTHER_APPROVER)


def test_no_button_touches_a_child_app_that_the_team_may_not_see(app, start_fix_bot):
    child = App(f"hidden-{app.name}")
    child.own_project()
    child.push(config_map())
    app.deploy_healthy(config_map(), child.manifest(project=child.name))
    app.push(config_map(mode="new"), child.manifest(project=child.name, revisionHistoryLimit=3))
    refresh_to_head(app)
    channel = start_fix_bot()
    assert child.name not in channel.ask(f"fix {app.name}")
    assert "refresh" in channel.offered()
    assert "sync" not in channel.offered()


def test_no_secret_reaches_slack_redis_or_the_log_by_way_of_a_fix(app, start_fix_bot, redis, caplog):
    caplog.set_level("INFO", "argo_why.audit")
    SCENARIOS["secrets_in_every_place"].build(app)
    channel = start_fix_bot("destroyer", settings(watch_for="2s"))
    channel.run(f"fix {app.name}", "sync")
    assert "a hidden value changes" in json.dumps([text for text in stored_text(redis) if '"plan"' in text])
    seen = " ".join([*(json.dumps(post.blocks) for post in channel.posts), *stored_text(redis), caplog.text])
    assert [secret for secret in PLANTED.values() if secret in seen] == []


def stored_text(redis):
    values = redis.client.mget(redis.client.keys())
    return [value.decode() for value in values if value] + [json.dumps(audit_entries(redis))]
