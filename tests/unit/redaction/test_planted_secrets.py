"""A secret is planted wherever one can be in what Argo CD and Kubernetes answer. No read may let it out."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnostics.deadline import Deadline
from diagnostics.errors import OutOfReachError, RefusedError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import THROUGH_GIT, THROUGH_KUBERNETES, ObjectField, Read, Topic
from diagnostics.redaction.dumps import without_object_dumps
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.app_reads import ArgoReads
from diagnostics.sources.argocd.candidate_reads import CANDIDATE_FETCHERS, CandidateReads
from diagnostics.sources.argocd.connection import ArgoConnection
from diagnostics.sources.argocd.fleet_reads import FleetReads
from diagnostics.sources.kubernetes.cluster_reads import ClusterReads
from diagnostics.views.facts import Facts
from tests.lab.manifests import deployment, obj
from tests.support.recordings import Edit, recorded

FACTS = Facts(recorded("edited_by_hand"))
(DRIFTED,) = FACTS.app.out_of_sync
SECRET = "Zq7abcdefGH123456"
SECRETS = st.from_regex(r"Zq7[A-Za-z0-9]{12,24}", fullmatch=True)
# Argo CD's answer on windows is kept whole, and holds no object. Git's reads are tried on real repositories.
TOPICS = [topic for topic in Topic if topic not in (Topic.WINDOWS, *THROUGH_GIT)]


def pod(**container):
    return obj("v1", "Pod", "web", spec={"containers": [{"name": "web", **container}]})


IN_AN_OBJECT = [
    lambda secret: obj("v1", "Secret", "db", data={"login": secret}),
    lambda secret: deployment(env=[{"name": "UPSTREAM", "value": secret}]),
    lambda secret: deployment(args=["--api-token", secret]),
    lambda secret: deployment(livenessProbe={"httpGet": {"httpHeaders": [{"name": "X-Id", "value": secret}]}}),
    lambda secret: obj("v1", "ConfigMap", "c", {"kubectl.kubernetes.io/last-applied-configuration": f'"{secret}"'}),
    lambda secret: obj("v1", "ConfigMap", "c", data={"app.ini": f"pool=4\ndb.password={secret}\n"}),
    lambda secret: obj("x.example.com/v1", "Release", "r", spec={"forProvider": {"values": {"licence": secret}}}),
    lambda secret: obj(
        "x.example.com/v1", "Object", "o", spec={"manifest": obj("v1", "Secret", "s", data={"a": secret})}
    ),
    lambda secret: obj(
        "argoproj.io/v1alpha1", "Application", "a", spec={"source": {"helm": {"values": f"a: {secret}"}}}
    ),
    lambda secret: pod(args=[f"--licence={secret}", f"-p{secret}", "--password", f"--{secret.lower()}={secret}"]),
    lambda secret: pod(env=[{"name": "JAVA_OPTS", "value": f"-Xmx1g -Dlicence={secret}"}]),
    lambda secret: pod(env=[{"name": "DB_URL", "value": f"postgres://{secret}:{secret}@db:5432/{secret}?a={secret}"}]),
    lambda secret: obj("v1", "ConfigMap", "c", data={"HOOK_URL": f"https://{secret}.example.com/{secret}"}),
    lambda secret: obj("v1", "Service", "s", {"example.com/licence": secret}),
    lambda secret: obj("v1", "Node", "n", {"example.com/join": secret}),
    lambda secret: obj("x.example.com/v1", "Store", "s", spec={"auth": {"licenceRef": secret, "aRef": {"v": secret}}}),
]
IN_A_MESSAGE = [
    'error: "" is invalid: patch: Invalid value: "map[env:[map[name:A value:{}]]]": cannot convert',
    'error: pod updates may not change fields other than `image`\n@@ -1 +1 @@\n-  "Value": "{}",',
    "cannot connect to postgres://shop:{}@db/shop: error",
    "error: password={} was refused",
    'spec.template: Invalid value: {{"env":[{{"Name":"A","Value":"{}"}}]}}: field is immutable error',
    'spec.template: Invalid value: core.PodTemplateSpec{{Env:[]core.EnvVar{{{{Name:"A", Value:"}}{}"}}}}}}: error',
    'error when applying patch:\n{{"data":{{"login":"{}"}}}}\nto:\nResource',
    'error: spec.containers[0].env[1].value: Invalid value: "{}": may not be specified',
]


class Leaky:
    """Stands for both servers, and gives every route's answer at once."""

    connection = ArgoConnection(url="https://argocd.example", token="unused")

    def __init__(self, plant, secret, message):
        self.plant, self.secret, self.message = plant, secret, message.format(secret)

    def get(self, path, *more, **_):
        query = more[0] if isinstance(more[0], dict) else {}
        found, other = self.plant(self.secret), self.plant(self.secret + "2")
        status = {"conditions": [{"type": "Ready", "message": self.message}], "part": {"lastError": self.message}}
        found["status"] = status | found.get("status", {})
        found["metadata"]["uid"] = "proof"
        states = {"normalizedLiveState": found, "liveState": found, "predictedLiveState": other, "targetState": other}
        item = found | DRIFTED.model_dump() | {key: json.dumps(state) for key, state in states.items()}
        of_argo_cd = isinstance(path, str)
        return Doc(
            found
            | {
                "items": [(item if of_argo_cd else found) | {"message": self.message}],
                "nodes": [{"health": {"message": self.message}}],
                "manifests": [json.dumps(other if query.get("revision") == "b" else found)],
                "manifest": json.dumps(found),
            }
            if not (of_argo_cd and path.endswith("/other"))
            else found
        )

    def stream(self, *_, **__):
        return [Doc({"content": self.message, "timeStampStr": "2026-01-01T00:00:00Z"})]

    def log(self, *_):
        return [json.dumps({"msg": f"about settings: {self.message}"})]

    def kinds(self, *_):
        return Doc()

    def discover(self, *_):
        return self.get("", {})

    def items(self, *more):
        return self.get(*more).each("items")

    def call(self, _method, _message, _deadline, redactor):
        """Refuses the dry run. The client redacts an error, with the values that it has been told of."""
        kind, name = (Doc(self.plant("")).text(path) for path in ("kind", "metadata.name"))
        lead = f"error running server side apply in dryrun mode for resource {kind}/{name}"
        raise RefusedError("Refused.", message=redactor.text(f"{lead}: {self.message}"))


