"""The phrases that point to a command, and how much each counts where it stands."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from handlers.language.clauses import Clause
from handlers.language.phrases import Phrases
from handlers.language.vocabulary import GRAMMAR

SURE, LIKELY, FAINT = 4.0, 3.0, 2.0
ENOUGH = 1.3
"""A cue that scores less is only mentioned in passing."""
_SYMPTOM = 1.5
_REQUESTED_ACTION, _MENTIONED, _SHOWN, _REPORTED = 3.8, 0.4, 1.2, 0.3

_REFUSED = Phrases(
    """
    ^ do_not|not|no|never|stop $, ^ do_not|never|not ... $, no need ... $
    instead_of|rather_than|without|forget|skip ... $
    not need|want|care|ask~|interested|mean|going|bother|like ... $, i|we|please|us do|should|must|will|would? not $
    not the|a? $, never mind ... $
    """
)
_NO_REFUSAL = Phrases("know|sure|understand|see|find|tell|get|why")
_SHOW = Phrases(
    """
    get me|us? the|some? $
    show|give|see|list|pull|fetch|grab|print|send|display|paste|dump|view|need|want|check|share ... $
    """
)
_PROPOSED = Phrases(
    """
    ^ please|now|go|go_ahead_and|better|pretty_please? APP|the_APP? $, please $, let us|me $, i|we would? say|vote $
    can|could|should|shall|may|would|will you|we|i|someone|somebody|anyone|u not? please|safely|help|help_me|still? $
    i|we|you should|must|could|can|better|might|may $, ^ should|can|could|need|must|want $, why not $
    how|what about a? $
    need~|want~|like|have|time|how|safe|ok|possible|way|able|try~|going|ready|me|us|you|idea|best|sense|option~ to $
    do|make|use|run|try|trigger|start|force|perform a|an|the|another? $
    initiate|attempt|need~|want|preview|prepare|issue|kick_off|execute a|an|the|another? $
    would|will|could|might|should a|an $, for|worth|about|of|suggest|recommend|consider|try|tried a|an? $
    give IT|APP a $
    how do|can|would|should? i|we|you? $, if i|we $, show|see|get|have me|us? the|a $, what a|the? $, ^ would|will $
    help me|us? $
    """
)
_NO_ACTION = Phrases("out of, in, auto, fail~|refuse~|unable|supposed|seem~|due|tried|long|forever|waiting|meant to")
_NOT_PROPOSED = Phrases(
    """
    did|does|was|were|why|not|when|keep~|many|last|is|are|has|had|who|how_long
    pod|pods|container~|a|the|that|my|your|they $
    """
)
_ACTION_ADJECTIVES = Phrases("quick|manual|hard|full|rolling|force|forced|fresh|simple|clean|emergency|argo|argocd|pod")
_ACTION_REPORTED = Phrases(
    """
    of|on|for? APP? is|was|has|had|did|does|keeps|failed|fails
    of|on|for? APP? failing|stuck|hangs|hung|hanging|went|worked|finished|done
    status|state|loop~|count|error~|window~|wave~|hook~|policy|failure~|problem~|issue~|timed
    not work~|help~|happen~|finish~|go~|possible
    """
)


@dataclass(frozen=True, kw_only=True)
class Cues:
    """How people ask for one command. Each field holds phrases in the notation of `handlers.language.phrases`."""

    sure: str = ""
    """They leave little doubt: "who deployed"."""
    likely: str = ""
    """Names for what it shows. The command's own word is always one, unless it is an action or an order."""
    faint: str = ""
    """They decide only when nothing else does."""
    symptoms: str = ""
    """Words for trouble, which come with any request, and so count least."""
    actions: str = ""
    """Verbs that count only where they are proposed: "can we restart it", but not "did the restart help"."""
    orders: str = ""
    """For a command that changes something, the only wordings that run it. Its other cues get a button."""
    without_app: str = ""
    """They ask for it without an app, whichever is named: "is anything else broken"."""
    of_fleet: bool = False
    """It is about all apps, so its cues yield to an app that is named."""
    takes_length: bool = False
    """A length of time in the sentence is its duration."""
    details: Callable[[str], tuple[str, ...]] = lambda _: ()
    """Its arguments after the app, from the sentence's normalised words."""

    @cached_property
    def weighted(self) -> list[tuple[Phrases, float]]:
        tiers = (self.without_app, SURE), (self.sure, SURE), (self.likely, LIKELY), (self.faint, FAINT)
        more = (self.actions, _REQUESTED_ACTION), (self.symptoms, _SYMPTOM)
        return [*((Phrases(notation), weight) for notation, weight in (*tiers, *more)), (self.wordings, SURE)]

    @cached_property
    def wordings(self) -> Phrases:
        return Phrases(self.orders)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset().union(*(phrases.words for phrases, _ in self.weighted))

    @cached_property
    def order_words(self) -> frozenset[str]:
        return self.wordings.words - GRAMMAR


