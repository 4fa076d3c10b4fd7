"""The writes of a pull request, and the unredacted reads that they rest on."""

from diagnostics.deadline import Deadline
from diagnostics.errors import NoEditError, OutOfReachError, RefusedError
from diagnostics.fixes.steps.pull_requests import MergeProgress, ProposedEdit, foreign_branch
from diagnostics.model.git import PullRequest
from diagnostics.model.identity import AppId
from diagnostics.sources.controls import READ_SECONDS, LiveControls
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git_hosts.api import FileChange
from diagnostics.sources.git_hosts.clients import host_api
from diagnostics.sources.tracing.common.traced_app import TracedApp, Tracer
from diagnostics.sources.tracing.edits.planning import check_commit, planned_edit
from diagnostics.sources.tracing.edits.plans.model import PlannedEdit
from diagnostics.sources.tracing.edits.shared_files import is_source_in
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import is_commit
from diagnostics.views.application import Application

GIT_SECONDS = 60


class LiveGitControls(LiveControls):
    """The `GitControls` for one edit of one app."""

    def __init__(self, tracer: Tracer, app: AppId, project: str, edit: ProposedEdit) -> None:
        super().__init__(tracer.client, None, app, project)
        host = tracer.repositories.host_of(edit.repository)
        api = host_api(host, edit.repository) if host and host.prefix.pull_requests else None
        if api is None:
            raise OutOfReachError("My config no longer allows pull requests in that repository.")
        self._tracer = tracer
        self._api = api
        self._edit = edit
        self._holds: dict[str, bool] = {}
        self._opened: dict[str, PullRequest] = {}

    def current_edit(self) -> ProposedEdit:
        holder = self._planned().holder
        return self._edit.but(holder=holder.id if holder and holder.id != self._id else None)

    def holds_edit(self, branch: str) -> bool | None:
        head = self._api.branch_head(branch, Deadline(READ_SECONDS))
        return self._is_the_edit(head) if head else None

    def create_branch(self, branch: str, message: str) -> None:
        planned = self._planned()
        base = self._clone().at(planned.edit.files.revision)
        changes = [
            FileChange(
                path, None if text is None else base.encoded(path, text), base.blob_id(path), base.is_executable(path)
            )
            for path, text in planned.edit.texts.items()
        ]
        self._api.create_branch(branch, base.revision, message, changes, Deadline(GIT_SECONDS))

    def check_render(self, branch: str) -> None:
        head = self._api.branch_head(branch, Deadline(READ_SECONDS))
        if not head or not self._is_the_edit(head):
            raise RefusedError(foreign_branch(branch))
        check_commit(self._planned(at=self._fork_point(head)), head)

    def delete_branch(self, branch: str) -> None:
        self._api.delete_branch(branch, Deadline(GIT_SECONDS))

    def pull_request_from(self, branch: str) -> PullRequest | None:
        if branch in self._opened:
            return self._opened[branch]
        found = self._api.pull_requests_from(branch, Deadline(GIT_SECONDS))
        return min(found, key=lambda each: each.state != "open", default=None)

    def open_pull_request(self, branch: str, title: str, text: str) -> None:
        self._opened[branch] = self._api.open_pull_request(branch, self._edit.base, title, text, Deadline(GIT_SECONDS))

    def pull_request(self, number: int) -> PullRequest:
        found = self._api.pull_request(number, Deadline(READ_SECONDS))
        if found.state == "merged" and not found.merge_commit:
            # Whatever the branch holds by now comes after the merge.
            return found.but(merge_commit=self._tip())
        return found

    def announce_merge(self) -> None:
        if holder := self._edit.holder:
            parent = self._traced().other(holder).app
            LiveControls(self._client, None, holder, parent.project).application(refresh="normal")
        self.application(refresh="normal")

    def merge_progress(self, commit: str) -> MergeProgress:
        edit = self._edit
        if edit.of_settings and not edit.holder:
            # No app renders it: only the Application itself can show that it has arrived.
            return MergeProgress(reached=True)
        app = self._traced().other(edit.holder or self._id).app
        reached = self._has(app, app.revisions, commit)
        synced = reached and self._has(app, app.operation.revisions, commit)
        waits = bool(edit.holder) and reached and app.sync == "OutOfSync" and not app.auto_sync and not app.busy
        return MergeProgress(reached=reached, synced=synced, parent_waits=waits)

    def _has(self, app: Application, revisions: list[str], commit: str) -> bool:
        clone = self._clone()
        for source, revision in zip(app.sources, revisions, strict=False):
            if is_commit(revision) and is_source_in(clone, source):
                clone.fetch(commit, revision)
                if clone.merge_base(commit, revision) == commit:
                    return True
        return False

    def _planned(self, at: str = "") -> PlannedEdit:
        """Raises NoEditError unless it is the very edit that was shown."""
        planned, edit = planned_edit(self._traced(), self._edit.read, at), self._edit
        is_same_place = repository_key(planned.edit.files.repository) == repository_key(edit.repository)
        if not is_same_place or planned.branch != edit.base:
            raise NoEditError("The app has come to track another repository or branch since the preview.")
        if planned.digest != edit.digest:
            raise NoEditError("The lines that it would edit have changed in Git since the preview.")
        return planned

    def _is_the_edit(self, head: str) -> bool:
        """Whether this commit brings just what the edit would be where it leaves the tracked branch."""
        if head not in self._holds:
            try:
                fork = self._fork_point(head)
                self._holds[head] = bool(fork) and self._is_all_of(head, self._planned(at=fork))
            except NoEditError:
                self._holds[head] = False
        return self._holds[head]

    def _is_all_of(self, head: str, planned: PlannedEdit) -> bool:
        clone, texts = self._clone(), planned.edit.texts
        base, theirs = clone.at(planned.edit.files.revision), clone.at(head)
        if set(clone.changed_paths(base.revision, head)) != set(texts):
            return False
        kept = {path: text for path, text in texts.items() if text is not None}
        return theirs.read(*texts) == kept and all(
            theirs.real_path(path) == path and theirs.is_executable(path) == base.is_executable(path) for path in kept
        )

    def _fork_point(self, head: str) -> str:
        tip, clone = self._tip(), self._clone()
        clone.fetch(head)
        return clone.merge_base(tip, head)

    def _tip(self) -> str:
        if (found := self._clone().branch(self._edit.base)) is None:
            raise RefusedError("The branch that the app tracks is gone.")
        return found[1]

    def _traced(self) -> TracedApp:
        return TracedApp(self._tracer, self._id, Deadline(GIT_SECONDS))

    def _clone(self) -> Clone:
        return self._tracer.repositories.open(self._edit.repository, Deadline(GIT_SECONDS))
