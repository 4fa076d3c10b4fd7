"""Adds to the first causes what a listed repository shows: the guilty commit, its pull request, and the line."""

import re
from collections.abc import Sequence

from diagnostics.analysis.blame import blamed_deploys, lesser_suspects, suspects_in_a_sync
from diagnostics.analysis.catalogue import Family, Trait, has_trait, kind_of
from diagnostics.analysis.changed_config import CONFIG_CONTENT, with_changed_config
from diagnostics.analysis.fault_words import fault_words
from diagnostics.analysis.git_setting_blame import is_declared, with_declaration
from diagnostics.analysis.git_wording import in_words, is_named, is_quoted, place_in_git
from diagnostics.analysis.phases import MOST_BLAMED, reported
from diagnostics.analysis.rolled_back_change import rolled_back_change
from diagnostics.model.diagnosis import Cause, Change, ChangedValue, Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin, GitCommit, HostKind, PullRequest
from diagnostics.model.snapshot import ObjectField, Outcome, Read, Topic
from diagnostics.text.terms import telling_terms
from diagnostics.text.words import code, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.git import listed
from diagnostics.views.revisions import revisions_of

_LOGGED = re.compile(r"says `([^`]+)`")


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
    declared, settled = with_declaration(facts, cause)
    if settled:
        return declared
    own = _in_own_files(facts, cause)
    if not (own.change and own.change.commit):
        return own.but(origin=declared.origin or own.origin)
    if cause.setting and (line := declared.origin) and line.file and line.present:
        # The commit moved what that setting names.
        place = f"{code(cause.setting[-1])} is set in {place_in_git(line.but(key=''))}."
        return own.but(advice_with_file=sentences(own.advice, place))
    return own


def _in_own_files(facts: Facts, cause: Cause) -> Cause:
    if not any(listed(facts, source.text("repoURL")) for source in facts.app.authored_sources):
        # A chart from a Helm repository may still get its values from a parent in Git.
        return _with_origin(facts, cause) if is_declared(facts) and not _awaits_the_blame(facts) else cause
    if _is_of_the_render(facts, cause):
        return _with_breaking_commit(facts, cause)
    change = with_changed_config(facts, cause) or rolled_back_change(facts, cause) or suspects_in_a_sync(facts, cause)
    if change and any(value.object for value in change.values):
        return _with_guilty_commit(facts, cause, change)
    if _awaits_the_blame(facts):
        return cause
    cause = cause if change else _without_a_comparison(facts, cause)
    return cause if cause.origin or (cause.change and cause.change.commit) else _with_origin(facts, cause)


def _is_of_the_render(facts: Facts, cause: Cause) -> bool:
    """A setting of the source is also wrong once a commit has moved the file that it names."""
    kind, errors = kind_of(cause), [each.text("message") for each in facts.app.conditions("ComparisonError")]
    fails = kind is not None and kind.family is Family.SOURCE and not kind.outage and cause.condition in errors
    return fails or any(has_trait(each, Trait.OF_ONE_REVISION) for each in (cause, cause.symptom) if each)


def _without_a_comparison(facts: Facts, cause: Cause) -> Cause:
    """Argo CD cannot render a hydrated commit, or one that a force-push has dropped. Git may still tell."""
    asked = facts.asked.items()
    refused = (read for read, reading in asked if read.topic is Topic.CHANGE and not reading.seen)
    changes = (Change(summary="", revision="", before=read.before, after=read.after) for read in refused)
    change, deploys = next(((each, pair) for each in changes if (pair := blamed_deploys(facts, each))), (None, None))
    culprits, suspects = _sure_culprits(cause), _objects(cause)
    if not (change and deploys and culprits and suspects):
        return cause
    read = Read(
        topic=Topic.GUILTY_COMMIT, before=change.before, after=change.after, suspects=suspects, culprits=culprits
    ).but(words=fault_words(facts, cause))
    change = change.but(sure=True, git_only=True, traced_value=ChangedValue(object=suspects[0].object))
    traced = _with_findings(cause, change, facts.doc(read))
    # With no good revision to compare with, only its date shows that the commit came with this deploy.
    commit, since = traced.change and traced.change.commit, deploys[0].time("deployedAt")
    is_older = commit and commit.date and since and commit.date < since and not facts.app.is_hydrated
    return cause if is_older else traced


def _sure_culprits(cause: Cause) -> tuple[Culprit, ...]:
    return tuple(culprit for culprit in cause.culprits if culprit.sure)


