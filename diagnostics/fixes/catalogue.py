"""Every kind of fix, the mildest first."""

from diagnostics.fixes.delete_pod import DeletePod
from diagnostics.fixes.plan import Remedy
from diagnostics.fixes.prune import Prune
from diagnostics.fixes.recreate_app import RecreateApp
from diagnostics.fixes.recreate_orphan import RecreateOrphan
from diagnostics.fixes.refresh import HardRefresh, NormalRefresh
from diagnostics.fixes.remove_finalizer import DropFinalizer
from diagnostics.fixes.replace import Replace
from diagnostics.fixes.restart_argo_cd import RestartController, RestartRepoServer
from diagnostics.fixes.restart_workload import Restart
from diagnostics.fixes.resume_auto_sync import Resume
from diagnostics.fixes.rollback import Rollback
from diagnostics.fixes.sync import DryRun, Sync, SyncSelected
from diagnostics.fixes.terminate import TerminateSync

REMEDIES: dict[str, Remedy] = {
    kind.id: kind()
    for kind in (
        *(NormalRefresh, HardRefresh),
        *(SyncSelected, Sync, DryRun, TerminateSync, Rollback, Resume, Restart, DeletePod),
        *(RestartRepoServer, RestartController),
        *(Prune, Replace, RecreateOrphan, DropFinalizer, RecreateApp),
    )
}
