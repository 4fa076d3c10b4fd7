"""The buttons below a diagnosis: what helps now, and a menu for the rest."""

from collections.abc import Sequence

from bot.render.block_kit.actions import ask, asking, check_again, open_argo_cd
from bot.render.block_kit.blocks import Block, actions
from bot.render.block_kit.menus import overflow
from bot.render.fixes.previews import fix_buttons
from diagnostics.analysis.catalogue import Family, Trait, has_trait, kind_of
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.model.identity import AppId
from diagnostics.reports.log_choice import names_of
from diagnostics.reports.logs import LogQuery
from diagnostics.rules.common.log_excerpt import quoted_container
from handlers.commands.events import COMMAND as EVENTS
from handlers.commands.logs import logs_question
from handlers.commands.question import Question, Verb
from handlers.proposals.offers import Offer

MOST_FIX_BUTTONS = 2
_MOST_IN_THE_MENU = 5
_SHOW_IN_EVENTS = (
    *(Family.PODS, Family.NODES, Family.SETUP, Family.WORKLOADS),
    *(Family.CUSTOM, Family.CROSSPLANE, Family.OTHER),
)


def action_row(diagnosis: Diagnosis, question: Question, offers: Sequence[Offer]) -> Block:
    *logs, events = evidence_buttons(diagnosis)
    scene, lead = _scene(diagnosis), next(iter(diagnosis.causes), None)
    again, diff = check_again(question), ask("Diff", Verb.DIFF, scene, 2)
    kind = kind_of(lead) if lead else None
    shown = [again] if diagnosis.verdict is not Verdict.INTERVENE else []
    if logs:
        shown += logs
    elif kind and kind.family in _SHOW_IN_EVENTS:
        shown.append(events)
    elif lead and kind and (kind.family is Family.DRIFT or has_trait(lead, Trait.SYNC_HELPS)):
        shown.append(diff)
    history, fixes = ask("History", Verb.HISTORY, scene, 3), ask("All fixes", Verb.FIX, scene, 4)
    folded = [
        each for each in (again, diff, history, fixes, *open_argo_cd(diagnosis.link), events) if each not in shown
    ]
    return actions(*fix_buttons(offers)[:MOST_FIX_BUTTONS], *shown, *overflow(folded[:_MOST_IN_THE_MENU]))


def evidence_buttons(diagnosis: Diagnosis) -> list[Block]:
    """Logs, if a cause quotes a log or the first one's container has run, and Events."""
    logs = [
        asking("Logs", logs_question(cause.app or diagnosis.app, LogQuery(names=names_of(*names))), 1)
        for cause in diagnosis.causes
        if (names := quoted_container(cause) or (cause is diagnosis.causes[0] and diagnosis.failing_container))
    ]
    return [*logs[:1], ask("Events", EVENTS.verb, _scene(diagnosis), 0)]


def _scene(diagnosis: Diagnosis) -> AppId:
    """The app in which the cause lies, and so whatever is to be read, compared or fixed."""
    return next((cause.app for cause in diagnosis.causes[:1] if cause.app), diagnosis.app)
