"""The stand-in's messages in a terminal."""

import html
import re

from rich.text import Text

from bot.demo.standin.slack import buttons_of, words_of
from bot.demo.standin.workspace import BOT_USER, PERSON, Post
from bot.render.terminal import Screen

_BOLD = re.compile(r"(?<![\w`])\*(\S.*?)\*(?![\w`])")
_LINK = re.compile(r"<https?://[^|>]*\|([^>]*)>")


def print_post(screen: Screen, post: Post) -> None:
    if post.user != BOT_USER:
        screen.show()
        screen.show(Text(f"> {html.unescape(post.text)}", "bold green"))
        return
    indent = 6 if post.thread_ts else 2
    if post.thread_ts:
        screen.say("In the thread:", "dim", 4)
    words = _LINK.sub(r"\1", words_of(post).replace(f"<@{PERSON}>", "@you"))
    for index, part in enumerate(html.unescape(words).split("```")):
        for line in part.strip("\n").splitlines():
            if index % 2:
                screen.show(Text(line, "dim"), indent + 2)
            else:
                pieces = (screen.sentence(piece, "bold" if i % 2 else "") for i, piece in enumerate(_BOLD.split(line)))
                screen.show(Text.assemble(*pieces), indent)
    screen.say(" ".join(f"[{button['text']['text']}]" for button in buttons_of(post)), "blue", indent)
