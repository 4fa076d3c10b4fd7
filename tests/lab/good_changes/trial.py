"""Checks each change on a branch, then merges and syncs it, and counts the outlooks."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

from bot.config.source_settings import live_instance
from diagnostics.model.check import CheckReport, Outlook
from diagnostics.sources.live import LiveInstance
from tests.lab import clients, shipped
from tests.lab.asking import channel_message
from tests.lab.good_changes.chain import CHAINS, Chain, ChangingApp
from tests.lab.layout import LabError
from tests.support.direct_check import check
from tests.support.direct_diagnosis import why

MOST_THAT_MAY_FAIL = 3
_CHECK_SECONDS = 60
_CLUSTER_KINDS = (
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings",
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies",
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    "/apis/networking.k8s.io/v1/ingressclasses",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles",
    "/apis/scheduling.k8s.io/v1/priorityclasses",
    "/apis/storage.k8s.io/v1/storageclasses",
    "/api/v1/persistentvolumes",
)


class Sight(StrEnum):
    """What the check may read."""

    FULL = "with the chart's role"
    TOKEN = "with Argo CD's token alone"


Readers = dict[Sight, LiveInstance]


@dataclass
class Trial:
    reports: dict[Sight, CheckReport] = field(default_factory=dict)
    failure: str = ""
    """Why the change proved not to be good, or was not reached."""

    def __str__(self) -> str:
        lines = [" / ".join(each.outlook for each in self.reports.values()) or "not checked"]
        for sight, report in self.reports.items():
            lines += [f"{sight}: {report.reason}"] if report.reason else []
            lines += [
                f"{sight}, {each.outlook}, {each.cause.id}: {each.cause.summary} {each.cause.detail} {each.doubt}"
                for each in report.findings
            ]
        return "\n    ".join([*lines, *([f"It did not deploy: {self.failure}"] if self.failure else [])])


@contextmanager
def open_readers() -> Iterator[Readers]:
    full = shipped.environment()
    readers = {Sight.FULL: live_instance(full), Sight.TOKEN: live_instance(full | {"KUBECONFIG": ""})}
    with ExitStack() as stack:
        for instance in readers.values():
            stack.enter_context(closing(instance.client))
            instance.warm_up()
        yield readers


def try_change(readers: Readers, app: ChangingApp, name: str) -> Trial:
    """What the app's objects and files now hold is the change."""
    app.git("checkout", "-qb", name)
    revision = app.commit(name.replace("_", " ").capitalize())
    trial = Trial({sight: check(each, app.name, revision, _CHECK_SECONDS) for sight, each in readers.items()})
    app.git("push", "-q", ".", f"{name}:main")
    try:
        app.until_deployed(revision)
        clients.wait("a clean diagnosis", partial(_is_well, readers[Sight.FULL], app))
    except (AssertionError, LabError) as error:
        trial.failure = " ".join([str(error), *getattr(error, "__notes__", [])])
    return trial


def _is_well(instance: LiveInstance, app: ChangingApp) -> bool:
    """Argo CD's Healthy says nothing of a Service that leads nowhere."""
    found = why(instance, app.name)
    if found.verdict != "healthy" and {cause.id for cause in found.causes} != {app.expected_cause}:
        raise LabError(channel_message(found))
    return True


def try_changes(names: Collection[str], prefix: str) -> dict[str, Trial]:
    """With those before them in their chains. Every app's name begins with the prefix."""
    trials = {name: Trial(failure="An earlier change of its chain did not deploy.") for name in names}

    def follow(number: int, changes: Chain) -> None:
        app, left = ChangingApp(f"{prefix}-{number:02}"), {name for name in names if CHAINS[name] is changes}
        try:
            for name in changes(app):
                trials[name] = try_change(readers, app, name)
                left.discard(name)
                if trials[name].failure or not left:
                    return
        except (AssertionError, LabError) as error:
            trials.update({name: Trial(failure=f"Its chain stopped: {error}") for name in left})

    chains = list(dict.fromkeys(CHAINS[name] for name in names))
    try:
        with open_readers() as readers, ThreadPoolExecutor(8) as pool:
            list(pool.map(follow, range(len(chains)), chains))
    finally:
        remove_cluster_objects(prefix)
    return trials


def remove_cluster_objects(name: str) -> None:
    """Those whose name holds this one."""
    with clients.kube() as kube:
        for kind in _CLUSTER_KINDS:
            for item in kube.get(kind).raise_for_status().json()["items"]:
                if name in item["metadata"]["name"]:
                    path = f"{kind}/{item['metadata']['name']}"
                    # A volume would wait for its claim, which stays with the namespace.
                    if kube.delete(path).is_success and kind.endswith("volumes"):
                        kube.patch(path, json={"metadata": {"finalizers": None}}, headers=clients.MERGE_PATCH)


def outlooks(trials: Iterable[Trial], sight: Sight) -> Counter[Outlook]:
    """Of the changes that did deploy."""
    return Counter(each.reports[sight].outlook for each in trials if not each.failure)


def meets_the_bar(counts: Counter[Outlook], sight: Sight) -> bool:
    """Without Kubernetes access, it may doubt whatever it cannot look up."""
    doubts_too_much = sight is Sight.FULL and counts[Outlook.MAY_FAIL] > MOST_THAT_MAY_FAIL
    return not (counts[Outlook.WILL_FAIL] or counts[Outlook.COULD_NOT_CHECK] or doubts_too_much)
