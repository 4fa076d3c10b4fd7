"""Following a custom resource's evidence, on statuses in the shapes that operators write."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.reports.sweep import _RULES as SWEEP
from diagnostics.rules.custom.remedies import advice_for
from diagnostics.rules.custom.resources import silent_resources
from diagnostics.sources.common.trimming import trim_external
from diagnostics.views.conditions import Complaint, complaints, says_ready
from diagnostics.views.spec_references import references
from tests.lab.manifests import obj
from tests.support.custom_resources import Cluster, ago

API, GATEWAY, CERTS, SECRETS = (
    "ops.example.com/v1",
    "gateway.networking.k8s.io/v1",
    "cert-manager.io/v1",
    "external-secrets.io/v1",
)
HOUR = 3600


def said(kind, status, reason="", message="", age=None, **more):
    timed = {"lastTransitionTime": ago(age)} if age else {}
    return {"type": kind, "status": str(status), "reason": reason, "message": message} | timed | more


def thing(*conditions, api=API, kind="Queue", name="orders", spec=None, metadata=None, **status):
    status |= {"conditions": list(conditions)} if conditions else {}
    return obj(api, kind, name, metadata=metadata or {}, spec=spec or {}, status=status)


def alone(item, health="", deployed=30, message=""):
    cluster = Cluster(deployed)
    cluster.add(item, health, message)
    return cluster


def message(cluster):
    cause = cluster.first()
    return f"{cause.summary} {cause.detail} {cause.advice}"


READY = said("Ready", True, "Up")
VAGUE = said("Ready", False, "ReconcileFailed", "reconciliation failed", age=600)
CREATING = said("Ready", False, "Creating", "creating the queue")


@pytest.mark.parametrize(
    "item",
    [
        thing(said("Ready", False), components={"db": {"conditions": [said("Healthy", False, "Failed", "no disk")]}}),
        thing(READY, listeners=[{"name": "a", "conditions": [said("Conflicted", True, "Clash", "no disk")]}]),
        thing(ancestors=[{"conditions": [said("Accepted", False, "Invalid", "no disk")]}]),
        thing(said("RemoteSynced", False, "RemoteCreationFailed", "no disk")),
        thing(said("ACK.Terminal", True, "", "no disk")),
        thing(state="ConfigError", message="no disk"),
        thing(clusterStatus="UpdateFailed", reason="no disk"),
        thing(error={"message": "no disk"}, readyToUse=False),
        thing(failureMessage="no disk"),
        thing(jobState="ERROR", reconciliation={"error": "there is no disk"}, error="no disk"),
        thing(shards=[{"name": "a", "phase": "Failed", "message": "no disk"}]),
    ],
)
@pytest.mark.parametrize("inside", [True, False])
def test_an_error_is_found_wherever_a_status_keeps_it_in_or_outside_the_app(item, inside):
    cluster = Cluster()
    if inside:
        cluster.add(item)
    else:
        cluster.outside(item)
        reference = {"apiVersion": API, "kind": "Queue", "name": "orders"}
        cluster.add(thing(VAGUE, kind="Consumer", spec={"inputs": [{"from": {"queueRef": reference}}]}))
    assert (cluster.diagnosis().verdict, cluster.first().resource.kind) == ("intervene", "Queue")
    assert "no disk" in cluster.first().detail


@pytest.mark.parametrize(
    "item",
    [
        thing(READY, said("Degraded", False, "NoErrors"), said("Active", False, "ScalerNotActive")),
        thing(said("Ready", False, "Failed"), READY),
        thing(READY, history=[{"phase": "Failed"}], lastRun={"error": "it failed last week"}),
        thing(said("Complete", True, "Complete", "1 pods succeeded, 0 pods failed")),
        thing(said("Ready", False, "Stopped"), spec={"suspend": True}),
        thing(phase="Initialized", message="serves error-pages"),
        thing(),
        thing(
            metadata={"generation": 2},
            parents=[
                {"conditions": [said("Accepted", False, "NoMatchingParent", observedGeneration=1)]},
                {"conditions": [said("Accepted", True, "Accepted", observedGeneration=2)]},
            ],
        ),
    ],
)
def test_what_only_looks_like_trouble(item):
    assert alone(item, deployed=HOUR).diagnosis().verdict == "healthy"


@pytest.mark.parametrize(
    ("condition", "health", "deployed", "verdict"),
    [
        (CREATING, "", 30, "wait"),
        (CREATING, "", HOUR, "intervene"),
        (CREATING | {"lastTransitionTime": ago(20)}, "", HOUR, "wait"),
        (CREATING | {"lastTransitionTime": ago(HOUR)}, "", 30, "intervene"),
        (said("Ready", False, "Pending", 'secret "a" not found'), "", 30, "intervene"),
        (said("Ready", "Unknown", "Progressing", "Running 'install' action with timeout of 5m0s"), "", 30, "wait"),
        (said("Ready", False), "Progressing", 30, "wait"),
        (said("Ready", False), "Degraded", 30, "intervene"),
        (said("Ready", False, "UpdateFailed", "the object has been modified; please apply"), "Degraded", 30, "wait"),
        (said("Ready", False, "CreateFailed", "no disk"), "Progressing", 30, "intervene"),
    ],
)
def test_only_a_fresh_passing_condition_gets_its_grace(condition, health, deployed, verdict):
    assert alone(thing(condition), health, deployed).diagnosis().verdict == verdict


@pytest.mark.parametrize(("age", "recovered", "counts"), [(5, False, True), (900, False, False), (50, True, False)])
def test_an_event_counts_only_if_it_is_of_this_trouble(age, recovered, counts):
    cluster = alone(item := thing(VAGUE), deployed=HOUR)
    cluster.event(item, "Failed", "dial tcp 10.0.0.1:5672: connect: connection refused", age)
    if recovered:
        cluster.event(item, "Synced", "", 20, "Normal")
    assert ("connection refused" in message(cluster)) == counts


@pytest.mark.parametrize(("age", "verdict"), [(20, "intervene"), (280, "wait")])
def test_work_in_progress_fails_only_while_its_warning_repeats(age, verdict):
    cluster = alone(item := thing(CREATING), deployed=300)
    cluster.event(item, "Failed", "connection refused", age)
    assert cluster.diagnosis().verdict == verdict


def test_an_event_of_a_ready_object_is_not_even_read():
    cluster = alone(item := thing(READY))
    cluster.event(item, "Failed", "connection refused")
    assert cluster.diagnosis().verdict == "healthy"
    assert not [read for read in cluster.reads if read.topic == "events"]


def test_an_operator_without_a_status_is_heard_in_its_events_when_someone_asks():
    cluster = alone(item := thing())
    cluster.event(item, "Error", 'secret "login" not found')
    assert 'secret "login" not found' in message(cluster)
    assert silent_resources not in SWEEP


def certificate(issuer, name="web"):
    issuing = said("Ready", False, "DoesNotExist", "Issuing certificate as Secret does not exist")
    return thing(issuing, api=CERTS, kind="Certificate", name=name, spec={"secretName": "tls", "issuerRef": issuer})


def test_an_issuer_that_is_a_cluster_issuer():
    cluster = alone(certificate({"name": "acme"}), "Progressing")
    cluster.outside(thing(READY, api=CERTS, kind="ClusterIssuer", name="acme", metadata={"namespace": ""}))
    assert cluster.first().advice == "Set `spec.issuerRef.kind` to `ClusterIssuer` in Git."


def test_a_challenge_is_reached_though_each_step_names_the_issuer_and_an_ingress_owns_them_all():
    cluster = Cluster()
    cluster.outside(thing(READY, api=CERTS, kind="Issuer", name="acme"))
    owner = cluster.add(obj("networking.k8s.io/v1", "Ingress", "web"), "Healthy")
    owner = cluster.add(certificate({"name": "acme"}), "Progressing", owner=owner)
    check = "Waiting for HTTP-01 challenge propagation: wrong status code '404', expected '200'"
    for kind, reason in [("CertificateRequest", ""), ("Order", ""), ("Challenge", check)]:
        step = thing(api=CERTS, kind=kind, spec={"issuerRef": {"name": "acme"}}, state="pending", reason=reason)
        owner = cluster.add(step, owner=owner)
    assert (cluster.first().resource.kind, "ingress class" in cluster.first().advice) == ("Challenge", True)


def route(*conditions, **parent):
    parents = {"parents": [{"conditions": list(conditions)}]} if conditions else {}
    return thing(api=GATEWAY, kind="HTTPRoute", spec={"parentRefs": [{"name": "edge"} | parent]}, **parents)


def gateway(*listeners, **fields):
    return thing(
        said("Programmed", True), api=GATEWAY, kind="Gateway", name="edge", listeners=list(listeners), **fields
    )


BROKEN_LISTENER = {"name": "tls", "conditions": [said("ResolvedRefs", False, "InvalidCertificateRef", "no Secret")]}


def test_a_gateway_in_another_namespace():
    cluster = alone(route(), "Progressing")
    cluster.outside(gateway(metadata={"namespace": "infra"}))
    assert "`infra`" in message(cluster)
    assert "`spec.parentRefs[0].namespace`" in cluster.first().advice


def test_a_broken_listener_is_not_blamed_for_a_route_s_own_error():
    cluster = alone(route(said("Accepted", False, "NotAllowedByListeners", 'Gateway "edge" refuses it')), "Degraded")
    cluster.outside(gateway(BROKEN_LISTENER))
    assert (cluster.first().resource.kind, "allowedRoutes" in cluster.first().advice) == ("HTTPRoute", True)


@pytest.mark.parametrize(("section", "blamed"), [("tls", "Gateway"), ("web", "HTTPRoute")])
def test_only_the_listener_that_a_route_names_is_blamed(section, blamed):
    cluster = alone(route(sectionName=section), "Progressing")
    cluster.outside(gateway(BROKEN_LISTENER))
    assert cluster.first().resource.kind == blamed


def test_a_listener_may_wait_for_its_certificate():
    spec = {"listeners": [{"name": "tls", "tls": {"certificateRefs": [{"name": "tls"}]}}]}
    cluster = alone(gateway(BROKEN_LISTENER, spec=spec), "Degraded")
    cluster.add(certificate({}), "Progressing")
    assert (cluster.diagnosis().verdict, cluster.first().resource.kind) == ("wait", "Certificate")


def test_a_group_that_the_role_lacks_is_named():
    cluster = alone(
        thing(VAGUE, spec={"brokerRef": {"apiVersion": "mq.example.com/v1", "kind": "Broker", "name": "a"}})
    )
    cluster.denied = ("mq.example.com",)
    assert "`Broker/a`, which I may not read" in message(cluster)
    assert any("`mq.example.com` to the chart's `rbac.customGroups`" in each for each in cluster.diagnosis().unseen)


def test_a_guessed_kind_proves_no_absence():
    assert "does not exist" not in message(alone(thing(VAGUE, spec={"brokerRef": {"name": "a"}})))


def test_references_that_go_round_or_fan_out_are_bounded():
    cluster = Cluster()
    names = [f"q{number}" for number in range(40)]
    spec = {"peerRefs": [{"apiVersion": API, "kind": "Queue", "name": name} for name in names]}
    for place, name in enumerate(names):
        (cluster.outside if place % 2 else cluster.add)(thing(VAGUE, name=name, spec=spec))
    assert cluster.diagnosis().verdict == "intervene"
    assert len(cluster.reads) < 45


@pytest.mark.parametrize(("deployed", "verdict"), [(30, "wait"), (HOUR, "intervene")])
@pytest.mark.parametrize(
    "item",
    [
        thing(api=SECRETS, kind="ExternalSecret"),
        thing(READY, metadata={"generation": 3}, observedGeneration=2),
        thing(said("Ready", False, "Failed", "no disk", observedGeneration=2), metadata={"generation": 3}),
        thing(said("Accepted", "Unknown", "Pending", "Waiting for controller"), api=GATEWAY, kind="Gateway"),
    ],
)
def test_an_object_that_no_controller_handles(item, deployed, verdict):
    cluster = alone(item | {"metadata": item["metadata"] | {"creationTimestamp": ago(deployed)}}, deployed=deployed)
    assert (cluster.diagnosis().verdict, cluster.first().summary[:25]) == (verdict, "No controller has handled")


def test_a_kind_is_known_to_report_if_another_of_it_does():
    cluster = alone(thing(), deployed=HOUR)
    cluster.add(thing(READY, name="returns"))
    assert cluster.first().summary == "No controller has handled `Queue/orders`."


@pytest.mark.parametrize(("ready", "verdict"), [(False, "intervene"), (True, "wait")])
def test_an_operator_that_is_down_is_not_waited_for(ready, verdict):
    cluster = alone(thing(api="keda.sh/v1alpha1", kind="ScaledObject"))
    states = [{"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]
    cluster.outside(thing(said("Ready", ready), api="v1", kind="Pod", name="keda-operator-1", containerStatuses=states))
    assert (cluster.diagnosis().verdict, "keda-operator-1" in message(cluster)) == (verdict, not ready)


TARGET = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}


def autoscaler(*conditions, name="web", **fields):
    return thing(*conditions, api="autoscaling/v2", kind="HorizontalPodAutoscaler", name=name, spec=TARGET, **fields)


def scaled(condition, health, failure):
    cluster = Cluster()
    scaler = cluster.add(thing(condition, api="keda.sh/v1alpha1", kind="ScaledObject", spec=TARGET), health)
    owned = autoscaler(failure, metadata={"ownerReferences": [{"kind": "ScaledObject"}]})
    cluster.add(owned, "Healthy", owner=scaler)
    return cluster, scaler


def test_a_trigger_that_fails_under_a_ready_scaled_object():
    cluster, scaler = scaled(READY, "Healthy", said("ScalingActive", False, "FailedGetExternalMetric", "no metric"))
    assert [cause.id for cause in cluster.diagnosis().causes] == ["hpa-no-metrics"]
    cluster.event(scaler, "KEDAScalerFailed", "dial tcp: lookup prometheus on 10.96.0.10:53: no such host")
    assert "`name.namespace`" in cluster.first().advice


@pytest.mark.parametrize(
    ("error", "verdict"),
    [("did not receive metrics for targeted pods", "wait"), ("missing request for cpu", "intervene")],
)
def test_the_autoscaler_decides_whether_metrics_are_worth_waiting_for(error, verdict):
    failure = said("ScalingActive", False, "FailedGetResourceMetric", error, age=20)
    cluster, _ = scaled(said("Ready", False, "HPAMetricsUnavailable", "FailedGetResourceMetric"), "Degraded", failure)
    assert cluster.diagnosis().verdict == verdict


def test_two_certificates_for_one_secret():
    cluster = alone(certificate({}), "Progressing")
    cluster.add(certificate({}, "api"), "Progressing")
    assert [cause.id for cause in cluster.diagnosis().causes] == ["target-claimed-twice"]
    assert "`spec.secretName`" in cluster.first().advice


def test_a_second_autoscaler_outside_the_app():
    cluster = alone(autoscaler(said("ScalingActive", False, "AmbiguousSelector")), "Healthy")
    cluster.outside(autoscaler(name="old"))
    assert "`HorizontalPodAutoscaler/old` is not part of this app" in message(cluster)


@pytest.mark.parametrize(("deployed", "first"), [(30, "deploy-in-progress"), (HOUR, "health-check-broken")])
def test_a_check_is_not_blamed_while_it_may_see_a_rolling_update(deployed, first):
    assert alone(thing(READY, updatedReplicas=1), "Progressing", deployed, "1 of 3 updated").first().id == first


@pytest.mark.parametrize(
    ("age", "event", "first"),
    [
        (30, "", "crossplane-provisioning"),
        (600, "", "crossplane-composition"),
        (600, "cannot render patches: status.atProvider.arn: no such field", "crossplane-provisioning"),
    ],
)
def test_unsynced_resources(age, event, first):
    unsynced = said("Synced", False, "ReconcileError", "Unsynced resources: bucket", age)
    cluster = alone(item := thing(unsynced, said("Ready", False, "Creating"), spec={"resourceRefs": []}))
    if event:
        cluster.event(item, "ComposeResources", event)
    assert cluster.first().id == first


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ('Secret "db-login" not found', "correct its name in `spec.auth.secretRef.name`"),
        ("Unsupported Kafka.spec.kafka.version: 2.1.0. Supported versions are: [3.9.0]", "`spec.kafka.version`"),
        ("spec.storage.size: Invalid value: cannot shrink existing storage", "Undo that change to `spec.storage.size`"),
        (
            'pods is forbidden: User "system:serviceaccount:ops:op" cannot list resource "pods" in API group ""',
            "Grant `system:serviceaccount:ops:op` the verb `list` on `pods`",
        ),
        ("error processing spec.data[0] (key: db), err: Secret does not exist", "`remoteRef.key`"),
        ("no key could decrypt secret (login)", "kubeseal"),
        ("x509: certificate signed by unknown authority", "CA"),
    ],
)
def test_advice_is_as_concrete_as_the_error(error, advice):
    spec = {"auth": {"secretRef": {"name": "db-login"}}, "kafka": {"version": "2.1.0"}}
    assert advice in alone(thing(said("Ready", False, "Failed", error), spec=spec)).first().advice


def test_of_an_object_outside_the_app_only_references_and_reports_are_kept():
    spec = {"auth": {"inline": "hunter2", "keyRef": {"name": "a", "value": "hunter2"}}}
    kept = trim_external(Doc(thing(spec=spec, outputs={"url": "hunter2", "state": "Failed"})))
    assert (kept["spec"], kept["status"]) == ({"auth": {"keyRef": {"name": "a"}}}, {"outputs": {"state": "Failed"}})


KEYS = st.sampled_from(["conditions", "type", "status", "message", "error", "phase", "name", "aRef", "bRefs", "kind"])
LEAVES = st.none() | st.booleans() | st.integers() | st.sampled_from(["Ready", "False", "Failed", "a", ""])
ANY = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4))


@settings(derandomize=True, deadline=None, database=None)
@given(ANY, ANY)
def test_any_shape_is_read_and_none_is_both_ready_and_complaining(spec, status):
    found = Doc({"kind": "Queue", "spec": spec, "status": status})
    assert not (says_ready(found) and complaints(found))
    owner = ObjectRef(cluster="c", group="ops.example.com", kind="Queue", namespace="shop")
    assert list(references(owner, Doc(trim_external(found)))) == list(references(owner, found))


@pytest.mark.parametrize("unit", ["a", "not ", "secret ", "spec.a", '"', "key ", "aA", "no '"])
def test_hostile_text_is_read_quickly(unit):
    started = time.process_time()
    complaint = Complaint("Ready", "False", unit * 50_000, unit * 50_000)
    assert advice_for(complaint, Doc())
    assert complaint.severity
    assert time.process_time() - started < 0.5
