"""From a request for a check to its run, for those who can wait: the command line and agents."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

from diagnostics.checks.common.revisions import valid_revision
from diagnostics.deadline import Deadline
from diagnostics.errors import InputError
from diagnostics.model.check import CheckQuery, CheckRequest, CheckRun
from diagnostics.sources.affected_apps.selection import select_apps
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.instance import Instance
from diagnostics.sources.live import LiveInstance
from diagnostics.sources.multi_instance import members_of
from diagnostics.text.git_addresses import without_credentials
from diagnostics.text.words import code
from handlers.apps.finder import Finder
from handlers.checking.runner import CheckRunner

CHECK_SECONDS = 30.0
"""For each app. A read that is cut short fails a pipeline, which would rather have waited."""


def valid_request(request: CheckRequest) -> CheckRequest:
    """Raises InputError. Gives it without the credentials that its repository's address may hold."""
    valid_revision(request.revision)
    if not (request.app or request.repository.strip()):
        raise InputError("Give an app, or a repository.", "For example: `argo-why check --repo URL --revision REV`.")
    if request.base and request.app:
        raise InputError("A base branch only chooses among a repository's apps.", "Leave out the app, or the base.")
    if request.base:
        valid_revision(request.base)
    return request.but(repository=without_credentials(request.repository))


def run_check(
    instance: Instance,
    clones: Repositories | None,
    request: CheckRequest,
    configured_deadline: timedelta = timedelta(),
    progress: Callable[[str], None] = lambda _: None,
) -> CheckRun:
    request, deadline = (
        valid_request(request),
        partial(Deadline, max(CHECK_SECONDS, configured_deadline.total_seconds())),
    )
    runner = CheckRunner(instance, deadline, progress)
    if not request.app:
        return runner.check_selection(select_apps(instance, clones, request.repository, request.revision, request.base))
    with ThreadPoolExecutor(thread_name_prefix="web-address") as pool:
        # For the report's link, which would otherwise cost a round trip of its own.
        for member in members_of(instance):
            if isinstance(member, LiveInstance):
                pool.submit(member.web_address, deadline())
        app = Finder(instance).find(request.app, deadline())
    progress(f"Checking {code(app.id.label, 80)}")
    return runner.check_app(app, CheckQuery(revision=request.revision, repository=request.repository))
