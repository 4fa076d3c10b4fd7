"""A fix's button: what it is called, what is seen before it runs, and when it goes."""

import pytest

from bot.demo.standin.block_limits import check_message
from bot.demo.standin.slack import buttons_of, words_of
from bot.render.block_kit.actions import check_again
from bot.render.block_kit.blocks import Message, actions, button, section
from bot.render.fixes import progress
from bot.render.fixes.amendments import amended, keeping_status
from bot.render.fixes.previews import fix_buttons, preview_blocks, preview_lines, whole_preview
from bot.slack.message_store import MessageStore
from diagnostics.fixes.common.deploy_names import next_version
from diagnostics.fixes.common.preview import shown as changes_shown
from diagnostics.reports.fixes import report_fixes, report_one_fix
from diagnostics.views.differences import FieldChange, ObjectDiff
from diagnostics.views.facts import Facts
from handlers.commands.question import Question
from handlers.proposals.offers import Offer, plans_in
from handlers.proposals.proposal import FixOutcome, ProposalStage, Write, now
from handlers.storage.best_effort import BestEffortStore
from tests.support.pull_request_offers import TYPO, with_git
from tests.support.recordings import NAMES, Edit, proposal_for, recorded

AGAIN = check_again(Question(verb="why", subject="a"))


def plan_of(snapshot, fix="rollback"):
    return report_one_fix(Facts(snapshot), fix).plan


def row_of(*proposals):
    return Message("", [section("A fault"), actions(*fix_buttons([Offer(p.plan, p) for p in proposals]), AGAIN)])


def labels(message):
    return [each["text"]["text"] for each in buttons_of(message)]


def is_whole_in(text, plan):
    return all(part.replace("`", "") in text.replace("`", "") for part in (plan.summary, *plan.changes, *plan.warnings))


def test_no_button_of_any_recording_runs_before_its_whole_preview_is_seen():
    reports = (report_fixes(Facts(recorded(name))) for name in NAMES)
    plans = {(plan.label, *preview_lines(plan)): plan for report in reports for plan in plans_in(report)}
    ways = set()
    for plan in plans.values():
        proposal = proposal_for(plan)
        first = buttons_of(row_of(proposal))[0]
        if runs := first["action_id"] == f"fix:{proposal.tag}":
            shown = first["confirm"]["text"]["text"]
            assert len(shown) <= 300
            assert all(str(ref) in shown for ref in plan.objects)
        else:
            check_message((second := whole_preview(proposal)).text, second.blocks)
            shown = words_of(second).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
            assert [each["action_id"] for each in buttons_of(second)] == [f"fix:{proposal.tag}"]
        assert is_whole_in(shown, plan)
        ways.add((plan.risk, runs))
    assert ways >= {("safe", True), ("confirm", True), ("confirm", False), ("destructive", False)}


def test_a_pull_request_s_button_needs_no_preview_in_the_thread(proposals):
    """Git's answer adds it to an incident's message, and not to the evidence that has been posted."""
    revert = proposals[-1]
    (first,) = fix_buttons([Offer(revert.plan, revert)])
    shown = first["confirm"]["text"]["text"] if "confirm" in first else words_of(whole_preview(revert))
    assert first["action_id"] == f"fix:{revert.tag if 'confirm' in first else revert.preview_tag}"
    assert revert.plan.changes and is_whole_in(shown, revert.plan)


def test_a_preview_leaves_out_the_type_that_the_server_gives_a_claim_template():
    (change,) = plan_of(recorded("stateful_set_storage_grown"), "recreate-orphan").changes
    assert change.endswith("`10Gi` → `50Gi`")


def test_a_kind_that_git_changes_is_not_taken_for_a_default():
    others = (FieldChange(path=f"metadata.labels.{key}", live="a", desired="b") for key in "wxyz")
    changes = (FieldChange(path="roleRef.kind", live="Role", desired="ClusterRole"), *others)
    diff = ObjectDiff(ref=plan_of(recorded(TYPO)).objects[0], action="update", changes=changes)
    assert "`Role` → `ClusterRole`" in changes_shown([diff])["changes"][0]


