"""The package as a user gets it: installed outside the checkout, with only its declared dependencies."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.lab import layout
from tests.lab.layout import PROJECT
from tests.support.bot_process import COMMAND, clean_env
from tests.support.conversation import app


def run(*command, status=0, cwd=None, **env):
    done = subprocess.run(
        command, env=clean_env(**env), cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, PROJECT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of a copy, so that work which is not yet committed is tested too."""
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache"))
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Copy"]):
        run("git", *words, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Shared, so that the dependencies are installed only once."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_demo_and_why_work_once_installed(lab, venv, tmp_path, source):
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "uninstall", "-qy", "argo-why")
    run(*pip, "install", "-q", "--no-compile", source(tmp_path / "source"))
    command = venv / "bin/argo-why"

    demo = run(command, "demo", cwd=tmp_path)
    for words in ("checkout:1.4.l` does not exist", "password authentication failed", "Synced and Healthy"):
        assert words in demo

    live = run(command, "why", app("migration_fails"), "--json", "--save", "saved.json", status=1, cwd=tmp_path, **lab)
    assert json.loads(live)["causes"][0]["id"] == "hook-failed"
    assert run(command, "why", "--from", "saved.json", "--json", status=1, cwd=tmp_path) == live


def test_why_falls_back_on_the_argocd_cli_s_login(lab, tmp_path):
    home = {"HOME": tmp_path, "XDG_CONFIG_HOME": tmp_path}
    login = ["--username", "admin", "--password", layout.ADMIN_PASSWORD, "--insecure"]
    run(layout.TOOLS / "bin/argocd", "login", lab["ARGOCD_SERVER"], *login, **home)
    assert "`64Mi`" in run(*COMMAND, "why", app("memory_limit_too_low"), status=1, **home)


def test_the_demo_ends_quietly_when_its_reader_leaves():
    env = clean_env(PYTHONUNBUFFERED="")
    with subprocess.Popen([*COMMAND, "demo"], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as demo:
        demo.stdout.close()
        assert (demo.stderr.read(), demo.wait()) == (b"", 0)


def test_make_demo_falls_back_on_recordings_where_the_lab_cannot_run(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {"LAB_TOOLS": tmp_path / "file" / "tools", "LAB_DIR": tmp_path / "lab"}
    output = run(sys.executable, "-m", "tests.lab", "demo", cwd=PROJECT, **nowhere)
    assert "The lab cannot run here" in output
    assert "checkout:1.4.l` does not exist" in output
