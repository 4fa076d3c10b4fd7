"""python -m tests [PYTEST OPTION ...]: runs every test, in phases. Each boots its own lab, unless one is up."""

import signal
import subprocess
import sys

from tests.lab.boot import lab_on_demand
from tests.lab.layout import PROJECT

_NO_UNIT_TESTS = "--ignore=tests/unit"
# The marks of each phase, and its options. A test on its own apps mostly waits; others mostly compute.
_PHASES = {
    "no_lab or serial": ["--numprocesses=4"],
    "own_apps": ["--numprocesses=6", _NO_UNIT_TESTS],
    "staged": ["--numprocesses=3", _NO_UNIT_TESTS],
}
_MOST_FAILURES_REPEATED = 5


def run_phase(marks: str, options: list[str]) -> tuple[int, list[str]]:
    """Gives pytest's exit status, and the lines to repeat at the end: its first failures and its totals."""
    command = [sys.executable, "-u", "-m", "pytest", "-m", marks, "--durations=15", *options]
    print(f"\nPhase: {marks}", flush=True)
    failures, last_line = [], ""
    with lab_on_demand(), subprocess.Popen(command, cwd=PROJECT, stdout=subprocess.PIPE, text=True) as pytest:
        try:
            for line in pytest.stdout:
                print(line, end="", flush=True)
                last_line = line.strip() or last_line
                failures += [last_line] if line.startswith(("FAILED tests/", "ERROR tests/")) else []
        except KeyboardInterrupt:
            pytest.send_signal(signal.SIGINT)
            pytest.communicate()
            raise
    return pytest.returncode, [*failures[:_MOST_FAILURES_REPEATED], last_line]


def main() -> int:
    results = {marks: run_phase(marks, [*options, *sys.argv[1:]]) for marks, options in _PHASES.items()}
    print()
    for marks, (_, summary) in results.items():
        print(f"Phase: {marks}", *summary, sep="\n")
    return int(any(status for status, _ in results.values()))


if __name__ == "__main__":
    # As an exception, so that the lab is taken down on the way out.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
