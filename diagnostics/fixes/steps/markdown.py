"""Sentences for a Git host, on which foreign text stays text.

A code span is not enough: GitLab closes issues from the raw text, and a squash copies it into a commit message.
"""

import re
import unicodedata

JOINER = "\u2060"
"""It cannot be seen, and no host's pattern matches across it."""
_CLOSING_WORDS = r"(?:clos|fix|resolv|implement|reopen)(?:e|es|ed|s|ing)?"
_TRIGGERS = re.compile(
    "|".join(
        (
            r"(?<![a-z0-9])@(?=\w)",
            r"[#!](?=\d)",
            r"\bgh(?=-\d)",
            r"/(?=(?:issues|pulls?|merge_requests|work_items)/\d)",
            # Before an issue of an outside tracker.
            rf"\b(?={_CLOSING_WORDS}[:\s`]{{1,9}}(?:issues? )?[a-z][a-z0-9_]{{0,30}}-\d)[a-z]",
            r"\[(?= ?(?:skip|ci|no|actions)[ _-])",
            r"no(?=_ci\*)",
            r"skip(?=-checks)",
        )
    ),
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\`*_\[\]<>&~$|]")
_AUTOLINK = re.compile(r":(?=//)|\bwww(?=\.)|(?<=\w)@|\[(?=\\\[)|:(?=[a-z](?:[a-z0-9+-]|\\_){0,40}:)", re.IGNORECASE)
"""Hosts look for these after they have undone the escapes: an address, Gitea's `[[link]]`, and an `:emoji:`."""
_CODE = re.compile(r"(`[^`]+`)")


def inert(text: str) -> str:
    """One line that mentions nobody, closes nothing and skips no pipeline. For a title or a commit message."""
    visible = (each for each in " ".join(text.split()) if unicodedata.category(each) not in ("Cc", "Cf", "Cs"))
    return _TRIGGERS.sub(_broken, "".join(visible))


def markdown(sentence: str) -> str:
    """The same, with only its `code` as markup. It must not begin a line, where `/` starts a GitLab quick action."""
    parts = _CODE.split(inert(sentence))
    parts[::2] = [_AUTOLINK.sub(_broken, _MARKUP.sub(r"\\\g<0>", part)) for part in parts[::2]]
    # Two code spans that touch would read as other ones.
    return "".join(part or JOINER * (0 < index < len(parts) - 1) for index, part in enumerate(parts))


def markdown_link(label: str, address: str) -> str:
    """Nothing for an address that could end its own markup."""
    return f"[{label}]({address})" if re.fullmatch(r"https?://[\w.:/~%?&=-]{1,500}", address, re.ASCII) else ""


def _broken(found: re.Match[str]) -> str:
    return found[0] + JOINER
