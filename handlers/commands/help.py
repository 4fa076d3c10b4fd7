"""`/argo help`: the list of commands."""

from handlers.commands.command import Command
from handlers.commands.question import Question
from handlers.language.cues import Cues


def asks_for_help(first_word: str) -> bool:
    """No word at all does too, as do `-h` and `--help`."""
    return not first_word or first_word.lstrip("-") in ("help", "h")


_CUES = Cues(
    sure="""
        what all|else? can|do|does you|this_bot|the_bot|this_thing do, can|do i ask|say|type, what|who are you
        how do|does|to|can i? you|use_you|use_this|this_bot
        commands|usage|instructions|cheatsheet|syntax, how does this|it work
        how do|to|does|can i|we? mute|unmute|muting
        what does mute|unmute|muting|rollback|sync|restart|audit|fix|diff do|mean $, what is this bot
        you capable|support
        what you can? do, what can i do with you|this_bot, are you a bot|human, help me use|with_you, what ... ask you
        what ... you help|understand|answer, how to|should_i|do_i|can_i use|talk|ask, what can you tell me $
        your features|capabilities|options
    """,
    likely="docs|documentation|manual $, i am new, what is this $",
)

COMMAND = Command(
    word="help",
    help="",
    manual="This list",
    parse=lambda verb, _: Question(verb=verb),
    answer=None,
    cues=_CUES,
)
