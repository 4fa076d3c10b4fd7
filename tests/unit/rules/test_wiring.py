"""The Services and routes of an app that Argo CD calls Healthy."""

import pytest

from diagnostics.analysis.blame import bringing
from diagnostics.reports.sweep import explain_for_a_sweep
from diagnostics.rules.traffic.wiring import checked_wiring
from diagnostics.views.differences import FieldChange, ObjectDiff
from diagnostics.views.facts import Facts
from tests.lab.manifests import condition, deployment, obj, probe, service
from tests.lab.scenarios.traffic import HTTP, ingress, labelled, policy
from tests.support.recordings import Edit, recorded
from tests.support.small_cluster import SmallCluster

GATEWAY_API = "gateway.networking.k8s.io/v1"


def web(**container):
    return deployment(**{"ports": HTTP} | container)


def http_route(**backend):
    spec = {"rules": [{"backendRefs": [{"name": "web", "port": 80} | backend]}]}
    status = {"parents": [{"conditions": [condition("Accepted", True, "Accepted")]}]}
    return obj(GATEWAY_API, "HTTPRoute", "shop", spec=spec, status=status)


def openshift_route(name, port):
    spec = {"to": {"kind": "Service", "name": name}, "port": {"targetPort": port}}
    return obj("route.openshift.io/v1", "Route", "shop", spec=spec)


def virtual_service(host, port=80):
    route = [{"destination": {"host": host, "port": {"number": port}}}]
    return obj("networking.istio.io/v1", "VirtualService", "shop", spec={"http": [{"route": route}]})


@pytest.mark.parametrize(
    ("selector", "words"),
    [
        ({"app": "frontend"}, "`app: frontend`, which the pods of `Deployment/web` lack"),
        ({"app.kubernetes.io/name": "web"}, "to `app: web`"),
        ({"app": "web", "tier": "edge"}, "remove that label"),
        ({"app": "web", "role": "backnd"}, "to `role: backend`"),
    ],
)
@pytest.mark.parametrize("kubernetes", [True, False])
def test_the_label_that_differs_is_named(selector, words, kubernetes):
    worker = deployment("worker")
    cluster = SmallCluster(labelled(web(), role="backend"), worker, service(selector=selector), kubernetes=kubernetes)
    assert words in cluster.message()
    assert cluster.diagnosis().verdict == "intervene"


@pytest.mark.parametrize(
    "extra",
    [
        service("web-green", selector={"app": "web", "colour": "green"}),
        service("web-metrics", selector={"app": "exporter"}),
        service("web-1", selector={"app": "web", "statefulset.kubernetes.io/pod-name": "web-1"}),
        service("web-active", selector={"app": "web", "vault-active": "true"}),
        service("scheduler", selector={"component": "kube-scheduler"}, clusterIP="None"),
        service("web-stats", ports=[{"port": 9090, "targetPort": "metrics"}]),
        service("both", ports=[{"port": 80, "targetPort": 8080}, {"port": 443, "targetPort": "https"}]),
        http_route(name="bucket", kind="Backend", group="gateway.envoyproxy.io"),
        http_route(name="next", weight=0),
        openshift_route("web", 8080),
        virtual_service("payments.example.com"),
        virtual_service("web.shop.svc.cluster.local"),
    ],
    ids=lambda item: f"{item['kind']}-{item['metadata']['name']}",
)
@pytest.mark.parametrize("kubernetes", [True, False])
def test_no_false_alarm(extra, kubernetes):
    assert (
        SmallCluster(web(), deployment("worker"), service(), extra, kubernetes=kubernetes).diagnosis().verdict
        == "healthy"
    )


@pytest.mark.parametrize(
    ("container", "logs", "confidence"),
    [
        ({"ports": []}, [], None),
        ({"ports": [{"name": "metrics", "containerPort": 9090}]}, [], None),
        ({"readinessProbe": probe(3000)}, [], None),
        ({}, ["Server listening on port 3000"], None),
        ({}, [], "possible"),
        ({"readinessProbe": probe()}, [], "likely"),
        ({}, ["Server listening on port 8080"], "likely"),
    ],
)
def test_an_undeclared_target_port_is_a_fault_as_far_as_probes_and_logs_show(container, logs, confidence):
    cluster = SmallCluster(web(**container), service(ports=[{"port": 80, "targetPort": 3000}])).logging("web", *logs)
    assert [cause.confidence for cause in cluster.diagnosis().causes] == ([confidence] if confidence else [])


def test_a_worker_is_not_taken_for_the_pods_of_an_absent_database():
    database = service("db", selector={"app": "db"}, ports=[{"port": 5432}])
    diagnosis = SmallCluster(web(), deployment("worker"), service(), database).diagnosis()
    assert diagnosis.verdict == "healthy"
    assert "worker" not in diagnosis.causes[0].detail


