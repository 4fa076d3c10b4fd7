"""The other names of an app, as a real Argo CD lists them."""

from tests.lab import clients
from tests.lab.manifests import deployment, obj, service
from tests.lab.scenarios.apps_of_apps import AUTO, application_set, just
from tests.support.conversation import new_channel
from tests.support.dialogue import Dialogue


def test_a_host_a_pod_and_an_application_set_lead_to_their_app(app, slack, start_bare_bot):
    suffix = app.name.rpartition("-")[2]
    host, workload = f"www.{suffix}.example.com", f"till-{suffix}"
    backend = {"service": {"name": workload, "port": {"number": 80}}}
    rule = {"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
    app.push(
        deployment(workload), service(workload), obj("networking.k8s.io/v1", "Ingress", "web", spec={"rules": [rule]})
    )
    clients.apply(application_set(app, just(app), {"syncPolicy": AUTO}))
    app.until_pods("Healthy", 2)
    app.wait("its address", lambda: app.status().get("summary", {}).get("externalURLs"))
    pod = app.kubectl("get", "pods", "-oname").split()[0].removeprefix("pod/")
    start_bare_bot({"watch": {"enabled": False}, "answers": {"deadline": "30s"}})
    dialogue = Dialogue(slack, new_channel(slack))
    for name in (f"<https://{host}/cart>", pod, f"{app.name}-set"):
        said = dialogue.say(f"who deployed {name}?")
        assert f"to mean `{app.name}`" in said.words
    assert "`Update manifests`" in dialogue.say("and what changed before that?", under=said.first).words
    assert dialogue.say("thanks!", under=said.first).private
