"""Starts and ends the lab's processes."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psutil

from tests.lab.layout import KUBECONFIG, PROJECT, STATE, TOOLS

PIDS = STATE / "pids"
# By default Go collects garbage so often that it takes 40% of the API server's CPU time.
GO_SETTINGS = {"GOGC": "400", "GOMEMLIMIT": "2GiB"}


def start(name: str, *command: object, **env: str) -> None:
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("ARGOCD_", "KUBERNETES_"))}
    own = {"PATH": f"{TOOLS / 'bin'}:{os.environ['PATH']}", "KUBECONFIG": str(KUBECONFIG), "PYTHONPATH": str(PROJECT)}
    spawn(name, command, cwd=STATE, env=inherited | GO_SETTINGS | own | {"LAB_DIR": str(STATE)} | env)


def spawn(name: str, command: Sequence[object], **how: Any) -> None:
    with (STATE / "logs" / f"{name}.log").open("w") as log:
        words = [str(word) for word in command]
        # Its own group spares it a Ctrl-C. Not its own session: Linux shares the cores out by session, and every
        # test and bot together would get as much as one of these.
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0, **how)
    (PIDS / name).write_text(f"{process.pid} {psutil.Process(process.pid).create_time()}")


def running(name: str = "*") -> list[psutil.Process]:
    """A recorded id may belong to another process by now, so its start time must match too."""
    found = []
    for file in PIDS.glob(name) if PIDS.is_dir() else ():
        pid, started = file.read_text().split()
        with suppress(psutil.Error):
            process = psutil.Process(int(pid))
            if abs(process.create_time() - float(started)) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def end_all(name: str = "*") -> None:
    processes = running(name)
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs(processes, timeout=5)
