"""Adds, removes and lists mutes, within the projects that the asker may see."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from diagnostics.deadline import Deadline
from diagnostics.errors import InputError, SourceError
from diagnostics.fleet.status import AppSummary
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId, told_apart
from diagnostics.sources.instance import Instance
from diagnostics.sources.multi_instance import members_of
from diagnostics.text.words import code, code_list, nearest, sentences, span
from handlers.access import Grant
from handlers.alerting.mutes import LONGEST, Mute, MuteRepository, MuteScope
from handlers.alerting.private_mutes import PrivateMutes
from handlers.apps.names import read_name, split_instance
from handlers.apps.visibility import outage_remarks, visible_apps
from handlers.commands.question import Question
from handlers.teams import Projects

_DEFAULT_DURATION = timedelta(hours=1)
_LIST_APPS_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class OverlappingMute:
    """A mute that still covers apps which someone meant to unmute."""

    mute: Mute | None
    """None for one that the reader may not see."""
    until: datetime
    apps: tuple[AppId, ...]
    """Empty when Argo CD could not say whether it covers any."""


@dataclass(frozen=True, kw_only=True)
class MuteReport:
    """The result of `mute` or `unmute`, or the list of active mutes."""

    added: Mute | None = None
    apps: tuple[AppId, ...] = ()
    """Those that the added one covers now, or that no mute covers since the removal."""
    removed: tuple[Mute, ...] = ()
    standing: tuple[Mute, ...] = ()
    unseen: tuple[str, ...] = ()
    covers: tuple[OverlappingMute, ...] = ()
    told: dict[str, bool] = field(default_factory=dict)
    """The channels that were to hear of a mute that was added in private, and whether each has."""


@dataclass(frozen=True)
class MuteService:
    """The operations behind `mute` and `unmute`."""

    instance: Instance
    mutes: MuteRepository
    clock: Callable[[], datetime]
    private_mutes: PrivateMutes | None = None

    def listing(self, grant: Grant) -> MuteReport:
        return MuteReport(standing=tuple(self._own(grant)))

    def mute(
        self, question: Question, user: str, grant: Grant, deadline: Deadline, *, is_direct: bool = False
    ) -> tuple[MuteReport, bool]:
        """Adds a mute. Also returns whether the channel may see the report."""
        length, now = question.duration or _DEFAULT_DURATION, self.clock()
        if length > LONGEST:
            raise InputError(f"A mute lasts {span(LONGEST)} at most.", "Give a shorter time, such as `8h` or `7d`.")
        listed = visible_apps(self.instance, grant.to_asker, deadline)
        known = listed.found
        # In a team's channel, a glob or a cluster means that team's apps.
        for projects in filter(lambda each: not each.is_empty, (grant.to_channel, grant.to_asker)):
            for scope, name in _meanings(question.subject, known):
                mute = Mute(reach=scope, name=name, projects=(), by=user, until=now + length).limited_to(projects)
                if apps := [app for app in known if mute.covers(app)]:
                    if scope in (MuteScope.APP, MuteScope.PROJECT):
                        mute = mute.limited_to(projects.within(self._projects_of(apps, projects)))
                    self.mutes.add(mute, now)
                    for_channel = projects is grant.to_channel
                    is_private = is_direct or not for_channel
                    told = self.private_mutes.tell(mute, apps) if self.private_mutes and is_private else {}
                    muted, unseen = tuple(app.app for app in apps), outage_remarks(listed, projects)
                    return MuteReport(added=mute, apps=muted, unseen=unseen, told=told), for_channel
        near = nearest(
            question.subject[:253], (n for app in known for n in (app.app.name, app.project, app.cluster)), 3
        )
        raise InputError(
            f"I find no app, project or cluster that {code(question.subject, 80)} fits, so nothing was muted.",
            sentences(*listed.remarks, f"The nearest I know: {code_list(near)}." if near else ""),
        )

    def unmute(self, question: Question, grant: Grant) -> tuple[MuteReport, bool]:
        """Removes a mute, even without Argo CD or the app. Also returns whether the channel may see the report."""
        own = self._own(grant)
        scope, name = _split_scope(question.subject)
        named = [
            mute
            for mute in own
            if scope in (None, mute.reach)
            and (mute.name == name or (mute.reach is MuteScope.APP and _is_named(_app_at(mute.name), name)))
        ]
        # An address in full is not also that of a namesake in another Argo CD.
        named = [mute for mute in named if "/" in name and mute.name == name] or named
        for mute in named:
            self.mutes.remove(mute)
        others = [mute for mute in self.mutes.active(self.clock()) if not named or any(map(mute.may_overlap, named))]
        known, is_whole = self._known(grant) if others else ([], True)
        if named:
            apps = [app for app in known if any(mute.covers(app) for mute in named)]
            for_channel = all(mute.belongs_to(grant.to_channel) for mute in named)
        else:
            apps = [app for app in known if not scope and _is_named(app.app, name)]
            for_channel = all(map(grant.to_channel.shows, apps))
        reader = grant.to_channel if for_channel else grant.to_asker
        covers = _covers(others, apps, reader, sure=is_whole or not named)
        if not named and not covers:
            active = code_list((mute.name for mute in own), 10)
            raise InputError(
                f"No mute of yours is named {code(question.subject, 80)}.", f"These stand: {active}." if own else ""
            )
        freed = tuple(app.app for app in apps if not any(mute.covers(app) for mute in others))
        return MuteReport(removed=tuple(named), apps=freed, covers=covers), for_channel

    def _known(self, grant: Grant) -> tuple[list[AppSummary], bool]:
        """The asker's apps, and whether those are all."""
        try:
            listed = visible_apps(self.instance, grant.to_asker, Deadline(_LIST_APPS_SECONDS))
        except SourceError:
            return [], False
        return listed.found, not listed.missed

    def _projects_of(self, apps: list[AppSummary], granted: Projects) -> tuple[str, ...]:
        if len(members_of(self.instance)) == 1 and apps[0].project in granted:
            return (apps[0].project,)
        return tuple(sorted({app.app.scoped(app.project) for app in apps}))

    def _own(self, grant: Grant) -> list[Mute]:
        return [mute for mute in self.mutes.active(self.clock()) if mute.belongs_to(grant.to_asker)]


