"""Every kind of fix, the mildest first."""

from diagnostics.fixes.kinds.delete_pod import DeletePod
from diagnostics.fixes.kinds.prune import Prune
from diagnostics.fixes.kinds.pull_requests import PatchPullRequest, RevertPullRequest
from diagnostics.fixes.kinds.recreate_app import RecreateApp
from diagnostics.fixes.kinds.recreate_orphan import RecreateOrphan
from diagnostics.fixes.kinds.refresh import HardRefresh, NormalRefresh
from diagnostics.fixes.kinds.remove_finalizer import DropFinalizer
from diagnostics.fixes.kinds.replace import Replace
from diagnostics.fixes.kinds.restart_argo_cd import RestartController, RestartRepoServer
from diagnostics.fixes.kinds.restart_workload import Restart
from diagnostics.fixes.kinds.resume_auto_sync import Resume
from diagnostics.fixes.kinds.rollback import Rollback
from diagnostics.fixes.kinds.sync import DryRun, Sync, SyncSelected
from diagnostics.fixes.kinds.terminate import TerminateSync
from diagnostics.fixes.plan import FixKind

FIX_KINDS: dict[str, FixKind] = {
    kind.id: kind()
    for kind in (
        *(NormalRefresh, HardRefresh),
        *(RevertPullRequest, PatchPullRequest),
        *(SyncSelected, Sync, DryRun, TerminateSync, Rollback, Resume, Restart, DeletePod),
        *(RestartRepoServer, RestartController),
        *(Prune, Replace, RecreateOrphan, DropFinalizer, RecreateApp),
    )
}
