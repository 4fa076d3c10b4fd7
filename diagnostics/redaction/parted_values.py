"""Hides a value that a log parts from its name: on the next line, in another field, or in the next column.

These can be short, and look like any word, so each is hidden only in the line where it stands.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from diagnostics.redaction.assignments import VALUE
from diagnostics.redaction.clues import ERROR_WORD, is_a_name, is_no_value, is_what_is_missing
from diagnostics.redaction.names import HIDDEN, SECRET_WORD_CLUES, is_secret_flag, names_a_password, names_a_secret
from diagnostics.text.logs.lines import parse

_LINE_BREAK = re.compile(r"\\[nr]|[\n\r]")
_WORD = re.compile(r"[\w.-]+")
_AWAITS_A_VALUE = re.compile(r"""(?:[:=](?: ?[|>][+-]?| ?["'])?|=>|\\|\bis|(?<=\w)>)\Z""")
_LONE_VALUE = re.compile(r"""(?:- )?["']?([^\s"']{3,200}?)["']?[,;]?(?: ?\\)?""")
_NO_LONE_VALUE = re.compile(
    r"[A-Za-z_][\w.-]*(?::|=[^=].*)|[A-Z_]{3,}=|\.{0,2}/.*|--?[a-z-]+|<.*>|\W+|\w+://.*|.*\.\.\."
)
"""The next key or assignment, a path, a flag, a tag, a rule, an address or a sign of progress."""
_MIXED = re.compile(r"(?=.*[a-z])(?=.*\d)[^\s:/]{4,200}")
_LABEL = re.compile(r"""(?i)(?<![\w.])(?:name|key|var|variable|env|setting|property)["']?[:=] ?["']?([\w.-]{1,100})""")
_VALUE_FIELD = re.compile(rf"""(?i)(?<![\w.])(?:old|new)?_?val(?:ue)?["']?[:=] ?({VALUE})""")
_COLUMNS = re.compile(
    r"""(?<![\w.-])([\w.-]{1,100}+)(?:["'], ?["']([^\s"']++)["'][)\]]| {1,80}+[|│] {1,80}+([^\s|│]++) {1,80}+[|│])"""
)
_LAST_FIELD = re.compile(r"(?<![\w.-])([\w.-]{1,100}+): (\S++)(?: \(.*\))?\Z")
_CHOSEN_WORD = re.compile(r"(?=.*[a-z])[^\s:/]{4,200}")
_FAILURE = re.compile(r"(?i)timeout|unauthori[sz]ed|forbidden|refused|cancell?ed|.*(?:error|exception)")
_OPEN_QUOTATION = re.compile(
    r"""(?<![\w.-])([\w.-]{1,100}+)["']?\]? ?(?:=>|:=|[=: ]) ?(["'])(?:\\.|(?!\2)[^\\])*+\\?\Z"""
)
_QUOTES = {'"': re.compile(r'(?<!\\)"'), "'": re.compile(r"(?<![\\\w])'|(?<!\\)'(?!\w)")}
"""Neither an escaped one nor an apostrophe."""
_MOST_QUOTED_LINES = 20
_NEARBY_WORDS = 8
_NEARBY = 200


def without_parted_values(lines: list[str]) -> list[str]:
    secrets: dict[int, set[str]] = defaultdict(set)
    filled = [at for at, line in enumerate(lines) if line.strip()]
    for position, at in enumerate(filled):
        lower = lines[at].lower()
        if any(clue in lower for clue in SECRET_WORD_CLUES):
            for place, value in _values(lines, at, filled[position + 1 : position + 3]):
                secrets[place].add(value)
    return [_without(line, secrets[at]) if at in secrets else line for at, line in enumerate(lines)]


def without_quoted_continuations(lines: list[str]) -> list[str]:
    """Hides the later lines of a quoted secret. It comes first, since hiding the first line closes the quotation."""
    kept = list(lines)
    for at, line in enumerate(lines):
        lower = line.lower()
        if any(clue in lower for clue in SECRET_WORD_CLUES) and any(quote in line for quote in _QUOTES):
            for place, value in _continuations(lines, at):
                without = _without(kept[place], {value})
                # The log reader may have rewritten it.
                kept[place] = without if without != kept[place] else HIDDEN
    return kept


def _continuations(lines: list[str], at: int) -> Iterator[tuple[int, str]]:
    own = _said(lines[at])
    for index, text in enumerate(own):
        opened = _OPEN_QUOTATION.search(text)
        if opened and names_a_secret(opened[1]) and len(_QUOTES[opened[2]].findall(text)) % 2:
            places = range(at + 1, min(at + _MOST_QUOTED_LINES, len(lines)))
            later = ((place, each) for place in places for each in _said(lines[place]))
            yield from _up_to(_QUOTES[opened[2]], chain(((at, each) for each in own[index + 1 :]), later))


def _up_to(quote: re.Pattern[str], texts: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
    """Nothing unless the next quote is unpaired: a line that was cut leaves its quotation open for good."""
    inside: list[tuple[int, str]] = []
    for place, text in texts:
        if quotes := list(quote.finditer(text)):
            last = text[: quotes[0].start()].strip()
            return [*inside, *([(place, last)] if last else [])] if len(quotes) % 2 else []
        inside.append((place, text))
    return []


def _values(lines: list[str], at: int, following: list[int]) -> Iterator[tuple[int, str]]:
    """Those that the line `at` names, each with its own line."""
    own = _said(lines[at])
    later = [(place, text) for place in following for text in _said(lines[place])[:1]][:1]
    for before, (place, text) in zip(own, [*((at, each) for each in own[1:]), *later], strict=False):
        if value := _lone_value(before[-_NEARBY:], text):
            yield place, value
        if _is_labelled(before) and not _VALUE_FIELD.search(before):
            yield from ((place, value) for value in _value_fields(text))
    # JSON that is whole has been judged by its structure, which tells one pair from the next.
    if "{" not in lines[at] and "[" not in parse(lines[at]).text.replace(HIDDEN, "") and _is_labelled(lines[at]):
        yield from ((at, value) for value in _value_fields(lines[at]))
    # The log reader joins a message and its error field: `bad password: …`.
    pairs = [found.groups() for text in own if (found := _LAST_FIELD.search(text[-_NEARBY:]))]
    yield from ((at, value) for name, value in pairs if _may_be_chosen(name, value) and not is_a_name(value))
    pairs += [(found[1], found[2] or found[3]) for found in _COLUMNS.finditer(lines[at])]
    for name, value in pairs:
        if names_a_secret(name) and _MIXED.fullmatch(value) and not is_a_name(value):
            yield at, value


def _may_be_chosen(name: str, value: str) -> bool:
    """A password can be any word, but for one that says what went wrong."""
    is_a_word = _CHOSEN_WORD.fullmatch(value) and not _FAILURE.fullmatch(value)
    return names_a_password(name) and bool(is_a_word) and _could_be_secret(value)


def _said(line: str) -> list[str]:
    """Without its logger's prefix or JSON, and line by line."""
    return [part.strip() for part in _LINE_BREAK.split(parse(line).text) if part.strip()]


def _lone_value(before: str, text: str) -> str:
    found, words = _LONE_VALUE.fullmatch(text), _WORD.findall(before)[-_NEARBY_WORDS:]
    if not found or not words or _NO_LONE_VALUE.fullmatch(found[1]) or not _could_be_secret(found[1]):
        return ""
    value, last = found[1], words[-2] if words[-1] == "is" and len(words) > 1 else words[-1]
    if not (_AWAITS_A_VALUE.search(before) or (is_secret_flag(last) and before.endswith(last))):
        return value if before == last and names_a_secret(last) and _MIXED.fullmatch(value) else ""
    if names_a_password(last) and names_a_secret(last):
        is_missing = is_what_is_missing(last, value, f"{before} {value}", len(before), len(before) + len(value) + 1)
        return "" if is_missing else value
    # As in "Use this password to log in:".
    is_announced = before.endswith(":") and any(map(names_a_secret, words)) and _MIXED.fullmatch(value)
    return value if (names_a_secret(last) or is_announced) and not is_a_name(value) else ""


def _is_labelled(text: str) -> bool:
    return any(map(names_a_secret, _LABEL.findall(text)))


def _value_fields(text: str) -> Iterator[str]:
    return filter(_could_be_secret, (value.rstrip(",").strip("\"'\\") for value in _VALUE_FIELD.findall(text)))


def _could_be_secret(value: str) -> bool:
    return HIDDEN not in value and not is_no_value(value) and not ERROR_WORD.fullmatch(value)


def _without(line: str, values: set[str]) -> str:
    """In a structured line, a value stands in its escaped form."""
    written = values | {json.dumps(value)[1:-1] for value in values}
    forms = "|".join(map(re.escape, sorted(written, key=len, reverse=True)))
    return re.sub(rf"(?:(?<![^\W_])|(?<=\\[nrt]))(?:{forms})(?![^\W_])", HIDDEN, line)