def perform_for_a_check(read, leaky):
    """On the planted object, of which the revision has another value. Its dry run follows its render."""
    deadline, get = Deadline(30), leaky.get
    found = Doc(leaky.plant(""))
    key = {
        "group": found.text("apiVersion").rpartition("/")[0],
        "kind": found.text("kind"),
        "name": found.text("metadata.name"),
    }
    key["namespace"] = "" if key["kind"] == "Node" else FACTS.app.destination_namespace

    def with_its_own_key(*arguments, **more):
        answer = get(*arguments, **more).value
        return Doc(answer | {"items": [item | key for item in answer["items"]]})

    client = copy.copy(leaky)
    client.get = with_its_own_key
    reads = CandidateReads(client, Redactor())
    read = read.but(suspects=(ObjectField(object=ObjectRef(cluster=DRIFTED.cluster, **key)),))
    if read.topic is Topic.DRY_RUN:
        reads.perform(read.but(topic=Topic.CANDIDATE), FACTS, deadline)
    return reads.perform(read, FACTS, deadline)


def perform(topic, leaky, *, log_excerpts=True):
    kind = leaky.plant("")["kind"]
    other = FACTS.snapshot.app.model_copy(update={"name": "other"})
    target = DRIFTED.model_copy(update={"kind": kind})
    read = Read(topic=topic, target=target, app=other, before=("a",), after=("b",), matching="settings")
    fleet, deadline = FleetReads(leaky, Redactor()), Deadline(30)
    if topic in THROUGH_KUBERNETES:
        return ClusterReads(leaky, Redactor(), log_excerpts=log_excerpts).answer(
            read, [ObjectRef(cluster=target.cluster, kind="Pod", uid="proof")], deadline
        )
    if topic in CANDIDATE_FETCHERS.methods:
        return perform_for_a_check(read, leaky)
    if topic in fleet.readers:
        return fleet.perform(read, FACTS, deadline)
    return ArgoReads(leaky, FACTS.snapshot.app, FACTS.app, Redactor(), log_excerpts=log_excerpts).perform(
        read, deadline
    )


