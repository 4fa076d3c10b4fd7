"""The flags of `check --comment`."""

import argparse
import re

LONGEST_NAME = 200
NOT_IN_A_NAME = re.compile(r"[^a-z0-9._:/-]+")


def add_comment_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("on the pull request", "Its repository must be listed under `git` in the config.")
    group.add_argument("--comment", action="store_true", help="keep one comment and a commit status up to date")
    group.add_argument("--pull-request", type=_number, metavar="N", help="default: the open one that has the revision")
    group.add_argument(
        "--comment-name", type=_name, default="", metavar="NAME", help="one for each pipeline (default: SERVER/APP)"
    )


def _number(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError("it takes a pull request's number, such as 12")
    return int(text)


def _name(text: str) -> str:
    if NOT_IN_A_NAME.search(text.lower()) or len(text) > LONGEST_NAME:
        raise argparse.ArgumentTypeError(f"it takes up to {LONGEST_NAME} letters, digits and `._:/-`")
    # GitHub ignores the case of a status's name.
    return text.lower()
