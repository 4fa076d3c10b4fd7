"""A real Gitea beside the lab, started when it is first needed. Its repositories are private."""

import os
import pwd
import secrets
import shutil
import subprocess
from typing import Any

import httpx

from tests.lab import clients, processes
from tests.lab.layout import GITEA, GITEA_HOME, GITEA_URL, STATE
from tests.lab.locks import locked
from tests.lab.manifests import obj
from tests.lab.programs import gitea_programs

ORGANIZATION = "shop"
PREFIX = f"{GITEA_URL}/{ORGANIZATION}/"
_SCOPES = {"maintainer": "all", "argo-why": "write:repository", "reader": "read:repository"}
"""By account. The bot's has the one scope that the manual asks for."""
_SETTINGS = f"""
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {GITEA}
ROOT_URL = {GITEA_URL}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = {GITEA_HOME}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""


def token(account: str = "argo-why") -> str:
    """Of `maintainer`, who may do anything, `argo-why`, which may push and open pull requests, or `reader`."""
    return clients.token(f"gitea-{account}")


def api(account: str = "maintainer") -> httpx.Client:
    headers = {"Authorization": f"token {token(account)}"}
    return httpx.Client(base_url=f"{GITEA_URL}/api/v1", headers=headers, timeout=120, trust_env=False)


@locked("gitea-pipeline")
def pipeline_token() -> str:
    """Of the account `pipeline`, with the scopes that the manual asks for to comment on a pull request."""
    file = STATE / "gitea-pipeline.token"
    with api() as host:
        if host.get("/users/pipeline").is_error:
            login = "pipeline", secrets.token_hex(16)
            user = {"username": login[0], "password": login[1], "email": "pipeline@example.com"}
            host.post("/admin/users", json=user | {"must_change_password": False}).raise_for_status()
            (team,) = (each for each in host.get(f"/orgs/{ORGANIZATION}/teams").json() if each["name"] == "argo-why")
            host.put(f"/teams/{team['id']}/members/pipeline").raise_for_status()
            wanted = {"name": "check", "scopes": ["write:repository", "write:issue", "read:user"]}
            made = host.post("/users/pipeline/tokens", json=wanted, auth=login).raise_for_status()
            file.write_text(made.json()["sha1"])
    return file.read_text()


def create_repository(name: str) -> str:
    """An empty one. Gives its address."""
    ensure_up()
    with api() as host:
        body = {"name": name, "private": True, "default_branch": "main"}
        host.post(f"/orgs/{ORGANIZATION}/repos", json=body).raise_for_status()
    return f"{PREFIX}{name}.git"


@locked("gitea")
def ensure_up() -> None:
    ready = STATE / "gitea-ready"
    if ready.exists():
        return
    _start()
    with api() as host:
        host.post("/orgs", json={"username": ORGANIZATION, "visibility": "private"}).raise_for_status()
        for account, right in (("argo-why", "write"), ("reader", "read")):
            units = {"repo.code": right, "repo.pulls": right}
            team = {"name": account, "includes_all_repositories": True, "permission": right, "units_map": units}
            made = host.post(f"/orgs/{ORGANIZATION}/teams", json=team).raise_for_status().json()
            host.put(f"/teams/{made['id']}/members/{account}").raise_for_status()
    meta = {"namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": "repo-creds"}}
    login = {"url": PREFIX, "username": "reader", "password": token("reader")}
    clients.apply(obj("v1", "Secret", "gitea", metadata=meta, stringData=login))
    ready.touch()


def _start() -> None:
    processes.end_all("gitea")
    shutil.rmtree(GITEA_HOME, ignore_errors=True)
    GITEA_HOME.mkdir(mode=0o700)
    # Gitea refuses to run as root, and another user cannot reach root's cache.
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    program, settings = GITEA_HOME / "gitea", GITEA_HOME / "app.ini"
    shutil.copy(gitea_programs() / "bin/gitea", program)
    settings.write_text(f"RUN_USER = {user.pw_name}{_SETTINGS}")
    for path in (GITEA_HOME, settings):
        os.chown(path, user.pw_uid, user.pw_gid)
    identity: dict[str, Any] = (
        {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if not os.geteuid() else {}
    )
    own = {"HOME": str(GITEA_HOME), "GITEA_WORK_DIR": str(GITEA_HOME), "USER": user.pw_name, "PATH": os.defpath}
    how = identity | {"cwd": GITEA_HOME, "env": processes.GO_SETTINGS | own}
    gitea = [program, "--config", settings]
    subprocess.run([*gitea, "migrate"], check=True, capture_output=True, **how)
    for account, scopes in _SCOPES.items():
        create = ["admin", "user", "create", f"--username={account}", f"--email={account}@example.com"]
        create += ["--random-password", "--must-change-password=false", f"--access-token-scopes={scopes}"]
        create += ["--access-token", *["--admin"] * (scopes == "all")]
        said = subprocess.check_output([*gitea, *create], text=True, **how)
        (STATE / f"gitea-{account}.token").write_text(said.partition("successfully created... ")[2].split()[0])
    processes.spawn("gitea", [*gitea, "web"], **how)
    clients.wait("Gitea", lambda: httpx.get(f"{GITEA_URL}/api/healthz", trust_env=False).is_success)
