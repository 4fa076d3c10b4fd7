"""The buttons that lead from a diagnosis to its log and its events."""

from bot.render.block_kit.actions import ask, asking
from bot.render.block_kit.blocks import Block
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.reports.log_choice import names_of
from diagnostics.reports.logs import LogQuery
from diagnostics.rules.common.log_excerpt import quoted_container
from handlers.commands import events
from handlers.commands.logs import logs_question


def evidence_buttons(diagnosis: Diagnosis, index: int = 0) -> list[Block]:
    """The most useful first. Logs is there only if a cause quotes a log. They take `index` and the next."""
    scene = next((cause.app for cause in diagnosis.causes[:1] if cause.app), diagnosis.app)
    logs = [
        asking("Logs", logs_question(cause.app or diagnosis.app, LogQuery(names=names_of(*quoted))), index + 1)
        for cause in diagnosis.causes
        if (quoted := quoted_container(cause))
    ]
    return [*logs[:1], ask("Events", events.COMMAND.verb, scene, index)]
