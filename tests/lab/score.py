"""Scores `argo-why why APP --json` on staged scenarios."""

import json
import os
import subprocess

from tests.bot_process import COMMAND
from tests.lab.clients import environment
from tests.lab.scenario import Scenario


def score(cases: dict[str, Scenario]) -> bool:
    right = 0
    for name, case in cases.items():
        command = [*COMMAND, "why", case.app, "--json"]
        done = subprocess.run(command, env=os.environ | environment(), capture_output=True, text=True)
        if faults := case.faults(json.loads(done.stdout)):
            print(f"{name} ({case.app}){', no rule yet' if case.meanwhile else ''}: {'; '.join(faults)}")
        right += not faults
    print(f"{right} of {len(cases)} right; {sum(bool(case.meanwhile) for case in cases.values())} have no rule yet")
    return right == len(cases)
