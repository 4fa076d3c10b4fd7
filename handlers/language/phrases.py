"""A small notation for phrases, which are matched against normalised words.

Commas and line ends separate phrases. Within one:

    a|b_c    `a`, or `b c`
    word~    any form of a regular word: `deploy~` is also `deploys`, `deployed`, `deploying` and `deployment`
    a|b?     the same, or nothing
    ...      up to five words
    a & b    both, in either order and however far apart
    ^ and $  the start and the end of a clause
    APP      an app's name
    IT       that, or a word that stands for it
    VERSION  such as `1.4.0` or `v2`
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

APP = "APP"
_IT = "APP|the_APP|it|this|that|them|this_one|that_one|this_thing|the_thing|this_app|the_app|this_service|the_service"
_SYMBOLS = {"...": r"(?:\S+ ){0,5}?", "VERSION": r"v?[0-9]\S* ", "&": r"(?:\S+ ){0,20}?", "^": "^", "$": "$"}


@dataclass(frozen=True)
class Phrases:
    """Some phrases, to be looked for in text in which a space follows every word."""

    notation: str = ""

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word that they hold, in every form."""
        slots = (slot for phrase in self._phrases for slot in phrase if slot not in _SYMBOLS)
        return frozenset(word for slot in slots for form in _forms(slot) for word in form.split()) - {APP}

    @cached_property
    def pattern(self) -> str:
        """A regular expression for any one of them."""
        return f"(?:{'|'.join(self._patterns) or '(?!)'})"

    def find(self, text: str) -> Iterator[re.Match[str]]:
        """The matches of different phrases may overlap."""
        if self.occur_in(text):
            for each in self._each:
                yield from each.finditer(text)

    def occur_in(self, text: str) -> bool:
        return bool(self._any.search(text))

    def end(self, text: str) -> bool:
        return bool(self._last.search(text))

    def begin(self, text: str) -> bool:
        return bool(self._any.match(text))

    def remove_from(self, text: str) -> str:
        """The longest match goes first."""
        for match in sorted(self.find(text), key=lambda match: -len(match[0])):
            if text[match.start() : match.end()] == match[0]:
                text = text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]
        return text.replace("\0", "")

    @cached_property
    def _phrases(self) -> list[list[str]]:
        written = [phrase.strip() for phrase in re.split(r"[,\n]", self.notation) if phrase.strip()]
        turned = (" & ".join(reversed(phrase.split(" & "))) for phrase in written if " & " in phrase)
        return [phrase.split() for phrase in (*written, *turned)]

    @cached_property
    def _patterns(self) -> list[str]:
        return ["".join(map(_slot_pattern, phrase)) for phrase in self._phrases]

    @cached_property
    def _each(self) -> list[re.Pattern[str]]:
        return [re.compile(rf"(?<!\S){pattern}") for pattern in self._patterns]

    @cached_property
    def _any(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\S){self.pattern}")

    @cached_property
    def _last(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\S){self.pattern}$")


def _slot_pattern(slot: str) -> str:
    if slot in _SYMBOLS:
        return _SYMBOLS[slot]
    forms = sorted(_forms(slot), key=lambda form: (-len(form), form))
    return f"(?:(?:{'|'.join(forms)}) ){'?' if slot.endswith('?') else ''}"


def _forms(slot: str) -> set[str]:
    written = slot.removesuffix("?").split("|")
    choices = {choice.replace("IT", it).replace("_", " ") for choice in written for it in _IT.split("|")}
    return {form for choice in choices for form in (_inflected(choice[:-1]) if choice.endswith("~") else (choice,))}


def _inflected(word: str) -> tuple[str, ...]:
    if re.search(r"[^aeiou]y$", word):
        return word, f"{word[:-1]}ies", f"{word[:-1]}ied", f"{word}ing"
    is_doubled = re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]|commit", word)
    stem = word + word[-1] if is_doubled else word.removesuffix("e")
    plural = f"{word}es" if word.endswith(("s", "x", "sh", "ch")) else f"{word}s"
    nouns = (f"{word}ment", f"{word}ments") if word.endswith("oy") else ()
    return word, plural, f"{stem}ed", f"{stem}ing", *nouns