@given(st.sampled_from(IN_AN_OBJECT), SECRETS, st.sampled_from(IN_A_MESSAGE))
def test_no_read_lets_a_planted_secret_out(plant, secret, message):
    kept = {topic: json.dumps(perform(topic, Leaky(plant, secret, message))) for topic in TOPICS}
    assert [topic for topic, text in kept.items() if secret in text] == []
    assert '"action": "update"' in kept[Topic.DIFF]
    assert '"action": "update"' in kept[Topic.CHANGE]
    assert ('"diff"' if plant("")["kind"] == "Deployment" else '"manifest"') in kept[Topic.CANDIDATE]
    assert ('"refusal"' in kept[Topic.DRY_RUN]) == (plant("")["kind"] != "Secret")


@pytest.mark.parametrize("plant", IN_AN_OBJECT)
def test_each_place_is_tried_with_every_read(plant):
    leaky = Leaky(plant, SECRET, IN_A_MESSAGE[3])
    assert [topic for topic in TOPICS if SECRET in json.dumps(perform(topic, leaky))] == []


@pytest.mark.parametrize("statuses", ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"])
@pytest.mark.parametrize("topic", [topic for topic in TOPICS if topic != Topic.MANAGED])
def test_without_log_excerpts_no_read_keeps_a_termination_message(topic, statuses):
    end = {"terminated": {"message": "its last words"}}
    status = {statuses: [{"name": "web", "state": end, "lastState": end}]}
    leaky = Leaky(lambda _: pod() | {"status": copy.deepcopy(status)}, "", "")
    if topic in (Topic.LOG, Topic.CLUSTER_LOG):
        with pytest.raises(OutOfReachError):
            perform(topic, leaky, log_excerpts=False)
    elif topic is not Topic.APPLICATION:
        assert "last words" not in json.dumps(perform(topic, leaky, log_excerpts=False))


@pytest.mark.parametrize(
    "lines",
    [
        [rf'level=error msg="failed password\u001b[0m={SECRET}"'],
        [rf'{{"level": "error", "msg": "failed password:\n{SECRET}"}}'],
        [rf'E0101 10:00:00.1 1 a.go:1] "failed" err="Authorization:\tBearer\t{SECRET}"'],
        ["Error: bad password:", f"  {SECRET}"],
        ["Error: failed with:", " Authorization: Bearer", f"  {SECRET}"],
        ["Error: failed to run:", "  --password", f"  {SECRET}"],
        [f"error: pass\u200bword={SECRET}"],
        [rf'{{"level": "error", "msg": "failed with a\/b\u0026{SECRET}"}}'],
    ],
)
def test_decoding_or_joining_a_log_reveals_no_secret(lines):
    kept = Redactor(f"a/b&{SECRET}").lines(lines)
    answer = Edit("service_is_in_another_namespace").log(*kept).diagnosis()
    assert "[hidden]" in str(kept)
    assert SECRET not in str(kept) + answer.model_dump_json()


@pytest.mark.parametrize("name", ["STRIPE_KEY_2", "db-login-v2", "/run/secrets/db1"])
def test_a_name_on_the_next_line_is_kept(name):
    lines = ["Missing required secret:", name, r'{"path": "C:\\u0041\\/"}']
    assert Redactor().lines(lines) == lines


@pytest.mark.parametrize("topic", [Topic.OBJECT, Topic.MANAGED, Topic.CLUSTER])
def test_only_a_role_keeps_its_rules(topic):
    def kept(version, kind):
        return json.dumps(perform(topic, Leaky(lambda text: obj(version, kind, "a", rules=[{"a": text}]), SECRET, "")))

    assert SECRET not in kept("x.example.com/v1", "Filter")
    assert (SECRET in kept("rbac.authorization.k8s.io/v1", "Role")) == (topic is not Topic.CLUSTER)


def test_the_verdict_after_a_long_dump_survives_the_cut():
    dump = json.dumps({"env": [{"Value": "x" * 40}] * 500})
    said = Redactor().text(f'Job.batch "seed" is invalid: spec.template: Invalid value: {dump}: field is immutable')
    assert said == 'Job.batch "seed" is invalid: spec.template: Invalid value: {…}: field is immutable'


@given(st.text('{}[]"\\: ab', max_size=40))
def test_any_dump_is_dropped_up_to_where_it_ends(rest):
    kept = without_object_dumps("x: Invalid value: {" + rest)
    assert kept.startswith("x: Invalid value: {…}")
    assert rest.endswith(kept.removeprefix("x: Invalid value: {…}"))
