"""Splits normalised words into clauses, and tells those that ask from those that only report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from handlers.language.phrases import APP, Phrases
from handlers.language.tokenizer import MARKS
from handlers.language.vocabulary import GRAMMAR

_JOINERS = {"and", "but", "so", "then", "or", "also", "otherwise", "plus"}
_BACKGROUND = {"because", "since", "after", "before", "while", "although", "though", "unless", "until", "if", "once"}
_QUESTION_WORDS = "what|why|who|how|which|when|where"
_HELPERS = "is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|should|shall|may|must"

_LEAD_IN = Phrases(
    """
    hey|hi|hello|hiya|yo|heya|howdy|dear|morning|good_morning|good_evening|good_afternoon there|team|all|folks|guys?
    argo|argo_why|bot|buddy|mate|dude|man|sir|guys|folks|ugh|argh|hmm|hm|um|uh|oh|ah|omg|lol|well|anyway|btw|fyi|sorry
    ok|yes|alright|thanks|thank_you|cool|great|ack|got_it|quick_question|question|urgent|excuse_me
    """
)
_NEW_START = Phrases(
    f"""
    can|could|would|will you, can|could|should|shall we|i, let us, {_QUESTION_WORDS}, is|did|has it|this|that|anything
    i|we am|are|have|will|need|want|know|think|do|was|were|had|did, it|this is|keeps, show|give|tell|get|send me|us
    """
)
_CARRIES_ON = Phrases(
    f"""
    {_QUESTION_WORDS}|{_HELPERS}|{"|".join(_JOINERS | _BACKGROUND)}|not|please|whether|that|think|sure|like|me|us
    know|see|idea|clue|explain|out|understand|show|check|care|ask~|wonder~|of|about|to|on|at|for|with|in|from|by|reason
    say~|said|tell|between|as|apply|match~|versus|than|from|deploy|see, what|which|how ...
    """
)
_ASKS = Phrases(
    f"""
    ^ {_QUESTION_WORDS}|{_HELPERS}|any|anything|anyone, please, let us|me, tell|show|give me|us, wonder~|curious
    i|we ... need|want|like|love|should, need|needs|want|wants to know|see|understand
    not know|sure|understand|tell|figure
    ask~ ... {_QUESTION_WORDS}|if|whether|for|about, needs|need a|an|to, ^ you can|may|should, ^ need|want
    ^ i|we? am|are? looking for, would be good|nice|great|helpful|useful, interested in, no idea
    """
)
_REPORTS = Phrases(
    f"""
    ^ i|we|he|she|they|someone|somebody|nobody, ^ already|tried|did|saw|checked|looked|read|ran|got, already
    {_HELPERS}|says|said|shows|showed|looks|looked|seems|keeps|went
    """
)
_PAST = re.compile(r"[a-z]{3,}ed (?:a|an|the|it|this|APP|back) ")
_COMMANDS_SOMEONE = Phrases("^ show|give|get|tell|list|check|see|find|pull|fetch|grab|print|send|display|explain|look")


@dataclass(frozen=True)
class Clause:
    """A run of words with one point to make. A space follows each, and `APP` stands for each app's name."""

    text: str
    opener: str
    """The conjunction in front of it, if any."""
    is_question: bool
    """Its sentence ends with a question mark."""
    ends_a_question: bool
    apps: range
    """Which of the message's `APP`s it holds."""
    lead_in: str = ""
    """A greeting or the like, which is left out of `text`."""

    @property
    def is_background(self) -> bool:
        return self.opener in _BACKGROUND and not self.asks

    @property
    def asks(self) -> bool:
        if self.opener in _BACKGROUND:
            return self.text.startswith(("can you ", "please "))
        return self.ends_a_question or _ASKS.occur_in(self.text) or _COMMANDS_SOMEONE.begin(self.text)

    @property
    def only_reports(self) -> bool:
        """As "I checked the logs" does. A fragment, such as "checkout logs", does not."""
        return self.is_background or (not self.asks and (_REPORTS.occur_in(self.text) or bool(_PAST.match(self.text))))


def split_clauses(texts: Sequence[str]) -> list[Clause]:
    clauses: list[Clause] = []
    for sentence, end in re.findall(r"((?:[^\s.?]\S* )+)([.?]?)", "".join(f"{text} " for text in texts)):
        parts = _parts(sentence.split())
        for number, (opener, text) in enumerate(parts, 1):
            first = clauses[-1].apps.stop if clauses else 0
            lead_in = re.match(f"{_LEAD_IN.pattern}*", text)
            start = lead_in.end() if lead_in else 0
            apps = range(first, first + text.split().count(APP))
            is_last = number == len(parts)
            clauses.append(Clause(text[start:], opener, end == "?", end == "?" and is_last, apps, text[:start]))
    return clauses


def _parts(words: list[str]) -> list[tuple[str, str]]:
    """The opener and the text of each clause. People on a phone leave out the commas."""
    parts, opener, text = [], "", ""
    for index, word in enumerate(words):
        is_conjunction = word in _JOINERS or word in _BACKGROUND
        if word == '"':
            continue
        if is_conjunction and _joins_no_clause(text, word, words[index + 1 : index + 2]):
            text += f"{word} "
        elif is_conjunction or word in MARKS:
            parts.append((opener, text))
            opener, text = word if is_conjunction else "" if text else opener, ""
        elif text and _starts_anew(text, words[index : index + 2]):
            parts.append((opener, text))
            opener, text = "", f"{word} "
        else:
            text += f"{word} "
    return [part for part in (*parts, (opener, text)) if part[1]]


def _starts_anew(before: str, words: list[str]) -> bool:
    if _COMPLAINT.end(before) and words[0] not in GRAMMAR and words[0] != APP and not words[0].endswith("ing"):
        return True
    return _NEW_START.begin(f"{' '.join(words)} ") and not _CARRIES_ON.end(before)


_COMPLAINT = Phrases(
    """
    ^ the? APP|it|this|that is|are|keeps|looks|seems? still? down|broken|bad|stuck|crashing|failing again?
    ^ the? pod|pods|deploy|release is|are|keeps|looks|seems? still? down|broken|bad|stuck|crashing|failing again?
    ^ the? APP|it|this|that|pod|pods|deploy|release is|are|keeps|looks|seems? still? wedged|hung|dead again?
    ^ the? APP|it|this|that|pod|pods|deploy|release is|are|keeps|looks|seems? still? red|degraded|noisy|flapping again?
    did not help|work
    """
)
_WITHIN_A_CLAUSE = Phrases(
    """
    check|see|know|me|us|wonder~|ask~|confirm|sure|out|verify if, a|little while, the|one|version|run before, at once
    or so, so slow|long|bad|much|many|far|broken|noisy|often|good|helpful, and a|an|the, go_ahead and, between ... and
    git|repo|live|cluster|desired and git|the|live|cluster|repo|desired|actual, ok|fine|healthy|up|down or not, off and
    hour|hours|day and VERSION, hour|hours and ten|fifteen|twenty|thirty|forty, hour|day|minute or two
    """
)


def _joins_no_clause(before: str, conjunction: str, after: list[str]) -> bool:
    text = f"{before}{conjunction} "
    return _WITHIN_A_CLAUSE.end(text) or any(_WITHIN_A_CLAUSE.end(f"{text}{word} ") for word in after)


VOCABULARY = _LEAD_IN.words
