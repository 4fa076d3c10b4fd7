"""Recognises what asks for nothing: thanks, an "ok", an emoji."""

from collections.abc import Sequence

from handlers.language.clauses import Clause
from handlers.language.phrases import Phrases

_THANKS = Phrases("thanks|thank|cheers|appreciate~|kudos|gracias|merci|danke|grazie|obrigado|lifesaver|grateful")
_ACKNOWLEDGES = Phrases(
    """
    ok|yes|alright|right|sure|fine|cool|great|nice|good|perfect|awesome|excellent|brilliant|lovely|sweet|neat|amazing
    wonderful|fantastic|super|legend|ta|ack|acked|acknowledged|noted|understood|roger|gotcha|lgtm|np|done|phew|yay|wow
    lol|haha|hahaha|bye|goodbye|goodnight|gn|night|helpful|useful|agreed|indeed|true|beautiful|woohoo|hooray|nw
    got it|you, i see|understand, will do, makes|make sense, sounds|looks|all good|great|fine, on it, never mind
    copy that
    no worries|problem, good|nice|great job|work|bot|one|stuff|catch|find|night|to_know, well done, fair enough, see you
    you rock|are_the_best|are_a_star|saved_me|saved_my_night, love it|you
    that|it|this helps|helped|worked|did_it|fixed_it
    that|it|this explains it|that, i|we am|are? looking|checking|investigating into|at? it|this?, taking a look
    all set|clear
    i|we? will take|handle|check|look|do|try|wait|give|keep ... $, that is all|it, have a good|nice|great ..., no thanks
    my bad, ignore that|me
    """
)
_PADDING = Phrases(
    """
    a_lot|so|very|much|many|you|that|this|it|is|was|i|am|we|are|all|now|then|again|for_now|oh|ah|hm|hmm|well|bot|argo
    buddy|mate|dude|man|sir|guys|folks|team|friend|no
    """
)
_IS_A_QUESTION = Phrases("is|are|was|am")
_GREETS = Phrases("hey|hi|hello|hiya|yo|heya|howdy|morning|evening|afternoon")

_GOOD_NEWS = Phrases(
    "fixed|worked|helped|resolved|recovered|green|healthy|fine|good|back|works|did_it|did_the_trick|sorted"
)
_BAD_NEWS = Phrases(
    "not|still|again|but|down|broken|failing|stuck|crashing|red|degraded|wrong|worse|failed|crashed|dead"
)

VOCABULARY = _THANKS.words | _ACKNOWLEDGES.words


def is_only_small_talk(clauses: Sequence[Clause]) -> bool:
    """So is a message without a word."""
    if any(clause.is_question or _IS_A_QUESTION.begin(clause.text) for clause in clauses):
        return False
    return not clauses or (not any(_besides(_whole(clause)) for clause in clauses) and has_small_talk(clauses))


def has_small_talk(clauses: Sequence[Clause]) -> bool:
    """Whether it thanks or acknowledges, whatever else it does."""
    return any(
        _THANKS.occur_in(_whole(clause))
        or _ACKNOWLEDGES.occur_in(clause.lead_in)
        or (_ACKNOWLEDGES.occur_in(clause.text) and not _besides(clause.text))
        for clause in clauses
    )


def asks_more(clause: Clause) -> bool:
    is_more = _IS_A_QUESTION.begin(clause.text) or bool(_besides(clause.text))
    return clause.is_question or (clause.asks and is_more and not _THANKS.begin(clause.text))


def is_good_news(clause: Clause) -> bool:
    return not clause.asks and _GOOD_NEWS.occur_in(clause.text) and not _BAD_NEWS.occur_in(clause.text)


def is_bad_news(clause: Clause) -> bool:
    return not is_good_news(clause) and (clause.opener == "but" or _BAD_NEWS.occur_in(clause.text))


def is_only_a_greeting(clauses: Sequence[Clause]) -> bool:
    return not any(clause.text for clause in clauses) and any(_GREETS.occur_in(clause.lead_in) for clause in clauses)


def _besides(text: str) -> str:
    """What it says besides small talk."""
    return _PADDING.remove_from(_THANKS.remove_from(_ACKNOWLEDGES.remove_from(text)))


def _whole(clause: Clause) -> str:
    return clause.lead_in + clause.text
