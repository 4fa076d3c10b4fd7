"""Turns a sentence into a question, by weighing the cues of every command."""

from collections.abc import Sequence
from dataclasses import dataclass

from diagnostics.errors import InputError
from diagnostics.model.identity import AppId
from diagnostics.text.words import code
from handlers.answering.own_words.name_mentions import Mention
from handlers.answering.own_words.named_apps import NamedApps
from handlers.answering.own_words.sentence import Sentence
from handlers.apps.finder import MOST_CHOICES
from handlers.commands.command import Command
from handlers.commands.question import Question, Verb
from handlers.commands.registry import COMMANDS
from handlers.language import small_talk
from handlers.language.cues import ENOUGH, LIKELY, SURE, Hit
from handlers.language.lengths import take_lengths
from handlers.language.orders import Order, find_order
from handlers.language.phrases import APP, Phrases

STATUS, HELP = Question(verb=Verb.STATUS), Question(verb=Verb.HELP)
_ABOUT_ONE_APP = Phrases("it|this|that|my|why|again|still, the app|deploy|deployment|pod|pods|sync|rollout|service")
_ABOUT_THE_THREAD = Phrases("with|on|in|for|about|of it|this|this_app|this_one $, here")


class UnclearError(InputError):
    """Words that are not acted on, with the questions that they may have meant."""

    def __init__(self, cause: str, remedy: str, suggestions: Sequence[Question]) -> None:
        super().__init__(cause, remedy)
        self.suggestions = tuple(suggestions)


@dataclass(frozen=True, kw_only=True)
class Interpretation:
    """What a sentence asks."""

    question: Question
    lacks_app: bool = False
    """It is about the thread's app."""
    choices: tuple[AppId, ...] = ()
    """The apps between which the asker must choose first."""
    remark: str = ""
    """Tells the asker of a guess, or why they must choose."""


