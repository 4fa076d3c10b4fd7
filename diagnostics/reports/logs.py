"""A page of one container's log, or the reason why there is none."""

from datetime import datetime, timedelta

from diagnostics.analysis.unseen import HIDDEN_CHILDREN
from diagnostics.model.base import Model
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import LOGS_ARE_OFF, Outcome, Read, Reading, Topic
from diagnostics.reports.log_choice import (
    Choice,
    NoLogError,
    OtherLog,
    choose,
    failing_without_a_pod,
    names_a_workload,
    other_logs,
)
from diagnostics.reports.log_pages import LAST_PAGE, OLDER_PAGE, Bookmark, Page, page_before, with_earlier_line
from diagnostics.rules.common.log_excerpt import log_command
from diagnostics.text.logs.ranking import summarize
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import clock, code, code_list, count, inline_command, sentences
from diagnostics.views.facts import TREE, Facts
from diagnostics.views.pod import Container
from diagnostics.views.serving import is_server

MOST_LINES = 1000
MOST_CHOICES = 20
_RECOVERED_AFTER = timedelta(minutes=10)
"""Kubernetes too forgets a crash after so long a run."""


class LogQuery(Model):
    """Which log, and which part of it. By default, the end of the one that shows the fault."""

    names: tuple[str, ...] = ()
    """A workload or a pod, a container, or one of each."""
    previous: bool | None = None
    older: bool = False
    before: Bookmark | None = None
    """Where the older lines end, if not at the last page."""
    called: str = ""
    """What the asker called the app, which may be one of its workloads."""


class LogReport(Model):
    """The answer to `logs`."""

    app: AppId
    taken_at: datetime
    link: str
    query: LogQuery
    summary: str
    """Whose log it is, or why there is none."""
    notes: tuple[str, ...] = ()
    error: str = ""
    """A sentence that quotes its most telling error."""
    rows: tuple[str, ...] = ()
    extent: str = ""
    """Which lines the rows are, and how to get more."""
    older: LogQuery | None = None
    other_run: LogQuery | None = None
    others: tuple[OtherLog, ...] = ()
    children: tuple[AppId, ...] = ()
    unlisted: int = 0
    """How many more logs or children there are to choose from."""


def report_logs(facts: Facts, query: LogQuery | None = None) -> LogReport:
    query, snapshot = _with_called_workload(facts, query or LogQuery()), facts.snapshot
    report = LogReport(app=snapshot.app, taken_at=facts.now, link=snapshot.link, query=query, summary="")
    if not any(node.is_pod for node in facts.tree.nodes):
        return _without_pods(facts, report)
    choice = None
    try:
        choice = choose(facts, query.names)
        report = _with_log(facts, report, choice)
    except NoLogError as error:
        report = report.but(summary=str(error))
    if caveat := _caveat(facts, choice, query):
        report = report.but(notes=(caveat, *report.notes))
    if any(map(_is_barred, facts.asked.values())) or (query.older and report.rows):
        return report
    return _with_choices(report, other_logs(facts, choice), child_apps(facts))


def _caveat(facts: Facts, choice: Choice | None, query: LogQuery) -> str:
    """Where it is not the log that the reader would take it for."""
    if choice and choice.replaces:
        return f"There is no pod {code(choice.replaces, 80)} now, so this is another pod of that workload."
    lacking = "" if query.names or (choice and choice.failing) else _lacking_pods(facts)
    is_old = choice and choice.node in facts.tree.superseded and is_server(facts.tree, choice.node)
    return sentences(lacking, "This pod is of an earlier version." if is_old else "")


def _lacking_pods(facts: Facts) -> str:
    refs = failing_without_a_pod(facts)
    return f"What is in trouble, {code_list(refs, 2)}, has no current pod, and so no log." if refs else ""


def _is_barred(reading: Reading) -> bool:
    """Every other log would be too."""
    return reading.detail == LOGS_ARE_OFF or (reading.read.topic is Topic.LOG and reading.outcome is Outcome.DENIED)


