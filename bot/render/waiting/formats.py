"""How a wait ended, for the terminal, as Markdown and as JSON. The JSON's keys are public: only add to them."""

import json

from bot.render import as_json, terminal, wording
from bot.render.markdown.blocks import bullets, document, heading, links, paragraph
from bot.render.markdown.diagnosis import diagnosis_as_markdown
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.text.words import code, sentences, span
from handlers.waiting.waiter import WaitResult

_OUTCOMES = {Verdict.HEALTHY: "live and healthy", Verdict.WAIT: "still waiting"}
_AS_IT_RUNS = "What follows is about the app as it runs now, and may be no fault of the awaited revision."


def print_result(result: WaitResult) -> None:
    screen, progress = terminal.Screen(), result.progress
    screen.say(_title(result), "bold")
    for line in _body(result):
        screen.say(line)
    if unseen := _own_unseen(result):
        screen.heading(wording.NOT_SEEN)
        for line in unseen:
            screen.say(line, indent=2)
    if diagnosis := _explanation(result):
        screen.show()
        screen.say("" if progress.causes else _AS_IT_RUNS)
        terminal.print_diagnosis(diagnosis)


def result_as_markdown(result: WaitResult) -> str:
    progress, unseen = result.progress, _own_unseen(result)
    blocks = [heading(_title(result), 2), *map(paragraph, _body(result))]
    blocks += [heading(wording.NOT_SEEN, 3), bullets(unseen)] if unseen else []
    if diagnosis := _explanation(result):
        blocks += [paragraph("" if progress.causes else _AS_IT_RUNS), diagnosis_as_markdown(diagnosis)]
    elif progress.diagnosis:
        blocks.append(links([("Open in Argo CD", progress.diagnosis.link)]))
    return document(blocks)


def result_as_json(result: WaitResult) -> str:
    progress = result.progress
    body = {
        "app": result.app.name if result.app else result.name,
        "awaited": result.revision,
        "verdict": progress.verdict,
        "match": progress.arrival.match,
        "summary": progress.summary,
        "advice": progress.advice,
        "timedOut": result.timed_out,
        "waitedSeconds": round(result.waited.total_seconds()),
        "causes": [as_json.cause_as_json(cause) for cause in progress.causes],
        "unseen": progress.unseen,
        "diagnosis": progress.diagnosis and as_json.diagnosis_as_json(progress.diagnosis),
    }
    return json.dumps(body, indent=2)


def _title(result: WaitResult) -> str:
    verdict = result.progress.verdict
    emoji, word = wording.VERDICTS[verdict]
    name = code(result.app.label if result.app else result.name, 80)
    when = "at the timeout, after" if result.timed_out else "after"
    return f"{emoji} {name} · {_OUTCOMES.get(verdict, word)} {when} {span(result.waited)}"


def _body(result: WaitResult) -> list[str]:
    progress, diagnosis = result.progress, result.progress.diagnosis
    if not diagnosis:
        return [sentences(progress.summary, progress.advice)]
    if progress.verdict is not Verdict.HEALTHY:
        # The diagnosis follows, and opens with its first cause.
        opening = diagnosis.causes[0].summary if diagnosis.causes else ""
        return [sentences(progress.summary.removesuffix(opening).strip(), progress.advice)]
    notes = [f"Also: {cause.summary}" for cause in diagnosis.causes]
    return [progress.summary, sentences(diagnosis.live, diagnosis.checked), *notes]


def _explanation(result: WaitResult) -> Diagnosis | None:
    return None if result.progress.verdict is Verdict.HEALTHY else result.progress.diagnosis


def _own_unseen(result: WaitResult) -> list[str]:
    diagnosis = _explanation(result)
    return [line for line in result.progress.unseen if not diagnosis or line not in diagnosis.unseen]
