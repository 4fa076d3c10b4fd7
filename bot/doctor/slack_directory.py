"""Checks the channels and people that the config names."""

from collections.abc import Collection

from slack_sdk import WebClient

from bot.config.schema import Config
from bot.doctor.results import CheckResult, CheckResults, failed, failure, ok, unchecked, warning
from bot.slack.client import SLACK_FAILURES, error_code
from bot.slack.organization import is_shared_outside
from bot.slack.people import PeopleFinder, Unresolved, names_by_fault
from bot.slack.user_groups import UserGroups
from diagnostics.errors import InputError
from diagnostics.model.doc import Doc
from diagnostics.text.words import code, code_list, count, nearest
from handlers.access import is_group

_MOST_NAMES = 100


def check_channels(client: WebClient, config: Config, bot_name: str) -> CheckResults:
    invite = f"/invite @{bot_name}"
    names = [channel for channel in config.channels if channel.startswith("#")]
    listed: dict[str, Doc] = {}
    try:
        listed = _by_name(client) if names else {}
    except SLACK_FAILURES as error:
        yield _unanswered(code_list(names), error)
        names = []
    found = {name: listed.get(name.lower(), Doc()) for name in names}
    for channel in (channel for channel in config.channels if not channel.startswith("#")):
        try:
            found[channel] = Doc(client.conversations_info(channel=channel).get("channel"))
        except SLACK_FAILURES as error:
            if error_code(error) == "channel_not_found":
                found[channel] = Doc()
            else:
                yield _unanswered(f"the channel {code(channel)}", error)
    usable = []
    for channel, about in found.items():
        label = f"#{about.text('name')}" if about.text("name") else channel
        if not about:
            hint = "".join(f"Did you mean {code(near)}? " for near in nearest(channel, listed) if channel in names)
            yield failure(
                f"The channel {code(channel)} does not exist, or is private and I am not in it.",
                f"{hint}Correct the config, or type in that channel:",
                invite,
            )
        elif fault := _fault_of(code(label), about, invite):
            yield fault
        else:
            usable.append(label)
    if usable:
        yield ok(f"I am a member of {code_list(dict.fromkeys(usable))}.")
    if all(found.get(channel) for channel in config.channels):
        try:
            # What a name and an id have to do with each other shows only now.
            config.with_channel_ids({name: found[name].text("id") for name in names})
        except InputError as error:
            yield from failed(error)


def check_people(client: WebClient, config: Config) -> CheckResults:
    ids: dict[str, str] = {}
    yield from _names(client, config.people_by_name, ids)
    groups = UserGroups(client)
    named = {person: ids.get(person, person) for person in config.people}
    results = {name: _group(groups, group, name) for name, group in named.items() if is_group(group)}
    yield from (result for result in results.values() if result)
    if good := [group for group, result in results.items() if not result]:
        yield ok(f"{count(len(good), 'user group')} with members: {code_list(good)}.")
    if users := [person for person in config.people if person not in results and "@" not in person]:
        yield unchecked(
            f"the user {'id' if len(users) == 1 else 'ids'} {code_list(users)}",
            "I do not look ids up. Compare with Copy member ID in each profile.",
        )


def _names(client: WebClient, names: Collection[str], ids: dict[str, str]) -> CheckResults:
    """Fills `ids` with those of the e-mail addresses and handles that are found."""
    if not names:
        return
    try:
        finder = PeopleFinder(client, Doc(client.auth_test().data))
    except SLACK_FAILURES as error:
        yield _unanswered(code_list(sorted(names)), error)
        return
    answers = {name: answer for found in finder.find(names) for name, answer in found.items()}
    ids |= {name: answer for name, answer in answers.items() if isinstance(answer, str)}
    faults = {name: answer for name, answer in answers.items() if isinstance(answer, Unresolved)}
    for fault, lost in names_by_fault(faults).items():
        if fault.is_an_outage:
            yield unchecked(code_list(lost), fault.reason)
        else:
            yield failure(f"Nothing is granted to {code_list(lost, _MOST_NAMES)}. {fault.reason}", fault.remedy)
    if addresses := sorted(name for name in ids if not name.startswith("@")):
        yield ok(f"{count(len(addresses), 'full member')} found by e-mail: {code_list(addresses)}.")


def _by_name(client: WebClient) -> dict[str, Doc]:
    pages = client.conversations_list(types="public_channel,private_channel", limit=1000)
    return {f"#{each.text('name')}": each for page in pages for each in Doc(page.get("channels")).each()}


def _fault_of(label: str, channel: Doc, invite: str) -> CheckResult | None:
    if channel.flag("is_archived"):
        return failure(f"The channel {label} is archived.", "Unarchive it, or name another in the config.")
    if not channel.flag("is_member") and not channel.flag("is_im"):
        return failure(f"I am not in the channel {label}.", "Type there:", invite)
    if is_shared_outside(channel):
        return warning(
            f"The channel {label} is shared with another workspace, so it gets no automatic post, "
            "and only the asker sees an answer.",
            "Name a channel that is not shared.",
        )
    return None


def _group(groups: UserGroups, group: str, name: str) -> CheckResult | None:
    try:
        members = groups.members(group)
    except SLACK_FAILURES as error:
        if error_code(error) != "no_such_subteam":
            return _unanswered(f"the user group {code(name)}", error)
        return failure(
            f"The user group {code(name)} does not exist.", "Open the group in Slack, and use Copy group ID."
        )
    return None if members else warning(f"The user group {code(name)} has no members.", "Add some in Slack.")


def _unanswered(what: str, error: Exception) -> CheckResult:
    """What Slack will never tell the doctor, it will not tell the bot either."""
    why = error_code(error)
    if why != "missing_scope":
        return unchecked(what, f"Slack answered {code(why)}.")
    needed = Doc(getattr(getattr(error, "response", None), "data", None)).text("needed")
    return failure(f"I cannot look up {what}.", f"Add the scope {code(needed)}, and reinstall the app.")
