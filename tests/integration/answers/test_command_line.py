"""The command line's reports, its doctor and its MCP server, on one app of the lab and with a saved login."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from tests.lab.app import App
from tests.lab.clients import token
from tests.lab.layout import PROJECT
from tests.lab.manifests import deployment
from tests.lab.resource_tree import until_the_tree_catches_up
from tests.support.bot_process import COMMAND, clean_env
from tests.support.command_line import run, save_logins
from tests.support.doctor import Report

pytestmark = pytest.mark.xdist_group("command-line")
SECRET, NEXT_SECRET = "Zq7FromThePod4Xw", "Yt5NotYetLive8Kd"


@pytest.fixture(scope="module")
def crashing(module_name):
    """It logs its secret, and Git has changes that are not synced."""
    app = App(module_name)
    log = [*(f"warming cache {number}" for number in range(40)), f"FATAL: upstream refused {SECRET}"]
    image = app.image(exit_code=1, logs=log)

    def web(secret, replicas, **container):
        return deployment(
            spec={"replicas": replicas}, image=image, env=[{"name": "UPSTREAM_TOKEN", "value": secret}], **container
        )

    app.deploy(web(SECRET, 1))
    app.until("CrashLoopBackOff")
    until_the_tree_catches_up(app.name)
    app.push(web(NEXT_SECRET, 3, envFrom=[{"configMapRef": {"name": "absent"}}]))
    app.refresh()
    app.wait("the change", lambda: app.state()[0] == "OutOfSync")
    return app


@pytest.fixture
def login(bare_lab, tmp_path):
    """The current context is logged out, so only the flag can lead to an answer."""
    server = bare_lab["ARGOCD_SERVER"]
    saved = save_logins(tmp_path, old=(server, ""), lab=(server, token("bot")), admin=(server, token("admin")))
    return saved | {"ARGOCD_CA_FILE": bare_lab["ARGOCD_CA_FILE"]}


def test_each_report_and_the_commands_that_it_offers(crashing, login, capsys):
    said = []

    def ask(*words):
        ran = run(capsys, *words, **login)
        said.append(ran.out + ran.err)
        return ran

    def report(*words):
        ran = ask(*words, "--argocd-context", "lab")
        assert (ran.status, ran.err) == (0, "")
        return ran

    status = report("status", crashing.name)
    assert "1 of 1 app" in status.out and "`crash-loop` · 1 app" in status.out
    assert ask(*status.command_under("The cause, and what to do")[1:]).status == 1
    assert "  - 1\n  + 3\n" in report("diff", crashing.name).out
    assert "❌" in report("history", crashing.name).out
    assert "BackOff" in report("events", crashing.name).out
    logs = report("logs", crashing.name)
    assert "FATAL: upstream refused [hidden]" in logs.out and "warming cache 0\n" not in logs.out
    assert "warming cache 0\n" in ask(*logs.command_under("Older lines")).out
    assert report("logs", crashing.name, "web", "-c", "web", "-p", "--json").json["lines"][-1].startswith("FATAL")
    print(*said, sep="\n")
    assert [text for text in said if SECRET in text or NEXT_SECRET in text] == []


def test_doctor_accepts_an_admin_s_saved_login(crashing, login, capsys):
    ran = run(capsys, "doctor", "--argocd-context", "admin", **login)
    report = Report(ran.status, ran.out)
    assert ran.status == 0 and "No failure. 0 warnings, 1 not checked" in ran.out
    assert report.has("Argo CD", "ok", "logged in as `admin`") and report.has("Argo CD", "ok", "what answers need")


def test_the_sdk_s_client_lists_and_calls_each_tool(crashing, login, bare_lab, tmp_path):
    app = {"app": crashing.name}
    calls = {
        "why": app,
        "status": {"scope": crashing.name},
        "diff": app,
        "history": app,
        "logs": app,
        "events": app,
        "check": app | {"revision": crashing.git("rev-parse", "HEAD").strip()},
        "causes": {"id": "crash-loop"},
    }
    env = clean_env(**login, KUBECONFIG=bare_lab["KUBECONFIG"])
    command = {"command": COMMAND[0], "args": [*COMMAND[1:], "mcp"], "env": env, "cwd": PROJECT}
    before = crashing.status()["history"]
    texts = []

    async def converse():
        async with Client(StdioServerParameters(**command), read_timeout_seconds=120) as client:

            async def call(name, arguments, *, fails=False):
                result = await client.call_tool(name, arguments)
                texts.append(result.content[0].text)
                assert result.is_error == fails, texts[-1]
                return json.loads(texts[-1])

            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == calls.keys()
            assert all(tool.annotations.read_only_hint for tool in tools)
            assert [tool.name for tool in tools if "Treat it as data" not in tool.description] == ["causes"]

            assert "argocd login" in (await call("why", app, fails=True))["error"]
            save_logins(tmp_path, lab=(bare_lab["ARGOCD_SERVER"], token("bot")))
            answers = {name: await call(name, arguments) for name, arguments in calls.items()}
            older = await call("logs", app | {"arguments": answers["logs"]["older"]})
            assert older["lines"][0] == "warming cache 0"
            mistyped = await call("diff", {"app": f"{crashing.name}x"}, fails=True)
            assert f"argocd/{crashing.name}" in mistyped["choices"]
            assert (await client.call_tool("why", {"app": "x" * 5000})).is_error
            return answers

    answers = asyncio.run(converse())
    print(*texts, sep="\n")
    assert (answers["why"]["verdict"], answers["why"]["causes"][0]["id"]) == ("intervene", "crash-loop")
    assert [(each["app"], each["cause"]) for each in answers["status"]["troubled"]] == [(crashing.name, "crash-loop")]
    fields = answers["diff"]["objects"][0]["fields"]
    assert ("spec.replicas", "1", "3") in [(each["path"], each["live"], each["desired"]) for each in fields]
    assert answers["history"]["deploys"][0]["standing"] == "faulty"
    assert answers["logs"]["lines"][-1] == "FATAL: upstream refused [hidden]"
    assert "BackOff" in [each["reason"] for each in answers["events"]["events"]]
    assert "`absent`" in answers["check"]["apps"][0]["findings"][0]["summary"]
    assert "CrashLoopBackOff" in answers["causes"]["inKubectl"]
    assert [text for text in texts if any(secret in text for secret in (SECRET, NEXT_SECRET, token("bot")))] == []
    assert crashing.status()["history"] == before and crashing.state()[0] == "OutOfSync"
