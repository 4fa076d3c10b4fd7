"""The output of `check --json`. Its keys are public: add to them, never change them."""

import json

from bot.render.as_json import cause_as_json
from bot.render.wording import check_summary
from diagnostics.errors import ArgoWhyError
from diagnostics.model.base import Json
from diagnostics.model.check import CheckFinding, CheckReport, CheckRun
from diagnostics.model.identity import AppId


def check(run: CheckRun) -> str:
    return json.dumps(check_as_json(run), indent=2)


def problem(revision: str, error: ArgoWhyError) -> str:
    """The same keys, so that a script needs no second way of reading."""
    body = check_as_json(CheckRun(revision=revision, gaps=(str(error),)))
    return json.dumps(body | {"summary": error.cause, "error": str(error)}, indent=2)


def check_as_json(run: CheckRun) -> Json:
    return {
        "outlook": run.outlook,
        "summary": check_summary(run),
        "revision": run.revision,
        "commit": run.commit,
        "repository": run.repository,
        "apps": [report_as_json(each) for each in run.reports],
        "unchecked": [_app(each.app) | {"reason": each.reason} for each in run.unchecked],
        "passedOver": [_app(app) | {"reason": each.reason} for each in run.passed_over for app in each.apps],
        "gaps": run.gaps,
        "notes": run.notes,
    }


def report_as_json(report: CheckReport) -> Json:
    return _app(report.app) | {
        "cluster": report.cluster,
        "namespace": report.namespace,
        "outlook": report.outlook,
        "reason": report.reason,
        "revisions": report.revisions,
        "base": report.base,
        "findings": [_finding(each) for each in report.findings],
        "existing": [_finding(each) for each in report.existing],
        "changes": [
            {"object": str(each.ref), "namespace": each.ref.namespace, "action": each.action} for each in report.changes
        ],
        "notChecked": report.not_checked,
        "checkedAt": report.taken_at.isoformat(timespec="seconds"),
        "link": report.link,
    }


def _app(app: AppId) -> Json:
    return {"app": app.name, "appNamespace": app.namespace, "instance": app.instance}


def _finding(finding: CheckFinding) -> Json:
    return {"outlook": finding.outlook, "doubt": finding.doubt} | cause_as_json(finding.cause)
