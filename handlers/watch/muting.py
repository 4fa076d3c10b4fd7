"""The use cases of `mute` and `unmute`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from diagnostics.deadline import Deadline
from diagnostics.errors import InputError
from diagnostics.identity import AppId
from diagnostics.instance import Instance
from diagnostics.reports.status import AppSummary
from diagnostics.words import code, code_list, nearest, span
from handlers.access import Grant
from handlers.app_names import read_name
from handlers.questions import Question
from handlers.watch.mutes import LONGEST, Mute, Mutes, Reach

_UNLESS_SAID = timedelta(hours=1)


@dataclass(frozen=True, kw_only=True)
class MuteReport:
    added: Mute | None = None
    apps: tuple[AppId, ...] = ()
    """Those that the added one covers now."""
    removed: tuple[Mute, ...] = ()
    standing: tuple[Mute, ...] = ()


@dataclass(frozen=True)
class Muting:
    instance: Instance
    mutes: Mutes
    clock: Callable[[], datetime]

    def listing(self, grant: Grant) -> MuteReport:
        return MuteReport(standing=tuple(self._own(grant)))

    def mute(self, question: Question, user: str, grant: Grant, deadline: Deadline) -> tuple[MuteReport, bool]:
        """Also says whether the channel may hear of it."""
        length, now = question.duration or _UNLESS_SAID, self.clock()
        if length > LONGEST:
            raise InputError(f"A mute lasts {span(LONGEST)} at most.", "Give a shorter time, such as `8h` or `7d`.")
        known = [app for app in self.instance.summaries(deadline) if app.project in grant.to_asker]
        # In a team's channel, a glob or a cluster means that team's apps.
        for projects in filter(lambda each: each.patterns, (grant.to_channel, grant.to_asker)):
            for reach, name in _meanings(question.subject, known):
                mute = Mute(reach=reach, name=name, projects=projects.patterns, by=user, until=now + length)
                if apps := [app for app in known if mute.covers(app)]:
                    if reach in (Reach.APP, Reach.PROJECT):
                        mute = mute.but(projects=(apps[0].project,))
                    self.mutes.add(mute, now)
                    return MuteReport(added=mute, apps=tuple(app.app for app in apps)), projects is grant.to_channel
        near = nearest(
            question.subject[:253], (n for app in known for n in (app.app.name, app.project, app.cluster)), 3
        )
        raise InputError(
            f"I find no app, project or cluster that {code(question.subject, 80)} fits, so nothing was muted.",
            f"The nearest I know: {code_list(near)}." if near else "",
        )

    def unmute(self, question: Question, grant: Grant) -> tuple[MuteReport, bool]:
        """It needs no Argo CD, and works for an app that is gone."""
        own = self._own(grant)
        reach, name = _with_reach(question.subject)
        wanted = read_name(name)
        app = "/".join(filter(None, (wanted.namespace, wanted.name)))
        named = [
            mute
            for mute in own
            if reach in (None, mute.reach)
            and (mute.name == name or (mute.reach is Reach.APP and app in (mute.name, mute.name.partition("/")[2])))
        ]
        if not named:
            standing = code_list((mute.name for mute in own), 10)
            raise InputError(
                f"No mute of yours is named {code(question.subject, 80)}.", f"These stand: {standing}." if own else ""
            )
        for mute in named:
            self.mutes.remove(mute)
        return MuteReport(removed=tuple(named)), all(mute.belongs_to(grant.to_channel) for mute in named)

    def _own(self, grant: Grant) -> list[Mute]:
        return [mute for mute in self.mutes.active(self.clock()) if mute.belongs_to(grant.to_asker)]


def _with_reach(subject: str) -> tuple[Reach | None, str]:
    word, _, name = subject.lower().partition(":")
    return (Reach(word), name) if word in (Reach.PROJECT, Reach.CLUSTER) and name else (None, subject.lower())


def _meanings(subject: str, known: list[AppSummary]) -> list[tuple[Reach, str]]:
    """The narrowest first."""
    reach, name = _with_reach(subject)
    if reach or "*" in name:
        return [(reach or Reach.GLOB, name)]
    wanted = read_name(name)
    apps = [
        each.app.qualified
        for each in known
        if each.app.name == wanted.name and (wanted.namespace in ("", each.app.namespace) or wanted.names_its_kind)
    ]
    if len(apps) > 1:
        raise InputError(f"{code(wanted.name, 80)} fits {code_list(apps)}.", "Name one of them in full.")
    return [*((Reach.APP, app) for app in apps), (Reach.PROJECT, name), (Reach.CLUSTER, name)]
