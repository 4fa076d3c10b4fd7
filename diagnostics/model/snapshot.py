"""Everything that was read about one app at one moment, already redacted."""

from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Any, Self

from pydantic import AwareDatetime

from diagnostics.model.base import Json, Model
from diagnostics.model.diagnosis import Culprit
from diagnostics.model.edits import AskedChange
from diagnostics.model.git import GitPrefix
from diagnostics.model.identity import AppId, ObjectRef

FORMAT_VERSION = 2
"""Format 2 adds topics and optional fields to format 1, which therefore opens as it is."""
LOGS_ARE_OFF = "Log excerpts are turned off."
"""The detail of each read of a log, under `log_excerpts: false`."""
_NO_BLAME = "Without that I cannot say which deploy brought the fault, or offer a rollback."


@dataclass(frozen=True)
class ReadTraits:
    """What holds for every read of one topic. Its texts may name the read's {target}, {revision} and {app}."""

    subject: str
    """Completes "Could not read …"."""
    _: KW_ONLY
    list_subject: str = ""
    """Replaces the subject when the target has no name."""
    pending_subject: str = ""
    """Replaces the subject after "Reading…"."""
    if_missed: str = ""
    """A sentence on what the answer lacks when the read failed or timed out."""
    essential: bool = False
    """Without it, the verdict can be neither "healthy" nor "wait"."""
    slow: bool = False
    """It waits for Git or a render, or grows with the fleet, so it has a time limit of its own."""
    render: bool = False
    """A slow read that has Argo CD render the source. These have their own share of the calls."""
    through_kubernetes: bool = False
    through_git: bool = False
    """A slow read of a listed repository. The rest of an answer never waits for it, unless it `decides`."""
    decides: bool = False
    """A read of Git that can change what an answer concludes."""


_HISTORY = ReadTraits("the app's files in Git", pending_subject="Git", slow=True, through_git=True)
_DECLARATION = ReadTraits("where Git declares the Application", pending_subject="Git", slow=True, through_git=True)
_EDIT = ReadTraits("what a pull request would change", pending_subject="Git", slow=True, through_git=True)


class Topic(StrEnum):
    """The kinds of read: the value that snapshots store, and the traits. Each has a fetcher in `sources`."""

    traits: ReadTraits

    def __new__(cls, value: str, traits: ReadTraits) -> Self:
        topic = str.__new__(cls, value)
        topic._value_, topic.traits = value, traits
        return topic

    TREE = "tree", ReadTraits("the app's resource tree", essential=True)
    OBJECT = "object", ReadTraits("{target}", essential=True)
    EVENTS = "events", ReadTraits("the events of {target}", essential=True)
    LOG = "log", ReadTraits("the log of {target}")
    MANAGED = "managed", ReadTraits("the app's {target} objects")
    OWNERSHIP = "ownership", ReadTraits("who wrote the fields of {target}")
    DIFF = "diff", ReadTraits("the diff")
    RENDERED = "rendered", ReadTraits("the rendered manifests", slow=True, render=True)
    PENDING_RENDER = "pending-render", ReadTraits("whether the source holds newer manifests", slow=True, render=True)
    COMMIT = "commit", ReadTraits("commit {revision}", pending_subject="who made each commit", slow=True)
    CHANGE = "change", ReadTraits("what the deploy changed", if_missed=_NO_BLAME, slow=True, render=True)
    COMPARISON = "comparison", ReadTraits("what other revisions change in this app", slow=True, render=True)
    FRESH_RENDER = "fresh-render", ReadTraits("whether Argo CD's cached manifests are current", slow=True, render=True)
    RENDER_MATCH = "render-match", ReadTraits("how the awaited revision renders", slow=True, render=True)
    ANCESTRY = (
        "ancestry",
        ReadTraits("which commits include {revision}", pending_subject="Git", slow=True, through_git=True),
    )
    GENERATED_SPEC = (
        "generated-spec",
        ReadTraits("what its ApplicationSet makes of the revision", pending_subject="Git", slow=True, through_git=True),
    )
    GUILTY_COMMIT = "guilty-commit", _HISTORY
    BREAKING_COMMIT = "breaking-commit", _HISTORY
    ORIGIN = "origin", _HISTORY
    BRANCH_POINTS = (
        "branch-points",
        ReadTraits(
            "where the revision left the app's branch",
            pending_subject="Git",
            if_missed="A branch that is behind may be blamed for what it lacks.",
            slow=True,
            through_git=True,
            decides=True,
        ),
    )
    CHANGED_LINES = "changed-lines", _HISTORY
    APP_COMMITS = "app-commits", _HISTORY
    DEPLOYED_SETTING = "deployed-setting", _DECLARATION
    FAULTY_SETTING = "faulty-setting", _DECLARATION
    PULL_REQUEST_OF_COMMIT = (
        "pull-request-of-commit",
        ReadTraits("which pull request brought the commit", pending_subject="Git", slow=True, through_git=True),
    )
    PATCH_PLACES = "patch-places", _HISTORY
    REVERT = "revert", _EDIT
    PATCH = "patch", _EDIT
    SHARED_FILES = "shared-files", _EDIT
    APPLIED = "applied", ReadTraits("whether Git's values are the live ones")
    TIMESTAMPS = "timestamps", ReadTraits("when {target} last changed")
    APPLICATION = "application", ReadTraits("the app {app}")
    # Kubernetes has no index of events, so it goes through those of every app in the namespace.
    APP_EVENTS = "app-events", ReadTraits("the app's own events", slow=True)
    # The same with all their messages, where a diagnosis needs only the changes of status.
    OWN_EVENTS = "own-events", ReadTraits("the app's own events", slow=True)
    APP_STATES = "app-states", ReadTraits("the states of the child apps", essential=True)
    APPLICATION_SET = "application-set", ReadTraits("{target}")
    PROJECT = "project", ReadTraits("{target}")
    WINDOWS = "windows", ReadTraits("the sync windows")
    PEERS = "peers", ReadTraits("whether other apps drift alike", slow=True)
    CANDIDATE = "candidate", ReadTraits("the revision's manifests", slow=True, render=True)
    DRY_RUN = "dry-run", ReadTraits("what Kubernetes says of the changed objects", slow=True)
    PROJECT_RULES = "project-rules", ReadTraits("the project's rules")
    OWNERS = "owners", ReadTraits("whether another app owns the new objects", slow=True)
    CLUSTER_API = "cluster-api", ReadTraits("which kinds the cluster has", through_kubernetes=True)
    CLUSTER = "cluster", ReadTraits("{target}", list_subject="the cluster's {target} objects", through_kubernetes=True)
    CLUSTER_EVENTS = "cluster-events", ReadTraits("the events of {target}", through_kubernetes=True)
    CLUSTER_LOG = "cluster-log", ReadTraits("the log of {target}", through_kubernetes=True)
    CLUSTER_KINDS = "cluster-kinds", ReadTraits("which kinds the cluster has", through_kubernetes=True)


