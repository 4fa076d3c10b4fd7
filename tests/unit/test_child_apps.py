from diagnostics.child_apps import child_apps, without_children
from diagnostics.engine import diagnose
from tests.recordings import recorded


def test_a_hidden_child_leaves_no_trace():
    snapshot = recorded("child_app_is_the_one_that_fails")
    child = f"{snapshot.app.name}-child"
    assert child_apps(snapshot) == {("argocd", child)}
    assert child in diagnose(snapshot).model_dump_json()
    assert child not in without_children(snapshot, child_apps(snapshot)).model_dump_json()
