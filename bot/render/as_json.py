"""The output of `why --json` and `causes --json`. Its keys are public: add to them, never change them."""

import json

from bot.render.wording import advice, manual_entry
from diagnostics.analysis.catalogue import CauseKind
from diagnostics.errors import ArgoWhyError
from diagnostics.model.base import Json
from diagnostics.model.diagnosis import Cause, Change, Diagnosis, Fix, Patch, Verdict
from diagnostics.model.git import FieldOrigin
from diagnostics.rules import CAUSES


def diagnosis(found: Diagnosis) -> str:
    return json.dumps(diagnosis_as_json(found), indent=2)


def diagnosis_as_json(found: Diagnosis) -> Json:
    return {
        "app": found.app.name,
        "appNamespace": found.app.namespace,
        "instance": found.app.instance,
        "cluster": found.cluster,
        "namespace": found.namespace,
        "verdict": found.verdict,
        "verdictReason": found.verdict_reason,
        "state": found.state,
        "revision": next(iter(found.revisions), ""),
        "revisions": found.revisions,
        "images": found.images,
        "live": found.live,
        "checked": found.checked,
        "causes": [cause_as_json(cause) for cause in found.causes],
        "fixes": [_fix(fix) for fix in found.fixes],
        "withheld": [each.model_dump() for each in found.withheld],
        "unseen": found.unseen,
        "impact": found.impact,
        "lastDeploy": found.last_deploy,
        "notes": found.notes,
        "rollback": found.rollback,
        "checkedAt": found.taken_at.isoformat(timespec="seconds"),
        "link": found.link,
    }


def cause_as_json(cause: Cause) -> Json:
    return {
        "id": cause.id,
        "confidence": cause.confidence,
        "summary": cause.summary,
        "detail": cause.detail,
        "resource": str(cause.resource or ""),
        "affects": [str(workload) for workload in cause.workloads],
        "evidence": [f"{item.source}: {item.text}" for item in cause.evidence],
        "advice": advice(cause),
        "commands": cause.commands,
        "waitUntil": cause.wait_until and cause.wait_until.isoformat(timespec="seconds"),
        "childApp": cause.app and cause.app.qualified,
        "chain": [str(step) for step in cause.path],
        "change": _change(cause),
        "patches": [_patch(patch) for patch in cause.patches],
        "manual": manual_entry(cause),
        "reference": CAUSES[cause.id].reference if cause.id in CAUSES else "",
    }


def _patch(patch: Patch) -> Json:
    origin = patch.origin or FieldOrigin()
    place = {"repository": origin.repository, "file": origin.file, "line": origin.line or None, "fileLink": origin.link}
    return {"target": str(patch.target), "where": patch.where, "yaml": patch.to_paste, "purpose": patch.purpose} | place


def _change(cause: Cause) -> Json | None:
    if not (cause.change or cause.origin):
        return None
    change, origin = cause.change or Change(summary="", revision=""), cause.origin or FieldOrigin()
    commit = change.commit
    request = commit and commit.pull_request
    return change.model_dump(include={"summary", "ranges", "values"}) | {
        "revision": commit.revision if commit else change.revision,
        "link": commit.link if commit else change.link,
        "repository": origin.repository or (commit.repository if commit else ""),
        "file": origin.file,
        "line": origin.line or None,
        "key": origin.key,
        "fileLink": origin.link,
        "author": commit.author if commit else "",
        "confirmed": change.commit_confirmed if commit else origin.confirmed,
        "pullRequest": request and {"number": request.number, "link": request.link},
    }


def cause_kind(kind: CauseKind) -> Json:
    return {
        "id": kind.id,
        "family": kind.family,
        "stage": kind.stage,
        "meaning": kind.meaning,
        "inArgoCd": kind.in_argo_cd,
        "inKubectl": kind.in_kubectl,
        "reference": kind.reference,
        "traits": sorted(kind.traits),
        "outage": kind.outage is not None,
    }


def _fix(fix: Fix) -> Json:
    shown = fix.model_dump(include={"id", "risk", "summary", "changes", "warnings", "command"})
    return shown | {"objects": [str(ref) for ref in fix.objects]}


def problem(app: str, error: ArgoWhyError) -> str:
    """The fixed keys, so that a script needs no second way of reading."""
    body = {"app": app, "cluster": "", "namespace": "", "verdict": Verdict.UNKNOWN, "causes": [], "fixes": []}
    return json.dumps(body | {"unseen": [str(error)], "error": str(error)}, indent=2)
