"""Carries out a Dockerfile without a container engine: each stage is a folder, and the base image a clean Python."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from tests.support.bot_process import clean_env

_ABSOLUTE_PATH = re.compile(r"(?<![^\s=])/")
# The base image has no git, and the machine's packages are not the tests' to change: its own git stands in.
_BASE_PROGRAMS = {
    "git": "exit 127",
    "apt-get": 'case " $* " in " install --yes "*" git "*) ln -sf {git} "$(dirname "$0")/git";; esac',
}


def copy_context(project, target):
    """What `.dockerignore` lets through. The last pattern that fits a path, or a folder above it, decides."""
    lines = [line for line in (project / ".dockerignore").read_text().splitlines() if line and line[0] != "#"]
    rules = [(line.startswith("!"), _as_regex(line.removeprefix("!"))) for line in reversed(lines)]
    for file in filter(Path.is_file, project.rglob("*")):
        name = file.relative_to(project)
        if next((kept for kept, pattern in rules if pattern.fullmatch(name.as_posix())), True):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target / name)


def _as_regex(pattern):
    return re.compile(re.escape(pattern).replace(r"\*\*/", "(.+/)?").replace(r"\*", "[^/]*") + "(/.+)?")


class Build:
    """An instruction that it does not know is an error, so none goes untested."""

    def __init__(self, context, folder, python):
        self.root, self._context, self._folder = folder / "root", context, folder
        self._stage = ""
        # A Python that was copied would look for its library in the old place.
        libraries = str(python.parents[1] / "lib")
        self._base_env = {"PATH": f"{folder / 'base/bin'}:{os.defpath}", "LD_LIBRARY_PATH": libraries}
        subprocess.run([python, "-m", "venv", folder / "base"], env=self._base_env, check=True)
        for name, script in _BASE_PROGRAMS.items():
            (folder / "base/bin" / name).write_text(f"#!/bin/sh\n{script.format(git=shutil.which('git'))}\n")
            (folder / "base/bin" / name).chmod(0o755)

    def follow(self, dockerfile):
        for line in dockerfile.replace("\\\n", "").splitlines():
            if line and not line.startswith("#"):
                instruction, _, rest = line.partition(" ")
                getattr(self, f"_{instruction.lower()}")(rest)

    def _placed(self, text):
        return _ABSOLUTE_PATH.sub(f"{self.root}/", text)

    def _arg(self, text):
        assert text.startswith("BASE_IMAGE=docker.io/library/python:")

    def _from(self, text):
        base, _, name = text.partition(" AS ")
        assert base == "${BASE_IMAGE}"
        # Every stage is built at the same path, which a virtual environment remembers.
        if self._stage:
            self.root.rename(self._folder / self._stage)
        self.root.mkdir()
        self._stage, self._cwd, self.user = name, self.root, (0, 0)
        self.env = dict(self._base_env)

    def _env(self, text):
        for name, _, value in (word.partition("=") for word in shlex.split(self._placed(text))):
            self.env[name] = re.sub(r"\$(\w+)", lambda found: self.env[found[1]], value)

    def _workdir(self, text):
        self._cwd /= self._placed(text)
        self._cwd.mkdir(parents=True, exist_ok=True)

    def _copy(self, text):
        stage, source, target = re.fullmatch(r"(?:--from=(\w+) )?(\S+) (\S+)", text).groups()
        source = (self._folder / stage if stage else self._context) / source.lstrip("/")
        if source.is_dir():
            shutil.copytree(source, self._cwd / self._placed(target), symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy(source, self._cwd / self._placed(target))

    def _run(self, text):
        # The rest of the environment says how pip reaches its index here.
        env = clean_env(**self.env)
        done = subprocess.run(
            ["sh", "-c", self._placed(text)], env=env, cwd=self._cwd, umask=0o022, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def _user(self, text):
        self.user = tuple(map(int, text.split(":")))

    def _expose(self, text):
        self.port = int(text)

    def _entrypoint(self, text):
        self.entry_point = json.loads(text)

    def _cmd(self, text):
        self.command = json.loads(text)
