"""The writes that fixes are made of. A step is data, so a plan can be stored, and it can tell whether it happened."""

from typing import Annotated

from pydantic import Field

from diagnostics.fixes.steps.application import CreateApp, DeleteApp, PauseAutoSync, Refresh, ResumeAutoSync
from diagnostics.fixes.steps.objects import DeleteObject, RemoveFinalizer, RestartInCluster, RestartWorkload
from diagnostics.fixes.steps.pull_requests import CreateBranch, OpenPullRequest
from diagnostics.fixes.steps.syncs import StartSync, Terminate

AnyStep = Annotated[
    CreateApp
    | CreateBranch
    | DeleteApp
    | DeleteObject
    | OpenPullRequest
    | PauseAutoSync
    | Refresh
    | RemoveFinalizer
    | RestartInCluster
    | RestartWorkload
    | ResumeAutoSync
    | StartSync
    | Terminate,
    Field(discriminator="kind"),
]
