"""`/argo sync`: the preview of a sync."""

from functools import partial

from diagnostics.fixes.kinds.sync import Sync
from handlers.commands.arguments import one_app
from handlers.commands.command import Command
from handlers.commands.fix import answer_with_preview
from handlers.language.cues import Cues

_CUES = Cues(
    sure="""
        make IT match git|the_repo?, want|need|get|have ... synced|resynced $
        ^ get|bring|put ... in|into sync with? git?
    """,
    actions="""
        sync|syncing|resync|re_sync|synchronize|synchronise|reconcile|redeploy|re_deploy|reapply|re_apply, be synced
        apply ... git|changes|manifests|latest|repo
        retry|rerun|re_run|retrigger|re_trigger|redo|repeat ... sync|deploy|deployment|rollout, retry IT? $
        pull|pick_up ... git|latest|the_repo, deploy|push|ship|roll_out IT|the_latest|latest|the_changes
        make|bring|get|put ... match|in_line|in_sync|into_sync with? git|the_repo?
    """,
)

COMMAND = Command(
    word="sync",
    arguments="APP",
    help="",  # The line of `fix` names it.
    manual="The preview of a sync with its button, or why none is possible",
    parse=one_app,
    answer=partial(answer_with_preview, Sync.id),
    deadline_factor=2,
    resembles_app_names=True,
    cues=_CUES,
)
