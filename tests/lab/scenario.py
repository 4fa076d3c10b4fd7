"""A staged fault, and what a right diagnosis says of it."""

import hashlib
import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from diagnostics.model import Json
from tests.lab.app import App
from tests.lab.layout import STATE

Build = Callable[[App], None]


@dataclass(frozen=True, kw_only=True)
class Scenario:
    build: Build
    app: str
    cause: str | None = None
    """The id of the first cause; None is no cause at all."""
    verdict: str = "intervene"
    names: tuple[str, ...] = ()
    """Text that the first cause must contain."""
    hides: tuple[str, ...] = ()
    """Text that must appear nowhere."""
    withholds: tuple[str, ...] = ()
    """Fixes that must not be offered."""
    meanwhile: str = ""
    """For a cause that has no rule yet: the first cause that is given instead, or "nothing"."""
    recorded: bool = True

    def stage(self) -> None:
        done = STATE / "staged" / self.app
        if not done.exists():
            self.build(App(self.app))
            done.touch()

    def faults(self, answer: Json) -> list[str]:
        """What is wrong with this output of `why --json`."""
        first = next(iter(answer["causes"]), {})
        faults = [f"first cause is {first.get('id')}, not {self.cause}"] if first.get("id") != self.cause else []
        faults += [f"verdict is {answer['verdict']}"] if answer["verdict"] != self.verdict else []
        faults += [f"does not name {text!r}" for text in self.names if text not in json.dumps(first)]
        faults += [f"leaks {text!r}" for text in self.hides if text in json.dumps(answer)]
        return faults + [f"offers {fix['id']}" for fix in answer["fixes"] if fix["id"] in self.withholds]

    def faults_today(self, answer: Json) -> list[str]:
        """Without a rule for its cause, the answer must still not mislead."""
        if not self.meanwhile:
            return self.faults(answer)
        first = answer["causes"][0]["id"] if answer["causes"] else "nothing"
        faults = [f"first cause is {first}, not {self.meanwhile}"] if first != self.meanwhile else []
        return faults + (["is called healthy"] if answer["verdict"] == "healthy" != self.verdict else [])


SCENARIOS: dict[str, Scenario] = {}


def scenario(
    cause: str | None,
    *names: str,
    verdict: str = "intervene",
    hides: str = "",
    withholds: str = "",
    meanwhile: str = "",
    recorded: bool = True,
) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        SCENARIOS[build.__name__] = Scenario(
            build=build,
            # A name that gives nothing away.
            app="shop-" + hashlib.sha256(build.__name__.encode()).hexdigest()[:6],
            cause=cause,
            verdict=verdict,
            names=names,
            hides=tuple(hides.split()),
            withholds=tuple(withholds.split()),
            meanwhile=meanwhile,
            recorded=recorded,
        )
        return build

    return register


def stage_all(cases: Iterable[Scenario]) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(Scenario.stage, cases))
