"""Talking to a bot in this process, one turn at a time. A turn ends when the bot has nothing left in hand."""

import threading

from bot.demo.standin.slack import choices_of
from bot.demo.standin.workspace import BOT_USER
from handlers import metrics
from tests.lab.clients import wait
from tests.support.conversation import Said

SECONDS_A_TURN = 10


def is_idle():
    (in_hand,) = metrics.REQUESTS_IN_HAND.collect()[0].samples
    return not in_hand.value and all(thread.name != "second-step" for thread in threading.enumerate())


class Dialogue:
    """Each method returns all that the bot posted in the channel because of it."""

    def __init__(self, slack, channel):
        self.slack, self.channel = slack, channel

    def turn(self, act):
        workspace = self.slack.workspace
        # Slack's rate limits go by this clock.
        workspace.clock = lambda earlier=workspace.clock: earlier() + SECONDS_A_TURN
        before = {post.ts for post in workspace.posts(self.channel)}
        act()
        wait("the end of the bot's turn", is_idle)
        return Said([post for post in workspace.posts(self.channel) if post.user == BOT_USER and post.ts not in before])

    def command(self, text, **who):
        return self.turn(lambda: self.slack.command(text, channel=self.channel, **who))

    def say(self, text, under=None, **who):
        """A mention, in the thread of the post `under`."""
        thread_ts = under and (under.thread_ts or under.ts)
        return self.turn(lambda: self.slack.mention(text, channel=self.channel, thread_ts=thread_ts or "", **who))

    def write(self, text, **who):
        return self.turn(lambda: self.slack.direct_message(text, **who))

    def press(self, post, label, **who):
        (choice,) = [each for each in choices_of(post) if each["text"]["text"] == label]
        return self.turn(lambda: self.slack.click(post, choice, **who))


def places(said):
    """The threads that were posted in. An empty one is the top of the channel."""
    return {post.thread_ts for post in said.posts if not post.only_for}