def _objects(cause: Cause) -> tuple[ObjectField, ...]:
    refs = dict.fromkeys(ref.but(uid="") for ref in (cause.resource, *cause.workloads[:1]) if ref)
    return tuple(ObjectField(object=ref) for ref in refs)


def _with_guilty_commit(facts: Facts, cause: Cause, change: Change) -> Cause:
    values = [value for value in change.values if value.object]
    # Unless the fault's own words point to some fields, one commit must have changed all that could explain it.
    quoted = change.sure and any(is_quoted(cause, value.after) for value in values)
    named = [value for value in values if is_quoted(cause, value.after) or is_named(cause, value.path)]
    values = named if quoted else [*values, *lesser_suspects(facts, cause, change)]
    suspects = tuple(ObjectField(object=value.object, path=value.path) for value in values if value.object)
    has_config = not change.sure and any(each.object.kind == "ConfigMap" for each in suspects)
    read = Read(
        topic=Topic.GUILTY_COMMIT,
        before=change.before,
        after=change.after,
        suspects=suspects,
        culprits=(*cause.culprits, CONFIG_CONTENT) if has_config else cause.culprits,
        # That the app is well since its rollback shows the deploy to be at fault.
        words=None if has_trait(cause, Trait.EXPECTED_AFTER_ROLLBACK) else fault_words(facts, cause.but(change=change)),
        matching=" ".join(sorted(telling_terms(_logged_error(cause)))),
    )
    found = facts.doc(read)
    return _with_findings(cause, change.but(traced_value=_traced_value(values, found["field"])), found)


def _logged_error(cause: Cause) -> str:
    """The line that the answer quotes. A whole log may list every setting."""
    return " ".join(_LOGGED.findall(cause.detail))


def _traced_value(values: Sequence[ChangedValue], field: Doc) -> ChangedValue:
    kind, name, path = (field.text(each) for each in ("kind", "name", "path"))
    own = [each for each in values if each.object and (each.object.kind, each.object.name) == (kind, name)]
    if exact := next((each for each in own if each.path == path), None):
        return exact
    if kind == "ConfigMap" and (near := values[0].object):
        return ChangedValue(object=near.neighbour(kind, name), path=path)
    return (own or values)[0]


def _with_breaking_commit(facts: Facts, cause: Cause) -> Cause:
    app = facts.app
    deployed = [revisions_of(deploy) for deploy in app.deploys]
    if app.is_hydrated:
        deployed = [[revision] for revision in [app.hydration.last_dry_revision] if revision]
    elif not cause.change:
        deployed = [each for each in deployed if each != app.revisions]  # An empty source can be deployed.
    elif app.sync == "Synced":
        deployed.append(app.revisions)  # Argo CD has yet to see the push.
    good = deployed[-1] if deployed else []
    before = tuple(good) if len(good) == len(app.sources) else ()
    targets = tuple(source.text("targetRevision") or "HEAD" for source in app.authored_sources)
    found = facts.doc(Read(topic=Topic.BREAKING_COMMIT, before=before, after=targets))
    # The branch may have moved on to another error since Argo CD looked.
    if found["file"] and not any(found.text("file") in each.text for each in cause.evidence):
        return cause
    change = cause.change or Change(summary="", revision="", git_only=True)
    return _with_findings(cause, change.but(before=before, after=tuple(found.texts("revisions")), sure=True), found)


def _with_findings(cause: Cause, change: Change, found: Doc) -> Cause:
    if found["origin"]:
        cause = cause.but(origin=FieldOrigin.model_validate(found.get("origin")))
    if not found["commit"]:
        return cause
    commit = GitCommit.model_validate(found.get("commit"))
    change = change.but(sure=change.sure and not found.flag("suspected"))
    return cause.but(change=change.but(commit=commit, commit_confirmed=found.flag("confirmed")))


def _with_origin(facts: Facts, cause: Cause) -> Cause:
    app = facts.app
    culprits, suspects, revisions = _sure_culprits(cause), _objects(cause), _failing_revisions(facts)
    if not (culprits and suspects and len(revisions) == len(app.sources)):
        return cause
    fields = facts.doc(Read(topic=Topic.ORIGIN, after=tuple(revisions), suspects=suspects, culprits=culprits)).each()
    if len(fields) > 1:
        fields = [field for field in fields if is_quoted(cause, field.text("value"))]
    origins = {FieldOrigin.model_validate(field.get("origin")) if field["origin"] else None for field in fields}
    return cause.but(origin=origins.pop()) if len(origins) == 1 else cause


def _failing_revisions(facts: Facts) -> list[str]:
    """Git may have moved on from the pods that fail."""
    app = facts.app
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