def _with_choices(report: LogReport, others: list[OtherLog], children: list[AppId]) -> LogReport:
    report = report.but(others=tuple(others[:MOST_CHOICES]))
    report = report.but(children=tuple(children[: MOST_CHOICES - len(report.others)]))
    return report.but(unlisted=max(len(others) + len(children) - MOST_CHOICES, 0))


def _with_called_workload(facts: Facts, query: LogQuery) -> LogQuery:
    """Most apps share their name with a workload, which must not take the place of a hook that fails."""
    called = query.called
    counts = called not in facts.snapshot.app.address and len(query.names) < 2 and names_a_workload(facts.tree, called)
    return query.but(names=(called, *query.names) if counts else query.names, called="")


def _without_pods(facts: Facts, report: LogReport) -> LogReport:
    if not (tree := facts.look(TREE)).seen:
        return report.but(summary=sentences("I could not read which pods it has.", tree.detail))
    children = child_apps(facts)
    if children:
        summary = "It has no pod of its own. Its child apps have the pods, and `why` says which is in trouble."
    elif facts.snapshot.hides_children:
        summary = "It has no pod of its own."
    else:
        summary = sentences(_lacking_pods(facts) or "It has no pod, so there is no log.", "`why` says more.")
    notes = (HIDDEN_CHILDREN,) if facts.snapshot.hides_children else ()
    return _with_choices(report.but(summary=summary, notes=notes), [], children)


def child_apps(facts: Facts) -> list[AppId]:
    """Those that are known to be unhealthy come first."""
    nodes = [node for node in facts.tree.nodes if node.ref.is_app and node.ref.uid and node.ref.name]
    nodes.sort(key=lambda node: (node.health in ("", "Healthy"), node.ref.name))
    apps = (node.ref.as_app(facts.snapshot.app.instance) for node in nodes)
    return [app for app in apps if app != facts.snapshot.app]


def _with_log(facts: Facts, report: LogReport, choice: Choice) -> LogReport:
    container = choice.container
    query = LogQuery(previous=report.query.previous) if choice.replaces else report.query
    whose = f"{container.title} {code(container.name)} in pod {code(choice.node.ref.name)}"
    if not choice.has_started:
        raise NoLogError(f"There is no log: {whose} has never started{_obstacle(choice)}.")
    previous = _reads_previous(choice, query, facts.now)
    read = Read(topic=Topic.LOG, target=choice.node.ref, container=container.name, previous=previous)
    command = inline_command(log_command(choice.node.ref, container, of_last_end=previous), 400)
    reading = facts.look(read)
    if query.older and Doc(reading.data).flag("older"):
        reading = facts.look(read.but(tail=MOST_LINES))
    same = LogQuery(names=choice.names, previous=previous)
    has_two_runs = bool(container.status["lastState.terminated"]) and not container.status["state.waiting"]
    report = report.but(other_run=same.but(previous=not previous) if has_two_runs else None)
    if reading.outcome is not Outcome.FOUND:
        summary = sentences(_why_unread(facts, reading, whose), f"By hand: {command}")
        return report.but(summary=summary, other_run=report.other_run if reading.missed else None)
    only_run = "It has not restarted, so it has no previous run." if query.previous and not previous else ""
    report = report.but(summary=f"Log of {whose}.", notes=(sentences(only_run, _run(container, previous, facts.now)),))
    log = Doc(reading.data)
    if not (lines := [line for line in log.texts("lines") if line.strip()]):
        return report.but(summary=f"The log of {whose} is empty.")
    page = page_before(lines, len(lines), LAST_PAGE)
    if query.older:
        page, doubt = _older_page(lines, page, query.before)
        report = report.but(rows=page.rows, notes=(doubt,) if doubt else (), other_run=None)
    else:
        report = _with_last_page(report, lines, page, failing=choice.failing or previous)
    can_go_on = page.start > 0 or (log.flag("older") and not reading.read.tail)
    return report.but(
        older=same.but(older=True, before=Bookmark.at(lines, page.start)) if can_go_on else None,
        extent=_extent(page, len(lines), can_go_on=can_go_on, rest=command if log.flag("older") else ""),
    )


