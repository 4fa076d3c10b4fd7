"""Whether Argo CD has taken up the awaited revision, in all sources that have it and in the app's parent."""

from diagnostics.model.identity import ARGO_GROUP, ObjectRef
from diagnostics.model.snapshot import Outcome, Read, Topic
from diagnostics.text.words import code, code_list, short
from diagnostics.views.facts import Facts
from diagnostics.views.push import PUSH, push_of
from diagnostics.views.revisions import revisions_of, sources_of
from diagnostics.views.tracking import tracking_app
from diagnostics.waiting.application_sets import with_its_set
from diagnostics.waiting.inclusion import Inclusion
from diagnostics.waiting.model import LOOK_AT_ONCE, Arrival, Goal, Relation
from diagnostics.waiting.sources import Track, authored_revisions, render_match, synced_revisions, tracks_of

_BY_RENDERS_ALONE = (
    "I looked for a newer push by its manifests alone, which do not show a change to a hook or to a Secret's value. "
    "To be sure, give `--revision` a commit, or add `--refresh`."
)


def arrival_of(facts: Facts, goal: Goal) -> Arrival:
    own = _in_own_sources(facts, goal)
    if not (own.match.counts or own.match is Relation.NOT_FOUND):
        return own
    if facts.app.application_set:
        return with_its_set(facts, goal, own)
    return _with_parent(facts, goal, own) if goal.revision else own


def is_in_last_deploy(facts: Facts, goal: Goal) -> bool:
    """For an app in which a later revision waits for its sync."""
    app = facts.app
    if not goal.revision or not app.deploys or not app.has_settings_of(app.deploys[-1]):
        return False
    inclusions = [Inclusion(facts, goal, track, revisions_of(app.deploys[-1])) for track in tracks_of(app)]
    return any(each.is_exact or ((found := each.by_git()) and found.match.counts) for each in inclusions)


def parent_of(facts: Facts) -> Facts | None:
    """The app that manages this Application, if it can be read."""
    namespace, _, name = tracking_app(facts.app.doc).rpartition("/")
    home = facts.app.doc.text("status.controllerNamespace") or facts.snapshot.app.namespace
    parent_id = facts.snapshot.app.but(namespace=namespace or home, name=name)
    if not name or parent_id == facts.snapshot.app:
        return None
    found = facts.doc(Read(topic=Topic.APPLICATION, app=parent_id))
    parent = facts.related(parent_id, found.value) if found else None
    return parent if parent and parent.app.resource(_as_object(facts, parent)) else None


def _in_own_sources(facts: Facts, goal: Goal) -> Arrival:
    app, tracks = facts.app, tracks_of(facts.app)
    if not _has_compared_its_sources(facts):
        return Arrival(match=Relation.PENDING, reason="Argo CD has not looked at the app's present sources yet.")
    if not goal.revision or any(each.follows_a_name and each.target == goal.revision for each in tracks):
        return _newest(facts, goal, [each for each in tracks if goal.revision in ("", each.target)])
    inclusions = [Inclusion(facts, goal, track, synced_revisions(app)) for track in tracks]
    # Another source may follow the same repository, and must have come as far.
    exact = {each.track.key[0] for each in inclusions if each.is_exact}
    inclusions = [
        each for each in inclusions if not exact or each.is_exact or _shares_a_branchs_repository(each, exact)
    ]
    found = [arrival for each in inclusions if (arrival := each.judge()).match is not Relation.NOT_FOUND]
    if not found:
        places = code_list(dict.fromkeys(track.source.text("repoURL") for track in tracks), 3)
        reason = f"I find no revision {goal.label} in {places}."
        return Arrival(match=Relation.NOT_FOUND, reason=reason, advice="Check that it has been pushed there.")
    # A source that follows another branch or version does not hold it up, unless it is on its way there too.
    relevant = [each for each in found if each.match is not Relation.OFF_BRANCH and not each.awaits_settings]
    if not any(each.match in (Relation.EXACT, Relation.LATER) for each in relevant):
        relevant = [each for each in found if each.match is not Relation.OFF_BRANCH] or found
    chosen = next((each for each in relevant if not each.match.counts), None)
    return _through_the_hydrator(facts, chosen or min(relevant, key=lambda each: list(Relation).index(each.match)))


def _shares_a_branchs_repository(inclusion: Inclusion, repositories: set[str]) -> bool:
    """Only Git can tell whether the commit is meant for that other branch too."""
    return inclusion.track.key[0] in repositories and inclusion.by_git() is not None


