"""Finds the app that someone means, among those that they may see."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError, SourceError
from diagnostics.fleet.status import AppSummary
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId
from diagnostics.sources.instance import GuessingInstance, Instance, LinkedInstance, OpenApp
from diagnostics.sources.multi_instance import Survey, members_of, survey
from diagnostics.text.words import code, nearest, sentences
from handlers.apps.names import PastedName, is_link_to, read_name, split_instance
from handlers.apps.visibility import is_visible, only_visible, outage_remarks, visible_members
from handlers.teams import EVERYTHING, Projects

MOST_CHOICES = 5
log = logging.getLogger(__name__)


class WhichAppError(ArgoWhyError):
    """The name fits no app, or several."""

    def __init__(self, cause: str, remedy: str, choices: list[AppId]) -> None:
        super().__init__(cause, remedy)
        self.choices = choices[:MOST_CHOICES]


class UnknownAppError(WhichAppError):
    """The name fits no app. `known` are those that the asker may see, so that nobody need list them again."""

    def __init__(self, cause: str, remedy: str, choices: list[AppId], known: list[AppSummary]) -> None:
        super().__init__(cause, remedy, choices)
        self.known = known


class Finder:
    """Resolves a pasted name, link or workload to one app."""

    def __init__(
        self,
        instance: Instance,
        app_ids: Callable[[Deadline], list[AppId]] | None = None,
        *,
        ids_in: Callable[[Instance, Deadline], list[AppId]] | None = None,
    ) -> None:
        """The ids, of all Argo CDs or of one, may be a little out of date: they serve only to notice namesakes."""
        self._instance = instance
        self._ids_in = ids_in or (lambda member, deadline: (app_ids or member.app_ids)(deadline))

    def find(self, pasted: str, deadline: Deadline, visible: Projects = EVERYTHING) -> OpenApp:
        app, remarks = self.search(pasted, deadline, visible)
        for remark in remarks:
            log.warning("%s", remark)
        return app

    def search(
        self,
        pasted: str,
        deadline: Deadline,
        visible: Projects,
        *,
        exact: bool = False,
        to_channel: Projects | None = None,
    ) -> tuple[OpenApp, tuple[str, ...]]:
        """Also says where it could not look. With `exact`, a name without a prefix is the default Argo CD's.

        Of an app that `to_channel` has, it says no more than that channel may hear.
        """

        def with_remarks(app: OpenApp, *asked: Survey[Any]) -> tuple[OpenApp, tuple[str, ...]]:
            readers = to_channel if to_channel and is_visible(app, to_channel) else EVERYTHING
            return app, tuple(remark for each in asked for remark in outage_remarks(each, readers))

        members = visible_members(self._instance, visible)
        prefix, name = split_instance(pasted, [member.name for member in members])
        home = prefix or _linked(members, pasted) or (DEFAULT_INSTANCE if exact else "")
        members = [member for member in members_of(self._instance) if member.name == home] or members
        wanted = read_name(name)
        opened = survey(members, lambda member: self._namesakes(member, wanted, deadline), deadline)
        apps = [app for app in opened.found if is_visible(app, visible)]
        if len(apps) == 1:
            return with_remarks(apps[0], opened)
        if apps:
            raise _ambiguous(wanted, [app.id for app in apps], opened.remarks)
        members = [member for member in members if member.name not in opened.missed]
        listed = survey(members, lambda member: member.summaries(deadline), deadline)
        remarks = (*opened.remarks, *listed.remarks)
        if members and not listed.found and not remarks:
            raise ArgoWhyError(
                "Argo CD shows me no apps at all.",
                "If it has some, the token lacks the permission `applications, get, */*`.",
            )
        known = only_visible(listed.found, visible)
        meant = _meant(wanted, known)
        if len(meant) == 1 and (app := self._instance.open(meant[0], deadline)) and is_visible(app, visible):
            return with_remarks(app, opened, listed)
        raise _ambiguous(wanted, meant, remarks) if len(meant) > 1 else _unknown(wanted, prefix, known, remarks)

    def _namesakes(self, member: Instance, wanted: PastedName, deadline: Deadline) -> list[OpenApp]:
        if not wanted.could_be_an_app:
            return []
        if wanted.namespace:
            app = member.open(AppId(instance=member.name, namespace=wanted.namespace, name=wanted.name), deadline)
            return [app] if app else []
        guessed = _open_meanwhile(member, wanted.name, deadline)
        ids = [each for each in self._ids_in(member, deadline) if each.name == wanted.name]
        opened = guessed()
        opened |= {each: member.open(each, deadline) for each in ids if each not in opened}
        return [app for each in dict.fromkeys([*ids, *opened]) if (app := opened[each])]


def _open_meanwhile(member: Instance, name: str, deadline: Deadline) -> Callable[[], dict[AppId, OpenApp | None]]:
    """Starts to open the app that the name most likely means. Gives what waits for that."""
    if not isinstance(member, GuessingInstance):
        return dict
    likely, pool = member.likely_id(name), ThreadPoolExecutor(1, thread_name_prefix="guess")
    opening = pool.submit(member.open, likely, deadline)
    pool.shutdown(wait=False)

    def result() -> dict[AppId, OpenApp | None]:
        try:
            app = opening.result()
        except SourceError:
            # If the app is listed, it is opened again, and that reports the error.
            return {}
        return {app.id if app else likely: app}

    return result


def _linked(members: list[Instance], pasted: str) -> str:
    """The name of the one Argo CD to which this is a link."""
    linked = (member for member in members if isinstance(member, LinkedInstance))
    names = [member.name for member in linked if any(is_link_to(pasted, address) for address in member.addresses)]
    return names[0] if len(names) == 1 else ""


def _meant(wanted: PastedName, known: list[AppSummary]) -> list[AppId]:
    by_name = not wanted.namespace or wanted.names_its_kind
    by_workload = not wanted.namespace or wanted.names_a_workload
    named = [summary.app for summary in known if by_name and summary.app.name == wanted.name]
    return named or [summary.app for summary in known if by_workload and wanted.name in summary.workloads]


def _ambiguous(wanted: PastedName, apps: list[AppId], remarks: tuple[str, ...]) -> WhichAppError:
    more = f" Here are {MOST_CHOICES} of them." if len(apps) > MOST_CHOICES else ""
    cause = sentences(f"{code(wanted.name, 80)} fits {len(apps)} apps.", *remarks)
    return WhichAppError(cause, f"Which one do you mean?{more}", apps)


def _unknown(wanted: PastedName, instance: str, known: list[AppSummary], remarks: tuple[str, ...]) -> WhichAppError:
    names = [wanted.name, *nearest(wanted.name[:253], (summary.app.name for summary in known), MOST_CHOICES)]
    choices = [summary.app for name in names for summary in known if summary.app.name == name]
    # A pod's name begins with its workload's.
    choices += [s.app for s in known if any(wanted.name.startswith(f"{workload}-") for workload in s.workloads)]
    remedy = "Did you mean one of these?" if choices else "Check its name in Argo CD, and that you may see its project."
    asked = code("/".join(filter(None, (wanted.namespace, wanted.name))), 80)
    where = f" in Argo CD {code(instance)}" if instance else ""
    return UnknownAppError(
        sentences(f"I find no app named {asked}{where}.", *remarks), remedy, list(dict.fromkeys(choices)), known
    )
