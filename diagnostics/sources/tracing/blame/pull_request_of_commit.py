"""The read that asks the Git host which pull request brought a commit."""

from diagnostics.deadline import Deadline
from diagnostics.model.base import Json
from diagnostics.model.snapshot import Read
from diagnostics.sources.git_hosts.clients import host_api
from diagnostics.sources.tracing.common.traced_app import TracedApp

PULL_REQUEST_SECONDS = 5.0


def read_pull_request(app: TracedApp, read: Read) -> Json | None:
    """Of the repository under `matching`: the one that brought the first commit of `after` that has one."""
    host = app.tracer.repositories.host_of(read.matching)
    if not host or not (api := host_api(host, read.matching)):
        return None
    limit = Deadline(round(min(PULL_REQUEST_SECONDS, app.deadline.remaining), 1))
    found = next(filter(None, (api.pull_request_of(commit, limit) for commit in read.after)), None)
    return found.model_dump(mode="json") if found else None
