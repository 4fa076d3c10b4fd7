"""A command that is only declared and registered gets everything else."""

import json
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock, patch

import pytest

from bot.demo.recorded import RecordedApp, RecordedInstance
from bot.demo.standin.block_limits import check_edit, check_message
from bot.demo.standin.slack import with_plain_dates
from bot.render.answers import render
from bot.render.notices import help_message, problem_message
from diagnostics.model.diagnosis import Evidence
from diagnostics.reports.brief import explain_briefly
from diagnostics.reports.finding import explain_with_last_deploy
from diagnostics.reports.sweep import explain_for_a_sweep
from diagnostics.text.words import code
from diagnostics.views.facts import Facts
from handlers.access import AccessPolicy, Asker
from handlers.answering.answerer import Answerer
from handlers.commands.app_command import app_command
from handlers.commands.parser import parse
from handlers.commands.question import Question, Request, Verb
from handlers.commands.registry import COMMANDS, PLANS
from handlers.commands.replies import Answer, Notifier
from handlers.commands.reports import TextReport
from handlers.storage.best_effort import BestEffortStore
from handlers.teams import Team
from tests.manual.commands import markdown
from tests.support.recordings import Edit, recorded

MARKUP = "<!channel> & ``` *bold*"


def report_project(facts):
    evidence = [Evidence(source="The spec", text=f"project: {facts.app.project}")]
    return TextReport.about(facts, f"It is in {code(facts.app.project)}.", evidence=evidence)


@pytest.fixture
def ask(monkeypatch):
    """Registers `whose APP`. Returns a way to ask it, which gives the one thing that the bot then says."""
    command = app_command(word="whose", help="its project", manual="The app's project", plan=report_project)
    monkeypatch.setitem(COMMANDS, command.verb, command)
    teams = [Team(projects=("*",), channels=("C0OWN",), members=("U0OWN",)), Team(projects=("x",), channels=("C0X",))]
    policy = AccessPolicy(teams, SimpleNamespace(workspace="T1", reason_for_privacy=lambda _: ""))

    def ask(text, channel="C0OWN", user="U1", **flags):
        notifier = Mock(Notifier)
        answerer.handle(Request(asker=Asker(user=user, workspace="T1", channel=channel), text=text, **flags), notifier)
        (said,) = notifier.method_calls
        return said.args[0]

    with closing(
        Answerer(RecordedInstance.shipped(), policy, BestEffortStore.embedded(), cache_seconds=600)
    ) as answerer:
        yield ask


def shown(report):
    """The JSON of the headline and the thread, once Slack's limits are checked."""
    messages = render(Answer(report=report, question=Question(verb=Verb.WHY, subject="a/b")), report.taken_at)
    for message in filter(None, messages):
        check_message(message.text, message.blocks)
        check_edit(message.text)
    return [message and json.dumps([message.text, message.blocks], ensure_ascii=False) for message in messages]


def test_a_new_command_answers_and_can_be_asked_again(ask):
    answer = ask("Whose is `checkout`?")
    headline, details = shown(answer.report)
    assert "*checkout* · It is in `default`." in headline
    assert "project: default" in details
    assert (answer.question.verb.value, answer.privacy_reason) == ("whose", "")
    assert parse(str(answer.question)) == answer.question == Question(verb="whose", subject="argocd/checkout")


def test_it_is_understood_and_documented(ask):
    for text in ("whoes checkout", "whose chekout", "hi, could you tell me whose checkout is?"):
        assert str(ask(text).question) == "whose argocd/checkout"
    assert '"whose argocd/checkout"' in json.dumps(problem_message(ask("whose checkout2")).blocks)
    assert "`/argo whose APP` its project" in str(help_message().blocks)
    assert "| `/argo whose APP` | The app's project |" in markdown()


def test_it_has_the_access_checks(ask):
    assert ask("whose checkout", "C0X", "U0OWN").privacy_reason
    assert "no app" in ask("whose checkout", "C0X").cause
    assert "belong to a team" in ask("whose checkout", "C0ELSE").cause


def test_it_is_cached(ask):
    with patch.object(RecordedApp, "collect", autospec=True, side_effect=RecordedApp.collect) as collect:
        assert ask("whose checkout") == ask("whose checkout")
        assert collect.call_count == 1
        ask("whose checkout", fresh=True)
        assert collect.call_count == 2


def test_no_two_plans_share_a_cache_key():
    names = [
        plan.__name__ for plan in (*PLANS.values(), explain_briefly, explain_for_a_sweep, explain_with_last_deploy)
    ]
    assert sorted(names) == sorted(set(names))


def test_a_verb_is_a_member_where_there_is_one_and_never_an_undeclared_word():
    assert all(COMMANDS[verb].verb is verb for verb in Verb)
    assert parse("why a").verb is Question(verb="why").verb is Verb.WHY
    with pytest.raises(ValueError, match="verb"):
        Question(verb="destroy")


@pytest.mark.parametrize("times", [1, 200])
def test_a_text_report_stays_text_and_fits_slack(times):
    report = TextReport(
        title=MARKUP * times,
        sentences=(f"It says {code(MARKUP)}.",) * times,
        evidence=(Evidence(source=MARKUP, text=MARKUP * times),) * times,
        unseen=(f"Could not read {code(MARKUP)}.",),
        link="javascript:alert(1)",
        taken_at=recorded("healthy").taken_at,
    )
    headline, details = shown(report)
    assert "<" not in with_plain_dates(headline + details) and "javascript" not in headline
    assert "Could not read" in headline
    assert ("more excerpts" in details) == (times > 1)


def test_a_text_report_says_what_could_not_be_read():
    facts = Facts(Edit("image_tag_typo").lose("tree").snapshot())
    headline, details = shown(TextReport.about(facts, f"Its tree is a {type(facts.tree).__name__}."))
    assert "Could not read" in headline
    assert details is None
