"""A commit as a line of a list, and the reply that tells its author of a fault."""

from datetime import datetime

from bot.render.block_kit.blocks import Message, section
from bot.render.block_kit.mrkdwn import escape, link, mention, plain
from bot.render.report_wording.history import about_commit
from diagnostics.analysis.git_wording import place_in_git
from diagnostics.model.git import GitCommit
from diagnostics.reports.blamed_commits import BlamedCommit
from diagnostics.text.words import code, short


def commit_line(commit: GitCommit, now: datetime) -> str:
    return f"• {_linked(commit)} {escape(about_commit(commit, now))}"


def to_the_author(user: str, blamed: BlamedCommit) -> Message:
    """It stands alone, since they come to it from a notification."""
    commit, origin, broken = blamed.commit, blamed.origin, blamed.apps[0]
    name, cluster, summary = plain(broken.app.label), plain(broken.cluster), escape(blamed.summary)
    subject = escape(code(commit.subject, 72))
    lines = [f"{mention(user)} *{name}* on {cluster} fails with your commit {_linked(commit)} {subject}.", summary]
    if origin:
        place = escape(f"{'Set in' if origin.present else 'Removed from'} {place_in_git(origin)}.")
        lines.append(f"{place} {link(origin.link, 'Line' if origin.line else 'File')}".strip())
    return Message(f"{mention(user)} {name} on {cluster} fails with your commit. {summary}", [section(*lines)])


def _linked(commit: GitCommit) -> str:
    return link(commit.link, short(commit.revision)) or escape(code(short(commit.revision)))
