"""Runs `argo-why` in this process, and writes the argocd CLI's saved logins."""

import json
import os
import shlex
from dataclasses import dataclass
from unittest.mock import patch

from bot.cli import main
from tests.support.bot_process import clean_env


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def command_under(self, heading):
        """The arguments of the first command that it offers there."""
        return shlex.split(self.out.split(f"\n{heading}\n")[1].splitlines()[0])[1:]


def run(capsys, *words, **settings):
    """With none of the developer's own settings, and only the saved logins of ARGOCD_CONFIG_DIR."""
    capsys.readouterr()
    with patch.dict(os.environ, clean_env(**{"ARGOCD_CONFIG_DIR": "/nonexistent"} | settings), clear=True):
        try:
            status = main(words)
        except SystemExit as end:
            status = end.code
    return Ran(status, *capsys.readouterr())


def save_logins(folder, **contexts):
    """Each is (server, token), and the first is the current one. Gives the setting that finds them."""
    saved = {
        "current-context": next(iter(contexts)),
        "contexts": [{"name": name, "server": server, "user": name} for name, (server, _) in contexts.items()],
        "servers": [{"server": server} for server, _ in contexts.values()],
        "users": [{"name": name, "auth-token": token} for name, (_, token) in contexts.items()],
    }
    (folder / "config").write_text(json.dumps(saved))
    return {"ARGOCD_CONFIG_DIR": str(folder)}
