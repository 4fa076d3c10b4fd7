"""Whether the revision that a source stands at includes the awaited one: by Git, or else by what Argo CD can prove."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Outcome, Read, Topic
from diagnostics.text.words import code, is_abbreviated_commit, is_commit, short
from diagnostics.views.facts import Facts
from diagnostics.views.git import listed
from diagnostics.views.push import PUSH, push_of
from diagnostics.views.revisions import revisions_of
from diagnostics.waiting.model import LOOK_AT_ONCE, Arrival, Goal, Relation
from diagnostics.waiting.sources import (
    RenderMatch,
    Track,
    authored_revisions,
    is_same_revision,
    render_match,
    targets_of,
    tracks_of,
)

_MOST_EARLIER_DEPLOYS = 3
_LIST_THE_REPOSITORY = "List the repository under `git` in the config, and I can follow its history."
_HIDDEN_VALUES = "Without Git I could not compare the values of Secrets, or those that a chart makes up."


@dataclass(frozen=True)
class Inclusion:
    """The question for one track, when the app stands at the revisions `synced`."""

    facts: Facts
    goal: Goal
    track: Track
    synced: list[str]

    def judge(self) -> Arrival:
        if self.is_exact:
            return Arrival(match=Relation.EXACT)
        if not self.track.is_git:
            return self._by_version()
        return self.by_git() or self._by_argo_cd()

    @property
    def is_exact(self) -> bool:
        return is_same_revision(self.goal.revision, self._at)

    def by_git(self) -> Arrival | None:
        """None where Git cannot be read."""
        if (git := self._ancestry) is None:
            # While Git is still being read, Argo CD is spared the renders that would stand in for it.
            return self.pending() if self._ancestry_read in self.facts.wanted else None
        goal, commit, branch = self.goal, git.text("commit"), git.text("branch")
        # Git finds an abbreviated commit only on the tracked branch, and Argo CD on any.
        if not commit and not (is_abbreviated_commit(goal.revision) and self._against(goal.revision).is_known):
            return Arrival(match=Relation.NOT_FOUND)
        if commit and commit == self._at:
            return Arrival(match=Relation.EXACT)
        if branch and not git.flag("onBranch") and not git.flag("included"):
            return Arrival(
                match=Relation.OFF_BRANCH,
                reason=f"{goal.subject} is not on the branch {code(branch)}, which the app follows.",
                advice="Merge it, or wait for the commit that its merge made. A force-push may also have removed it.",
            )
        if not git.flag("included"):
            match = self._against(commit or goal.revision)
            if match.is_same or (match.looks_same and git.flag("untouched")):
                return self._unchanged()
            return self._broken(match) or self.pending()
        # A force-push or a new pin may be about to take the app back to the awaited commit.
        was_pinned = not branch and not goal.moved and self._deploy_of(commit) is not None
        if was_pinned or (branch and not git.flag("comparedOnBranch")):
            return self.pending()
        later = Arrival(match=Relation.LATER, reason=f"The later commit {self._label} includes it.")
        return self._unless_undone(later, git.text("parent"), commit)

    def pending(self) -> Arrival:
        at = f" It is at {self._label}." if self._at else ""
        pinned = self.track.is_pinned or (self._ancestry is not None and not self._ancestry["branch"])
        advice = "" if self.goal.looked else LOOK_AT_ONCE
        if pinned:
            advice = f"The Application's `targetRevision` is {code(short(self.track.target))}: check what changes it."
        elif self.goal.looked and self._ancestry is None:
            advice = f"Check that it was pushed to {code(self.track.target)}, which the app follows."
        reason = f"Argo CD has not picked up {self.goal.label} yet.{at}"
        return Arrival(match=Relation.PENDING, reason=reason, advice=advice, awaits_settings=pinned)

    def _by_version(self) -> Arrival:
        """No version of a chart is known to include another."""
        wanted = self.goal.revision
        if is_commit(wanted) or (is_abbreviated_commit(wanted) and not wanted.isdecimal()):
            return Arrival(match=Relation.NOT_FOUND)
        return (
            Arrival(match=Relation.EXACT) if wanted.removeprefix("v") == self._at.removeprefix("v") else self.pending()
        )

    def _by_argo_cd(self) -> Arrival:
        goal = self.goal
        is_name = not is_commit(goal.revision) and not is_abbreviated_commit(goal.revision)
        if is_name and goal.revision in self._commit(self._at).texts("tags"):
            return Arrival(match=Relation.EXACT)
        # The look for a push has Argo CD list the branches and tags anew.
        if is_name and self.facts.look(PUSH).read in self.facts.wanted:
            return self.pending()
        match = self._against(goal.revision)
        if match.is_absent:
            return Arrival(match=Relation.NOT_FOUND)
        if match.is_same:
            return self._alike()
        if broken := self._broken(match):
            return broken
        if not self._at or not (match.is_known or match.error) or not self._is_newest(match):
            return self.pending()
        is_later = self._is_dated_later()
        if match.looks_same and is_later:
            return self._alike().but(doubts=(_HIDDEN_VALUES,))
        if found := self._by_history(match):
            return found
        if not (goal.looked and is_later):
            return self.pending()
        return Arrival(
            match=Relation.UNPROVEN,
            reason=f"Argo CD is at the newer {self._label}, which renders differently from {goal.label}. "
            "Without Git I cannot tell whether it includes that.",
            advice=_LIST_THE_REPOSITORY,
        )

    def _by_history(self, match: RenderMatch) -> Arrival | None:
        """Of a source whose newest revision Argo CD has."""
        goal, deployed = self.goal, self._deployed
        doubts = (f"Without Git I cannot tell whether {self._label} descends from {goal.label}.",)
        if (position := self._deploy_of(goal.revision)) is not None:
            if self._at in deployed[:position] and self._at not in deployed[position:-1]:
                reason = f"{goal.subject} was deployed, and then the source went back to the earlier {self._label}."
                return Arrival(match=Relation.UNDONE, reason=reason, advice="Ask why before you deploy it again.")
            reason = f"It was deployed, and {self._label} has followed it."
            base = next((each for each in reversed(deployed[:position]) if each != deployed[position]), "")
            return self._unless_undone(Arrival(match=Relation.LATER, reason=reason, doubts=doubts), base, goal.revision)
        if not match.is_known or match.names_its_commit or not self._is_dated_later():
            return None
        earlier = [each for each in dict.fromkeys(reversed(deployed)) if each != self._at]
        # A deploy that came after it may have carried it, and its revert would then pass for no change.
        for base in filter(self._is_dated_earlier, earlier[:_MOST_EARLIER_DEPLOYS]):
            own = self._between(base, goal.revision)
            if own.is_known and not match.among(own.fields) and (own.fields or own.is_same):
                since = f"since the deploy of {code(short(base))}"
                reason = f"The later commit {self._label} has all that it changes {since}."
                if not own.fields:
                    reason = f"It changes nothing in this app {since}, which {self._label} has followed."
                hidden = (_HIDDEN_VALUES,) if match.may_hide_more else ()
                return Arrival(match=Relation.LATER, reason=reason, doubts=(*doubts, *hidden))
        return None

    def _unless_undone(self, later: Arrival, base: str, commit: str) -> Arrival:
        """`base` is what the awaited commit changed."""
        if not base:
            return later
        own, since = self._between(base, commit), self._against(commit)
        changed = since.among(own.fields)
        overall = self._between(base, self._at) if changed else own
        if not (own.is_known and since.is_known and overall.is_known):
            return later.but(doubts=(*later.doubts, "I could not check whether a later commit has reverted it."))
        undone = changed - overall.among(changed)
        # What holds the commit's own id differs in every commit, a revert too.
        if undone and (undone == own.fields or own.names_its_commit):
            return Arrival(
                match=Relation.UNDONE,
                reason=f"{self.goal.subject} has been reverted: Argo CD is at {self._label}, which undoes its change.",
                advice="Ask why before you deploy it again.",
            )
        if changed:
            what = "undone a part of its change" if undone else "set some of the same fields again"
            return later.but(reason=f"{later.reason} Later commits have {what}.")
        if own.looks_same and own.may_hide_more:
            return later.but(doubts=(*later.doubts, "Argo CD masks Secrets, so I would not see a revert of one."))
        return later

    def _alike(self) -> Arrival:
        """It renders as the compared commit does, which may be the earlier or the later of the two."""
        at, wanted = self._dates
        has_seen_it = self.goal.looked and not self.track.is_pinned
        is_later = at > wanted if at and wanted and at != wanted else has_seen_it
        if is_later:
            return Arrival(
                match=Relation.LATER, reason=f"Argo CD is at the newer {self._label}, which renders the same."
            )
        return self._unchanged().but(may_be_earlier=not (at and wanted and at < wanted))

    def _unchanged(self) -> Arrival:
        return Arrival(match=Relation.UNCHANGED, reason=f"It renders the same as {self._label}, which Argo CD is at.")

    def _broken(self, match: RenderMatch) -> Arrival | None:
        """Unless a later commit has mended it."""
        if match.error and not match.is_absent and (push := push_of(self.facts)) and push.error:
            return Arrival(match=Relation.BROKEN, reason=f"{self.goal.subject} does not render.", error=push.error)
        return None

    def _is_newest(self, match: RenderMatch) -> bool:
        """Whether no push is still to come, which might be the awaited commit and undo what came before."""
        if self.track.is_pinned:
            return self.goal.moved
        if self.facts.app.sync == "Unknown" or self.goal.looked:
            return self.goal.looked
        # A look for a push renews one repository's branches, and misses what a render hides.
        if match.may_hide_more or sum(track.is_git for track in tracks_of(self.facts.app)) > 1:
            return False
        return self.facts.look(PUSH).outcome is Outcome.FOUND and push_of(self.facts) is None

    def _is_dated_later(self) -> bool:
        """Only a hint, since a rebase keeps a commit's date. It serves to rule out, and never to prove."""
        at, wanted = self._dates
        return bool(at and wanted and at >= wanted)

    def _is_dated_earlier(self, revision: str) -> bool:
        date, wanted = self._commit(revision).time("date"), self._dates[1]
        return bool(date and wanted and date < wanted)

    @property
    def _dates(self) -> tuple[datetime | None, datetime | None]:
        """Of the compared commit, and of the awaited one."""
        return self._commit(self._at).time("date"), self._commit(self.goal.revision).time("date")

    def _commit(self, revision: str) -> Doc:
        if not is_commit(revision) and not is_abbreviated_commit(revision):
            return Doc()
        return self.facts.doc(Read(topic=Topic.COMMIT, revision=revision, source_index=self.track.indexes[0]))

    def _against(self, revision: str) -> RenderMatch:
        moved = self.track.moved_to(revision, self._revisions or targets_of(self.facts.app))
        return render_match(self.facts, self._revisions, moved)

    def _between(self, before: str, after: str) -> RenderMatch:
        return render_match(self.facts, *(self.track.moved_to(each, self._revisions) for each in (before, after)))

    def _deploy_of(self, revision: str) -> int | None:
        """Its last place in the history."""
        return max((at for at, each in enumerate(self._deployed) if is_same_revision(revision, each)), default=None)

    @cached_property
    def _deployed(self) -> list[str]:
        """Oldest first. Argo CD keeps no dry commits in a hydrated app's history."""
        app = self.facts.app
        deploys = [] if app.is_hydrated else map(revisions_of, app.deploys)
        return [own for each in deploys if len(each) == len(app.sources) and (own := self.track.revision_in(each))]

    @cached_property
    def _ancestry(self) -> Doc | None:
        if not self.track.is_git or not listed(self.facts, self.track.source.text("repoURL")):
            return None
        reading = self.facts.look(self._ancestry_read)
        return Doc(reading.data) if reading.outcome is Outcome.FOUND else None

    @property
    def _ancestry_read(self) -> Read:
        read = Read(topic=Topic.ANCESTRY, revision=self.goal.revision, source_index=self.track.indexes[0])
        return read.but(after=tuple(self.synced), app=self.facts.snapshot.app)

    @cached_property
    def _revisions(self) -> list[str]:
        """Of the sources that people edit."""
        return authored_revisions(self.facts.app, self.synced) or (self._ancestry or Doc()).texts("revisions")

    @property
    def _at(self) -> str:
        return self.track.revision_in(self._revisions)

    @property
    def _label(self) -> str:
        return code(short(self._at))
