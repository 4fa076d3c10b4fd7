"""Adds to the first causes what a listed repository shows: the guilty commit, its pull request, and the line."""

from collections.abc import Sequence

from diagnostics.analysis.blame import suspects_in_a_sync
from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.git_wording import in_words, is_quoted
from diagnostics.analysis.phases import MOST_BLAMED, reported
from diagnostics.model.diagnosis import Cause, Change
from diagnostics.model.doc import Doc
from diagnostics.model.git import GitCommit, HostKind, Origin, PullRequest
from diagnostics.model.snapshot import ObjectField, Outcome, Read, Topic
from diagnostics.views.facts import Facts
from diagnostics.views.git import listed
from diagnostics.views.revisions import revisions_of


def traced_causes(facts: Facts, causes: Sequence[Cause]) -> tuple[Cause, ...]:
    """The same causes where Git is off, or cannot be read."""
    traced = list(causes)
    for index, cause in enumerate(causes[:MOST_BLAMED] if facts.snapshot.git else ()):
        if not cause.harmless and not cause.wait_until:
            scene = facts.of(cause.app)
            with reported(facts, traced_causes.__name__), scene.optionally():
                traced[index] = in_words(scene, _with_pull_request(scene, _traced(scene, cause)))
    return tuple(traced)


def _traced(facts: Facts, cause: Cause) -> Cause:
    if not any(listed(facts, source.text("repoURL")) for source in facts.app.authored_sources):
        return cause
    if any(has_trait(each, Trait.OF_ONE_REVISION) for each in (cause, cause.symptom) if each):
        return _with_breaking_commit(facts, cause)
    change = cause.change or suspects_in_a_sync(facts, cause)
    if change and any(value.object for value in change.values):
        return _with_guilty_commit(facts, cause, change)
    return cause if _awaits_the_blame(facts) else _with_origin(facts, cause)


def _with_guilty_commit(facts: Facts, cause: Cause, change: Change) -> Cause:
    values = [value for value in change.values if value.object]
    # Of several fields, the one whose new value the fault's own words quote.
    values = [value for value in values if change.sure and is_quoted(cause, value.after)] or values
    suspects = tuple(ObjectField(object=value.object, path=value.path) for value in values if value.object)
    read = Read(
        topic=Topic.GUILTY_COMMIT, before=change.before, after=change.after, suspects=suspects, culprits=cause.culprits
    )
    return _with_findings(cause, change.but(traced_value=values[0]), facts.doc(read))


def _with_breaking_commit(facts: Facts, cause: Cause) -> Cause:
    app = facts.app
    if app.is_hydrated:
        return cause
    deployed = [revisions_of(deploy) for deploy in app.deploys]
    if not cause.change:
        deployed = [each for each in deployed if each != app.revisions]  # An empty source can be deployed.
    elif app.sync == "Synced":
        deployed.append(app.revisions)  # Argo CD has yet to see the push.
    good = deployed[-1] if deployed else []
    before = tuple(good) if len(good) == len(app.sources) else ()
    targets = tuple(source.text("targetRevision") or "HEAD" for source in app.sources)
    found = facts.doc(Read(topic=Topic.BREAKING_COMMIT, before=before, after=targets))
    # The branch may have moved on to another error since Argo CD looked.
    if found["file"] and not any(found.text("file") in each.text for each in cause.evidence):
        return cause
    change = cause.change or Change(summary="", revision="", git_only=True)
    return _with_findings(cause, change.but(before=before, after=tuple(found.texts("revisions")), sure=True), found)


def _with_findings(cause: Cause, change: Change, found: Doc) -> Cause:
    if found["origin"]:
        cause = cause.but(origin=Origin.model_validate(found.get("origin")))
    if not found["commit"]:
        return cause
    commit = GitCommit.model_validate(found.get("commit"))
    return cause.but(change=change.but(commit=commit, commit_confirmed=found.flag("confirmed")))


def _with_origin(facts: Facts, cause: Cause) -> Cause:
    app = facts.app
    culprits = tuple(culprit for culprit in cause.culprits if culprit.sure)
    objects = [*dict.fromkeys(ref.but(uid="") for ref in (cause.resource, *cause.workloads[:1]) if ref)]
    revisions = _failing_revisions(facts)
    if not (culprits and objects and len(revisions) == len(app.sources)):
        return cause
    suspects = tuple(ObjectField(object=ref) for ref in objects)
    fields = facts.doc(Read(topic=Topic.ORIGIN, after=tuple(revisions), suspects=suspects, culprits=culprits)).each()
    if len(fields) > 1:
        fields = [field for field in fields if is_quoted(cause, field.text("value"))]
    origins = {Origin.model_validate(field.get("origin")) if field["origin"] else None for field in fields}
    return cause.but(origin=origins.pop()) if len(origins) == 1 else cause


def _failing_revisions(facts: Facts) -> list[str]:
    """Git may have moved on from the pods that fail."""
    app = facts.app
    if app.is_hydrated:
        return app.revisions if app.sync == "Synced" else []
    if app.operation_matters and app.operation.revisions:
        return app.operation.revisions
    return revisions_of(app.deploys[-1]) if app.deploys else app.revisions


def _awaits_the_blame(facts: Facts) -> bool:
    """A deploy may yet prove to have brought the fault, and its commit gives a better line."""
    wanted = set(facts.wanted)
    changes = (reading for read, reading in facts.asked.items() if read.topic is Topic.CHANGE)
    return any(reading.read in wanted or reading.outcome is Outcome.PENDING for reading in changes)


def _with_pull_request(facts: Facts, cause: Cause) -> Cause:
    change = cause.change
    if not (change and (commit := change.commit)):
        return cause
    if not (prefix := listed(facts, commit.repository)) or prefix.kind is HostKind.PLAIN:
        return cause
    commits = tuple(filter(None, (commit.revision, commit.merge)))
    if not (found := facts.doc(Read(topic=Topic.PULL_REQUEST_OF_COMMIT, after=commits, matching=commit.repository))):
        return cause
    return cause.but(change=change.but(commit=commit.but(pull_request=PullRequest.model_validate(found.value))))
