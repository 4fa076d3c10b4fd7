"""The chat page in a real browser, at a phone's size. Pictures of each kind of answer go to build/screenshots."""

from datetime import UTC, datetime

import httpx
import pytest
from flask import abort, request

from bot.demo.chat import add_chat_page
from bot.demo.recorded import SHIPPED, RecordedInstance
from bot.demo.standin.slack import SlackStandIn
from bot.demo.standin.workspace import BOT_USER, CHANNEL, PERSON, Post
from bot.demo.tour import chat_with_bot
from diagnostics import snapshot_file
from diagnostics.rules.pods.crashes import CRASH_LOOP
from tests.lab import clients
from tests.lab.manifests import deployment
from tests.lab.node.image import Image
from tests.support import watched_team
from tests.support.chat_page import DESKTOP, PHONE, Page, firefox
from tests.support.conversation import app as app_of
from tests.support.recordings import Edit, recorded

_OTHER_KINDS = ("canary_aborted_by_hand", "autoscaler_owns_replicas", "self_heal_undid_a_hand_edit")


@pytest.fixture(scope="module")
def browser():
    with firefox() as driver:
        yield driver


@pytest.fixture
def page(browser):
    extras = [recorded(name) for name in ("markup_in_a_log_and_a_commit", "secrets_in_every_place", *_OTHER_KINDS)]
    blind = Edit("healthy").lose("tree").snapshot()
    with chat_with_bot(RecordedInstance([*map(snapshot_file.load, SHIPPED.iterdir()), *extras, blind])) as slack:
        yield Page(browser, slack)


@pytest.fixture
def chat(stack):
    """The page with no bot behind it. Its polls fail while `is_down` is set."""
    slack = SlackStandIn()
    slack.is_down = False
    add_chat_page(slack, [])
    slack.site.before_request(lambda: abort(503) if slack.is_down and request.path == "/chat/state" else None)
    return stack.enter_context(slack)


def post(slack, text, **more):
    return slack.workspace.add(Post(channel=CHANNEL, user=BOT_USER, text=text, **more))


@pytest.mark.parametrize(
    ("kind", "question", "in_channel", "in_thread"),
    [
        ("bad-image", "why checkout", "1.4.l does not exist", "not found"),
        ("crash-loop", "why payments", "keeps crashing", "postgres://[hidden]@db"),
        ("failed-hook", "why catalog", "hook Job/migrate failed", "already exists"),
        ("git-error", "why emails", "master does not exist", "unable to resolve"),
        ("wait", "why search", "Wait until", "loading the index"),
        ("healthy", "why storefront", "Synced and Healthy", ""),
        ("unexplained", f"why {app_of('canary_aborted_by_hand')}", "I cannot name the cause", "aborted"),
        ("patch", f"why {app_of('autoscaler_owns_replicas')}", "both set the", "RespectIgnoreDifferences=true"),
        ("self-heal", f"why {app_of('self_heal_undid_a_hand_edit')}", "Self-heal undid a change", "Objects that"),
        ("cannot-tell", f"why {app_of('healthy')}", "I can't tell", "resource tree"),
        ("status", "status", "need a look", ""),
        ("diff", f"diff {app_of('secrets_in_every_place')}", "differ from Git", "data.mode: differs in a hidden value"),
        ("history", "history catalog", "Add SKUs to products", ""),
        ("logs", "logs payments", "password authentication failed", ""),
        ("events", "events checkout", "Failed to pull image", ""),
        ("unknown-app", "why checkout2", "Did you mean", ""),
        ("help", "help", "why APP", ""),
    ],
)
def test_each_kind_of_answer(page, kind, question, in_channel, in_thread):
    page.type(f"/argo {question}")
    assert page.is_in_view("#channel .bot", in_channel)
    page.picture(kind)
    if in_thread:
        page.open_last_thread()
        page.shows("#thread .bot + .bot", in_thread)
        page.picture(f"{kind}-thread")


def test_markup_is_shown_as_text(page):
    page.type(f"/argo why {app_of('markup_in_a_log_and_a_commit')}")
    page.click("#channel .replies", "1 reply")
    page.shows("#thread pre", "<!channel> <@U0BOSS> <https://evil.example|click>")
    page.picture("markup")
    assert page.all(".bot .mention") == []
    assert page.until(lambda: [link.get_attribute("href") for link in page.all(".bot a")]) == [CRASH_LOOP.reference]


def test_the_answer_to_a_button_comes_into_view(page):
    page.type("/argo status")
    page.press("Why?")
    assert page.until(lambda: page.is_in_view(".bot", "Do this:"))
    page.shows("#channel .replies", "1 reply")
    assert page.is_in_view(".bot", "Do this:")


def test_a_menu_checks_again(page):
    page.type("/argo why checkout2")
    page.press("checkout", ".private")
    page.choose("Check again")
    page.shows(".author", "edited")


def test_a_mention_counts_anywhere_and_a_dm_needs_none(page):
    page.type("is storefront ok, @argo-why?")
    page.shows("#thread .bot", "Synced and Healthy")
    page.press("@ argo-why", "nav")
    page.type("what's wrong with emails")
    page.shows(".bot", "master does not exist")


