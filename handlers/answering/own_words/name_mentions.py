"""Finds where a sentence names apps, among those that the asker may see."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from diagnostics.fleet.status import AppSummary
from diagnostics.model.identity import AppId
from handlers.answering.own_words.name_index import (
    ENVIRONMENTS,
    QUALIFIERS,
    REGIONS,
    ROLES,
    Alias,
    NameIndex,
    places_of,
    usual_form,
    words_of_name,
)
from handlers.answering.own_words.name_words import LINKS, Likeness, NameMatch, match_words
from handlers.language.phrases import Phrases
from handlers.language.tokenizer import MARKS, Word
from handlers.language.vocabulary import GRAMMAR

_BEFORE_A_NAME = Phrases(
    """
    with|for|of|on|about|in|to|at|from the|our|my? $, ^ is|was|has|did|does|check|are the|our|my? $, ^ the|our|my? $
    why|how|what|when is|are|was|did|does|has|will|can not? the|our|my? $, why $
    who ... deployed|changed|released|broke $
    """
)
_AFTER_A_NAME = Phrases("app|application|service|is|was|has|keeps|will|does|seems|looks|went|down|broken|stuck")
_MOST_MENTIONS = 20
_OBJECTS = frozenset({"the", "what", "why", "this", "my", "our"})


@dataclass(frozen=True, kw_only=True)
class Mention:
    """Some words that name an app, or one of several."""

    span: range
    typed: str
    likeness: Likeness
    apps: tuple[AppId, ...] = ()
    """Empty for a link to Argo CD or a glob, which the command looks up itself."""
    part: str = ""
    """The workload or pod by which it was named."""
    elsewhere: bool = False
    """The sentence names an environment or a region that is not theirs."""

    @property
    def is_whole_name(self) -> bool:
        return self.likeness is Likeness.WHOLE or {app.name for app in self.apps} == {self.typed}


def may_name_an_app(words: Sequence[Word], verbs: Collection[str]) -> bool:
    """If not, the apps need not be listed."""
    return any(_may_be_a_name(words, index, verbs) for index in range(len(words)))


def unknown_name(words: Sequence[Word], verbs: Collection[str], *, anywhere: bool) -> str:
    """The first word that stands where a name would, and is no English that the bot knows.

    With `anywhere`, one with a hyphen, a dot or a digit counts wherever it stands.
    """
    unknown = [
        word.typed
        for index, word in enumerate(words)
        if not word.is_known
        and word.text == word.typed
        and usual_form(word.typed) not in QUALIFIERS | ROLES
        and not word.typed[0].isdigit()
        and ((anywhere and not word.typed.isalpha()) or _stands_as_a_name(words, index, verbs))
    ]
    return min(unknown, key=str.isalpha, default="")


def find_mentions(words: Sequence[Word], index: NameIndex, verbs: Collection[str]) -> list[Mention]:
    """In the sentence's order. `verbs` are the commands, which a name may follow."""
    every = (each for at in range(len(words)) for each in _mentions_at(words, at, index, verbs))
    found = list(islice(every, _MOST_MENTIONS))
    kept: list[Mention] = []
    for mention in sorted(found, key=lambda each: (-len(each.span), -each.likeness)):
        if not any(set(mention.span) & set(other.span) for other in kept):
            kept.append(mention)
    # Beside a real name, "events" is the command, and "worker" a part of that app.
    if any(mention.likeness > Likeness.ORDINARY for mention in kept):
        kept = [mention for mention in kept if mention.likeness > Likeness.ORDINARY]
    return sorted(kept, key=lambda mention: mention.span.start)


def _may_be_a_name(words: Sequence[Word], at: int, verbs: Collection[str]) -> bool:
    word = words[at]
    if not word.typed or word.typed in GRAMMAR:
        return False
    return not word.is_known or word.is_corrected or _stands_as_a_name(words, at, verbs)


