"""Ephemeral messages, which only the asker sees."""

from bot.render.actions import asking, share
from bot.render.blocks import Message, actions, context, is_one_message, section
from bot.render.fixes import with_link
from bot.render.menus import select
from bot.render.mrkdwn import escape
from diagnostics.model.identity import told_apart
from diagnostics.text.words import sentences
from handlers.apps.finder import MOST_CHOICES
from handlers.commands.question import Question
from handlers.commands.registry import COMMANDS
from handlers.commands.replies import Problem

_HELP_TITLE = "*I name the root cause of a stuck or failed Argo CD deploy.*"
_HELP_HINT = (
    "APP is an app's name, its Argo CD link, or a workload's name. In a thread, mention me with the same words."
)


def help_message() -> Message:
    lines = [escape(f"`{command.usage}` {command.help}") for command in COMMANDS.values() if command.help]
    return Message("How to ask argo-why", [section(_HELP_TITLE, *lines), context(_HELP_HINT)])


def problem_message(problem: Problem) -> Message:
    text = with_link(sentences(problem.cause, problem.remedy), problem.pull_request)
    labels = told_apart(problem.choices, brief=True)
    asked = problem.question or Question(verb=problem.verb)
    choices = [asking(labels[i], asked.but(subject=app.address), i) for i, app in enumerate(problem.choices)]
    buttons = [*choices[:MOST_CHOICES], *select("Another app", choices[MOST_CHOICES:])]
    buttons += [asking(str(each), each, index) for index, each in enumerate(problem.suggestions, len(choices))]
    return Message(text, [section(text), *([actions(*buttons)] if buttons else [])])


def private_answer(headline: Message, details: Message | None, reason: str, shareable: Question | None) -> Message:
    """An ephemeral message can have no thread, so the details follow in the same one."""
    note = f"Only you see this. {escape(reason)}"
    closing = section(note, accessory=share(shareable)) if shareable else context(note)
    both = [*headline.blocks, *(details.blocks if details else [])]
    if details and not is_one_message([*both, closing]):
        return Message(headline.text, [*headline.blocks, closing], details)
    return Message(headline.text, [*both, closing], details.sequel if details else None)
