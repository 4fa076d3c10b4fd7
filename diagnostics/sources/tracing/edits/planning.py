"""The edit behind a pull request: its plan, its redacted preview, and the check of the commit that holds it."""

from dataclasses import replace
from typing import Any

from diagnostics.errors import NoEditError
from diagnostics.model.edits import EditPreview
from diagnostics.model.snapshot import Read, Topic
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.edits.application_settings import plan_settings_revert
from diagnostics.sources.tracing.edits.patches import plan_patch
from diagnostics.sources.tracing.edits.plans.changed_lines import files_with_unshown_text
from diagnostics.sources.tracing.edits.plans.line_wording import in_words
from diagnostics.sources.tracing.edits.plans.model import PlannedEdit
from diagnostics.sources.tracing.edits.reverts import plan_revert
from diagnostics.text.words import code_list, printable


def planned_edit(app: TracedApp, read: Read, at: str = "") -> PlannedEdit:
    """On the tracked branch's newest commit, or on `at`. Raises NoEditError with the reason why there is none."""
    if read.topic is Topic.PATCH:
        return plan_patch(app, read, at)
    planned = plan_settings_revert(app, read, at) if read.of_settings else plan_revert(app, read, at)
    planned = replace(planned, shown=[field.shown for field in read.asked])
    if not (files := files_with_unshown_text(planned.edit, planned.lines)):
        return planned
    where = f" in {code_list(files, 3)}" if len(planned.edit.texts) > 1 else ""
    warning = f"It brings back text{where} that I do not show. If that commit took out a secret, this puts it back."
    return replace(planned, warnings=(*planned.warnings, warning))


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
        return {"refused": redactor.text(printable(str(error)))}
    preview = EditPreview(
        repository=redactor.text(planned.base.clone.address),
        branch=planned.branch,
        files=tuple(redactor.text(printable(file)) for file in sorted(planned.edit.texts)),
        lines=tuple(in_words(planned.lines, redactor)),
        digest=planned.digest,
        of_settings=planned.of_settings,
        check=planned.check,
        warnings=tuple(redactor.text(printable(warning)) for warning in planned.warnings),
    )
    return {"preview": preview.model_dump(mode="json")}
