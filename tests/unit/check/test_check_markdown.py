"""`check --markdown`, read back by a Markdown parser."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given

from bot.render.markdown.check import check_as_markdown, check_problem_as_markdown
from diagnostics.errors import ArgoWhyError
from diagnostics.model.check import CheckFinding, CheckReport, CheckRun, Outlook, UncheckedApp
from diagnostics.model.diagnosis import Cause, Evidence, Patch
from diagnostics.model.git import FieldOrigin
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId, ObjectRef
from diagnostics.text.words import code
from tests.support.command_line import run
from tests.support.markdown import PARSER, foreign, shape

COMMIT = "c0ffee1" + "0" * 33
WEB = ObjectRef(cluster="prod", kind="Deployment", name="web")
LINE = FieldOrigin(file="values.yaml", line=9, key="tag", confirmed=True, link="https://git.example/values.yaml#L9")
GITHUBS_LIMIT = 65_536


def app_id(name):
    return AppId(instance=DEFAULT_INSTANCE, namespace="argocd", name=name)


def finding(summary="It is refused.", outlook=Outlook.WILL_FAIL, doubt="", **fields):
    cause = Cause(**{"id": "invalid-manifest", "summary": summary, "advice": "Correct it.", "resource": WEB} | fields)
    return CheckFinding(outlook=outlook, cause=cause, doubt=doubt)


def report(name, *findings, **fields):
    outlook = findings[0].outlook if findings else Outlook.NO_FAULT_FOUND
    known = {"cluster": "prod", "namespace": "shop", "taken_at": datetime.now(UTC), "link": "", "outlook": outlook}
    return CheckReport(app=app_id(name), revision=COMMIT, findings=findings, **known | fields)


def written(*reports, strict=False, **fields):
    return check_as_markdown(CheckRun(revision=COMMIT, reports=reports, **fields), strict=strict)


def unfolded(text):
    return re.sub(r"(?s)<details>.*?</details>", "", text)


def test_the_verdict_leads_and_a_finding_has_its_line_patch_and_evidence():
    patch = Patch(target=WEB, where="Put it in `values.yaml`.", text="image:\n  tag: 1.4.0\n", origin=LINE)
    refused = finding(origin=LINE, patches=(patch,), evidence=(Evidence(source="The dry run", text="is invalid"),))
    doubted = finding("It needs a Secret.", Outlook.MAY_FAIL, "I never read Secrets.")
    text = written(report("shop", refused, doubted, existing=(finding("An old fault."),), not_checked=("Images.",)))
    assert re.findall(r"(?m)^#+ (.*)", text) == [
        "🔴 `shop` will fail at `c0ffee1`",
        "Will fail: It is refused.",
        "May fail: It needs a Secret.",
    ]
    assert f"`tag` is set in [`values.yaml:9`]({LINE.link})." in unfolded(text)
    assert f"Put it in [`values.yaml`]({LINE.link})." in unfolded(text)
    assert "I never read Secrets." in unfolded(text)
    assert [each.content for each in PARSER.parse(text) if each.type == "fence"] == [patch.text, "is invalid\n"]
    assert "without this change</summary>\n\n- An old fault." in text
    assert "Not checked</summary>\n\n- Images." in text


def test_what_limits_a_green_verdict_takes_no_click():
    text = unfolded(written(report("shop", not_checked=("Quotas.",)), notes=("A generator's file changed.",)))
    assert text.startswith("## 🟢") and "- Quotas." in text and "A generator's file changed." in text


def test_an_app_that_could_not_be_checked_is_named_with_its_reason():
    text = written(report("shop"), unchecked=(UncheckedApp(app=app_id("search"), reason="It is gone."),))
    assert text.startswith("## ⚪") and "`search`: It is gone." in unfolded(text)


def test_one_fault_in_many_apps_is_said_once_and_names_them_all():
    for number in (2, 9):
        text = written(*(report(f"shop-{each}", finding(origin=LINE)) for each in range(number)))
        finding_itself = text.partition("Which apps")[0]
        assert text.count("It is refused.") == 1 and ("The same kind" in text) == (number == 9)
        assert all(f"`shop-{each}`" in finding_itself for each in range(number))


def test_it_says_why_may_fail_is_red_under_strict():
    doubted = report("shop", finding(outlook=Outlook.MAY_FAIL))
    assert "`--strict`" in written(doubted, strict=True) and "`--strict`" not in written(doubted)


def everywhere(text):
    origin = LINE.but(file=text, key=text)
    patch = Patch(target=WEB, where=text, purpose=text, text=text, origin=origin)
    fields = {"detail": text, "advice": text, "origin": origin, "evidence": (Evidence(source=text, text=text),)}
    found = finding(f"It says {code(text)}.", doubt=text, patches=(patch,), **fields)
    first = report("shop", found, existing=(finding(text),), not_checked=(text,), cluster=text, reason=text)
    unchecked = (UncheckedApp(app=app_id("search"), reason=f"{text}!"),)
    whole = written(first, unchecked=unchecked, gaps=(text,), notes=(text,))
    return f"{whole}\n\n{check_problem_as_markdown(text, ArgoWhyError(text, text))}"


def addresses(text):
    return {child.attrGet("href") for token in PARSER.parse(text) for child in token.children or ()} - {None}


@given(foreign)
def test_foreign_text_adds_no_markup_link_mention_or_quick_action(text):
    whole = everywhere(text)
    assert (shape(whole), addresses(whole)) == (shape(everywhere("plain")), {LINE.link})
    assert not re.search(r"^(/|>>>)", whole, re.MULTILINE)
    prose = " ".join(token.content for token in PARSER.parse(whole) if token.type == "inline")
    assert not re.search(r"(?<![a-z0-9])@all|#12", prose)


@pytest.mark.parametrize(("apps", "faults", "quoted"), [(1, 1, 200_000), (1, 40, 3000), (100, 12, 300)])
def test_a_long_answer_fits_a_comment_and_keeps_its_worst_finding(apps, faults, quoted):
    def faults_of(app):
        evidence = (Evidence(source="The dry run", text="é" * quoted),)
        return [finding(f"Fault {app}-{each} is one of many.", evidence=evidence) for each in range(faults)]

    doubted = report("doubted", finding(outlook=Outlook.MAY_FAIL))
    text = written(doubted, *(report(f"shop-{app}", *faults_of(app)) for app in range(apps)))
    assert len(text.encode()) < GITHUBS_LIMIT - 1000
    assert text.startswith("## 🔴") and re.findall(r"(?m)^### (.*)", text)[0] == "Will fail: Fault 0-0 is one of many."
    assert text.count("<details>") == text.count("</details>")
    assert re.match(r"\*\*Cut to fit a comment:\*\* .*evidence", PARSER.parse(text)[-2].content)


@pytest.mark.parametrize("quoted", ["https://ci:orchid-tunnel-41@git.example/a", "password=orchid-tunnel-41"])
def test_an_error_loses_its_secret(quoted):
    assert "orchid" not in check_problem_as_markdown(quoted, ArgoWhyError(f"Cannot use {code(quoted)}."))


def test_an_error_is_markdown_too(capsys):
    ran = run(capsys, "check", "shop", "--revision", COMMIT, "--markdown")
    assert ran.status == 2 and ran.out.startswith("## ⚪ `c0ffee1` could not be checked\n\nI have no login")
