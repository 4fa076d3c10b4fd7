"""Ephemeral messages, which only the asker sees."""

from bot.render.block_kit.actions import asking, share
from bot.render.block_kit.blocks import Message, actions, context, is_one_message, section
from bot.render.block_kit.menus import select
from bot.render.block_kit.mrkdwn import escape
from bot.render.fixes.previews import with_link
from diagnostics.model.identity import told_apart
from diagnostics.text.words import sentences
from handlers.apps.finder import MOST_CHOICES
from handlers.commands.question import Question
from handlers.commands.registry import COMMANDS
from handlers.commands.replies import Problem

_HELP_TITLE = "*I name the root cause of a stuck Argo CD deploy.*"
_HELP_LEAD = "Ask in your own words, such as “what's wrong with checkout?”, or:"
_HELP_HINT = (
    "In an app's thread, mention me and leave the name out: “is it fixed now?” No fix runs until you press its button."
)


def help_message() -> Message:
    """For a phone, so without the optional arguments."""
    lines = [escape(f"`{each.usage.partition(' [')[0]}` {each.help}") for each in COMMANDS.values() if each.help]
    return Message("How to ask argo-why", [section(_HELP_TITLE, _HELP_LEAD, *lines), context(_HELP_HINT)])


def problem_message(problem: Problem) -> Message:
    text = with_link(sentences(problem.cause, problem.remedy), problem.pull_request)
    labels = told_apart(problem.choices, brief=True)
    asked = problem.question or Question(verb=problem.verb)
    choices = [asking(labels[i], asked.but(subject=app.address), i) for i, app in enumerate(problem.choices)]
    buttons = [*choices[:MOST_CHOICES], *select("Another app", choices[MOST_CHOICES:])]
    buttons += [asking(_label(each), each, index) for index, each in enumerate(problem.suggestions, len(choices))]
    return Message(text, [section(text), *([actions(*buttons)] if buttons else [])])


def _label(question: Question) -> str:
    """As "Mute checkout for 30 min"."""
    instance, colon, name = question.subject.rpartition(":")
    words = [question.verb.capitalize(), instance + colon + name.rpartition("/")[2], *question.arguments]
    if question.duration:
        seconds = round(question.duration.total_seconds())
        unit, size = next(each for each in (("h", 3600), ("min", 60), ("s", 1)) if seconds % each[1] == 0)
        words.append(f"for {seconds // size} {unit}")
    return sentences(*words)


def private_answer(headline: Message, details: Message | None, reason: str, shareable: Question | None) -> Message:
    """An ephemeral message can have no thread, so the details follow in the same one."""
    note = f"Only you see this. {escape(reason)}"
    closing = section(note, accessory=share(shareable)) if shareable else context(note)
    both = [*headline.blocks, *(details.blocks if details else [])]
    if details and not is_one_message([*both, closing]):
        return Message(headline.text, [*headline.blocks, closing], details)
    return Message(headline.text, [*both, closing], details.sequel if details else None)
