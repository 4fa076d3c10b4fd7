"""A staged fault, and what a right diagnosis says of it."""

import hashlib
import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from diagnostics.model.base import Json
from tests.lab.app import BEFORE_A_SYNC, App
from tests.lab.commit_checks import check_and_keep
from tests.lab.custom_kinds import until_argo_cd_knows_them
from tests.lab.layout import STATE, LabError, has_version
from tests.lab.locks import locked
from tests.lab.resource_tree import until_the_tree_catches_up

Build = Callable[[App], None]


@dataclass(frozen=True, kw_only=True)
class Scenario:
    build: Build
    app: str
    cause: str | None = None
    """The id of the first cause; None is no cause at all."""
    followed_by: tuple[str, ...] = ()
    """The ids of all the other causes, in their order. Unless some are given, they are not checked."""
    verdict: str = "intervene"
    names: tuple[str, ...] = ()
    """Text that the first cause must contain."""
    hides: tuple[str, ...] = ()
    """Text that must appear nowhere."""
    withholds: tuple[str, ...] = ()
    """Fixes that must not be offered."""
    unlike: tuple[str, ...] = ()
    """Causes that it resembles, and that must not be given."""
    since: str = "0"
    """The first Argo CD version in which it can be staged."""
    recorded: bool = True
    edits_settings: bool = False
    """It edits `argocd-cm`, so it is staged alone: Argo CD could lose track of whatever else was changing."""
    needs_refresh: bool = False
    """Another app's new CRD drops its cached render, which hides the fault until Argo CD compares again."""

    def stage(self) -> None:
        """Only once, since it leaves its objects behind. After a failure, each later call says what went wrong."""
        outcome = STATE / "staged" / self.app
        if outcome.exists():
            if failure := outcome.read_text():
                raise LabError(failure)
            return
        checking = BEFORE_A_SYNC.set(partial(check_and_keep, self.app))
        try:
            self.build(App(self.app))
            until_the_tree_catches_up(self.app)
        except Exception as error:
            outcome.write_text(f"{self.build.__name__} could not be staged on this lab: {error!r}")
            raise
        finally:
            BEFORE_A_SYNC.reset(checking)
        outcome.touch()

    def bring_up_to_date(self) -> None:
        if self.needs_refresh:
            App(self.app, new=False).refresh()

    def faults(self, answer: Json) -> list[str]:
        """What is wrong with this output of `why --json`."""
        first = next(iter(answer["causes"]), {})
        faults = [f"first cause is {first.get('id')}, not {self.cause}"] if first.get("id") != self.cause else []
        others = tuple(cause["id"] for cause in answer["causes"][1:])
        faults += [f"the other causes are {others}"] if self.followed_by and others != self.followed_by else []
        faults += [f"verdict is {answer['verdict']}"] if answer["verdict"] != self.verdict else []
        faults += [f"does not name {text!r}" for text in self.names if text not in json.dumps(first)]
        faults += [f"leaks {text!r}" for text in self.hides if text in json.dumps(answer)]
        faults += [f"gives {cause['id']}" for cause in answer["causes"] if cause["id"] in self.unlike]
        return faults + [f"offers {fix['id']}" for fix in answer["fixes"] if fix["id"] in self.withholds]

    def faults_half_blind(self, answer: Json) -> list[str]:
        """Without Kubernetes access it may know less, if it says so. It may never say that all is well."""
        if not answer["unseen"]:
            return self.faults(answer)
        reassuring = answer["verdict"] in ("healthy", "wait") and answer["verdict"] != self.verdict
        return [f"verdict is {answer['verdict']}"] if reassuring else []

    @property
    def possible(self) -> bool:
        return has_version(self.since)


SCENARIOS: dict[str, Scenario] = {}


def scenario(
    cause: str | None,
    *names: str,
    followed_by: str = "",
    verdict: str = "intervene",
    hides: str = "",
    withholds: str = "",
    unlike: str = "",
    since: str = "0",
    recorded: bool = True,
    edits_settings: bool = False,
    needs_refresh: bool = False,
) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        if build.__name__ in SCENARIOS:
            raise ValueError(f"Two scenarios are named {build.__name__}.")
        SCENARIOS[build.__name__] = Scenario(
            build=build,
            # A name that gives nothing away.
            app="shop-" + hashlib.sha256(build.__name__.encode()).hexdigest()[:6],
            cause=cause,
            followed_by=tuple(followed_by.split()),
            verdict=verdict,
            names=names,
            hides=tuple(hides.split()),
            withholds=tuple(withholds.split()),
            unlike=tuple(unlike.split()),
            since=since,
            recorded=recorded,
            edits_settings=edits_settings,
            needs_refresh=needs_refresh,
        )
        return build

    return register


@locked("staging")
def stage_all(cases: Iterable[Scenario]) -> None:
    possible = [case for case in cases if case.possible]
    for case in possible:
        if case.edits_settings:
            case.stage()
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(Scenario.stage, (case for case in possible if not case.edits_settings)))
    until_argo_cd_knows_them()
