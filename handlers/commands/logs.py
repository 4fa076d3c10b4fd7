"""`/argo logs`: a container's log."""

import re
from collections.abc import Sequence

from diagnostics.errors import InputError
from diagnostics.model.identity import AppId
from diagnostics.reports.log_pages import Bookmark
from diagnostics.reports.logs import LogQuery, report_logs
from diagnostics.text.words import code
from handlers.apps.reader import InProgress
from handlers.commands.app_command import answer_about_app, plan_with
from handlers.commands.arguments import AppMissingError, words_in
from handlers.commands.command import Command, Invocation, Reply
from handlers.commands.question import Question, Verb
from handlers.language.cues import Cues
from handlers.language.phrases import Phrases

_PREVIOUS, _CURRENT, _MORE = "previous", "current", "more"
_OPTIONS = {
    **dict.fromkeys((_PREVIOUS, "prev", "-p", "--previous", "—previous"), _PREVIOUS),
    _CURRENT: _CURRENT,
    **dict.fromkeys((_MORE, "older", "earlier"), _MORE),
}
_BOOKMARK = re.compile(rf"{_MORE}:([0-9]{{1,4}}):([0-9a-f]{{6}})")
_FILLERS = frozenset(
    {"the", "my", "our", "its", "of", "for", "from", "in", "on", "and", "please", "pod", "pods", "container", "-c"}
    | {"--container", "run", "log", "logs", "lines", "last", "latest", "recent", "tail", "--tail", "-f", "failing"}
)
_LINE_COUNT = re.compile(r"(?:--tail=)?[0-9]+")
_NAME = re.compile(r"(?:[a-z.]{1,63}/)?[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?")
_USAGE = "`logs APP [WORKLOAD] [CONTAINER] [previous] [more]`"


def parse_logs(verb: Verb, typed: Sequence[str]) -> Question:
    words = [word for word in words_in(typed) if word.lower() not in _FILLERS]
    options = [_OPTIONS.get(word.lower(), word.lower()) for word in words if _is_option(word.lower())]
    names = [word for word in words if not _is_option(word.lower())]
    # After the app's name, `app` is the commonest name of a container.
    while len(names) > 1 and names[0].lower() in ("app", "application"):
        del names[0]
    subject, *rest = names or [""]
    rest = [name.lower() for name in rest if not _LINE_COUNT.fullmatch(name)]
    if odd := next((name for name in rest if not _NAME.fullmatch(name)), ""):
        raise InputError(f"{code(odd, 60)} is not the name of a workload, a pod or a container.", f"Try {_USAGE}.")
    question = Question(verb=verb, subject=subject, arguments=_words_of(_query_of([*rest, *options])))
    if not subject:
        raise AppMissingError(question)
    return question


def logs_question(app: AppId, query: LogQuery) -> Question:
    return Question(verb=COMMAND.verb, subject=app.address, arguments=_words_of(query))


def log_query(app: str, typed: Sequence[str]) -> LogQuery:
    """For a caller that has the app's name apart from the words after it."""
    return _query_about(app, parse_logs(COMMAND.verb, ["APP-NAME", *typed]).arguments)


def _query_about(subject: str, arguments: Sequence[str]) -> LogQuery:
    return _query_of(arguments).but(called=subject.lower() if _NAME.fullmatch(subject.lower()) else "")


def _is_option(word: str) -> bool:
    return word in _OPTIONS or bool(_BOOKMARK.fullmatch(word))


def _query_of(words: Sequence[str]) -> LogQuery:
    names = tuple(word.lower() for word in words if not _is_option(word))
    if len(names) > 2:
        raise InputError(f"I take one workload and one container, and got {len(names)} names.", f"Try {_USAGE}.")
    mark = next(filter(None, map(_BOOKMARK.fullmatch, words)), None)
    return LogQuery(
        names=names,
        previous=True if _PREVIOUS in words else False if _CURRENT in words else None,
        older=_MORE in words or mark is not None,
        before=Bookmark(from_end=int(mark[1]), digest=mark[2]) if mark else None,
    )


def _words_of(query: LogQuery) -> tuple[str, ...]:
    run = "" if query.previous is None else _PREVIOUS if query.previous else _CURRENT
    more = f"{_MORE}:{query.before.from_end}:{query.before.digest}" if query.before else _MORE * query.older
    return (*query.names, *filter(None, (run, more)))


def _answer(call: Invocation) -> InProgress[Reply]:
    query = _query_about(call.question.subject, call.question.arguments)
    return answer_about_app(plan_with(report_logs, query), call)


_SAYS_PREVIOUS = Phrases("previous|prior|crashed|dead|old, before ... crash~|died|restart~, last run|crash")
_SAYS_MORE = Phrases("more|older|further")


def _options_in(text: str) -> tuple[str, ...]:
    return tuple(word for word, phrases in ((_PREVIOUS, _SAYS_PREVIOUS), (_MORE, _SAYS_MORE)) if phrases.occur_in(text))


_CUES = Cues(
    sure="""
        stack trace~, stacktrace|traceback|stdout|stderr|backtrace, what ... log~|print~|output~, what ... logs say|show
        what is|does|did|was IT|the_pod|the_container|the_pods say|saying|complaining|spitting|throwing|write|writing
        ^ tail, what ... spit~|dump~|yell~|scream~ out|about?, last words, last|more ... lines, log lines|output|tail
        in the logs|log
    """,
    likely="log|output|exception|exceptions|tail|logging|logfile|console, error message|messages|text",
    details=_options_in,
)

COMMAND = Command(
    word="logs",
    arguments="APP [WORKLOAD]",
    help="the failing container's log",
    manual="The failing container's [log](#logs), with the other containers, its previous run and older lines",
    parse=parse_logs,
    answer=_answer,
    plan=report_logs,
    takes_workload=True,
    cues=_CUES,
)
