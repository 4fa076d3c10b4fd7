"""The commit that broke an app's render, or emptied it, and the line at fault."""

import re
from collections.abc import Sequence

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.clues import ErrorClues
from diagnostics.origins.blame.lines import line_of
from diagnostics.origins.blame.search import FaultState
from diagnostics.origins.model import AppSources, Setting
from diagnostics.origins.tools import inputs_of
from diagnostics.rules.source.errors import SourceFault
from diagnostics.rules.source.render_errors import render_error
from diagnostics.sources.tracing.blame.search.render_search import Rendered, RenderSearch
from diagnostics.sources.tracing.blame.search.results import shown_blame
from diagnostics.sources.tracing.common.dry_source import as_authored
from diagnostics.sources.tracing.common.redacted import origin_of
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.text.words import is_commit

_PASSING = re.compile(r"\d+|/tmp/\S+")
"""What differs between two reports of one error: lines, and the repo server's folders."""


def read_breaking_commit(app: TracedApp, read: Read) -> Json:
    """`after` may name branches. Like `read_guilty_commit`, with their `revisions` and the error's `file`."""
    app = as_authored(app)
    before = read.before or ("",) * len(read.after)
    after = [_resolved(app, *each) for each in zip(app.app.sources, before, read.after, strict=False)]
    search = RenderSearch(app, read.before, after)
    sources, failure = search.deployed, search.render(after)
    if failure and not isinstance(failure, SourceFault):
        return {}
    error = failure.error if isinstance(failure, SourceFault) else ""
    named = named_line(sources, error)
    text = line_of(named.files.read(named.file).get(named.file, ""), named.line) if named and named.files else ""
    clues = ErrorClues(render_error(error).reason, named.file if named else "", text)
    found: Json = {"revisions": after, "file": app.tracer.redactor.text(render_error(error).file.rpartition("/")[2])}
    if read.before and (blame := search.find(clues, lambda rendered: _state(rendered, failure))):
        return found | shown_blame(app, blame, blame.places.of_error(clues, named))
    origin = origin_of(app, named, confirmed=False) if named else None
    return found | ({"origin": origin.model_dump(mode="json")} if origin else {})


def _resolved(app: TracedApp, source: Doc, before: str, target: str) -> str:
    """Argo CD does not say which commit a branch stood at when its render failed."""
    if is_commit(target) or not (clone := app.clone(source)):
        return target if is_commit(target) else before or target
    branch = clone.branch(target)
    return branch[1] if branch else before or target


def _state(rendered: Rendered, failure: Rendered) -> FaultState:
    """Another error may hide this one, so it clears no commit."""
    if not isinstance(rendered, SourceFault):
        return FaultState.PRESENT if not rendered and not failure else FaultState.ABSENT
    is_same = isinstance(failure, SourceFault) and _gist(rendered) == _gist(failure)
    return FaultState.PRESENT if is_same else FaultState.UNKNOWN


def _gist(fault: SourceFault) -> tuple[str, ...]:
    error = render_error(fault.error)
    return fault.id, _PASSING.sub("", error.file), _PASSING.sub("", error.reason)


def named_line(app: AppSources, output: str) -> Setting | None:
    """A tool names a file from its own folder, and Helm puts the chart's name in front."""
    error = render_error(output)
    if not error.file:
        return None
    inputs, wanted = inputs_of(app), error.file.split("/")
    fits = {
        (source.files.repository, path): (_shared_end(path.split("/"), wanted), source.files)
        for source in app.sources
        if source.files
        for path in source.files.paths()
        if f"/{path}".endswith(f"/{wanted[-1]}")
        if any(each.repository == source.files.repository and each.covers(path) for each in inputs)
    }
    longest = max((length for length, _ in fits.values()), default=0)
    best = [(path, files) for (_, path), (length, files) in fits.items() if length == longest]
    if len(best) != 1 or (longest < len(wanted) - 1 and not error.file.startswith(("/", ".."))):
        return None
    # That line is one of the template's output.
    line = int(error.line) if error.line and "YAML parse error on" not in output else 0
    return Setting("", best[0][1], best[0][0], line)


def _shared_end(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(reversed(one), reversed(other), strict=False))
    return next((index for index, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))
