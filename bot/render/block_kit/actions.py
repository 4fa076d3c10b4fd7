"""The buttons that only ask. The value of each is a question in the words that a person could type."""

from bot.render.block_kit.blocks import Block, actions, button, confirmation, context
from diagnostics.model.identity import AppId
from handlers.commands.question import Question, Verb

AGAIN = "check-again"
SHARE = "share"
ASK = "ask"
OPEN = "open-argo-cd"


def check_again(question: Question) -> Block:
    return button("Check again", AGAIN, value=str(question))


def open_argo_cd(link: str) -> list[Block]:
    return [button("Open in Argo CD", OPEN, url=link)] if link.startswith(("https://", "http://")) else []


def footer(question: Question, link: str, age: str, *remarks: str) -> list[Block]:
    return [actions(check_again(question), *open_argo_cd(link)), age_line(age, *remarks)]


def age_line(age: str, *remarks: str) -> Block:
    return context(age[0].upper() + age[1:], *remarks)


def ask(label: str, verb: Verb, app: AppId, index: int) -> Block:
    return asking(label, Question(verb=verb, subject=app.address), index)


def asking(label: str, question: Question, index: int) -> Block:
    """`index` tells it from the others in its block."""
    return button(label, f"{ASK}:{index}", value=str(question))


def share(question: Question) -> Block:
    text = "Everyone in this channel will see it and its evidence, including people from other workspaces."
    return button(
        "Share", SHARE, value=str(question), confirm=confirmation("Share this answer?", text, "Share", "Keep private")
    )
