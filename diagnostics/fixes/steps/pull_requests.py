"""The writes of a pull request, and the seam through which they reach Git. None touches the tracked branch."""

from typing import ClassVar, Literal, Protocol, runtime_checkable

from diagnostics.fixes.steps.pull_request_text import PullRequestText
from diagnostics.fixes.steps.step import Controls, GuardError, Signature, Step
from diagnostics.model.base import Model
from diagnostics.model.git import PullRequest
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Read
from diagnostics.text.words import code


class ProposedEdit(Model):
    """An edit as it was shown. It holds no file's content: the read makes the edit again."""

    read: Read
    repository: str
    base: str
    """The branch that is tracked."""
    digest: str
    of_settings: bool = False
    """It changes the Application itself, and not its manifests."""
    holder: AppId | None = None
    """The other app that is rendered from its files, such as a parent. It is set at the press, and never shown."""


class MergeProgress(Model):
    """How far a merged edit has come on its way to an app."""

    reached: bool = False
    """Argo CD has seen it, in the app that is rendered from its files."""
    synced: bool = False
    """That app's last sync, which may still be running, has it."""
    parent_waits: bool = False
    """That is a parent, which has yet to be synced by hand."""


@runtime_checkable
class GitControls(Controls, Protocol):
    """Controls that can also propose one edit to Git. What they raise holds no secret."""

    def current_edit(self) -> ProposedEdit:
        """Raises NoEditError unless the tracked branch still takes the very edit that was shown."""

    def holds_edit(self, branch: str) -> bool | None:
        """Whether it holds this edit and nothing else. None where there is no such branch."""

    def create_branch(self, branch: str, message: str) -> None: ...

    def check_render(self, branch: str) -> None:
        """Raises unless Argo CD's render of it puts the fault right, and changes nothing else of the app."""

    def delete_branch(self, branch: str) -> None: ...

    def pull_request_from(self, branch: str) -> PullRequest | None:
        """The open one, or else the newest."""

    def open_pull_request(self, branch: str, title: str, text: str) -> None: ...

    def pull_request(self, number: int) -> PullRequest:
        """Once it is merged, its `merge_commit` is one that holds the merge."""

    def announce_merge(self) -> None:
        """Has Argo CD look at Git now, as a webhook would."""

    def merge_progress(self, commit: str) -> MergeProgress: ...


def git_of(controls: Controls) -> GitControls:
    if not isinstance(controls, GitControls):
        raise GuardError("I am not set up to reach Git.")
    return controls


def foreign_branch(branch: str) -> str:
    return f"The branch {code(branch)} holds something other than this change."


class CreateBranch(Step):
    """The step that commits an edit to a new branch."""

    kind: Literal["create-branch"] = "create-branch"
    edit: ProposedEdit
    branch: str
    wording: PullRequestText
    restore: str = "Its branch may be left in the repository, and can be deleted."
    idempotent: ClassVar[bool] = True

    @property
    def action(self) -> str:
        return f"create the branch {code(self.branch)}"

    def send(self, controls: Controls, signature: Signature) -> None:
        holds = git_of(controls).holds_edit(self.branch)
        if holds is None:
            git_of(controls).create_branch(self.branch, self.wording.commit_message)
        elif not holds:
            raise GuardError(foreign_branch(self.branch), "Delete it, and ask again.")

    def happened(self, controls: Controls, signature: Signature) -> bool:
        return bool(git_of(controls).holds_edit(self.branch))

    def undo(self) -> Step:
        return DeleteBranch(branch=self.branch)


class DeleteBranch(Step):
    """The step that takes back a branch from which no pull request was opened. It is only ever an undo."""

    branch: str
    idempotent: ClassVar[bool] = True

    @property
    def action(self) -> str:
        return "delete that branch again"

    def send(self, controls: Controls, signature: Signature) -> None:
        git = git_of(controls)
        if git.pull_request_from(self.branch) or git.holds_edit(self.branch) is False:
            raise GuardError("Someone else has used it since.")
        git.delete_branch(self.branch)

    def happened(self, controls: Controls, signature: Signature) -> bool:
        return git_of(controls).holds_edit(self.branch) is None


class OpenPullRequest(Step):
    """The step that opens a pull request, once Argo CD has rendered its branch.

    A branch's name is used for one pull request only, so any from it is this one, even if it is closed by now.
    """

    kind: Literal["open-pull-request"] = "open-pull-request"
    branch: str
    wording: PullRequestText
    idempotent: ClassVar[bool] = True

    @property
    def action(self) -> str:
        return "open the pull request"

    def check(self, controls: Controls) -> None:
        """Unlike other checks, it needs the step before it."""
        git_of(controls).check_render(self.branch)

    def send(self, controls: Controls, signature: Signature) -> None:
        git = git_of(controls)
        if not git.holds_edit(self.branch):
            raise GuardError(foreign_branch(self.branch))
        git.open_pull_request(self.branch, self.wording.title, self.wording.body(signature))

    def happened(self, controls: Controls, signature: Signature) -> bool:
        return git_of(controls).pull_request_from(self.branch) is not None
