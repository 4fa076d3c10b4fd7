import json
from datetime import UTC, datetime, timedelta

import pytest

from bot.render import as_json
from bot.settings import live_instance
from diagnostics.deadline import Deadline
from diagnostics.engine import diagnose, explain
from handlers.finder import Finder, WhichAppError
from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import config_map, deployment, obj
from tests.lab.record import every_answer
from tests.lab.scenarios import SCENARIOS


@pytest.fixture(scope="module")
def instance(lab):
    return live_instance(lab)


def collect(instance, name, plan=explain):
    deadline = Deadline(30)
    return Finder(instance).find(name, deadline).collect(plan, deadline)


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(instance, name):
    case = SCENARIOS[name]
    snapshot = collect(instance, case.app, every_answer)
    assert case.faults_today(json.loads(as_json.diagnosis(diagnose(snapshot)))) == []
    assert [secret for secret in case.hides if secret in snapshot.model_dump_json()] == []


def test_a_push_that_argo_cd_has_not_seen(lab, fresh_name):
    app = App(fresh_name)
    app.deploy_healthy(config_map())
    overdue = live_instance(lab)
    overdue.clock = lambda: datetime.now(UTC) + timedelta(minutes=5)
    assert diagnose(collect(overdue, app.name)).verdict == "healthy"

    app.push(config_map(mode="new"))
    # Another app of the same repository renews the repo-server's cache of the branch, as its expiry would.
    other = App(f"{fresh_name}-other")
    other.create(app.origin)
    other.refresh()
    (cause,) = diagnose(collect(overdue, app.name)).causes
    assert (cause.id, cause.evidence[0].text) == ("stale-revision", "ConfigMap/settings")


def test_a_remote_app_is_not_explained_with_a_local_object(instance):
    """The policy that explains this crash is ignored once the pods here are not provably the app's."""
    app = Finder(instance).find(SCENARIOS["policy_blocks_dns"].app, Deadline(30))
    app.application["spec"]["destination"] = {"name": "prod-eu", "namespace": app.id.name}
    assert diagnose(app.collect(explain, Deadline(30))).causes[0].id == "network-policy"

    real_get = instance.kubernetes.get

    class LookAlikeCluster:
        def get(self, ref, deadline):
            found = real_get(ref, deadline)
            found.value["metadata"]["uid"] = "another"
            return found

    elsewhere = live_instance(clients.environment())
    elsewhere.kubernetes = LookAlikeCluster()
    diagnosis = diagnose(collect(elsewhere, app.id.name))
    assert diagnosis.causes[0].id == "crash-loop"
    assert "not to this app's cluster" in diagnosis.unseen[0]


def test_apps_in_other_namespaces_and_by_their_workload(instance, fresh_name):
    app = App(fresh_name)
    app.deploy(deployment(f"{fresh_name}-api", image="registry.example/shop/api:gone"))
    app.until("ImagePullBackOff")
    assert collect(instance, f"deployment/{fresh_name}-api").app.name == fresh_name

    twin = app.manifest({"path": "absent"})
    twin["metadata"]["namespace"] = "team-a"
    clients.apply(obj("v1", "Namespace", "team-a"), twin)
    clients.wait("its condition", lambda: "ComparisonError" in app.argo.get(f"{app.path}?appNamespace=team-a").text)
    assert diagnose(collect(instance, f"team-a/{fresh_name}")).causes[0].id == "path-not-found"
    with pytest.raises(WhichAppError, match="fits 2 apps") as caught:
        collect(instance, fresh_name)
    assert {choice.namespace for choice in caught.value.choices} == {"argocd", "team-a"}
