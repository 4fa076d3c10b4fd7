"""`/argo sync`: the preview of a sync."""

from functools import partial

from diagnostics.fixes.kinds.sync import Sync
from handlers.commands.arguments import one_app
from handlers.commands.command import Command
from handlers.commands.fix import answer_with_preview

COMMAND = Command(
    word="sync",
    arguments="APP",
    help="the preview of a sync, with its button",
    manual="The preview of a sync with its button, or why none is possible",
    parse=one_app,
    answer=partial(answer_with_preview, Sync.id),
    deadline_factor=2,
    resembles_app_names=True,
)