class Hit(NamedTuple):
    """One cue of a command, found in a clause."""

    command: str
    score: float
    """Zero for what the writer does not want."""
    clause: Clause
    span: range
    is_sure: bool
    without_app: bool
    is_an_order: bool


def weigh(clauses: Sequence[Clause], cues: Mapping[str, Cues]) -> list[Hit]:
    """The best first. Of equals, that is the one in the later clause, and then the longer."""
    hits: list[Hit] = []
    for clause in reversed(clauses):
        found = [hit for command, own in cues.items() for hit in _hits(command, own, clause)]
        # Whether the fleet is meant depends on the app, so its cues neither hide nor are hidden.
        longer = {(hit.command, hit.span, hit.score) for hit in found if not cues[hit.command].of_fleet}
        whole = (
            hit for hit in found if cues[hit.command].of_fleet or not any(_is_part_of(hit, *each) for each in longer)
        )
        hits += sorted(whole, key=lambda hit: -len(hit.span))
    return sorted(hits, key=lambda hit: -hit.score)


def _is_part_of(hit: Hit, command: str, span: range, score: float) -> bool:
    """As "log" is of "audit log"."""
    within = span.start <= hit.span.start and hit.span.stop <= span.stop and span != hit.span
    return within and command != hit.command and score >= hit.score


def _hits(command: str, cues: Cues, clause: Clause) -> Iterator[Hit]:
    text = clause.text
    mood = _REPORTED if clause.only_reports else 1
    for phrases, weight in cues.weighted:
        for match in phrases.find(text):
            before, after = text[: match.start()], text[match.end() :]
            if _REFUSED.end(before) and not _NO_REFUSAL.occur_in(before):
                score = 0.0
            elif weight == _REQUESTED_ACTION:
                score = _score_of_action(before, match[0], after, clause)
            else:
                score = (weight + _SHOWN * (weight >= LIKELY and mood == 1 and _SHOW.end(before))) * mood
            yield Hit(
                command,
                score,
                clause,
                range(*match.span()),
                weight == SURE,
                phrases.notation == cues.without_app,
                phrases is cues.wordings,
            )


def _score_of_action(before: str, action: str, after: str, clause: Clause) -> float:
    if (
        clause.opener in ("after", "since", "before", "until", "because")
        or _ACTION_REPORTED.begin(after)
        or _NO_ACTION.end(before)
    ):
        return _MENTIONED
    is_proposed = _PROPOSED.end(before) or _PROPOSED.end(_ACTION_ADJECTIVES.remove_from(before))
    if re.match(r"\w{3,}ing ", action):
        # "Restarting it now" tells what someone does, and "APP restarting" what the app does.
        return (
            _REQUESTED_ACTION if is_proposed and before not in ("", "APP ") and not clause.only_reports else _MENTIONED
        )
    if is_proposed or (before == "a " and clause.asks):
        return _MENTIONED if before == "will " and not clause.is_question else _REQUESTED_ACTION
    is_open = before.endswith(" to ") or not _NOT_PROPOSED.occur_in(before)
    return FAINT + 0.5 if is_open and not clause.only_reports else _MENTIONED
