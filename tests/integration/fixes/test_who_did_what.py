"""The record of a fix names those who pressed its buttons, and not whoever typed the question."""

import json
from datetime import UTC, datetime

import pytest

from bot.render.fixes import progress
from handlers.proposals.proposal import Proposal
from tests.lab.manifests import config_map
from tests.support.conversation import ask
from tests.support.fix_channel import (
    APPROVER,
    DEVELOPER,
    GROUP,
    GROUP_APPROVER,
    audit_entries,
    refresh_to_head,
    unsynced_commit,
)
from tests.support.shop import SHOP
from tests.support.stored_formats import AUDIT, FIXES

COLLEAGUE = "U0COLLEAGUE"


@pytest.mark.parametrize(
    ("fix", "pressers", "told"),
    [
        ("sync", [APPROVER], f"asked for and approved by <@{APPROVER}>"),
        ("sync", [COLLEAGUE, APPROVER], f"asked by <@{COLLEAGUE}> · approved by <@{APPROVER}>"),
        ("refresh", [COLLEAGUE], f"pressed by <@{COLLEAGUE}>"),
    ],
)
def test_whoever_typed_the_question_did_not_ask_for_the_fix(app, start_fix_bot, redis, fix, pressers, told):
    unsynced_commit(app)
    channel = start_fix_bot()
    channel.click(channel.button(f"fix {app.name}", fix), pressers[0])
    for approver in pressers[1:]:
        channel.click(channel.card_button("approve"), approver)
    channel.result()
    assert DEVELOPER not in channel.words
    assert told in channel.words
    assert {entry["asked_by"] for entry in audit_entries(redis)} == {pressers[0]}
    story = channel.ask(f"audit {app.name}")
    assert told in story
    assert DEVELOPER not in story


def test_whoever_typed_the_question_may_not_reject_and_a_lapsed_approval_does_not_count(app, start_fix_bot, slack):
    app.deploy_healthy(config_map(), config_map("legacy"))
    app.push(config_map())
    refresh_to_head(app)
    channel = start_fix_bot("destroyer")
    channel.click(channel.button(f"why {app.name}", "prune"), GROUP_APPROVER)
    assert "Only an approver" in channel.refusal(channel.card_button("reject"), DEVELOPER)
    slack.workspace.groups[GROUP] = []
    channel.click(channel.card_button("approve"), APPROVER)
    told = f"asked by <@{GROUP_APPROVER}> · approved by <@{APPROVER}>"
    channel.until(told)
    story = channel.ask(f"audit {app.name}")
    assert f"{told}\n" in story
    assert f"The approval of <@{GROUP_APPROVER}> lapsed" in story


def test_an_audit_log_of_the_first_release_is_shown_without_its_false_claim(simulation, slack, redis):
    for stored in AUDIT:
        redis.client.xadd("argo-why:audit", {"entry": stored})
    story = ask(slack, "audit", channel=SHOP).words
    assert "approved by <@U2>" in story
    assert "<@U1>" not in story


@pytest.mark.parametrize(
    ("risk", "fields", "did_ask"),
    [
        ("confirm", {}, True),
        ("confirm", {"approvers": []}, False),
        ("destructive", {"approvals": [], "stage": "pending"}, True),
        ("destructive", {"stage": "pending"}, False),
    ],
    ids=["waited-for-approval", "ran-at-once", "nobody-approved-yet", "cannot-be-told"],
)
def test_a_fix_of_the_first_release_names_its_asker_only_where_that_is_sure(risk, fields, did_ask):
    stored = json.loads(FIXES[0]) | fields
    stored["plan"]["risk"] = risk
    proposal = Proposal.model_validate(stored)
    for message in (progress.card(proposal, datetime.now(UTC)), progress.result(proposal)):
        assert ("<@U1>" in json.dumps(message.blocks)) == did_ask