def _stands_as_a_name(words: Sequence[Word], at: int, verbs: Collection[str]) -> bool:
    start = next((index + 1 for index in range(at - 1, -1, -1) if words[index].text in MARKS or index < at - 6), 0)
    before, after = ("".join(f"{word.text} " for word in some) for some in (words[start:at], words[at + 1 : at + 3]))
    last = [word for word in before.split() if word not in ("the", "our", "my", "back")][-1:]
    return _BEFORE_A_NAME.end(before) or _AFTER_A_NAME.begin(after) or any(word in verbs for word in last)


def _mentions_at(words: Sequence[Word], at: int, index: NameIndex, verbs: Collection[str]) -> Iterator[Mention]:
    word = words[at]
    if not word.typed or word.typed in GRAMMAR:
        return
    if "/applications/" in word.typed or word.typed.endswith("*"):
        yield Mention(span=range(at, at + 1), typed=word.typed, likeness=Likeness.WHOLE)
        return
    stands_as_one = _stands_as_a_name(words, at, verbs)
    for match in filter(None, (_best_match(words, at, index), _split_by_a_phone(words, at, index))):
        if stands_as_one or match.likeness is not Likeness.ORDINARY:
            yield _narrowed(match, words)


def _best_match(words: Sequence[Word], at: int, index: NameIndex) -> NameMatch | None:
    word, here = words[at], range(at, at + 1)
    alias = index.aliased(word.typed) if not word.is_known else Alias([])
    if not word.typed.isalnum():
        if named := index.named(word.typed):
            return NameMatch(here, Likeness.WHOLE, named)
        if alias.apps:
            return NameMatch(here, Likeness.ALIAS, alias.apps, alias.part)
    if ":" not in word.typed and (match := match_words(words, at, index)):
        return match
    likeness = Likeness.ROLE if word.typed in ROLES else Likeness.ALIAS
    return NameMatch(here, likeness, alias.apps, alias.part) if alias.apps else None


def _split_by_a_phone(words: Sequence[Word], at: int, index: NameIndex) -> NameMatch | None:
    """As "front end" is, and "check out" where it is no verb."""
    if not words[at + 1 :] or not words[at + 1].typed or any(word.text in _OBJECTS for word in words[at + 2 : at + 3]):
        return None
    joined = words[at].typed + words[at + 1].typed
    apps = index.with_word(joined) if joined.isalpha() else []
    return (
        NameMatch(range(at, at + 2), Likeness.ORDINARY if words[at].is_known else Likeness.PART, apps) if apps else None
    )


def _narrowed(match: NameMatch, words: Sequence[Word]) -> Mention:
    """With those of the apps that are where the sentence says, those in trouble first."""
    apps, span, likeness, elsewhere = (
        list({app.app: app for app in match.apps}.values()),
        match.span,
        match.likeness,
        False,
    )
    for at, word in enumerate(words):
        place, before = usual_form(word.typed), words[at - 1].text if at else ""
        if at in span or not place or before == "not" or (place in GRAMMAR and before not in ("in", "the")):
            continue
        is_beside = at == span.start - 1 or (
            at >= span.stop and all(each.text in LINKS for each in words[span.stop : at])
        )
        if place not in QUALIFIERS and not (is_beside and len(apps) > 1):
            continue
        if there := [app for app in apps if set(words_of_name(place)) <= _traits(app)]:
            likeness = likeness if is_beside or there == apps else min(likeness, Likeness.PART)
            apps = there
        elif is_beside and place in QUALIFIERS and place != "test":
            kind = ENVIRONMENTS if place in ENVIRONMENTS else REGIONS
            elsewhere = elsewhere or all(_traits(app) & kind for app in apps)
    apps.sort(key=lambda app: (not app.troubles, app.app.name))
    typed = " ".join(words[at].typed or words[at].text for at in span)
    ids = tuple(app.app for app in apps)
    return Mention(span=span, typed=typed, likeness=likeness, apps=ids, part=match.part, elsewhere=elsewhere)


def _traits(app: AppSummary) -> set[str]:
    return {*words_of_name(app.app.name), *places_of(app)}
