"""`argo-why doctor` as a whole, and on its variables and teams."""

import subprocess

import pytest

from bot.demo.standin.workspace import CHANNEL
from tests.lab.clients import token
from tests.support.bot_process import COMMAND, clean_env
from tests.support.doctor import Report, team


def test_all_is_well_and_nothing_is_changed(doctor, argo_cd, project, slack, durable_redis):
    slack.workspace.groups["S0SRE"] = ["U0ONE", "U0TWO"]
    config = {"teams": [team(project.name, channels=["#deploys"], approvers=["S0SRE"])]}
    report = doctor(config, **argo_cd | {"ARGOCD_AUTH_TOKEN": token("fixer")}, REDIS_URL=durable_redis.url)
    assert "No failure. 0 warnings, 1 not checked" in report.text
    assert "`action/apps/*/restart` and `delete//Pod/*`" in report.only("Argo CD", "?")
    for part, words in {
        "Argo CD": ("verified certificate", "is supported", "`fixer`, which is no admin", "fixes need", "unbuffered"),
        "Kubernetes": ("None is set up",),
        "Slack": ("`@argo-why`", "all 11 scopes", "`#deploys`", "`S0SRE`", "Socket Mode"),
        "Redis": ("takes writes", "on disk", "evicts no key"),
    }.items():
        assert [word for word in words if not report.has(part, "ok", word)] == []
    assert not slack.workspace.posts(CHANNEL)
    assert (durable_redis.client.dbsize(), durable_redis.client.info()["rdb_changes_since_last_save"]) == (0, 0)
    with pytest.raises(TimeoutError, match="no bot is connected"):
        slack.command("help")


def test_with_nothing_filled_in_the_command_names_each_gap():
    env = clean_env(SLACK_BOT_TOKEN="")
    done = subprocess.run([*COMMAND, "doctor"], env=env, capture_output=True, text=True, timeout=120)
    report = Report(done.returncode, done.stdout)
    assert (done.returncode, done.stderr) == (1, "")
    assert "Set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN" in report.only("Argo CD", "FAIL")
    assert report.has("Slack", "FAIL", "SLACK_BOT_TOKEN is not set", "`xoxb-`")
    assert report.has("Slack", "FAIL", "SLACK_APP_TOKEN for Socket Mode")
    assert "embedded Redis" in report.only("Redis", "WARN")
    assert report.has("Teams", "WARN", "everyone in the workspace")
    assert report.has("Teams", "WARN", "`watch.fallback_channel`")
    assert "3 failures, in Argo CD and Slack." in report.text


def test_wrong_settings_hide_no_other_check(doctor, argo_cd, durable_redis):
    wrong = {"ARGO_WHY_LISTEN": "here", "ARGO_WHY_LOG_FORMAT": "xml", "ARGO_WHY_KUBE_CONTEXTS": "prod"}
    report = doctor({"wach": {}}, **argo_cd, **wrong, ARGO_WHY_INSTANCES="eu", REDIS_URL=durable_redis.url)
    for words in ("Did you mean `watch`?", "ARGO_WHY_LISTEN is not an address", "ARGO_WHY_LOG_FORMAT"):
        assert report.has("Settings", "FAIL", words)
    assert "ARGOCD_EU_SERVER is not set" in report.only("Argo CD `eu`", "FAIL")
    assert "KUBECONFIG is not set" in report.only("Kubernetes", "FAIL")
    assert report.has("Argo CD", "ok", "unbuffered") and report.has("Argo CD", "?", "the permissions for fixes")
    assert report.has("Slack", "ok", "scopes") and report.has("Slack", "?", "the channels")
    assert report.has("Teams", "?", "the teams") and report.has("Redis", "ok", "takes writes")


def test_misspelt_variables_among_those_of_kubernetes(doctor):
    injected = {
        "ARGO_WHY_PORT": "tcp://10.0.0.1:3000",
        "ARGO_WHY_PORT_3000_TCP_PROTO": "tcp",
        "ARGO_WHY_SERVICE_HOST": "10.0.0.1",
        "ARGO_WHY_REDIS_SERVICE_PORT_REDIS": "6379",
        "ARGOCD_SERVER_PORT": "tcp://10.0.0.2:80",
        "ARGOCD_SERVER_SERVICE_PORT": "80",
        "ARGOCD_REPO_SERVER": "argocd-repo-server:8081",
        "ARGOCD_GRPC_WEB": "true",
        "REDIS_PORT": "tcp://10.0.0.3:6379",
    }
    assert doctor(**injected).faults("Settings") == []
    slips = {"ARGO_WHY_CONFG": "a", "ARGO_WHY_PORT": "3000", "ARGOCD_CAFILE": "a", "ARGOCD_US_EAST_SERVER": "a"}
    report = doctor(**injected | slips, ARGOCD_US_EAST_AUTH_TOKEN="not-to-be-shown", ARGOCD_US_EAST_CA_FILE="a")
    assert "Did you mean ARGO_WHY_CONFIG?" in report.only("Settings", "FAIL")
    assert len(report.entries("Settings", "WARN")) == 3
    assert report.has("Settings", "WARN", "`ARGOCD_CAFILE`", "Did you mean ARGOCD_CA_FILE?")
    assert report.has("Settings", "WARN", "`ARGO_WHY_PORT`", "Unset it")
    assert report.to_paste("Settings") == ["ARGO_WHY_INSTANCES=us-east"]


def test_teams(doctor, argo_cd, project):
    name = project.name
    teams = [
        team(name[:-1] + "x", "us:shop"),
        team(f"default:{name}", approvers=["U0ONE"], destructive_fixes=True),
        {"projects": ["default"], "members": ["U0ONE"]},
        {"projects": [name], "members": ["U0ONE"]},
    ]
    report = doctor({"teams": teams[:3]}, **argo_cd)
    assert report.has("Teams", "WARN", "`teams[0]` matches no project", f"Did you mean `{name}`?")
    assert "`us:shop`" in report.only("Teams", "FAIL")
    assert report.has("Teams", "WARN", "`teams[1]`", "take two approvers, but has 1")
    assert report.has("Teams", "WARN", "`teams[2]`", "no `approvers`", "`fixes.read_only: true`")
    assert report.has("Teams", "WARN", "`teams[2]`", "nowhere for automatic posts", "`watch.fallback_channel`")
    assert len(report.faults("Teams")) == 5
    covered = doctor({"teams": [teams[3], team("doctor-*")]})
    assert covered.faults("Teams") == covered.entries("Teams", "ok") == []
    assert len(covered.entries("Teams", "?")) == 2
    assert "names no project" in doctor({"teams": [team("default:")]}, **argo_cd).only("Teams", "FAIL")
    assert "nobody may ask" in doctor({"teams": []}).only("Teams", "FAIL")


def test_a_token_pasted_into_the_wrong_variable_is_not_shown(doctor, slack):
    assert "Cannot read" in doctor(ARGO_WHY_CONFIG=slack.api.bot_token).only("Settings", "FAIL")