def test_a_selector_that_also_matches_a_worker():
    both = [labelled(each, chart="shop") for each in (web(), deployment("worker"))]
    assert "add `app: web` to" in SmallCluster(*both, service(selector={"chart": "shop"})).message()
    assert (
        SmallCluster(*both, service(selector={"chart": "shop"}, ports=[{"port": 80, "targetPort": "http"}])).ids() == []
    )


def test_a_udp_server_behind_a_tcp_port():
    assert (
        "`protocol: UDP`" in SmallCluster(web(ports=[{"containerPort": 8080, "protocol": "UDP"}]), service()).message()
    )


def test_a_rollout_that_brings_the_new_labels_is_no_fault():
    cluster = SmallCluster(labelled(web(), version="v1"), service(selector={"app": "web", "version": "v2"}))
    cluster.health["web"] = "Progressing"
    assert cluster.diagnosis().verdict == "wait"


def test_a_ready_server_that_listens_only_for_itself():
    cluster = SmallCluster(web(), service()).logging("web", " * Running on http://127.0.0.1:8080")
    assert "listen only on localhost" in cluster.message()
    assert (
        cluster.logging("web", " * Running on http://127.0.0.1:8080", " * Running on http://10.1.0.7:8080").ids() == []
    )


@pytest.mark.parametrize(
    ("route", "words"),
    [
        (http_route(name="wbe"), "`backendRefs[].name` to `web`"),
        (http_route(port=8080), "`backendRefs[].port` to `80`"),
        (openshift_route("web-svc", 8080), "`to.name` to `web`"),
        (openshift_route("web", 80), "`port.targetPort` to `8080`"),
        (virtual_service("wbe"), "`destination.host` to `web`"),
        (virtual_service("web", 9080), "`destination.port.number` to `80`"),
        (ingress(("web", {"name": "http"})), "`backend.service.port` to `number: 80`"),
    ],
)
def test_a_route_that_leads_nowhere(route, words):
    assert words in SmallCluster(web(), service(), route).message()


@pytest.mark.parametrize(("host", "is_at_fault"), [("wbe.shop.svc.cluster.local", True), ("docs", False)])
def test_only_the_destination_that_is_absent_explains_a_broken_route(host, is_at_fault):
    cause = SmallCluster(web(), service(), virtual_service("wbe.shop.svc.cluster.local")).diagnosis().causes[0]
    change = FieldChange(path="spec.http[0].route[0].destination.host", live="web", desired=host)
    assert bool(bringing(cause, [ObjectDiff(ref=cause.resource, action="update", changes=(change,))])) == is_at_fault


def test_a_class_that_does_not_exist_behind_an_old_address():
    route = ingress(("web", {"number": 80}))
    route["spec"]["ingressClassName"] = "ngnix"
    classes = [obj("networking.k8s.io/v1", "IngressClass", name, spec={}) for name in ("nginx", "alb")]
    assert "`ingressClassName` to `nginx`" in SmallCluster(web(), service(), route, outside=classes).message()
    assert SmallCluster(web(), service(), route).ids() == []


def test_a_policy_that_admits_another_namespace_may_admit_the_controller():
    rule = {"from": [{"namespaceSelector": {"matchLabels": {"team": "edge"}}}]}
    assert SmallCluster(web(), service(), http_route(), policy("edge", "web", ingress=[rule])).ids() == []


@pytest.mark.parametrize(("peer", "verdict"), [("podSelector", "unknown"), ("namespaceSelector", "healthy")])
def test_without_kubernetes_the_app_s_own_policy_is_a_reason_for_doubt(peer, verdict):
    edge = policy("edge", "web", ingress=[{"from": [{peer: {}}]}])
    assert SmallCluster(web(), service(), http_route(), edge, kubernetes=False).diagnosis().verdict == verdict


def test_only_what_was_seen_to_be_sound_counts_as_checked():
    names = [str(ref) for ref in checked_wiring(SmallCluster(web(), service(), http_route()).facts())]
    assert names == ["HTTPRoute/shop", "Service/web"]
    assert checked_wiring(SmallCluster(web(), http_route(), kubernetes=False).facts()) == ()


def test_the_sweep_reads_nothing_for_the_wiring():
    facts = Facts(recorded("ingress_names_an_absent_service"))
    assert explain_for_a_sweep(facts).verdict == "healthy"
    assert checked_wiring(facts) == ()
    assert {read.topic for read in facts.asked}.isdisjoint({"managed", "cluster", "object"})


@pytest.mark.parametrize("topic", ["managed", "cluster", "object"])
def test_a_read_that_fails_raises_no_alarm(topic):
    assert Edit("wiring_is_unusual_but_sound").lose(topic).diagnosis().verdict == "healthy"


def test_the_reads_of_an_app_with_many_services_are_bounded():
    parts = [(deployment(f"s{n}"), service(f"s{n}", selector={"app": f"s{n}"})) for n in range(40)]
    facts = SmallCluster(*(each for pair in parts for each in pair)).facts()
    assert len(facts.asked) < 35
    assert any("went unchecked" in note for note in facts.left_out)
