"""Escaping for Slack's mrkdwn. Foreign text passes through one of these functions, and so stays text."""

import re

from diagnostics.text.words import CLOCK

_MARKUP_LOOKALIKES = str.maketrans({"*": "∗", "_": "ˍ", "~": "∼", "`": "ˋ", "\n": " "})
_CUT_MARK = "… (cut)"


def escape(sentence: str) -> str:
    """For a sentence of the diagnostics, whose foreign parts are already in `code`."""
    return sentence.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def plain(text: str) -> str:
    """For a foreign name outside of code. Slack has no way to escape its formatting marks."""
    inert = text[:253].translate(_MARKUP_LOOKALIKES)
    # With no-break spaces, a time in it is not taken for one of the bot's own.
    return escape(CLOCK.sub(lambda time: time[0].replace(" ", "\N{NO-BREAK SPACE}"), inert))


def mention(slack_id: str) -> str:
    """Of a user or a user group."""
    if not re.fullmatch(r"[UWS][A-Z0-9]+", slack_id):
        return plain(slack_id) or "someone"
    return f"<!subteam^{slack_id}>" if slack_id.startswith("S") else f"<@{slack_id}>"


def link(url: str, label: str) -> str:
    """Nothing for an address that could end its own markup."""
    return f"<{url}|{label}>" if re.fullmatch(r"https?://[\w.:/~%#-]{1,500}", url, re.ASCII) else ""


def linked(sentence: str, url: str, label: str) -> str:
    """As `escape`, with a link wherever the sentence has this address."""
    shown = link(url, label)
    return shown.join(map(escape, sentence.split(url))) if shown else escape(sentence)


def preformatted(text: str, limit: int) -> str:
    return f"```\n{clip(escape(text.replace('`', 'ˋ')), limit)}\n```"


def clip(text: str, limit: int) -> str:
    """Shorten escaped text without leaving half an entity, link or date token, or an open quotation."""
    if len(text) <= limit:
        return text
    kept = re.sub(r"&[a-z]*$|<[^<>]*$", "", text[: limit - len(_CUT_MARK) - 3]).rstrip("`")
    closing = "```" if kept.count("```") % 2 else "`" * (kept.count("`") % 2)
    return kept + _CUT_MARK + closing
