"""A guilty commit and its line, redacted, as a read returns them."""

from typing import Any

from diagnostics.model.base import Json
from diagnostics.origins.blame.diffs import CommitDiff
from diagnostics.origins.blame.places import GuiltyLine
from diagnostics.sources.tracing.blame.search.render_search import Blame
from diagnostics.sources.tracing.common.redacted import (
    origin_of,
    shown_commit,
)
from diagnostics.sources.tracing.common.traced_app import TracedApp

_MOST_LEARNED = 200


def shown_blame(app: TracedApp, blame: Blame, line: GuiltyLine | None) -> Json:
    guilt = blame.guilt
    _learn_secrets(app, guilt.diff)
    commit = shown_commit(app, blame.move.clone, guilt.entry).but(merge=guilt.merge)
    origin = line and origin_of(app, line.setting, confirmed=guilt.confirmed and line.is_only)
    return {
        "commit": commit.model_dump(mode="json"),
        "confirmed": guilt.confirmed,
        "origin": origin and origin.model_dump(mode="json"),
    }


def _learn_secrets(app: TracedApp, diff: CommitDiff) -> None:
    """A subject may quote a value that its commit sets. Argo CD masks a Secret's values, so no render has shown it."""
    for edit in diff.edits[:_MOST_LEARNED]:
        name, is_assignment, value = edit.value.partition("=")
        setting: Any = {name: value} if is_assignment and name.isidentifier() else edit.value
        for step in reversed(edit.steps):
            setting = {step: setting}
        if edit.steps[:1] == ("stringData",):
            app.tracer.redactor.learn(setting, "Secret")
        else:
            app.tracer.redactor.learn({"helm": {"valuesObject": setting}}, "Application")
