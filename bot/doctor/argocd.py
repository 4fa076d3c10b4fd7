"""Checks one Argo CD: the connection, its version, the apps that it shows and its watch stream."""

import re
from datetime import UTC, datetime, timedelta

from bot.config.schema import Config
from bot.doctor.argocd_rights import check_rights
from bot.doctor.argocd_token import SOON, check_account, check_expiry
from bot.doctor.results import CheckResult, CheckResults, Status, failure, guarded, ok, unchecked, warning
from diagnostics.errors import SourceError, TooSlowError
from diagnostics.sources.argocd.connection import ArgoConnection
from diagnostics.sources.argocd.probes import ArgoProbe, RawAnswer
from diagnostics.text.words import code, count

OLDEST_SUPPORTED, NEWEST_SUPPORTED = (3, 1), (3, 4)
STREAM_SECONDS = 5
_AROUND_THE_PROXY = "point {server} at Argo CD's own Service, such as `argocd-server.argocd.svc`"


def check_argo_cd(probe: ArgoProbe, config: Config | None, *, for_bot: bool = True) -> CheckResults:
    """A person's own login may well be an admin's and last a day, and the command line watches nothing."""
    connection = probe.connection
    expiry = list(check_expiry(connection, datetime.now(UTC), SOON if for_bot else timedelta()))
    rest = "the token's permissions" + (", the apps and the watch stream" if for_bot else " and the apps")
    try:
        user = probe.user()
    except SourceError as error:
        answer = None if isinstance(error, TooSlowError) else probe.raw_answer()
        yield (answer and _proxy_or_address_fault(answer, connection)) or failure(error.cause, error.remedy)
        yield from expiry
        yield unchecked(f"the version, {rest}")
        return
    yield _transport(connection, for_bot=for_bot)
    yield from guarded("the version", _version(probe))
    if not user:
        yield from [each for each in expiry if each.status is Status.FAILED] or [_refused(connection)]
        yield unchecked(rest)
        return
    if for_bot:
        yield from guarded("whether the token is an admin's", check_account(probe, user))
    else:
        yield ok(f"You are logged in as {code(user)}.")
    yield from expiry
    watches = for_bot and (config is None or config.watch.enabled)
    yield from guarded(
        f"the token's permissions{' and the watch stream' * for_bot}", _with_apps(probe, user, config, watches=watches)
    )


def _with_apps(probe: ArgoProbe, user: str, config: Config | None, *, watches: bool) -> CheckResults:
    if apps := probe.apps():
        yield ok(f"It shows {count(len(apps), 'app')} in {count(len({app.project for app in apps}), 'project')}.")
    else:
        yield warning("It shows no app.", "If it has any, the token's role does not cover their projects.")
    yield from guarded("the token's permissions", check_rights(probe, user, config))
    if watches:
        yield from _stream(probe)


def _proxy_or_address_fault(answer: RawAnswer, connection: ArgoConnection) -> CheckResult | None:
    server, url = connection.variable("SERVER"), code(connection.url)
    if answer.redirect.endswith("/api/v1/session/userinfo"):
        moved = answer.redirect.removesuffix("/api/v1/session/userinfo")
        return failure(f"{url} redirects to {code(moved)}.", "If that is your Argo CD, set:", f"{server}={moved}")
    if answer.is_argo_cd_page or answer.status == 404:
        return failure(
            f"Argo CD's API is not at {url}: " + ("that is a page of its UI." if answer.status < 300 else "HTTP 404."),
            f"Set {server} to the UI's address up to, and without, `/applications`.",
        )
    if answer.redirect:
        what = f"redirects to a login, {code(answer.redirect)}"
    elif answer.status in (401, 403, 407) or (answer.is_web_page and answer.status < 300):
        what = f"answers with a {'login page' if answer.is_web_page else 'refusal'} (HTTP {answer.status})"
    else:
        return None
    headers = connection.variable("HEADERS")
    credentials = f"renew {headers}, which the proxy did not take" if connection.headers else None
    return failure(
        f"An SSO proxy stands in front of Argo CD: {url} {what}. I cannot log in as a browser does.",
        f"Either {_AROUND_THE_PROXY.format(server=server)}; or let `/api/` pass the proxy; "
        f"or {credentials or f'put a service credential of the proxy in {headers}, as `Name: value`'}.",
    )


def _transport(connection: ArgoConnection, *, for_bot: bool) -> CheckResult:
    reached, ca_file = f"Reached {code(connection.url)}", connection.variable("CA_FILE")
    if connection.url.startswith("http://"):
        return warning(
            f"{reached} without TLS, so the token travels in the clear.",
            f"Unless the network encrypts it, use `https://` in {connection.variable('SERVER')}.",
        )
    if connection.insecure:
        # A saved login holds that flag itself, and a CA overrides it.
        flag = f", and take `--insecure` out of {connection.variable('OPTS')}" if for_bot else ""
        return warning(
            f"{reached}, but its certificate is not verified.", f"Set {ca_file} to the CA that signed it{flag}."
        )
    return ok(f"Reached {code(connection.url)}, with a verified certificate.")


def _version(probe: ArgoProbe) -> CheckResults:
    yield judge_version(probe.version())


def judge_version(version: str) -> CheckResult:
    if not (found := re.match(r"v?(\d{1,4})\.(\d{1,4})[\w.]*", version, re.ASCII)):
        return unchecked("the version", f"Argo CD gives it as {code(version, 40)}.")
    release, name = (int(found[1]), int(found[2])), f"Argo CD {found[0].lstrip('v')}"
    supported = "{}.{} to {}.{}".format(*OLDEST_SUPPORTED, *NEWEST_SUPPORTED)
    if release < OLDEST_SUPPORTED:
        return warning(
            f"{name} is older than the supported versions, {supported}.",
            "Upgrade it, or see docs/accuracy.md for what works with less.",
        )
    if release > NEWEST_SUPPORTED:
        return warning(f"{name} is newer than the supported versions, {supported}.", "Look for a newer argo-why.")
    return ok(f"{name} is supported.")


def _refused(connection: ArgoConnection) -> CheckResult:
    return failure(
        "Argo CD does not accept the token: it is mistyped, revoked, of a disabled account or of another Argo CD.",
        connection.renewal,
    )


def _stream(probe: ArgoProbe) -> CheckResults:
    around = _AROUND_THE_PROXY.format(server=probe.connection.variable("SERVER"))
    if not (apps := probe.apps()):
        yield unchecked("whether a proxy buffers the watch stream", "That takes an app to watch.")
        return
    try:
        if probe.stream_delivers(apps[0], STREAM_SECONDS):
            yield ok("The watch stream arrives unbuffered.")
            return
    except SourceError as error:
        yield failure(f"The watch stream fails. {error.cause}", f"Let `/api/v1/stream/` pass any proxy, or {around}.")
        return
    # Silence proves buffering only if the app is still there, and a plain answer about it is prompt.
    try:
        doubt = "" if probe.is_listed(apps[0], STREAM_SECONDS / 2) else "The app that I watched has just been deleted."
    except TooSlowError:
        doubt = "It was silent, but Argo CD's other answers are slow too."
    if doubt:
        yield unchecked("the watch stream", f"{doubt} Run this again.")
        return
    yield failure(
        f"A proxy buffers the watch stream: its first event did not come within {STREAM_SECONDS} s, "
        "though plain answers do. Automatic posts would be late.",
        f"Either {around}, or turn off response buffering and compression for `/api/v1/stream/`. For ingress-nginx:",
        'nginx.ingress.kubernetes.io/proxy-buffering: "off"',
    )