class Interpreter:
    """Reads one message."""

    def __init__(self, sentence: Sentence, apps: NamedApps) -> None:
        self._sentence = sentence
        self._apps = apps
        self._clauses = apps.clauses
        self._text = "".join(clause.text for clause in self._clauses)
        self._hits = sentence.weigh(self._clauses)

    def read(self) -> Interpretation | None:
        """None for small talk. Raises UnclearError."""
        hit = self._best_hit()
        if self._is_small_talk(hit):
            return None
        meant = self._apps.meant_by(hit.clause if hit else None)
        if not hit and not meant and small_talk.is_only_a_greeting(self._clauses):
            return Interpretation(question=HELP)
        command = COMMANDS[hit.command if hit else Verb.WHY]
        if command.cues.of_fleet:
            return Interpretation(question=Question(verb=command.verb, subject=self._apps.group))
        if command.answer is None or (hit and hit.without_app):
            return Interpretation(question=Question(verb=command.verb))
        if command.cues.orders:
            return self._change(command, meant)
        question = Question(verb=command.verb, arguments=command.cues.details(self._text))
        if meant:
            return self.about(question, meant)
        if self._apps.in_thread:
            return self._about_the_thread(question)
        if not hit and not self._apps.group:
            remedy = "Name an app, as in `why APP`, or try one of these."
            raise UnclearError("I did not understand that.", remedy, [STATUS, HELP])
        return self._about_no_known_app(question)

    def _best_hit(self) -> Hit | None:
        orders = {hit.command: hit for hit in self._hits if hit.is_an_order}
        if ordered := next((hit for command, hit in orders.items() if self._order_for(command)), None):
            return ordered._replace(score=SURE)
        hits = [hit for hit in self._hits if hit.score >= ENOUGH and self._applies(hit)]
        if hits and not (self._apps.in_thread or self._apps.mentions) and _needs_an_app(COMMANDS[hits[0].command]):
            # "Which apps are out of sync" asks for no diff.
            return next((hit for hit in hits if COMMANDS[hit.command].cues.of_fleet and hit.score >= LIKELY), hits[0])
        return next(iter(hits), None)

    def _applies(self, hit: Hit) -> bool:
        """What is about no app yields to one that is named, and unless it is plain, to the thread's too."""
        command = COMMANDS[hit.command]
        if hit.without_app or not (command.cues.of_fleet or command.answer is None):
            return True
        if command.cues.of_fleet and any(each.is_an_order and each.clause is hit.clause for each in self._hits):
            return False
        if self._apps.meant_by(hit.clause):
            return hit.score >= SURE and command.answer is None
        return not self._apps.in_thread or (hit.is_sure and not _ABOUT_THE_THREAD.occur_in(hit.clause.text))

    def _is_small_talk(self, hit: Hit | None) -> bool:
        """Thanks may come with news, as in "thanks, the rollback worked"."""
        clauses = self._clauses
        if not small_talk.has_small_talk(clauses) or any(map(small_talk.asks_more, clauses)):
            return False
        if any(clause.text == f"{APP} " for clause in clauses):
            return False
        if hit and (hit.command != Verb.WHY or (hit.score >= LIKELY and not small_talk.is_good_news(hit.clause))):
            return False
        return not any(small_talk.is_bad_news(each.clause) for each in self._hits if each.command == Verb.WHY)

    def about(self, question: Question, meant: Sequence[Mention]) -> Interpretation:
        first, apps = meant[0], self._apps.candidates(meant)
        typed = code(" or ".join(each.typed for each in meant), 80)
        if not first.apps:
            return Interpretation(question=question.but(subject=first.typed))
        if first.part and COMMANDS[question.verb].takes_workload:
            question = question.but(arguments=(first.part, *question.arguments))
        if len(apps) > 1 or first.elsewhere:
            why = f"I find no {typed} there." if first.elsewhere else f"{typed} fits {len(apps)} apps."
            return Interpretation(question=question, choices=tuple(apps), remark=why)
        remark = "" if first.is_whole_name else f"I took {typed} to mean {code(apps[0].label)}."
        return Interpretation(question=question.but(subject=self._apps.address(apps[0])), remark=remark)

    def _about_the_thread(self, question: Question) -> Interpretation:
        # A word of letters alone is more likely English than a name.
        name, remark = "" if self._apps.unknown_name.isalpha() else self._apps.unknown_name, ""
        if name and COMMANDS[question.verb].takes_workload:
            question = question.but(arguments=(name, *question.arguments))
        elif name:
            remark = f"I find no app named {code(name, 80)}, so this is about the thread's."
        return Interpretation(question=question, lacks_app=True, remark=remark)

    def _about_no_known_app(self, question: Question) -> Interpretation:
        name, group = self._apps.unknown_name, self._apps.group
        if not _needs_an_app(COMMANDS[question.verb]):
            return Interpretation(question=question)
        if question.verb is Verb.WHY and (group or not (name or _ABOUT_ONE_APP.occur_in(self._text))):
            return Interpretation(question=STATUS.but(subject=group))
        return Interpretation(question=question.but(subject=name), lacks_app=not name)

    def _order_for(self, command: str) -> Order | None:
        rivals = [hit.clause for hit in self._hits if hit.is_an_order]
        return find_order(self._clauses, COMMANDS[command].cues.wordings, rivals)

    def _change(self, command: Command, meant: Sequence[Mention]) -> Interpretation:
        """Anything short of a plain order about a plainly named app, or about the thread's, gets buttons."""
        apps, order = self._apps, self._order_for(command.verb)
        lengths = [order.length] if order else take_lengths(self._text)[1]
        length = lengths[-1] if lengths and command.cues.takes_length else None
        question = Question(verb=command.verb, duration=length or None)
        if order and order.length == length and not self._sentence.is_misspelt_or_quoted(command):
            if apps.are_beyond_doubt(order.clause, meant):
                return self.about(question, meant)
            if apps.can_only_be_the_threads(order.clause):
                return Interpretation(question=question, lacks_app=True)
        subjects = [apps.address(app) for app in apps.candidates(meant)[:MOST_CHOICES]]
        subjects = subjects or ([apps.group] if apps.group else [app.address for app in apps.thread_apps])
        if not subjects:
            remedy = f"To be sure, I need it in so many words: `{command.verb} {command.arguments}`."
            raise UnclearError("I have changed nothing.", remedy, [HELP])
        offered = [question.but(subject=subject) for subject in subjects[:MOST_CHOICES]]
        raise UnclearError("I have changed nothing.", f"To {command.verb}, press the button.", offered)


def _needs_an_app(command: Command) -> bool:
    try:
        command.parse(command.verb, ())
    except InputError:
        return True
    return False