def test_no_warning_is_cut_from_a_preview_that_outgrows_a_section():
    warnings = tuple(f"Warning {number}: {'x' * 900}." for number in range(3))
    plan = plan_of(recorded(TYPO)).but(changes=("y" * 500,) * 4, warnings=warnings)
    proposal = proposal_for(plan)
    for message in (whole_preview(proposal), progress.card(proposal.but(stage=ProposalStage.PENDING), now())):
        check_message(message.text, message.blocks)
        assert is_whole_in(words_of(message), plan)
        assert "Warning" not in buttons_of(message)[0]["confirm"]["text"]["text"]


def test_an_offer_without_a_button_has_its_command_in_the_thread():
    offers = [Offer(plan_of(recorded(TYPO)), obstacle="I am set to read-only.")]
    assert fix_buttons(offers) == []
    said = words_of(Message("", preview_blocks(offers)))
    assert "No button: I am set to read-only. By hand:" in said
    assert "argocd app rollback" in said


@pytest.mark.parametrize(
    ("name", "label"),
    [
        (TYPO, "Roll back to 1.4.0"),
        ("artifact_brings_a_bad_image", "Roll back to 1.4.0"),
        ("values_from_a_second_source_bring_a_bad_image", "Roll back to 1.4.0"),
        ("parameter_set_in_the_ui_hides_the_values_file", "Roll back to earlier settings"),
    ],
)
def test_a_rollback_is_named_for_its_version(name, label):
    assert plan_of(recorded(name)).label == label


def test_without_one_version_a_rollback_is_named_for_its_revision():
    two_tags = Edit(TYPO)
    changes = two_tags.readings("change")[0]["data"]["objects"][0]["changes"]
    changes.append({"path": "spec.template.spec.containers[proxy].image", "live": "proxy:7", "desired": "proxy:8"})
    for snapshot in (recorded("selector_is_misspelt"), two_tags.snapshot()):
        plan = plan_of(snapshot)
        assert plan.label == f"Roll back to {plan.steps[-1].revisions[0][:7]}"


def test_a_sync_is_named_for_the_chart_or_else_the_image_that_it_brings():
    image = FieldChange(path="spec.template.spec.containers[web].image", live="r:5000/web:1", desired="r:5000/web:2")
    diffs = [ObjectDiff(ref=plan_of(recorded(TYPO)).objects[0], action="update", changes=(image,))]
    assert next_version(Facts(recorded(TYPO)), diffs) == "2"
    chart = Edit(TYPO)
    chart.body["application"]["spec"]["source"]["chart"] = "web"
    chart.status["sync"]["revision"] = "6.5.0"
    assert next_version(Facts(chart.snapshot()), diffs) == "6.5.0"


def test_the_version_is_in_the_card_and_the_result_and_no_part_of_the_comparison():
    plan = plan_of(recorded(TYPO))
    ran = proposal_for(plan).with_write(Write(step=0, action=plan.steps[0].action, at=now()))
    assert "roll back to `1.4.0` (`" in words_of(progress.card(ran.but(stage=ProposalStage.RUNNING), now()))
    assert plan.afterword.startswith("It is back on `1.4.0`")
    stored = plan.model_dump(mode="json") | {"label": "Roll back to 3cbfa00"}
    del stored["steps"][0]["version"]
    assert plan.does_the_same_as(type(plan).model_validate(stored))


@pytest.fixture(scope="module")
def proposals():
    plans = {plan.id: plan for plan in plans_in(report_fixes(Facts(with_git(TYPO).snapshot())))}
    return [proposal_for(plans[fix]) for fix in ("rollback", "refresh", "revert-pr")]


def running(proposal):
    return proposal.but(stage=ProposalStage.RUNNING, approved_at=now())


