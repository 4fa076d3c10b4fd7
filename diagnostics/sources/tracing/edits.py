"""The edit behind a pull request: its plan, its redacted preview, and the check of the commit that holds it."""

from dataclasses import replace
from typing import Any

from diagnostics.errors import NoEditError
from diagnostics.model.edits import EditPreview
from diagnostics.model.snapshot import Read, Topic
from diagnostics.sources.tracing.edit_lines import in_words
from diagnostics.sources.tracing.edit_plans import PlannedEdit
from diagnostics.sources.tracing.patch_edits import plan_patch
from diagnostics.sources.tracing.reverts import plan_revert
from diagnostics.sources.tracing.settings_edits import plan_settings_revert
from diagnostics.sources.tracing.traced_app import TracedApp

__all__ = ["PlannedEdit", "check_commit", "edit_preview", "planned_edit"]


def planned_edit(app: TracedApp, read: Read, at: str = "") -> PlannedEdit:
    """On the tracked branch's newest commit, or on `at`. Raises NoEditError with the reason why there is none."""
    if read.topic is Topic.PATCH:
        return plan_patch(app, read, at)
    planned = plan_settings_revert(app, read, at) if read.of_settings else plan_revert(app, read, at)
    return replace(planned, shown=[field.shown for field in read.asked])


def check_commit(planned: PlannedEdit, commit: str) -> None:
    """For a pushed commit that holds the edit. Raises NoEditError unless it does what it should, and nothing else."""
    planned.base.clone.fetch(commit)
    for check in planned.checks:
        check(commit)


def edit_preview(app: TracedApp, read: Read) -> Any:
    """Under `preview`, or else the reason under `refused`."""
    redactor = app.tracer.redactor
    try:
        planned = planned_edit(app, read)
    except NoEditError as error:
        return {"refused": redactor.text(str(error))}
    preview = EditPreview(
        repository=redactor.text(planned.base.clone.address),
        branch=planned.branch,
        files=tuple(map(redactor.text, sorted(planned.edit.texts))),
        lines=tuple(in_words(planned.lines, redactor)),
        digest=planned.digest,
        of_settings=planned.of_settings,
        check=planned.check,
        warnings=tuple(map(redactor.text, planned.warnings)),
    )
    return {"preview": preview.model_dump(mode="json")}
