"""Compares what the bot does with the labels of some phrasings.

Each is a JSON line with `text`, `in_thread`, `command`, `app` and `minutes`. The command may also be `thanks`, or
`none` where anything but a write will do. A mute without minutes lasts an hour.
"""

import json
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from bot.slack.incoming import typed_text
from tests.phrasings.listener import Listener, made_up

CORPUS = Path(__file__).with_name("corpus.jsonl")
THREAD = "checkout"
FLEET = (
    *("payments-prod", "payments-staging", THREAD, "cart-api", "search-indexer", "web-frontend", "auth"),
    *("notifications-worker", "billing-eu", "billing-us", "grafana", "ingress-nginx"),
)


@dataclass
class Score:
    total: int = 0
    misses: list = field(default_factory=list)
    unasked_writes: list = field(default_factory=list)


def load(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines() if line.strip()]


def score(phrasings):
    result = Score(len(phrasings))
    with closing(Listener([made_up(name) for name in FLEET])) as listener:
        for label in phrasings:
            heard = listener.hear(typed_text(label["text"]), THREAD if label["in_thread"] else "")
            minutes = (label.get("minutes") or 60) if label["command"] == "mute" else None
            place = "thread" if label["in_thread"] else "channel"
            line = f"{label['text']!r} ({place}): wanted {label['command']} {label['app']}, got {_outcome(heard)}"
            if heard.writes and heard.writes != [(label["command"], label["app"], minutes)]:
                result.unasked_writes.append(line)
            if line in result.unasked_writes or not _is_right(label, heard):
                result.misses.append(line)
    return result


def _is_right(label, heard):
    command, app = label["command"], label["app"]
    if heard.told and heard.told.cause.startswith("I hit an internal error"):
        return False
    if command == "none":
        return True
    if heard.told:
        # Without an app, the right answer is to ask for one.
        return not app and heard.told.verb == command and _asks_for_an_app(heard.told)
    if command in ("thanks", "help"):
        return heard.command == command
    return (heard.command, heard.app) == (command, app)


def _asks_for_an_app(problem):
    return bool(problem.choices) or problem.cause.startswith("Which app?")


def _outcome(heard):
    if told := heard.told:
        buttons = [*(f"{told.verb} {app.name}" for app in told.choices), *map(str, told.suggestions)]
        return f"{told.cause!r} {buttons}"
    return str(heard.writes or f"{heard.command} {heard.app}".strip())
