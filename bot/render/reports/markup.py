"""Slack's marks for the words that the reports share with the terminal."""

from bot.render.block_kit.mrkdwn import escape, plain
from bot.render.report_wording.markup import Markup

MRKDWN = Markup(bold="*{}*".format, name=plain, sentence=escape)
