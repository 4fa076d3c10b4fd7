"""Tells `check APP REVISION` from a sentence that begins with "check", such as "check payments prod"."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from diagnostics.text.words import sentences
from handlers.answering.own_words.interpreter import Interpretation, Interpreter
from handlers.answering.own_words.name_index import QUALIFIERS, usual_form, words_of_name
from handlers.answering.own_words.named_apps import NamedApps
from handlers.answering.own_words.sentence import Sentence
from handlers.apps.names import read_name
from handlers.commands.arguments import words_in
from handlers.commands.check import COMMAND, revision_in
from handlers.commands.question import Question, Verb
from handlers.language.vocabulary import GRAMMAR

_POLITE = frozenset({"please", "pls", "can", "could", "you"})
_FLAGS = frozenset({"--revision", "—revision"})
_NOUNS = frozenset({"revision", "commit", "branch", "tag", "version"})
_AROUND_A_NAME = frozenset({"the", "app", "in", "on", "at"})
_COMMIT_OR_VERSION = re.compile(r"[0-9a-f]{7,64}|v?\d+(?:\.\d+){1,2}(?:[+-][\w.+-]*)?")
_LIKE_A_REF = re.compile(r"main|master|develop|trunk|HEAD\S*|v\d+|\w\S*(?:[/_-]|\.\.)\S+")
_POD = re.compile(r".+-[b-df-hj-np-tv-xz24-9]{8,10}-[b-df-hj-np-tv-xz24-9]{5}")
_OF_A_PLACE = QUALIFIERS | {"east", "west", "north", "south", "central"}
_LONGEST_REMAINDER = 2


@dataclass(frozen=True)
class RevisionRequest:
    """A message whose last word may be a revision."""

    app_words: tuple[str, ...]
    revision: str
    is_sure: bool
    """Its last word can be no part of an app's name."""

    @classmethod
    def of(cls, text: str, sentence: Sentence) -> Self | None:
        typed = words_in(text.split())
        while typed and typed[0].lower() in _POLITE:
            del typed[0]
        while typed and typed[-1].lower() in _POLITE:
            del typed[-1]
        if len(typed) < 2 or typed[0].lower() != COMMAND.word:
            return None
        *before, last = typed[1:]
        if len(before) > 1 and last.lower() == "branch":
            before[-1], last = last, before[-1]
        revision, marker = revision_in(last), before[-1].lower() if before else ""
        app_words = tuple(before[:-1] if marker in _FLAGS | _NOUNS else before)
        if marker in _FLAGS or _COMMIT_OR_VERSION.fullmatch(revision):
            return cls(app_words, revision, is_sure=True)
        is_a_name = usual_form(last) in QUALIFIERS or not sentence.is_english(last)
        # "Version number" and "commit history" are English, but a branch may be called anything.
        if (marker in _NOUNS and is_a_name) or (marker == "branch" and not _says_what_to_check(last, sentence)):
            return cls(app_words, revision, is_sure=True)
        # Alone, it is the name or the address of an app, even of one that the asker may not see.
        is_an_app = not app_words and ("://" in last or ("/" not in last and not last.isalnum()))
        means_more = is_an_app or _is_an_object_or_a_place(last) or sentence.is_a_cue(last)
        return cls(app_words, revision, is_sure=False) if _LIKE_A_REF.fullmatch(last) and not means_more else None

    @property
    def question(self) -> Question:
        return Question(verb=COMMAND.verb, subject=" ".join(self.app_words), arguments=(self.revision,))

    def read(self, named_apps: Callable[[Sentence], NamedApps]) -> Interpretation | None:
        """None where the words have another meaning: the last is part of a name, or the others are no name."""
        words = self.app_words if self.is_sure else (*self.app_words, self.revision)
        sentence = Sentence(" ".join((COMMAND.word, *words)))
        apps = named_apps(sentence)
        named = {at for each in apps.mentions for at in each.span}
        if not self.is_sure and len(sentence.words) - 1 in named:
            return None
        if not self.app_words:
            return Interpretation(question=self.question, lacks_app=True) if self.is_sure or apps.in_thread else None
        own = range(1, len(Sentence(" ".join((COMMAND.word, *self.app_words))).words))
        rest = {usual_form(sentence.words[at].text) for at in own if at not in named}
        if apps.mentions and rest <= _AROUND_A_NAME | QUALIFIERS:
            return Interpreter(sentence, apps).about(self.question, apps.mentions[:1])
        if apps.in_thread and rest <= _AROUND_A_NAME | {"it", "this"}:
            return Interpretation(question=self.question.but(subject=""), lacks_app=True)
        # The command then says that it finds no such app.
        is_unknown = len(self.app_words) == 1 and not sentence.is_english(self.app_words[0])
        return Interpretation(question=self.question) if is_unknown else None


def with_revision_hint(meaning: Interpretation | None, sentence: Sentence, apps: NamedApps) -> Interpretation | None:
    """`check checkout hotfix` is answered as `why`, whose "healthy" must not pass for the outlook of a branch."""
    if not (meaning and meaning.question.verb is Verb.WHY and meaning.question.subject and len(apps.mentions) == 1):
        return meaning
    rest = [word.typed for word in sentence.words[apps.mentions[0].span.stop :] if word.typed]
    if sentence.words[0].text != COMMAND.word or not 0 < len(rest) <= _LONGEST_REMAINDER:
        return meaning
    if _says_what_to_check(rest[-1], sentence):
        return meaning
    hint = "This is the app as it is now. To check a branch, say `check APP branch NAME`."
    return replace(meaning, remark=sentences(meaning.remark, hint))


def _says_what_to_check(word: str, sentence: Sentence) -> bool:
    """Or when, as "health" and "again" do."""
    return word.lower() in GRAMMAR | _POLITE or sentence.is_a_cue(word)


def _is_an_object_or_a_place(word: str) -> bool:
    """As `deployment/web`, a pod's name and `us-east-1` are."""
    name = read_name(word)
    if name.names_a_workload or name.namespace in ("pod", "pods") or _POD.fullmatch(name.name):
        return True
    return not name.namespace and all(each in _OF_A_PLACE or each.isdigit() for each in words_of_name(name.name))
