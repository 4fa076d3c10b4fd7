import pytest

from tests.recordings import Edit


@pytest.mark.parametrize("name", ["healthy", "still_within_its_startup_allowance"])
def test_without_the_tree_it_cannot_tell(name):
    diagnosis = Edit(name).begun(30).lose("tree").diagnosis()
    assert diagnosis.verdict == "unknown"
    assert "resource tree" in diagnosis.unseen[0]


def test_a_known_cause_stands_though_something_else_is_unseen():
    diagnosis = Edit("branch_was_renamed").lose("tree").diagnosis()
    assert (diagnosis.causes[0].id, diagnosis.verdict) == ("revision-not-found", "intervene")


def test_the_unexplained_is_wait_until_its_deadline():
    edit = Edit("ingress_without_a_controller")
    diagnosis = edit.begun(540).diagnosis()
    assert diagnosis.verdict == "wait"
    assert "60 s more" in diagnosis.verdict_reason
    assert "usual deploy time is not known" in diagnosis.verdict_reason
    assert edit.begun(601).diagnosis().verdict == "intervene"


def test_twice_the_usual_time_is_too_long():
    edit = Edit("ingress_without_a_controller")
    edit.body["history"] = {"deploy_seconds": [100, 120, 500]}
    assert edit.begun(230).diagnosis().verdict == "wait"
    diagnosis = edit.begun(250).diagnosis()
    assert diagnosis.verdict == "intervene"
    assert diagnosis.state.endswith("(usually 2 min)")


def test_a_startup_allowance_outranks_the_usual_time():
    edit = Edit("still_within_its_startup_allowance")
    edit.body["history"] = {"deploy_seconds": [10, 10, 10]}
    assert edit.begun(3600).diagnosis().verdict == "wait"
