"""A commit and a line as an answer may show them: redacted, and with their links."""

from diagnostics.model.git import FieldOrigin, GitCommit, HostKind
from diagnostics.origins.model import Setting
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.log_entries import LogEntry
from diagnostics.sources.git.objects.commit_files import CommitFiles
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.text.words import printable
from diagnostics.views.commit import commit_link, file_link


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


def _host_kind(app: TracedApp, repository: str) -> HostKind:
    host = app.tracer.repositories.host_of(repository)
    return host.prefix.kind if host else HostKind.PLAIN