def _newest(facts: Facts, goal: Goal, tracks: list[Track]) -> Arrival:
    app, newest, synced = facts.app, Arrival(match=Relation.NEWEST), synced_revisions(facts.app)
    pending = Arrival(
        match=Relation.PENDING,
        reason="The source holds a change that Argo CD has not seen yet.",
        advice=LOOK_AT_ONCE,
    )
    if goal.reached:
        return goal.reached
    moving = [each for each in tracks if not (each.is_pinned and each.revision_in(synced).startswith(each.target))]
    by_git = [Inclusion(facts, goal.but(revision=each.target), each, synced).by_git() for each in moving]
    known = [each for each in by_git if each and each.match is not Relation.NOT_FOUND]
    if behind := next((each for each in known if not each.match.counts), None):
        return behind if behind.match is Relation.BROKEN else _through_the_hydrator(facts, pending)
    if len(known) == len(moving):
        return newest
    if app.is_hydrated and not authored_revisions(app, synced):
        return _through_the_hydrator(facts, pending)
    if goal.looked:
        return newest
    if (push := push_of(facts)) and push.error:
        return Arrival(match=Relation.BROKEN, reason=f"{goal.subject} does not render.", error=push.error)
    if push or app.sync == "Unknown" or app.hydration.failed:
        return pending
    if facts.look(PUSH).outcome is not Outcome.FOUND:
        return pending.but(reason="I could not check for a newer push.")
    return newest.but(doubts=(_BY_RENDERS_ALONE,))


def _through_the_hydrator(facts: Facts, arrival: Arrival) -> Arrival:
    app, hydration = facts.app, facts.app.hydration
    if arrival.match is not Relation.PENDING or not hydration.last_hydrated_revision:
        return arrival
    if app.revisions == [hydration.last_hydrated_revision]:
        return arrival
    hydrated = f"{code(short(hydration.last_dry_revision))} to {code(hydration.branch)}"
    return arrival.but(
        reason=f"The hydrator has brought {hydrated}, and the app is not at that hydrated commit.",
        advice=f"It must reach {code(hydration.sync_branch)}. Without Git I cannot follow it through a merge.",
    )


def _with_parent(facts: Facts, goal: Goal, own: Arrival) -> Arrival:
    """The same commit may change the Application itself, and that reaches it only with its parent's sync."""
    if (parent := parent_of(facts)) is None:
        return own
    followed = {track.key for track in tracks_of(facts.app)}
    shared = [track for track in tracks_of(parent.app) if track.key in followed]
    if own.match.counts and not shared:
        return own
    above, name = _in_own_sources(parent, goal.but(reached=None, moved=False)), code(parent.snapshot.app.name)
    waiting = Arrival(
        match=Relation.PENDING,
        reason=f"The parent app {name} has not applied {goal.label} yet.",
        advice=f"If it does not, ask `argo-why why` about {name}.",
        awaits_settings=True,
    )
    if above.match is Relation.NOT_FOUND:
        return own
    if not above.match.counts and not (shared and _leaves_the_application_alone(facts, parent, goal, shared[0])):
        return waiting if above.match in (Relation.PENDING, Relation.BROKEN) else above
    if not _has_applied(facts, parent):
        return waiting
    through_parent = Arrival(
        match=Relation.PARENT, reason=f"It came through the parent app {name}.", doubts=above.doubts
    )
    return own if own.match.counts else through_parent


def _leaves_the_application_alone(facts: Facts, parent: Facts, goal: Goal, track: Track) -> bool:
    at, ref = authored_revisions(parent.app, synced_revisions(parent.app)), _as_object(facts, parent)
    match = render_match(parent, at, track.moved_to(goal.revision, at)) if at else None
    return bool(match and match.is_known and "/".join(ref.key[1:]) not in match.objects)


def _has_applied(facts: Facts, parent: Facts) -> bool:
    ref, app = _as_object(facts, parent), parent.app
    return app.resource(ref).text("status") != "OutOfSync" or ref.key in app.synced_from_target


def _as_object(facts: Facts, parent: Facts) -> ObjectRef:
    own = facts.snapshot.app
    return ObjectRef(
        cluster=parent.app.cluster, group=ARGO_GROUP, kind="Application", namespace=own.namespace, name=own.name
    )


def _has_compared_its_sources(facts: Facts) -> bool:
    """For a moment after an edit of the Application, its status is still that of the sources before."""
    app = facts.app
    compared = sources_of(app.doc["status.sync.comparedTo"])
    if app.sync == "Unknown" or not compared or app.is_hydrated:
        return bool(app.reconciled or app.conditions("InvalidSpecError", "ComparisonError"))
    return [each.value for each in compared] == [each.value for each in app.sources]
