"""From the arguments of `check --comment` to its pull request, and to the name of its comment and status."""

import argparse
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bot.cli.comment_arguments import LONGEST_NAME, NOT_IN_A_NAME
from bot.cli.connection import Connection
from bot.config.argocd_login import server_name
from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, ArgoWhyError, InputError, OutOfReachError, SourceError
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.git_hosts.clients import comment_api
from diagnostics.sources.git_hosts.comment_api import CommentApi
from diagnostics.sources.git_hosts.pull_request_search import CommentTarget, find_target
from diagnostics.text.git_addresses import without_credentials
from diagnostics.text.words import code, code_list, listing
from diagnostics.views.application import Application
from handlers.apps.finder import Finder
from handlers.apps.names import read_name

HOST_SECONDS = 120
"""Long enough to sit out a secondary rate limit."""
_LIST_IT = "List the repository under `git` in the file that ARGO_WHY_CONFIG names, with `kind` and `token_variable`."


def status_name(arguments: argparse.Namespace, connection: Connection) -> str:
    """From the settings alone, so that a run that cannot reach Argo CD has the same one."""
    servers = sorted(server_name(each.client.connection.url).removesuffix(":443") for each in connection.members)
    app = arguments.app or ""
    parts = (*servers, read_name(app).name if "://" in app else app)
    name = arguments.comment_name or NOT_IN_A_NAME.sub("-", "/".join(filter(None, parts)).lower())
    if len(name) > LONGEST_NAME:
        name = f"{name[: LONGEST_NAME - 9]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return f"argo-why/check/{name}"


def comment_target(arguments: argparse.Namespace, connection: Connection) -> CommentTarget:
    """Raises InputError for what is set up wrongly, and SourceError for what a host refuses or lacks."""
    if not (listed := connection.clones):
        raise InputError("`--comment` needs a Git host, and my config lists none.", _LIST_IT)
    repository = without_credentials(arguments.repo)
    addresses = [repository] if repository else _repositories_of(arguments.app, connection)
    deadline = Deadline(HOST_SECONDS)
    failure: SourceError = OutOfReachError("Without the app, I do not know its repository.", "Add `--repo URL`.")
    for api in _apis(listed, addresses) if addresses else _single_repositories(listed):
        try:
            commit = api.commit(arguments.revision, deadline)
        except AbsentError as error:
            failure = error if addresses else failure
            continue
        target = find_target(api, commit, arguments.pull_request, deadline)
        return target if arguments.app else _of_one_base(target, arguments.base)
    raise failure


def _repositories_of(app: str, connection: Connection) -> list[str]:
    """None while it cannot be read. The check itself then says why."""
    try:
        found = Finder(connection.instance).find(app, connection.deadline())
    except ArgoWhyError:
        return []
    return list(dict.fromkeys(each.text("repoURL") for each in Application(found.application).authored_sources))


def _apis(listed: Repositories, addresses: list[str]) -> list[CommentApi]:
    """Raises InputError unless one of them takes comments."""
    apis = []
    failure = InputError(f"`--comment` needs {code_list(map(Redactor().text, addresses))} in my config.", _LIST_IT)
    for address in addresses:
        try:
            apis += [comment_api(host, address)] if (host := listed.host_of(address)) else []
        except OutOfReachError as error:
            failure = InputError(error.cause, error.remedy)
    if not apis:
        raise failure
    return apis


def _single_repositories(listed: Repositories) -> Iterator[CommentApi]:
    """The entries whose address could be that of one repository."""
    for host in listed.hosts:
        with suppress(OutOfReachError):
            yield comment_api(host, host.prefix.url)


def _of_one_base(target: CommentTarget, base: str) -> CommentTarget:
    """The apps of one branch say nothing of a pull request into another."""
    pulls = tuple(each for each in target.pulls if each.base_branch == base.removeprefix("refs/heads/")) or target.pulls
    if len({each.base_branch for each in pulls}) > 1:
        theirs = listing(f"{each.number} into {code(each.base_branch)}" for each in pulls)
        raise InputError(f"The revision is in pull requests {theirs}.", "Choose one with `--pull-request N`.")
    return replace(target, pulls=pulls)
