"""Finds the ids of people by e-mail address, and of user groups by handle.

A person has no handle here. Slack's display names are not unique, and anyone can change theirs.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from http.client import HTTPException

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from bot.slack.client import SLACK_FAILURES, error_code
from diagnostics.model.doc import Doc
from diagnostics.text.words import code, nearest

MOST_LOOKED_UP_SINGLY = 20
"""Slack allows 50 look-ups a minute, or 20 pages of up to 1,000 people."""
_NOT_A_COLLEAGUE = ("deleted", "is_bot", "is_app_user", "is_stranger", "is_restricted", "is_ultra_restricted")
_FAILURES = (*SLACK_FAILURES, HTTPException)


@dataclass(frozen=True)
class Unresolved:
    """Why a name stands for nobody."""

    reason: str
    remedy: str
    is_an_outage: bool = False
    """Slack said nothing about the name."""
    is_a_free_handle: bool = False


Resolved = dict[str, str | Unresolved]
_NO_ACCOUNT = Unresolved("Slack has no account with that address.", "Use the one in their Slack profile.")
_NO_COLLEAGUE = Unresolved(
    "The account is a guest's, a bot's, deactivated, unconfirmed or another organization's.",
    "Name only full members by e-mail.",
)


def is_colleague(user: Doc, workspace: str, organization: str) -> bool:
    """An active, full member of the bot's workspace or of its Enterprise Grid organization."""
    is_ours = user.text("team_id") == workspace or "" != user.text("enterprise_user.enterprise_id") == organization
    return is_ours and not any(map(user.flag, _NOT_A_COLLEAGUE))


class PeopleFinder:
    """Looks up the config's names, with as few calls as their number allows."""

    def __init__(self, client: WebClient, identity: Doc) -> None:
        """`identity` is the answer of auth.test."""
        self._client = client
        self._home = identity.text("team_id"), identity.text("enterprise_id")

    def find(self, names: Collection[str]) -> Iterator[Resolved]:
        """Gives each name once, as Slack's answers arrive. It raises none of Slack's failures."""
        handles = {name for name in names if name.startswith("@")}
        for left, search, scopes in (
            (set(handles), self._groups, "the scope `usergroups:read`"),
            (set(names) - handles, self._people, "the scopes `users:read` and `users:read.email`"),
        ):
            try:
                for found in search(frozenset(left)) if left else ():
                    left -= found.keys()
                    yield found
            except _FAILURES as error:
                yield dict.fromkeys(left, _failure(error_code(error), scopes))

    def _groups(self, handles: frozenset[str]) -> Iterator[Resolved]:
        groups = Doc(self._client.usergroups_list().data).each("usergroups")
        ids = {
            f"@{group.text('handle').lower()}": group.text("id")
            for group in groups
            if not group.number("date_delete") and not group.flag("is_external")
        }
        yield {handle: ids.get(handle) or _no_group(handle, ids) for handle in handles}

    def _people(self, addresses: frozenset[str]) -> Iterator[Resolved]:
        left = set(addresses)
        for page in self._pages() if len(left) > MOST_LOOKED_UP_SINGLY else ():
            users = {user.text("profile.email").lower(): user for user in page}
            yield {address: self._id_of(users[address]) for address in left & users.keys()}
            left -= users.keys()
            if not left:
                return
        # Also for what the list lacks, since that holds only one workspace of an organization.
        for address in sorted(left):
            yield {address: self._look_up(address)}

    def _pages(self) -> Iterator[list[Doc]]:
        cursor = None
        while cursor != "":
            # The SDK's own paging bypasses `api_call`, which follows the token and counts the calls.
            page = Doc(self._client.users_list(limit=1000, cursor=cursor).data)
            yield page.each("members")
            cursor = page.text("response_metadata.next_cursor")

    def _look_up(self, address: str) -> str | Unresolved:
        try:
            return self._id_of(Doc(self._client.users_lookupByEmail(email=address).get("user")))
        except SlackApiError as error:
            if error_code(error) == "users_not_found":
                return _NO_ACCOUNT
            raise

    def _id_of(self, user: Doc) -> str | Unresolved:
        is_proven = user.get("is_email_confirmed") is not False
        return user.text("id") if is_proven and is_colleague(user, *self._home) else _NO_COLLEAGUE


def _no_group(handle: str, known: Collection[str]) -> Unresolved:
    return Unresolved(
        "No user group has that handle.",
        "".join(f"Did you mean {code(near)}? " for near in nearest(handle, known)[:1])
        + "Name a person by e-mail address or id, since anyone can take a display name.",
        is_a_free_handle=True,
    )


def _failure(why: str, scopes: str) -> Unresolved:
    if why == "missing_scope":
        return Unresolved(f"I lack {scopes}.", "Add what is missing, and reinstall the Slack app. Or use ids.")
    return Unresolved(f"Slack answered {code(why)} to the look-up.", "", is_an_outage=True)


def names_by_fault(faults: dict[str, Unresolved]) -> dict[Unresolved, list[str]]:
    """So that a missing scope is said once, and not for each of a thousand addresses."""
    names: dict[Unresolved, list[str]] = {}
    for name, fault in sorted(faults.items()):
        names.setdefault(fault, []).append(name)
    return names
