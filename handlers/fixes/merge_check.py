"""One look at a pull request and its app: is it merged, is the merge live, and has that helped?"""

from contextlib import suppress
from datetime import timedelta

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.fixes.plan import Precondition
from diagnostics.fixes.steps.pull_requests import GitControls, MergeProgress
from diagnostics.model.diagnosis import Verdict
from diagnostics.model.git import PullRequest
from diagnostics.sources.instance import OpenApp
from diagnostics.text.words import code, span
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.pause import pause_of
from handlers.fixes.recheck import Recheck, git_controls, judge
from handlers.fixes.settings import FixSettings
from handlers.proposals.following import Following, News, NewsKind
from handlers.proposals.proposal import Proposal, now

STEADY = timedelta(seconds=5)
"""A crashing pod looks healthy for a moment, and a status can trail the cluster."""
MOVING = timedelta(seconds=30)
"""Syncs take time to start and end, and old pods to go."""
UNFINISHED = timedelta(seconds=120)
"""The fault that a change is for shows until that change has taken hold."""
_READ_SECONDS = 30


class MergeCheck:
    """Works out the next `following` and `pull_request`. What it has found stands if a later read fails."""

    def __init__(self, recheck: Recheck, settings: FixSettings, proposal: Proposal, following: Following) -> None:
        self.following = following
        self.pull_request = proposal.pull_request or PullRequest(number=0, link="", state="closed")
        self.link = self.pull_request.link
        self._recheck = recheck
        self._settings = settings
        self._plan = proposal.plan
        self._cause = proposal.cause
        self._name = code(proposal.plan.app.label)

    def run(self) -> None:
        git = git_controls(self._recheck.instance, self._plan)
        if not self.following.merged_at:
            self._check_host(git)
        if not self.following.merged_at:
            return
        if git.application() is None:
            self.note(NewsKind.GIVEN_UP, f"{self._name} no longer exists, so I have stopped following {self.link}.")
            return
        progress = git.merge_progress(self.pull_request.merge_commit)
        # Read afterwards, so that it is no older than what has just been found.
        if (opened := self._open()) is None:
            return
        app = Application(opened.application)
        has_arrived = progress.reached and self._has_new_settings(app)
        if progress.parent_waits and not has_arrived:
            self._left_to_do(NewsKind.NEEDS_PARENT_SYNC, "its parent app has no auto-sync. Have that app synced.")
        elif not has_arrived:
            why = "Argo CD has not picked the change up. Check that it, and any parent app, can read and sync Git."
            self._left_to_do(NewsKind.NOT_PICKED_UP, why, self._settings.watch_for)
        elif self._is_deployed(app, progress):
            self._judge(opened, app)
        else:
            self._explain_wait(app)

    def note(self, kind: NewsKind, text: str) -> None:
        if all(each.kind is not kind for each in self.following.news):
            self.following = self.following.but(news=(*self.following.news, News(kind=kind, text=text)))

    def _check_host(self, git: GitControls) -> None:
        moment, settings = now(), self.following.settings
        if self._plan.edit and self._plan.edit.of_settings:
            # Read first: if the pull request is then still open, these are from before its merge.
            with suppress(SourceError):
                settings = _settings_of(Application(opened.application)) if (opened := self._open()) else settings
        self.pull_request = git.pull_request(self.pull_request.number).but(link=self.link)
        if self.pull_request.state == "open":
            self.following = self.following.but(open_at=moment, settings=settings)
            return
        self._held_for(self.pull_request.state)
        if self.pull_request.state == "closed":
            self.note(NewsKind.CLOSED, f"Someone closed {self.link} without merging it, so it changed nothing.")
            return
        self.following = self.following.but(merged_at=moment)
        self.note(NewsKind.MERGED, f"Someone merged {self.link}. I am watching {self._name}.")
        if not self._settings.read_only:
            with suppress(SourceError):
                git.announce_merge()

    def _has_new_settings(self, app: Application) -> bool:
        """For an edit of the Application itself, which reaches it through a parent or an ApplicationSet."""
        if not self._plan.edit or not self._plan.edit.of_settings:
            return True
        return _settings_of(app) != (self.following.settings or self._plan.basis.settings)

    def _is_deployed(self, app: Application, progress: MergeProgress) -> bool:
        """A sync of it has begun, or none is needed. A source that does not render never gets one."""
        operation, has_sync = app.operation, progress.synced
        if self._plan.edit and self._plan.edit.of_settings:
            is_new = operation.started and operation.started >= self.following.open_at.replace(microsecond=0)
            has_options = set(app.sync_options) <= set(operation.doc.texts("operation.sync.syncOptions"))
            has_sync = bool(is_new) and has_options and app.has_settings_of(operation.doc["syncResult"])
        return has_sync or (app.sync != "OutOfSync" and not operation.running)

    def _explain_wait(self, app: Application) -> None:
        if app.operation.running:
            self._left_to_do(NewsKind.BLOCKED, "an older sync is still running. Terminate that one.", MOVING)
        elif pause_of(app):
            self._left_to_do(NewsKind.NEEDS_RESUME, "auto-sync has been off since its rollback. Resume it.")
        elif not app.auto_sync:
            self._left_to_do(NewsKind.NEEDS_SYNC, "it has no auto-sync. Sync it.")
        else:
            self._left_to_do(NewsKind.NEEDS_SYNC, "auto-sync has not started a sync.", UNFINISHED)

    def _left_to_do(self, kind: NewsKind, why: str, after: timedelta = STEADY) -> None:
        if self._held_for(kind) >= after:
            self.note(kind, f"The merge of {self.link} is not live in {self._name} yet: {why}")

    def _judge(self, opened: OpenApp, app: Application) -> None:
        diagnosis = judge(Facts(opened.collect(judge, Deadline(_READ_SECONDS))))
        verdict = diagnosis.verdict
        if verdict is Verdict.HEALTHY and (app.sync, app.health, app.busy) != ("Synced", "Healthy", False):
            verdict = Verdict.WAIT
        held = self._held_for(verdict)
        if verdict is Verdict.HEALTHY and held >= STEADY:
            self._recheck.learning.note(opened, healthy=True)
            if pause_of(app):
                # A revert brings Git back to what a rollback has deployed, so no sync is needed to match it.
                self.note(
                    NewsKind.NEEDS_RESUME, f"Auto-sync of {self._name} is still off since its rollback. Resume it."
                )
            self.note(NewsKind.HEALTHY, f"{self._name} is healthy, with {self.link} live.")
        elif verdict is Verdict.INTERVENE:
            is_same = any(cause.id == self._cause for cause in diagnosis.causes[:1])
            if held >= (UNFINISHED if is_same else MOVING):
                self.note(NewsKind.NOT_FIXED, f"{self._name} is still not in order after the merge of {self.link}.")
        elif verdict is not Verdict.HEALTHY and held >= self._settings.watch_for:
            text = f"I have not seen {self._name} healthy in {span(held)} with {self.link}, and have stopped watching."
            self.note(NewsKind.NOT_FIXED, text)

    def _held_for(self, state: str) -> timedelta:
        if state != self.following.state:
            self.following = self.following.but(state=state, since=now())
        return now() - self.following.since

    def _open(self) -> OpenApp | None:
        return self._recheck.instance.open(self._plan.app, Deadline(_READ_SECONDS))


def _settings_of(app: Application) -> str:
    return Precondition.of(app).settings
