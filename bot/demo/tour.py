"""The demo: asks the real bot through the stand-in, presses fixes, shows an automatic post, and opens the chat page."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rich.text import Text

from bot.app.service import Service
from bot.config.schema import Config, TeamSection, WatchSection
from bot.config.serve_settings import ServeSettings
from bot.demo.chat import add_chat_page, type_message
from bot.demo.linked_pages import add_linked_pages
from bot.demo.standin.slack import SlackStandIn, buttons_of
from bot.demo.standin.workspace import BOT_USER, CHANNEL, PERSON, Post
from bot.demo.transcript import print_post
from bot.render.block_kit.blocks import Message
from bot.render.first_step import first_step_mark
from bot.render.terminal import Screen
from diagnostics.deadline import Deadline
from diagnostics.sources.instance import Instance

_PAUSE_SECONDS = 1.2
"""Time for the thread to follow its first message, and about the pace that Slack's rate limit allows."""
_FIX_SECONDS = 180
_ON_CALL = TeamSection(projects=("*",), channels=(CHANNEL,), members=(PERSON,), approvers=(PERSON,))
_NO_WATCH = WatchSection(enabled=False)
_QUICK_WATCH = WatchSection.model_validate({"interval": "1s", "calm_after": "3s"})


@dataclass(frozen=True)
class DemoFault:
    """A fault that the tour can bring about and take back."""

    story: str
    begin: Callable[[], None]
    end: Callable[[], None]


@dataclass(frozen=True)
class DemoRevert:
    """A bad commit that the tour can bring about, and the merge of the pull request that reverts it."""

    app: str
    story: str
    begin: Callable[[], None]
    merge: Callable[[], str]
    """Gives the pull request's diff."""


def example_commands(instance: Instance) -> list[str]:
    apps = sorted(instance.summaries(Deadline(10)), key=lambda summary: (not summary.troubles, summary.app.name))
    return ["/argo status", *(f"/argo why {summary.app.name}" for summary in apps)]


@contextmanager
def chat_with_bot(instance: Instance, *, port: int = 0, watch: WatchSection = _NO_WATCH) -> Iterator[SlackStandIn]:
    slack = SlackStandIn(port)
    examples = example_commands(instance)
    about_first = [example.replace("why", verb, 1) for example in examples[1:2] for verb in ("diff", "history", "fix")]
    add_chat_page(slack, [*examples, *about_first, "/argo audit", "/argo help"])
    add_linked_pages(slack.site, instance)
    with slack:
        settings = ServeSettings(
            bot_token=slack.api.bot_token, app_token=slack.api.app_token, slack_api_url=slack.api_url
        )
        with Service(instance, settings, Config(teams=(_ON_CALL,), watch=watch)):
            yield slack


def run_tour(
    instance: Instance, *, port: int = 0, mishap: DemoFault | None = None, revert: DemoRevert | None = None
) -> None:
    screen = Screen()
    with chat_with_bot(instance, port=port, watch=_QUICK_WATCH if mishap else _NO_WATCH) as slack:
        for command in example_commands(instance):
            _ask_and_print(slack, screen, command)
        press_a_fix(slack, screen)
        if revert:
            open_a_pull_request(slack, screen, revert)
        if mishap:
            wait_for_a_post(slack, screen, mishap)
        screen.show()
        if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            screen.say("Run this in a terminal to keep a chat page open, where you can ask by yourself.")
            return
        screen.say(f"Now ask by yourself at `{slack.url}`. Press Enter to stop.", "bold")
        with suppress(EOFError, KeyboardInterrupt):
            input()


def press_a_fix(slack: SlackStandIn, screen: Screen) -> None:
    """The first that was offered, if any was, and waits for its result."""
    if _press(slack, screen, "fix:"):
        _ask_and_print(slack, screen, "/argo audit")


def open_a_pull_request(slack: SlackStandIn, screen: Screen, revert: DemoRevert) -> None:
    screen.show()
    screen.say(revert.story, "bold")
    revert.begin()
    _ask_and_print(slack, screen, f"/argo why {revert.app}")
    if not _press(slack, screen, "fix:revert-pr"):
        return
    earlier = len(slack.workspace.posts(CHANNEL))
    screen.show()
    screen.say("Someone reviews its diff and merges it.", "bold")
    screen.show(Text(revert.merge(), "dim"), 4)
    _print_until_a_result(slack, screen, earlier)
    _ask_and_print(slack, screen, f"/argo history {revert.app}")


def _press(slack: SlackStandIn, screen: Screen, action: str) -> bool:
    earlier = slack.workspace.posts(CHANNEL)
    offered = ((post, each) for post in earlier for each in buttons_of(post) if each["action_id"].startswith(action))
    if not (first := next(offered, None)):
        return False
    screen.show()
    screen.show(Text(f"> [{first[1]['text']['text']}]", "bold green"))
    slack.click(*first)
    if "confirm" in first[1]:
        screen.say(first[1]["confirm"]["text"]["text"], "dim", 4)
    else:
        # Its preview is too long for a dialog, and comes with the button that runs it.
        preview = slack.workspace.wait_for(lambda: slack.workspace.posts(CHANNEL)[len(earlier) :])[0]
        slack.click(preview, buttons_of(preview)[0])
    _print_until_a_result(slack, screen, len(earlier))
    return True


def _print_until_a_result(slack: SlackStandIn, screen: Screen, earlier: int) -> None:
    def new_posts() -> list[Post]:
        return slack.workspace.posts(CHANNEL)[earlier:]

    # Only a result begins by naming whom it is for.
    slack.workspace.wait_for(lambda: any(post.text.startswith(f"<@{PERSON}>") for post in new_posts()), _FIX_SECONDS)
    for post in new_posts():
        print_post(screen, post)


def wait_for_a_post(slack: SlackStandIn, screen: Screen, mishap: DemoFault) -> None:
    workspace = slack.workspace
    earlier = len(workspace.posts(CHANNEL))
    screen.show()
    screen.say(f"Now nobody asks. {mishap.story}", "bold")
    mishap.begin()
    workspace.wait_for(lambda: len(workspace.posts(CHANNEL)) > earlier + 1, _FIX_SECONDS)
    first, *_ = posts = workspace.posts(CHANNEL)[earlier:]
    for post in posts:
        print_post(screen, post)
    screen.show()
    screen.say("Someone reverts it in Git, and the bot edits its message.", "bold")
    mishap.end()
    workspace.wait_for(lambda: first.text.startswith("🟢"), _FIX_SECONDS)
    print_post(screen, first)


def _ask_and_print(slack: SlackStandIn, screen: Screen, command: str) -> None:
    workspace = slack.workspace
    earlier = len(workspace.posts(CHANNEL))
    type_message(slack, command)
    workspace.wait_for(lambda: any(post.user == BOT_USER for post in workspace.posts(CHANNEL)[earlier:]))
    workspace.wait_for(lambda: not any(map(_is_unfinished, workspace.posts(CHANNEL)[earlier:])), _FIX_SECONDS)
    time.sleep(_PAUSE_SECONDS)
    for post in workspace.posts(CHANNEL)[earlier:]:
        print_post(screen, post)


def _is_unfinished(post: Post) -> bool:
    return bool(first_step_mark(Message(post.text, post.blocks)))
