"""mypy, as `make lint` sets it up, sees a misspelt field."""

import re
import subprocess
import sys

from tests.lab.layout import PROJECT

PROGRAM = """
from diagnostics.model.diagnosis import Cause
from diagnostics.rules.common.suspects import Suspect

def rule(cause: Cause, suspect: Suspect) -> None:
    Cause(id="", summary="", advice="", wait_untill=None)
    cause.but(harmles=True)
    cause.but(harmless="yes")
    suspect.cause(sumary="")
    cause.but(harmless=True)
"""


def test_each_typo_is_an_error(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    # `make lint` may be writing the project's cache.
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, program]
    ran = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
    assert re.findall(r'error: [\w ]+ "(\w+)"', ran.stdout) == ["wait_untill", "harmles", "harmless", "sumary"]
