"""What each command says, and where."""

import json

from bot.demo.standin.slack import with_plain_dates, words_of
from bot.demo.standin.workspace import RefusalError
from diagnostics.rules.pods.crashes import CRASH_LOOP
from tests.lab.scenarios.hostile import PLANTED
from tests.support.conversation import app, ask, bot_posts, new_channel, replies


def test_diff(slack, start_bot):
    start_bot()
    said = ask(slack, f"diff {app('nobody_pressed_sync')}", 2)
    assert "1 object differs from Git" in said.words
    assert "data.mode: differs in a hidden value" in said.words
    assert "no longer in Git" in ask(slack, f"diff {app('removed_from_git_but_not_pruned')}", 2).words
    assert "matches Git" in ask(slack, f"diff {app('healthy')}").words
    assert "cannot compare" in ask(slack, f"diff {app('path_absent')}").words


def test_history(slack, start_bot):
    start_bot()
    _, newer, commit, fault, older, first_commit, _ = ask(slack, f"history {app('image_tag_typo')}").words.splitlines()
    assert newer.startswith("❌ `web 1.4.l`")
    assert "`Bump web to 1.4.1` by `Example Author`" in commit
    assert "does not exist" in fault
    assert "`web 1.4.0`" in older
    assert "`Update manifests`" in first_commit
    assert "· failed" in ask(slack, f"history {app('migration_fails')}").words


def test_status(slack, start_bot):
    start_bot()
    assert "Cut to fit Slack" in ask(slack, "status in-cluster", 2).words
    said = ask(slack, f"status {app('deny_window').upper()}")
    assert "*1 waiting*" in said.words
    assert "A sync window" in said.words
    why = replies(slack, said.first.channel, lambda: slack.click(said.first, said.button(f"Why {app('deny_window')}?")))
    assert "holds this deploy" in why.words
    assert "`default`" in ask(slack, "status defaullt").words

    member = app("rolling_sync_is_blocked_by_a_broken_canary")
    said = ask(slack, f"status {member}-set")
    assert f"`applicationset-waiting` · *{member}*" in said.words
    assert f"`image-not-found` · *{member}-canary*" in said.words


def test_a_misspelt_name_gets_buttons(slack, start_bot):
    start_bot()
    said = ask(slack, f"why {app('quota')[:-1]}")
    assert said.private
    assert "I find no app named" in said.words
    answer = replies(slack, said.first.channel, lambda: slack.click(said.first, said.button(app("quota"))), 2)
    assert "`team-quota`" in answer.words
    slack.workspace.wait_for(lambda: said.first not in bot_posts(slack, said.first.channel))


def test_where_the_bot_is_no_member_the_asker_gets_the_whole_answer(slack, start_bot):
    start_bot()
    for is_private in (False, True):
        said = ask(
            slack, f"why {app('migration_fails')}", channel=new_channel(slack, is_member=False, is_private=is_private)
        )
        assert said.private
        assert "*Evidence* for `hook-failed`" in said.words
        assert "Invite me" in said.words


def test_a_short_rate_limit_is_waited_out(slack, start_bot):
    start_bot()
    slack.api.planned_refusals["chat.postMessage"] = [RefusalError("ratelimited", retry_after=1)]
    assert not ask(slack, f"why {app('quota')}", 2).first.only_for
    assert slack.api.refusals == [("chat.postMessage", "ratelimited")]


def test_a_long_rate_limit_is_named_and_loses_nothing(slack, start_bot):
    start_bot()
    limit = RefusalError("ratelimited", retry_after=60)
    slack.api.planned_refusals["chat.postMessage"] = [limit, None, limit, limit]
    whole = ask(slack, f"why {app('quota')}")
    assert whole.private
    assert "Slack is limiting" in whole.words
    _, evidence = ask(slack, f"why {app('quota')}", 2).posts
    assert evidence.only_for
    assert "exceeded quota" in words_of(evidence)
    channel = new_channel(slack)
    assert (
        "`team-quota`" in replies(slack, channel, lambda: slack.mention(f"why {app('quota')}", channel=channel)).words
    )


def test_markup_stays_text(slack, start_bot):
    start_bot()
    name = app("markup_in_a_log_and_a_commit")
    for said in (ask(slack, f"why {name}", 2), ask(slack, f"history {name}"), ask(slack, "why &lt;!channel&gt;x")):
        assert "!channel&gt;" in said.words or "channel&gt;x" in said.words
        sent = with_plain_dates(json.dumps([[post.text, post.blocks] for post in said.posts]))
        assert "<" not in sent.replace(f"<{CRASH_LOOP.reference}|", "")


def test_no_secret_reaches_slack_redis_or_the_log(slack, start_bot, redis, caplog):
    start_bot()
    said = [
        ask(slack, f"{verb} {app('secrets_in_every_place')}", number)
        for verb, number in (("why", 2), ("diff", 2), ("history", 1))
    ]
    said.append(ask(slack, f"why {app('secrets_in_helm_values')}", 2))
    assert "env[UPSTREAM].value: differs in a hidden value" in said[1].words
    stored = [redis.client.get(key) for key in redis.client.keys("argo-why:snapshot:*")]
    assert len(stored) == 4
    everything = repr([said, stored, caplog.text])
    assert [place for place, secret in PLANTED.items() if secret in everything] == []


def test_log_excerpts_can_be_turned_off(slack, start_bot, proxy):
    start_bot({"answers": {"log_excerpts": False}}, ARGOCD_SERVER=proxy.address)
    said = ask(slack, f"why {app('crash_with_a_password_in_the_log')}", 2)
    assert "Log excerpts are turned off" in said.words
    assert "FATAL" not in said.words
    assert proxy.count("/logs") == 0


def test_what_is_huge_fits_and_says_what_was_cut(slack, start_bot):
    start_bot({"answers": {"deadline": "20s"}})
    log = ask(slack, f"why {app('ten_megabytes_of_log')}", 2)
    assert "out of file descriptors" in words_of(log.first)
    assert "the rest was cut" in log.words
    assert "1,997 more" in ask(slack, f"why {app('two_thousand_resources')}", 2).words
    diff = ask(slack, f"diff {app('two_thousand_resources')}", 2)
    assert f"Cut to fit Slack: {2000 - words_of(diff.posts[1]).count('`ConfigMap/'):,} more objects" in diff.words
    assert slack.api.refusals == []
