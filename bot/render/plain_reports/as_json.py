"""`status`, `diff`, `history`, `logs` and `events` as JSON. Its keys are public: add to them, never change them."""

from datetime import datetime
from functools import singledispatch

from diagnostics.errors import ArgoWhyError
from diagnostics.fleet.status import AppSummary, StatusReport
from diagnostics.model.base import Json
from diagnostics.model.git import GitCommit
from diagnostics.model.identity import AppId, told_apart
from diagnostics.reports.diff import DiffReport
from diagnostics.reports.events import EventRow, EventsReport
from diagnostics.reports.history import Deploy, HistoryReport
from diagnostics.reports.logs import LogQuery, LogReport
from diagnostics.views.differences import FieldChange, ObjectDiff
from handlers.apps.finder import WhichAppError
from handlers.commands.logs import logs_question


@singledispatch
def report_as_json(report: object) -> Json:
    raise TypeError(type(report).__name__)


def error_as_json(error: ArgoWhyError) -> Json:
    return {"error": str(error), "choices": told_apart(error.choices) if isinstance(error, WhichAppError) else []}


@report_as_json.register
def _status(report: StatusReport) -> Json:
    groups = {"troubled": report.troubled, "deploying": report.deploying, "waiting": report.waiting}
    return {
        "scope": report.scope,
        "total": report.total,
        "counts": {name: len(apps) for name, apps in groups.items()},
        **{name: [_summary(each) for each in apps] for name, apps in groups.items()},
        "unseen": report.unseen,
        "checkedAt": _time(report.taken_at),
    }


@report_as_json.register
def _diff(report: DiffReport) -> Json:
    objects = [_object(each) for each in report.objects]
    return _about(report) | {
        "summary": report.summary,
        "total": report.total,
        "objects": objects,
        "unseen": report.unseen,
    }


@report_as_json.register
def _history(report: HistoryReport) -> Json:
    return _about(report) | {
        "syncIsQueued": report.sync_is_queued,
        "undeployed": [_commit(each) for each in report.undeployed.commits],
        "undeployedTotal": report.undeployed.total,
        "deploys": [_deploy(each) for each in report.deploys],
        "omitted": report.omitted,
        "unseen": report.unseen,
    }


@report_as_json.register
def _events(report: EventsReport) -> Json:
    return _about(report) | {
        "summary": report.summary,
        "events": [_event(row) for row in report.rows],
        "omitted": report.omitted,
        "childApps": [app.address for app in report.children],
        "unseen": report.unseen,
    }


@report_as_json.register
def _logs(report: LogReport) -> Json:
    def words(query: LogQuery | None) -> tuple[str, ...] | None:
        return logs_question(report.app, query).arguments if query else None

    return _about(report) | {
        "summary": report.summary,
        "notes": [note for note in report.notes if note],
        "loggedError": report.error,
        "lines": report.rows,
        "extent": report.extent,
        "older": words(report.older),
        "otherRun": words(report.other_run),
        "others": [{"label": each.label, "arguments": each.names} for each in report.others],
        "childApps": [app.address for app in report.children],
        "omitted": report.unlisted,
    }


def _about(report: DiffReport | HistoryReport | EventsReport | LogReport) -> Json:
    return _app(report.app) | {"checkedAt": _time(report.taken_at), "link": report.link}


def _app(app: AppId) -> Json:
    return {"app": app.name, "appNamespace": app.namespace, "instance": app.instance}


def _time(moment: datetime | None) -> str | None:
    """An event without a time has the epoch."""
    return moment.isoformat(timespec="seconds") if moment and moment.timestamp() else None


def _summary(summary: AppSummary) -> Json:
    return _app(summary.app) | {
        "project": summary.project,
        "cluster": summary.cluster,
        "namespace": summary.namespace,
        "states": summary.troubles,
        "autoSync": summary.auto_sync,
        "deployingSince": _time(summary.deploying_since),
        "cause": summary.cause,
        "summary": summary.cause_summary,
    }


def _object(item: ObjectDiff) -> Json:
    return {
        "resource": str(item.ref),
        "namespace": item.ref.namespace,
        "action": item.action,
        "fields": [_field(change) for change in item.changes],
        "omitted": item.omitted,
    }


def _field(change: FieldChange) -> Json:
    return {
        "path": change.path,
        "live": change.live,
        "desired": change.desired,
        "hidden": change.hidden,
        "changedInGit": change.changed_in_git,
        "writtenBy": change.writer.manager if change.writer else "",
        "writtenAt": _time(change.writer.at if change.writer else None),
    }


def _deploy(deploy: Deploy) -> Json:
    return {
        "revision": deploy.revision.replace("`", ""),
        "at": _time(deploy.at),
        "outcome": deploy.outcome,
        "standing": deploy.standing,
        "state": deploy.state,
        "fault": deploy.fault,
        "remark": deploy.remark,
        "startedBy": deploy.started_by,
        "approvedBy": deploy.approved_by,
        "versions": [each.model_dump() for each in deploy.versions],
        "repeats": deploy.repeat
        and {"kind": deploy.repeat.kind, "id": deploy.repeat.id, "at": _time(deploy.repeat.at)},
        "commit": deploy.commit,
        "commits": [_commit(each) for each in deploy.commits],
        "omitted": deploy.omitted,
    }


def _commit(commit: GitCommit) -> Json:
    return commit.model_dump(include={"repository", "revision", "subject", "author", "link"}) | {
        "date": _time(commit.date)
    }


def _event(row: EventRow) -> Json:
    return row.model_dump(include={"warning", "reason", "message", "count"}) | {
        "resources": [str(ref) for ref in row.objects],
        "lastSeen": _time(row.last_seen),
    }
