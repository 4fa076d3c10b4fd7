"""Checks whose an Argo CD token is, and how long it lasts."""

import base64
import json
from datetime import UTC, datetime, timedelta

from bot.doctor.results import CheckResults, failure, ok, unchecked, warning
from diagnostics.sources.argocd.connection import ArgoConnection
from diagnostics.sources.argocd.probes import ArgoProbe
from diagnostics.text.words import code, span

SOON = timedelta(days=14)
_ADMIN_RIGHTS = {
    "change accounts": ("accounts", "update", "*"),
    "change clusters": ("clusters", "update", "*"),
    "change projects": ("projects", "update", "*"),
}


def check_account(probe: ArgoProbe, user: str) -> CheckResults:
    if excess := next((words for words, right in _ADMIN_RIGHTS.items() if probe.can(*right)), ""):
        yield warning(
            f"The token is that of {code(user)}, an admin: it may {excess}, which I never need.",
            "Give me an account with only a role of deploy/argocd-policy.csv, as in docs/install.md.",
        )
    else:
        yield ok(f"The token is that of {code(user)}, which is no admin.")


def check_expiry(connection: ArgoConnection, now: datetime, soon: timedelta = SOON) -> CheckResults:
    try:
        expiry = expiry_of(connection.current_token)
    except ValueError:
        yield unchecked("when the token expires", "It is not a JWT, which every token of Argo CD is.")
        return
    if expiry is None:
        yield ok("The token has no expiry date.")
    elif expiry <= now:
        yield failure(f"The token expired {span(now - expiry)} ago, on {_date(expiry)}.", connection.renewal)
    elif expiry - now < soon:
        yield warning(f"The token expires in {span(expiry - now)}, on {_date(expiry)}.", connection.renewal)
    else:
        yield ok(f"The token lasts until {_date(expiry)}.")


def expiry_of(token: str) -> datetime | None:
    """Raises ValueError for what is no JWT. The signature is Argo CD's to verify."""
    _, payload, _ = token.split(".")
    claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
    try:
        return None if claims.get("exp") is None else datetime.fromtimestamp(claims["exp"], UTC)
    except (AttributeError, TypeError, OverflowError, OSError) as error:
        raise ValueError("these are not the claims of a JWT") from error


def _date(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d at %H:%M} UTC"
