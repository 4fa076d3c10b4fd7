"""`argo-why why` with a `git` list in its config file."""

import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

import psutil

from tests.lab import clients
from tests.lab.monorepo import AUTO, overlay
from tests.support.bot_process import COMMAND


def fetches_of(process):
    with suppress(psutil.Error):
        return [each for each in psutil.Process(process.pid).children(recursive=True) if "remote-http" in each.name()]
    return []


def test_it_shows_that_it_reads_git_names_the_commit_and_leaves_no_fetch_behind(monorepo, bare_lab, tmp_path):
    app = monorepo.kustomize_app()
    app.create(syncPolicy=AUTO)
    app.until_healthy()
    guilty = monorepo.release(overlay("prod", "1.4.l"), "Release 1.4.1")
    app.catch_up()
    app.until("ImagePullBackOff")
    config = {"git": [monorepo.git_entry], "answers": {"deadline": "30s"}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    env = os.environ | bare_lab | {"ARGO_WHY_CONFIG": str(tmp_path / "config.yaml"), "TERM": "xterm", "COLUMNS": "200"}
    command = [*COMMAND, "why", app.name, "--json"]

    monorepo.slow_down(0.2)
    screen, terminal = pty.openpty()
    cached = env | {"XDG_CACHE_HOME": str(tmp_path)}
    with subprocess.Popen(command, env=cached, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
            while chunk := stream.read(4096):
                shown += chunk
        change = json.load(process.stdout)["causes"][0]["change"]
    assert b"Git" in shown and [*tmp_path.glob("argo-why/git/*/clone.git")]
    assert (change["revision"], change["file"]) == (guilty, "overlays/prod/kustomization.yaml")

    monorepo.slow_down(20)
    with subprocess.Popen(command, env=env | {"ARGO_WHY_GIT_CACHE": str(tmp_path / "cold")}) as process:
        fetches = clients.wait("a fetch", lambda: fetches_of(process))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 128 + signal.SIGINT
    monorepo.slow_down(0)
    assert not [each for each in fetches if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]
