"""Runs the `git` program for one repository, with none of the machine's own settings."""

import base64
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from diagnostics.deadline import Deadline
from diagnostics.errors import RefusedError, TooSlowError
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.git.listing import ListedHost
from diagnostics.text.words import quoted_error


@dataclass(frozen=True)
class GitProgram:
    """`git`, in one bare clone."""

    folder: Path
    address: str
    host: ListedHost

    def run(self, deadline: Deadline, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            done = subprocess.run(
                ["git", f"--git-dir={self.folder}", *arguments],
                input=stdin,
                capture_output=True,
                env=self._environment(deadline),
                timeout=deadline.remaining,
            )
        except subprocess.TimeoutExpired as error:
            raise TooSlowError(f"Git did not answer within {deadline}.") from error
        if done.returncode:
            message = Redactor(*self.host.secrets).text(done.stderr.decode(errors="replace"))
            raise RefusedError(f"Git says {quoted_error(message, 200)}.", message=message)
        return done.stdout

    def _environment(self, deadline: Deadline) -> dict[str, str]:
        """The token goes in here, since a process's arguments are public."""
        settings = {"http.followRedirects": "false", "gc.auto": "0", "maintenance.auto": "false"}
        if credentials := self.host.credentials:
            login = f"{credentials.username}:{credentials.token(self.address, deadline)}"
            settings["http.extraHeader"] = f"Authorization: Basic {base64.b64encode(login.encode()).decode()}"
        variables = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_ALLOW_PROTOCOL": "http:https",
            "GIT_CONFIG_COUNT": str(len(settings)),
        }
        for index, (key, value) in enumerate(settings.items()):
            variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return variables
