"""Checks Git: the program, the cache, and each listed host with the repositories that apps use. It clones nothing."""

from collections import Counter, defaultdict
from collections.abc import Generator, Sequence
from contextlib import suppress

from bot.config.environment import Env
from bot.config.git_section import GitSection
from bot.config.git_settings import cache_bytes, cache_folder, listed_host
from bot.doctor.results import CheckResult, CheckResults, failure, guarded, ok, unchecked, warning
from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, SourceError
from diagnostics.model.git import HostKind
from diagnostics.sources.argocd.probes import ArgoProbe
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.commands.program import git_version
from diagnostics.sources.git.commands.remote import GitRemote
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.git_hosts.addresses import HOST_NAMES
from diagnostics.sources.git_hosts.api import WriteAccess
from diagnostics.sources.git_hosts.clients import host_api
from diagnostics.sources.git_hosts.failures import TokenRejectedError
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.quantities import size_in_words
from diagnostics.text.words import code, code_list, count

MOST_REPOSITORIES = 5
"""For each entry: those that the most apps use."""
READ_SECONDS = 10


def check_git(env: Env, entries: Sequence[GitSection], argo_cds: Sequence[ArgoProbe | None]) -> CheckResults:
    yield from guarded("", _program())
    yield from guarded("", _cache(env))
    used, complete = _used(argo_cds)
    if unlisted := [address for address in used if not _entry_of(address, entries)]:
        yield warning(
            f"Answers name no file and offer no pull request for apps from {code_list(unlisted)}.",
            "To change that, add an `https://` address that covers each to `git` in my config.",
        )
    if not complete:
        yield unchecked("which repositories the apps use", "That takes every Argo CD.")
    elif used and not unlisted:
        yield ok("Every app's Git repository is listed.")


def check_git_host(
    env: Env, entry: GitSection, entries: Sequence[GitSection], argo_cds: Sequence[ArgoProbe | None]
) -> CheckResults:
    host = listed_host(env, entry)
    if host.credentials and any(url.lower().startswith("http://") for url in (entry.url, entry.api_url)):
        yield warning(
            "It is reached without TLS, so the token travels in the clear.",
            "Unless the network encrypts it, use `https://`.",
        )
    used, complete = _used(argo_cds)
    own = [entry.prefix.address_of(address) for address in used if _entry_of(address, entries) is entry]
    addresses = list({repository_key(address): address for address in own}.values())
    if not addresses:
        if complete:
            yield warning("No app uses a repository under this address.", "Compare it with the apps' `repoURL`.")
        yield unchecked("the connection and any token", "That takes an app whose repository is here.")
        return
    readable: list[str] = []
    if not (yield from _reads(host, addresses[:MOST_REPOSITORIES], readable)):
        return
    if readable and entry.kind is not HostKind.PLAIN:
        yield from guarded("the right to open pull requests" if entry.pull_requests else "", _api(host, readable))
    if (rest := len(addresses) - MOST_REPOSITORIES) > 0:
        yield unchecked(f"{count(rest, 'more repository', 'more repositories')}, which fewer apps use")


def _program() -> CheckResults:
    yield ok(f"The `git` program is version {git_version()}.")


def _cache(env: Env) -> CheckResults:
    folder, size = cache_folder(env), cache_bytes(env)
    Repositories([], folder, size).check_cache()
    yield ok(f"I can keep clones in {code(folder)}, up to {size_in_words(size)}.")


def _reads(host: ListedHost, addresses: Sequence[str], readable: list[str]) -> Generator[CheckResult, None, bool]:
    """Fills `readable`. Gives False after a fault of the host or the token, which would repeat for each repository."""
    for address in addresses:
        try:
            GitRemote(host, address).run(None, ["ls-remote", "origin", "HEAD"], Deadline(READ_SECONDS), lambda: None)
        except SourceError as error:
            yield failure(error.cause, error.remedy or "Check that the host is up, and that I can reach it.")
            if isinstance(error, TokenRejectedError) or not isinstance(error, DeniedError):
                yield unchecked("the rest of this host")
                return False
        else:
            readable.append(address)
    if readable:
        yield ok(f"{'The token is accepted, and reads' if host.credentials else 'I can read'} {_names(readable)}.")
    return True


def _api(host: ListedHost, addresses: Sequence[str]) -> CheckResults:
    name = HOST_NAMES[host.prefix.kind]
    found: defaultdict[WriteAccess, list[str]] = defaultdict(list)
    for address in addresses:
        try:
            if api := host_api(host, address):
                found[api.write_access(Deadline(READ_SECONDS))].append(address)
        except AbsentError:
            yield failure(
                f"Git reads {_names([address])}, but the API does not know it.",
                f"Check that this host is {name}, and the entry's `api_url`.",
            )
        except DeniedError as error:
            yield failure(f"For {_names([address])}: {error.cause}", error.remedy)
    if found:
        yield ok(f"Its API is {name}'s.")
    for access, same in found.items() if host.prefix.pull_requests else ():
        if access.lacking:
            yield failure(f"I cannot open pull requests in {_names(same)}.", access.lacking)
        elif access.unknown:
            why = f"{name} does not tell. Make sure that the token has {access.unknown}."
            yield unchecked(f"the right to open pull requests in {_names(same)}", why)
        else:
            yield ok(f"I may push branches and open pull requests in {_names(same)}.")


def _used(argo_cds: Sequence[ArgoProbe | None]) -> tuple[list[str], bool]:
    """The apps' repositories, the most used first, and whether every Argo CD answered. Its own group says why not."""
    uses: Counter[str] = Counter()
    answered = 0
    for probe in filter(None, argo_cds):
        with suppress(SourceError):
            uses.update(address for app in probe.apps() for address in app.repositories)
            answered += 1
    return [address for address, _ in uses.most_common()], 0 < answered == len(argo_cds)


def _entry_of(address: str, entries: Sequence[GitSection]) -> GitSection | None:
    covering = (entry for entry in entries if entry.prefix.address_of(address))
    return max(covering, key=lambda entry: len(repository_key(entry.url)), default=None)


def _names(addresses: Sequence[str]) -> str:
    """Without the host, which is in the heading."""
    return code_list(address.split("/", 3)[3].removesuffix(".git").rstrip("/") for address in addresses)