def _covers(mutes: list[Mute], apps: list[AppSummary], reader: Projects, *, sure: bool) -> tuple[OverlappingMute, ...]:
    """Unless it is `sure` that these are all the apps, a mute that covers none of them is listed as well."""
    covers = (
        OverlappingMute(
            mute=mute if mute.belongs_to(reader) else None,
            until=mute.until,
            apps=tuple(app.app for app in apps if mute.covers(app)),
        )
        for mute in mutes
    )
    return tuple(cover for cover in covers if cover.apps or not sure)


def _split_scope(subject: str) -> tuple[MuteScope | None, str]:
    word, _, name = subject.lower().partition(":")
    return (
        (MuteScope(word), name) if word in (MuteScope.PROJECT, MuteScope.CLUSTER) and name else (None, subject.lower())
    )


def _meanings(subject: str, known: list[AppSummary]) -> list[tuple[MuteScope, str]]:
    """What `subject` may name, the narrowest first."""
    scope, name = _split_scope(subject)
    if scope or "*" in name:
        return [(scope or MuteScope.GLOB, name)]
    apps = [each.app for each in known if _is_named(each.app, name)]
    if len(apps) > 1:
        raise InputError(f"{code(apps[0].name, 80)} fits {code_list(told_apart(apps))}.", "Name one of them in full.")
    return [*((MuteScope.APP, app.address) for app in apps), (MuteScope.PROJECT, name), (MuteScope.CLUSTER, name)]


def _is_named(app: AppId, pasted: str) -> bool:
    wanted = read_name(split_instance(pasted, [app.instance])[1])
    return app.name == wanted.name and (wanted.namespace in ("", app.namespace) or wanted.names_its_kind)


def _app_at(address: str) -> AppId:
    instance, _, qualified = address.rpartition(":")
    namespace, _, name = qualified.rpartition("/")
    return AppId(instance=instance or DEFAULT_INSTANCE, namespace=namespace, name=name)
