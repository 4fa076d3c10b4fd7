"""Decides whether a message unmistakably asks for a change. Every word of the request must be accounted for."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from handlers.language.clauses import Clause
from handlers.language.lengths import LENGTH, take_lengths
from handlers.language.phrases import APP, Phrases

_POLITE_QUESTION = Phrases("can|could|would|will you please? mind|be_able_to?, can|could someone|somebody, mind")
_PROPOSAL = Phrases("can|could we, can|could i get|have")
_OPENING = Phrases(
    """
    please|now|go_ahead_and|go|do_me_a_favor|do_me_a_favour|you_can|you_may|feel_free_to|let_us|time_to|for_now|argo
    i|we? need|want|would_like you? to, it is time|ok|safe|fine to
    """
)
_ALREADY_KNOWN = Phrases("i|we know about_it|about_this?, known|expected issue|problem?, i|we am|are on it, on it, ack")
_SUBJECT = Phrases(
    """
    for|on|about|of|from|regarding? IT app|service|application?
    for|on|in|from|about? this|the APP? thread|incident|alert|issue, this|that|the noisy|annoying thing|app|one|APP
    the|these|those|this|its|your|all|all_the|any? APP? alert~|notification~|notifs|noise
    the|these|those|this|its|your|all|all_the|any? APP? ping~|posts|reminders|messages|spam
    """
)
_TIME = Phrases(
    """
    for|during? about|around|like|roughly|at_least|say|only? the|a? next|another|coming? LENGTH or_so|more|long?
    for a bit|while|little_while|moment, for now|the_moment|the_time_being
    """
)
_CLOSING = Phrases("please|now|right_now|again|thanks|thank_you|cheers|for_me|for_us|here|then|already|asap|too|bot|ok")
_UNFINISHED = Phrases("not|never|to|i|we|will|would|could|might|option|either")
_ALSO_A_REMARK = Phrases("silence, no more")
_GIVES_A_REASON = Phrases("i|we|it|this|that|they, $")
_PURPOSE = Phrases("to|for|during|as|due|whilst")
_CONDITIONS = ("if", "unless", "once", "after", "before", "or", "otherwise")
_DOUBT = Phrases(
    """
    ^ when|whenever|except|whether|hypothetically|suppose|imagine|say|said|says|example|for_example|wait|cancel|assuming
    say|says|said|saying|told_me|told_us|wrote|asked|asks|type~|typing|suggest~|was|is|like|command|syntax|options $
    kidding|joking|joke|jk|never_mind|scratch_that|ignore_that|disregard|hold_on|hold_off|not_yet|not_now|not_sure
    do|should not $, do not do, second thought~, should|shall i|we, leave it, bad idea, changed my mind
    that|this command
    ^ what|how|who|why|which ... do|does|happen~|work~|mean|that $, is that how|right|the|ok|possible, no wait
    """
)
_TAKES_BACK = Phrases("^ no|not|stop|wait")
_SOME_OTHER_TIME = Phrases(
    "later|tomorrow|tonight|overnight|weekend|monday|morning|starting|rest_of|all_day|all_night, at VERSION"
)
_HARMLESS = Phrases("if you can|could|would|do_not_mind, if possible, when you can|get_a_chance|have_a_moment")
_REPORTS_A_SILENCE = re.compile(rf"^from |{LENGTH} (?:now|already) ")

VOCABULARY = _SUBJECT.words


class Order(NamedTuple):
    """A request to change something."""

    clause: Clause
    length: timedelta | None


def find_order(clauses: Sequence[Clause], wordings: Phrases, rivals: Sequence[Clause]) -> Order | None:
    """None if anything casts doubt on it. `rivals` are all the clauses that speak of such a change."""
    places = [at for at, clause in enumerate(clauses) if clause in rivals]
    if len(places) != 1 or not _is_an_order(order := clauses[places[0]], wordings):
        return None
    earlier, later = clauses[: places[0]], clauses[places[0] + 1 :]
    if order.opener not in ("", "so", "but", "and", "then", "also") or _continues_another(order, earlier):
        return None
    lengths = take_lengths(order.text)[1]
    lengths += (each for clause in later if _is_only_a_length(clause) for each in take_lengths(clause.text)[1])
    if len(lengths) > 1 or not all(lengths) or any(map(_changes_it, later)):
        return None
    if later and not lengths and _is_left_open(order, later[0]):
        return None
    if any(_casts_doubt(clause, has_length=bool(lengths)) for clause in (*earlier, *later)):
        return None
    return Order(order, lengths[0] if lengths else None)


def _is_an_order(clause: Clause, wordings: Phrases) -> bool:
    text, lengths = take_lengths(clause.text)
    opening = f"(?:{_OPENING.pattern}|{_TIME.pattern}){{0,3}}"
    asking = f"(?:(?P<polite>{_POLITE_QUESTION.pattern})|(?P<proposal>{_PROPOSAL.pattern}))?"
    start = f"{_ALREADY_KNOWN.pattern}?(?P<app>{APP} )?{opening}{asking}{opening}"
    rest = f"(?:{_SUBJECT.pattern}|{_TIME.pattern}|{_CLOSING.pattern}){{0,6}}"
    purpose = f"(?P<purpose>(?<={LENGTH} ){_PURPOSE.pattern}[a-z ]*)?"
    if not (match := re.fullmatch(f"{start}(?P<verb>{wordings.pattern})(?P<rest>{rest}){purpose}", text)):
        return False
    says_please = "please " in text
    is_addressed = says_please or bool(match["polite"])
    return not (
        ((match["proposal"] or match["app"]) and not (lengths or says_please))
        or (clause.is_question and not (is_addressed or match["proposal"]))
        or _SOME_OTHER_TIME.occur_in(match["purpose"] or "")
        or _REPORTS_A_SILENCE.search(match["rest"])
        # "Muting it now" and "quiet for an hour" may only tell of something.
        or (re.match(r"\w{3,}ing ", match["verb"]) and "mind " not in text)
        or (match["verb"] == "quiet for " and not is_addressed)
        or (_ALSO_A_REMARK.begin(text) and not match["rest"])
    )


def _continues_another(order: Clause, earlier: Sequence[Clause]) -> bool:
    """As in "I will restart it and mute it", where the subject or a negation carries over."""
    if not earlier or _POLITE_QUESTION.begin(order.text) or "please " in order.text:
        return False
    last = earlier[-1].text
    if order.opener in ("and", "then"):
        return bool(last) and not _ALREADY_KNOWN.end(last)
    return _UNFINISHED.end(last)


def _is_left_open(order: Clause, following: Clause) -> bool:
    """As in a warning, "mute it and we miss the next one", or a list, "restart, mute, roll back"."""
    if following.opener == "and":
        return _GIVES_A_REASON.begin(following.text)
    return len(order.text.split()) == 1 and not _GIVES_A_REASON.begin(following.text)


def _is_only_a_length(clause: Clause) -> bool:
    text, lengths = take_lengths(clause.text)
    return bool(lengths) and not _CLOSING.remove_from(_TIME.remove_from(text))


def _changes_it(clause: Clause) -> bool:
    """It takes the order back, adds an app to it, or corrects its length."""
    text, lengths = take_lengths(clause.text)
    is_only_a_name = not _CLOSING.remove_from(_SUBJECT.remove_from(_TIME.remove_from(text)))
    corrects = bool(lengths) and (text.startswith("make ") or "instead " in text)
    takes_back = _TAKES_BACK.begin(text) and len(text.split()) < 4
    return takes_back or corrects or (bool(clause.apps) and is_only_a_name)


def _casts_doubt(clause: Clause, *, has_length: bool) -> bool:
    if not _HARMLESS.remove_from(f"{clause.opener} {clause.text}".lstrip()):
        return False
    if clause.opener in _CONDITIONS or (clause.opener == "until" and not has_length):
        return True
    is_a_fragment = clause.opener != "until" and not clause.only_reports and len(clause.text.split()) <= 4
    is_a_time = is_a_fragment and _SOME_OTHER_TIME.occur_in(clause.text)
    return is_a_time or _DOUBT.occur_in(clause.text)
