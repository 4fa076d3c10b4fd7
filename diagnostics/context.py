"""What surrounds a cause in an answer: the app's state, what users feel, the last deploy and the sync."""

import re

from diagnostics.analysis.allowance import usual_deploy_time
from diagnostics.analysis.catalogue import Family, Trait, has_trait, kind_of
from diagnostics.fleet.status import troubles_of
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Topic
from diagnostics.rules.argo_cd.application_sets import apps_queued_behind
from diagnostics.rules.argo_cd.waiting import MANUAL_SYNC_NEEDED
from diagnostics.text.words import code, code_list, count, span
from diagnostics.views.facts import TREE, Facts
from diagnostics.views.pause import pause_of
from diagnostics.views.pod import Pod
from diagnostics.views.ranges import brought_by
from diagnostics.views.revisions import revision_label, revisions_of
from diagnostics.views.rollback import rollback_in_words
from diagnostics.views.serving import SERVING_KINDS, is_ready, is_server

ALL_WELL = "Synced and Healthy"
_RETRYING = re.compile(r"Retrying attempt #(\d+) at (\d+:\d+[AP]M)")
_GAVE_UP = re.compile(r"\(retried (\d+) times\)")


def state(facts: Facts) -> str:
    app = facts.app
    troubles = troubles_of(app)
    if not troubles:
        return ALL_WELL
    worst = "Syncing" if app.operation.running and troubles[0] != "Deleting" else troubles[0]
    if worst == "Sync failed" and app.operation.finished:
        return f"Sync failed {span(facts.now - app.operation.finished)} ago"
    starts = {"Syncing": app.operation.started, "Deleting": app.deleted, app.health: app.health_since}
    # Before 2.14 Argo CD does not say when the health changed.
    since = starts.get(worst) or (app.deploy_started if worst == "Progressing" else None)
    if not since:
        return worst
    usual = usual_deploy_time(facts) if worst in ("Syncing", "Progressing") else None
    return f"{worst} for {span(facts.now - since)}" + (f" (usually {span(usual)})" if usual else "")


def failing_container(facts: Facts, cause: Cause) -> tuple[str, str] | None:
    """One that has run, and whose log was not found empty or unreadable. It goes by what the rules have read."""
    ref = next((each for each in cause.path if each.kind == "Pod"), None)
    readings = [each for each in facts.asked.values() if ref and each.read.target == ref]
    pod = Pod(next((Doc(each.data) for each in readings if each.read.topic is Topic.OBJECT), Doc()))
    # The kubelet removes an evicted pod's containers, and their logs with them.
    if ref is None or pod.doc.text("status.reason") == "Evicted":
        return None
    silent = {each.read.container for each in readings if each.read.topic is Topic.LOG and not Doc(each.data)["lines"]}
    failed = sorted((each for each in pod.containers if each.last_end.number("exitCode")), key=lambda each: each.ready)
    unready = (each for each in pod.containers if each.running_since and not each.ready)
    return next(((ref.name, each.name) for each in (*failed, *unready)[:1] if each.name not in silent), None)


def impact(facts: Facts, cause: Cause) -> str:
    """Red is not always an outage: say how many pods still serve."""
    kind = kind_of(cause)
    # Ready pods serve nobody if traffic does not reach them, or if their calls fail.
    if not facts.look(TREE).seen or (kind and kind.family is Family.TRAFFIC and cause.symptom is None):
        return ""
    tree = facts.tree
    hit = [node for ref in cause.workloads if (node := tree.find(ref)) and ref.kind in SERVING_KINDS and ref.uid]
    pods = [pod for node in hit or tree.judged_roots for pod in tree.descendants(node) if is_server(tree, pod)]
    ready = [pod for pod in pods if is_ready(pod)]
    if hit and not ready:
        names = [*dict.fromkeys(code(node.ref.name) for node in hit)]
        return f"No pod of {' or '.join(names) if len(names) < 3 else count(len(hit), 'workload')} is serving."
    if not ready:
        return ""
    if all(pod in tree.superseded for pod in ready):
        return f"{count(len(ready), 'old pod still serves', 'old pods still serve')}."
    if len(ready) < len(pods):
        return f"{len(ready):,} of {count(len(pods), 'pod')} still {'serves' if len(ready) == 1 else 'serve'}."
    return f"{count(len(ready), 'pod still serves', 'pods still serve')}."


def last_deploy(facts: Facts) -> str:
    """Named, not blamed: nothing here shows that it caused the fault."""
    app = facts.app
    if app.operation.running or app.operation.failed:
        holder, when = app.operation.doc["syncResult"], app.operation.started
    elif app.deploys:
        holder, when = app.deploys[-1], app.deploys[-1].time("deployedAt")
    else:
        return ""
    if not revisions_of(holder):
        return ""
    what = brought_by(holder, app.deploys, app.sources)
    return f"Last deploy: {what}" + (f", {span(facts.now - when)} ago." if when else ".")


def notes(facts: Facts, lead: Cause | None = None) -> tuple[str, ...]:
    app, operation = facts.app, facts.app.operation
    found = []
    if operation.running and (retry := _RETRYING.search(operation.message)):
        found.append(f"Argo CD is retrying the sync: attempt {retry[1]} comes at {retry[2]} by its own clock.")
    if app.operation_matters and operation.failed and app.auto_sync:
        retries = _GAVE_UP.search(operation.message)
        after = f" after {count(int(retries[1]), 'retry', 'retries')}" if retries else ""
        found.append(f"Auto-sync has given up on this revision{after}: it takes a new commit or a sync by hand.")
    said = lead is not None and has_trait(lead, Trait.NAMES_PENDING_CHANGE)
    rollback = rollback_in_words(app)
    moved_on = app.sync == "OutOfSync" and operation.revisions and operation.revisions != app.revisions
    if moved_on and not said and not rollback:
        held = " It waits behind this sync." if operation.running else ""
        found.append(f"Git has moved on to {revision_label(app.revisions)}, which is not deployed yet.{held}")
    if rollback:
        found += [] if lead and lead.id == MANUAL_SYNC_NEEDED.id else [rollback]
    elif pause := pause_of(app):
        since = f" {span(facts.now - pause.at)} ago"
        found.append(f"I turned its auto-sync off{since}, to roll back from {revision_label(list(pause.revisions))}.")
    if queued := apps_queued_behind(facts):
        found.append(f"In its ApplicationSet's RollingSync, {code_list(queued, 3)} must wait for it.")
    return tuple(found)


def chain(facts: Facts, cause: Cause) -> tuple[str, ...]:
    steps = [str(ref) for ref in cause.path]
    if steps and facts.app.operation.running and cause.path[0].name in facts.app.operation.message:
        steps[0] = f"Sync waits for {steps[0]}"
    return tuple(steps)
