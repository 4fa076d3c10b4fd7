"""Plans a fix again from fresh reads, to check that it is still the one that was shown."""

from contextlib import suppress
from dataclasses import dataclass

from diagnostics.analysis.changed_values import changes_between
from diagnostics.analysis.hidden_apps import HIDDEN_APP
from diagnostics.analysis.phases import find_causes
from diagnostics.deadline import Deadline
from diagnostics.engine import bare_diagnosis, explain
from diagnostics.errors import ArgoWhyError, NoEditError, OutOfReachError, SourceError
from diagnostics.fixes.catalogue import FIX_KINDS
from diagnostics.fixes.plan import FixPlan, Precondition
from diagnostics.fixes.selection import fix_context
from diagnostics.fixes.steps.pull_requests import GitControls
from diagnostics.fixes.steps.step import GuardError
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.model.snapshot import Snapshot
from diagnostics.rules import RULES
from diagnostics.sources.instance import GitWritableInstance, Instance, OpenApp, WritableInstance
from diagnostics.sources.multi_instance import home_of
from diagnostics.text.words import code_list
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.push import PUSH, push_of
from handlers.apps.deploy_history import DeployHistory

_SECONDS = 60

CHANGED_TEAMS = "The app's labels have moved it to another team since the preview."


class StaleError(ArgoWhyError):
    """What was shown has changed."""


@dataclass(frozen=True)
class Recheck:
    """Checks that a plan is still valid, and returns the fresh snapshot and diagnosis."""

    instance: WritableInstance
    learning: DeployHistory
    """The app's earlier deploys."""

    def __call__(self, plan: FixPlan, *, with_git: bool) -> tuple[Snapshot, Diagnosis]:
        """Raises StaleError or GuardError. `with_git` also looks for a push that Argo CD has not seen."""
        deadline = Deadline(_SECONDS)
        if plan.edit:
            return self._check_edit(plan, deadline)
        app = self._unchanged(plan, deadline)
        with_git = with_git and plan.risk != "safe" and not plan.affects_all
        # Under auto-sync a refresh would deploy the very commit that it finds.
        may_refresh = not Application(app.application).auto_sync
        if with_git and may_refresh and plan.deploys:
            self._refresh(plan)
            app, with_git = self._unchanged(plan, deadline), False
        history = self.learning.history(app)

        def replan(facts: Facts) -> tuple[Diagnosis, FixPlan | GuardError]:
            diagnosis = explain(without_git(facts).knowing(history))
            if with_git:
                facts.look(PUSH)
            if plan.rolls_back:
                _has_moved_on(plan, facts)
            try:
                return diagnosis, FIX_KINDS[plan.id].plan(fix_context(facts, diagnosis), plan.target)
            except GuardError as error:
                return diagnosis, error

        facts = Facts(app.collect(replan, deadline))
        diagnosis, fresh = replan(facts)
        if with_git:
            self._require_no_push(plan, facts, may_refresh=may_refresh)
        if plan.rolls_back:
            if _has_moved_on(plan, facts):
                raise StaleError(plan.basis.changed(Precondition.of(facts.app)))
            plan = plan.at_revisions(facts.app.revisions)
        if isinstance(fresh, GuardError):
            raise fresh
        if not fresh.does_the_same_as(plan):
            raise StaleError("The objects that it would touch have changed since the preview.")
        return facts.snapshot, diagnosis

    def labels_now(self, plan: FixPlan) -> dict[str, str]:
        app = self.instance.open(plan.app, Deadline(_SECONDS))
        return Application(app.application if app else {}).labels

    def _check_edit(self, plan: FixPlan, deadline: Deadline) -> tuple[Snapshot, Diagnosis]:
        """A pull request stands on its lines alone, so other commits, syncs and a rollback leave it valid."""
        app = self.instance.open(plan.app, deadline)
        present = Application(app.application if app else {})
        if app is None or (present.uid, present.project) != (plan.basis.uid, plan.project):
            raise StaleError("The app was deleted, or moved to another project, since the preview.")
        try:
            git_controls(self.instance, plan).current_edit()
        except NoEditError as error:
            raise StaleError(str(error)) from error
        snapshot = app.collect(judge, Deadline(_SECONDS))
        diagnosis = judge(Facts(snapshot))
        if diagnosis.verdict is Verdict.HEALTHY and present.sync == "Synced" and not diagnosis.causes:
            raise StaleError("The app has become healthy without it.")
        return snapshot, diagnosis

    def _unchanged(self, plan: FixPlan, deadline: Deadline) -> OpenApp:
        app = self.instance.open(plan.app, deadline)
        if app is None:
            raise StaleError("The app no longer exists, or I may no longer read it.")
        present = Application(app.application)
        if present.sync == "Unknown" and plan.deploys:
            raise GuardError("Argo CD can no longer compare the app with Git.")
        # What a newer commit means for a rollback is judged once its render has been read.
        shown = plan.at_revisions(present.revisions) if plan.rolls_back else plan
        if change := shown.basis.changed(Precondition.of(present)):
            raise StaleError(change)
        return app

    def _require_no_push(self, plan: FixPlan, facts: Facts, *, may_refresh: bool) -> None:
        reading, push = facts.look(PUSH), push_of(facts)
        if not reading.seen and plan.deploys:
            raise GuardError("I could not tell whether Git has moved on since the preview.", reading.detail)
        if push and push.error and plan.deploys and not plan.rolls_back:
            raise StaleError("Git has moved on since the preview, to a commit that does not render.")
        if push and push.objects:
            # A child app may be another team's.
            changed = dict.fromkeys(
                f"Application/{HIDDEN_APP}" if name.startswith("Application/") else name for name in push.objects
            )
            if may_refresh:
                with suppress(SourceError):
                    self._refresh(plan)
            raise StaleError(
                f"Git has moved on since the preview, with a change to {code_list(changed, 3)}.",
                "" if may_refresh else "Auto-sync takes it up at Argo CD's next poll, or after a refresh.",
            )

    def _refresh(self, plan: FixPlan) -> None:
        self.instance.controls(plan.app, plan.project).application(refresh="normal")


def git_controls(instance: Instance, plan: FixPlan) -> GitControls:
    """For a plan that opens a pull request. Raises OutOfReachError once the config no longer allows that."""
    home = home_of(instance, plan.app)
    if not plan.edit or not isinstance(home, GitWritableInstance):
        raise OutOfReachError("I am not set up to open pull requests.")
    return home.git_controls(plan.app, plan.project, plan.edit)


def judge(facts: Facts) -> Diagnosis:
    """The causes and the verdict, for which Git need not be searched."""
    return bare_diagnosis(facts, find_causes(without_git(facts), RULES))


def without_git(facts: Facts) -> Facts:
    """So that no fix in Argo CD ever waits for Git. It comes before any look-up."""
    facts.snapshot = facts.snapshot.but(git=())
    return facts


def _has_moved_on(plan: FixPlan, facts: Facts) -> bool:
    """In a shared repository most commits are about other apps. One that could not be read counts as about this."""
    before, after = list(plan.basis.revisions), facts.app.revisions
    return before != after and changes_between(facts, before, after, hooks=False) != []