def _with_last_page(report: LogReport, lines: list[str], page: Page, *, failing: bool) -> LogReport:
    """Sound programs log errors too, so theirs count only if they recur."""
    summary = summarize(lines)
    errors = [each for each in (summary.errors if failing else summary.recurring) if not each.boilerplate]
    if not errors:
        return report.but(rows=page.rows)
    error = f"It {'says' if failing else 'keeps logging'} {quotation(errors[0].text)}"
    return report.but(rows=with_earlier_line(page, lines, errors[0].at), error=error)


def _older_page(lines: list[str], last: Page, before: Bookmark | None) -> tuple[Page, str]:
    """With a sentence if it is not quite what was asked for."""
    end, doubt = before.find(lines) if before else last.start, ""
    if before and end is None:
        end = max(len(lines) - before.from_end, 0)
        doubt = "The log has moved on, or is of a newer run, so these lines do not join on to those that you saw."
    if not end:
        return page_before(lines, len(lines), LAST_PAGE), doubt or "I have no older line, so this is its end again."
    return page_before(lines, end, OLDER_PAGE), doubt


def _extent(page: Page, length: int, *, can_go_on: bool, rest: str) -> str:
    if page.end < length:
        which = f"Lines {length - page.end + 1:,} to {length - page.start:,} from the end."
    else:
        which = f"Its last {count(length - page.start, 'line')}." if can_go_on or rest else "The whole log."
    if can_go_on:
        return f"{which} I go back up to {MOST_LINES:,}."
    if rest:
        return f"{which} I go back no further; {rest} shows the rest."
    return f"{which} The log starts here." if page.end < length else which


def _reads_previous(choice: Choice, query: LogQuery, now: datetime) -> bool:
    container = choice.container
    if not container.status["lastState.terminated"]:
        return False
    # Between two runs, Kubernetes has only the one that ended.
    if container.status["state.waiting"]:
        return True
    if query.previous is not None:
        return query.previous
    since = container.running_since
    return choice.failing and since is not None and now - since < _RECOVERED_AFTER


def _run(container: Container, previous: bool, now: datetime) -> str:
    restarts = f"It has restarted {count(container.restarts, 'time')}." if container.restarts else ""
    end = container.status["lastState.terminated" if previous else "state.terminated"]
    if not end:
        since = f" since {clock(container.running_since, now)}" if container.running_since else ""
        unready = "" if container.ready or container.runs_once else ", and is not ready"
        return sentences(f"It has been running{since}{unready}.", restarts)
    finished, reason = end.time("finishedAt"), end.text("reason")
    when = f" at {clock(finished, now)}" if finished else ""
    how = f" ({code(reason, 40)})" if reason not in ("", "Error", "Completed") else ""
    run = "This is the previous run, which" if previous and container.running_since else "This run"
    return sentences(f"{run} ended{when} with exit code {end.number('exitCode')}{how}.", restarts)


def _obstacle(choice: Choice) -> str:
    pod = choice.pod
    unscheduled = pod.condition("PodScheduled").text("reason")
    reason = choice.container.waiting_reason or unscheduled or pod.doc.text("status.reason")
    return f" ({code(reason, 60)})" if reason else ""


def _why_unread(facts: Facts, reading: Reading, whose: str) -> str:
    if reading.detail == LOGS_ARE_OFF:
        return "Logs are turned off (`answers.log_excerpts` in my config), so I read none."
    if reading.outcome is Outcome.DENIED:
        line = code(f"p, role:argo-why-read, logs, get, {facts.app.project}/*, allow")
        return f"Argo CD does not let me read its logs. Its policy, in `argocd-rbac-cm`, lacks a line like {line}."
    return f"I could not read the log of {whose}. {reading.detail or 'It is not in this snapshot.'}"
