"""`argo-why APP` for `argo-why why APP`, and flags before the subcommand, as the argocd CLI takes them."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from itertools import pairwise

from bot.cli.connection import CONNECTION_FLAGS
from diagnostics.text.words import code, code_list

_OWN_FLAGS = ("--help", "--version")


def spelled_out(argv: Sequence[str], subcommands: Collection[str]) -> tuple[list[str], str]:
    """The arguments with a subcommand first. Also the word that was taken for an app, if one was."""
    words = (
        index
        for index, (before, word) in enumerate(pairwise(("", *argv)))
        if not word.startswith("-") and before not in CONNECTION_FLAGS
    )
    if (first := next(words, None)) is None or argv[0] in ("-h", *_OWN_FLAGS):
        return list(argv), ""
    if argv[first] in subcommands:
        return [argv[first], *argv[:first], *argv[first + 1 :]], ""
    return ["why", *argv], argv[first]


def meant_subcommand(word: str, subcommands: Collection[str]) -> str:
    """A sentence, if the word that was taken for an app is nearly a subcommand."""
    near = get_close_matches(word[:80].lower(), [*subcommands, *_OWN_FLAGS], n=1, cutoff=0.65)
    return f"I took {code(word, 80)} for an app. Did you mean `argo-why {near[0]}`?" if near else ""


def no_such_subcommand(word: str, subcommands: Collection[str]) -> str:
    near = get_close_matches(word[:80].lower(), subcommands, n=1)
    advice = f"Did you mean `{near[0]}`?" if near else f"There are {code_list(subcommands, len(subcommands))}."
    return f"{code(word, 80)} is not a command. {advice}"
