"""Prints the channel message for staged scenarios, which is what a blind round grades."""

from bot.config.source_settings import live_instance
from bot.render.diagnosis.message import render_diagnosis
from diagnostics.model.diagnosis import Diagnosis
from handlers.commands.question import Question
from tests.lab.scenario import Scenario
from tests.lab.shipped import environment
from tests.support.direct_diagnosis import why


def channel_message(diagnosis: Diagnosis) -> str:
    message, _ = render_diagnosis(diagnosis, Question(verb="why", subject=diagnosis.app.name), diagnosis.taken_at)
    sections = [block["text"]["text"] for block in message.blocks if block["type"] == "section"]
    return "\n".join([*sections, *(f"[{fix.label or fix.id}]" for fix in diagnosis.fixes)])


def ask(cases: dict[str, Scenario]) -> None:
    instance = live_instance(environment())
    instance.warm_up()
    for name, case in cases.items():
        print(f"{name}\n{channel_message(why(instance, case.app))}\n")
