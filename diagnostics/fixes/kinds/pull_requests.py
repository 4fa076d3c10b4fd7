"""Pull requests: one that undoes the guilty commit's change to this app, and one with the answer's patch."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from diagnostics.analysis.hidden_apps import HIDDEN_APP, named_apps
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Target, branch_name
from diagnostics.fixes.steps.pull_request_text import PullRequestText
from diagnostics.fixes.steps.pull_requests import CreateBranch, OpenPullRequest, ProposedEdit
from diagnostics.fixes.steps.step import GuardError
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.edits import EditPreview
from diagnostics.model.snapshot import THROUGH_GIT, Outcome
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import code, code_list, sentences, short
from diagnostics.views.edits import EditOffer, patch_preview, revert_preview
from diagnostics.views.facts import Facts
from diagnostics.views.git import listed
from diagnostics.views.sharing import SharedFiles, shared_files


class PullRequestKind(FixKind):
    """A fix that proposes an edit in Git, for the app's first cause. It needs no right to write in Argo CD."""

    action = "open that pull request"
    label: ClassVar[str]
    nothing_to_edit: ClassVar[str]

    @abstractmethod
    def offer(self, facts: Facts, cause: Cause) -> EditOffer: ...

    @abstractmethod
    def purpose(self, cause: Cause) -> str:
        """Completes "It …"."""

    @abstractmethod
    def subject(self, cause: Cause, app: str) -> str:
        """The title, which a squash makes a commit's subject. So it holds no free text."""

    def background(self, cause: Cause) -> str:
        """What the preview leaves to the answer above it, and the pull request has to say itself."""
        return ""

    def is_enabled(self, case: FixContext) -> bool:
        return bool(case.facts.snapshot.git)

    def targets(self, case: FixContext) -> Sequence[Target]:
        if cause := _first_cause(case):
            self.helps(case, cause)
        return [] if _is_reading_git(case) else [None]

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        """Nothing while Git is being read, and where pull requests are off: neither is worth a line."""
        if not _any_repository_takes_one(case):
            return []
        offer = self.offer(case.facts, cause)
        if offer.preview is None:
            applies = bool(offer.reason) and _may_take_one(case, cause)
        elif applies := _takes_one(case, offer.preview.repository):
            shared_files(case.facts, offer.preview)
        return [None] if applies and not _is_reading_git(case) else []

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        cause = _first_cause(case)
        if not _any_repository_takes_one(case):
            raise GuardError("No entry under `git` in my config has `pull_requests`.")
        if cause is None:
            raise GuardError("I know of no fault for a pull request to fix.")
        offer = self.offer(case.facts, cause)
        if offer.read is None or (preview := offer.preview) is None:
            raise GuardError(offer.reason or self.nothing_to_edit)
        if not _takes_one(case, preview.repository):
            raise GuardError("Its repository's entry under `git` in my config lacks `pull_requests`.")
        sharing, name = shared_files(case.facts, preview), repository_key(preview.repository).partition("/")[2]
        edit = ProposedEdit(
            read=offer.read,
            repository=preview.repository,
            base=preview.branch,
            digest=preview.digest,
            of_settings=preview.of_settings,
        )
        branch, wording = branch_name(case.facts.snapshot.app, edit), self._text(case, cause, preview, sharing)
        unnamed = [file for file in preview.files if not any(file in line for line in preview.lines)]
        where = f", in {code_list(preview.files, 3)}" if unnamed else ""
        return self.planned(
            case,
            "confirm",
            CreateBranch(edit=edit, branch=branch, wording=wording),
            OpenPullRequest(branch=branch, wording=wording),
            label=self.label,
            summary=f"Open a pull request to {code(preview.branch)} of {code(name)} that {self.purpose(cause)}{where}.",
            changes=preview.lines,
            warnings=[sharing.for_the_reader, *preview.warnings, "Nothing is deployed until someone merges it."],
        )

    def _text(self, case: FixContext, cause: Cause, preview: EditPreview, sharing: SharedFiles) -> PullRequestText:
        """Whoever can read the repository will read it, so another app is named only if it is of this project."""
        app = case.facts.snapshot.app
        others = {name for _, name in named_apps(case.facts.snapshot)} - {app.name, *sharing.same_project}
        names = re.compile(rf"(?<![a-z0-9.-])(?:{'|'.join(map(re.escape, sorted(others)))})(?![a-z0-9-])")

        def masked(*parts: str) -> str:
            """Only foreign text can hold a name."""
            pieces = sentences(*parts).split("`")
            pieces[1::2] = [names.sub(HIDDEN_APP, each) if others else each for each in pieces[1::2]]
            return "`".join(pieces)

        return PullRequestText(
            subject=self.subject(cause, app.label),
            cause=f"In {code(app.label)} on {code(case.app.cluster)}: {masked(cause.summary, cause.detail)}",
            change=sentences(f"It {self.purpose(cause)}.", masked(self.background(cause))),
            checked=masked(preview.check, *preview.warnings),
            sharing=sharing.for_anyone,
        )