def test_the_examples_take_one_row(page):
    examples = page.all("#channel .examples button")
    assert len(examples) > 10
    assert len({each.rect["y"] for each in examples}) == 1
    assert page.all("#channel footer")[0].rect["height"] < PHONE["height"] / 5


def test_links_to_argo_cd_and_to_a_commit_lead_to_pages(page):
    page.type("/argo why checkout")
    page.choose("Open in Argo CD")
    with page.new_tab():
        page.shows("tr", "Application checkout Synced Progressing")
    page.until(lambda: (links := page.all("#channel .bot a")) and (links[0].click() or True))
    with page.new_tab():
        page.shows("tr", "Bump checkout to 1.4.1")
    assert httpx.get(f"{page.slack.url}/link", params={"to": "https://example.com/"}).status_code == 404


def test_a_private_answer_can_be_shared(page):
    page.slack.workspace.channels[CHANNEL].is_ext_shared = True
    page.press("/argo why emails")
    page.shows(".private", "shared with another workspace")
    page.picture("private")
    page.press("Share", ".private")
    page.press("Share", "dialog")
    page.shows("#channel .replies", "1 reply")
    assert page.until(lambda: not page.all(".private"))


def test_a_broadcast_shows_in_the_channel_and_a_permalink_opens_its_thread(browser, chat):
    first = post(chat, "An incident")
    post(chat, "A quiet reply", thread_ts=first.ts)
    post(chat, "A loud reply", thread_ts=first.ts, broadcast=True)
    permalink = f"{chat.url}/archives/{CHANNEL}/p{first.ts.replace('.', '')}"
    post(chat, f"See <{permalink}|its thread>.")
    page = Page(browser, chat)
    page.shows("#channel .post", "A loud reply")
    assert "A quiet reply" not in page.all("#channel")[0].text
    page.click("a", "its thread")
    page.shows("#thread .post", "A quiet reply")
    browser.get(permalink)
    page.shows("#thread .post", "A quiet reply")


def test_a_date_token_shows_the_readers_own_time(browser, chat):
    post(chat, f"Wait until <!date^{datetime(2026, 1, 2, 4, 15, tzinfo=UTC).timestamp():.0f}^{{time}}|04:15 UTC>.")
    assert Page(browser, chat).shows("time", ":").startswith("9:45")


def test_the_page_goes_on_after_a_failed_poll(browser, chat):
    page = Page(browser, chat)
    chat.is_down = True
    page.shows("#trouble", "does not answer")
    post(chat, "Posted meanwhile")
    chat.is_down = False
    page.shows(".post", "Posted meanwhile")
    assert not page.all("#trouble")[0].is_displayed()


def test_an_incident_is_handled_in_its_thread_without_the_apps_name(browser, chat, start_bare_bot, app):
    def release(tag, **behaviour):
        return deployment(image=Image(**behaviour).publish(f"registry.example/{app.name}/web:{tag}"))

    app.own_project()
    app.deploy_healthy(release("2.3.0"), project=app.name)
    config = watched_team.config(app.name)
    config["teams"][0] |= {"channels": [CHANNEL], "approvers": [PERSON]}
    start_bare_bot(config, slack=chat, ARGOCD_AUTH_TOKEN=clients.token("fixer"))
    page = Page(browser, chat)
    logs = ["connecting to postgres://shop:s3cr3t-Pa55@db:5432/shop", 'FATAL: relation "carts" does not exist']
    app.push(release("2.4.0", exit_code=1, logs=logs), message="Keep carts in the database")
    app.sync()

    page.shows("#channel .bot", "keeps crashing")
    page.shows("#channel .bot", "Roll back to 2.3.0")
    page.picture("incident")
    page.open_last_thread()
    page.type("show me the logs")
    assert "s3cr3t" not in page.shows("#thread .post:not(.bot) ~ .bot", "postgres://[hidden]@db")
    page.picture("incident-logs")
    page.type("diff")
    page.shows("#thread .post:not(.bot) ~ .bot", "The last deploy changed")
    page.resize(DESKTOP)
    page.picture("incident-desktop")
    page.resize(PHONE)
    page.type("roll it back")
    page.shows("#thread .post:not(.bot) ~ .bot", "Roll back to 2.3.0")
    page.press("Roll back to 2.3.0", "#thread")
    page.picture("incident-dialog")
    page.press("Go ahead", "dialog")
    page.shows("#thread .bot", "is healthy after")
    page.type("is it fixed now?")
    answer = "#thread .post:not(.bot) + .bot", "healthy for now"
    assert "Git still holds" in page.shows(*answer)
    assert page.until(lambda: page.is_in_view(*answer))
    page.picture("incident-fixed")

    typed = [each for each in chat.workspace.posts(CHANNEL) if each.user == PERSON]
    assert len(typed) == 4
    assert not any(app.name in each.text for each in typed)
    assert len([each for each in chat.workspace.posts(CHANNEL) if not each.thread_ts]) == 1
    page.press("Close")
    page.shows("#channel .bot", "was rolled back after")