def test_spent_buttons_leave_a_shared_row_and_the_others_stay(proposals):
    rollback, _, revert = proposals
    row = row_of(*proposals)
    pending = progress.with_status(row, rollback.but(stage=ProposalStage.PENDING))
    assert labels(pending) == ["Refresh", "Open revert PR", "Check again"]
    ran = progress.with_status(pending, running(rollback))
    assert labels(ran) == ["Open revert PR", "Check again"]
    assert words_of(ran) == "A fault\n*Roll back to 1.4.0* · ⏳ Running."
    assert labels(progress.with_status(row, running(revert))) == ["Roll back to 1.4.0", "Refresh", "Check again"]
    assert labels(progress.with_status(row, rollback.ended(FixOutcome.STALE, "Stale."))) == labels(ran)
    assert labels(progress.with_status(row, rollback.ended(FixOutcome.EXPIRED, "Expired."))) == labels(pending)


def test_a_row_goes_with_its_last_button(proposals):
    alone = Message("", [actions(*fix_buttons([Offer(proposals[0].plan, proposals[0])]))])
    assert [block["type"] for block in progress.with_status(alone, running(proposals[0])).blocks] == ["context"]


def test_a_message_of_the_first_release_still_loses_its_previews(proposals):
    def preview(proposal):
        pressed = button(proposal.plan.label, f"fix:{proposal.tag}", value=proposal.id)
        return section("A preview", accessory=pressed) | {"block_id": f"preview:{proposal.id}:0"}

    old = Message("", [section("A fault"), *map(preview, proposals[:2]), actions(AGAIN)])
    ran = progress.with_status(old, running(proposals[0]))
    assert (labels(ran), words_of(ran)) == (["Check again"], "A fault\n*Roll back to 1.4.0* · ⏳ Running.")


def test_gits_amendment_brings_no_spent_button_back(proposals):
    posted = row_of(*proposals[:2])
    whole = amended(posted, progress.with_status(posted, running(proposals[0])), row_of(*proposals))
    assert labels(whole) == ["Open revert PR", "Check again"]
    assert "Running" in words_of(whole)


def test_check_again_keeps_a_status_line_which_goes_on_changing(proposals):
    rollback, fresh = proposals[0], row_of(proposals[1])
    again = keeping_status(progress.with_status(row_of(rollback), running(rollback)), fresh)
    assert amended(fresh, again, fresh) == again
    ended = progress.with_status(again, running(rollback).ended(FixOutcome.HEALTHY, "It is healthy."))
    assert words_of(ended) == "A fault\n*Roll back to 1.4.0* · 🟢 It is healthy."


@pytest.mark.parametrize(
    ("outcome", "report", "brief"),
    [
        (FixOutcome.HEALTHY, "`a. B` is healthy. Auto-sync is off.", "🟢 `a. B` is healthy. Read the rest below."),
        (FixOutcome.STALE, "Nothing ran. `1.4.0` is gone.", "⛔ Nothing ran. Read the rest below."),
        (FixOutcome.NOT_FIXED, "It ran, but `a` still fails.", "🔴 It ran, but `a` still fails."),
    ],
)
def test_a_status_line_is_short_only_above_its_whole_result(proposals, outcome, report, brief):
    row, ended = row_of(proposals[0]), running(proposals[0]).ended(outcome, report)
    in_a_thread = ended.but(source_ts="2", source_thread_ts="1")
    assert words_of(progress.with_status(row, in_a_thread)).endswith(f" · {brief}")
    assert report in words_of(progress.result(in_a_thread))
    assert words_of(progress.with_status(row, ended.but(source_ts="1"))).endswith(report)


def test_a_message_with_a_fix_in_its_row_is_stored(proposals):
    store = MessageStore(BestEffortStore.embedded())
    store.posted("C1", "1", row_of(proposals[0]))
    assert store.get("C1", "1") == row_of(proposals[0])
