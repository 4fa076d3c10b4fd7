"""A commit and a line as an answer may show them: redacted, and with their links."""

from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.model.base import Json
from diagnostics.model.git import FieldOrigin, GitCommit, HostKind
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.diffs import CommitDiff
from diagnostics.origins.blame.places import GuiltyLine
from diagnostics.origins.model import Setting
from diagnostics.sources.git.clone import Clone, CommitFiles, LogEntry
from diagnostics.sources.git_hosts.clients import host_api
from diagnostics.sources.tracing.edit_lines import printable
from diagnostics.sources.tracing.render_search import Blame
from diagnostics.sources.tracing.traced_app import TracedApp
from diagnostics.views.commit import commit_link, file_link

PULL_REQUEST_SECONDS = 5.0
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


def shown_commit(app: TracedApp, clone: Clone, entry: LogEntry) -> GitCommit:
    redactor = app.tracer.redactor
    return GitCommit(
        repository=clone.address,
        revision=entry.revision,
        subject=redactor.text(entry.subject, 300),
        # Some people's name in Git is their address.
        author=redactor.text(entry.author.partition("@")[0] or entry.author, 100),
        email=redactor.text(entry.email, 254),
        date=entry.date,
        link=commit_link(clone.address, entry.revision, _host_kind(app, clone.address)),
    )


def origin_of(app: TracedApp, setting: Setting, *, confirmed: bool = False) -> FieldOrigin:
    redactor, files = app.tracer.redactor, setting.files
    origin = FieldOrigin(key=redactor.text(printable(setting.key), 200), present=setting.present, confirmed=confirmed)
    if files is None or not setting.file:
        return origin
    file = files.real_path(setting.file) if isinstance(files, CommitFiles) and setting.line else setting.file
    path = redactor.text(printable(file), 500)
    link = file_link(files.repository, files.revision, file, setting.line, _host_kind(app, files.repository))
    return origin.but(
        repository=files.repository,
        revision=files.revision,
        file=path,
        line=setting.line,
        link=link if path == file else "",
    )


def read_pull_request(app: TracedApp, read: Read) -> Json | None:
    """Of the repository under `matching`: the one that brought the first commit of `after` that has one."""
    host = app.tracer.repositories.host_of(read.matching)
    if not host or not (api := host_api(host, read.matching)):
        return None
    limit = Deadline(round(min(PULL_REQUEST_SECONDS, app.deadline.remaining), 1))
    found = next(filter(None, (api.pull_request_of(commit, limit) for commit in read.after)), None)
    return found.model_dump(mode="json") if found else None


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


def _host_kind(app: TracedApp, repository: str) -> HostKind:
    host = app.tracer.repositories.host_of(repository)
    return host.prefix.kind if host else HostKind.PLAIN
