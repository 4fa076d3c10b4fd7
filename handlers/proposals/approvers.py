"""Who may approve which fix. Whatever is not granted is denied."""

from collections.abc import Callable, Sequence
from typing import Protocol

from diagnostics.errors import ArgoWhyError
from diagnostics.fixes.plan import FixPlan
from diagnostics.text.words import code
from handlers.access import is_group
from handlers.ownership import AppTeams
from handlers.teams import Labels, Team

READ_ONLY = "I am set to read-only."


class Groups(Protocol):
    """The port that reads the members of a user group."""

    def members_now(self, group: str) -> frozenset[str]:
        """Never from a cache. Raises ArgoWhyError when it cannot be told."""


GroupReading = Callable[[str], frozenset[str]]
"""Gives the members of any group, as they were at one moment."""


class Approvers:
    """The approval policy, from the teams' `approvers` and `destructive_fixes`."""

    def __init__(
        self,
        teams: Sequence[Team] | None,
        groups: Groups,
        *,
        read_only: bool,
        read_groups: Callable[[], GroupReading] | None = None,
        read_projects: Callable[[], None] = lambda: None,
    ) -> None:
        """With `read_groups`, a decision reads all groups at once, and not one after another."""
        self._teams = teams or ()
        self._read_groups = read_groups or (lambda: groups.members_now)
        self.read_only = read_only
        self.read_projects = read_projects
        """Brings the teams that go by `project_labels` up to date, before a decision that must not rest on old ones."""

    def obstacle(self, plan: FixPlan) -> str:
        """Why nobody at all can have it run, if that is so."""
        if self.read_only:
            return READ_ONLY
        if plan.risk == "safe":
            return ""
        project, listed = code(plan.app.prefixed(plan.project)), self.of(plan)
        if not listed and self._ownership(plan).is_contested:
            return "The app's labels fit more than one team, so neither's approvers count."
        if plan.risk == "destructive" and not any(team.destructive_fixes for team in self._teams_of(plan)):
            return f"Destructive fixes are off for the project {project}."
        if not listed:
            return f"No approvers are set for {'all projects' if plan.affects_all else f'the project {project}'}."
        if plan.risk == "destructive" and len(listed) == 1 and not is_group(listed[0]):
            return f"It takes two approvers, and the project {project} has one."
        return ""

    def of(self, plan: FixPlan) -> tuple[str, ...]:
        """Users and user groups."""
        teams = (
            team
            for team in self._teams_of(plan)
            if (team.destructive_fixes or plan.risk != "destructive")
            and (team.apps.has_all_of(plan.app.instance) or not plan.affects_all)
        )
        return tuple(dict.fromkeys(approver for team in teams for approver in team.approvers))

    def may_approve(self, user: str, plan: FixPlan) -> bool:
        return self._is_among(user, self.of(plan))

    def may_reject(self, user: str, plan: FixPlan) -> bool:
        """It takes less to say no: any approver of the app's project may."""
        return self._is_among(user, [each for team in self._teams_of(plan) for each in team.approvers])

    def home_channel(self, plan: FixPlan, may_post_in: Callable[[str], bool] = lambda _: True) -> str:
        """The first of its teams' channels in which its card may be posted."""
        channels = (channel for team in self._teams_of(plan) for channel in team.channels)
        # What is still a name, Slack did not know at the start.
        return next((channel for channel in channels if not channel.startswith("#") and may_post_in(channel)), "")

    def go_by_labels(self, plan: FixPlan) -> bool:
        return self._ownership(plan).is_divided

    def has_changed_teams(self, plan: FixPlan, labels: Labels) -> bool:
        """Whether the app's present labels give it to other teams than those at the preview did."""
        return self._ownership(plan).by_label != AppTeams(self._teams, plan.app.scoped(plan.project), labels).by_label

    def _ownership(self, plan: FixPlan) -> AppTeams:
        return AppTeams(self._teams, plan.app.scoped(plan.project), plan.labels)

    def _teams_of(self, plan: FixPlan) -> list[Team]:
        """A label adds no approver to a project's owners unless all of them allow it, and never a destructive fix."""
        found = self._ownership(plan)
        if not all(owner.delegate_to_labels for owner in found.possible_owners):
            return found.owners
        allowed = all(owner.destructive_fixes for owner in found.possible_owners)
        return [*(team if allowed else team.but(destructive_fixes=False) for team in found.by_label), *found.owners]

    def _is_among(self, user: str, listed: Sequence[str]) -> bool:
        if user in listed:
            return True
        members_of, failure = self._read_groups(), None
        for group in filter(is_group, listed):
            try:
                if user in members_of(group):
                    return True
            except ArgoWhyError as error:
                failure = error
        if failure:
            raise failure
        return False
