"""A warning that an app has had for months hides no fault of today."""

import pytest

from diagnostics.analysis.catalogue import stage_of
from diagnostics.engine import diagnose
from diagnostics.model.stage import Stage
from tests.lab.scenarios import SCENARIOS
from tests.support.recordings import NAMES, Edit, recorded

FAULTY = [name for name in NAMES if SCENARIOS[name].verdict == "intervene"]
REPEATED = "Resource /ConfigMap/shop/unrelated appeared 2 times among application resources."
SHARED = "ConfigMap/unrelated is part of applications argocd/shop and monitoring"
MAY_CALL_FOR_A_SYNC = (Stage.DRIFT, Stage.PENDING_SYNC, Stage.PRUNE, Stage.SKIPPED_CHANGE, Stage.NEW_REVISION)


def causes_with(name, kind, message):
    edit = Edit(name)
    edit.status.setdefault("conditions", []).append({"type": kind, "message": message})
    return [cause.id for cause in edit.diagnosis().causes]


@pytest.mark.parametrize("name", FAULTY)
def test_a_warning_about_another_object_hides_no_cause(name):
    lead = diagnose(recorded(name)).causes[0]
    assert causes_with(name, "RepeatedResourceWarning", REPEATED)[0] == lead.id
    beside_shared = causes_with(name, "SharedResourceWarning", SHARED)
    if stage_of(lead) in (Stage.AMBIGUITY, *MAY_CALL_FOR_A_SYNC):
        assert lead.id in beside_shared
    else:
        assert beside_shared[0] == lead.id


def test_a_shared_object_stays_ahead_of_a_sync_that_would_overwrite_it():
    assert causes_with("nobody_pressed_sync", "SharedResourceWarning", SHARED) == [
        "shared-resource",
        "manual-sync-needed",
    ]


def test_a_rollback_says_that_it_overwrites_a_shared_object():
    (rollback,) = diagnose(recorded("no_image_and_a_shared_config_map")).fixes
    assert "It overwrites `ConfigMap/settings`, which another app also claims." in rollback.warnings
