"""Asking the bot through the stand-in, and collecting all that it says."""

import itertools
from dataclasses import dataclass

from bot.demo.standin.slack import choices_of, words_of
from bot.demo.standin.workspace import BOT_USER, Channel, Post
from bot.render.first_step import first_step_mark
from tests.lab.scenarios import SCENARIOS

_numbers = itertools.count()


def app(scenario):
    return SCENARIOS[scenario].app


def new_channel(slack, name="", **traits):
    name = name or f"C{next(_numbers):06}"
    slack.workspace.channels[name] = Channel(**traits)
    return name


def is_first_step(post):
    return bool(first_step_mark(post))


def bot_posts(slack, channel):
    """Whole answers only. A first step in the channel holds back what follows it, until it has been edited."""
    posts = (post for post in slack.workspace.posts(channel) if post.user == BOT_USER)
    lasting = (post for post in posts if not (post.only_for and is_first_step(post)))
    return list(itertools.takewhile(lambda post: not is_first_step(post), lasting))


@dataclass
class Said:
    posts: list[Post]

    @property
    def first(self):
        return self.posts[0]

    @property
    def words(self):
        return "\n".join(map(words_of, self.posts))

    @property
    def private(self):
        return all(post.only_for for post in self.posts)

    @property
    def labels(self):
        return [button["text"]["text"] for button in choices_of(self.first)]

    def button(self, label):
        return choices_of(self.first)[self.labels.index(label)]


def replies(slack, channel, act, number=1):
    """The first `number` new posts after `act`."""
    earlier = {post.ts for post in bot_posts(slack, channel)}

    def new_posts():
        posts = [post for post in bot_posts(slack, channel) if post.ts not in earlier]
        return posts if len(posts) >= number else None

    act()
    return Said(slack.workspace.wait_for(new_posts, 90))


def ask(slack, text, number=1, *, channel="", **who):
    channel = channel or new_channel(slack)
    return replies(slack, channel, lambda: slack.command(text, channel=channel, **who), number)
