"""Which of the apps that a sentence mentions it asks about."""

from collections.abc import Callable, Sequence
from functools import cached_property

from diagnostics.fleet.status import AppSummary
from diagnostics.model.identity import AppId
from handlers.answering.own_words.name_index import NameIndex, usual_form
from handlers.answering.own_words.name_mentions import Mention, find_mentions, may_name_an_app, unknown_name
from handlers.answering.own_words.name_words import Likeness
from handlers.answering.own_words.sentence import Sentence
from handlers.commands.registry import cued_commands
from handlers.language.clauses import Clause, split_clauses
from handlers.language.phrases import APP, Phrases
from handlers.language.vocabulary import GRAMMAR

_ASIDE = Phrases(
    """
    ^ not about|for|on? the? $
    except|besides|than|unlike|ignore|forget|without|instead_of|apart_from about|for|on? the? $
    related|due|similar|connected to the? $, caused by the? $, same as|with the? $, not mean|ask~|care about? $
    """
)
_IS_WELL = Phrases("is|was|looks|seems|works|are? fine|ok|healthy|good|green")


class NamedApps:
    """The apps in one message. They are listed only if some word could be a name."""

    def __init__(
        self, sentence: Sentence, list_apps: Callable[[], Sequence[AppSummary]], thread_apps: Sequence[AppId] | None
    ) -> None:
        """Both hold only apps that the asker may see. `thread_apps` is None outside a thread that has a topic."""
        self._sentence = sentence
        self._list_apps = list_apps
        self._may_name_any = may_name_an_app(sentence.words, cued_commands())
        self.thread_apps = thread_apps or ()
        self.in_thread = thread_apps is not None

    @cached_property
    def mentions(self) -> list[Mention]:
        found = find_mentions(self._sentence.words, self._index, cued_commands()) if self._may_name_any else []
        return [mention for mention in found if not self._is_only_a_word(mention)]

    @cached_property
    def clauses(self) -> list[Clause]:
        """With `APP` for each mention."""
        texts = [word.text for word in self._sentence.words]
        for mention in reversed(self.mentions):
            texts[mention.span.start : mention.span.stop] = [APP]
        return split_clauses(texts)

    @cached_property
    def unknown_name(self) -> str:
        """What seems to be a name, where none is known."""
        return "" if self.mentions else unknown_name(self._sentence.words, cued_commands(), anywhere=not self.in_thread)

    @cached_property
    def group(self) -> str:
        """The project, cluster or Argo CD that it names, if any."""
        typed = {usual_form(word.typed) for word in self._sentence.words if word.typed not in GRAMMAR} - {""}
        apps = self._index.apps if self._may_name_any else ()
        groups = (name for app in apps for name in (app.project, app.cluster, app.app.instance))
        return next((name for name in groups if usual_form(name.lower()) in typed), "")

    def meant_by(self, request: Clause | None) -> list[Mention]:
        """The mention in the request's own clause, or else in the nearest that has one; and any joined to it."""
        clauses = self.clauses
        place = next((at for at, clause in enumerate(clauses) if clause is request), len(clauses))
        for at in sorted(range(len(clauses)), key=lambda at: (clauses[at].is_background, abs(at - place), at)):
            if meant := self._first_in(clauses[at], is_request=at == place):
                joined = (each for each in clauses[at + 1 : at + 2] if each.opener in ("and", "or"))
                others = [self.mentions[each.apps.start] for each in joined if each.text == f"{APP} "]
                return [meant, *(each for each in self.mentions if each.span.start == meant.span.stop), *others]
        return [] if self.in_thread else self.mentions[:1]

    def candidates(self, meant: Sequence[Mention]) -> list[AppId]:
        """A word that fits several apps means the thread's, if that is one of them."""
        apps = ([app for app in each.apps if app in self.thread_apps] or each.apps for each in meant)
        return list(dict.fromkeys(app for some in apps for app in some))

    def are_beyond_doubt(self, request: Clause, meant: Sequence[Mention]) -> bool:
        """Whether the request is about one app that it takes no guess to tell."""
        if len(meant) != 1 or len(request.apps) > 1:
            return False
        (mention,) = meant
        if not mention.is_whole_name or len(mention.apps) > 1 or mention.elsewhere:
            return False
        if request.apps:
            # "Mute the alerts" may be about an app of that name, or about the thread's.
            return mention.likeness is Likeness.WHOLE or not self._sentence.is_in_a_cue(mention.span)
        # "It" must be the only app that the message and the thread are about.
        return {app for each in self.mentions for app in each.apps} | set(self.thread_apps) == set(mention.apps)

    def can_only_be_the_threads(self, request: Clause) -> bool:
        """Not so in "ledger is noisy, mute it", even if the asker knows of no such app."""
        name = self.unknown_name
        is_referred_to = "it" in request.text.split() and any(each.text.startswith(f"{name} ") for each in self.clauses)
        return not self.mentions and not (name and (is_referred_to or not name.isalpha()))

    def address(self, app: AppId) -> str:
        """Without its Argo CD, the name of an app in the default one would fit a namesake too."""
        return app.scoped(app.qualified) if len(self._index.named(app.address)) > 1 else app.address

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self._list_apps())

    def _is_only_a_word(self, mention: Mention) -> bool:
        """In a thread "the worker" is that of its app, and in "stop the notifications" they are the bot's."""
        if mention.likeness is Likeness.ROLE:
            return self.in_thread
        if mention.likeness is not Likeness.ORDINARY:
            return False
        if not mention.is_whole_name:
            return self._sentence.is_in_a_cue(mention.span)
        return self._sentence.is_the_command(mention.span)

    def _first_in(self, clause: Clause, *, is_request: bool) -> Mention | None:
        """It passes over an app that is only compared, blamed, excluded or said to be well."""
        pieces = clause.text.split(f"{APP} ")
        has_rival = len(self.mentions) > 1 or any("this " in each.text for each in self.clauses if each is not clause)
        for number, index in enumerate(clause.apps):
            before, after = f"{APP} ".join(pieces[: number + 1]), pieces[number + 1]
            is_blamed = clause.opener == "because" and before == "of "
            is_well = has_rival and not (is_request or clause.asks) and _IS_WELL.begin(after)
            if not (is_blamed or is_well or _ASIDE.end(before)):
                return self.mentions[index]
        return None
