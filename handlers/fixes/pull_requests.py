"""Runs a fix that opens a pull request. It takes no lock on the app, only a turn at its branch."""

from dataclasses import dataclass
from typing import NoReturn

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.fixes.plan import FixPlan
from diagnostics.fixes.steps.pull_requests import CreateBranch, OpenPullRequest, foreign_branch, git_of
from diagnostics.fixes.steps.step import Controls, GuardError
from diagnostics.model.git import PullRequest
from diagnostics.text.words import code
from handlers.fixes.executor import PlanExecutor, StopError
from handlers.fixes.lease import Lease
from handlers.fixes.progress import PullRequestAnnouncer
from handlers.fixes.recheck import git_controls
from handlers.fixes.runner import FixRunner
from handlers.fixes.verifier import Verification
from handlers.proposals.following import Following
from handlers.proposals.proposal import FixOutcome, Proposal, now

MOST_PULL_REQUESTS = 10
"""For one edit. Each has a branch of its own."""
_POLL_SECONDS = 0.5


@dataclass(frozen=True, kw_only=True)
class PullRequestRunner(FixRunner):
    """A `FixRunner` whose fix ends once its pull request is open. `PullRequestFollower` goes on from there."""

    announcer: PullRequestAnnouncer

    def _controls(self, plan: FixPlan) -> Controls:
        return git_controls(self.recheck.instance, plan)

    def _executor(self, lease: Lease, controls: Controls) -> PlanExecutor:
        """It compares no write with the app's state: syncs and commits come and go, and only the edit counts."""
        return PlanExecutor(lease, controls, self.settings)

    def _execute(self, lease: Lease, controls: Controls) -> None:
        """Without its turn, the job is delivered again."""
        limit = Deadline(self.settings.takeover_after.total_seconds())
        while not lease.ledger.take_turn(lease.proposal):
            if not limit.remaining or self.stopping.wait(_POLL_SECONDS):
                return
        super()._execute(lease, controls)

    def _prepare(self, lease: Lease, controls: Controls) -> None:
        self._require_allowed(lease.proposal)
        branch = self._unused_branch(lease, controls)
        self._recheck(lease)
        wording = _opening(lease.proposal).wording.but(thread=self.announcer.thread_link(lease.proposal))
        steps = (
            CreateBranch(edit=git_of(controls).current_edit(), branch=branch, wording=wording),
            OpenPullRequest(branch=branch, wording=wording),
        )
        lease.record(lambda current: current.but(plan=current.plan.but(steps=steps)))

    def _unused_branch(self, lease: Lease, controls: Controls) -> str:
        """The first name from which no pull request has been opened. Raises StopError at one that is still open."""
        git, first = git_of(controls), lease.proposal.plan.first_branch
        for branch in (first, *(f"{first}-{number}" for number in range(2, MOST_PULL_REQUESTS + 1))):
            if (found := git.pull_request_from(branch)) is None:
                return branch
            if found.state == "open":
                self._stop_at(lease, found, branch, is_same=bool(git.holds_edit(branch)))
        raise GuardError(f"This change has had {MOST_PULL_REQUESTS} pull requests already.")

    def _stop_at(self, lease: Lease, found: PullRequest, branch: str, *, is_same: bool) -> NoReturn:
        if is_same:
            self._follow(lease, found)
            raise StopError(FixOutcome.DONE, f"This change is waiting for its merge already, in {found.link}.")
        lease.record(lambda current: current.but(pull_request=found))
        raise GuardError(foreign_branch(branch), f"Read {found.link} before anyone merges it, or close it.")

    def _verify(self, lease: Lease, controls: Controls) -> None:
        proposal = lease.proposal
        branch = _opening(proposal).branch
        try:
            found = git_of(controls).pull_request_from(branch)
        except SourceError:
            found = None
        if found:
            self._follow(lease, found)
            report = f"Opened {found.link}. Nothing is deployed until someone merges it, and I will say when."
            self._end(lease, Verification(FixOutcome.DONE, report))
        elif now() - proposal.writes[-1].at > self.settings.watch_for:
            report = f"I opened a pull request from {code(branch)}, but cannot read it, and so cannot follow it."
            self._end(lease, Verification(FixOutcome.DONE, report))

    def _follow(self, lease: Lease, found: PullRequest) -> None:
        """Only one fix follows a pull request, so that each thing is told once."""
        follows = lease.ledger.becomes_follower(lease.proposal, found)
        following = Following(since=now(), open_at=now()) if follows else None
        lease.record(lambda current: current.but(pull_request=found, following=following))


def _opening(proposal: Proposal) -> OpenPullRequest:
    return next(step for step in proposal.plan.steps if isinstance(step, OpenPullRequest))