class RevertPullRequest(PullRequestKind):
    """The fix that proposes to undo what the guilty commit changed in this app, and nothing else."""

    id = "revert-pr"
    label = "Open revert PR"
    nothing_to_edit = "No commit is confirmed to have brought the fault."

    def offer(self, facts: Facts, cause: Cause) -> EditOffer:
        change = cause.change
        # Argo CD renders nothing for a generator's file, so there the proof lies in the Application's settings.
        if change and change.commit and not (change.commit_confirmed or change.setting_proven):
            return EditOffer(reason=f"I could not confirm that {code(_commit(cause))} brought the fault.")
        offer = revert_preview(facts, cause)
        if offer.preview and change and not change.sure:
            warnings = ("That commit is only suspected of the fault.", *offer.preview.warnings)
            return replace(offer, preview=offer.preview.but(warnings=warnings))
        return offer

    def purpose(self, cause: Cause) -> str:
        return f"undoes what {code(_commit(cause))} changed in this app"

    def subject(self, cause: Cause, app: str) -> str:
        return f"Revert {_commit(cause)} for {app}"

    def background(self, cause: Cause) -> str:
        commit = cause.change and cause.change.commit
        return f"That commit is {code(commit.subject, 100)}." if commit else ""


class PatchPullRequest(PullRequestKind):
    """The fix that proposes the answer's patch."""

    id = "patch-pr"
    label = "Open patch PR"
    nothing_to_edit = "The answer has no patch that belongs in Git."

    def offer(self, facts: Facts, cause: Cause) -> EditOffer:
        return patch_preview(facts, cause)

    def purpose(self, cause: Cause) -> str:
        return "applies the patch for this fault"

    def subject(self, cause: Cause, app: str) -> str:
        return f"Fix {cause.id} in {app}"


def _first_cause(case: FixContext) -> Cause | None:
    cause = next((each for each in case.causes if not each.harmless), None)
    return cause if cause and cause.confidence is not Confidence.POSSIBLE else None


def _is_reading_git(case: FixContext) -> bool:
    return any(each.outcome is Outcome.PENDING and each.read.topic in THROUGH_GIT for each in case.facts.asked.values())


def _commit(cause: Cause) -> str:
    return short(cause.change.commit.revision) if cause.change and cause.change.commit else ""


def _any_repository_takes_one(case: FixContext) -> bool:
    return any(prefix.pull_requests for prefix in case.facts.snapshot.git)


def _takes_one(case: FixContext, repository: str) -> bool:
    prefix = listed(case.facts, repository)
    return prefix is not None and prefix.pull_requests


def _may_take_one(case: FixContext, cause: Cause) -> bool:
    """For an edit that could not be made, and so has no repository."""
    origins = [cause.change and cause.change.commit, *(patch.origin for patch in cause.patches)]
    known = [each.repository for each in origins if each and each.repository]
    return any(_takes_one(case, each) for each in known or (source.text("repoURL") for source in case.app.sources))
