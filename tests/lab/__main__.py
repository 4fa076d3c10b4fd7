"""python -m tests.lab COMMAND [SCENARIO ...]"""

import argparse
import os
import shlex
import signal
import sys

from bot.demo.recorded import SHIPPED
from tests.lab import boot
from tests.lab.asking import ask
from tests.lab.clients import environment
from tests.lab.demo import SHOP, run_demo
from tests.lab.foresight import print_foresight
from tests.lab.layout import TOOLS, LabError
from tests.lab.programs import browser_programs, gitea_programs, lab_programs
from tests.lab.record import every_answer_and_log, record
from tests.lab.render_delay import compare
from tests.lab.scenario import Scenario, stage_all
from tests.lab.scenarios import SCENARIOS
from tests.lab.score import score
from tests.support.recordings import RECORDED


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.lab")
    commands = ["install", "up", "down", "env", "list", "stage", "ask", "score", "foretell", "record", "demo"]
    parser.add_argument("command", choices=commands)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    parser.add_argument("--no-kubernetes", action="store_true", help="score with the Argo CD token alone")
    parser.add_argument(
        "--render-delay", type=float, metavar="SECONDS", help="score whether slower renders change any answer"
    )
    parser.add_argument("--demo", action="store_true", help="record only the apps of `argo-why demo`")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.scenarios) - SCENARIOS.keys():
        parser.error(f"no scenario is named {', '.join(sorted(unknown))}; `list` shows them")
    if arguments.command in ("env", "stage", "ask") and not boot.is_up():
        parser.error("the lab is not up; run `up` first")
    cases = {name: SCENARIOS[name] for name in arguments.scenarios or SCENARIOS if SCENARIOS[name].possible}
    match arguments.command:
        case "install":
            lab_programs()
            gitea_programs()
            browser_programs()
            # py-rattler's threads can crash an interpreter that shuts down right after an install.
            os._exit(0)
        case "up":
            boot.up()
        case "down":
            boot.down()
        case "env":
            print(*(f"export {key}={shlex.quote(value)}" for key, value in environment().items()), sep="\n")
            print(f'export PATH={shlex.quote(str(TOOLS / "bin"))}:"$PATH"')
        case "list":
            print(*(f"{case.app}  {case.cause or '-':26} {name}" for name, case in cases.items()), sep="\n")
        case "stage":
            stage_all(cases.values())
        case "ask":
            stage_all(cases.values())
            ask(cases)
        case "score":
            with boot.running_lab():
                stage_all(cases.values())
                if arguments.render_delay is not None:
                    return 0 if compare(cases, arguments.render_delay, kubernetes=not arguments.no_kubernetes) else 1
                return 0 if score(cases, kubernetes=not arguments.no_kubernetes) else 1
        case "foretell":
            with boot.running_lab():
                stage_all(cases.values())
                return 0 if print_foresight(cases) else 1
        case "record":
            _record({} if arguments.demo else cases, with_shop=arguments.demo or not arguments.scenarios)
        case "demo":
            return run_demo()
    return 0


def _record(cases: dict[str, Scenario], *, with_shop: bool) -> None:
    shop = SHOP if with_shop else []
    with boot.running_lab():
        stage_all([*shop, *cases.values()])
        record(((name, case) for name, case in cases.items() if case.recorded), RECORDED)
        record(((case.app, case) for case in shop), SHIPPED, every_answer_and_log)


if __name__ == "__main__":
    # As an exception, so that the lab is taken down on the way out.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        sys.exit(main())
    except LabError as error:
        sys.exit(f"The lab failed: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
