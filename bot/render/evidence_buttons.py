"""The buttons that lead from a diagnosis to its log and its events."""

from bot.render.actions import ask
from bot.render.blocks import Block
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.rules.common.log_excerpt import logs_quoted_by
from handlers.commands import events, logs


def evidence_buttons(diagnosis: Diagnosis, index: int = 0) -> list[Block]:
    """The most useful first. Logs is there only if a cause quotes a log. They take `index` and the next."""
    logged = next(filter(logs_quoted_by, diagnosis.causes), None)
    scene = next((cause.app for cause in diagnosis.causes[:1] if cause.app), diagnosis.app)
    return [
        *([ask("Logs", logs.COMMAND.verb, logged.app or diagnosis.app, index + 1)] if logged else []),
        ask("Events", events.COMMAND.verb, scene, index),
    ]
