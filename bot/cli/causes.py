"""`argo-why causes`: lists the catalogue of causes, or explains one."""

import argparse
import json
from difflib import SequenceMatcher

from bot.cli.command import Subcommand
from bot.render import as_json, terminal
from diagnostics.analysis.catalogue import CauseKind, Trait, by_family
from diagnostics.errors import InputError
from diagnostics.rules import CAUSES
from diagnostics.text.words import code, code_list, nearest


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="the id of one cause from an answer")
    parser.add_argument("--json", action="store_true", help="print JSON")


def _run(arguments: argparse.Namespace) -> int:
    kind = None if arguments.id is None else find_cause(arguments.id)
    if arguments.json:
        every = [as_json.cause_kind(each) for kinds in by_family(CAUSES).values() for each in kinds]
        terminal.print_verbatim(json.dumps(as_json.cause_kind(kind) if kind else every, indent=2))
    elif kind:
        _explain(kind)
    else:
        _list()
    return 0


def find_cause(typed: str) -> CauseKind:
    """People also type what their screen shows, such as `CrashLoopBackOff`."""
    word = typed.strip().strip("`").lower()
    if word in CAUSES:
        return CAUSES[word]
    showing = [kind.id for kind in CAUSES.values() if word and word in f"{kind.in_argo_cd} {kind.in_kubectl}".lower()]
    showing.sort(key=lambda cause: -SequenceMatcher(None, word, cause).ratio())
    near = showing or nearest(word, CAUSES, 3)
    hint = f"See {code_list(near, 6)}." if near else "`argo-why causes` lists them all."
    raise InputError(f"No cause has the id {code(typed, 60)}.", hint)


def _list() -> None:
    screen = terminal.Screen()
    screen.say("`argo-why causes ID` explains one of these.")
    for family, kinds in by_family(CAUSES).items():
        screen.heading(family)
        for kind in kinds:
            screen.say(f"`{kind.id}`: {kind.gist}", indent=2)


def _explain(kind: CauseKind) -> None:
    screen = terminal.Screen()
    screen.say(f"`{kind.id}` ({kind.family})", "bold")
    screen.say(kind.meaning)
    screen.say("Some or all of its forms need Kubernetes access." if Trait.NEEDS_KUBERNETES in kind.traits else "")
    for heading, text in (("In Argo CD", kind.in_argo_cd), ("In kubectl", kind.in_kubectl)):
        screen.heading(heading)
        screen.say(text, indent=2)
    screen.heading("Read more")
    screen.show(kind.reference, 2, wrap=False)


COMMAND = Subcommand(
    name="causes",
    help="list the causes that it knows, or explain one",
    add_arguments=_add_arguments,
    run=_run,
)