THROUGH_KUBERNETES = tuple(topic for topic in Topic if topic.traits.through_kubernetes)
THROUGH_GIT = tuple(topic for topic in Topic if topic.traits.through_git)
RENDERS = tuple(topic for topic in Topic if topic.traits.render)
SLOW = tuple(topic for topic in Topic if topic.traits.slow)


class ObjectField(Model):
    """A field of a rendered object or, without a path, all of it."""

    object: ObjectRef
    path: str = ""


class FaultWords(Model):
    """What a cause says of its fault, to tell the change at fault from others beside it."""

    values: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    """Of fields, also in its advice."""
    point_elsewhere: bool = False
    """To a dependency, another object or an earlier time, so a new image is no suspect."""


class Read(Model):
    """One question to Argo CD or to Kubernetes."""

    topic: Topic
    target: ObjectRef | None = None
    container: str = ""
    previous: bool = False
    tail: int = 0
    """How many of a log's last lines, if not the usual number."""
    revision: str = ""
    source_index: int = 0
    history_id: int | None = None
    app: AppId | None = None
    """Set when it is about another app than the snapshot's own, such as a child."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """The revisions to compare, one for each source."""
    matching: str = ""
    """Narrows it: a list's label selector, a Service's name or address, a name for a log's lines, a peer's field."""
    suspects: tuple[ObjectField, ...] = ()
    culprits: tuple[Culprit, ...] = ()
    """What to trace back to Git."""
    words: FaultWords | None = None
    """A commit is given only for a field that these lead to."""
    setting: tuple[str, ...] = ()
    """The steps to one of the Application's own settings."""
    asked: tuple[AskedChange, ...] = ()
    """What an edit in Git is to bring about."""
    files: tuple[str, ...] = ()
    """In the repository `matching`, on the branch `revision`."""
    of_settings: bool = False
    """Its commit changed the Application's own settings, where Git declares them."""


class Outcome(StrEnum):
    """How a read ended. Only ABSENT proves absence."""

    FOUND = "found"
    ABSENT = "absent"
    DENIED = "denied"
    TIMED_OUT = "timed-out"
    FAILED = "failed"
    NOT_ASKED = "not-asked"
    PENDING = "pending"
    """Still on its way. Only the first step of an answer has these, and it is never stored."""


class Reading(Model):
    """A read with its outcome, and its data or the reason why there is none."""

    read: Read
    outcome: Outcome
    data: Any = None
    detail: str = ""

    @property
    def seen(self) -> bool:
        return self.outcome in (Outcome.FOUND, Outcome.ABSENT)

    @property
    def missed(self) -> bool:
        """It was tried, and trying again or waiting could show more."""
        return self.outcome in (Outcome.TIMED_OUT, Outcome.FAILED, Outcome.PENDING)


class History(Model):
    """What has been learned about the app beyond Argo CD's own record."""

    deploy_seconds: tuple[float, ...] = ()
    healthy_deploys: tuple[int, ...] = ()
    """The ids, in Argo CD's history, of the deploys that were seen healthy."""
    faulty_deploys: tuple[int, ...] = ()
    """Those that were last seen failing."""


class Snapshot(Model):
    """An Application and the readings that an answer about it asked for."""

    format: int = FORMAT_VERSION
    app: AppId
    taken_at: AwareDatetime
    link: str = ""
    application: Json
    readings: tuple[Reading, ...] = ()
    history: History | None = None
    hides_children: bool = False
    """Child apps have been taken out of it, since its reader may not see them."""
    git: tuple[GitPrefix, ...] = ()
    """The addresses under which Git could be read, the longest first."""

    @property
    def complete(self) -> bool:
        """False when asking again could show more."""
        return not any(reading.missed for reading in self.readings)
