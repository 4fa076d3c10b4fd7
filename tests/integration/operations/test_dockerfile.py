"""The Dockerfile's steps, run for real in a clean virtual environment, and then its entry point without root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import psutil
import pytest
import yaml

from tests.lab import shipped
from tests.lab.clients import wait
from tests.lab.layout import ARGO, CERT, PROJECT
from tests.lab.manifests import deployment
from tests.support.conversation import ask
from tests.support.dockerfile import Build, copy_context
from tests.support.git.server import GitServer
from tests.support.ports import free_port

IS_ROOT = os.geteuid() == 0


def python_for_anyone(folder):
    """The tests' own Python, or a copy of it where it lies in a private folder."""
    home = Path(sys.base_prefix).resolve()
    if IS_ROOT and not all(each.stat().st_mode & 0o001 for each in (home, *home.parents)):
        unneeded = shutil.ignore_patterns("site-packages", "test", "include", "share", "*.a", "*.opt-?.pyc")
        home = shutil.copytree(home, folder / "python", symlinks=True, ignore=unneeded)
    return home / f"bin/python3.{sys.version_info.minor}"


@pytest.fixture(scope="module")
def image():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="argo-why-image-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        copy_context(PROJECT, folder / "context")
        build = Build(folder / "context", folder, python_for_anyone(folder))
        build.follow((PROJECT / "Dockerfile").read_text())
        # Only the last stage is left to run from.
        for gone in ("context", "build"):
            shutil.rmtree(folder / gone)
        yield build


def start(image, *arguments, output=subprocess.PIPE, entry_point=(), **env):
    user = {"user": image.user[0], "group": image.user[1], "extra_groups": []} if IS_ROOT else {}
    command = [*(entry_point or image.entry_point), *(arguments or image.command)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, env=image.env | {"HOME": "/"} | env, cwd=image.root, text=True, **streams, **user)


def test_nothing_but_the_package_reaches_the_build(tmp_path):
    private = [
        ".env",
        ".git/config",
        "kubeconfig",
        "deploy/compose/secrets/argocd-token",
        "bot/__pycache__/__main__.pyc",
    ]
    for name in [*private, "bot/__main__.py", "deploy/requirements.txt"]:
        (tmp_path / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "checkout" / name).touch()
    shutil.copy(PROJECT / ".dockerignore", tmp_path / "checkout")
    copy_context(tmp_path / "checkout", tmp_path / "context")
    assert {file.name for file in (tmp_path / "context").rglob("*") if file.is_file()} == {
        "__main__.py",
        "requirements.txt",
    }


@pytest.mark.slow
def test_it_has_the_chart_s_user_and_port_and_no_build_tool(image):
    values = yaml.safe_load((PROJECT / "deploy/chart/values.yaml").read_text())
    assert (image.user, image.port) == ((values["runAs"], values["runAs"]), 3000)
    installed = {path.name.partition("-")[0] for path in image.root.rglob("site-packages/*.dist-info")}
    assert "argo_why" in installed
    assert installed.isdisjoint({"pip", "hatchling", "pytest"})


def test_its_user_has_git_and_a_cache_to_clone_into(image, stack, tmp_path):
    server = GitServer(tmp_path)
    stack.callback(server.close)
    repository = server.repository()
    commit = repository.commit({"values.yaml": "tag: 1.4.0"})
    program = f"""
import os
from bot.config.git_section import GitSection
from bot.config.git_settings import repositories
from diagnostics.deadline import Deadline
listed = repositories(os.environ, [GitSection(url="{server.url}")])
print(listed.open("{repository.url}", Deadline(60)).at("{commit}").read("values.yaml"))
listed.close()
"""
    with start(image, "-c", program, entry_point=["python"]) as process:
        assert process.communicate(timeout=120)[0] == "{'values.yaml': 'tag: 1.4.0'}\n"


def test_without_settings_it_says_what_is_missing(image):
    with start(image) as process:
        assert "SLACK_BOT_TOKEN is not set" in process.communicate(timeout=120)[0]
    assert process.returncode == 2


def test_the_entry_point_serves_without_root_and_ends_on_sigterm(image, app, slack, tmp_path):
    app.deploy(deployment(image="registry.example/shop/web:absent"))
    app.until("ImagePullBackOff")
    mounted, port = image.root / "mounted", free_port()
    mounted.mkdir()
    files = {
        "SLACK_BOT_TOKEN_FILE": slack.api.bot_token,
        "SLACK_APP_TOKEN_FILE": slack.api.app_token,
        "ARGOCD_AUTH_TOKEN_FILE": shipped.argo_cd_token(),
        "ARGOCD_CA_FILE": CERT.read_text(),
        "ARGO_WHY_CONFIG": "answers: {deadline: 30s}\nwatch: {enabled: false}",
    }
    for name, text in files.items():
        (mounted / name).write_text(text)
    env = {name: str(mounted / name) for name in files} | {
        "ARGOCD_SERVER": f"127.0.0.1:{ARGO}",
        "SLACK_API_URL": slack.api_url,
        "ARGO_WHY_LISTEN": f"127.0.0.1:{port}",
    }
    log = tmp_path / "log"
    with log.open("w") as output, start(image, output=output, **env) as process:
        try:
            wait("the bot", lambda: process.poll() or httpx.get(f"http://127.0.0.1:{port}/readyz").is_success, 120)
            assert process.poll() is None, log.read_text()
            assert psutil.Process(process.pid).uids().effective != 0
            assert "`registry.example/shop/web:absent` does not exist" in ask(slack, f"why {app.name}").words
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert "Socket Mode" in str(lines)
