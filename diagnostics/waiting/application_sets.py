"""The awaited commit may change the Application itself, and that reaches it only through its ApplicationSet."""

from diagnostics.analysis.patches import argo_object
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read, Topic
from diagnostics.rules.source.pushes import POLLING_PERIOD
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import code, code_list, span
from diagnostics.views.facts import Facts
from diagnostics.waiting.model import Arrival, Goal, Relation
from diagnostics.waiting.sources import tracks_of

GENERATOR_LAG = 2 * POLLING_PERIOD
"""A Git generator polls, and is answered from a list of branches that may be a whole period old."""


def with_its_set(facts: Facts, goal: Goal, own: Arrival) -> Arrival:
    """`own` is the arrival in the app's own sources: one that counts, or none, since they lack the revision."""
    read = Read(topic=Topic.GENERATED_SPEC, revision=goal.revision, app=facts.snapshot.app)
    name = code(facts.app.application_set)
    waiting = Arrival(
        match=Relation.PENDING,
        reason=f"The ApplicationSet {name} has not applied {goal.label} yet.",
        advice="It polls Git, and `--refresh` cannot hurry it. A webhook to the ApplicationSet controller can.",
        awaits_settings=True,
    )
    by_git = facts.doc(read) if facts.snapshot.git else Doc()
    if read in facts.wanted or by_git.flag("behind"):
        return waiting
    if not by_git:
        return _without_git(facts, goal, own, waiting)
    if by_git.flag("undone"):
        reason = f"{goal.subject} has been reverted: a later commit undoes its change to the ApplicationSet {name}."
        return Arrival(match=Relation.UNDONE, reason=reason, advice="Ask why before you deploy it again.")
    if by_git.flag("changes") and own.match in (Relation.UNCHANGED, Relation.NOT_FOUND):
        return Arrival(match=Relation.PARENT, reason=f"It came through the ApplicationSet {name}.")
    if own.match is Relation.NOT_FOUND and by_git.get("changes") is False:
        return Arrival(match=Relation.UNCHANGED, reason=f"The ApplicationSet {name} makes the same Application of it.")
    return own


def _without_git(facts: Facts, goal: Goal, own: Arrival, waiting: Arrival) -> Arrival:
    app, name = facts.app, code(facts.app.application_set)
    live = facts.doc(
        Read(topic=Topic.APPLICATION_SET, target=argo_object(facts, "ApplicationSet", app.application_set))
    )
    read_from, advice = live.texts("generatorRepositories"), "List the repository under `git` in the config"
    own_repositories = {track.key[0] for track in tracks_of(app)}
    if own.match is Relation.NOT_FOUND:
        others = [each for each in read_from if repository_key(each) not in own_repositories]
        where = f"The ApplicationSet {name} reads {code_list(others, 2)}. {advice}, and I look there too."
        return own.but(advice=where) if others else own
    if live and not read_from and not live.flag("hasParent"):
        return own
    is_shared = any(repository_key(each) in own_repositories for each in read_from)
    has_started_a_sync = app.sync != "Synced" or app.operation.revisions == app.revisions
    has_come = goal.edited or (own.match in (Relation.EXACT, Relation.LATER) and has_started_a_sync)
    if goal.revision and is_shared and not has_come and goal.waited < GENERATOR_LAG:
        return waiting.but(
            reason=f"{goal.subject} may change this app through the ApplicationSet {name}. Without Git I cannot "
            f"tell, so I give that {span(GENERATOR_LAG)} to poll.",
            advice=f"{advice}, and I need not wait for that.",
        )
    doubt = f"Without Git I cannot tell whether the ApplicationSet {name} has yet to apply {goal.label}."
    return own.but(doubts=(*own.doubts, doubt))
