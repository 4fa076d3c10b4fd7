"""Buttons folded into menus, and what a choice from one asks for."""

from bot.demo.standin.block_limits import check_message
from bot.demo.standin.slack import choices_of
from bot.demo.standin.workspace import Post
from bot.render.block_kit.actions import asking, check_again, open_argo_cd, share
from bot.render.block_kit.blocks import actions
from bot.render.block_kit.menus import overflow, select
from bot.slack.incoming import from_click
from diagnostics.model.doc import Doc
from handlers.commands.question import Question

WHY = Question(verb="why", subject="team/checkout")


def choices(elements):
    blocks = [actions(*elements)]
    check_message("text", blocks)
    return choices_of(Post(channel="C1", user="U1", text="", blocks=blocks))


def test_a_choice_asks_what_its_button_would():
    buttons = [check_again(WHY), asking("Diff", WHY.but(verb="diff"), 0)]
    for menu in (overflow(buttons), select("More", buttons)):
        for button, choice in zip(buttons, choices(menu), strict=True):
            assert "selected_option" in choice
            assert from_click(Doc({"actions": [choice]})) == from_click(Doc({"actions": [button]}))


def test_a_link_stays_a_link():
    [choice] = choices(overflow(open_argo_cd("https://argocd.example.com/applications/checkout")))
    assert choice["selected_option"]["url"] == "https://argocd.example.com/applications/checkout"


def test_what_cannot_be_an_option_stays_a_button():
    long_name, with_dialog = check_again(WHY.but(subject="a" * 200)), share(WHY)
    assert choices(overflow([long_name, with_dialog])) == [long_name, with_dialog]
    assert choices(select("More", [long_name, with_dialog])) == [long_name, with_dialog]


def test_a_sixth_option_stays_a_button():
    buttons = [asking(str(index), WHY, index) for index in range(6)]
    assert [choice["type"] for choice in choices(overflow(buttons))] == ["button", *["overflow"] * 5]
